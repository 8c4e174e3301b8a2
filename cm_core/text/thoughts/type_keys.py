"""The header keys that say whose word a thought's type is.

    type: task
    guessed_type: task
    typed_by: wording

The guess is repeated under its own key, so that changing `type` by hand is enough to end the guessing.
"""

from collections.abc import Mapping
from typing import Any

from cm_core.model import vocab
from cm_core.model.note import Note
from cm_core.text.markdown.header import Value

TYPES = ("thought", "task", "idea", "reference", "date", "person")

GUESSED_TYPE = "guessed_type"
TYPED_BY = "typed_by"

WORDING = "wording"
EMBEDDER = "embedder"
ENRICHER = "enricher"
# Each overrules those before it.
_GUESSERS = (WORDING, EMBEDDER, ENRICHER)

_PREFIXES = tuple(f"{vocab.id_prefix(name)}-" for name in TYPES)
# A longer note is no loose thought, and says little about how those are to be sorted.
_LONGEST_EXAMPLE = 600


def guess(type_name: str, guesser: str) -> dict[str, Value]:
    return {"type": type_name, GUESSED_TYPE: type_name, TYPED_BY: guesser}


def decision(type_name: str, *, is_agent: bool) -> dict[str, Value]:
    return {"type": type_name, GUESSED_TYPE: None, TYPED_BY: "agent" if is_agent else "person"}


def guesser(note: Note) -> str | None:
    """What has guessed the note's type. None if it is no guess, or no longer one."""
    return _guesser(note.type, note.properties)


def authority(header: Mapping[str, Any]) -> int:
    """Of two versions of a header, the type of the one with the higher number counts."""
    who = _guesser(header.get("cm_type") or header.get("type"), header)
    return _GUESSERS.index(who) if who else len(_GUESSERS)


def is_guess(header: Mapping[str, Any]) -> bool:
    return authority(header) < len(_GUESSERS)


def is_correction(note: Note) -> bool:
    """Whether someone has set the type of a thought, so that similar ones should get it too."""
    if guesser(note) or not _may_be_guessed(note.type):
        return False
    if GUESSED_TYPE in note.properties or TYPED_BY in note.properties:
        return True
    # An id begins with the type that its note was saved with.
    was_retyped = note.id.startswith(_PREFIXES) and not note.id.startswith(f"{vocab.id_prefix(note.type)}-")
    return was_retyped and "enriched_by" not in note.properties and len(note.content) <= _LONGEST_EXAMPLE


def _guesser(type_name: object, properties: Mapping[str, Any]) -> str | None:
    who = properties.get(TYPED_BY)
    is_guessed = who in _GUESSERS and properties.get(GUESSED_TYPE) == type_name
    return str(who) if is_guessed else None


def _may_be_guessed(type_name: str) -> bool:
    """No guess may make a rule, an entity or something that needs sources."""
    return type_name not in (vocab.RULE_TYPE, "entity") and not vocab.type_named(type_name).is_layer
