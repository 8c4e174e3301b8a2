"""Trains the adapter, and writes it into the package."""

import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional

from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.model.progress import Progress
from cm_core.providers.local import adapter, hub, models
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.lean_tokenizer import LeanTokenizer
from cm_core.providers.local.pins import PINS
from cm_core.text.changes import signs
from devtools.adapter import examples
from devtools.adapter.examples import Example
from devtools.adapter.network import Network

_SEED = 1
_PASSES = 4
_FAMILY_EXAMPLES_IN_LAST_PASS = 2500
_BATCH_SIZE = 20
_BATCHES_FOR_WHITENING = 60
_HIGHEST_RATE = 1e-3
_SHARE_FOR_WARMING_UP = 0.06
_WEIGHT_DECAY = 0.05
_LARGEST_GRADIENT = 1.0
# Keeps the model from becoming certain, since some labels are wrong.
_LABEL_SMOOTHING = 0.03


class _Batch(NamedTuple):
    token_ids: list[list[int]]
    signs: torch.Tensor
    labels: torch.Tensor


def main() -> None:
    torch.manual_seed(_SEED)
    chance = random.Random(_SEED)
    settings = Settings()
    cache = Home.find().cache
    embedder = Embedder(settings, cache, _ignore)
    groups = examples.read_groups(embedder)
    tokenizer = LeanTokenizer(models.prepare(settings.reranker_model, cache, _ignore).folder)
    pairs = examples.read_pairs()
    passes = [_batches(examples.draw(groups, pairs, chance), tokenizer, chance) for _ in range(_PASSES)]
    network = _published_network(settings.reranker_model)
    network.whiten([batch.token_ids for batch in passes[0][:_BATCHES_FOR_WHITENING]])
    _train(network, passes, _HIGHEST_RATE)

    # A last, gentler pass is more like a workspace, in which most close notes have nothing to do with each other.
    drawn = chance.sample(examples.draw(groups, [], chance), _FAMILY_EXAMPLES_IN_LAST_PASS)
    drawn += pairs + pairs + examples.neighbours_in_workspaces(embedder)
    _train(network, [_batches(drawn, tokenizer, chance)], _HIGHEST_RATE / 2)


def _published_network(name: str) -> Network:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        hub.download_pinned(name, PINS[name], folder, _ignore)
        config = json.loads((folder / "config.json").read_bytes())
        return Network(folder / "model.safetensors", config, sign_count=len(signs.of("", "")))


def _batches(drawn: list[Example], tokenizer: LeanTokenizer, chance: random.Random) -> list[_Batch]:
    """Each batch has examples of about one length, so that little time is spent on padding."""
    ids_of = {example: tokenizer.encode([example.earlier, example.later]).ids for example in drawn}
    ordered = sorted(chance.sample(drawn, len(drawn)), key=lambda example: len(ids_of[example]))
    batches = []
    for start in range(0, len(ordered), _BATCH_SIZE):
        members = ordered[start : start + _BATCH_SIZE]
        all_signs = torch.tensor([signs.of(example.earlier, example.later) for example in members])
        labels = torch.tensor([example.label for example in members])
        batches.append(_Batch([ids_of[example] for example in members], all_signs, labels))
    chance.shuffle(batches)
    return batches


def _train(network: Network, passes: list[list[_Batch]], highest_rate: float) -> None:
    """Writes the adapter after each pass."""
    learnt = list(network.learnt.values())
    optimiser = torch.optim.AdamW(learnt, weight_decay=_WEIGHT_DECAY)
    steps = sum(len(batches) for batches in passes)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, highest_rate, steps, pct_start=_SHARE_FOR_WARMING_UP, anneal_strategy="linear"
    )
    for number, batches in enumerate(passes, 1):
        total_loss = 0.0
        for batch in batches:
            logits = network.logits(batch.token_ids, batch.signs)
            loss = functional.cross_entropy(logits, batch.labels, label_smoothing=_LABEL_SMOOTHING)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learnt, _LARGEST_GRADIENT)
            optimiser.step()
            schedule.step()
            total_loss += loss.item()
        print(f"Pass {number}: loss {total_loss / len(batches):.3f}", flush=True)
        network.save(adapter.FILE)


def _ignore(step: Progress) -> None:
    pass


if __name__ == "__main__":
    main()
