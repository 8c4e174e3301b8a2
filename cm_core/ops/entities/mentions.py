"""Works out which entities each note mentions, and records that the user has removed such a link."""

from functools import partial
from itertools import chain

from cm_core.config.home import short_hash
from cm_core.model.relations import MENTIONED_IN, MENTIONS, RELATED_TO
from cm_core.ops.entities import known
from cm_core.ops.reader import Reader
from cm_core.store import asked, linking
from cm_core.store.catalog.names import removal_item
from cm_core.store.change import Change
from cm_core.text.names import things
from cm_core.text.names.directory import Directory

_FINGERPRINT_LENGTH = 16


def link(reader: Reader) -> None:
    """Looks at the new readings, or at all if an entity or one of its spellings has come or gone."""
    if not known.notes(reader):
        return
    found = reader.names.found()
    joined = things.join(chain.from_iterable(found.values()), known.names(reader, found))
    directory = Directory(joined, [thing for thing in joined.all if thing.entity])
    fingerprint = short_hash(directory.fingerprint(), _FINGERPRINT_LENGTH)
    entities_by_note = {}
    for note_id, reading in reader.names.unlinked(fingerprint):
        entity_ids = [thing.entity for thing in directory.mentioned(reading, partial(_is_older, reader, note_id))]
        entities_by_note[note_id] = [entity_id for entity_id in entity_ids if entity_id and entity_id != note_id]
    reader.names.replace_mentions(entities_by_note, fingerprint)


def _is_older(reader: Reader, note_id: str, entity_id: str) -> bool:
    note = reader.note(note_id)
    entity = reader.note(entity_id)
    return note is not None and entity is not None and entity.created <= note.created


def between(reader: Reader, source: str, target: str, relation: str | None) -> list[str]:
    """The mentions between two notes as the source sees them, or only the one that is called `relation`."""
    names = [edge.relation for edge in reader.linked(source) if edge.other == target]
    return [name for name in names if name in (MENTIONS, MENTIONED_IN) and relation in (None, name)]


def keep_apart(change: Change, first: str, second: str) -> None:
    """If one of the two is an entity, no mention will link them from now on, on any machine."""
    files = [file for file in (change.load(first, scan=False), change.load(second, scan=False)) if file]
    if len(files) < 2 or not any(file.note.type in ("entity", "person") for file in files):
        return
    asked.record(change, removal_item(first, second))
    for file in files:
        # Otherwise a rename would give it another id.
        change.anchor(file)


def detach_thoughts(reader: Reader, change: Change, entity_id: str) -> None:
    """Before accepting an entity is undone, removes the relations that later thoughts got by naming it."""
    for edge in reader.linked(entity_id):
        is_plain = edge.relation == RELATED_TO and not edge.outgoing and not edge.note
        file = reader.load(edge.other, scan=False) if is_plain else None
        if file and any(entity.id == entity_id for entity in reader.named_in(file.note.content)):
            linking.disconnect(change, edge.other, entity_id, RELATED_TO)
