"""Tells when a statement is the earlier one again, with only its value changed.

That is the plainest kind of change, and the cross-encoder often misses it: most sentences that it has seen with
nearly the same words were about another subject.
"""

import re

from cm_core.text import terms, word_overlap
from cm_core.text.changes import words

# What has happened does not end when something like it happens again.
_EVENT = re.compile(
    r"(?i)\b(?:today|yesterday|tonight|was|were|had|spent|paid|bought|took|ran|got|(?:i|we) (?:just )?\w+ed"
    r"|heute|gestern|war|waren|hatte\w*|dauerte\w*)\b"
)
# A number says which thing is meant if it comes this early, as in "Server 2 has" or "Invoice 417 is".
_WORDS_OF_A_NAME = 2
_LEAST_WORDS = 2
_CUES = (words.FROM_NOW, words.REPLACED, words.ADJUSTED)


def has_only_new_value(earlier: str, later: str) -> bool:
    # Lists of fields, such as a bug report's versions, differ in a value without ending each other.
    if "\n" in earlier or words.ADDED.search(later) or _EVENT.search(earlier):
        return False
    earlier_words = _content_words(earlier)
    later_words = _content_words(later)
    if not earlier_words or not later_words:
        return False
    if words.have_other_values(earlier, later):
        return _has_same_subject(earlier, later) and _is_within(later_words, earlier_words, most_lost=1)
    if word_overlap.is_negated(earlier) != word_overlap.is_negated(later):
        return len(later_words) >= _LEAST_WORDS and _is_within(later_words, earlier_words, most_lost=0)
    # Another last word may as well be an addition, unless something tells of a change.
    is_announced = any(cue.search(later) for cue in _CUES)
    has_same_beginning = earlier_words[:-1] == later_words[:-1] and len(earlier_words) >= _LEAST_WORDS
    return is_announced and has_same_beginning and earlier_words[-1] != later_words[-1]


def _content_words(text: str) -> list[tuple[str, ...]]:
    """The stems of its words in their order, without values, negations and words of change."""
    for cue in _CUES:
        text = cue.sub(" ", text)
    content = []
    for word in terms.query_words(text):
        if not words.numbers(word.text) and not words.times(word.text) and not word_overlap.is_negated(word.text):
            content.append(word.stems)
    return content


def _is_within(later: list[tuple[str, ...]], earlier: list[tuple[str, ...]], *, most_lost: int) -> bool:
    """Whether the later has no word of its own, and begins with the same one."""
    return set(later) <= set(earlier) and later[0] == earlier[0] and len(set(earlier) - set(later)) <= most_lost


def _has_same_subject(earlier: str, later: str) -> bool:
    """Whether one value differs, and that is not the one which says what the sentence is about."""
    earlier_values = words.numbers(earlier) | words.times(earlier)
    later_values = words.numbers(later) | words.times(later)
    if len(later_values - earlier_values) != 1:
        return False
    opening = " ".join(earlier.split()[:_WORDS_OF_A_NAME])
    return (words.numbers(opening) | words.times(opening)) <= later_values
