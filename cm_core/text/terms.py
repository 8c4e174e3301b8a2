"""Turns text into index terms, and a query into the words to look for.

No language is detected: notes mix them, and are too short to tell. Every word is indexed under its English
and its German stem. An identifier is also indexed as typed, joined and in parts, and scripts without spaces
as single characters and pairs.
"""

import re
import threading
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import Stemmer

from cm_core.text.stopwords import STOP_WORDS

# The scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese. Korean counts too.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
# `\w` leaves out combining marks, which the scripts of India need inside a word.
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
# A run of such a script, an emoji, or a word with the punctuation of an identifier: `--dry-run`, `src/db.py`, `C++`.
_TOKEN = re.compile(
    rf"[{_UNSPACED}]+|[\U0001f300-\U0001faff\u2600-\u27bf]"
    rf"|(?:(?<![\w.-])(?:--|[._]+)(?=[^\W\d]))?{_LETTERS}(?:(?:_+|::|[./'@-]|(?<=\d)[:,](?=\d)){_LETTERS})*"
    r"(?:(?:\+\+|#)(?![^\W\d]))?"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART = re.compile(_LETTERS)
# Where an identifier's parts meet without punctuation: `retry|After`, `HTTP|Server`, `utf|8`.
_PART_BOUNDARY = re.compile(
    r"(?<=[a-zäöü])(?=[A-ZÄÖÜ])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])"
)
_VERSION = re.compile(r"\d+(?:\.\d+)+")
# Where a number meets an exponent, an index or a fraction. Normalised as one, 10⁶ would be 106.
_END_OF_NUMBER = re.compile(r"(?<=[0-9])(?=[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞])")
_MAX_TERM_LENGTH = 100
# Unicode does not take these letters apart into a base and an accent.
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

# How much of a full match the terms of a query's word are. The terms of one kind divide their share among them.
_FULL_SHARE = 1.0
# One stem of the two is most of a match: only the German one takes "Häuser" to "Haus".
_TWO_STEMS_SHARE = 1.4
# An identifier without its punctuation.
_JOINED_SHARE = 0.3
# All the parts of an identifier. Those of one that cannot be joined, such as `3.12`, say less.
_PARTS_SHARE = 0.6
_LOOSE_PARTS_SHARE = 0.3

# A stemmer must not be used by two threads at once.
_stemmers = threading.local()


@dataclass(frozen=True)
class Word:
    """A word of a query. Each term of it that a chunk holds adds its share, up to a full match of 1.

    `stems` are the terms for the word itself, and `meant` those it may be a typo for. They decide how rare it is.
    """

    text: str
    stems: tuple[str, ...]
    shares: tuple[tuple[str, float], ...]
    is_identifier: bool = False
    meant: tuple[str, ...] = ()


def count(text: str) -> tuple[Counter[str], int]:
    """How often each term occurs, and the number of words."""
    tokens = _tokens(text)
    return Counter(chain.from_iterable(map(_index_terms, tokens))), len(tokens)


def query_words(query: str) -> list[Word]:
    """The distinct words of a query. Stop words are left out, unless it has no others."""
    tokens = []
    for token in _tokens(query):
        tokens += _pairs(token)
    meaningful = [token for token in tokens if not _is_stop_word(token, query)]
    words = [_query_word(token) for token in meaningful or tokens]
    words_by_stems = {word.stems: word for word in words}
    return list(words_by_stems.values())


def fold(text: str) -> str:
    """The form in which two spellings count as the same."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def stems(word: str) -> tuple[str, ...]:
    """The English and then the German stem of a word, or one stem if they are the same."""
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", maxCacheSize=0)
        _stemmers.german = Stemmer.Stemmer("german", maxCacheSize=0)
    word = word.casefold()[:_MAX_TERM_LENGTH]
    english = _stemmers.english.stemWord(_unaccented(word))
    german = _unaccented(_stemmers.german.stemWord(word))
    return (english,) if english == german else (english, german)


def as_typed(token: str) -> str:
    """The term for an identifier with its punctuation. No stem starts with "="."""
    return "=" + token.casefold()[:_MAX_TERM_LENGTH]


def _tokens(text: str) -> list[str]:
    soft_hyphen = "\u00ad"
    if not text.isascii():
        text = _END_OF_NUMBER.sub(" ", text)
    plain = unicodedata.normalize("NFKC", text).replace("’", "'").replace(soft_hyphen, "")
    # In Markdown, an identifier may be written `retry\_after`.
    plain = plain.replace("\\_", "_")
    return [token.removesuffix("'s") for token in _TOKEN.findall(plain)]


def _is_stop_word(token: str, query: str) -> bool:
    # In capitals, "IT" and "US" are names, unless the whole query is in capitals.
    is_name = len(token) > 1 and token.isupper() and not query.isupper()
    return token.casefold() in STOP_WORDS and not is_name


def _pairs(token: str) -> list[str]:
    """The overlapping pairs of characters in a script without spaces. Any other token stays whole."""
    if len(token) > 2 and _IS_UNSPACED.match(token):
        return [token[start : start + 2] for start in range(len(token) - 1)]
    return [token]


def _parts(token: str) -> list[str]:
    """`client.retryAfter` has the parts `client`, `retry` and `After`. An emoji has none."""
    parts = []
    for letters in _PART.findall(token):
        parts += _PART_BOUNDARY.split(letters)
    return parts


def _joined_stems(token: str) -> tuple[str, ...]:
    """The stems of the token without its punctuation, in which `retry_after_ms` and `retryAfterMs` meet."""
    # Joined, `3.12` would be the same as `31.2`, and `C++` as `C`.
    if re.search(r"\d\W\d|[#+]$", token):
        return ()
    return stems("".join(_PART.findall(token)))


def _is_punctuated(token: str) -> bool:
    return not _PART.fullmatch(token)


@lru_cache(maxsize=50_000)
def _index_terms(token: str) -> tuple[str, ...]:
    """All the terms under which a token is indexed."""
    if _IS_UNSPACED.match(token):
        characters = tuple(token)
        return characters if len(token) == 1 else (*characters, *_pairs(token))
    parts = _parts(token)
    if not parts:
        return (token,)
    terms = set(_joined_stems(token))
    for part in parts + _PART.findall(token):
        terms.update(stems(part))
    if _is_punctuated(token):
        for identifier in _identifiers_in(token):
            terms.add(as_typed(identifier))
            terms.update(_joined_stems(identifier))
    return tuple(terms)


def _identifiers_in(token: str) -> list[str]:
    """The token, and the shorter identifiers in it.

    `client.retry_after_ms` holds `retry_after_ms`, `src/db.py` holds `db.py`, and `3.12.1` holds `3.12`.
    """
    candidates = {token, token.lstrip("-._"), token.rpartition("/")[2]}
    candidates.update(re.split(r"[./@]|::", token))
    for version in _VERSION.findall(token):
        major, minor, *_ = version.split(".")
        candidates.update([version, f"{major}.{minor}"])
    return [candidate for candidate in candidates if _PART.search(candidate) and _is_punctuated(candidate)]


@lru_cache(maxsize=5000)
def _query_word(token: str) -> Word:
    parts = _parts(token)
    if _IS_UNSPACED.match(token) or not parts:
        return Word(token, stems=(token,), shares=((token, _FULL_SHARE),))
    joined = _joined_stems(token)
    shares: dict[str, float] = {}

    def divide(share: float, terms: tuple[str, ...]) -> None:
        for term in terms:
            shares[term] = shares.get(term, 0) + share / len(terms)

    if _is_punctuated(token):
        whole_terms = (as_typed(token), *joined)
        divide(_FULL_SHARE, (as_typed(token),))
        divide(_JOINED_SHARE, joined)
    else:
        whole_terms = joined
        divide(_FULL_SHARE if len(joined) == 1 else _TWO_STEMS_SHARE, joined)
    is_identifier = len(parts) > 1 or _is_punctuated(token)
    if is_identifier:
        parts_share = _PARTS_SHARE if joined else _LOOSE_PARTS_SHARE
        for part in parts:
            divide(parts_share / len(parts), stems(part))
    return Word(token, whole_terms, tuple(shares.items()), is_identifier)


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    word = word.translate(_STROKED)
    without_accents = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", without_accents) or word
