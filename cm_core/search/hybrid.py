"""Hybrid search: the channels name candidates, one formula scores them, and a note counts as its best chunk."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from cm_core.model.query import Filter, Query, day_of, hit_of, quoted_title
from cm_core.model.results.search import Hit
from cm_core.model.vocab import CONFLICT_COPY
from cm_core.search import blending, ranking, reranking
from cm_core.search.candidates import Picker
from cm_core.search.corpus import Corpus
from cm_core.search.graph_expansion import Expansion
from cm_core.search.note_lookup import NoteLookup
from cm_core.search.query_cues import QueryCues
from cm_core.search.ranking import Weights
from cm_core.search.scoring import Found, Meaning, Scorer
from cm_core.text import term_variants, terms

# A workspace's notes, or its messages, as a search reads them.
Scope = tuple[Corpus, NoteLookup]

# In a query of more words than this, no single one matters much.
_WIDENED = 30
_PASSAGES = 4


def terms_of(query: Query) -> set[str]:
    return {term for text in (query.text, *query.also) for word in terms.query_words(text) for term, _ in word.shares}


def search(
    scopes: Sequence[Scope],
    query: Query,
    meanings: Sequence[Meaning | None],
    logits: Callable[[str, list[str]], list[float]] | None = None,
    remote: tuple[Sequence[Scope], Sequence[Meaning | None], Collection[str]] | None = None,
) -> list[Hit]:
    """`meanings` has one for each wording. With `logits`, the best are reranked.

    `remote` are the same scopes and wordings with a provider's vectors, and the paths of the notes that have none.
    """

    def by(own: Sequence[Scope], vectors: Sequence[Meaning | None]) -> list[Found]:
        wordings = zip((query.text, *query.also), vectors, strict=True)
        return reranking.merged([ranked(own, replace(query, text=text), meaning) for text, meaning in wordings])

    found = by(scopes, meanings)
    if remote:
        found = [each for each in found if each.document.note.path in remote[2]]
        found += (each for each in by(*remote[:2]) if each.document.note.path not in remote[2])
    if logits:
        reranking.rerank(found, query.text, logits)
    found.sort(key=_order)
    notes, messages = ([each for each in found if bool(each.turn) == is_message] for is_message in (False, True))
    notes = list(islice(still_shown(scopes, notes), query.limit))
    return [hit(each, query) for each in blending.blend(notes, messages, query.limit)]


def still_shown(scopes: Sequence[Scope], found: Iterable[Found]) -> Iterator[Found]:
    """Without the notes that someone has made private a moment ago."""
    readers = {reader.workspace.name: reader for _, reader in scopes}
    return (
        each for each in found if each.turn or readers[each.document.note.workspace].still_shows(each.document.note)
    )


def ranked(scopes: Sequence[Scope], query: Query, meaning: Meaning | None) -> list[Found]:
    """Notes and messages, the best first. The first scope's settings apply."""
    if not scopes:
        return []
    query = replace(query, filter=knowing_privacy(query.filter, [reader for _, reader in scopes]))
    workspace = scopes[0][1].workspace
    weights = Weights.of(workspace.settings().get("ranking", {}), workspace.path).mixed(query.mix)
    if query.weights:
        weights = replace(weights, vector=query.weights[0], keyword=query.weights[1], graph=query.weights[2])
    notes: list[tuple[Expansion, NoteLookup]] = []
    messages: list[Found] = []
    results = _by_text(scopes, query, meaning, weights)
    if weights.fusion == "rrf":
        reranking.fuse_by_rank([each for _, found in results for each in found], weights)
    for (scorer, found), (corpus, reader) in zip(results, scopes, strict=True):
        if corpus.has_messages:
            messages += (
                each for each in found if each.channels and each.turn and query.filter.admits_time(each.turn.at)
            )
        else:
            notes.append((Expansion(scorer, reader, query.filter, found), reader))
            notes[-1][0].replace_superseded()
    best = max((each.score for expansion, _ in notes for each in expansion.found.values()), default=0)
    for expansion, reader in notes:
        if weights.graph:
            expansion.add_neighbours(query.text, best)
        salience_of = reader.salience() if weights.salience else None
        for note_id, each in expansion.found.items():
            if salience_of:
                each.move("salience", each.score + weights.salience * salience_of(note_id))
            each.is_template = reader.is_template(each.document.note)
            each.is_conflict_copy = reader.is_conflict_copy(each.document.note)
    return sorted([*(each for e, _ in notes for each in e.found.values() if each.channels), *messages], key=_order)


def knowing_privacy(wanted: Filter, readers: Iterable[NoteLookup]) -> Filter:
    by_name = {reader.workspace.name: reader for reader in readers}
    return replace(wanted, is_private=lambda note: by_name[note.workspace].is_private(note))


def hit(found: Found, query: Query) -> Hit:
    note, turn = found.document.note, found.turn
    plain = hit_of(note, query.filter.today, found.snippet, round(found.score, 4), found.channels)
    if found.is_conflict_copy:
        plain = replace(plain, status=CONFLICT_COPY)
    if query.explain:
        plain = replace(
            plain, explanation={name: round(part, 4) for name, part in found.parts.items() if round(part, 4)}
        )
    if turn is None:
        return replace(plain, instead_of=found.instead_of)
    said = replace(
        plain, conversation=note.title, message_id=turn.id, speaker=turn.speaker, at=turn.at, date=day_of(turn.at)
    )
    return replace(said, id=f"{note.title}#{turn.id}", kind="message", title=quoted_title(turn.speaker, turn.at))


def _order(found: Found) -> tuple[bool, float, str, str, int]:
    document = found.document
    return (
        found.ranks_last,
        -round(found.score, 4),
        document.note.path,
        document.path,
        found.turn.start if found.turn else 0,
    )


def _by_text(
    scopes: Sequence[Scope], query: Query, meaning: Meaning | None, weights: Weights
) -> list[tuple[Scorer, list[Found]]]:
    known = [corpus.vocabulary for corpus, _ in scopes]
    words = [
        term_variants.widened(word, known) if n < _WIDENED else word
        for n, word in enumerate(terms.query_words(query.text))
    ]
    wanted = {term for word in words for term, _ in word.shares}
    matches = [[ranking.match(word, each) for word in words] for each in (c.postings(wanted) for c, _ in scopes)]
    # One IDF over all corpora, so that their scores compare.
    chunks = max(sum(corpus.chunk_count for corpus, _ in scopes), 1)
    idf = [ranking.idf(sum(m.holders for m in column if m), chunks) for column in zip(*matches, strict=True)]
    average_words = max(sum(corpus.word_count for corpus, _ in scopes) / chunks, 1)
    # One or two common words are matched by chance.
    specificity = min(1, sum(idf) / (4 * ranking.idf(0, chunks)))
    cues, results = QueryCues(query.text, words, query.filter.today), []
    for (corpus, reader), row in zip(scopes, matches, strict=True):
        shares = [(m, weight / sum(idf)) for m, weight in zip(row, idf, strict=True) if m]
        picker = Picker(corpus, query, cues, reader.in_succession() if query.filter.as_of else ())
        by_keywords = picker.by_keywords(*ranking.bm25(shares, average_words)) if weights.keyword else []
        by_vector = picker.by_vector(meaning.vector) if meaning and corpus.documents and weights.vector else []
        scorer = Scorer(corpus, shares, meaning, cues, weights, specificity, _PASSAGES * query.deep)
        results.append((scorer, scorer.chunks(by_keywords + by_vector, by_vector)))
    return results
