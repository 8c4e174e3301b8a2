"""Builds an int8 ONNX graph from the safetensors weights of a BERT or XLM-R model, without torch.

The graph takes one sequence at a time and so needs no padding and no attention mask.

The numbers come out the same on every machine: each is one IEEE 754 division and one rounding, and none is a sum.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from cm_core.model.errors import BadInput
from cm_core.providers.local import adapter, word_table

# The domain of onnxruntime's own fused operators.
RUNTIME = "com.microsoft"
_OPSET = 17
_IR_VERSION = 8
# Seven bits: on CPUs without VNNI, products of full eight-bit weights overflow and spoil the result.
_WEIGHT_RANGE = 63
# Word embeddings are only looked up, so they can use all eight.
_EMBEDDING_RANGE = 127
# Keeps a row of zeros from being divided by zero.
_SMALLEST_MAGNITUDE = 1e-9


@dataclass(frozen=True)
class LeanModel:
    """A graph that is given its word embeddings, and returns only its first token's row."""

    graph: bytes
    word_table: bytes
    # Of the graph's operators and numbers. Its bytes also depend on the versions of onnx and protobuf.
    graph_digest: bytes


class Graph:
    """Collects the nodes of a graph. Its methods take and return the names of values in that graph.

    Names are serial numbers, so the order of the calls decides the file's bytes, and with them the model's fingerprint.
    """

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.names = set(weights.keys())
        self.is_cross_encoder = any(name.startswith("classifier.") for name in self.names)
        # In some files the names of the encoder's weights start with "bert." or "roberta.".
        word_embeddings = next(name for name in self.names if name.endswith("word_embeddings.weight"))
        self.prefix = word_embeddings.partition("embed")[0]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.adapter_inputs: list[onnx.ValueInfoProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        if self.prefix + name in self.names:
            name = self.prefix + name
        return np.asarray(self.weights.get_tensor(name), dtype=np.float32)

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def linear(self, value: str, *names: str) -> str:
        """Several layers on one input are computed as one, with their outputs side by side."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names])
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names])
        rows, scales = quantised(matrix, _WEIGHT_RANGE)
        no_zero_point = ""
        inputs = (self.constant(rows.T.copy()), self.constant(scales), no_zero_point, self.constant(bias))
        return self.node("DynamicQuantizeMatMul", value, *inputs, domain=RUNTIME)

    def normalise(self, value: str, residual: str, name: str) -> str:
        """Adds the residual to the value, and normalises the sum."""
        scale = self.constant(self.weight(f"{name}.weight"))
        shift = self.constant(self.weight(f"{name}.bias"))
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.node("SkipLayerNormalization", value, residual, scale, shift, domain=RUNTIME, epsilon=epsilon)

    def embeddings(self, words: str, any_input: str) -> str:
        """`any_input` has one number for each token, and tells how many there are."""
        positions_and_types = self.position_and_type_embeddings(any_input)
        return self.normalise(words, positions_and_types, "embeddings.LayerNorm")

    def word_rows(self) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        return quantised(self.weight("embeddings.word_embeddings.weight"), _EMBEDDING_RANGE)

    def word_embeddings(self) -> str:
        rows, scales = self.word_rows()
        integers = self.node("Gather", self.constant(rows), "input_ids")
        floats = self.node("Cast", integers, to=TensorProto.FLOAT)
        factors = self.node("Gather", self.constant(scales[:, None]), "input_ids")
        return self.node("Mul", floats, factors)

    def position_and_type_embeddings(self, any_input: str) -> str:
        position_table = self.weight("embeddings.position_embeddings.weight")
        type_table = self.weight("embeddings.token_type_embeddings.weight")
        if self.config["model_type"] != "bert":
            # RoBERTa counts positions from after its padding token, and has one token type whatever it is given.
            position_table = position_table[self.config.get("pad_token_id", 1) + 1 :]
            type_table = np.repeat(type_table[:1], 2, axis=0)
        length = self.node("Shape", any_input, start=1)
        positions = self.node("Slice", self.constant(position_table), self.constant(np.zeros(1, np.int64)), length)
        types = self.node("Gather", self.constant(type_table), "token_type_ids")
        return self.node("Add", types, positions)

    def layer(self, value: str, name: str) -> str:
        return self.feed_forward(self.attention(value, f"{name}.attention"), name)

    def attention(self, value: str, name: str) -> str:
        together = self.linear(value, f"{name}.self.query", f"{name}.self.key", f"{name}.self.value")
        parts = [f"{together}q", f"{together}k", f"{together}v"]
        self.nodes.append(helper.make_node("Split", [together], parts, axis=2))
        return self.attend(parts, value, name)

    def first_token_layer(self, value: str, name: str) -> str:
        """A last layer for the first token alone. Of the others it needs only keys and values, a sixth of the work."""
        first = self.first_token(value)
        query = self.linear(first, f"{name}.attention.self.query")
        keys = self.linear(value, f"{name}.attention.self.key")
        values = self.linear(value, f"{name}.attention.self.value")
        return self.feed_forward(self.attend([query, keys, values], first, f"{name}.attention"), name)

    def first_token(self, value: str) -> str:
        return self.node("Gather", value, self.constant(np.zeros(1, np.int64)), axis=1)

    def attend(self, parts: list[str], residual: str, name: str) -> str:
        """`parts` are the queries, the keys and the values."""
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=heads)
        output = self.linear(attended, f"{name}.output.dense")
        return self.normalise(output, residual, f"{name}.output.LayerNorm")

    def feed_forward(self, value: str, name: str) -> str:
        widened = self.widen(value, f"{name}.intermediate.dense")
        activated = self.node("Gelu", widened, domain=RUNTIME)
        output = self.linear(activated, f"{name}.output.dense")
        return self.normalise(output, self.adapted(value), f"{name}.output.LayerNorm")

    def widen(self, value: str, name: str) -> str:
        return self.linear(value, name)

    def adapted(self, value: str) -> str:
        return value

    def head(self, value: str) -> str:
        """A cross-encoder's classifier, which reads the first token. Other models have none."""
        if not self.is_cross_encoder:
            return value
        is_roberta = "classifier.dense.weight" in self.names
        hidden_layer = "classifier.dense" if is_roberta else "pooler.dense"
        output_layer = "classifier.out_proj" if is_roberta else "classifier"
        activated = self.node("Tanh", self.linear(self.first_token(value), hidden_layer))
        return self.linear(activated, output_layer)

    def serialised(self, inputs: list[onnx.ValueInfoProto], results: list[str]) -> bytes:
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None) for result in results]
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs + self.adapter_inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(RUNTIME, 1)],
            ir_version=_IR_VERSION,
        )
        return bytes(model.SerializeToString())

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for node in self.nodes:
            attributes = sorted((entry.name, helper.get_attribute_value(entry)) for entry in node.attribute)
            digest.update(repr((node.op_type, list(node.input), list(node.output), attributes)).encode())
        for constant in self.constants:
            numbers = numpy_helper.to_array(constant)
            digest.update(repr((constant.name, numbers.shape)).encode())
            digest.update(numbers.tobytes())
        return digest.digest()


class _LeanGraph(Graph):
    def widen(self, value: str, name: str) -> str:
        """Scales each token by itself, since the largest values of a text would leave the others only a few bits.

        That takes two thirds of int8's error out of the embedder's vectors, and nothing out of the reranker's logits.
        """
        if self.is_cross_encoder:
            return super().widen(value, name)
        rows, scales = quantised(self.weight(f"{name}.weight"), _WEIGHT_RANGE)
        magnitudes = self.node("ReduceMax", self.node("Abs", value), axes=[-1])
        inputs = (self.node("Div", value, magnitudes), self.constant(rows.T.copy()), self.constant(scales))
        product = self.node("Mul", self.node("DynamicQuantizeMatMul", *inputs, domain=RUNTIME), magnitudes)
        return self.node("Add", product, self.constant(self.weight(f"{name}.bias")))

    def adapted(self, value: str) -> str:
        """Gives a cross-encoder's layer a place for an adapter, whose two matrices are inputs. See `adapter.py`."""
        if not self.is_cross_encoder:
            return value
        width = self.config["hidden_size"]
        down, up = adapter.input_names(layer=len(self.adapter_inputs) // 2)
        # Each layer's adapter may have another size.
        rank = f"rank of {down}"
        self.adapter_inputs.append(helper.make_tensor_value_info(down, TensorProto.FLOAT, [width, rank]))
        self.adapter_inputs.append(helper.make_tensor_value_info(up, TensorProto.FLOAT, [rank, width]))
        narrow = self.node("Relu", self.node("MatMul", value, down))
        return self.node("Add", value, self.node("MatMul", narrow, up))


def build(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    """Writes the graph to `target`. `config` is the model's config.json."""
    if config.get("model_type") not in ("bert", "xlm-roberta", "roberta") or config.get("hidden_act") != "gelu":
        raise BadInput(
            f"it has no ONNX file, and only BERT and XLM-R models can be converted, not {config.get('model_type')}"
        )
    positions = config.get("position_embedding_type", "absolute")
    if positions != "absolute":
        raise BadInput(f"it has no ONNX file, and its position_embedding_type {positions} cannot be converted")
    with safe_open(weights_file, framework="np") as weights:
        graph = Graph(weights, config)
        value = graph.embeddings(graph.word_embeddings(), "input_ids")
        for number in range(config["num_hidden_layers"]):
            value = graph.layer(value, f"encoder.layer.{number}")
        value = graph.head(value)
    target.write_bytes(graph.serialised([_token_input("input_ids"), _token_input("token_type_ids")], [value]))


def build_lean(weights_file: Path, config: dict[str, Any]) -> LeanModel:
    """For a cross-encoder, or an embedder whose vector is that of its first token."""
    with safe_open(weights_file, framework="np") as weights:
        graph = _LeanGraph(weights, config)
        table = word_table.encode(*graph.word_rows())
        value = graph.embeddings("words", "token_type_ids")
        last = config["num_hidden_layers"] - 1
        for number in range(last):
            value = graph.layer(value, f"encoder.layer.{number}")
        first_token = graph.first_token_layer(value, f"encoder.layer.{last}")
        results = [graph.head(first_token)]
        if graph.is_cross_encoder:
            # An adapter has a classifier of its own. That reads the first token, and the mean of the layer before.
            mean = graph.node("ReduceMean", value, axes=[1])
            results.append(graph.node("Concat", first_token, mean, axis=2))
    words = helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    return LeanModel(graph.serialised([words, _token_input("token_type_ids")], results), table, graph.digest())


def _token_input(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])


def quantised(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Returns each row as integers of at most `largest`, and the factor that restores it."""
    # `abs` would copy a matrix of hundreds of megabytes.
    magnitudes = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    scales = np.maximum(magnitudes, _SMALLEST_MAGNITUDE).astype(np.float32) / largest
    scaled = matrix / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
