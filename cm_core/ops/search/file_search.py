"""Searches the files themselves, by keywords, for when there is no index."""

from collections.abc import Iterator
from contextlib import ExitStack

from cm_core.index import document_sources
from cm_core.index.document_sources import Source
from cm_core.model.progress import Progress
from cm_core.model.query import Query
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.search import hybrid as retrieval
from cm_core.search.corpus import ScannedCorpus
from cm_core.search.documents import Analysis
from cm_core.store.workspace import Workspace


def search(caller: Caller, scopes: list[Workspace], with_messages: list[Workspace], query: Query) -> list[Hit]:
    def analyses(source: Source) -> Iterator[Analysis]:
        source.refresh(report=caller.report)
        for number, entry in enumerate(entries := list(filter(None, source.changes(0)[0].values())), 1):
            caller.report(Progress("Searching the files", number, len(entries)))
            if analysis := document_sources.analyse(source, number, entry):
                yield analysis

    with ExitStack() as stack:
        found: list[retrieval.Scope] = []
        for workspace, has_messages in [(each, False) for each in scopes] + [(each, True) for each in with_messages]:
            reader = stack.enter_context(reading(caller, workspace))
            read = analyses(stack.enter_context(document_sources.opened(workspace, has_messages=has_messages)))
            found.append((ScannedCorpus(read, retrieval.terms_of(query), has_messages=has_messages), reader))
        return retrieval.search(found, query, [None] * (1 + len(query.also)))
