"""Notices a derived text that says little for its length."""

import re

from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

_FILLER = re.compile(
    r"(?i)\b(?:it(?: is|'s) (?:\w+ )?(?:important|worth|interesting)|it should be noted|needless to say"
    r"|as (?:\w+ )?mentioned|at the end of the day|in (?:general|summary|conclusion|other words)"
    r"|basically|essentially|actually|generally|really|very"
    r"|(?:kind|sort) of|as a matter of fact|all things considered|es ist wichtig|im (?:grunde|prinzip|allgemeinen)"
    r"|wie (?:bereits|schon) (?:gesagt|erwähnt)|grundsätzlich|eigentlich|sozusagen|letztendlich|quasi)\b"
)

# A shorter text is never padded.
_MIN_WORDS_FOR_PADDING = 15
# A text is padded if it has this many filler phrases, and at least one in this many words.
_MIN_FILLERS = 3
_WORDS_PER_FILLER = 20
# Or if, in stretches of this many words, less than this share are new and no stop words.
_STRETCH_WORDS = 80
_MIN_DENSITY = 0.3
# Up to this many words, a text may be any multiple of its sources' length.
_SHORT_TEXT_WORDS = 40


def reason(text: str, sources: str) -> str | None:
    """Why the text says little for its length, if it does."""
    words = word_overlap.sequence(text)
    if len(words) < _MIN_WORDS_FOR_PADDING:
        return None
    fillers = _FILLER.findall(text)
    if len(fillers) >= max(_MIN_FILLERS, len(words) / _WORDS_PER_FILLER):
        return f'it has {len(fillers)} filler phrases, such as "{fillers[0]}"'
    density = _density(words)
    if density < _MIN_DENSITY:
        return f"only {density:.0%} of its words add something"
    if len(words) > max(_SHORT_TEXT_WORDS, 2 * len(sources.split())):
        return "it is more than twice as long as its sources"
    return None


def _density(words: list[str]) -> float:
    """The share of words that add something. A long text repeats words by nature, so it counts stretch by stretch."""
    new_words = 0
    for start in range(0, len(words), _STRETCH_WORDS):
        new_words += len(set(words[start : start + _STRETCH_WORDS]) - STOP_WORDS)
    return new_words / len(words)
