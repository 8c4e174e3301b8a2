"""The NLI model: reads a text and a claim together, and says whether the one bears the other out.

It takes about 800 MB of memory, and so is only loaded in a process that ends when its work is done.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cm_core.model.progress import Report
from cm_core.providers.local import encoder, models
from cm_core.providers.local.pins import ENTAILMENT_MODEL
from cm_core.providers.local.word_table import WordTable

_MOST_TOKENS = 512
_MOST_CLAIM_TOKENS = 160
# As in the model's config.json: the buckets for each direction, of which the first half hold one distance each.
_BUCKETS = 256
_EXACT_BUCKETS = _BUCKETS // 2


@dataclass(frozen=True)
class Entailed:
    """Three probabilities, whose sum is 1."""

    follows: float
    is_open: float
    contradicts: float


class Entailment:
    def __init__(self, cache: Path, report: Report) -> None:
        """Downloads the model the first time. Raises Unavailable if that fails."""
        model = models.prepare(ENTAILMENT_MODEL, cache, report)
        self._tokenizer = encoder.LibraryTokenizer(model.folder)
        self._session = encoder.open_session(model)
        self._words = WordTable(model.folder, self._session.get_inputs()[0].shape[-1])

    def judge(self, premise: str, claim: str) -> Entailed:
        """The end of a premise that is too long is cut off. It may be called from several threads at once."""
        _, *claim_ids, separator = self._tokenizer.encode(claim).ids
        claim_ids = [*claim_ids[:_MOST_CLAIM_TOKENS], separator]
        premise_ids = self._tokenizer.encode(premise).ids[:-1]
        room = _MOST_TOKENS - len(claim_ids) - 1
        ids = [*premise_ids[:room], separator, *claim_ids]

        buckets, places = np.unique(_buckets_of_pairs(len(ids)), return_inverse=True)
        inputs = {"words": self._words.look_up(ids)[None], "buckets": buckets, "places": places.reshape(len(ids), -1)}
        logits = self._session.run(None, inputs)[0].ravel()
        odds = np.exp(logits - logits.max())
        return Entailed(*(odds / odds.sum()).tolist())


def _buckets_of_pairs(length: int) -> NDArray[np.int64]:
    """For each pair of tokens, the row of the model's table of distances."""
    positions = np.arange(length)
    distances = positions[:, None] - positions[None, :]
    sizes = np.abs(distances)
    share_of_range = np.log(np.maximum(sizes, 1) / _EXACT_BUCKETS) / np.log((_MOST_TOKENS - 1) / _EXACT_BUCKETS)
    wide_buckets = _EXACT_BUCKETS + np.ceil(share_of_range * (_EXACT_BUCKETS - 1))
    buckets = np.sign(distances) * np.where(sizes <= _EXACT_BUCKETS, sizes, wide_buckets)
    rows: NDArray[np.int64] = np.clip(buckets + _BUCKETS, 0, 2 * _BUCKETS - 1).astype(np.int64)
    return rows
