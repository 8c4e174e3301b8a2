"""Looks a query's words up in the corpora, and scores the chunks that hold them with BM25."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from cm_core.search import ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, Floats, Integers, Postings
from cm_core.search.query_words import QueryWords
from cm_core.search.ranking import Matches, Term
from cm_core.text.terms import Word

# A search reads about this many postings in full, those of the words that count most. The other words are looked up
# only in the documents of the chunks that are best so far. So it takes hardly longer in a large corpus.
_POSTINGS_READ = 8000
_BEST_SO_FAR = 400
# Up to this many postings, it is quicker to keep all than to cut some out.
_FEW_POSTINGS = 200


@dataclass(frozen=True)
class Rarity:
    """How rare the query's words are. It is worked out over all corpora of a search, so that their scores compare."""

    # For each word.
    idfs: Floats
    # That of a word which no chunk has.
    highest_idf: float
    # The number of words in the average chunk.
    average_length: float


class Keywords:
    """A query's words in one corpus. Arrays have an entry, or a column, for each word."""

    def __init__(self, query: QueryWords, postings: Mapping[str, Postings], rarity: Rarity) -> None:
        self.query = query
        self.rarity = rarity
        self.weights: Floats = query.emphasis * rarity.idfs
        # Each word's part of all the weights.
        self.shares: Floats = self.weights / (float(self.weights.sum()) or 1)
        self._terms_by_word = [_terms(column, word, postings) for column, word in enumerate(query.words)]
        self._sizes = [sum(len(term.postings) for term in terms) for terms in self._terms_by_word]

    def bm25(self, weights: Floats, within: Integers | None = None) -> tuple[Integers, Floats]:
        """Returns chunks that hold the words, and their scores. `within` narrows it to some documents' numbers."""
        if within is not None:
            matches = self.matches_in(within)
        elif self._are_few:
            matches = self._all_matches
        else:
            matches = self._promising_matches(weights)
        keys, scores = matches.bm25(weights, self.rarity.average_length)
        is_wanted = scores > 0
        if within is not None:
            is_wanted &= np.isin(keys >> POSITION_BITS, within)
        return keys[is_wanted], scores[is_wanted]

    def matches_in(self, numbers: Integers) -> Matches:
        """All matches in the documents with these sorted numbers, and maybe some in others."""
        if self._are_few:
            return self._all_matches
        return Matches.of(_cut_to(numbers, self._all_terms()))

    @property
    def _are_few(self) -> bool:
        return sum(self._sizes) <= _POSTINGS_READ

    @cached_property
    def _all_matches(self) -> Matches:
        return Matches.of(self._all_terms())

    def _promising_matches(self, weights: Floats) -> Matches:
        """All matches of the words that count most, and those of the other words in the best documents."""
        read_count = 0
        read_columns = []
        other_columns = []
        for column in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist():
            # Words that are very rare may not yield enough candidates, so the next is read whatever its size.
            if read_count < _BEST_SO_FAR or read_count + self._sizes[column] <= _POSTINGS_READ:
                read_columns.append(column)
                read_count += self._sizes[column]
            else:
                other_columns.append(column)
        read_terms = self._terms_of(read_columns)
        matches = Matches.of(read_terms)
        if not other_columns:
            return matches
        keys, scores = matches.bm25(weights, self.rarity.average_length)
        if len(keys) > _BEST_SO_FAR:
            # All that tie with the last are kept, so that the choice does not depend on the documents' numbers.
            keys = keys[scores >= np.partition(scores, -_BEST_SO_FAR)[-_BEST_SO_FAR]]
        best_numbers = ranking.distinct(keys >> POSITION_BITS)
        # A word with very many postings has been read only for want of others, and is not kept whole.
        if read_count > _POSTINGS_READ:
            read_terms = _cut_to(best_numbers, read_terms)
        return Matches.of(read_terms + _cut_to(best_numbers, self._terms_of(other_columns)))

    def _all_terms(self) -> list[Term]:
        return list(chain.from_iterable(self._terms_by_word))

    def _terms_of(self, columns: Sequence[int]) -> list[Term]:
        terms = []
        for column in columns:
            terms += self._terms_by_word[column]
        return terms


def look_up(corpora: Sequence[Corpus], query: QueryWords) -> list[Keywords]:
    """Returns the query's keywords in each corpus."""
    query = query.widened([corpus.vocabulary for corpus in corpora])
    query_terms = query.terms
    postings_by_corpus = [corpus.postings(query_terms) for corpus in corpora]
    chunk_count = max(sum(corpus.chunk_count for corpus in corpora), 1)
    word_count = sum(corpus.word_count for corpus in corpora)
    idfs = []
    for word in query.words:
        holders = sum(_holders(word, postings) for postings in postings_by_corpus)
        idfs.append(ranking.idf(holders, chunk_count))
    rarity = Rarity(np.array(idfs, np.float32), ranking.idf(0, chunk_count), max(word_count / chunk_count, 1))
    return [Keywords(query, postings, rarity) for postings in postings_by_corpus]


def _holders(word: Word, postings: Mapping[str, Postings]) -> int:
    """The number of chunks that hold the whole word."""
    return max((len(postings[term]) for term in (*word.stems, *word.meant) if term in postings), default=0)


def _terms(column: int, word: Word, postings: Mapping[str, Postings]) -> list[Term]:
    """Those terms of a word that some chunk has."""
    known_stems = [stem for stem in word.stems if stem in postings]
    terms = []
    for term, share in word.shares:
        if term not in postings:
            continue
        if not word.is_identifier and known_stems == [term]:
            # No note has the other language's stem, as for "Buero", so this one is the whole word.
            share = 1.0
        terms.append(Term(column, share, postings[term]))
    return terms


def _cut_to(numbers: Integers, terms: list[Term]) -> list[Term]:
    """The terms with their postings in these documents. Short postings stay whole."""
    cut_terms = []
    for term in terms:
        if len(term.postings) > _FEW_POSTINGS:
            term = term._replace(postings=term.postings.within(numbers))
        cut_terms.append(term)
    return cut_terms
