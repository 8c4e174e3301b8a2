"""Lists the notes that changed last."""

from collections.abc import Iterable
from itertools import islice

from cm_core.model.note import Note
from cm_core.model.query import hit_of
from cm_core.model.results.search import Hits
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import drafts
from cm_core.ops.reader import reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day, Names
from cm_core.text import naming

_OPENING = 200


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
    """The workspace's notes, the most recently `changed` first, or the most recently `created`."""
    wanted, most = filters.build(caller, type, tag, since, until, all), filters.checked_limit(limit)
    if not (workspace := caller.workspace()).exists:
        return Hits([], [])
    with reading(caller, workspace, refresh=True) as reader:
        listed: Iterable[Note] = (
            note for note in reader.notes() if wanted.admits(note) and not reader.is_template(note)
        )
        if drafts.choice("order", order, ("changed", "created")) == "created":
            listed = sorted(listed, key=lambda note: note.created, reverse=True)
        notes = reader.read(islice(listed, most))
        return Hits(
            [
                hit_of(note, caller.today, naming.shorten(" ".join(note.content[:2000].split()), _OPENING))
                for note in notes
            ],
            [],
        )
