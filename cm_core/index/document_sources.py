"""The two things that a mirror can follow: a workspace's notes, and its messages."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cm_core.model.progress import Report
from cm_core.search import documents
from cm_core.search.documents import WITH_SPANS, Analysis
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.catalog.segments import Segments
from cm_core.store.notefile import without_spans
from cm_core.store.workspace import Workspace


class NoteSource:
    """A note with text in <private> tags is indexed twice: without that text, and whole as a private document."""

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
        changed, sequence = self.catalog.changes(since)
        with_spans = self.catalog.paths_marked("spans") if changed else set()
        for path, entry in list(changed.items()):
            has_spans = entry and path in with_spans
            whole = Entry(path + WITH_SPANS, replace(entry.note, private=True)) if entry and has_spans else None
            changed[path + WITH_SPANS] = whole
        return changed, sequence


Source = NoteSource | Segments


@contextmanager
def opened(workspace: Workspace, *, has_messages: bool) -> Iterator[Source]:
    with catalogs.opened(workspace) as catalog:
        yield Segments(catalog) if has_messages else NoteSource(catalog)


def analyse(source: Source, number: int, entry: Entry) -> Analysis | None:
    """None if the file has gone in the meantime."""
    if isinstance(source, Segments):
        messages = source.messages(entry)
        return documents.analyse_messages(number, entry.path, entry.note, messages) if messages else None
    file = source.catalog.read(replace(entry, path=entry.path.removesuffix(WITH_SPANS)))
    if file is None:
        return None
    if entry.path.endswith(WITH_SPANS):
        return documents.analyse(number, entry.path, replace(file.note, private=True))
    return documents.analyse(number, entry.path, without_spans(file.note) if file.has_spans else file.note)
