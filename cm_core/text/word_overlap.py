"""Compares texts by the words that they use, with no model and no index."""

import heapq
import re
import unicodedata
import zlib

from cm_core.text.stopwords import STOP_WORDS

_READ = 20_000
_SKETCH = 8
_TELLING_SHARE = 0.3
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot|without|nicht|kein\w*|nie|niemals|ohne)\b|n['’]t\b")
# A script without spaces gives a word for each character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")


def words(text: str) -> frozenset[str]:
    return frozenset(sequence(text[:_READ]))


def sequence(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """From 0 to 1. One changed word in a sentence of five leaves 0.8."""
    telling = (first - STOP_WORDS, second - STOP_WORDS)
    if not any(telling):
        return _dice(first, second)
    # "The build is slow" and "The coffee is cold" share half of their words, and none that tells.
    return min(_dice(first, second), 2 * _dice(*telling))


def share_kept(earlier: str, later: str) -> float:
    """From 0 to 1: how many of a text's telling words another one has too."""
    wanted = words(earlier) - STOP_WORDS or words(earlier)
    return len(wanted & set(sequence(later))) / len(wanted) if wanted else 1.0


def gives_away(text: str, hidden: str, known: str) -> bool:
    """Whether a text has more of a hidden line's telling words than the `known` one has, and a good part of them."""
    lines = (line for line in hidden.splitlines() if sequence(line))
    return any(share_kept(line, text) > max(share_kept(line, known), _TELLING_SHARE) for line in lines)


def lines_kept(earlier: str, later: str) -> float:
    """From 0 to 1: how many of a text's lines stand in another one too."""
    lines = {line.strip() for line in earlier.splitlines()} - {""}
    whole = {line.strip() for line in later.splitlines()}
    return sum(line in whole or line in later for line in lines) / len(lines) if lines else 1.0


def opposition(first: str, second: str) -> str | None:
    """What could make two texts that are nearly the same say opposite things."""
    numbers = [set(_NUMBER.findall(text)) for text in (first, second)]
    if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
        return f"{min(numbers[0] - numbers[1])} against {min(numbers[1] - numbers[0])}"
    return "a negation" if len(_NEGATION.findall(first)) != len(_NEGATION.findall(second)) else None


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def sketch(of: frozenset[str]) -> list[str]:
    """A few hashes, of which texts with nearly the same words share most."""
    hashes = (zlib.crc32(word.encode()) for word in of - STOP_WORDS or of)
    return [f"word:{number:x}" for number in heapq.nsmallest(_SKETCH, hashes)]


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / max(len(first) + len(second), 1)
