"""Finds the chunks that quote a line of a pasted text.

A note rarely has an error's whole line, with its paths and names. It has the message: a few words in the same order.
"""

from collections.abc import Iterable, Iterator

from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

# A run of this many words in the same order is the least that counts, and one of this many is a sure quotation.
_SHORTEST_RUN = 3
_FULL_RUN = 5
# "is not a" and "could not be" are in any error.
_LEAST_TELLING_WORDS = 2

_Triple = tuple[str, ...]


class Quotations:
    def __init__(self, lines: Iterable[str]) -> None:
        self._triples: set[_Triple] = set()
        for line in lines:
            self._triples.update(_triples(_words(line)))

    def in_text(self, text: str) -> float:
        """How surely the text quotes one of the lines, from 0 to 1."""
        longest = max((len(run) for run in self._runs(_words(text)) if _is_telling(run)), default=0)
        if longest < _SHORTEST_RUN:
            return 0.0
        return min(1, (longest - _SHORTEST_RUN + 1) / (_FULL_RUN - _SHORTEST_RUN + 1))

    def _runs(self, words: list[str]) -> Iterator[list[str]]:
        """The stretches of the words in which every three in a row are also in a line."""
        run: list[str] = []
        for triple in _triples(words):
            if triple not in self._triples:
                yield run
                run = []
            elif run:
                run.append(triple[-1])
            else:
                run = list(triple)
        yield run


def _words(text: str) -> list[str]:
    """Numbers are left out, since they differ each time that an error occurs."""
    return [word for word in word_overlap.sequence(text) if not word.isdigit()]


def _triples(words: list[str]) -> list[_Triple]:
    return [tuple(words[start : start + _SHORTEST_RUN]) for start in range(len(words) - _SHORTEST_RUN + 1)]


def _is_telling(run: list[str]) -> bool:
    return len(set(run) - STOP_WORDS) >= _LEAST_TELLING_WORDS
