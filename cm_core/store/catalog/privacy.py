"""Works out which notes are private. It is not stored, so a line that someone types counts at once."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cm_core.model import vocab
from cm_core.model.errors import Unavailable
from cm_core.model.note import Note
from cm_core.model.vocab import WAS_PRIVATE
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.git import repository
from cm_core.store.notefile import NoteFile
from cm_core.text import conflict_copies, word_overlap
from cm_core.text.privacy.private_spans import only_private, without_private

if TYPE_CHECKING:
    from cm_core.store.history.version_graph import VersionGraph

_NEARLY_THE_SAME = 0.8
_FIRST_COPY = re.compile(r" 1\.md$")


class Privacy:
    """It looks at each file that it relies on once, so keep one for a single operation only."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._workspace = catalog, catalog.workspace
        self._known: dict[str, bool] = {}
        self._pasts: list[VersionGraph] = []

    def is_private(self, note: Note) -> bool:
        """It says so, rests on a private note, or is a copy of one."""
        if note.private:
            return True
        if not (note.source_ids or note.conflict_of or note.path in self._copies):
            return False
        if note.path not in self._known:
            # This ends a circle of sources that someone has typed.
            self._known[note.path] = False
            self._known[note.path] = any(self._reasons(note))
        return self._known[note.path]

    def is_conflict_copy(self, note: Note) -> bool:
        """Whether a sync service has made this file."""
        if note.path not in self._copies:
            return False
        path = self._workspace.relative(note.path)
        return bool(conflict_copies.original_of(path) or self._numbered_after(path))

    def originals(self, note: Note) -> list[Entry]:
        """The notes of which this one is a conflict copy, or a copy with the same id in it."""
        found = [self._fresh(note.conflict_of)] if note.conflict_of else []
        if note.path in self._copies:
            path = self._workspace.relative(note.path)
            own = self._catalog.at(path)
            if own and own.claimed != own.note.id and self._catalog.has_mark(path, "identified"):
                found.append(self._fresh(own.claimed))
            if beside := conflict_copies.original_of(path):
                found.append(self._catalog.fresh_at(beside))
            found.append(self._numbered_after(path))
        return [entry for entry in found if entry]

    def _reasons(self, note: Note) -> Iterator[bool]:
        for source in filter(vocab.ID.fullmatch, [*note.source_ids, note.conflict_of or ""]):
            yield self._is_id_private(source)
            yield self._repeats_a_span(note, source)
        for original in self.originals(note):
            # The copy may be from before a part was marked.
            yield self.is_private(original.note) or self._catalog.has_mark(original.path, "spans")
        if note.path in self._copies:
            path = self._workspace.relative(note.path)
            beside = conflict_copies.original_of(path)
            yield bool(beside and self._has_a_private_one_left(beside))
            yield self._is_numbered_after_a_private_one_that_left(path)

    def _repeats_a_span(self, note: Note, source_id: str) -> bool:
        """It may have been written before that part of its source was marked."""
        entry = self._catalog.entry(source_id)
        if entry is None or not self._catalog.has_mark(entry.path, "spans"):
            return False
        source, own = self._catalog.read(entry), self._catalog.read(Entry(self._workspace.relative(note.path), note))
        if source is None or own is None:
            return True
        shown = f"{own.note.title}\n{without_private(own.body)}"
        return word_overlap.gives_away(shown, only_private(source.text), known=without_private(source.body))

    def _is_id_private(self, note_id: str) -> bool:
        if self._workspace.has_forgotten(note_id + WAS_PRIVATE):
            return True
        entry = self._fresh(note_id) or self._moved(note_id)
        if entry is None:
            return self._was_private(note_id)
        # A new file can have got the id with the path.
        if not self._catalog.has_mark(entry.path, "identified") and self._catalog.was_private(note_id):
            return True
        return self.is_private(entry.note)

    def _fresh(self, note_id: str) -> Entry | None:
        if entry := self._catalog.entry(note_id):
            self._catalog.freshen([entry.path])
            if not (entry := self._catalog.entry(note_id)):
                self._catalog.refresh()
                entry = self._catalog.entry(note_id)
        return entry

    def _moved(self, note_id: str) -> Entry | None:
        """A file with no id in it gets another one when it is renamed."""
        if self._catalog.was_private(note_id) is None and not self._workspace.has_forgotten(note_id):
            self._ask_the_history(note_id)
        path = self._catalog.moved_to(note_id)
        return self._catalog.fresh_at(path) if path else None

    def _was_private(self, note_id: str) -> bool:
        """A source that is gone counts as it last was. If git cannot say, it counts as private."""
        known = self._catalog.was_private(note_id)
        return not self._workspace.has_forgotten(note_id) if known is None else known

    def _ask_the_history(self, note_id: str) -> None:
        # Only here, because few commands need it.
        from cm_core.store.history import lineage

        try:
            found = [each for past in self._histories() if (each := lineage.find(past, note_id))]
            last = [each.graph.note(each.latest) for each in found]
        except (Unavailable, OSError):
            return
        paths = [each.graph.path_of(version) for each in found if (version := each.survivor)]
        is_private = any(file.note.private for file in last)
        self._catalog.record_departure(note_id, is_private, next(iter(paths), None))

    def _numbered_after(self, path: str) -> Entry | None:
        """iCloud names a conflict copy `Plan 2.md`. So do people their next chapter, which has another text."""
        beside = self._unnumbered(path)
        if beside is None:
            return None
        own, original = self._catalog.at(path), self._catalog.fresh_at(beside)
        if own is None or original is None:
            return None
        if own.claimed == original.claimed:
            return original
        file, other = self._catalog.read(own), self._catalog.read(original)
        return original if file and other and _is_alike(file, other) else None

    def _has_a_private_one_left(self, path: str) -> bool:
        """If git cannot say, it counts as so."""
        if self._catalog.was_private(path) is None and not self._catalog.at(path):
            try:
                self._catalog.record_departure(path, any(file.note.private for file in self._last_at(path)))
            except (Unavailable, OSError):
                return True
        return bool(self._catalog.was_private(path))

    def _is_numbered_after_a_private_one_that_left(self, path: str) -> bool:
        """Only the history still has that note's text. If git cannot say, it counts as a copy."""
        beside, own = self._unnumbered(path), self._catalog.at(path)
        # Numbered names are too common to ask the history about each.
        if beside is None or own is None or not self._catalog.was_private(beside):
            return False
        name = f"{path}:{own.note.revision}"
        if self._catalog.was_private(name) is None:
            try:
                file, originals = self._catalog.read(own), list(self._last_at(beside))
            except (Unavailable, OSError):
                return True
            is_copy = any(not file or own.claimed == each.note.id or _is_alike(file, each) for each in originals)
            self._catalog.record_departure(name, is_copy)
        return bool(self._catalog.was_private(name))

    def _last_at(self, path: str) -> Iterator[NoteFile]:
        """The last version of each note that has had this path."""
        for past in self._histories():
            for version in past.versions:
                is_last = all(later.path != version.path for later in version.later)
                if is_last and past.path_of(version) == path:
                    yield past.note(version)

    def _histories(self) -> list["VersionGraph"]:
        # Only here, because few commands need it.
        from cm_core.store.history import lineage

        self._pasts = self._pasts or lineage.current_graphs(self._workspace)
        return self._pasts

    def _unnumbered(self, path: str) -> str | None:
        """Nothing for a series that someone has counted from 1."""
        beside = conflict_copies.unnumbered(path)
        if beside is None or _FIRST_COPY.search(path) or self._catalog.at(f"{beside[:-3]} 1.md"):
            return None
        return beside

    @cached_property
    def _copies(self) -> set[str]:
        """The files that may be copies, by their name or their id."""
        roots = {prefix: str(root) for prefix, root in self._workspace.roots().items()}
        paths = ((repository.prefix_of(path), path) for path in self._catalog.possible_copies())
        return {f"{roots[prefix]}/{path.removeprefix(prefix)}" for prefix, path in paths}


def _is_alike(copy: NoteFile, original: NoteFile) -> bool:
    """A file with another id in it is a note of its own, whatever it says."""
    overlap = word_overlap.overlap(word_overlap.words(copy.body), word_overlap.words(original.body))
    return not copy.has_id and overlap >= _NEARLY_THE_SAME
