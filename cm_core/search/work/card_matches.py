"""Scores the cards of a workspace for a query. A change here has to be measured with `python -m bench.work`."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cm_core.model.query import Query
from cm_core.model.vocab import CARD
from cm_core.search import documents, query_words, ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, Document, Floats, chunk_key
from cm_core.search.meaning import Meaning
from cm_core.search.query_words import QueryWords
from cm_core.search.ranking import Matches, Term
from cm_core.search.work import file_names
from cm_core.search.work.card_documents import CHUNKS, MENTION, TERM_MARK
from cm_core.text.pasted import outline

# Each channel names this many cards, or twice the hits that are asked for.
_CARDS_PER_CHANNEL = 25
# Rarity is worked out as if there were this many more cards, since a handful say little about it.
_UNSEEN_CARDS = 10
# A task has many words, and most are common to the project. So the rare ones count for more than in BM25.
_RARITY_EXPONENT = 1.5
# A word that is also a file's name counts this much, where the file itself would count 1.
_HINT = 0.4
_NAMED_FOR_PICKING = 0.2
# How much the task, the outcome and the files add to a card's vector. A report names code, and a request rarely does.
_PARTS_FOR_REQUEST = np.array([1, 1, 0], np.float32)
_PARTS_FOR_REPORT = np.array([1, 1, 0.5], np.float32)


@dataclass(frozen=True)
class CardMatch:
    """Its measures are between 0 and about 1."""

    document: Document
    # None where the query or the card has no vector.
    similarity: float | None
    # How much of the query's words the task has, and how much stands in the paths that it changed.
    words: float
    paths: float
    # How surely the query names a file that it changed.
    named: float


def count(corpus: Corpus) -> int:
    return len(corpus.labelled([documents.type_label(CARD)]))


def best(corpus: Corpus, query: Query, meaning: Meaning | None) -> list[CardMatch]:
    """Returns the cards that are best by their words or by their meaning, in no order."""
    numbers = corpus.labelled([documents.type_label(CARD)])
    allowed = [number for number in numbers if query.filter.admits_run(corpus.documents[number].note)]
    if not allowed:
        return []
    most = max(_CARDS_PER_CHANNEL, 2 * query.limit)
    wording = query_words.of(query.text)
    words, paths = _word_scores(corpus, wording, len(numbers))
    named = _named_scores(corpus, query.text)
    with_words = sorted(words.keys() & allowed, key=lambda number: corpus.documents[number].path)
    with_words.sort(key=lambda number: -words[number] - paths[number] - _NAMED_FOR_PICKING * named.get(number, 0))
    picked = set(with_words[:most])
    similarities = {}
    if meaning:
        nearest = corpus.nearest(meaning.vectors[0], CHUNKS * most, allowed)
        picked.update(documents.number_of(key) for key, _ in nearest)
        similarities = _similarities(corpus, picked, meaning, is_report=wording.pasted is not None)
    matches = []
    for number in picked:
        match = CardMatch(
            document=corpus.documents[number],
            similarity=similarities.get(number),
            words=words.get(number, 0),
            paths=paths.get(number, 0),
            named=named.get(number, 0),
        )
        matches.append(match)
    return matches


def terms_of(text: str) -> set[str]:
    """All the terms that are looked up among the cards for a query."""
    return _marked(query_words.of(text).terms | file_names.named_in(text) | file_names.hinted_at(text))


def _marked(terms: set[str]) -> set[str]:
    return {TERM_MARK + term for term in terms}


def _named_scores(corpus: Corpus, text: str) -> dict[int, float]:
    """In a short request, a word such as "search" is rarely meant as the name of a file."""
    hints = file_names.hinted_at(text) if outline.of(text) else set()
    scores: dict[int, float] = {}
    for terms, score in ((hints, _HINT), (file_names.named_in(text), 1.0)):
        for postings in corpus.postings(_marked(terms)).values():
            scores |= dict.fromkeys((postings.keys >> POSITION_BITS).tolist(), score)
    return scores


def _word_scores(corpus: Corpus, query: QueryWords, card_count: int) -> tuple[dict[int, float], dict[int, float]]:
    """`CardMatch.words` and `CardMatch.paths`, by the numbers of the cards that have any of the query's words."""
    postings = corpus.postings(_marked(query.terms))
    terms = []
    idfs = []
    for column, word in enumerate(query.words):
        for term, share in word.shares:
            if TERM_MARK + term in postings:
                terms.append(Term(column, share, postings[TERM_MARK + term]))
        holders = max(len(postings.get(TERM_MARK + stem, ())) for stem in word.stems)
        idfs.append(ranking.idf(holders, card_count + _UNSEEN_CARDS))
    if not terms:
        return {}, {}
    weights: Floats = query.emphasis * np.array(idfs, np.float32) ** _RARITY_EXPONENT
    # By the sum alone, no card could match much of a long report. By the norm alone, any card would.
    weights /= np.sqrt(weights.sum() * np.linalg.norm(weights))

    matches = Matches.of(terms)
    starts = ranking.starts_of_runs(matches.keys)
    relative_lengths = matches.lengths / matches.lengths[starts].mean()
    worth = ranking.saturation(matches.counts / MENTION, relative_lengths)
    numbers: list[int] = (matches.keys[starts] >> POSITION_BITS).tolist()
    words = np.add.reduceat(weights[matches.columns] * matches.credit * worth, starts)
    paths = np.add.reduceat(weights[matches.columns] * matches.head_credit, starts)
    return dict(zip(numbers, words.tolist(), strict=True)), dict(zip(numbers, paths.tolist(), strict=True))


def _similarities(corpus: Corpus, numbers: Collection[int], meaning: Meaning, *, is_report: bool) -> dict[int, float]:
    """By the numbers of those cards that are embedded."""
    ordered = sorted(numbers)
    keys = []
    for number in ordered:
        keys += [chunk_key(number, position) for position in range(CHUNKS)]
    if not keys:
        return {}
    vectors = corpus.chunks(keys).vectors.reshape(len(ordered), CHUNKS, -1)
    similarities = meaning.similarities_of_work(vectors, _PARTS_FOR_REPORT if is_report else _PARTS_FOR_REQUEST)
    is_embedded = np.count_nonzero(vectors, axis=2).min(axis=1) > 0
    return {number: float(similarities[row]) for row, number in enumerate(ordered) if is_embedded[row]}
