"""Puts notes and messages into one order, in which what someone wrote down is not drowned by chatter."""

from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.search.scoring import Found
from cm_core.text import terms

# A note with this share of a message's score is about the same thing. It needs less if it is the later word.
_LATER, _EARLIER, _LEAST = 0.5, 0.8, 0.3
_NOTES_ABOVE = 3
_KEPT_PLACES = 2


def blend(notes: list[Found], messages: list[Found], limit: int) -> list[Found]:
    """Both come best first. A message goes below the best notes on its subject, and its score with it."""
    said: dict[str, Found] = {}
    for message in messages:
        said.setdefault(terms.fold(message.snippet), message)
    messages = list(said.values())[:limit]
    if not notes or not messages:
        return (notes or messages)[:limit]
    kept = [
        note for note in notes[: min(_KEPT_PLACES, limit // 2)] if note.score >= max(_LEAST, _LATER * messages[0].score)
    ]
    for message in messages:
        above = (note.score for note in notes[:_NOTES_ABOVE] if _outranks(note, message))
        message.move("below a note", min([message.score, *above]))
    ranked = sorted([*notes[:limit], *messages], key=lambda each: (-each.score, each.turn is not None))
    if missing := [note for note in kept if note not in ranked[:limit]]:
        last = [each for each in ranked[:limit] if each.turn][-len(missing) :]
        return [each for each in ranked[:limit] if each not in last] + missing
    return ranked[:limit]


def is_later(note: Note, at: str) -> bool:
    return note.updated >= at or note.date > day_of(at)


def _outranks(note: Found, message: Found) -> bool:
    assert message.turn is not None
    share = _LATER if is_later(note.document.note, message.turn.at) else _EARLIER
    return note.score >= max(_LEAST, share * message.score)
