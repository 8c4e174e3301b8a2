"""Turns a model's published files into the folder from which it is run."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from cm_core.model.errors import BadInput, Unavailable
from cm_core.providers.local import hub, model_files
from cm_core.providers.local.model_files import read_json
from cm_core.providers.local.pins import Pin

# Several accounts may share a cache.
_READABLE_BY_ALL = 0o644
_BLOCK_BYTES = 1 << 20


def convert(source: Path, folder: Path) -> None:
    """Puts the model's graph, its tokenizer and its description into the folder."""
    weights = next((source / name for name in hub.WEIGHTS if (source / name).exists()), None)
    if weights is None or not (source / "tokenizer.json").exists():
        raise BadInput("a model needs tokenizer.json, and either model.onnx or model.safetensors")
    about: dict[str, Any] = {"window": model_files.window(source), "pooling": "mean"}
    graph = model_files.graph(weights) if weights.suffix == ".onnx" else None
    if graph is None or model_files.FINISHED_VECTOR not in graph.outputs:
        model_files.check_modules(source)
        about["pooling"] = model_files.pooling(source)
    elif graph.outputs[0] != model_files.FINISHED_VECTOR:
        about["output"] = model_files.FINISHED_VECTOR
    if graph and "position_ids" in graph.inputs:
        about["first_position"] = model_files.first_position(source)

    if graph:
        _copy_graph(weights, graph.data_files, folder)
    else:
        from cm_core.providers.local import bert_graph

        bert_graph.build(weights, read_json(source / "config.json"), folder / "model.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
    _describe(folder, about, graph.data_files if graph else [])


def _copy_graph(file: Path, data_files: list[str], folder: Path) -> None:
    for name in data_files:
        if not (file.parent / name).is_file():
            raise BadInput(f"its {file.name} keeps its weights in {name}, which is missing")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.parent / name, folder / name)
    shutil.copyfile(file, folder / "model.onnx")


def convert_pinned(pin: Pin, source: Path, folder: Path) -> None:
    """Puts the lean form of a model into the folder. Raises Unavailable unless it comes out as pinned."""
    from cm_core.providers.local import bert_graph, deberta_graph, lean_tokenizer, word_table
    from cm_core.store import files

    config = read_json(source / "config.json")
    is_deberta = config["model_type"] == "deberta-v2"
    build_lean = deberta_graph.build_lean if is_deberta else bert_graph.build_lean
    lean = build_lean(source / "model.safetensors", config)
    contents = {word_table.FILE: lean.word_table}
    if not is_deberta:
        contents |= lean_tokenizer.files_for(read_json(source / "tokenizer.json"))
    about: dict[str, Any] = {"window": model_files.window(source), "pooling": model_files.pooling(source), "lean": True}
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


def _describe(folder: Path, about: dict[str, Any], data_files: list[str]) -> None:
    """Writes model.json. It comes last, and the sizes in it show later whether the other files are complete."""
    fingerprint = hashlib.sha256(json.dumps(about).encode())
    sizes = {}
    for name in ("model.onnx", "tokenizer.json", *data_files):
        with (folder / name).open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                fingerprint.update(block)
            sizes[name] = stream.tell()
    (folder / "model.json").write_text(json.dumps(about | {"fingerprint": fingerprint.hexdigest(), "sizes": sizes}))
