"""Reads what a model's published files say about running it. What we could not run as they say is refused by name."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from cm_core.model.errors import BadInput

# The files of a model beside its weights. It need not have them all.
DESCRIPTIONS = ("config.json", "tokenizer.json", "sentence_bert_config.json", "modules.json", "1_Pooling/config.json")
# The output in which an ONNX file gives a text's finished vector, if it has all the model's modules.
FINISHED_VECTOR = "sentence_embedding"

# A longer window would be slow, and chunks are much shorter anyway. In tokens.
_LONGEST_WINDOW = 512
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
# Dropout does nothing outside training, and every vector is normalised anyway.
_MODULES = ("Transformer", "Pooling", "Normalize", "Dropout")
# Our names, by the switches of older files. Where several are on, the results are joined in this order.
_POOLING_BY_SWITCH = {
    "pooling_mode_cls_token": "first",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# These count positions from after their padding token, and not from 0.
_ROBERTA_TYPES = ("roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet")


@dataclass(frozen=True)
class Graph:
    """What an ONNX file takes, gives and needs."""

    inputs: list[str]
    outputs: list[str]
    # The files that hold its weights, if it does not itself. They are relative to its folder.
    data_files: list[str]


def read_json(file: Path) -> Any:
    """A file that is missing counts as empty."""
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise BadInput(f"its {file.name} is not JSON: {error}") from error


def window(source: Path) -> int:
    """How many tokens the model reads at once."""
    positions = read_json(source / "config.json").get("max_position_embeddings", _LONGEST_WINDOW)
    trained_length = read_json(source / "sentence_bert_config.json").get("max_seq_length")
    return int(min(trained_length or positions, positions, _LONGEST_WINDOW))


def first_position(source: Path) -> int:
    config = read_json(source / "config.json")
    if config.get("model_type") in _ROBERTA_TYPES:
        return int(config.get("pad_token_id", 1)) + 1
    return 0


def pooling(source: Path) -> str:
    """The model's pooling, as `Model` names it."""
    config = read_json(source / pooling_file(source))
    if config.get("include_prompt") is False:
        raise BadInput("its pooling leaves the prefix out (include_prompt = false), which is not supported")
    modes = config.get("pooling_mode")
    if modes is None:
        switches = [key for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
        names = [name for switch, name in _POOLING_BY_SWITCH.items() if switch in switches]
        names += [switch for switch in switches if switch not in _POOLING_BY_SWITCH]
    else:
        listed = [modes] if isinstance(modes, str) else modes
        names = ["first" if mode == "cls" else mode for mode in listed]
    for name in names:
        if name not in _POOLING_BY_SWITCH.values():
            raise BadInput(f"its pooling {name} is not supported")
    return "+".join(names) or "mean"


def check_modules(source: Path) -> None:
    """Refuses a model that has more steps than a transformer and its pooling."""
    for module in read_json(source / "modules.json"):
        if _kind(module) not in _MODULES:
            raise BadInput(
                f"its module {_kind(module)} (in modules.json) cannot be run, and its vectors would be wrong without. "
                f"Use an ONNX file of the whole model, which has the output {FINISHED_VECTOR}"
            )


def graph(file: Path) -> Graph:
    """Reads an ONNX file, and refuses it if it needs an input that we do not have."""
    import onnx
    from onnx.external_data_helper import _get_all_tensors

    model = onnx.load(file, load_external_data=False)
    # Older files also list their constants as inputs.
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [value.name for value in model.graph.input if value.name not in constants]
    for name in inputs:
        if name not in _INPUTS:
            raise BadInput(f"its {file.name} needs the input {name}, and only {', '.join(_INPUTS)} can be given")
    data_files: set[str] = set()
    for tensor in _get_all_tensors(model):
        data_files.update(_inside(entry.value) for entry in tensor.external_data if entry.key == "location")
    return Graph(inputs, [value.name for value in model.graph.output], sorted(data_files))


def pooling_file(source: Path) -> str:
    """Where the model describes its pooling."""
    for module in read_json(source / "modules.json"):
        if _kind(module) == "Pooling":
            return _inside(f"{module['path']}/config.json")
    return "1_Pooling/config.json"


def _kind(module: dict[str, Any]) -> str:
    return str(module.get("type")).rpartition(".")[2]


def _inside(name: str) -> str:
    """Checks a path that one of the model's files names."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise BadInput(f"it refers to {name}, which is outside its folder")
    return str(path)
