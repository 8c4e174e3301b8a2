"""Runs a transformer on onnxruntime."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cm_core.providers.local import adapter
from cm_core.providers.local.adapter import Matrices
from cm_core.providers.local.lean_tokenizer import LeanTokenizer, Tokens
from cm_core.providers.local.models import Model
from cm_core.providers.local.word_table import WordTable
from cm_core.search.documents import Floats

# It reports usage to its makers unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_LOG_ONLY_ERRORS = 3
# What a graph may take in place of 64-bit integers.
_OTHER_INTEGER_TYPES = {"tensor(int32)": np.int32, "tensor(bool)": np.bool_}
# The numbers of the fields `ModelProto.graph`, `GraphProto.output` and `ValueInfoProto.name`.
_GRAPH = 7
_OUTPUT = 12
_NAME = 1


class LibraryTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def encode(self, text: str | list[str]) -> Tokens:
        encoding = self._tokenizer.encode(text, padding=None, truncation=None)
        return Tokens(encoding.ids, encoding.type_ids)


def open_session(model: Model, inner_values: Sequence[str] = ()) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _LOG_ONLY_ERRORS
    file = model.folder / "model.onnx"
    graph = file.read_bytes() + _as_outputs(inner_values) if inner_values else file
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Encoder:
    """Runs a model on one sequence of tokens a call, on the caller's thread.

    An int8 model scales its activations per batch, so in a batch a text's vector would depend on the texts
    beside it. Alone, the same text always gets the same vector, and nothing is spent on padding.
    """

    def __init__(self, model: Model, inner_values: Sequence[str] = ()) -> None:
        """`inner_values` are the names of those values in the graph that `run_inner` returns."""
        self.tokenizer = LeanTokenizer(model.folder) if model.is_lean else LibraryTokenizer(model.folder)
        self._session = open_session(model, inner_values)
        self._inner_values = list(inner_values)
        self._inputs = [argument.name for argument in self._session.get_inputs()]
        self._outputs = [result.name for result in self._session.get_outputs()]
        self._input_types = {argument.name: argument.type for argument in self._session.get_inputs()}
        self._output = model.output or self._outputs[0]
        self._first_position = model.first_position
        self._words = None
        self._no_adapter: Matrices = {}
        if model.is_lean:
            width = self._session.get_inputs()[0].shape[-1]
            self._words = WordTable(model.folder, width)
            self._no_adapter = adapter.neutral(self._inputs, width)

    @property
    def takes_adapter(self) -> bool:
        return bool(self._no_adapter)

    def run(self, ids: list[int], types: list[int] | None = None) -> Floats:
        """Returns the model's output. For most models that has a row for each token."""
        return self._run(ids, types, {}, self._output)

    def run_adapted(self, ids: list[int], matrices: Matrices) -> Floats:
        """Returns the model's second output, as it is with this adapter in the layers."""
        states: Floats = self._run(ids, None, matrices, self._outputs[1])[0]
        return states

    def run_inner(self, ids: list[int]) -> Floats:
        """Returns the inner values side by side, with a row for each token."""
        batches = self._session.run(self._inner_values, self._feed(ids, None, {}))
        states: Floats = np.concatenate(batches, axis=2)[0]
        return states

    def _run(self, ids: list[int], types: list[int] | None, matrices: Matrices, output_name: str) -> Floats:
        (batch,) = self._session.run([output_name], self._feed(ids, types, matrices))
        output: Floats = batch[0].astype(np.float32, copy=False)
        return output

    def _feed(self, ids: list[int], types: list[int] | None, matrices: Matrices) -> dict[str, NDArray[Any]]:
        tokens = np.array([ids], np.int64)
        offered: dict[str, NDArray[Any]] = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.array([types], np.int64) if types else np.zeros_like(tokens),
            "position_ids": np.arange(len(ids), dtype=np.int64)[None] + self._first_position,
            **self._no_adapter,
            **matrices,
        }
        if self._words:
            offered["words"] = self._words.look_up(ids)[None]
        inputs = {name: offered[name] for name in self._inputs}
        for name, input_type in self._input_types.items():
            if input_type in _OTHER_INTEGER_TYPES:
                inputs[name] = inputs[name].astype(_OTHER_INTEGER_TYPES[input_type])
        return inputs


def _as_outputs(names: Sequence[str]) -> bytes:
    """What makes these values outputs, if it is appended to an ONNX file. Protobuf merges messages that are joined.

    It is spelt out here, since importing onnx would cost the daemon memory for good.
    """
    return b"".join(_field(_GRAPH, _field(_OUTPUT, _field(_NAME, name.encode()))) for name in names)


def _field(number: int, content: bytes) -> bytes:
    """A protobuf field of fewer than 128 bytes."""
    has_length = 2
    return bytes([number << 3 | has_length, len(content)]) + content
