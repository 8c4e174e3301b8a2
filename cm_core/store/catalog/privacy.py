"""Works out which notes are private.

A note is private if its header says so, if it rests on a private note or repeats a source's private text, or if it is
a copy of a private note. That holds after the private note has gone, too. The answer is never stored, so a
`private: true` that someone types counts at once. Where a file or git cannot be read, a note counts as private.
"""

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

# The overlap of words, from 0 to 1, from which a numbered file counts as a copy.
_NEARLY_THE_SAME = 0.8
_FIRST_OF_SERIES = re.compile(r" 1\.md$")


class Privacy:
    """Tells which notes are private. It remembers its answers, so keep one for a single operation only."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._workspace = catalog.workspace
        # By the absolute path of the note.
        self._answers: dict[str, bool] = {}
        self._graphs: list[VersionGraph] = []

    def is_private(self, note: Note) -> bool:
        """Whether the note says that it is private, rests on a private note, or is a copy of one."""
        if note.private:
            return True
        if not (note.source_ids or note.conflict_of or note.path in self._possible_copies):
            return False
        if note.path not in self._answers:
            self._work_out(note)
        return self._answers[note.path]

    def is_conflict_copy(self, note: Note) -> bool:
        """Whether a sync service has made this file."""
        if note.path not in self._possible_copies:
            return False
        path = self._workspace.relative(note.path)
        return bool(conflict_copies.original_of(path) or self._original_of_numbered(path))

    def originals(self, note: Note) -> list[Entry]:
        """The notes of which this one is a conflict copy, or a copy with the same id in it."""
        candidates = []
        if note.conflict_of:
            candidates.append(self._fresh_entry(note.conflict_of))
        if note.path in self._possible_copies:
            path = self._workspace.relative(note.path)
            copy = self._catalog.at(path)
            if copy and copy.claimed != copy.note.id and self._catalog.has_mark(path, "identified"):
                candidates.append(self._fresh_entry(copy.claimed))
            if original_path := conflict_copies.original_of(path):
                candidates.append(self._catalog.fresh_at(original_path))
            candidates.append(self._original_of_numbered(path))
        return [entry for entry in candidates if entry]

    def _work_out(self, note: Note) -> None:
        settled = len(self._answers)
        # This first answer ends a circle of sources that someone has typed.
        self._answers[note.path] = False
        if self._is_private_by_sources(note) or self._is_private_as_copy(note):
            # The answers that were found on the way may rest on the first one, which was wrong.
            while len(self._answers) > settled:
                self._answers.popitem()
            self._answers[note.path] = True

    # Through its sources

    def _is_private_by_sources(self, note: Note) -> bool:
        for source_id in [*note.source_ids, note.conflict_of or ""]:
            # A source may also be a message.
            if not vocab.ID.fullmatch(source_id):
                continue
            if self._is_id_private(source_id) or self._repeats_a_span(note, source_id):
                return True
        return False

    def _is_id_private(self, note_id: str) -> bool:
        """Whether the note with this id is private, or was so when it was deleted or forgotten."""
        if self._workspace.has_forgotten(note_id + WAS_PRIVATE):
            return True
        entry = self._fresh_entry(note_id) or self._renamed_entry(note_id)
        if entry is None:
            return self._was_private(note_id)
        # A new file can have got the id with the path.
        if not self._catalog.has_mark(entry.path, "identified") and self._catalog.was_private(note_id):
            return True
        return self.is_private(entry.note)

    def _repeats_a_span(self, note: Note, source_id: str) -> bool:
        """Whether a note shows what its source has in <private> tags. It may be older than those tags."""
        source_entry = self._catalog.entry(source_id)
        if source_entry is None or not self._catalog.has_mark(source_entry.path, "spans"):
            return False
        source = self._catalog.read(source_entry)
        file = self._catalog.read(Entry(self._workspace.relative(note.path), note))
        if source is None or file is None:
            return True
        shown = f"{file.note.title}\n{without_private(file.body)}"
        return word_overlap.gives_away(shown, only_private(source.text), known=without_private(source.body))

    def _fresh_entry(self, note_id: str) -> Entry | None:
        """A note's entry after a look at its file. If that has gone, all files are searched for the note."""
        entry = self._catalog.entry(note_id)
        if entry is None:
            return None
        self._catalog.freshen([entry.path])
        if entry := self._catalog.entry(note_id):
            return entry
        self._catalog.refresh()
        return self._catalog.entry(note_id)

    def _renamed_entry(self, note_id: str) -> Entry | None:
        """The note that had this id before a rename. A file with no id in it gets another one with its new path."""
        if self._catalog.was_private(note_id) is None and not self._workspace.has_forgotten(note_id):
            self._record_departure_from_history(note_id)
        path = self._catalog.moved_to(note_id)
        return self._catalog.fresh_at(path) if path else None

    def _was_private(self, note_id: str) -> bool:
        """Whether a source that is gone was private at the end. If git cannot say, it counts as private."""
        was_private = self._catalog.was_private(note_id)
        if was_private is not None:
            return was_private
        # A private note that was forgotten has a tombstone that says so, which the caller has looked for.
        return not self._workspace.has_forgotten(note_id)

    def _record_departure_from_history(self, note_id: str) -> None:
        """Ask git whether a note that is gone was private, and whether it lives on under another path."""
        # Imported here, because few commands need it.
        from cm_core.store.history import lineage

        lineages = []
        try:
            for graph in self._version_graphs():
                if note_lineage := lineage.find(graph, note_id):
                    lineages.append(note_lineage)
            last_files = [note_lineage.graph.note(note_lineage.latest) for note_lineage in lineages]
        except (Unavailable, OSError):
            return
        present_paths = []
        for note_lineage in lineages:
            if survivor := note_lineage.survivor:
                present_paths.append(note_lineage.graph.path_of(survivor))
        is_private = any(file.note.private for file in last_files)
        moved_to = present_paths[0] if present_paths else None
        self._catalog.record_departure(note_id, is_private, moved_to)

    # As a copy

    def _is_private_as_copy(self, note: Note) -> bool:
        for original in self.originals(note):
            # The copy may be from before a part of the original was put in <private> tags.
            if self.is_private(original.note) or self._catalog.has_mark(original.path, "spans"):
                return True
        if note.path not in self._possible_copies:
            return False
        path = self._workspace.relative(note.path)
        original_path = conflict_copies.original_of(path)
        if original_path and self._was_private_note_at(original_path):
            return True
        return self._is_numbered_copy_of_departed_private_note(path)

    def _original_of_numbered(self, path: str) -> Entry | None:
        """The note `Plan.md`, if the path is `Plan 2.md` and its file is a copy of that.

        iCloud names a conflict copy so. But so do people their next chapter, which has another text.
        """
        original_path = self._unnumbered(path)
        if original_path is None:
            return None
        copy = self._catalog.at(path)
        original = self._catalog.fresh_at(original_path)
        if copy is None or original is None:
            return None
        if copy.claimed == original.claimed:
            return original
        copy_file = self._catalog.read(copy)
        original_file = self._catalog.read(original)
        if copy_file and original_file and _is_alike(copy_file, original_file):
            return original
        return None

    def _was_private_note_at(self, path: str) -> bool:
        """Whether a private note has left this path. If git cannot say, the answer is yes."""
        if self._catalog.was_private(path) is None and not self._catalog.at(path):
            try:
                was_private = any(file.note.private for file in self._last_files_at(path))
                self._catalog.record_departure(path, was_private)
            except (Unavailable, OSError):
                return True
        return bool(self._catalog.was_private(path))

    def _is_numbered_copy_of_departed_private_note(self, path: str) -> bool:
        """Whether `Plan 2.md` is a copy of a private `Plan.md` that is gone. If git cannot say, the answer is yes."""
        original_path = self._unnumbered(path)
        copy = self._catalog.at(path)
        # Numbered names are too common to ask the history about each.
        if original_path is None or copy is None or not self._catalog.was_private(original_path):
            return False
        # The answer is kept among the departures, under a name that changes when the copy does.
        answer_name = f"{path}:{copy.note.revision}"
        if self._catalog.was_private(answer_name) is None:
            try:
                copy_file = self._catalog.read(copy)
                # Only the history still has the original's text.
                originals = list(self._last_files_at(original_path))
            except (Unavailable, OSError):
                return True
            is_copy = any(_may_be_copy(copy, copy_file, original) for original in originals)
            self._catalog.record_departure(answer_name, is_copy)
        return bool(self._catalog.was_private(answer_name))

    def _last_files_at(self, path: str) -> Iterator[NoteFile]:
        """The last version of each note that has had this path."""
        for graph in self._version_graphs():
            for version in graph.versions:
                is_last = all(later.path != version.path for later in version.later)
                if is_last and graph.path_of(version) == path:
                    yield graph.note(version)

    def _unnumbered(self, path: str) -> str | None:
        """`Plan.md` for `Plan 2.md`. None if the path has no number, or is in a series that someone counts from 1."""
        original_path = conflict_copies.unnumbered(path)
        if original_path is None or _FIRST_OF_SERIES.search(path):
            return None
        without_suffix = original_path[: -len(".md")]
        if self._catalog.at(f"{without_suffix} 1.md"):
            return None
        return original_path

    def _version_graphs(self) -> list["VersionGraph"]:
        # Imported here, because few commands need it.
        from cm_core.store.history import lineage

        if not self._graphs:
            self._graphs = lineage.current_graphs(self._workspace)
        return self._graphs

    @cached_property
    def _possible_copies(self) -> set[str]:
        """The absolute paths of the files that may be copies, by their name or their id."""
        roots = {prefix: str(root) for prefix, root in self._workspace.roots().items()}
        locations = set()
        for path in self._catalog.possible_copies():
            prefix = repository.prefix_of(path)
            locations.add(f"{roots[prefix]}/{path.removeprefix(prefix)}")
        return locations


def _may_be_copy(copy: Entry, copy_file: NoteFile | None, original: NoteFile) -> bool:
    """Whether a file has the original's id or nearly its text. One that cannot be read counts as a copy."""
    return copy_file is None or copy.claimed == original.note.id or _is_alike(copy_file, original)


def _is_alike(copy: NoteFile, original: NoteFile) -> bool:
    """Whether a file has nearly the original's words. One with another id in it is a note of its own all the same."""
    overlap = word_overlap.overlap(word_overlap.words(copy.body), word_overlap.words(original.body))
    return not copy.has_id and overlap >= _NEARLY_THE_SAME
