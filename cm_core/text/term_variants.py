"""Finds, among the terms that an index has, those that a word of a query may also mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from cm_core.text import terms
from cm_core.text.terms import Word

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_PART, _COMPOUND, _TYPO_FROM = 4, 9, 5
_MOST_COMPOUNDS = 12
_IN_COMPOUND, _AS_PART, _AS_TYPO = 0.7, 0.4, 0.8


class Vocabulary:
    """Terms are only added. One that no text has any more finds nothing, and does no harm."""

    def __init__(self) -> None:
        self.terms: set[str] = set()
        # One string, because a search in it is far quicker than a loop over the terms.
        self._long = "\n"

    def add(self, new: Iterable[str]) -> None:
        fresh = set(new) - self.terms
        self.terms |= fresh
        self._long += "".join(f"{term}\n" for term in fresh if len(term) >= _COMPOUND and term.isalpha())

    def compounds(self, stem: str) -> list[str]:
        """Those that begin or end with this part."""
        found = []
        for needle in (f"\n{stem}", f"{stem}\n"):
            for match in islice(re.finditer(re.escape(needle), self._long), 500):
                start = self._long.rfind("\n", 0, match.start() + 1) + 1
                found.append(self._long[start : self._long.find("\n", start)])
        return [term for term in found if len(term) - len(stem) >= _PART]


def widened(word: Word, known: Sequence[Vocabulary]) -> Word:
    """With the compounds that it is a part of, its own parts, and what it may be a typo for.

    No dictionary is needed: only what some note has could be found anyway.
    """
    if word.is_identifier or not word.text.isalpha() or len(word.text) < _PART or len(word.text) > 40:
        return word

    def has(term: str) -> bool:
        return any(term in each.terms for each in known)

    compounds = {term for stem in word.stems if len(stem) >= _PART for each in known for term in each.compounds(stem)}
    more = dict.fromkeys(sorted(compounds, key=lambda term: (len(term), term))[:_MOST_COMPOUNDS], _IN_COMPOUND)
    splits = [[next(filter(has, terms.stems(part)[::-1]), None) for part in parts] for parts in _splits(word.text)]
    more |= dict.fromkeys(
        filter(None, max(splits, key=lambda parts: len("".join(filter(None, parts))), default=())), _AS_PART
    )
    meant: list[str] = []
    if not any(map(has, word.stems)) and not compounds:
        meant = sorted({edit for stem in word.stems if len(stem) >= _TYPO_FROM for edit in _edits(stem) if has(edit)})[
            :3
        ]
    more |= dict.fromkeys(meant, _AS_TYPO)
    shares = tuple((more | dict(word.shares)).items())
    return replace(word, shares=shares, meant=tuple(meant))


def _splits(word: str) -> Iterator[tuple[str, str]]:
    for cut in range(_PART, len(word) - _PART + 1) if len(word) >= _COMPOUND else ():
        yield word[:cut], word[cut:]


def _edits(stem: str) -> Iterator[str]:
    """One letter missing, extra, wrong or swapped. The first letter is nearly always right."""
    for cut in range(1, len(stem) + 1):
        start, rest = stem[:cut], stem[cut:]
        yield from (start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:])
        for letter in _LETTERS:
            yield from (start + letter + rest, start + letter + rest[1:])
