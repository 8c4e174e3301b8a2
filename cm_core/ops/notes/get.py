"""Reads one note, with what surrounds it."""

from collections.abc import Iterable
from dataclasses import replace

from cm_core.model import relations
from cm_core.model.note import Reference
from cm_core.model.query import is_current, status_on
from cm_core.model.results.conversations import FullMessage
from cm_core.model.results.notes import FullNote
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages, sessions
from cm_core.ops.declaration import operation
from cm_core.ops.graph import neighbors
from cm_core.ops.reader import reading
from cm_core.store.local import usage

_RELATIONS, _RECALLED_WITH = 50, 5


@operation
def get(caller: Caller, id: str) -> FullNote | FullMessage:
    """A note with its first 50 relations, or a message with its neighbours. Notes are also looked up in `global`."""
    if "#" in id:
        return messages.get(caller, id.strip())
    workspace, file = lookup.find(caller, id)
    note = file.note
    usage.record(workspace, [note.id])
    with reading(caller, workspace) as reader:

        def references(ids: Iterable[str | None], *, current: bool = True) -> list[Reference]:
            notes = filter(None, map(reader.note, ids))
            kept = (n for n in notes if not current or (is_current(n, caller.today) and not reader.is_template(n)))
            return [Reference(n.id, n.title) for n in kept]

        if note.type == "checkpoint":
            note = replace(note, content=sessions.with_quotations(reader, note))
        reader.freshen_relations(note.id)
        related = neighbors.most_telling(reader, note.id, _RELATIONS)
        return FullNote(
            **vars(replace(note, status=status_on(note, caller.today))),
            superseded_by=references(reader.related(note.id, relations.SUPERSEDED_BY), current=False),
            relations=related,
            similar=references(other for other, _ in reader.nearest(note.id)),
            recalled_with=references(usage.load(workspace).recalled_with(note.id)[:_RECALLED_WITH]),
            topic=next(iter(references([reader.topic_centre(note.id)])), None),
            needs_regrounding=reader.reason_to_reground(file),
        )
