"""Makes a model ready to run, once, in the cache: from the hub, or from a folder of the user's."""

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
from cm_core.model.errors import BadInput
from cm_core.model.progress import Progress, Report
from cm_core.providers.local import hub

# Raise this when a prepared model would come out differently.
_RECIPE = 1


@dataclass(frozen=True)
class Model:
    folder: Path
    fingerprint: str
    window: int
    pooling: str


def prepare(name: str, cache: Path, report: Report) -> Model:
    source, folder = _local_folder(name), _place(name, cache)
    if not _is_whole(folder):
        make_folder(folder.parent)
        process.run_task(__name__, str(source or name), str(folder), report=report)
    about = json.loads((folder / "model.json").read_text())
    return Model(folder, about["fingerprint"], about["window"], about["pooling"])


def is_prepared(name: str, cache: Path) -> bool:
    return _is_whole(_place(name, cache))


def _place(name: str, cache: Path) -> Path:
    source = _local_folder(name)
    # A local model is prepared again when its files change.
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in _files(source)] if source else []
    label = re.sub(r"[^\w.-]+", "--", source.name if source else name)
    return cache / "models" / f"{label}-{short_hash(str((_RECIPE, source, stamps)), 8)}"


def main() -> None:
    process.serve_task(lambda report: _prepare(sys.argv[1], Path(sys.argv[2]), report))


def _local_folder(name: str) -> Path | None:
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        return None
    if name.startswith(("/", "~")) and not absolute(name).is_dir():
        raise BadInput(f"the model's folder {name} does not exist")
    if not name.startswith(("/", "~")):
        raise BadInput(f'"{name}" is neither a hub model (owner/name) nor the absolute path of a folder')
    return absolute(name)


def _files(source: Path) -> list[Path]:
    return [source / name for name in (*hub.DESCRIPTIONS, *hub.WEIGHTS) if (source / name).exists()]


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / "model.json").read_text())["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def _prepare(name: str, folder: Path, report: Report) -> None:
    from filelock import FileLock

    report(Progress(f"Fetching {name}"))
    with FileLock(f"{folder}.lock"):
        if _is_whole(folder):
            return
        downloads = folder / "downloads"
        if not (source := _local_folder(name)):
            hub.download(name, source := downloads, report)
        report(Progress(f"Preparing {name}"))
        folder.mkdir(exist_ok=True)
        try:
            _convert(source, folder)
        finally:
            # After a failure too, since a damaged file would fail every later attempt.
            shutil.rmtree(downloads, ignore_errors=True)


def _convert(source: Path, folder: Path) -> None:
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
    positions = min(config.get("max_position_embeddings", 512), 512)
    about: dict[str, Any] = {
        "window": min(_json(source / "sentence_bert_config.json").get("max_seq_length") or positions, positions),
        "pooling": "first" if _json(source / "1_Pooling/config.json").get("pooling_mode_cls_token") else "mean",
    }
    fingerprint, sizes = hashlib.sha256(json.dumps(about).encode()), {}
    for name in ("model.onnx", "tokenizer.json"):
        fingerprint.update(data := (folder / name).read_bytes())
        sizes[name] = len(data)
    (folder / "model.json").write_text(json.dumps(about | {"fingerprint": fingerprint.hexdigest(), "sizes": sizes}))


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}
