"""Reads the documents that go into the index: a workspace's notes, or its messages.

Both kinds of `Source` list their changes by a sequence number, so that the indexer can ask what is new since last time.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cm_core.model.progress import Report
from cm_core.model.vocab import CARD
from cm_core.search import documents
from cm_core.search.documents import WITH_SPANS, Analysis
from cm_core.search.work import card_documents
from cm_core.store.catalog.catalog import Catalog, Entry, open_catalog
from cm_core.store.catalog.segments import Segments
from cm_core.store.notefile import without_spans
from cm_core.store.workspace import Workspace


class NoteSource:
    """The notes in a catalog.

    A note with text in <private> tags is indexed twice: without that text, and whole as a private document.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @property
    def identity(self) -> str | None:
        return self.catalog.identity

    def refresh(self, paths: Collection[str] | None = None, report: Report | None = None) -> None:
        self.catalog.refresh(paths, report)

    def sequence(self) -> int:
        return self.catalog.sequence()

    def mark_indexed(self, revisions: Iterable[tuple[str, str | None]]) -> None:
        self.catalog.mark_indexed(revisions)

    def changes(self, since: int) -> tuple[dict[str, Entry | None], int]:
        """Returns the documents that changed after a sequence number, and the latest number.

        The documents are by path, with None for one that is gone.
        """
        changed, sequence = self.catalog.changes(since)
        paths_with_spans = self.catalog.paths_marked("spans") if changed else set()
        for path, entry in list(changed.items()):
            second_path = path + WITH_SPANS
            if entry and path in paths_with_spans:
                changed[second_path] = Entry(second_path, replace(entry.note, private=True))
            else:
                # The note may have had private text before this change.
                changed[second_path] = None
        return changed, sequence


Source = NoteSource | Segments


@contextmanager
def opened(workspace: Workspace, *, has_messages: bool) -> Iterator[Source]:
    """Opens the source of a workspace's messages, or of its notes."""
    with open_catalog(workspace) as catalog:
        yield Segments(catalog) if has_messages else NoteSource(catalog)


def analyse(source: Source, number: int, entry: Entry) -> Analysis | None:
    """Reads a document from its file, and cuts it into chunks. Returns None if the file has gone in the meantime."""
    if isinstance(source, Segments) and entry.note.type == CARD:
        task = source.task(entry)
        return card_documents.analyse(number, entry.path, entry.note, task) if task else None
    if isinstance(source, Segments):
        messages = source.messages(entry)
        if not messages:
            return None
        return documents.analyse_messages(number, entry.path, entry.note, messages)
    file_path = entry.path.removesuffix(WITH_SPANS)
    file = source.catalog.read(replace(entry, path=file_path))
    if file is None:
        return None
    note = file.note
    if entry.path.endswith(WITH_SPANS):
        note = replace(note, private=True)
    elif file.has_spans:
        note = without_spans(note)
    return documents.analyse(number, entry.path, note)
