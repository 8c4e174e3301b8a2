"""Finds, among the terms that an index has, those that a word of a query may also mean."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cm_core.text import terms
from cm_core.text.terms import Word

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Sorts after every letter.
_LAST_CHARACTER = "\U0010ffff"

# Lengths in letters.
_MIN_PART_LENGTH = 4
_MIN_COMPOUND_LENGTH = 9
_MIN_TYPO_LENGTH = 5
_MAX_WORD_LENGTH = 40

# How many compounds are looked at for each end of a word, and how many variants of each kind are used.
_MAX_COMPOUND_CANDIDATES = 500
_MAX_COMPOUNDS = 12
_MAX_CORRECTIONS = 3

# How much of a full match each kind of variant is.
_COMPOUND_SHARE = 0.7
_PART_SHARE = 0.4
_CORRECTION_SHARE = 0.8


class Vocabulary:
    """The terms of an index. They are only added: one that no text has any more finds nothing, and does no harm."""

    def __init__(self) -> None:
        self.terms: set[str] = set()
        # The terms that could be compounds, sorted. In the second list they are spelt backwards.
        self._long_terms: list[str] = []
        self._reversed_long_terms: list[str] = []

    def add(self, new: Iterable[str]) -> None:
        added = set(new) - self.terms
        self.terms |= added
        long_terms = [term for term in added if len(term) >= _MIN_COMPOUND_LENGTH and term.isalpha()]
        if long_terms:
            self._long_terms = sorted(self._long_terms + long_terms)
            self._reversed_long_terms = sorted(self._reversed_long_terms + [term[::-1] for term in long_terms])

    def compounds(self, stem: str) -> list[str]:
        """The terms that begin or end with this part."""
        candidates = _starting_with(stem, self._long_terms)
        candidates += [term[::-1] for term in _starting_with(stem[::-1], self._reversed_long_terms)]
        return [term for term in candidates if len(term) - len(stem) >= _MIN_PART_LENGTH]


def _starting_with(start: str, sorted_terms: list[str]) -> list[str]:
    first = bisect_left(sorted_terms, start)
    end = bisect_left(sorted_terms, start + _LAST_CHARACTER, first)
    return sorted_terms[first : min(end, first + _MAX_COMPOUND_CANDIDATES)]


def widened(word: Word, known: Sequence[Vocabulary]) -> Word:
    """The word with more terms: the compounds that it is a part of, its own parts, and what it may be a typo for.

    No dictionary is needed: only what some note has could be found anyway.
    """
    if word.is_identifier or not word.text.isalpha() or not _MIN_PART_LENGTH <= len(word.text) <= _MAX_WORD_LENGTH:
        return word
    compounds = _shortest_compounds(word, known)
    corrections = []
    if not compounds and not any(_is_known(stem, known) for stem in word.stems):
        corrections = _corrections(word, known)

    shares = dict.fromkeys(compounds, _COMPOUND_SHARE)
    shares |= dict.fromkeys(_known_parts(word.text, known), _PART_SHARE)
    shares |= dict.fromkeys(corrections, _CORRECTION_SHARE)
    shares |= dict(word.shares)
    return replace(word, shares=tuple(shares.items()), meant=tuple(corrections))


def _is_known(term: str, known: Sequence[Vocabulary]) -> bool:
    return any(term in vocabulary.terms for vocabulary in known)


def _shortest_compounds(word: Word, known: Sequence[Vocabulary]) -> list[str]:
    compounds: set[str] = set()
    for stem in word.stems:
        if len(stem) >= _MIN_PART_LENGTH:
            for vocabulary in known:
                compounds.update(vocabulary.compounds(stem))
    return sorted(compounds, key=lambda term: (len(term), term))[:_MAX_COMPOUNDS]


def _known_parts(word: str, known: Sequence[Vocabulary]) -> list[str]:
    """Cuts a long word in two where the index knows most of it, and returns the stems that it knows."""
    if len(word) < _MIN_COMPOUND_LENGTH:
        return []
    choices = []
    for cut in range(_MIN_PART_LENGTH, len(word) - _MIN_PART_LENGTH + 1):
        stems = [_known_stem(word[:cut], known), _known_stem(word[cut:], known)]
        choices.append([stem for stem in stems if stem])
    return max(choices, key=lambda stems: sum(map(len, stems)))


def _known_stem(part: str, known: Sequence[Vocabulary]) -> str | None:
    """The German stem comes first, since compounds mostly are German."""
    for stem in reversed(terms.stems(part)):
        if _is_known(stem, known):
            return stem
    return None


def _corrections(word: Word, known: Sequence[Vocabulary]) -> list[str]:
    """The terms that are one typo away from the word."""
    corrections: set[str] = set()
    for stem in word.stems:
        if len(stem) >= _MIN_TYPO_LENGTH:
            corrections.update(edit for edit in _edits(stem) if _is_known(edit, known))
    return sorted(corrections)[:_MAX_CORRECTIONS]


def _edits(stem: str) -> Iterator[str]:
    """Yields the stem with one letter changed in each way. The first letter stays, since it is nearly always right."""
    for cut in range(1, len(stem) + 1):
        start = stem[:cut]
        rest = stem[cut:]
        yield start + rest[1:]  # Removed
        yield start + rest[1:2] + rest[:1] + rest[2:]  # Swapped with the next
        for letter in _LETTERS:
            yield start + letter + rest  # Inserted
            yield start + letter + rest[1:]  # Replaced
