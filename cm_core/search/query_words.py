"""The words of a query, and how much each of them counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import MOST_WORDS
from cm_core.text import term_variants, terms
from cm_core.text.pasted import outline
from cm_core.text.pasted.outline import Kind, Line, Outline
from cm_core.text.term_variants import Vocabulary
from cm_core.text.terms import Word

# Only a query's first words are also tried as compounds and typos. In a longer one, no single word matters much.
_WIDENED_WORDS = 30
# A pasted text is read up to this many lines, the most telling first.
_MOST_LINES = 300
# How much a word counts in each kind of line.
_EMPHASIS = {Kind.TITLE: 2.0, Kind.ERROR: 1.5, Kind.PROSE: 0.8, Kind.DETAIL: 0.3}
# A word that is in several lines counts at most this many times as much as in the best of them.
_MOST_REPEATS = 2
# Most hashes and addresses are in no note, and must not dilute the other words. One that is says as much as a line.
_EMPHASIS_OF_A_NAME = 0.05
_WORDS_IN_A_NAME = 4


@dataclass(frozen=True)
class PastedLines:
    """Which words are in which line of a pasted text."""

    outline: Outline
    # A row for each line, with 1 in the columns of its words.
    words: Floats
    # For each line.
    emphasis: Floats
    # For each word, 1 if it is in an error or in the focus, and otherwise 0. For a name it makes up for its emphasis.
    telling_words: Floats


@dataclass(frozen=True)
class QueryWords:
    words: list[Word]
    # For each word. In a question, all count the same.
    emphasis: Floats
    pasted: PastedLines | None = None

    @property
    def terms(self) -> set[str]:
        word_terms: set[str] = set()
        for word in self.words:
            word_terms.update(term for term, _ in word.shares)
        return word_terms

    def widened(self, vocabularies: Sequence[Vocabulary]) -> "QueryWords":
        """The same words, with the known terms that they may be a compound of or a typo for."""
        first_words = [term_variants.widened(word, vocabularies) for word in self.words[:_WIDENED_WORDS]]
        return replace(self, words=first_words + self.words[_WIDENED_WORDS:])


def of(query: str) -> QueryWords:
    if pasted := outline.of(query):
        return _of_pasted(pasted)
    words = terms.query_words(query)[:MOST_WORDS]
    return QueryWords(words, np.ones(len(words), np.float32))


def _of_pasted(pasted: Outline) -> QueryWords:
    lines = pasted.lines[:_MOST_LINES]
    names = [_exactly(name) for name in pasted.names]
    words, in_lines = _words_of_lines(lines, most=MOST_WORDS - len(names))
    line_emphasis = np.array([_EMPHASIS[line.kind] for line in lines], np.float32)
    emphasised = in_lines * line_emphasis[:, None]
    emphasis = np.minimum(emphasised.sum(axis=0), _MOST_REPEATS * emphasised.max(axis=0))
    is_telling = [line.kind is Kind.ERROR or line.text in pasted.focus for line in lines]
    telling_words = in_lines[is_telling].max(axis=0, initial=0)

    # The names come last, each as a line of its own.
    for_names = np.ones(len(names), np.float32)
    in_lines = np.pad(in_lines, (0, len(names)))
    in_lines[len(lines) :, len(words) :] = np.diag(_WORDS_IN_A_NAME * for_names)
    return QueryWords(
        words=words + names,
        emphasis=np.concatenate([emphasis, _EMPHASIS_OF_A_NAME * for_names]),
        pasted=PastedLines(
            outline=pasted,
            words=in_lines,
            emphasis=np.concatenate([line_emphasis, for_names]),
            telling_words=np.concatenate([telling_words, for_names / _EMPHASIS_OF_A_NAME]),
        ),
    )


def _words_of_lines(lines: Sequence[Line], most: int) -> tuple[list[Word], Floats]:
    """Returns the first distinct words, and a row for each line, with 1 in the columns of its words."""
    words: list[Word] = []
    column_by_stems: dict[tuple[str, ...], int] = {}
    in_lines = np.zeros((len(lines), most), np.float32)
    for row, line in enumerate(lines):
        for word in terms.query_words(line.text):
            if word.stems not in column_by_stems and len(words) < most:
                column_by_stems[word.stems] = len(words)
                words.append(word)
            if word.stems in column_by_stems:
                in_lines[row, column_by_stems[word.stems]] = 1
    return words, in_lines[:, : len(words)]


def _exactly(name: str) -> Word:
    """A word that only the whole name matches. Its parts are just digits and letters."""
    (word,) = terms.query_words(name)
    whole = word.stems[0]
    return Word(name, stems=(whole,), shares=((whole, 1.0),))
