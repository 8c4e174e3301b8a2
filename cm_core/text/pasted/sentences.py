"""Cuts what a person typed into sentences."""

import re
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

# Unlike in a note, a sentence may begin with a small letter here, because people type prompts that way.
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=[?!])\s+|(?<=[。？！])\s*|\n+")
# The first word of a question, in English or German.
_QUESTION_WORD = re.compile(
    r"(?i)(?:(?:what|where|who|how)s?|when|why|which|whom|whose|remind|tell"
    r"|was|wie(?:so|viel\w*)?|we[rmn]|wessen|weshalb|wann|warum|welche\w?|wo(?:her|hin|mit|für|zu|durch|ran|rauf|von)?)\b"
)
CHINESE_MARKS = ("。", "？", "！")


def split(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def is_finished(text: str) -> bool:
    return text.endswith((".", "?", "!", *CHINESE_MARKS))


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def asks(text: str) -> bool:
    """Like `is_question`, also for one that was typed with no question mark."""
    return is_question(text) or bool(_QUESTION_WORD.match(text))


def from_both_ends(items: Sequence[T]) -> list[T]:
    """The first, the last, the second, the last but one, and so on."""
    last = len(items) - 1
    indexes = sorted(range(len(items)), key=lambda index: min(index, last - index))
    return [items[index] for index in indexes]
