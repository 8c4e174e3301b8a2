"""Searches notes and messages. The daemon does that with its index; if it cannot, the files are searched here.

The modules that only some searches need are imported where they are used, so that the command starts quickly.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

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

_MOST_REWORDINGS = 8
_LONGEST_PATH = 1000
# The first few hits are those that the caller is likely to read. Only they count as recalled, or get a warning.
_TOP_HITS = 3
# A hit with a lower score was only the least bad one, and does not count as a use of that note.
_LEAST_RECALLED_SCORE = 0.4


class SearchTargets(NamedTuple):
    """The workspaces whose notes are searched, and those whose messages are."""

    notes: list[Workspace]
    messages: list[Workspace]


@operation
def search(
    caller: Caller,
    query: str = "",
    *,
    file: str | os.PathLike[str] | None = None,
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

    A note must have one of the types and all of the tags. `all` includes notes that are outdated, superseded or
    expired, and `as_of` returns what was valid on that day. `also` takes other wordings of the query. `deep` reranks
    the hits with the cross-encoder, and `explain` adds to each hit the parts that its score is the sum of.

    `file` keeps to the notes and conversations about a file or a folder of the code repository, also under an earlier
    name. The query is then optional.
    """
    _check_kind(kind)
    _check_mix(_mix)
    path = _checked_path(file or "")
    hit_filter = filters.build(caller, types=type, tags=tag, since=since, until=until, include_ended=all, as_of=as_of)
    checked_query = Query(
        text="" if path and not query.strip() else checked_text(query),
        limit=filters.checked_limit(limit),
        filter=replace(hit_filter, kind=kind or None),
        also=_checked_rewordings(also),
        deep=deep,
        explain=explain,
        mix=tuple(_mix),
        weights=tuple(_weights),
        vector=tuple(_vector),
        folder=str(caller.folder),
    )

    warnings: list[Notice] = []
    workspace = caller.workspace()
    scopes = caller.scopes_around(workspace, warnings)
    if not workspace.exists and (caller.name or not scopes):
        warnings.append(Notice(Code.NO_NOTES_YET, workspace=workspace.name))
    if not scopes:
        return Hits([], warnings)

    # An evaluation searches quietly: it is not a real use of the memory, so it is neither logged nor counted.
    log_in = workspace.name if workspace.exists and not _quiet else None
    if path:
        ranked = _about_path(caller, workspace, scopes, path, checked_query)
    else:
        ranked = _rank(caller, targets_for(workspace, scopes, checked_query.filter), checked_query, log_in)

    hits = ranked.hits[:limit]
    if workspace.exists and any(hit.type == vocab.RULE_TYPE or hit.speaker for hit in hits):
        from cm_core.ops.rules import reversals

        hits = reversals.before_hits(caller, workspace, hits, checked_query.filter)
    hits = with_stale_marked(caller, scopes, hits[:limit])
    if with_relations:
        from cm_core.ops.graph import neighbors

        hits = neighbors.of_hits(caller, scopes, hits)
    if not _quiet:
        count_as_recalled(scopes, hits)

    warnings += ranked.warnings
    warnings += _warnings_about_fidelity(caller, scopes, hits[:_TOP_HITS])
    warnings += _warnings_about_substitutes(hits, checked_query.filter)
    return Hits(hits, warnings)


def targets_for(workspace: Workspace, scopes: list[Workspace], hit_filter: Filter) -> SearchTargets:
    """Says where to search: for notes in all scopes, and for messages only in the caller's own workspace."""
    notes = [] if hit_filter.kind == "message" else scopes
    messages = [workspace] if hit_filter.wants_messages and workspace.exists else []
    return SearchTargets(notes, messages)


def with_stale_marked(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> list[Hit]:
    """Returns the hits, with each derived note whose sources have changed marked as such and moved to the end."""
    derived_hits = [hit for hit in hits if vocab.may_be_derived(hit.type)]
    if not derived_hits:
        return hits
    from cm_core.ops.search import source_checks

    stale_hits = source_checks.find_stale(caller, scopes, derived_hits)
    sound_hits = [hit for hit in hits if hit not in stale_hits]
    return sound_hits + [replace(hit, status=vocab.NEEDS_REGROUNDING) for hit in stale_hits]


def count_as_recalled(scopes: list[Workspace], hits: list[Hit]) -> None:
    """Records a use of the notes among the best hits. `context` and `cleanup` order notes by their use."""
    strong_hits = [hit for hit in hits[:_TOP_HITS] if hit.kind == "note" and hit.score >= _LEAST_RECALLED_SCORE]
    for workspace in scopes:
        note_ids = [hit.id for hit in strong_hits if hit.workspace == workspace.name]
        if note_ids:
            usage.record(workspace, note_ids)


def _about_path(caller: Caller, workspace: Workspace, scopes: list[Workspace], path: str, query: Query) -> Hits:
    """Lists what is about a path, or ranks it if the query has a text."""
    from cm_core.ops.search import by_file

    subject = by_file.find(caller, workspace, scopes, path, query.filter)
    if not query.text or not (subject.notes or subject.cards):
        return Hits(by_file.listed(caller, scopes, subject, query.filter, query.limit), [])
    targets = targets_for(workspace, scopes, query.filter)
    return _rank(caller, targets, replace(query, filter=by_file.narrowed(query.filter, subject)), log_in=None)


def _rank(caller: Caller, targets: SearchTargets, query: Query, log_in: str | None) -> Hits:
    if query.deep and caller.home.settings().remote("reranker") is not None:
        return _rank_with_llm(caller, targets, query, log_in)
    return _rank_locally(caller, targets, query, log_in)


def _rank_locally(caller: Caller, targets: SearchTargets, query: Query, log_in: str | None) -> Hits:
    """Asks the daemon for the hits, or searches the files if it is not available.

    `log_in` names the workspace in whose search log the daemon records the query.
    """
    request = protocol.search(
        notes=[workspace.name for workspace in targets.notes],
        messages=[workspace.name for workspace in targets.messages],
        query=query,
        patience=caller.patience,
        log_in=log_in,
    )
    try:
        return caller.daemon.call(request)
    except Unavailable as error:
        from cm_core.ops.project import caveats
        from cm_core.ops.search import file_search
        from cm_core.ops.thoughts import due

        hits = file_search.search(caller, query, notes_of=targets.notes, messages_of=targets.messages)
        hits = due.on_hits(caller, hits)
        return Hits(caveats.on_hits_of_search(caller, hits), [Notice(Code.SEARCHED_FILES, reason=reason(error))])


def _rank_with_llm(caller: Caller, targets: SearchTargets, query: Query, log_in: str | None) -> Hits:
    """Like `_rank_locally`, and then a language model reorders the best hits. There may be more than the limit."""
    from cm_core.ops.search import llm_reranking

    wider_query = replace(query, limit=max(query.limit, llm_reranking.CANDIDATES))
    candidates = _rank_locally(caller, targets, wider_query, log_in)
    return llm_reranking.rerank(caller, query.text, candidates)


def _warnings_about_fidelity(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> list[Notice]:
    derived_hits = [hit for hit in hits if vocab.may_be_derived(hit.type)]
    if not derived_hits:
        return []
    from cm_core.ops.search import source_checks

    return source_checks.warn_of_unsupported(caller, scopes, derived_hits)


def _warnings_about_substitutes(hits: list[Hit], hit_filter: Filter) -> list[Notice]:
    """Tells the caller when a hit is shown in place of another version, which is the one that matched."""
    warnings = []
    for hit in hits[:_TOP_HITS]:
        if not hit.instead_of:
            continue
        if hit_filter.as_of:
            warnings.append(Notice(Code.SHOWN_AS_OF_DAY, matched=hit.instead_of, day=hit_filter.as_of, shown=hit.id))
        else:
            warnings.append(Notice(Code.SHOWN_SUCCESSOR, matched=hit.instead_of, shown=hit.id))
    return warnings


def _check_kind(kind: str | None) -> None:
    if kind and kind not in ("note", "message"):
        raise BadInput(Notice(Code.NO_SUCH_KIND, kind=kind))


def _check_mix(mix: Sequence[float]) -> None:
    """Checks the shares of the vector, keyword and graph channels, if the caller has set them."""
    if not mix:
        return
    is_valid = min(mix) >= 0 and 0 < sum(mix) < math.inf
    if not is_valid:
        raise BadInput("The weights must be 0 or more, and not all 0.")


def checked_text(query: str) -> str:
    if len(query) > vocab.MAX_QUERY_CHARACTERS:
        raise BadInput(
            f"A query holds at most {vocab.MAX_QUERY_CHARACTERS:,} characters, and this one has {len(query):,}. "
            "Shorten it."
        )
    if not query.strip():
        raise BadInput("The query is empty. Say what to look for, or list the recent notes.")
    return encoding.clean(query).strip()


def _checked_path(file: str | os.PathLike[str]) -> str:
    path = encoding.clean(os.fspath(file)).strip()
    if len(path) > _LONGEST_PATH or "\0" in path:
        raise BadInput("That is not the path of a file. Give one such as src/app.py.")
    return path


def _checked_rewordings(also: Names) -> tuple[str, ...]:
    if isinstance(also, str):
        also = [also]
    rewordings = [checked_text(text) for text in also or () if text.strip()]
    if len(rewordings) > _MOST_REWORDINGS:
        raise BadInput(f"A search takes at most {_MOST_REWORDINGS} rewordings, and this one has {len(rewordings)}.")
    return tuple(rewordings)
