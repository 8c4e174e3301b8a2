"""Makes a model ready to run, once, in the cache: from the hub, or from a folder of the user's.

The default models are pinned (`pins.py`), and get a lean form that takes far less memory. Any other model that
the first release ran correctly gets the same fingerprint as there, so that its vectors stay valid.
"""

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from cm_core.config import process
from cm_core.config.home import absolute, make_folder, short_hash
from cm_core.config.settings import FIRST_RELEASE_EMBEDDER
from cm_core.model.errors import BadInput
from cm_core.model.progress import Progress, Report
from cm_core.providers.local import conversion, hub, model_files
from cm_core.providers.local.pins import PINS

# Raise this when a model that is not pinned would come out differently.
_RECIPE = 2
_FIRST_RECIPE = 1
# The files of a folder by which the first release noticed a change.
_FIRST_RELEASE_FILES = (
    "config.json",
    "tokenizer.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    *hub.WEIGHTS,
)
_VERSION_LENGTH = 8
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


@dataclass(frozen=True)
class Model:
    # It holds model.onnx, tokenizer.json, and the rest of these fields in model.json.
    folder: Path
    fingerprint: str
    # How many tokens the model reads at once.
    window: int
    # How a text's vector is made from those of its tokens: a name in `pooling.py`, or several joined by "+".
    pooling: str
    # Whether the folder also has the files of `word_table.py` and `lean_tokenizer.py`.
    is_lean: bool
    # The graph's output that is read, unless that is the first.
    output: str | None = None
    # Where its input `position_ids` begins, if it has that.
    first_position: int = 0


def prepare(name: str, cache: Path, report: Report) -> Model:
    """Returns the model with this hub name or absolute path. The first time, it is downloaded and converted."""
    folder = _folder_in_cache(name, cache)
    if model := in_folder(folder):
        return model
    make_folder(folder.parent)
    process.run_task(__name__, str(_local_folder(name) or name), str(folder), report=report)
    return _described(folder)


def prepared(name: str, cache: Path) -> Model | None:
    """The model with this name, if it needs no download. `prepare` may still have to check it."""
    model = in_folder(_folder_in_cache(name, cache))
    if model or name in PINS:
        return model
    return prepared_by_first_release(name, cache)


def prepared_by_first_release(name: str, cache: Path) -> Model | None:
    return in_folder(_unpinned_folder(name, cache, _FIRST_RECIPE))


def in_folder(folder: Path) -> Model | None:
    """The model that was prepared in this folder of the cache, if it is whole."""
    return _described(folder) if _is_complete(folder) else None


def _described(folder: Path) -> Model:
    about = json.loads((folder / "model.json").read_text())
    return Model(
        folder,
        about["fingerprint"],
        about["window"],
        about["pooling"],
        is_lean=about.get("lean", False),
        output=about.get("output"),
        first_position=about.get("first_position", 0),
    )


def _folder_in_cache(name: str, cache: Path) -> Path:
    if name in PINS:
        return _named_folder(name, PINS[name].fingerprint[:_VERSION_LENGTH], cache)
    # That one is known to come out the same.
    recipe = _FIRST_RECIPE if name == FIRST_RELEASE_EMBEDDER else _RECIPE
    return _unpinned_folder(name, cache, recipe)


def _unpinned_folder(name: str, cache: Path, recipe: int) -> Path:
    source = _local_folder(name)
    stamps = []
    if source:
        name = source.name
        # A local model is prepared again when its files change.
        stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in _files(source, recipe)]
    return _named_folder(name, short_hash(str((recipe, source, stamps)), _VERSION_LENGTH), cache)


def _named_folder(name: str, version: str, cache: Path) -> Path:
    label = re.sub(r"[^\w.-]+", "--", name)
    return cache / "models" / f"{label}-{version}"


def main() -> None:
    """Runs in the process that `prepare` starts."""
    process.serve_task(lambda report: _prepare(sys.argv[1], Path(sys.argv[2]), report))


def _local_folder(name: str) -> Path | None:
    """The folder that a model's name stands for, or None for a model on the hub."""
    if _HUB_NAME.fullmatch(name):
        return None
    if not name.startswith(("/", "~")):
        raise BadInput(f'"{name}" is neither a hub model (owner/name) nor the absolute path of a folder')
    folder = absolute(name)
    if not folder.is_dir():
        raise BadInput(f"the model's folder {name} does not exist")
    return folder


def _files(source: Path, recipe: int) -> list[Path]:
    if recipe == _FIRST_RECIPE:
        return [source / name for name in _FIRST_RELEASE_FILES if (source / name).exists()]
    # The files with a graph's weights and with a module's settings can have any name.
    nearby = [*source.glob("[!.]*"), *source.glob("[!.]*/[!.]*")]
    return sorted(file for file in nearby if file.is_file())


def _is_complete(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / "model.json").read_text())["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def _prepare(name: str, folder: Path, report: Report) -> None:
    from filelock import FileLock

    report(Progress(f"Fetching {name}"))
    with FileLock(f"{folder}.lock"):
        if _is_complete(folder):
            return
        downloads = folder / "downloads"
        local_folder = _local_folder(name)
        pin = PINS.get(name)
        if pin:
            hub.download_pinned(name, pin, downloads, report)
        elif local_folder is None:
            earlier = _whole_copy_of_first_release(name, cache=folder.parent.parent)
            if earlier is None:
                hub.download(name, downloads, report)
            elif not _download_around(earlier, name, downloads, report):
                _adopt(earlier, folder)
                return
        report(Progress(f"Preparing {name}"))
        folder.mkdir(exist_ok=True)
        try:
            if pin:
                conversion.convert_pinned(pin, downloads, folder)
            else:
                conversion.convert(local_folder or downloads, folder)
        finally:
            # After a failure too, since a damaged file would fail every later attempt.
            shutil.rmtree(downloads, ignore_errors=True)


def _whole_copy_of_first_release(name: str, cache: Path) -> Model | None:
    """That release left the weights behind if they lay beside the graph."""
    earlier = prepared_by_first_release(name, cache)
    if earlier is None or model_files.graph(earlier.folder / "model.onnx").data_files:
        return None
    return earlier


def _download_around(earlier: Model, name: str, downloads: Path, report: Report) -> bool:
    """Fetches only the descriptions of a model whose weights are here already. Returns False if that fails."""
    downloads.mkdir(parents=True, exist_ok=True)
    for file in ("model.onnx", "tokenizer.json"):
        shutil.copyfile(earlier.folder / file, downloads / file)
    try:
        hub.download(name, downloads, report, with_weights=False)
    except BadInput:
        raise
    except Exception:
        # The hub's client raises the errors of several libraries.
        shutil.rmtree(downloads)
        return False
    return True


def _adopt(earlier: Model, folder: Path) -> None:
    """Takes a model as the first release prepared it, so that a machine without the hub goes on working."""
    for file in ("model.onnx", "tokenizer.json", "model.json"):
        shutil.copyfile(earlier.folder / file, folder / file)
