"""Puts notes and messages into one order, in which what someone wrote down is not drowned by chatter."""

from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.search.scored import Scored
from cm_core.text import terms

# A note with this share of a message's score counts as being about the same thing, and goes above it.
# It needs less if it is later than the message, because it may then be a correction.
_SHARE_FOR_EARLIER_NOTE = 0.8
_SHARE_FOR_LATER_NOTE = 0.5
# A note below this score is too weak a match to be preferred to any message.
_LEAST_NOTE_SCORE = 0.3
# Only this many of the best notes can go above a message that way.
_NOTES_ABOVE_MESSAGES = 3
# This many of the best notes stay in the list however many messages score higher, but they take at most half of it.
_RESERVED_PLACES = 2


def blend(notes: list[Scored], messages: list[Scored], limit: int) -> list[Scored]:
    """Merges two lists that have the best first. A message goes below the best notes on its subject."""
    messages = _first_without_repeats(messages, limit)
    if not notes or not messages:
        return (notes or messages)[:limit]
    reserved = _notes_with_reserved_place(notes, messages[0], limit)
    for message in messages:
        _lower_to_notes(message, notes[:_NOTES_ABOVE_MESSAGES])
    # At equal scores, the note comes first.
    ranked = sorted(notes[:limit] + messages, key=lambda result: (-result.score, result.turn is not None))
    return _make_room(ranked[:limit], reserved)


def is_later(note: Note, at: str) -> bool:
    """Whether the note was changed at or after this moment, or is dated on a later day."""
    return note.updated >= at or note.date > day_of(at)


def _first_without_repeats(messages: list[Scored], limit: int) -> list[Scored]:
    """Of the messages that show the same text, only the first counts."""
    by_text: dict[str, Scored] = {}
    for message in messages:
        by_text.setdefault(terms.fold(message.excerpt.snippet), message)
        if len(by_text) == limit:
            break
    return list(by_text.values())


def _notes_with_reserved_place(notes: list[Scored], best_message: Scored, limit: int) -> list[Scored]:
    places = min(_RESERVED_PLACES, limit // 2)
    least_score = max(_LEAST_NOTE_SCORE, _SHARE_FOR_LATER_NOTE * best_message.score)
    return [note for note in notes[:places] if note.score >= least_score]


def _lower_to_notes(message: Scored, notes: list[Scored]) -> None:
    """Lowers a message's score to that of the notes which belong above it, so that scores fall down the list."""
    scores_above = [note.score for note in notes if _belongs_above(note, message)]
    message.move("below a note", min([message.score, *scores_above]))


def _belongs_above(note: Scored, message: Scored) -> bool:
    assert message.turn is not None
    share = _SHARE_FOR_LATER_NOTE if is_later(note.document.note, message.turn.at) else _SHARE_FOR_EARLIER_NOTE
    return note.score >= max(_LEAST_NOTE_SCORE, share * message.score)


def _make_room(ranked: list[Scored], reserved: list[Scored]) -> list[Scored]:
    """Drops the last messages for those of the reserved notes that are not in the list."""
    missing = [note for note in reserved if note not in ranked]
    if not missing:
        return ranked
    messages = [result for result in ranked if result.turn]
    dropped = messages[-len(missing) :]
    return [result for result in ranked if result not in dropped] + missing
