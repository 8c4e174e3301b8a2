"""Searches, through the daemon or, failing that, in the files."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cm_core.client import protocol
from cm_core.model import vocab
from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Filter, Query
from cm_core.model.results.search import Hit, Hits
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day, Names
from cm_core.store.local import usage
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

# A weaker hit was only the least bad, and does not count as a use of that note.
_RECALLED = 0.4
_WORDINGS = 8


@operation
def search(
    caller: Caller,
    query: str,
    *,
    limit: int = 10,
    also: Names = None,
    deep: bool = False,
    explain: bool = False,
    kind: str | None = None,
    type: Names = None,
    tag: Names = None,
    since: Day = None,
    until: Day = None,
    as_of: Day = None,
    all: bool = False,
    with_relations: bool = False,
    _mix: Sequence[float] = (),
    _vector: Sequence[float] = (),
    _weights: Sequence[float] = (),
    _quiet: bool = False,
) -> Hits:
    """Find notes and messages by their words and their meaning, in the workspace and among the notes of `global`.

    A note needs one of the types and all of the tags. `all` includes what is outdated, superseded or expired.
    `as_of` answers with what was valid on that day. `also` are rewordings, `deep` reranks with the cross-encoder,
    and `explain` says what each score is the sum of.
    """
    if kind and kind not in ("note", "message"):
        raise BadInput(Notice(Code.NO_SUCH_KIND, kind=kind))
    if _mix and not (min(_mix) >= 0 and 0 < sum(_mix) < math.inf):
        raise BadInput("The weights must be 0 or more, and not all 0.")
    wanted = replace(filters.build(caller, type, tag, since, until, all, as_of), kind=kind or None)
    asked = Query(
        text=_text(query), limit=filters.checked_limit(limit), filter=wanted, mix=tuple(_mix), vector=tuple(_vector)
    )
    wordings = [_text(each) for each in ([also] if isinstance(also, str) else also or ()) if each.strip()]
    if len(wordings) > _WORDINGS:
        raise BadInput(f"A search takes at most {_WORDINGS} rewordings, and this one has {len(wordings)}.")
    asked = replace(asked, also=tuple(wordings), deep=deep, explain=explain, weights=tuple(_weights))
    if is_listwise := deep and caller.home.settings().remote("reranker"):
        from cm_core.ops.search import llm_reranking

        asked = replace(asked, limit=max(limit, llm_reranking.CANDIDATES))
    warnings: list[Notice] = []
    scopes, own = caller.scopes(warnings), caller.workspace()
    if not own.exists and (caller.name or not scopes):
        warnings.append(Notice(Code.NO_NOTES_YET, workspace=own.name))
    if not scopes:
        return Hits([], warnings)
    notes, messages = places(own, scopes, wanted)
    try:
        log_in = own.name if own.exists and not _quiet else None
        request = protocol.search(
            notes=[workspace.name for workspace in notes],
            messages=[workspace.name for workspace in messages],
            query=asked,
            patience=caller.patience,
            log_in=log_in,
        )
        found = caller.daemon.call(request)
    except Unavailable as error:
        from cm_core.ops.search import file_search

        warning = Notice(Code.SEARCHED_FILES, reason=reason(error))
        found = Hits(file_search.search(caller, notes, messages, asked), [warning])
    if is_listwise:
        found = llm_reranking.reranked(caller, asked.text, found)
    hits = vetted(caller, scopes, found.hits[:limit])
    if with_relations:
        from cm_core.ops.graph import neighbors

        hits = neighbors.of_hits(caller, scopes, hits)
    # An evaluation's searches are no use of the memory.
    if not _quiet:
        count_as_recalled(scopes, hits)
    return Hits(hits, [*warnings, *found.warnings, *(_replaced(hit, asked) for hit in hits[:3] if hit.instead_of)])


def places(own: Workspace, scopes: list[Workspace], wanted: Filter) -> tuple[list[Workspace], list[Workspace]]:
    """Whose notes are searched, and whose messages."""
    return scopes * (wanted.kind != "message"), [own] * (wanted.wants_messages and own.exists)


def vetted(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> list[Hit]:
    if not (derived := [hit for hit in hits if vocab.type_named(hit.type).is_derived]):
        return hits
    from cm_core.ops.search import source_checks

    return source_checks.vetted(caller, scopes, hits, derived)


def count_as_recalled(scopes: list[Workspace], hits: list[Hit]) -> None:
    strong = [hit for hit in hits[:3] if hit.kind == "note" and hit.score >= _RECALLED]
    for workspace in scopes:
        if recalled := [hit.id for hit in strong if hit.workspace == workspace.name]:
            usage.record(workspace, recalled)


def _replaced(hit: Hit, query: Query) -> Notice:
    if day := query.filter.as_of:
        return Notice(Code.SHOWN_AS_OF_DAY, matched=hit.instead_of, day=day, shown=hit.id)
    return Notice(Code.SHOWN_SUCCESSOR, matched=hit.instead_of, shown=hit.id)


def _text(query: str) -> str:
    if len(query) > vocab.MAX_QUERY_CHARACTERS:
        raise BadInput(f"A query holds at most 20,000 characters, and this one has {len(query):,}. Shorten it.")
    if not query.strip():
        raise BadInput("The query is empty. Say what to look for, or list the recent notes.")
    return encoding.clean(query).strip()
