"""The one way to read notes: it returns only what its caller may see.

For an agent or a provider, a private note does not exist, and neither does text in <private> tags. For a person,
`private` is true also on a note that is private only through another.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from cm_core.model import relations
from cm_core.model.graph import Edge
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.results.health import Problem
from cm_core.model.results.search import Hit
from cm_core.model.vocab import CONFLICT_COPY, RECORDS
from cm_core.ops.caller import Caller
from cm_core.store import linking, scan
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog import topics
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.catalog.sources import Grounding, Sources
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile, without_spans
from cm_core.store.workspace import VAULT, Workspace

# These are loaded where they are used, since a save needs neither.
if TYPE_CHECKING:
    from cm_core.store.catalog.segments import Segments
    from cm_core.store.catalog.statistics import Statistics


class Reader:
    """The notes of one workspace. Those in its lists lack their text and properties, which `read` adds."""

    def __init__(self, caller: Caller, catalog: Catalog) -> None:
        self.caller, self.workspace = caller, catalog.workspace
        self._catalog, self._privacy = catalog, Privacy(catalog)
        self._is_fresh = False

    def refresh(self) -> list[Problem]:
        """Look at every file. Returns what stood in the way."""
        problems = self._catalog.refresh(report=self.caller.report)
        self._privacy, self._is_fresh = Privacy(self._catalog), True
        return problems

    # Who may see what.

    def is_private(self, note: Note) -> bool:
        return self._privacy.is_private(note)

    def sees(self, note: Note) -> bool:
        return not (self.caller.is_agent and self.is_private(note))

    def sees_all_of(self, file: NoteFile) -> bool:
        return self.sees(file.note) and not (self.caller.is_agent and file.has_spans)

    def without_hidden_paths(self, texts: list[Notice]) -> list[Notice]:
        """Leaves out the warnings that name a file which the caller may not see."""
        entries = self._catalog.entries() if texts and self.caller.is_agent else ()
        hidden = [entry.path.removeprefix(VAULT) for entry in entries if not self.sees(entry.note)]
        return [text for text in texts if not any(path in text for path in hidden)]

    def still_shows(self, indexed: Note) -> bool:
        """For a note from the index, which may lag behind its file by a moment."""
        if not self.caller.is_agent:
            return True
        entry = self._current(self._entry_of(indexed))
        if entry is None or not self.sees(entry.note):
            return False
        return entry.note.revision == indexed.revision or not self._catalog.has_mark(entry.path, "spans")

    def is_conflict_copy(self, note: Note) -> bool:
        return self._privacy.is_conflict_copy(note)

    def is_template(self, note: Note | Hit) -> bool:
        """Or among the files that Obsidian is told to exclude."""
        return note.path.startswith(self._templates)

    # One note.

    def note(self, note_id: str | None) -> Note | None:
        return self._shown(self._catalog.entry(note_id)) if note_id else None

    def exists(self, note_id: str) -> bool:
        """Also if the caller may not see it, so that a private note is not reported as missing."""
        return self._catalog.entry(note_id) is not None

    def at(self, path: str) -> Note | None:
        return self._shown(self._catalog.at(path))

    def linked_as(self, target: str, source: str = "") -> Note | None:
        """Where a wikilink leads. `target` is folded."""
        return self.at(self._catalog.edges.resolve(target, source) or "")

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """As it is on disk now. Only the result's `note` may be shown: the rest is for editing the file."""
        return self._shown_file(self._catalog.load(note_id, scan=scan))

    def file(self, note: Note) -> NoteFile | None:
        return self._shown_file(self._catalog.read(self._entry_of(note)))

    def read(self, notes: Iterable[Note]) -> Iterator[Note]:
        """With their text and properties."""
        return (file.note for file in map(self.file, notes) if file)

    # Lists, the most recently changed first.

    def notes(self) -> Iterator[Note]:
        return filter(None, map(self._shown, self._catalog.entries()))

    def knowledge(self) -> Iterator[Note]:
        """Without bookkeeping and templates."""
        return (note for note in self.notes() if note.type not in RECORDS and not self.is_template(note))

    def marked(self, *marks: str) -> list[Note]:
        """The notes that carry any of these marks of `store/rows.py`."""
        self._catalog.ensure()
        return self._all_shown(self._catalog.marked(*marks))

    def marked_as(self, kind: str) -> list[tuple[str, Note]]:
        return [(mark, note) for mark, entry in self._catalog.marked_as(kind) if (note := self._shown(entry))]

    def most_marked(self, marks: Collection[str], limit: int) -> list[Note]:
        self._catalog.ensure()
        return self._all_shown(self._catalog.most_marked(marks, limit))

    def named_in(self, text: str) -> list[Note]:
        return self._all_shown(self._catalog.named_in(text))

    def repeats(self, digest: str) -> list[Note]:
        self._catalog.ensure()
        return self._all_shown(self._catalog.repeats(digest))

    def copies_of(self, note: Note) -> list[Note]:
        """Its conflict notes, a sync service's conflict copies, and the files that have its id in them too."""
        candidates = [*self._catalog.marked(f"conflict:{note.id}"), *map(self._catalog.at, self._possible_copies)]
        return [
            other
            for other in self._all_shown(candidates)
            if any(original.note.id == note.id for original in self._privacy.originals(other))
        ]

    def parts_of(self, note: Note) -> list[Note]:
        """The notes into which its document was split."""
        generated, found = self._catalog.paths_marked("generated"), [note]
        for each in found:
            children = self.marked(f"parent:{each.id}")
            found += (c for c in children if c not in found and self.workspace.relative(c.path) in generated)
        return found[1:] if self.workspace.relative(note.path) in generated else []

    def ancestors(self, note: Note) -> list[Note]:
        return [above for each in self._catalog.ancestors(note) if (above := self.note(each.id))]

    # The graph.

    def visible_edges_of(self, note_id: str) -> list[Edge]:
        edges = self._catalog.edges.around(note_id)
        return [edge for edge in edges if self.note(edge.other)] if self.caller.is_agent else edges

    def freshen_relations(self, note_id: str) -> None:
        self._catalog.freshen([relations.path_of(note_id)])

    def edges(self) -> list[tuple[str, str, str, float]]:
        """Each source, relation, target and weight."""
        edges = list(self._catalog.edges.everything())
        if not self.caller.is_agent:
            return edges
        shown = {note.id for note in self.notes()}
        return [edge for edge in edges if edge[0] in shown and edge[2] in shown]

    def nearest(self, note_id: str) -> list[tuple[str, float]]:
        return topics.nearest(self._catalog, note_id)

    # Only ids, for working out a status or an order. `note` says whether the caller may see them.

    def linked(self, note_id: str) -> list[Edge]:
        return self._catalog.edges.around(note_id)

    def related(self, note_id: str, relation: str) -> list[str]:
        return self._catalog.edges.related(note_id, relation)

    def succession(self, note_id: str, relation: str) -> list[str]:
        return linking.succession(self._catalog, note_id, relation)

    def in_succession(self) -> set[str]:
        return self._catalog.edges.in_succession()

    def salience(self) -> Callable[[str], float]:
        """Returns a function that says, from 0 to 1, how much the note with an id has been recalled lately."""
        from cm_core.store.local import usage

        return usage.load(self.workspace).relative_salience

    def topic_centre(self, note_id: str) -> str | None:
        return topics.centre_of(self._catalog, note_id)

    def topics(self, *, renew: bool) -> list[list[str]]:
        """Each topic's notes, the most central first."""
        if renew:
            topics.refresh(self._catalog)
        return topics.members(self._catalog)

    @cached_property
    def statistics(self) -> "Statistics":
        from cm_core.store.catalog.statistics import Statistics

        return Statistics(self._catalog)

    # Sources and conversations.

    def sources(self, ids: Iterable[str]) -> Sources:
        found = self._grounding.sources(ids)
        found.is_private = any(map(self.is_private, [*found.notes, *found.derived]))
        found.notes = [self._as_shown(note) for note in found.notes if self.sees(note)]
        found.derived = []
        return found

    def reason_to_reground(self, file: NoteFile) -> str | None:
        """Why a derived note should be written anew."""
        return self._grounding.objection(file)

    def other_versions(self, derived: Note) -> list[str]:
        return self._grounding.rivals(derived)

    @cached_property
    def dialogue(self) -> "Segments":
        """Messages are stored without what is private, so every caller sees the same."""
        from cm_core.store.catalog.segments import Segments

        return Segments(self._catalog)

    @cached_property
    def _grounding(self) -> Grounding:
        return Grounding(self._catalog)

    @cached_property
    def _templates(self) -> tuple[str, ...]:
        return scan.template_folders(self.workspace)

    @property
    def _possible_copies(self) -> list[str]:
        return sorted(self._catalog.possible_copies())

    def _entry_of(self, note: Note) -> Entry:
        return Entry(self.workspace.relative(note.path), note)

    def _current(self, entry: Entry) -> Entry | None:
        return self._catalog.at(entry.path) if self._is_fresh else self._catalog.fresh_at(entry.path)

    def _all_shown(self, entries: Iterable[Entry | None]) -> list[Note]:
        return list(filter(None, map(self._shown, entries)))

    def _shown(self, entry: Entry | None) -> Note | None:
        if entry and self.caller.is_agent and not self._is_fresh:
            entry = self._current(entry)
        return self._as_shown(entry.note) if entry and self.sees(entry.note) else None

    def _shown_file(self, file: NoteFile | None) -> NoteFile | None:
        return replace(file, note=self._as_shown(file.note)) if file and self.sees(file.note) else None

    def _as_shown(self, note: Note) -> Note:
        if self.caller.is_agent and (note.content or note.properties):
            note = without_spans(note)
        if not note.private and self.is_private(note):
            note = replace(note, private=True)
        return replace(note, status=CONFLICT_COPY) if self.is_conflict_copy(note) else note


@contextmanager
def reading(caller: Caller, workspace: Workspace, *, refresh: bool = False) -> Iterator[Reader]:
    """Without `refresh`, a file that is new or has moved may not be listed. What is listed is checked all the same."""
    with catalogs.opened(workspace) as catalog:
        reader = Reader(caller, catalog)
        if refresh:
            reader.refresh()
        yield reader


def reading_in(caller: Caller, change: Change) -> Reader:
    """The notes as they are while a change holds the lock, without what it has written so far."""
    return Reader(caller, change.catalog)
