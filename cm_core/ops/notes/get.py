"""Reads one note, together with its relations and the notes that resemble it."""

from collections.abc import Iterable
from dataclasses import replace

from cm_core.client import protocol
from cm_core.config.deadlines import stretched
from cm_core.model import relations
from cm_core.model.errors import ContextMemoryError, NotFound
from cm_core.model.note import Note, Reference
from cm_core.model.query import is_current, status_on
from cm_core.model.results.conversations import FullMessage
from cm_core.model.results.notes import FullNote
from cm_core.model.results.spaces import SpaceState
from cm_core.model.results.work import Card
from cm_core.model.vocab import RULE_TYPE
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import checkpoints, id_prefixes, messages
from cm_core.ops.declaration import operation
from cm_core.ops.graph import neighbors
from cm_core.ops.project import caveats
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import pairs
from cm_core.ops.rules import reversals
from cm_core.ops.search import filters
from cm_core.ops.thoughts import due
from cm_core.store import dialogue
from cm_core.store.local import usage
from cm_core.store.notefile import NoteFile
from cm_core.text import encoding

_MOST_RELATIONS = 50
_MOST_RECALLED_WITH = 5
_SECONDS_FOR_RIVALS = 0.5


@operation
def get(caller: Caller, id: str) -> FullNote | FullMessage | Card:
    """Return a note with its first 50 relations, a message with those around it, or a conversation's card.

    A note is looked for in the workspace and in `global`. A message's id has the form `<conversation>#<message_id>`.
    Either part can be cut to its first 8 characters or more, if no other begins so.
    """
    if "#" in id:
        return _from_dialogue(caller, id.strip()) or messages.get(caller, id.strip())
    try:
        workspace, file = lookup.find(caller, id)
    except NotFound:
        if card_or_message := _from_dialogue(caller, id.strip()):
            return card_or_message
        raise
    usage.record(workspace, [file.note.id])
    with reading(caller, workspace) as reader:
        return _full_note(reader, file)


def _from_dialogue(caller: Caller, typed: str) -> Card | FullMessage | None:
    workspace = caller.workspace()
    if not workspace.exists:
        return None
    typed = encoding.clean(typed)
    with reading(caller, workspace) as reader:
        conversation = None if "#" in typed else id_prefixes.conversation(reader, typed)
        if conversation:
            card = reader.cards.of(conversation)
            return replace(card, unmerged_branch=caveats.of_card(reader, card).unmerged_branch) if card else None
        message_id = id_prefixes.message_id(reader, typed)
        if message_id is None:
            return None
        message = _with_rivals(caller, messages.get(caller, message_id))
        conclusion_id = _refuting_conclusion(reader, message)
    if conclusion_id and conclusion_id not in message.rivals:
        return replace(message, rivals=[conclusion_id, *message.rivals])
    return message


def _refuting_conclusion(reader: Reader, message: FullMessage) -> str | None:
    """For a guess of an agent's, the id of the message in which its task was concluded."""
    reader.dialogue.refresh([dialogue.stem_of(message.conversation)])
    for task in reader.cards.tasks_of(message.conversation):
        if message.message_id in task.overtaken_ids:
            return f"{message.conversation}#{task.card.message_id}"
    return None


def _with_rivals(caller: Caller, message: FullMessage) -> FullMessage:
    """The rivals of a message are not stored, so only a running daemon can name them."""
    request = protocol.rivals_of_message(
        workspace=message.workspace,
        message_id=message.id,
        wanted=filters.build(caller),
        within=stretched(_SECONDS_FOR_RIVALS),
    )
    try:
        return replace(message, rivals=caller.daemon.ask(request, seconds=2 * _SECONDS_FOR_RIVALS))
    except ContextMemoryError:
        return message


def _full_note(reader: Reader, file: NoteFile) -> FullNote:
    note = replace(file.note, status=status_on(file.note, reader.caller.today))
    if note.type == "checkpoint":
        note = replace(note, content=checkpoints.text_of(reader, note))
    reader.freshen_relations(note.id)
    related = neighbors.most_telling(reader, note.id, _MOST_RELATIONS)
    successors = _visible_notes(reader, reader.related(note.id, relations.SUPERSEDED_BY))
    similar_ids = [other_id for other_id, _ in reader.nearest(note.id)]
    recalled_with_ids = usage.load(reader.workspace).recalled_with(note.id)[:_MOST_RECALLED_WITH]
    topic_centres = _current_references(reader, [reader.topic_centre(note.id)])
    return FullNote(
        **vars(note),
        superseded_by=[Reference(successor.id, successor.title) for successor in successors],
        relations=related,
        similar=_current_references(reader, similar_ids),
        recalled_with=_current_references(reader, recalled_with_ids),
        topic=topic_centres[0] if topic_centres else None,
        needs_regrounding=reader.reason_to_reground(file),
        unsupported=_unsupported(reader, note),
        rivals=_rivals(reader, note),
        present_state=_state_of_space(reader, note) if note.type == "space" else None,
        **vars(reader.caveats(note)),
        **due.fields_of(note),
    )


def _state_of_space(reader: Reader, space: Note) -> SpaceState:
    from cm_core.ops.conversations import space_state

    reader.refresh()
    return space_state.state_of(reader, space)


def _unsupported(reader: Reader, note: Note) -> list[str]:
    if not note.derived:
        return []
    from cm_core.ops.derived import unsupported

    return unsupported.sentences_of(reader, note)


def _rivals(reader: Reader, note: Note) -> list[str]:
    rival_ids = pairs.rivals_of(reader, note.id)
    reversal = reversals.by_reversed_id(reader).get(note.id) if note.type == RULE_TYPE else None
    if reversal and reversal.message_ids[0] not in rival_ids:
        rival_ids.append(reversal.message_ids[0])
    return rival_ids


def _visible_notes(reader: Reader, ids: Iterable[str | None]) -> list[Note]:
    notes = [reader.note(note_id) for note_id in ids]
    return [note for note in notes if note]


def _current_references(reader: Reader, ids: Iterable[str | None]) -> list[Reference]:
    """Returns a reference to each of these notes that is visible, current, and not a template."""
    references = []
    for note in _visible_notes(reader, ids):
        if is_current(note, reader.caller.today) and not reader.is_template(note):
            references.append(Reference(note.id, note.title))
    return references
