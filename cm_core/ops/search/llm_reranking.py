"""Has a language model put the best hits of a deep search in order."""

from dataclasses import replace

from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.search import Hits
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.text import llm_replies

CANDIDATES = 20
_CHARACTERS = 400


def reranked(caller: Caller, query: str, found: Hits) -> Hits:
    """A private note keeps its place, and each place its score. If the call fails, the cross-encoder's order stays."""
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "reranker")
    passages = provider_access.passages(caller, found.hits[:CANDIDATES], _CHARACTERS)
    places = [position for position, passage in enumerate(passages) if not passage.private]
    if gateway is None or len(places) < 2:
        return found
    try:
        reply = gateway.chat("rerank", "order", {"query": query}, [passages[place] for place in places])
        if not (order := llm_replies.positions(reply["order"], len(places))[0]):
            raise Unavailable("the reranker's reply names no passage")
    except Unavailable as error:
        return Hits(found.hits, [*found.warnings, Notice(Code.RERANKED_LOCALLY, reason=reason(error))])
    hits = list(found.hits)
    for place, chosen in zip(places, dict.fromkeys([*order, *range(len(places))]), strict=True):
        hit, score = found.hits[places[chosen]], found.hits[place].score
        moved = {"language model": round(score - hit.score, 4)}
        hits[place] = replace(hit, score=score, explanation=hit.explanation and hit.explanation | moved)
    return Hits(hits, found.warnings + gateway.warnings)
