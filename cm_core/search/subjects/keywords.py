"""The words of a text that can name a subject."""

import re
from functools import cache
from pathlib import Path

from cm_core.text import terms
from cm_core.text.stopwords import STOP_WORDS

# Letters and digits, also with an apostrophe between them.
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")

# Small talk, and what is said about any subject or any coding task.
_EVERYDAY_WORDS = Path(__file__).with_name("everyday_words.txt")
_LEAST_LETTERS = 3
_MOST_LETTERS = 30
_COMPARED_LETTERS = 5


def of(text: str) -> list[str]:
    """The keywords of a text in order, each as the start of its stem."""
    return [start_of(stem) for word in WORD.findall(text) if (stem := stem_of(word))]


def start_of(stem: str) -> str:
    """The part of a stem by which keywords are compared. So a German compound meets its first part."""
    return stem[:_COMPARED_LETTERS]


def stem_of(word: str) -> str | None:
    """The stem of a keyword. None for any other word."""
    folded = word.casefold().replace("’", "'").removesuffix("'s")
    is_long_enough = len(folded) >= _LEAST_LETTERS or (len(folded) > 1 and word.isupper())
    if not is_long_enough or len(folded) > _MOST_LETTERS or "'" in folded or folded[0].isdigit():
        return None
    if folded in STOP_WORDS or folded in _everyday_words():
        return None
    # The word's language is not known, so it loses the endings of both.
    return terms.stems(terms.stems(folded)[0])[-1]


@cache
def _everyday_words() -> frozenset[str]:
    return frozenset(_EVERYDAY_WORDS.read_text(encoding="utf-8").casefold().split())
