"""Follows a derived note's sources down to the originals, and notices when those have changed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from cm_core.config.home import short_hash
from cm_core.model import threads, vocab
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.store import fields
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.notefile import NoteFile
from cm_core.text import naming

# Most saves name no message, and are spared the import.
if TYPE_CHECKING:
    from cm_core.model.results.conversations import Message

_CONVERSATIONS_NAMED = 3


@dataclass
class Sources:
    """What a derived note rests on."""

    # Every id that was followed, also those of the derived notes on the way.
    ids: list[str]
    # The originals.
    messages: list[Message] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # The ids that lead nowhere.
    missing: list[str] = field(default_factory=list)
    # The derived notes on the way.
    derived: list[Note] = field(default_factory=list)
    is_private: bool = False
    # A hash of the originals as they are in their files. It is the same whoever reads them.
    revision: str = ""

    @classmethod
    def of_messages(cls, messages: list[Message]) -> Sources:
        return cls([message.id for message in messages], messages, revision=_revision(messages, []))

    @property
    def as_of(self) -> str | None:
        """The day of the latest original."""
        message_days = [day_of(message.at) for message in self.messages]
        note_days = [note.date for note in self.notes]
        return max(message_days + note_days, default=None)

    @property
    def texts(self) -> list[str]:
        """The text of each original, with its speaker or its title."""
        message_texts = [f"{message.speaker}: {message.text}" for message in self.messages]
        note_texts = [f"{note.title}\n{note.content}" for note in self.notes]
        return message_texts + note_texts


class Grounding:
    """Checks derived notes against their sources. It reads each conversation once, so keep one for a whole review."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._messages_by_id = cache(self._read_conversation)

    def sources(self, ids: Iterable[str]) -> Sources:
        """Follow these ids through any derived notes, down to the originals."""
        sources = Sources(list(dict.fromkeys(ids)))
        # The list grows while it is walked.
        for source_id in sources.ids:
            if message := self._find_message(source_id):
                sources.messages.append(message)
                continue
            # Once a source is missing, the files are not scanned again for the next.
            note = self._find_note(source_id, scan=not sources.missing)
            if note is None:
                sources.missing.append(source_id)
            elif note.derived:
                sources.derived.append(note)
                _add_new(sources.ids, note.source_ids)
            else:
                sources.notes.append(note)
        sources.messages.sort(key=lambda message: message.at)
        sources.revision = _revision(sources.messages, sources.notes)
        return sources

    def rivals(self, note: Note) -> list[str]:
        """The ids of other current versions of a derived note, which a sync has brought."""
        version_ids = self._whole_succession(note.id)
        entries = [self._catalog.entry(version_id) for version_id in version_ids]
        entries += self._catalog.marked("conflict")
        candidates = [entry.note for entry in entries if entry]
        if self._is_summary_of_thread(note):
            # A thread has one current summary, so any other is a version of this one.
            children = self._catalog.marked(f"parent:{note.parent}")
            candidates += [child.note for child in children if child.note.type == "summary"]
            version_ids += [candidate.id for candidate in candidates if candidate.parent == note.parent]
        rival_ids = []
        for candidate in candidates:
            is_conflict = candidate.id == note.conflict_of or candidate.conflict_of == note.id
            is_version = is_conflict or candidate.id in version_ids
            if is_version and candidate.status == "active" and candidate.derived and candidate.id != note.id:
                rival_ids.append(candidate.id)
        return list(dict.fromkeys(rival_ids))

    def objection(self, file: NoteFile) -> str | None:
        """Why a derived note should be written anew. It is worked out and not stored, so it is never stale."""
        if not file.note.derived or file.note.status != "active" or file.note.type in vocab.RECORDS:
            return None
        if rivals := self.rivals(file.note):
            return f"a sync brought another version, {rivals[0]}"
        sources = self.sources(file.note.source_ids)
        if sources.missing:
            return f"its source {sources.missing[0]} is gone"
        recorded_revision = fields.ours(file.header.values).get("sources_revision")
        if recorded_revision is not None and recorded_revision != sources.revision:
            return "its sources have changed"
        if joined := self.joined_since(file.note):
            return f"it is behind its thread, which {naming.first_few(joined, _CONVERSATIONS_NAMED)} joined"
        return None

    def joined_since(self, note: Note) -> list[str]:
        """For a thread's summary, the conversations that have joined the thread since it was written."""
        if note.type != "summary" or not note.parent:
            return []
        parent = self._catalog.load(note.parent, scan=False)
        if parent is None or parent.note.type != "thread":
            return []
        return threads.joined_since(note, parent.note)

    def _find_message(self, source_id: str) -> Message | None:
        if "#" not in source_id:
            return None
        conversation, _, _ = source_id.partition("#")
        return self._messages_by_id(conversation).get(source_id)

    def _find_note(self, source_id: str, *, scan: bool) -> Note | None:
        if not vocab.ID.fullmatch(source_id):
            return None
        file = self._catalog.load(source_id, scan=scan)
        return file.note if file else None

    def _whole_succession(self, note_id: str) -> list[str]:
        """This id, and every id that `supersedes` connects it with, in either direction."""
        note_ids = [note_id]
        # The list grows while it is walked.
        for current in note_ids:
            _add_new(note_ids, self._catalog.edges.related(current, SUPERSEDES))
            _add_new(note_ids, self._catalog.edges.related(current, SUPERSEDED_BY))
        return note_ids

    def _is_summary_of_thread(self, note: Note) -> bool:
        if note.type != "summary" or not note.parent:
            return False
        parent = self._catalog.entry(note.parent)
        return parent is not None and parent.note.type == "thread"

    def _read_conversation(self, conversation: str) -> dict[str, Message]:
        from cm_core.store import dialogue

        messages = dialogue.read(self._catalog.workspace, dialogue.stem_of(conversation)).messages
        return {message.id: message for message in messages}


def _add_new(ids: list[str], more_ids: Iterable[str]) -> None:
    """Append those of `more_ids` that the list does not have yet."""
    for new_id in more_ids:
        if new_id not in ids:
            ids.append(new_id)


def _revision(messages: list[Message], notes: list[Note]) -> str:
    # Derived notes store this hash, so what goes into it must not change.
    contents = [(message.id, message.text) for message in messages]
    contents += [(note.id, f"{note.status} {note.content}") for note in notes]
    return short_hash(repr(sorted(contents)))
