"""Builds an int8 ONNX graph from the safetensors weights of a DeBERTa-v3 classifier, as `bert_graph.py` does for BERT.

DeBERTa has no embedding of a token's position. Its attention knows how far apart two tokens are instead, in buckets
that widen with the distance. The graph is given those: `buckets` lists the ones that occur, and `places` says for each
pair of tokens where in that list theirs is.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from safetensors import safe_open

from cm_core.providers.local import word_table
from cm_core.providers.local.bert_graph import RUNTIME, Graph, LeanModel, quantised

_WEIGHT_RANGE = 127
_ZERO_POINT = 128
# This many numbers of a row share a factor, in the weights and in a token's values.
_BLOCK = 128
# Has onnxruntime compute in eight bits.
_INTEGER_ACCURACY = 4
# A score is the sum of content to content, content to distance, and distance to content.
_TERMS_OF_A_SCORE = 3


class _DebertaGraph(Graph):
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        super().__init__(weights, config)
        self.heads: int = config["num_attention_heads"]
        self.head_width: int = config["hidden_size"] // self.heads
        self.scale = 1 / math.sqrt(_TERMS_OF_A_SCORE * self.head_width)
        distances = self.constant(self.weight("encoder.rel_embeddings.weight")[None])
        self.distances = self.layer_norm(distances, "encoder.LayerNorm")
        one_for_each_head = self.constant(np.array([1, self.heads, 1, 1], np.int64))
        self.places = self.node("Expand", "places", one_for_each_head)
        self.mirrored_places = self.node("Transpose", self.places, perm=[0, 1, 3, 2])

    def linear(self, value: str, *names: str) -> str:
        """Scales block by block. A few of this model's values are so large that one factor for all would ruin it."""
        matrix = np.concatenate([self.weight(f"{name}.weight") for name in names])
        outputs, inputs = matrix.shape
        blocks, scales = quantised(matrix.reshape(-1, _BLOCK), _WEIGHT_RANGE)
        unsigned = (blocks.astype(np.int16) + _ZERO_POINT).astype(np.uint8).reshape(outputs, -1, _BLOCK)
        numbers = (self.constant(unsigned), self.constant(scales.reshape(outputs, -1)))
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": _INTEGER_ACCURACY}
        product = self.node("MatMulNBits", value, *numbers, domain=RUNTIME, **shape)
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names])
        return self.node("Add", product, self.constant(bias))

    def projected_distances(self, name: str) -> str:
        """This depends on no input. onnxruntime computes it only once, provided that it is in floats."""
        published = self.constant(self.weight(f"{name}.weight").T.astype(np.float16))
        product = self.node("MatMul", self.distances, self.node("Cast", published, to=TensorProto.FLOAT))
        return self.by_head(self.node("Add", product, self.constant(self.weight(f"{name}.bias"))))

    def layer_norm(self, value: str, name: str) -> str:
        scale = self.constant(self.weight(f"{name}.weight"))
        shift = self.constant(self.weight(f"{name}.bias"))
        return self.node("LayerNormalization", value, scale, shift, epsilon=float(self.config["layer_norm_eps"]))

    def attention(self, value: str, name: str) -> str:
        queries = self.linear(value, f"{name}.self.query_proj")
        keys = self.linear(value, f"{name}.self.key_proj")
        values = self.linear(value, f"{name}.self.value_proj")
        to_distance = self.scores_with_distances(queries, f"{name}.self.key_proj", self.places)
        from_distance = self.scores_with_distances(keys, f"{name}.self.query_proj", self.mirrored_places)
        both = self.node("Add", to_distance, self.node("Transpose", from_distance, perm=[0, 1, 3, 2]))
        bias = self.node("Mul", both, self.constant(np.array(self.scale, np.float32)))
        unused = ("", "")
        inputs = (queries, keys, values, *unused, bias)
        attended = self.node("MultiHeadAttention", *inputs, domain=RUNTIME, num_heads=self.heads, scale=self.scale)
        output = self.linear(attended, f"{name}.output.dense")
        return self.normalise(output, value, f"{name}.output.LayerNorm")

    def scores_with_distances(self, tokens: str, projection: str, places: str) -> str:
        """For each head and each pair of tokens, the product of the first token and their distance."""
        distances = self.node("Gather", self.projected_distances(projection), "buckets", axis=2)
        products = self.node("MatMul", self.by_head(tokens), self.node("Transpose", distances, perm=[0, 1, 3, 2]))
        return self.node("GatherElements", products, places, axis=3)

    def by_head(self, value: str) -> str:
        shape = self.constant(np.array([1, -1, self.heads, self.head_width], np.int64))
        return self.node("Transpose", self.node("Reshape", value, shape), perm=[0, 2, 1, 3])

    def head(self, value: str) -> str:
        pooled = self.node("Gelu", self.linear(self.first_token(value), "pooler.dense"), domain=RUNTIME)
        return self.linear(pooled, "classifier")


def build_lean(weights_file: Path, config: dict[str, Any]) -> LeanModel:
    """The graph's output is a logit for each label."""
    with safe_open(weights_file, framework="np") as weights:
        graph = _DebertaGraph(weights, config)
        table = word_table.encode(*graph.word_rows())
        value = graph.layer_norm("words", "embeddings.LayerNorm")
        for number in range(config["num_hidden_layers"]):
            value = graph.layer(value, f"encoder.layer.{number}")
        logits = graph.head(value)
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]),
        helper.make_tensor_value_info("buckets", TensorProto.INT64, ["buckets"]),
        helper.make_tensor_value_info("places", TensorProto.INT64, ["tokens", "tokens"]),
    ]
    return LeanModel(graph.serialised(inputs, [logits]), table, graph.digest())
