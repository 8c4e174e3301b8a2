"""Decides what a caller may see of a workspace's notes. `reader.py` builds the ways to read them on this."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.problem import Problem
from cm_core.model.vocab import CONFLICT_COPY
from cm_core.ops.caller import Caller
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.notefile import NoteFile, without_spans
from cm_core.store.workspace import VAULT


class Visibility:
    """The part of a `Reader` that hides private notes and private text from an agent."""

    def __init__(self, caller: Caller, catalog: Catalog) -> None:
        self.caller = caller
        self.workspace = catalog.workspace
        self._catalog = catalog
        self._privacy = Privacy(catalog)
        self._is_refreshed = False

    def refresh(self) -> list[Problem]:
        """Checks every file for changes, and updates the catalog. Returns the problems that it met."""
        problems = self._catalog.refresh(report=self.caller.report)
        self._privacy = Privacy(self._catalog)
        self._is_refreshed = True
        return problems

    def is_private(self, note: Note) -> bool:
        """Whether the note is private, by its own header or through another note."""
        return self._privacy.is_private(note)

    def sees(self, note: Note) -> bool:
        """Whether the caller may see the note."""
        if not self.caller.is_agent:
            return True
        return not self.is_private(note)

    def sees_all_of(self, file: NoteFile) -> bool:
        """Whether the caller may see the note, and no text in it is hidden by <private> tags."""
        if not self.caller.is_agent:
            return True
        return self.sees(file.note) and not file.has_spans

    def without_hidden_paths(self, warnings: list[Notice]) -> list[Notice]:
        """Leaves out the warnings that name a file which the caller may not see."""
        if not warnings or not self.caller.is_agent:
            return list(warnings)
        hidden_entries = [entry for entry in self._catalog.entries() if not self.sees(entry.note)]
        hidden_paths = [entry.path.removeprefix(VAULT) for entry in hidden_entries]
        shown = []
        for warning in warnings:
            if not any(path in warning for path in hidden_paths):
                shown.append(warning)
        return shown

    def still_shows(self, indexed: Note) -> bool:
        """Whether the caller may still see a note from the index, which can lag behind the file by a moment."""
        if not self.caller.is_agent:
            return True
        entry = self._up_to_date(self._entry_of(indexed))
        if entry is None or not self.sees(entry.note):
            return False
        if entry.note.revision == indexed.revision:
            return True
        # The indexed text may include words that have been put into <private> tags since.
        return not self._catalog.has_mark(entry.path, "spans")

    def is_conflict_copy(self, note: Note) -> bool:
        return self._privacy.is_conflict_copy(note)

    def _entry_of(self, note: Note) -> Entry:
        return Entry(self.workspace.relative(note.path), note)

    def _up_to_date(self, entry: Entry) -> Entry | None:
        """Returns the entry for what its file holds now."""
        if self._is_refreshed:
            return self._catalog.at(entry.path)
        return self._catalog.fresh_at(entry.path)

    # Every note that a reader returns passes through these.

    def _visible_notes(self, entries: Iterable[Entry | None]) -> Iterator[Note]:
        for entry in entries:
            if note := self._visible_note(entry):
                yield note

    def _visible_note(self, entry: Entry | None) -> Note | None:
        if entry and self.caller.is_agent and not self._is_refreshed:
            # A person may have made the note private by hand since the catalog last read its file.
            entry = self._up_to_date(entry)
        if entry is None or not self.sees(entry.note):
            return None
        return self._as_shown(entry.note)

    def _visible_file(self, file: NoteFile | None) -> NoteFile | None:
        if file is None or not self.sees(file.note):
            return None
        return replace(file, note=self._as_shown(file.note))

    def _as_shown(self, note: Note) -> Note:
        """Removes the text in <private> tags for an agent, and fills in what follows from other notes."""
        if self.caller.is_agent and (note.content or note.properties):
            note = without_spans(note)
        if not note.private and self.is_private(note):
            note = replace(note, private=True)
        if self.is_conflict_copy(note):
            note = replace(note, status=CONFLICT_COPY)
        return note
