"""Turns the wording of two statements into numbers.

The cross-encoder sees well whether two statements are about the same property of the same thing. It hardly sees that
a number differs, or that a word tells of a change. After a change here, train the adapter again.
"""

import math
import re

from cm_core.text import terms, word_overlap
from cm_core.text.changes import words

# A word with a capital that follows none of ".!?:", or one with a capital, digit or dot inside. German nouns count too.
_NAME = re.compile(r"(?<=[^.!?:] )[A-ZÄÖÜ]\w+|\b[^\W\d]\w*(?:[A-Z\d_]|\.\w)\w*")
_GERMAN = re.compile(r"(?i)[äöüß]|\b(?:der|die|das|und|ist|wir|ich|nicht|mit|auf|für|wird|ein|eine|im|den|von|bei)\b")


def of(earlier: str, later: str) -> list[float]:
    signs = []
    for cue in (words.FROM_NOW, words.REPLACED, words.ADJUSTED, words.ENDED, words.ADDED, words.EXCLUSIVE):
        signs.append(_flag(cue.search(later) and not cue.search(earlier)))
    signs += _comparison(words.numbers(earlier), words.numbers(later))
    signs += _comparison(words.times(earlier), words.times(later))
    signs += _comparison(_names(earlier), _names(later))
    signs.append(_flag(word_overlap.is_negated(earlier) and not word_overlap.is_negated(later)))
    signs.append(_flag(word_overlap.is_negated(later) and not word_overlap.is_negated(earlier)))
    signs += _shared_words(earlier, later)
    signs += _shared_words(later, earlier)
    signs.append(math.log((len(later) + 1) / (len(earlier) + 1)))
    return signs


def _comparison(earlier: set[str], later: set[str]) -> list[float]:
    """Whether the values differ, are the same, have grown, or are named by only one of the two."""
    return [
        _flag(earlier - later and later - earlier),
        _flag(earlier and earlier == later),
        _flag(earlier and earlier < later),
        _flag(earlier and not later),
        _flag(later and not earlier),
    ]


def _names(text: str) -> set[str]:
    """Empty for a German text, in which every noun looks like a name."""
    if _GERMAN.search(text):
        return set()
    return {name.lower() for name in _NAME.findall(text)}


def _shared_words(text: str, other: str) -> list[float]:
    """How much of a text's words the other has: of all, and of its first and its last, the subject and the value."""
    other_terms, _ = terms.count(other)
    are_shared = [_flag(other_terms.keys() & word.stems) for word in terms.query_words(text)] or [0.0]
    return [sum(are_shared) / len(are_shared), are_shared[0], are_shared[-1]]


def _flag(condition: object) -> float:
    return 1.0 if condition else 0.0
