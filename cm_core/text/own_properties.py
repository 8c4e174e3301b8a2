"""Tells the properties that say something about a note's subject from those that only keep our records.

The latter are much the same in every note that has them. Read as text, they would make all those notes look alike.
"""

from typing import Any

from cm_core.model import threads, vocab
from cm_core.model.note import Note
from cm_core.text.thoughts import schedule, type_keys

_BOOKKEEPING = (
    vocab.BRANCH_KEY,
    vocab.COMMIT_KEY,
    threads.ALSO_COVERS,
    type_keys.GUESSED_TYPE,
    type_keys.TYPED_BY,
    schedule.SAID_AT,
    "enriched_by",
    "distilled_by",
    "distilled_in_background",
)
# People use these keys in notes of their own too.
_OF_SCHEDULE = (schedule.DUE, schedule.DUE_TIME, schedule.DONE)


def of(note: Note) -> dict[str, Any]:
    """Those that are indexed and compared, can be an answer or evidence, and are sent to a provider."""
    left_out = set(_BOOKKEEPING)
    if schedule.SAID_AT in note.properties or type_keys.TYPED_BY in note.properties:
        left_out.update(_OF_SCHEDULE)
    elif note.type in schedule.TYPES and note.properties.get(schedule.DONE) in ("true", "false"):
        left_out.add(schedule.DONE)
    return {name: value for name, value in note.properties.items() if name not in left_out}
