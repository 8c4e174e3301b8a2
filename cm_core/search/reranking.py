"""What can follow a first ranking: rewordings, reciprocal rank fusion, and the cross-encoder."""

from collections.abc import Callable, Sequence

from cm_core.search.ranking import Weights
from cm_core.search.scoring import Found

_AGREEMENT = 0.1
_RRF_K, _RRF_SHARES = 60, {"vector": 0.7, "keyword": 0.3}
_RERANKED, _PER_LOGIT = 20, 0.05


def merged(rankings: Sequence[list[Found]]) -> list[Found]:
    """Each counts as its best wording, and a little more if the others agree."""
    groups: dict[object, list[Found]] = {}
    for each in (each for ranking in rankings for each in ranking):
        groups.setdefault((each.document.note.path, each.turn), []).append(each)
    results = []
    for best, *others in (sorted(group, key=lambda each: -each.score) for group in groups.values()):
        if others:
            best.move(
                "rewordings", best.score + _AGREEMENT * sum(max(o.score, 0) for o in others) / (len(rankings) - 1)
            )
            best.channels = list(dict.fromkeys(channel for each in (best, *others) for channel in each.channels))
        results.append(best)
    return results


def fuse_by_rank(found: list[Found], weights: Weights) -> None:
    """Scaled so that first in both channels is 1."""
    fused: dict[Found, dict[str, float]] = {each: {} for each in found}
    for channel, share in _RRF_SHARES.items():
        named = sorted((each for each in found if channel in each.channels), key=lambda each: -each.parts[channel])
        for rank, each in enumerate(named, 1):
            fused[each][channel] = share * getattr(weights, channel) * (_RRF_K + 1) / (_RRF_K + rank)
    for each, parts in fused.items():
        each.parts, each.score = parts, sum(parts.values())


def rerank(found: list[Found], query: str, logits: Callable[[str, list[str]], list[float]]) -> None:
    """The cross-encoder adds to the score of the best chunks. By itself it ranks worse than the formula does."""
    offered = [(each, behind, text) for each in found for behind, text in each.passages or [(0.0, each.passage)]]
    offered.sort(key=lambda one: (one[0].is_template, one[1] - one[0].score))
    read = logits(query, [text for _, _, text in offered[:_RERANKED]])
    changes: dict[Found, list[float]] = {}
    for (each, behind, _), logit in zip(offered, read, strict=False):
        changes.setdefault(each, []).append(_PER_LOGIT * logit - behind)
    for each in found:
        each.move("reranker", each.score + max(changes.get(each, [_PER_LOGIT * min(read, default=0)])))
