"""Runs the patterns of the finders quickly. They are kept as strings, so that only those a text needs get compiled.

A pattern is tried wherever one of its clues stands. To keep that linear, a repeat that can run over the next clue
and then fail has a bound.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# How many characters around a match are read.
CONTEXT_LENGTH = 80

# Every name or heading of a secret has one of these, in a text that `fold` has treated.
CLUES = (
    "pass",
    "pw",
    "kennw",
    "secret",
    "geheim",
    "token",
    "key",
    "schl",
    "auth",
    "psk",
    "cred",
    "otp",
    "pin",
    "puk",
    "zugang",
)

# The backslash is for JSON inside a JSON string, which is how tool output is often captured.
QUOTED = r"(?P<quote>\\?[\"']|`{1,3}+)(?P<quoted>(?:(?!(?P=quote))(?:\\.|.))*+)(?P=quote)"
# It ends at the next field of a query or a connection string, at a tag and at an escaped line break.
BARE = r"(?P<bare>(?:(?![;&,]\w{1,40}(?: \w{1,20})?=|</|<br|<private|\\[nr\"])[^\s\"'`]|(?<=\w)['`](?=\w\w))++)"
VALUE = rf"(?:{QUOTED}|{BARE})"


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def password_at(start: int, value: str) -> Secret:
    return Secret("password", start, start + len(value))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern when it is first needed. Most texts need few of them."""
    return re.compile(pattern)


def fold(text: str) -> str:
    """The text in which clues are looked for. Unlike `str.lower`, this keeps every character at its offset."""
    return text.encode("ascii", "replace").lower().decode()


def matches(pattern: str, clues: tuple[str, ...], text: str, folded: str) -> Iterator[re.Match[str]]:
    """Tries the pattern only at its clues: `str.find` is many times faster than a regular expression."""
    for clue in clues:
        position = folded.find(clue)
        while position >= 0:
            if match := compiled(pattern).match(text, position):
                yield match
                # A value may hold the next label, as in `auth: password=X`. Rereading all of it would be quadratic.
                position = max(position, match.end() - CONTEXT_LENGTH)
            position = folded.find(clue, position + 1)


def text_before(match: re.Match[str], length: int = CONTEXT_LENGTH) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def value_in(match: re.Match[str]) -> tuple[int, str]:
    """Where the value starts, and the value without the punctuation of the text around it."""
    group = match.lastgroup or 0
    value = match[group]
    if group == "bare":
        value = value.rstrip(".,;:|\\").removesuffix("**")
        # A closing bracket belongs to the value only if that has an opening one.
        if value.endswith((")", "]", "}")) and not compiled(r"[(\[{]").search(value):
            value = value.rstrip(".,;)]}")
    return match.start(group), value
