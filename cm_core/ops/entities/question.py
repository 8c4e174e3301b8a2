"""What the inbox asks about a name that recurs, and what accepting it does."""

from collections.abc import Iterator
from functools import partial

from cm_core.config.home import short_hash
from cm_core.model.results.review import InboxItem, InboxStatement
from cm_core.ops.caller import Caller
from cm_core.ops.entities.proposals import ENTITY, Proposal, open_proposals
from cm_core.ops.notes import add
from cm_core.ops.reader import Reader, reading_in
from cm_core.ops.review.questions import Question
from cm_core.store import note_ids
from cm_core.store.catalog import rows
from cm_core.store.change import Change
from cm_core.text import passages
from cm_core.text.markdown import shown
from cm_core.text.markdown.header import Value
from cm_core.text.plural import counted

_NOTES_SHOWN = 3
_CHARACTERS_SHOWN = 200


def about_names(reader: Reader, only: str | None = None) -> Iterator[Question]:
    for proposal in open_proposals(reader):
        item_id, *other_ids = proposal.item_ids
        if only in (None, item_id):
            item = _item(reader, proposal)
            yield Question(item=item, notes=item.ids, accept=partial(_create, proposal), other_ids=other_ids)


def _item(reader: Reader, proposal: Proposal) -> InboxItem:
    described = f'"{proposal.name}" ({proposal.label})'
    if proposal.aliases:
        described += ", also " + ", ".join(f'"{alias}"' for alias in proposal.aliases) + ","
    notes = counted(len(proposal.notes), "note")
    text = f"An entity? {described} is in {notes}"
    effect = f"{described} becomes an entity, and is linked to {notes}."
    if proposal.is_private:
        caution = "Only private notes have that name, so the entity will be private."
        text = f"{text}. {caution}"
        effect = f"{effect} {caution}"
    all_names = " ".join([proposal.name, *proposal.aliases])
    statements = []
    for note in reader.read(proposal.notes[-_NOTES_SHOWN:]):
        passage = passages.closest(shown.of(note.content).strip() or note.title, all_names, _CHARACTERS_SHOWN)
        statements.append(InboxStatement(note.id, note.date, passage))
    return InboxItem(
        id=proposal.item_ids[0],
        kind=ENTITY,
        ids=[note.id for note in proposal.notes],
        text=text,
        statements=statements,
        effect=effect,
        # A further mention changes nothing of what is asked.
        revision=short_hash(f"{described} {proposal.is_private}"),
    )


def _create(proposal: Proposal, caller: Caller, change: Change) -> str:
    header: dict[str, Value] = {
        # As with `entity`, two machines that both accept make one note.
        "id": note_ids.stable_id("ent", rows.entity_mark(proposal.label, proposal.name)),
        "title": proposal.name,
        "type": "entity",
        "label": proposal.label,
        "aliases": proposal.aliases or None,
        "private": proposal.is_private or None,
    }
    entity_id = add.create(caller, change, header, "").note.id
    reading_in(caller, change).names.add_mentions(entity_id, [note.id for note in proposal.notes])
    return entity_id
