"""What can follow a first ranking: merging rewordings, reciprocal rank fusion, and the cross-encoder."""

from collections.abc import Callable, Sequence

from cm_core.search.documents import Turn
from cm_core.search.scored import Passage, Scored
from cm_core.search.weights import Weights

# Takes a query and some passages, and returns the cross-encoder's logit for each: above 0 if it answers the query.
CrossEncoder = Callable[[str, list[str]], list[float]]

# A result gets this share of its mean score for the other wordings. It is small, so that the best wording decides.
_AGREEMENT = 0.1

# The usual constant of reciprocal rank fusion. The larger it is, the less the first ranks stand out.
_RRF_K = 60
_RRF_VECTOR_SHARE = 0.7
_RRF_KEYWORD_SHARE = 0.3

# The cross-encoder is slow, so it reads only this many passages.
_PASSAGES_READ = 20
# A logit only adds to the score, because by itself the cross-encoder ranks worse than the formula does.
_SCORE_PER_LOGIT = 0.025


def merge_wordings(rankings: Sequence[list[Scored]]) -> list[Scored]:
    """Merges the results for several wordings of a query, in no order.

    A note or a message counts as it does for its best wording, and a little more if the others find it too.
    """
    groups: dict[tuple[str, Turn | None], list[Scored]] = {}
    for ranking in rankings:
        for result in ranking:
            groups.setdefault((result.document.note.path, result.turn), []).append(result)
    merged = []
    for group in groups.values():
        best, *others = sorted(group, key=lambda result: -result.score)
        if others:
            _add_agreement(best, others, other_wordings=len(rankings) - 1)
        merged.append(best)
    return merged


def fuse_by_rank(results: list[Scored], weights: Weights) -> None:
    """Replaces each score by one that depends only on the result's ranks. The first in both channels gets 1."""
    channel_weights = {"vector": _RRF_VECTOR_SHARE * weights.vector, "keyword": _RRF_KEYWORD_SHARE * weights.keyword}
    new_parts: dict[Scored, dict[str, float]] = {result: {} for result in results}
    for channel, weight in channel_weights.items():
        in_channel = [result for result in results if channel in result.channels]
        in_channel.sort(key=lambda result: -result.parts[channel])
        for rank, result in enumerate(in_channel, 1):
            new_parts[result][channel] = weight * (_RRF_K + 1) / (_RRF_K + rank)
    for result, parts in new_parts.items():
        result.parts = parts
        result.score = sum(parts.values())


def rerank(results: list[Scored], query: str, cross_encoder: CrossEncoder) -> None:
    """Lets the cross-encoder read the best passages, and moves each score by its verdict."""
    chosen = _best_passages(results)
    logits = cross_encoder(query, [passage.text for _, passage in chosen])
    changes: dict[Scored, list[float]] = {}
    for (result, passage), logit in zip(chosen, logits, strict=False):
        changes.setdefault(result, []).append(_SCORE_PER_LOGIT * logit - passage.behind)
    # What was not read counts as the worst that was, so that it gains nothing by being left out.
    change_if_unread = _SCORE_PER_LOGIT * min(logits, default=0)
    for result in results:
        change = max(changes[result]) if result in changes else change_if_unread
        result.move("reranker", result.score + change)


def _add_agreement(best: Scored, others: list[Scored], other_wordings: int) -> None:
    total = sum(max(other.score, 0) for other in others)
    best.move("rewordings", best.score + _AGREEMENT * total / other_wordings)
    for other in others:
        for channel in other.channels:
            best.add_channel(channel)


def _best_passages(results: list[Scored]) -> list[tuple[Scored, Passage]]:
    """The passages with the highest scores, each with its result. Those of templates come last."""

    def order(offer: tuple[Scored, Passage]) -> tuple[bool, float]:
        result, passage = offer
        return result.is_template, passage.behind - result.score

    offers = []
    for result in results:
        for passage in result.excerpt.passages or [Passage(behind=0.0, text=result.excerpt.passage)]:
            offers.append((result, passage))
    return sorted(offers, key=order)[:_PASSAGES_READ]
