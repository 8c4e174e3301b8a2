"""Turns a derived note's sources into the statements that the NLI model reads."""

import re
from dataclasses import dataclass

from cm_core.text import sentences
from cm_core.text.fidelity import wording

# The model does not know that "I" is whoever stands before the colon.
_FIRST_PERSON = {
    r"\bI['’]m\b|\bI am\b": "{name} is",
    r"\bI['’]ve\b": "{name} has",
    r"\bI['’]ll\b": "{name} will",
    r"\bI['’]d\b": "{name} would",
    r"\b[Mm]y\b": "{name}'s",
    r"\b(?:I|me|[Ii]ch|mich|mir)\b": "{name}",
    r"\b[Mm]ein(?:e[mnrs]?)?\b": "{name}s",
}
_ENGLISH_ROLES = {"user": "the user", "human": "the user", "assistant": "the assistant"}
_GERMAN_ROLES = {"user": "der Nutzer", "human": "der Nutzer", "assistant": "der Assistent"}
_LIST_MARK = re.compile(r"^(?:[-*+>]|#{1,6})\s+")
_SOURCE_CHARACTERS = 20_000


@dataclass(frozen=True)
class Source:
    text: str
    # Empty for a note.
    speaker: str = ""


@dataclass(frozen=True)
class Statement:
    """One sentence of a source."""

    text: str
    speaker: str
    # The position of its source among the sources.
    source: int


def statements(sources: list[Source]) -> list[Statement]:
    roles = _GERMAN_ROLES if wording.is_german(" ".join(source.text for source in sources)) else _ENGLISH_ROLES
    found = []
    for position, source in enumerate(sources):
        name = roles.get(source.speaker.lower(), source.speaker)
        for sentence in sentences.split(source.text[:_SOURCE_CHARACTERS]):
            text = tidy(sentence)
            found.append(Statement(_in_third_person(text, name) if name else text, name, position))
    return found


def tidy(sentence: str) -> str:
    """The sentence in one line, without the mark of a list or a heading, and with a full stop."""
    text = _LIST_MARK.sub("", " ".join(sentence.split()))
    return f"{text}." if text[-1:].isalnum() else text


def as_premise(chosen: list[Statement]) -> str:
    """Joins statements, and names each speaker once."""
    pieces = []
    previous_source = None
    for statement in chosen:
        is_new_speaker = statement.speaker and statement.source != previous_source
        pieces.append(f"{statement.speaker}: {statement.text}" if is_new_speaker else statement.text)
        previous_source = statement.source
    return " ".join(pieces)


def _in_third_person(text: str, name: str) -> str:
    for pattern, replacement in _FIRST_PERSON.items():
        # A backslash in a speaker's name must stay one.
        text = re.sub(pattern, replacement.format(name=name).replace("\\", r"\\"), text)
    return text
