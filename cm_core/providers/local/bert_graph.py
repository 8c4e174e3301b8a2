"""Builds an int8 ONNX graph from the safetensors weights of a BERT or XLM-R model, without torch.

The graph takes one sequence at a time and so needs no padding and no attention mask.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from cm_core.model.errors import BadInput

_RUNTIME = "com.microsoft"
# Seven bits: on CPUs without VNNI, products of full eight-bit weights overflow and spoil the result.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.names = set(weights.keys())
        self.prefix = next(name for name in self.names if name.endswith("word_embeddings.weight")).split("embed")[0]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        full = self.prefix + name if self.prefix + name in self.names else name
        return np.asarray(self.weights.get_tensor(full), dtype=np.float32)

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def linear(self, value: str, *names: str) -> str:
        """Several layers on one input are computed as one, with their outputs side by side."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names])
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names])
        rows, scales = _quantised(matrix, _WEIGHT_RANGE)
        inputs = (self.constant(rows.T.copy()), self.constant(scales), "", self.constant(bias))
        return self.node("DynamicQuantizeMatMul", value, *inputs, domain=_RUNTIME)

    def normalise(self, value: str, residual: str, name: str) -> str:
        scale, shift = self.constant(self.weight(f"{name}.weight")), self.constant(self.weight(f"{name}.bias"))
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.node("SkipLayerNormalization", value, residual, scale, shift, domain=_RUNTIME, epsilon=epsilon)

    def embeddings(self) -> str:
        rows, scales = _quantised(self.weight("embeddings.word_embeddings.weight"), 127)
        words = self.node("Cast", self.node("Gather", self.constant(rows), "input_ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", self.constant(scales[:, None]), "input_ids"))
        places = self.weight("embeddings.position_embeddings.weight")
        types = self.weight("embeddings.token_type_embeddings.weight")
        if self.config["model_type"] != "bert":
            # RoBERTa counts positions from after its padding token, and has one token type whatever it is given.
            places, types = places[self.config.get("pad_token_id", 1) + 1 :], np.repeat(types[:1], 2, axis=0)
        length = self.node("Shape", "input_ids", start=1)
        used = self.node("Slice", self.constant(places), self.constant(np.zeros(1, np.int64)), length)
        rest = self.node("Add", self.node("Gather", self.constant(types), "token_type_ids"), used)
        return self.normalise(words, rest, "embeddings.LayerNorm")

    def layer(self, value: str, name: str) -> str:
        together = self.linear(value, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        parts = [f"{together}{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [together], parts, axis=2))
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        attended = self.linear(attended, f"{name}.attention.output.dense")
        value = self.normalise(attended, value, f"{name}.attention.output.LayerNorm")
        inner = self.node("Gelu", self.linear(value, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self.normalise(self.linear(inner, f"{name}.output.dense"), value, f"{name}.output.LayerNorm")

    def classifier(self, value: str) -> str:
        """A cross-encoder's head, which reads the first token."""
        is_roberta = "classifier.dense.weight" in self.names
        hidden, last = ("classifier.dense", "classifier.out_proj") if is_roberta else ("pooler.dense", "classifier")
        first = self.node("Gather", value, self.constant(np.zeros(1, np.int64)), axis=1)
        return self.linear(self.node("Tanh", self.linear(first, hidden)), last)


def build(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    if config.get("model_type") not in ("bert", "xlm-roberta", "roberta") or config.get("hidden_act") != "gelu":
        raise BadInput(
            f"it has no ONNX file, and only BERT and XLM-R models can be converted, not {config.get('model_type')}"
        )
    with safe_open(weights_file, framework="np") as weights:
        graph = _Graph(weights, config)
        value = graph.embeddings()
        for number in range(config["num_hidden_layers"]):
            value = graph.layer(value, f"encoder.layer.{number}")
        if any(name.startswith("classifier.") for name in graph.names):
            value = graph.classifier(value)
    names = ("input_ids", "token_type_ids")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
    output = helper.make_tensor_value_info(value, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    target.write_bytes(model.SerializeToString())


def _quantised(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as small integers, and the factor that restores it."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-9).astype(np.float32) / largest
    scaled = matrix / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
