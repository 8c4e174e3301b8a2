"""Searches the files directly, by keywords only. This is the fallback for when the index is not available."""

from collections.abc import Iterator
from contextlib import ExitStack

from cm_core.index import document_sources
from cm_core.index.document_sources import Source
from cm_core.model.progress import Progress
from cm_core.model.query import Query
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.search import hybrid
from cm_core.search.corpus import ScannedCorpus
from cm_core.search.documents import Analysis
from cm_core.search.note_lookup import Scope
from cm_core.store.workspace import Workspace


def search(caller: Caller, query: Query, *, notes_of: list[Workspace], messages_of: list[Workspace]) -> list[Hit]:
    """Searches the notes of some workspaces and the messages of others, and ranks them together."""
    with ExitStack() as stack:
        scopes = []
        for workspace in notes_of:
            scopes.append(_scan(stack, caller, workspace, query, has_messages=False))
        for workspace in messages_of:
            scopes.append(_scan(stack, caller, workspace, query, has_messages=True))
        # There is no model here, so none of the query's wordings has a vector.
        wordings = [query.text, *query.also]
        return hybrid.search(scopes, query, [None for _ in wordings])


def _scan(stack: ExitStack, caller: Caller, workspace: Workspace, query: Query, *, has_messages: bool) -> Scope:
    """Reads a workspace's notes or its messages. What it opens stays open until the stack is closed."""
    reader = stack.enter_context(reading(caller, workspace))
    source = stack.enter_context(document_sources.opened(workspace, has_messages=has_messages))
    corpus = ScannedCorpus(_analyse_all(caller, source), hybrid.terms_of(query), has_messages=has_messages)
    return corpus, reader


def _analyse_all(caller: Caller, source: Source) -> Iterator[Analysis]:
    source.refresh(report=caller.report)
    # The changes since the very beginning are all documents. One that has been deleted has no entry.
    entries_by_path, _ = source.changes(0)
    entries = [entry for entry in entries_by_path.values() if entry]
    for number, entry in enumerate(entries, 1):
        caller.report(Progress("Searching the files", number, len(entries)))
        if analysis := document_sources.analyse(source, number, entry):
            yield analysis
