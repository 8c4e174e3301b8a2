"""Lets a language model reorder the best hits of a deep search."""

from dataclasses import replace

from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import rivals_first
from cm_core.model.results.search import Hit, Hits
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.providers.gateway import Gateway, Passage
from cm_core.text import llm_replies

# The model is shown this many hits.
CANDIDATES = 20
_PASSAGE_CHARACTERS = 400


def rerank(caller: Caller, query: str, ranked: Hits) -> Hits:
    """Returns the hits in the model's order. If the call fails, they keep the order that they have.

    A private note is not shown to the model, and stays where it is. Each position keeps its score, so that the scores
    still fall from the first hit to the last.
    """
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "reranker")
    passages = provider_access.passages(caller, ranked.hits[:CANDIDATES], _PASSAGE_CHARACTERS)
    public_positions = [position for position, passage in enumerate(passages) if not passage.private]
    if gateway is None or len(public_positions) < 2:
        return ranked
    try:
        order = _ask_for_order(gateway, query, [passages[position] for position in public_positions])
    except Unavailable as error:
        return Hits(ranked.hits, [*ranked.warnings, Notice(Code.RERANKED_LOCALLY, reason=reason(error))])

    public_hits = [ranked.hits[position] for position in public_positions]
    reordered = list(ranked.hits)
    for position, chosen in zip(public_positions, order, strict=True):
        reordered[position] = public_hits[chosen]
    in_places = zip(_with_rivals_first(reordered), ranked.hits, strict=True)
    return Hits([_with_score(hit, before.score) for hit, before in in_places], ranked.warnings + gateway.warnings)


def _with_rivals_first(hits: list[Hit]) -> list[Hit]:
    """The model does not know which statement is the later one."""

    def rivals_at(position: int) -> list[int]:
        return [other for other, hit in enumerate(hits) if hit.id in hits[position].rivals]

    return [hits[position] for position in rivals_first(range(len(hits)), rivals_at)]


def _ask_for_order(gateway: Gateway, query: str, passages: list[Passage]) -> list[int]:
    """Returns the index of every passage, the best first. Those that the model leaves out come last."""
    reply = gateway.chat("rerank", "order", {"query": query}, passages)
    named, _ = llm_replies.positions(reply["order"], len(passages))
    if not named:
        raise Unavailable("the reranker's reply names no passage")
    left_out = [index for index in range(len(passages)) if index not in named]
    return named + left_out


def _with_score(hit: Hit, score: float) -> Hit:
    """Returns the hit with a new score. Its explanation, if it has one, still adds up to the score."""
    explanation = hit.explanation
    if explanation and score != hit.score:
        explanation = explanation | {"language model": round(score - hit.score, 4)}
    return replace(hit, score=score, explanation=explanation)
