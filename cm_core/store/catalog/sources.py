"""Follows a derived note's sources down to the originals, and notices when those have changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from cm_core.config.home import short_hash
from cm_core.model import vocab
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.conversations import Message
from cm_core.store import dialogue, fields
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.notefile import NoteFile


@dataclass
class Sources:
    """`ids` also has the derived notes on the way. `messages` and `notes` are the originals."""

    ids: list[str]
    messages: list[Message] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    derived: list[Note] = field(default_factory=list)
    is_private: bool = False
    # Of the originals as they are in their files, whoever reads them.
    revision: str = ""

    @classmethod
    def of_messages(cls, messages: list[Message]) -> "Sources":
        return cls([message.id for message in messages], messages, revision=_revision(messages, []))

    @property
    def as_of(self) -> str | None:
        return max([*(day_of(m.at) for m in self.messages), *(note.date for note in self.notes)], default=None)

    @property
    def texts(self) -> list[str]:
        return [f"{m.speaker}: {m.text}" for m in self.messages] + [f"{n.title}\n{n.content}" for n in self.notes]


class Grounding:
    """It reads each conversation once, so keep one for a whole review."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._conversation = cache(self._read)

    def sources(self, ids: Iterable[str]) -> Sources:
        found = Sources(list(dict.fromkeys(ids)))
        for each in found.ids:
            if message := "#" in each and self._conversation(each.partition("#")[0]).get(each):
                found.messages.append(message)
            elif file := vocab.ID.fullmatch(each) and self._catalog.load(each, scan=not found.missing):
                if file.note.derived:
                    found.derived.append(file.note)
                    found.ids += [below for below in dict.fromkeys(file.note.source_ids) if below not in found.ids]
                else:
                    found.notes.append(file.note)
            else:
                found.missing.append(each)
        found.messages.sort(key=lambda message: message.at)
        found.revision = _revision(found.messages, found.notes)
        return found

    def rivals(self, note: Note) -> list[str]:
        """Other current versions of a derived note, which a sync has brought."""
        edges, seen = self._catalog.edges, [note.id]
        for each in seen:
            seen += (o for way in (SUPERSEDES, SUPERSEDED_BY) for o in edges.related(each, way) if o not in seen)
        family = [entry.note for entry in (*map(self._catalog.entry, seen), *self._catalog.marked("conflict")) if entry]
        if (
            note.type == "summary"
            and note.parent
            and (above := self._catalog.entry(note.parent))
            and above.note.type == "thread"
        ):
            family += (
                entry.note for entry in self._catalog.marked(f"parent:{note.parent}") if entry.note.type == "summary"
            )
            seen += (each.id for each in family if each.parent == note.parent)
        related = (n for n in family if n.id in (*seen, note.conflict_of) or n.conflict_of == note.id)
        return list(dict.fromkeys(n.id for n in related if n.status == "active" and n.derived and n.id != note.id))

    def objection(self, file: NoteFile) -> str | None:
        """Why a derived note should be written anew. It is worked out and not stored, so it is never stale."""
        if not file.note.derived or file.note.status != "active" or file.note.type in vocab.RECORDS:
            return None
        if rivals := self.rivals(file.note):
            return f"a sync brought another version, {rivals[0]}"
        if (found := self.sources(file.note.source_ids)).missing:
            return f"its source {found.missing[0]} is gone"
        recorded = fields.ours(file.header.values).get("sources_revision")
        return "its sources have changed" if recorded not in (None, found.revision) else None

    def _read(self, conversation: str) -> dict[str, Message]:
        messages = dialogue.read(self._catalog.workspace, dialogue.stem_of(conversation)).messages
        return {message.id: message for message in messages}


def _revision(messages: list[Message], notes: list[Note]) -> str:
    said = [(m.id, m.text) for m in messages] + [(n.id, f"{n.status} {n.content}") for n in notes]
    return short_hash(repr(sorted(said)))
