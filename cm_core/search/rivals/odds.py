"""Turns the cross-encoder's verdict on two statements into the chances that they are rivals, or duplicates.

Its verdict alone is too sure, because most close notes in a workspace have nothing to do with each other. The weights
are those of a logistic regression, fitted on the tuning notes of bench/rivals.py, and on the technical notes of
bench/quality.py, among which nothing changes.
"""

import math
from typing import NamedTuple

from cm_core.search.rivals.verdict import Verdict, logit
from cm_core.text.changes import words

_USUAL_CHARACTERS = 100
# Below this verdict, the cross-encoder has seen that the two are about different things.
_NOT_RULED_OUT = 0.1


class Features(NamedTuple):
    constant: float
    # The verdict, as log-odds against the two being about different things.
    ends: float
    same: float
    similarity: float
    # How much less similar they are than the closest match, and how much more than the crowd of other notes.
    behind: float
    lead: float
    # The logarithm of their characters, in hundreds. Long statements are mostly lessons and reports, which never end.
    length: float
    # These are 1 or 0.
    word_of_change: float
    word_of_time: float
    # The later says that something has been replaced, and no other note is closer to it.
    announced_to_closest: float
    word_of_addition: float
    other_value: float


_FOR_RIVAL = Features(
    constant=-1.37,
    ends=0.92,
    same=-0.05,
    similarity=-2.25,
    behind=-17.9,
    lead=6.14,
    length=-0.97,
    word_of_change=0.24,
    word_of_time=0.42,
    # Fitted, this is 0.5. But the tuning notes are full of announced changes whose earlier note shares no word with
    # them, and so is not among the matches. In a real workspace such words are rare, and say more.
    announced_to_closest=2.4,
    word_of_addition=-0.27,
    other_value=0.56,
)
_FOR_DUPLICATE = Features(
    constant=-0.08,
    ends=0.04,
    same=0.88,
    similarity=-2.91,
    behind=-21.47,
    lead=4.75,
    length=-0.75,
    word_of_change=-1.24,
    word_of_time=-1.22,
    announced_to_closest=0.03,
    word_of_addition=0.63,
    other_value=-0.51,
)


def features(earlier: str, later: str, verdict: Verdict, *, similarity: float, behind: float, lead: float) -> Features:
    is_announced = bool(words.REPLACED.search(later)) and verdict.ends >= _NOT_RULED_OUT
    return Features(
        constant=1,
        ends=logit(verdict.ends / (1 - verdict.same)),
        same=logit(verdict.same / (1 - verdict.ends)),
        similarity=similarity,
        behind=behind,
        lead=lead,
        length=math.log((len(earlier) + len(later) + 1) / _USUAL_CHARACTERS),
        word_of_change=float(words.tells_of_change(later)),
        word_of_time=float(bool(words.FROM_NOW.search(later))),
        announced_to_closest=float(behind == 0 and is_announced),
        word_of_addition=float(bool(words.ADDED.search(later))),
        other_value=float(words.have_other_values(earlier, later)),
    )


def chances(known: Features) -> Verdict:
    for_rival = math.exp(_weighed(known, _FOR_RIVAL))
    for_duplicate = math.exp(_weighed(known, _FOR_DUPLICATE))
    total = 1 + for_rival + for_duplicate
    return Verdict(for_rival / total, for_duplicate / total)


def _weighed(known: Features, weights: Features) -> float:
    return sum(value * weight for value, weight in zip(known, weights, strict=True))
