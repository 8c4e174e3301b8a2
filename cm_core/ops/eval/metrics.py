"""The arithmetic of the evaluation. The tests compare it with scikit-learn, SciPy and ranx."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

# How relevant each labelled result is, by its id. A gain above 0 means relevant.
Gains = Mapping[str, float]

_RESAMPLES = 1000
# A 95% interval leaves out 2.5% of the resamples at each end.
_RESAMPLES_IN_TAIL = _RESAMPLES // 40
# Up to these numbers of values, the Wilcoxon test is exact. They are the limits that SciPy has.
_ALWAYS_EXACT_UP_TO = 13
_EXACT_WITHOUT_TIES_UP_TO = 50


def precision(ranked: Sequence[str], gains: Gains, k: int) -> float:
    """The share of the first k places that hold a relevant result."""
    relevant_hits = [result for result in ranked[:k] if gains.get(result, 0) > 0]
    return len(relevant_hits) / k


def best_precision(gains: Gains, k: int) -> float:
    """The precision of a perfect search. With one relevant note, that is only 1 in k."""
    return min(_count_relevant(gains), k) / k


def recall(ranked: Sequence[str], gains: Gains, k: int) -> float:
    """The share of the relevant results that are among the first k."""
    relevant_hits = precision(ranked, gains, k) * k
    return relevant_hits / max(_count_relevant(gains), 1)


def reciprocal_rank(ranked: Sequence[str], gains: Gains) -> float:
    """1 divided by the place of the first relevant result, or 0 if there is none."""
    for rank, result in enumerate(ranked, 1):
        if gains.get(result, 0) > 0:
            return 1 / rank
    return 0.0


def ndcg(ranked: Sequence[str], gains: Gains, k: int) -> float:
    """The discounted gain of the first k results, as a share of that of the best possible order."""
    ideal = _discounted_gain(sorted(gains.values(), reverse=True)[:k])
    if not ideal:
        return 0.0
    return _discounted_gain([gains.get(result, 0) for result in ranked[:k]]) / ideal


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The 95% confidence interval of the mean, by a bootstrap. It is seeded, so it is the same in every run."""
    randomness = random.Random(0)
    means = []
    for _ in range(_RESAMPLES):
        resample = randomness.choices(values, k=len(values))
        means.append(fmean(resample))
    means.sort()
    return means[_RESAMPLES_IN_TAIL], means[-1 - _RESAMPLES_IN_TAIL]


def kappa(pairs: Iterable[tuple[bool, bool]]) -> float | None:
    """Cohen's kappa of two raters' answers, given as pairs or as a Counter of pairs.

    It is None if both always gave one and the same answer, since chance then explains their agreement.
    """
    counts = Counter(pairs)
    total = counts.total()
    first_yes = counts[True, True] + counts[True, False]
    second_yes = counts[True, True] + counts[False, True]
    # These three shares are multiplied by total squared, which keeps them whole numbers.
    perfect = total * total
    observed = (counts[True, True] + counts[False, False]) * total
    by_chance = first_yes * second_yes + (total - first_yes) * (total - second_yes)
    if by_chance >= perfect:
        return None
    return (observed - by_chance) / (perfect - by_chance)


def wilcoxon(differences: Sequence[float]) -> float | None:
    """The two-sided p of the Wilcoxon signed-rank test. Zeros are dropped, and with nothing else it is None."""
    values = [difference for difference in differences if difference != 0]
    count = len(values)
    if count == 0:
        return None
    size_counts = Counter(abs(value) for value in values)
    rank_of_size = _average_ranks(size_counts)
    positive_rank_sum = sum(rank_of_size[value] for value in values if value > 0)
    expected_sum = count * (count + 1) / 4
    deviation = abs(positive_rank_sum - expected_sum)

    has_ties_or_zeros = len(size_counts) < len(differences)
    exact_up_to = _ALWAYS_EXACT_UP_TO if has_ties_or_zeros else _EXACT_WITHOUT_TIES_UP_TO
    if len(differences) <= exact_up_to:
        ranks = [rank_of_size[abs(value)] for value in values]
        return _exact_p(ranks, expected_sum, deviation)

    # The normal approximation.
    tie_correction = sum(ties**3 - ties for ties in size_counts.values()) / 48
    variance = count * (count + 1) * (2 * count + 1) / 24 - tie_correction
    return math.erfc(deviation / math.sqrt(2 * variance))


def best_threshold(scores: Sequence[float], truths: Sequence[bool], usual: float) -> float:
    """The threshold, from 0.01 to 0.99, at which the scores agree best with the truths.

    Among equally good ones, the nearest to the usual one wins.
    """

    def quality(threshold: float) -> tuple[float, float]:
        pairs = [(score >= threshold, truth) for score, truth in zip(scores, truths, strict=True)]
        return kappa(pairs) or 0, -abs(threshold - usual)

    candidates = [percent / 100 for percent in range(1, 100)]
    return max(candidates, key=quality)


def _count_relevant(gains: Gains) -> int:
    return sum(1 for gain in gains.values() if gain > 0)


def _discounted_gain(gains_in_order: Sequence[float]) -> float:
    return sum(max(gain, 0) / math.log2(rank + 1) for rank, gain in enumerate(gains_in_order, 1))


def _average_ranks(size_counts: Counter[float]) -> dict[float, float]:
    """The rank of each size, the smallest first. Values of the same size share the mean of their ranks."""
    ranks = {}
    smaller = 0
    for size, ties in sorted(size_counts.items()):
        ranks[size] = smaller + (ties + 1) / 2
        smaller += ties
    return ranks


def _exact_p(ranks: list[float], expected_sum: float, deviation: float) -> float:
    """Of all ways to give the ranks signs, the share whose positive ones sum to at least this far from the expected."""
    ways_by_sum = Counter({0.0: 1})
    for rank in ranks:
        # Each way so far goes on twice: with this rank negative, and with it positive.
        with_rank = {rank_sum + rank: ways for rank_sum, ways in ways_by_sum.items()}
        ways_by_sum.update(with_rank)
    extreme = sum(ways for rank_sum, ways in ways_by_sum.items() if abs(rank_sum - expected_sum) >= deviation)
    return extreme / ways_by_sum.total()
