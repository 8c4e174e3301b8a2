"""Runs a search from start to end: the channels pick candidates, one formula scores them, and the best become hits."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice

from cm_core.model.query import Filter, Query, day_of, hit_of, quoted_title
from cm_core.model.results.search import Hit
from cm_core.model.vocab import CONFLICT_COPY
from cm_core.search import blending, keywords, query_words, reranking
from cm_core.search.candidates import Picker
from cm_core.search.graph_expansion import Expansion
from cm_core.search.meaning import Meaning, texts_to_embed
from cm_core.search.note_lookup import NoteLookup, Scope, SearchedWorkspace
from cm_core.search.query_cues import QueryCues
from cm_core.search.query_words import QueryWords
from cm_core.search.reranking import CrossEncoder
from cm_core.search.rivals.recall import Rivals
from cm_core.search.rivals.verdict import Comparer
from cm_core.search.scored import Scored
from cm_core.search.scoring.scorer import Scorer
from cm_core.search.weights import Weights
from cm_core.search.work import card_matches, card_results
from cm_core.search.work.card_results import Tasks
from cm_core.text.pasted.outline import Kind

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


def search(
    scopes: Sequence[Scope],
    query: Query,
    meanings: Sequence[Meaning | None],
    cross_encoder: CrossEncoder | None = None,
    provider: ProviderScopes | None = None,
    comparer: Comparer | None = None,
) -> list[Hit]:
    """Returns the hits for a query, the best first.

    `meanings` has one entry for the query's text, and one for each rewording in `query.also`. Without a `comparer`, a
    message comes without its rivals.
    """
    results = _rank_wordings(scopes, query, meanings)
    if provider:
        provider_results = _rank_wordings(provider.scopes, query, provider.meanings)
        results = [result for result in results if result.document.note.path in provider.withheld]
        results += [result for result in provider_results if result.document.note.path not in provider.withheld]
    if cross_encoder:
        whole_query, *_ = texts_to_embed(query.text)
        reranking.rerank(results, whole_query, cross_encoder)
    results.sort(key=_order)
    notes = [result for result in results if not result.turn]
    messages = [result for result in results if result.turn]
    shown_notes = list(islice(still_shown(scopes, notes), query.limit))
    blended = blending.blend(shown_notes, messages, query.limit)
    rivals = rivals_among(scopes, results, query, comparer)
    with_rivals = rivals.before(rivals.with_doubtful(blended))
    return [hit(result, query) for result in islice(with_rivals, query.limit)]


def rivals_among(scopes: Sequence[Scope], results: list[Scored], query: Query, comparer: Comparer | None) -> Rivals:
    """Prepares to bring the rivals of any of a query's results."""
    note_filter = _with_privacy(query.filter, [lookup for _, lookup in scopes])
    return Rivals(scopes, results, replace(query, filter=note_filter), comparer)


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


def tasks_in(scopes: Sequence[Scope]) -> Tasks | None:
    """Those of the workspace whose messages are searched. None if it has no cards."""
    for corpus, lookup in scopes:
        if corpus.has_messages and card_matches.count(corpus):
            return Tasks(corpus, lookup)
    return None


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
    note_hit = hit_of(note, query.filter.today, result.excerpt.snippet, round(result.score, _DECIMALS), result.channels)
    if result.is_conflict_copy:
        note_hit = replace(note_hit, status=CONFLICT_COPY)
    if query.explain:
        note_hit = replace(note_hit, explanation=_explanation(result))
    if result.rivals:
        note_hit = replace(note_hit, rivals=list(result.rivals))
    turn = result.turn
    if turn is None:
        return replace(note_hit, instead_of=result.instead_of) if result.instead_of else note_hit
    return replace(
        note_hit,
        id=result.id,
        kind="message",
        title=quoted_title(turn.speaker, turn.at),
        conversation=note.title,
        message_id=turn.id,
        speaker=turn.speaker,
        at=turn.at,
        date=day_of(turn.at),
        card=result.card,
    )


def terms_of(query: Query) -> set[str]:
    """The terms of all the query's wordings. A `ScannedCorpus` keeps only these."""
    query_terms: set[str] = set()
    for text in (query.text, *query.also):
        query_terms |= query_words.of(text).terms | card_matches.terms_of(text)
    return query_terms


def _rank_wordings(scopes: Sequence[Scope], query: Query, meanings: Sequence[Meaning | None]) -> list[Scored]:
    if not query.also:
        return _ranked_with_cards(scopes, query, meanings[0])
    rankings = []
    for text, meaning in zip((query.text, *query.also), meanings, strict=True):
        rankings.append(_ranked_with_cards(scopes, replace(query, text=text), meaning))
    return reranking.merge_wordings(rankings)


def _ranked_with_cards(scopes: Sequence[Scope], query: Query, meaning: Meaning | None) -> list[Scored]:
    results = ranked(scopes, query, meaning)
    tasks = tasks_in(scopes)
    if tasks is None:
        return results
    notes = [result for result in results if not result.turn]
    messages = [result for result in results if result.turn]
    weights = _weights(scopes[0][1].workspace, query)
    return notes + card_results.with_cards(tasks, messages, query, meaning, weights)


def _with_privacy(note_filter: Filter, lookups: list[NoteLookup]) -> Filter:
    """Lets the filter ask which notes are private. The index does not know those that are so through another note."""
    by_workspace = {lookup.workspace.name: lookup for lookup in lookups}
    return replace(note_filter, is_private=lambda note: by_workspace[note.workspace].is_private(note))


def _weights(workspace: SearchedWorkspace, query: Query) -> Weights:
    """The workspace's weights, with what the query sets in their place."""
    table = workspace.settings().get("ranking", {})
    weights = Weights.of(table, workspace.path).mixed(query.mix)
    return weights.with_numbers(query.weights) if query.weights else weights


def _pick_and_score(
    scopes: Sequence[Scope], query: Query, meaning: Meaning | None, weights: Weights
) -> tuple[list[Scorer], list[list[Scored]]]:
    """Runs the keyword and vector channels. Returns each scope's results, and its scorer for what the graph adds."""
    words = query_words.of(query.text)
    keywords_by_scope = keywords.look_up([corpus for corpus, _ in scopes], words)
    cues = _cues(query, words)
    passages_per_note = _PASSAGES_PER_NOTE if query.deep else 0
    pickers = []
    for corpus, lookup in scopes:
        # For a day in the past, a note that came later can lead to the one that was valid then.
        succession = lookup.in_succession() if query.filter.as_of else ()
        pickers.append(Picker(corpus, query, cues, succession))
    # All keywords come first, since the embedder is still at work.
    keyword_picks = []
    for picker, scope_keywords in zip(pickers, keywords_by_scope, strict=True):
        keyword_picks.append(picker.by_keywords(scope_keywords) if weights.keyword else [])

    scorers = []
    results_by_scope = []
    for picker, scope_keywords, by_keywords in zip(pickers, keywords_by_scope, keyword_picks, strict=True):
        by_vector = []
        if meaning and picker.corpus.documents and weights.vector:
            by_vector = picker.by_vectors(meaning.vectors)
        scorer = Scorer(picker.corpus, scope_keywords, meaning, cues, weights, passages_per_note)
        scorers.append(scorer)
        results_by_scope.append(scorer.score_chunks(by_keywords + by_vector, picked_by_vector=by_vector))
    return scorers, results_by_scope


def _cues(query: Query, words: QueryWords) -> QueryCues:
    """In a pasted text, only the title gives cues. The dates and names in a log say nothing about the note wanted."""
    if words.pasted is None:
        return QueryCues(query.text, words.words, query.filter.today)
    title = "".join(words.pasted.outline.texts(Kind.TITLE))
    telling_words = list(compress(words.words, words.pasted.telling_words))
    return QueryCues(title, telling_words, query.filter.today)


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
