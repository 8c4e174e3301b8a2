"""The words of a query, and how much each of them counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import MOST_WORDS
from cm_core.text import term_variants, terms
from cm_core.text.pasted import outline
from cm_core.text.pasted.outline import Kind, Outline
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


@dataclass(frozen=True)
class PastedLines:
    """Which words are in which line of a pasted text."""

    outline: Outline
    # A row for each line, with 1 in the columns of its words.
    words: Floats
    # For each line.
    emphasis: Floats
    # For each word, 1 if it is in the outline's focus.
    in_focus: Floats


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
    words: list[Word] = []
    column_by_stems: dict[tuple[str, ...], int] = {}
    words_in_lines = np.zeros((len(lines), MOST_WORDS), np.float32)
    for row, line in enumerate(lines):
        for word in terms.query_words(line.text):
            if word.stems not in column_by_stems and len(words) < MOST_WORDS:
                column_by_stems[word.stems] = len(words)
                words.append(word)
            if word.stems in column_by_stems:
                words_in_lines[row, column_by_stems[word.stems]] = 1
    words_in_lines = words_in_lines[:, : len(words)]

    line_emphasis = np.array([_EMPHASIS[line.kind] for line in lines], np.float32)
    emphasised = words_in_lines * line_emphasis[:, None]
    emphasis = np.minimum(emphasised.sum(axis=0), _MOST_REPEATS * emphasised.max(axis=0))
    is_in_focus = [line.text in pasted.focus for line in lines]
    in_focus = words_in_lines[is_in_focus].max(axis=0, initial=0)
    return QueryWords(words, emphasis, PastedLines(pasted, words_in_lines, line_emphasis, in_focus))
