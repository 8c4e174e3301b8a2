"""Trains the tagger, and writes it into the package."""

import random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cm_core.config.home import Home
from cm_core.providers.local import models, name_tagger
from cm_core.providers.local.name_tagger import BEGINS, REACH, WOMAN, WordReader
from cm_core.text.names import words
from cm_core.text.names.name import LABELS
from devtools.names import examples
from devtools.names.examples import Part

_SEED = 1
_WIDTH = 128
_PASSES = 8
_WORDS_PER_STEP = 512
_HIGHEST_RATE = 2e-3
_WEIGHT_DECAY = 0.1
_DROPOUT = 0.25
# Blurring the states keeps the network from recognising single names.
_NOISE = 0.6
_LABEL_SMOOTHING = 0.01
# The target of a word about which there is nothing to learn.
_NONE = -1


class Network:
    """What `NameTagger._logits` computes, for many sentences in a row with gaps between them."""

    def __init__(self, features: int) -> None:
        self.word = nn.Linear(features, _WIDTH)
        self.context = nn.Linear((2 * REACH + 1) * _WIDTH, _WIDTH)
        self.output = nn.Linear(_WIDTH, WOMAN + 1)
        self.dropout = nn.Dropout(_DROPOUT)

    def parameters(self) -> list[Tensor]:
        return [*self.word.parameters(), *self.context.parameters(), *self.output.parameters()]

    def logits(self, features: Tensor, is_word: Tensor) -> Tensor:
        alone = self.dropout(functional.relu(self.word(features))) * is_word[:, None]
        padded = functional.pad(alone, (0, 0, REACH, REACH))
        around = torch.hstack([padded[offset : offset + len(alone)] for offset in range(2 * REACH + 1)])
        logits: Tensor = self.output(alone + self.dropout(functional.relu(self.context(around))))
        return logits


def main() -> None:
    torch.manual_seed(_SEED)
    chance = random.Random(_SEED)
    sentences = examples.draw(chance)
    chance.shuffle(sentences)
    reader = WordReader(models.prepare(name_tagger.EMBEDDER, Home.find().cache, lambda step: None))
    features, targets = _rows(sentences, reader)
    sample = features[targets[:, 0] != _NONE][::10].float()
    mean = sample.mean(dim=0)
    spread = sample.std(dim=0)
    network = _trained(features, targets, mean, spread)
    _save(network, mean, spread)


def _rows(sentences: list[list[Part]], reader: WordReader) -> tuple[Tensor, Tensor]:
    """For each word, its features, and its label, whether it begins its name, and whether it is a woman's."""
    features = []
    targets: list[tuple[int, int, int]] = []
    for sentence in sentences:
        passage = []
        for part in sentence:
            for position, word in enumerate(words.WORD.findall(part.text)):
                passage.append(word)
                targets.append(_target(part, position))
        features.append(np.pad(reader.features(passage), ((0, REACH), (0, 0))).astype(np.float16))
        targets += [(_NONE, _NONE, _NONE)] * REACH
    return torch.from_numpy(np.concatenate(features)), torch.tensor(targets)


def _target(part: Part, position: int) -> tuple[int, int, int]:
    if part.label is None:
        return 0, _NONE, _NONE
    is_woman = _NONE if position or part.is_woman is None else int(part.is_woman)
    return 1 + LABELS.index(part.label), int(position == 0), is_woman


def _trained(features: Tensor, targets: Tensor, mean: Tensor, spread: Tensor) -> Network:
    network = Network(features.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    steps = len(features) // _WORDS_PER_STEP
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _HIGHEST_RATE, _PASSES * steps)
    for number in range(1, _PASSES + 1):
        total_loss = 0.0
        for step in torch.randperm(steps).tolist():
            rows = slice(step * _WORDS_PER_STEP, (step + 1) * _WORDS_PER_STEP)
            scaled = (features[rows].float() - mean) / spread
            logits = network.logits(scaled + _NOISE * torch.randn_like(scaled), targets[rows, 0] != _NONE)
            loss = _loss(logits, targets[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total_loss += loss.item()
        print(f"Pass {number}: loss {total_loss / steps:.4f}", flush=True)
    return network


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    labels, begins, is_woman = targets.T
    loss = functional.cross_entropy(
        logits[:, :BEGINS], labels, ignore_index=_NONE, label_smoothing=_LABEL_SMOOTHING, reduction="sum"
    )
    for column, wanted in ((BEGINS, begins), (WOMAN, is_woman)):
        known = wanted != _NONE
        loss += functional.binary_cross_entropy_with_logits(
            logits[known, column], wanted[known].float(), reduction="sum"
        )
    return loss / len(logits)


def _save(network: Network, mean: Tensor, spread: Tensor) -> None:
    tensors = {"mean": mean}
    for name, layer in (("word", network.word), ("context", network.context), ("output", network.output)):
        tensors[name] = layer.weight.T
        tensors[f"{name}_bias"] = layer.bias
    tensors["word"] = tensors["word"] / spread[:, None]
    arrays: dict[str, Any] = {name: tensor.detach().half().numpy() for name, tensor in tensors.items()}
    np.savez(name_tagger.FILE, **arrays)


if __name__ == "__main__":
    main()
