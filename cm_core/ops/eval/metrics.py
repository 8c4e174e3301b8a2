"""The arithmetic of evaluation. Tests compare it with scikit-learn, SciPy and ranx."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

# A label's gain by id. Above 0 is relevant.
Gains = Mapping[str, float]

_EXACT_UP_TO = 50
_RESAMPLES = 1000


def precision(ranked: Sequence[str], gains: Gains, k: int) -> float:
    return sum(gains.get(each, 0) > 0 for each in ranked[:k]) / k


def best_precision(gains: Gains, k: int) -> float:
    """With one relevant note, no search can do better than 1 in k."""
    return min(_relevant(gains), k) / k


def recall(ranked: Sequence[str], gains: Gains, k: int) -> float:
    return precision(ranked, gains, k) * k / max(_relevant(gains), 1)


def reciprocal_rank(ranked: Sequence[str], gains: Gains) -> float:
    return next((1 / rank for rank, each in enumerate(ranked, 1) if gains.get(each, 0) > 0), 0.0)


def ndcg(ranked: Sequence[str], gains: Gains, k: int) -> float:
    def discounted(values: Sequence[float]) -> float:
        return sum(max(gain, 0) / math.log2(rank + 1) for rank, gain in enumerate(values[:k], 1))

    ideal = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(each, 0) for each in ranked]) / ideal if ideal else 0.0


def interval(values: Sequence[float]) -> tuple[float, float]:
    """95% for the mean, by a seeded bootstrap over the queries."""
    chance = random.Random(0)
    means = sorted(fmean(chance.choices(values, k=len(values))) for _ in range(_RESAMPLES))
    return means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40]


def kappa(pairs: Iterable[tuple[bool, bool]]) -> float | None:
    """Cohen's, of pairs or of a Counter of them. None where both always gave one answer, which chance explains."""
    counts = Counter(pairs)
    count, both = counts.total(), counts[True, True]
    first, second = both + counts[True, False], both + counts[False, True]
    by_chance = first * second + (count - first) * (count - second)
    agreed = (both + counts[False, False]) * count
    return (agreed - by_chance) / (count * count - by_chance) if by_chance < count * count else None


def wilcoxon(differences: Sequence[float]) -> float | None:
    """The two-sided p of the signed-rank test. Zeros are dropped. It is exact for few values with no ties."""
    if not (count := len(values := [each for each in differences if each])):
        return None
    ties, ranks, below = Counter(map(abs, values)), {}, 0
    for size, times in sorted(ties.items()):
        ranks[size], below = below + (times + 1) / 2, below + times
    positive, mean = sum(ranks[each] for each in values if each > 0), count * (count + 1) / 4
    if len(differences) <= 13 or len(ties) == len(differences) <= _EXACT_UP_TO:
        ways = Counter({0.0: 1})
        for each in values:
            ways += Counter({total + ranks[abs(each)]: number for total, number in ways.items()})
        extreme = sum(number for total, number in ways.items() if abs(total - mean) >= abs(positive - mean))
        return extreme / (1 << count)
    variance = count * (count + 1) * (2 * count + 1) / 24 - sum(times**3 - times for times in ties.values()) / 48
    return math.erfc(abs(positive - mean) / math.sqrt(2 * variance))


def best_threshold(scores: Sequence[float], truths: Sequence[bool], usual: float) -> float:
    """The one at which the scores agree most with the truths. Of equals, the nearest to the usual one."""

    def agreement(threshold: float) -> tuple[float, float]:
        pairs = [(score >= threshold, truth) for score, truth in zip(scores, truths, strict=True)]
        return kappa(pairs) or 0, -abs(threshold - usual)

    return max((step / 100 for step in range(1, 100)), key=agreement)


def _relevant(gains: Gains) -> int:
    return sum(gain > 0 for gain in gains.values())
