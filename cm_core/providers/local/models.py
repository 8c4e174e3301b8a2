"""Makes a model ready to run, once, in the cache: from the hub, or from a folder of the user's.

The default models are pinned (`pins.py`), and get a lean form that takes far less memory. Any other model is
prepared just as the first release did it, so that its vectors stay valid.
"""

import hashlib
import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.config import process
from cm_core.config.home import absolute, make_folder, short_hash
from cm_core.model.errors import BadInput, Unavailable
from cm_core.model.progress import Progress, Report
from cm_core.providers.local import hub
from cm_core.providers.local.pins import PINS, Pin

# Raise this when a model that is not pinned would come out differently.
_RECIPE = 1
# A longer window would be slow, and chunks are much shorter anyway. In tokens.
_LONGEST_WINDOW = 512
_VERSION_LENGTH = 8
# Several accounts may share a cache.
_READABLE_BY_ALL = 0o644
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


@dataclass(frozen=True)
class Model:
    # It holds model.onnx, tokenizer.json, and the rest of these fields in model.json.
    folder: Path
    fingerprint: str
    # How many tokens the model reads at once.
    window: int
    # How a text's vector is made from those of its tokens: "first" or "mean".
    pooling: str
    # Whether the folder also has the files of `word_table.py` and `lean_tokenizer.py`.
    is_lean: bool


def prepare(name: str, cache: Path, report: Report) -> Model:
    """Returns the model with this hub name or absolute path. The first time, it is downloaded and converted."""
    if model := prepared(name, cache):
        return model
    folder = _folder_in_cache(name, cache)
    make_folder(folder.parent)
    process.run_task(__name__, str(_local_folder(name) or name), str(folder), report=report)
    return _described(folder)


def prepared(name: str, cache: Path) -> Model | None:
    """The model with this name, if it is ready to run."""
    return in_folder(_folder_in_cache(name, cache))


def prepared_by_first_release(name: str, cache: Path) -> Model | None:
    return in_folder(_unpinned_folder(name, cache))


def in_folder(folder: Path) -> Model | None:
    """The model that was prepared in this folder of the cache, if it is whole."""
    return _described(folder) if _is_complete(folder) else None


def _described(folder: Path) -> Model:
    about = json.loads((folder / "model.json").read_text())
    return Model(folder, about["fingerprint"], about["window"], about["pooling"], about.get("lean", False))


def _folder_in_cache(name: str, cache: Path) -> Path:
    if name in PINS:
        return _named_folder(name, PINS[name].fingerprint[:_VERSION_LENGTH], cache)
    return _unpinned_folder(name, cache)


def _unpinned_folder(name: str, cache: Path) -> Path:
    source = _local_folder(name)
    stamps = []
    if source:
        name = source.name
        # A local model is prepared again when its files change.
        stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in _files(source)]
    return _named_folder(name, short_hash(str((_RECIPE, source, stamps)), _VERSION_LENGTH), cache)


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


def _files(source: Path) -> list[Path]:
    return [source / name for name in (*hub.DESCRIPTIONS, *hub.WEIGHTS) if (source / name).exists()]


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
            hub.download(name, downloads, report)
        report(Progress(f"Preparing {name}"))
        folder.mkdir(exist_ok=True)
        try:
            if pin:
                convert_pinned(pin, downloads, folder)
            else:
                _convert(local_folder or downloads, folder)
        finally:
            # After a failure too, since a damaged file would fail every later attempt.
            shutil.rmtree(downloads, ignore_errors=True)


def _convert(source: Path, folder: Path) -> None:
    """Puts the model's graph, its tokenizer and its description into the folder."""
    weights = next((source / name for name in hub.WEIGHTS if (source / name).exists()), None)
    if weights is None or not (source / "tokenizer.json").exists():
        raise BadInput("a model needs tokenizer.json, and either model.onnx or model.safetensors")
    config = _json(source / "config.json")
    if weights.suffix == ".onnx":
        shutil.copyfile(weights, folder / "model.onnx")
    else:
        from cm_core.providers.local import bert_graph

        bert_graph.build(weights, config, folder / "model.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
    _describe(folder, window=_window(source, config), pooling=_pooling(source))


def convert_pinned(pin: Pin, source: Path, folder: Path) -> None:
    """Puts the lean form of a model into the folder. Raises Unavailable unless it comes out as pinned."""
    from cm_core.providers.local import bert_graph, lean_tokenizer, word_table
    from cm_core.store import files

    config = _json(source / "config.json")
    lean = bert_graph.build_lean(source / "model.safetensors", config)
    contents = {word_table.FILE: lean.word_table} | lean_tokenizer.files_for(_json(source / "tokenizer.json"))
    about: dict[str, Any] = {"window": _window(source, config), "pooling": _pooling(source), "lean": True}
    digest = hashlib.sha256(json.dumps(about).encode() + lean.graph_digest)
    for data in contents.values():
        digest.update(data)
    if digest.hexdigest() != pin.fingerprint:
        raise Unavailable(
            f"its files are right, but the conversion gave other numbers ({digest.hexdigest()}) than the pinned ones "
            f"({pin.fingerprint}). Please report that, with your versions of numpy and onnx. "
            "Until it is mended, name another model in config.toml"
        )
    contents["model.onnx"] = lean.graph
    contents["tokenizer.json"] = (source / "tokenizer.json").read_bytes()
    about["fingerprint"] = pin.fingerprint
    about["sizes"] = {name: len(data) for name, data in contents.items()}
    contents["model.json"] = json.dumps(about).encode()
    # Each file is replaced and not overwritten, because another daemon may have mapped the old one into memory.
    for name, data in contents.items():
        files.write(folder / name, data)
        (folder / name).chmod(_READABLE_BY_ALL)


def _window(source: Path, config: dict[str, Any]) -> int:
    window: int = min(config.get("max_position_embeddings", _LONGEST_WINDOW), _LONGEST_WINDOW)
    trained_length = _json(source / "sentence_bert_config.json").get("max_seq_length")
    return min(trained_length or window, window)


def _pooling(source: Path) -> str:
    uses_first_token = _json(source / "1_Pooling/config.json").get("pooling_mode_cls_token")
    return "first" if uses_first_token else "mean"


def _describe(folder: Path, window: int, pooling: str) -> None:
    """Writes model.json. It comes last, and the sizes in it show later whether the other files are complete."""
    about: dict[str, Any] = {"window": window, "pooling": pooling}
    fingerprint = hashlib.sha256(json.dumps(about).encode())
    sizes = {}
    for name in ("model.onnx", "tokenizer.json"):
        data = (folder / name).read_bytes()
        fingerprint.update(data)
        sizes[name] = len(data)
    about["fingerprint"] = fingerprint.hexdigest()
    about["sizes"] = sizes
    (folder / "model.json").write_text(json.dumps(about))


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}
