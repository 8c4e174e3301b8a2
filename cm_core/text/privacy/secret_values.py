"""Judges whether a value looks like a secret, or like a word, a placeholder or code."""

import re
from functools import cache

from cm_core.text.privacy import secret_rules
from cm_core.text.privacy.secret_rules import Evidence

# Below this length, a value is more often a word than a secret.
MIN_LENGTH = 6
# How many characters of a value are judged.
_SAMPLE_LENGTH = 300

# What password policies ask for.
_MIN_MIXED_LENGTH = 8
_CHARACTER_CLASSES = ("[a-z]", "[A-Z]", r"\d", "[!@#$%^&*]")
_MIN_CHARACTER_CLASSES = 3

# A random value has this length, and this many of its characters stand in long runs of letters and digits.
_MIN_RANDOM_LENGTH = 16
_MIN_RUN_CHARACTERS = 12
# Cut wherever the kind of character changes, those runs fall into many short pieces, of which few are words.
_MIN_PIECES = 4
_MAX_MEAN_PIECE_LENGTH = 6
_MAX_SHARE_IN_WORDS = 0.55
_MIN_WORD_LENGTH = 3
_PRONOUNCEABLE = r"(?:[^aeiouy\d]{0,3}[aeiouy]{1,2}+)++[^aeiouy\d]{0,3}"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern when it is first needed. Most texts need few of them."""
    return re.compile(pattern)


def fits(pattern: str, value: str) -> bool:
    """Whether the whole of the value matches, as far as it is judged."""
    return bool(compiled(pattern).fullmatch(value[:_SAMPLE_LENGTH]))


def shows(value: str, evidence: Evidence) -> bool:
    """Whether the value shows this much evidence of being a secret. `secret_rules` explains the levels."""
    if evidence == "format":
        return True
    if not value or "[REDACTED:" in value:
        return False
    value = value[:_SAMPLE_LENGTH]
    if _is_stand_in(value):
        return False
    if evidence == "literal":
        return True
    if fits(secret_rules.CODE, value) and not _looks_random(value):
        return False
    if evidence == "unusual":
        return any(_is_unusual(word) for word in value.split())
    return _looks_random(value) or (evidence == "mixed" and _is_mixed(value))


def _is_stand_in(value: str) -> bool:
    """Whether it is a placeholder, a description or a pointer to where the secret is kept."""
    for pattern in (secret_rules.PLACEHOLDER, secret_rules.DESCRIPTION, secret_rules.POINTER):
        if fits(pattern, value):
            return True
    if not fits(secret_rules.PATH, value):
        return False
    # Base64 can start with a slash too.
    is_base64 = "." not in value and _looks_random(value.replace("/", ""))
    return not is_base64


def _is_unusual(word: str) -> bool:
    """Tells `hunter22` from `required`, `SHA-256` and `2026-01-31`."""
    if len(word) < MIN_LENGTH:
        return False
    if fits(secret_rules.NUMBER, word):
        # Digits alone may be a PIN. With punctuation they are a date, a version or an amount.
        return word.isdigit()
    without_terms = compiled(secret_rules.TERM).sub("", word)
    has_digit_or_symbol = compiled(r"\d|[!@#$%^&]\w|[@#$%^&]\Z").search(without_terms)
    return bool(has_digit_or_symbol) or _looks_random(word)


def _is_mixed(value: str) -> bool:
    """Whether it is one word with the mix of characters that password policies ask for."""
    if len(value) < _MIN_MIXED_LENGTH or compiled(r"[ _.-]").search(value):
        return False
    classes = [pattern for pattern in _CHARACTER_CLASSES if compiled(pattern).search(value)]
    return len(classes) >= _MIN_CHARACTER_CLASSES and _is_unusual(value)


def _looks_random(value: str) -> bool:
    """Generated text switches between digits, upper and lower case every few characters, and holds few words."""
    if len(value) < _MIN_RANDOM_LENGTH:
        return False
    runs = compiled(r"[A-Za-z0-9+]{8,}").findall(value)
    in_runs = "".join(runs)
    if len(in_runs) < max(_MIN_RUN_CHARACTERS, len(value) / 2):
        return False
    is_prose_or_code = compiled(r"[ (\[]|[a-z]{4}=\w").search(value)
    if is_prose_or_code:
        return False
    if fits(r"[0-9a-f]{16,}|[0-9A-F]{16,}", in_runs):
        return not in_runs.isdigit()
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(" ".join(runs))
    if len(pieces) < _MIN_PIECES or len(in_runs) > _MAX_MEAN_PIECE_LENGTH * len(pieces):
        return False
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return in_words < _MAX_SHARE_IN_WORDS * len(in_runs)


def _is_word(piece: str) -> bool:
    return len(piece) >= _MIN_WORD_LENGTH and fits(_PRONOUNCEABLE, piece.lower())
