"""Runs a search from start to end: the channels pick candidates, one formula scores them, and the best become hits."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from cm_core.model.query import Filter, Query, day_of, hit_of, quoted_title
from cm_core.model.results.search import Hit
from cm_core.model.vocab import CONFLICT_COPY
from cm_core.search import blending, ranking, reranking
from cm_core.search.candidates import Picker
from cm_core.search.corpus import Corpus
from cm_core.search.graph_expansion import Expansion
from cm_core.search.note_lookup import NoteLookup, SearchedWorkspace
from cm_core.search.query_cues import QueryCues
from cm_core.search.ranking import WeightedMatch
from cm_core.search.reranking import CrossEncoder
from cm_core.search.scored import Scored
from cm_core.search.scoring import Meaning, Scorer
from cm_core.search.weights import Weights
from cm_core.text import term_variants, terms
from cm_core.text.terms import Word

# One place to search: a workspace's notes or its messages, and the answers about that workspace.
Scope = tuple[Corpus, NoteLookup]

# Only a query's first words are also tried as compounds and typos. In a longer one, no single word matters much.
_WIDENED_WORDS = 30
# One or two common words are matched by chance. A query is fully specific with the IDF of this many of the rarest.
_RAREST_WORDS_FOR_SPECIFIC = 4
# A deep search offers the cross-encoder this many chunks of a note, since the best one often is not the answer.
_PASSAGES_PER_NOTE = 4
# Scores are shown to this many decimals, and sorted so too. A smaller difference is noise.
_DECIMALS = 4


@dataclass(frozen=True)
class ProviderScopes:
    """A search's scopes and meanings once more, with the vectors of a provider in place of the local model's."""

    scopes: Sequence[Scope]
    meanings: Sequence[Meaning | None]
    # The paths of the notes that were not sent to the provider. They are ranked by their local vectors.
    withheld: Collection[str]


@dataclass(frozen=True)
class _Keywords:
    """A query's words, and where they occur. One IDF is worked out over all scopes, so that their scores compare."""

    words: list[Word]
    matches_by_scope: list[list[WeightedMatch]]
    # The average number of words in a chunk.
    average_words: float
    specificity: float


def search(
    scopes: Sequence[Scope],
    query: Query,
    meanings: Sequence[Meaning | None],
    cross_encoder: CrossEncoder | None = None,
    provider: ProviderScopes | None = None,
) -> list[Hit]:
    """Returns the hits for a query, the best first.

    `meanings` has one entry for the query's text, and one for each rewording in `query.also`.
    """
    results = _rank_wordings(scopes, query, meanings)
    if provider:
        provider_results = _rank_wordings(provider.scopes, query, provider.meanings)
        results = [result for result in results if result.document.note.path in provider.withheld]
        results += [result for result in provider_results if result.document.note.path not in provider.withheld]
    if cross_encoder:
        reranking.rerank(results, query.text, cross_encoder)
    results.sort(key=_order)
    notes = [result for result in results if not result.turn]
    messages = [result for result in results if result.turn]
    shown_notes = list(islice(still_shown(scopes, notes), query.limit))
    return [hit(result, query) for result in blending.blend(shown_notes, messages, query.limit)]


def ranked(scopes: Sequence[Scope], query: Query, meaning: Meaning | None) -> list[Scored]:
    """Returns all the notes and messages that the query's text finds, the best first.

    The settings of the first scope's workspace apply.
    """
    if not scopes:
        return []
    lookups = [lookup for _, lookup in scopes]
    query = replace(query, filter=_with_privacy(query.filter, lookups))
    weights = _weights(lookups[0].workspace, query)

    scorers, results_by_scope = _pick_and_score(scopes, query, meaning, weights)
    if weights.fusion == "rrf":
        reranking.fuse_by_rank(list(chain.from_iterable(results_by_scope)), weights)

    expansions: list[Expansion] = []
    messages: list[Scored] = []
    for scorer, lookup, results in zip(scorers, lookups, results_by_scope, strict=True):
        if scorer.corpus.has_messages:
            # The candidates were picked by the times of whole runs of messages.
            messages += [result for result in results if result.turn and query.filter.admits_time(result.turn.at)]
        else:
            expansions.append(Expansion(scorer, lookup, query.filter, results))
    notes = _expanded_notes(expansions, query, weights)
    return sorted((result for result in notes + messages if result.channels), key=_order)


def still_shown(scopes: Sequence[Scope], results: Iterable[Scored]) -> Iterator[Scored]:
    """Leaves out the notes that someone has made private a moment ago. It checks only as far as the caller reads."""
    lookups = {lookup.workspace.name: lookup for _, lookup in scopes}
    for result in results:
        note = result.document.note
        if result.turn or lookups[note.workspace].still_shows(note):
            yield result


def hit(result: Scored, query: Query) -> Hit:
    """Turns a result into what the caller gets."""
    note = result.document.note
    note_hit = hit_of(note, query.filter.today, result.snippet, round(result.score, _DECIMALS), result.channels)
    if result.is_conflict_copy:
        note_hit = replace(note_hit, status=CONFLICT_COPY)
    if query.explain:
        note_hit = replace(note_hit, explanation=_explanation(result))
    turn = result.turn
    if turn is None:
        return replace(note_hit, instead_of=result.instead_of)
    conversation = note.title
    return replace(
        note_hit,
        id=f"{conversation}#{turn.id}",
        kind="message",
        title=quoted_title(turn.speaker, turn.at),
        conversation=conversation,
        message_id=turn.id,
        speaker=turn.speaker,
        at=turn.at,
        date=day_of(turn.at),
    )


def terms_of(query: Query) -> set[str]:
    """The terms of all the query's wordings. A `ScannedCorpus` keeps only these."""
    query_terms: set[str] = set()
    for text in (query.text, *query.also):
        query_terms |= _terms_of_words(terms.query_words(text))
    return query_terms


def _rank_wordings(scopes: Sequence[Scope], query: Query, meanings: Sequence[Meaning | None]) -> list[Scored]:
    rankings = []
    for text, meaning in zip((query.text, *query.also), meanings, strict=True):
        rankings.append(ranked(scopes, replace(query, text=text), meaning))
    return reranking.merge_wordings(rankings)


def _with_privacy(note_filter: Filter, lookups: list[NoteLookup]) -> Filter:
    """Lets the filter ask which notes are private. The index does not know those that are so through another note."""
    by_workspace = {lookup.workspace.name: lookup for lookup in lookups}
    return replace(note_filter, is_private=lambda note: by_workspace[note.workspace].is_private(note))


def _weights(workspace: SearchedWorkspace, query: Query) -> Weights:
    """The workspace's weights, with what the query sets in their place."""
    table = workspace.settings().get("ranking", {})
    weights = Weights.of(table, workspace.path).mixed(query.mix)
    if query.weights:
        vector, keyword, graph = query.weights
        return replace(weights, vector=vector, keyword=keyword, graph=graph)
    return weights


def _pick_and_score(
    scopes: Sequence[Scope], query: Query, meaning: Meaning | None, weights: Weights
) -> tuple[list[Scorer], list[list[Scored]]]:
    """Runs the keyword and vector channels. Returns each scope's results, and its scorer for what the graph adds."""
    keywords = _look_up_keywords([corpus for corpus, _ in scopes], query.text)
    cues = QueryCues(query.text, keywords.words, query.filter.today)
    passages_per_note = _PASSAGES_PER_NOTE if query.deep else 0
    scorers = []
    results_by_scope = []
    for (corpus, lookup), matches in zip(scopes, keywords.matches_by_scope, strict=True):
        # For a day in the past, a note that came later can lead to the one that was valid then.
        succession = lookup.in_succession() if query.filter.as_of else ()
        picker = Picker(corpus, query, cues, succession)
        by_keywords = []
        if weights.keyword:
            keys, scores = ranking.bm25(matches, keywords.average_words)
            by_keywords = picker.by_keywords(keys, scores)
        by_vector = []
        if meaning and corpus.documents and weights.vector:
            by_vector = picker.by_vector(meaning.vector)
        scorer = Scorer(corpus, matches, meaning, cues, weights, keywords.specificity, passages_per_note)
        scorers.append(scorer)
        results_by_scope.append(scorer.score_chunks(by_keywords + by_vector, picked_by_vector=by_vector))
    return scorers, results_by_scope


def _look_up_keywords(corpora: list[Corpus], text: str) -> _Keywords:
    words = _widened_words(corpora, text)
    query_terms = _terms_of_words(words)
    # A row for each corpus, and a column for each word.
    table = []
    for corpus in corpora:
        postings = corpus.postings(query_terms)
        table.append([ranking.match(word, postings) for word in words])

    chunk_count = max(sum(corpus.chunk_count for corpus in corpora), 1)
    idfs = []
    for column in zip(*table, strict=True):
        holders = sum(match.holders for match in column if match)
        idfs.append(ranking.idf(holders, chunk_count))
    total_idf = sum(idfs)

    matches_by_scope = []
    for row in table:
        matches_by_scope.append([(match, idf / total_idf) for match, idf in zip(row, idfs, strict=True) if match])
    word_count = sum(corpus.word_count for corpus in corpora)
    highest_idf = ranking.idf(0, chunk_count)
    return _Keywords(
        words=words,
        matches_by_scope=matches_by_scope,
        average_words=max(word_count / chunk_count, 1),
        specificity=min(1, total_idf / (_RAREST_WORDS_FOR_SPECIFIC * highest_idf)),
    )


def _widened_words(corpora: list[Corpus], text: str) -> list[Word]:
    """The query's words, with the known terms that they may be a compound of or a typo for."""
    vocabularies = [corpus.vocabulary for corpus in corpora]
    words = terms.query_words(text)
    widened = [term_variants.widened(word, vocabularies) for word in words[:_WIDENED_WORDS]]
    return widened + words[_WIDENED_WORDS:]


def _terms_of_words(words: list[Word]) -> set[str]:
    word_terms: set[str] = set()
    for word in words:
        word_terms.update(term for term, _ in word.shares)
    return word_terms


def _expanded_notes(expansions: list[Expansion], query: Query, weights: Weights) -> list[Scored]:
    """Runs the graph channel in each workspace, and adds what only the workspace knows about its notes."""
    scores = []
    for expansion in expansions:
        expansion.replace_superseded()
        scores += [result.score for result in expansion.results.values()]
    best_score = max(scores, default=0)

    notes: list[Scored] = []
    for expansion in expansions:
        if weights.graph:
            expansion.add_neighbours(query.text, best_score)
        results = list(expansion.results.values())
        if weights.salience:
            _add_salience(results, expansion.lookup, weights.salience)
        for result in results:
            result.is_template = expansion.lookup.is_template(result.document.note)
            result.is_conflict_copy = expansion.lookup.is_conflict_copy(result.document.note)
        notes += results
    return notes


def _add_salience(results: list[Scored], lookup: NoteLookup, weight: float) -> None:
    salience_of = lookup.salience()
    for result in results:
        result.move("salience", result.score + weight * salience_of(result.document.note.id))


def _explanation(result: Scored) -> dict[str, float]:
    rounded = {name: round(part, _DECIMALS) for name, part in result.parts.items()}
    return {name: part for name, part in rounded.items() if part != 0}


def _order(result: Scored) -> tuple[bool, float, str, str, int]:
    """The key that sorts the best first. Ties go by path and position, so the order is the same on every machine."""
    document = result.document
    position = result.turn.start if result.turn else 0
    return result.ranks_last, -round(result.score, _DECIMALS), document.note.path, document.path, position
