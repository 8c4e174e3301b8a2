"""Compares texts by the words that they use, with no model and no index."""

import heapq
import re
import unicodedata
import zlib

from cm_core.text.stopwords import STOP_WORDS

# How much of a text's start stands for it.
_SAMPLE_LENGTH = 20_000
_SKETCH_SIZE = 8
_WORD_START = 5
# A text gives a line away only if it has more than this share of the line's words.
_REVEALING_SHARE = 0.3
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot|without|nicht|kein\w*|nie|niemals|ohne)\b|n['’]t\b")
# A script without spaces gives a word for each character. This is slow to compile, so `re` does that on first use.
_WORD_OF_ANY_SCRIPT = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
_PLAIN_WORD = r"\w+"
_BEYOND_LATIN_1 = re.compile(r"[^\x00-\xff]")


def words(text: str) -> frozenset[str]:
    """The distinct words in the start of a text."""
    return frozenset(sequence(text[:_SAMPLE_LENGTH]))


def keyword_starts(text: str, ignored: frozenset[str] = frozenset()) -> set[str]:
    """The first letters of each word that is no stop word, so that another ending makes no new word."""
    return {word[:_WORD_START] for word in words(text) - STOP_WORDS - ignored}


def sequence(text: str) -> list[str]:
    """All the words of a text in order, in lower case."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    word = _WORD_OF_ANY_SCRIPT if _BEYOND_LATIN_1.search(folded) else _PLAIN_WORD
    return re.findall(word, folded)


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """How alike two sets of words are, from 0 to 1. One changed word in a sentence of five leaves 0.8."""
    first_keywords = first - STOP_WORDS
    second_keywords = second - STOP_WORDS
    if not first_keywords and not second_keywords:
        return _dice(first, second)
    # "The build is slow" and "The coffee is cold" share half of their words, but only stop words.
    return min(_dice(first, second), 2 * _dice(first_keywords, second_keywords))


def share_kept(earlier: str, later: str) -> float:
    """How many of a text's keywords another one has too, from 0 to 1."""
    keywords = _keywords(words(earlier))
    if not keywords:
        return 1.0
    return len(keywords.intersection(sequence(later))) / len(keywords)


def gives_away(text: str, hidden: str, known: str) -> bool:
    """Whether a text has a good part of a hidden line's keywords, and more of them than the `known` text has."""
    for line in hidden.splitlines():
        if sequence(line) and share_kept(line, text) > max(share_kept(line, known), _REVEALING_SHARE):
            return True
    return False


def lines_kept(earlier: str, later: str) -> float:
    """How many of a text's lines stand in another one too, from 0 to 1."""
    lines = {line.strip() for line in earlier.splitlines() if line.strip()}
    if not lines:
        return 1.0
    # Looking a whole line up is far quicker than searching the text for it.
    later_lines = {line.strip() for line in later.splitlines()}
    kept = [line for line in lines if line in later_lines or line in later]
    return len(kept) / len(lines)


def opposition(first: str, second: str) -> str | None:
    """What could make two texts that are nearly the same say opposite things."""
    first_numbers = set(_NUMBER.findall(first))
    second_numbers = set(_NUMBER.findall(second))
    only_in_first = first_numbers - second_numbers
    only_in_second = second_numbers - first_numbers
    if only_in_first and only_in_second:
        return f"{min(only_in_first)} against {min(only_in_second)}"
    if len(_NEGATION.findall(first)) != len(_NEGATION.findall(second)):
        return "a negation"
    return None


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def without_negation(text: str) -> str:
    return _NEGATION.sub("", text)


def sketch(text_words: frozenset[str]) -> list[str]:
    """A few hashes, of which texts with nearly the same words share most."""
    hashes = (zlib.crc32(word.encode()) for word in _keywords(text_words))
    return [f"word:{number:x}" for number in heapq.nsmallest(_SKETCH_SIZE, hashes)]


def _keywords(text_words: frozenset[str]) -> frozenset[str]:
    """The words without stop words, or all of them if there are no others."""
    return (text_words - STOP_WORDS) or text_words


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    """The Dice coefficient: the share of all words that are in both sets."""
    return 2 * len(first & second) / max(len(first) + len(second), 1)
