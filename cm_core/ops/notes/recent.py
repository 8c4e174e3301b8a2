"""Lists the notes that changed last."""

from collections.abc import Iterable, Iterator
from itertools import islice

from cm_core.model.note import Note
from cm_core.model.query import Filter, hit_of
from cm_core.model.results.search import Hit, Hits
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import drafts
from cm_core.ops.project import caveats
from cm_core.ops.reader import Reader, reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day, Names
from cm_core.ops.thoughts import due
from cm_core.text import naming
from cm_core.text.markdown import shown

_SNIPPET_CHARACTERS = 200


@operation
def recent(
    caller: Caller,
    *,
    limit: int = 10,
    type: Names = None,
    tag: Names = None,
    since: Day = None,
    until: Day = None,
    all: bool = False,
    order: str = "changed",
) -> Hits:
    """List the workspace's notes, the newest first. `order` says which time counts: `changed` or `created`."""
    note_filter = filters.build(caller, types=type, tags=tag, since=since, until=until, include_ended=all)
    limit = filters.checked_limit(limit)
    workspace = caller.workspace()
    if not workspace.exists:
        return Hits([], [])
    with reading(caller, workspace, refresh=True) as reader:
        notes: Iterable[Note] = _matching_notes(reader, note_filter)
        if drafts.choice("order", order, ("changed", "created")) == "created":
            notes = sorted(notes, key=lambda note: note.created, reverse=True)
        newest = reader.read(islice(notes, limit))
        hits = caveats.on_hits(reader, [_hit(reader, note) for note in newest])
    return Hits(due.on_hits(caller, hits), [])


def _hit(reader: Reader, note: Note) -> Hit:
    """A space with no text of its own says how things stand in it."""
    if note.type != "space" or note.content.strip():
        return listed_hit(note, reader.caller.today)
    from cm_core.ops.conversations import space_state

    return hit_of(note, reader.caller.today, space_state.in_one_line(space_state.state_of(reader, note)))


def _matching_notes(reader: Reader, note_filter: Filter) -> Iterator[Note]:
    for note in reader.notes():
        if note_filter.admits(note) and not reader.is_template(note):
            yield note


def listed_hit(note: Note, today: str) -> Hit:
    """Returns the hit for a note that no query has found. Its snippet is how the note begins."""
    return hit_of(note, today, naming.opening_line(shown.of(note.content), _SNIPPET_CHARACTERS))
