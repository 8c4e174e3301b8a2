"""The default cross-encoder in PyTorch, with an adapter beside each layer. Only the adapter learns."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from cm_core.providers.local import adapter

_RANK = 48
# The lowest layers know only words. Their adapter stays empty, which saves a sixth of the time.
_FIRST_ADAPTED_LAYER = 3
_LABELS = 3
_INITIAL_SPREAD = 0.03
# Directions in which the states vary less than this share of the mean are not blown up in full.
_WHITENING_FLOOR = 0.1
# The signs are few and of small size, so their weights have to move further than the others.
_SIGN_FACTOR = 4
_CLASSIFIER_DIVISOR = 3


class Network:
    """A few directions dominate this model's states, and would take up all the learning.

    So each learnt matrix reads whitened states. `save` multiplies the whitening into it.
    """

    def __init__(self, weights_file: Path, config: dict[str, Any], sign_count: int) -> None:
        with safe_open(weights_file, framework="pt") as stored:
            names = stored.keys()
            self._weights = {name.removeprefix("roberta."): stored.get_tensor(name) for name in names}
        self._config = config
        width = config["hidden_size"]
        self.learnt = {
            "of_states": torch.zeros(2 * width, _LABELS),
            "of_signs": torch.zeros(sign_count, _LABELS),
            "bias": torch.zeros(_LABELS),
        }
        for layer in range(_FIRST_ADAPTED_LAYER, config["num_hidden_layers"]):
            down, up = adapter.input_names(layer)
            self.learnt[down] = _INITIAL_SPREAD * torch.randn(width, _RANK)
            # So that training begins with the model as it is.
            self.learnt[up] = torch.zeros(_RANK, width)
        for matrix in self.learnt.values():
            matrix.requires_grad_()
        self._whitening: dict[str, Tensor] = {}
        # While `whiten` runs: the states that each matrix has read.
        self._samples: dict[str, list[Tensor]] | None = None

    def whiten(self, batches: list[list[list[int]]]) -> None:
        """Measures how the states of these token ids vary. Call this before training."""
        self._samples = defaultdict(list)
        with torch.no_grad():
            for batch in batches:
                self.logits(batch, torch.zeros(len(batch), len(self.learnt["of_signs"])))
        for name, parts in self._samples.items():
            states = torch.cat(parts)
            variances, directions = torch.linalg.eigh(states.T @ states / len(states))
            floor = _WHITENING_FLOOR * variances.mean()
            self._whitening[name] = directions / (variances + floor).sqrt() @ directions.T
        # Each of the classifier's weights would otherwise move the logits too far.
        self._whitening["of_states"] /= _CLASSIFIER_DIVISOR
        self._samples = None

    def logits(self, batch: list[list[int]], signs: Tensor) -> Tensor:
        """A row for each list of token ids and its signs."""
        padding = self._config["pad_token_id"]
        length = max(len(ids) for ids in batch)
        tokens = torch.tensor([ids + [padding] * (length - len(ids)) for ids in batch])
        is_token = tokens != padding
        # RoBERTa counts positions from after its padding token.
        positions = self._weights["embeddings.position_embeddings.weight"][padding + 1 :][:length]
        words = self._weights["embeddings.word_embeddings.weight"][tokens]
        token_type = self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalise(words + positions + token_type, "embeddings.LayerNorm")
        last = self._config["num_hidden_layers"] - 1
        for layer in range(last):
            states = self._feed_forward(self._attention(states, is_token, layer), layer)
        mean = (states * is_token[:, :, None]).sum(dim=1) / is_token.sum(dim=1, keepdim=True)
        first_token = self._feed_forward(self._attention(states, is_token, last), last)[:, 0]
        by_states = self._apply("of_states", torch.cat([first_token, mean], dim=1))
        return by_states + signs @ self._matrix("of_signs") + self.learnt["bias"]

    def save(self, file: Path) -> None:
        matrices: dict[str, Any] = {name: self._matrix(name).detach().half().numpy() for name in self.learnt}
        np.savez(file, **matrices)

    def _matrix(self, name: str) -> Tensor:
        """A learnt matrix as it is used."""
        if name == "of_signs":
            return _SIGN_FACTOR * self.learnt[name]
        if name in self._whitening:
            return self._whitening[name] @ self.learnt[name]
        return self.learnt[name]

    def _apply(self, name: str, states: Tensor) -> Tensor:
        if self._samples is not None:
            self._samples[name].append(states.flatten(end_dim=-2))
        return states @ self._matrix(name)

    def _attention(self, states: Tensor, is_token: Tensor, layer: int) -> Tensor:
        name = f"encoder.layer.{layer}.attention"
        # Of the last layer, only the first token's state is read.
        asking = states[:, :1] if layer == self._config["num_hidden_layers"] - 1 else states
        queries = self._by_head(self._linear(asking, f"{name}.self.query"))
        keys = self._by_head(self._linear(states, f"{name}.self.key"))
        values = self._by_head(self._linear(states, f"{name}.self.value"))
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_token[:, None, None, :])
        output = self._linear(attended.transpose(1, 2).flatten(2), f"{name}.output.dense")
        return self._normalise(output + asking, f"{name}.output.LayerNorm")

    def _feed_forward(self, states: Tensor, layer: int) -> Tensor:
        name = f"encoder.layer.{layer}"
        widened = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
        output = self._linear(widened, f"{name}.output.dense")
        down, up = adapter.input_names(layer)
        if down in self.learnt:
            narrow = functional.relu(self._apply(down, states))
            output = output + narrow @ self.learnt[up]
        return self._normalise(output + states, f"{name}.output.LayerNorm")

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self._config["num_attention_heads"], -1)).transpose(1, 2)

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _normalise(self, states: Tensor, name: str) -> Tensor:
        scale = self._weights[f"{name}.weight"]
        shift = self._weights[f"{name}.bias"]
        return functional.layer_norm(states, scale.shape, scale, shift, self._config["layer_norm_eps"])
