"""Finds the rivals of a message among the other results of the same query.

A later value answers the question about as well as the earlier one did, so it is among the results, if far down. That
leaves a handful of pairs for the cross-encoder, where the messages of a workspace would make millions.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from cm_core.model.query import Filter
from cm_core.search.corpus import Corpus
from cm_core.search.documents import position_of
from cm_core.search.note_lookup import Scope
from cm_core.search.rivals import of_notes, statements
from cm_core.search.rivals.statements import Place, Statement
from cm_core.search.rivals.verdict import Comparer
from cm_core.search.scored import Scored
from cm_core.text.pasted import sentences

# These were measured for the default models, by bench/rivals.py.
_RESULTS_CONSIDERED = 30
# A later statement may be this much weaker a match for the query than the earlier one.
_MOST_WEAKER = 0.25
_LEAST_SIMILARITY = 0.3
_SURE_OF_RIVAL = 0.6
_LATER_READ = 3
# The search waits for the cross-encoder, which therefore reads at most this many pairs.
_MOST_COMPARISONS = 10
# A reply, or a question before it, stands for a person's statement that is at most this many messages away.
_TURNS_APART = 1


class _Claim(NamedTuple):
    """What a result says on the query's subject."""

    result: Scored
    statement: Statement


class MessageRivals:
    def __init__(self, results: list[Scored], corpus_of: Callable[[Scored], Corpus], comparer: Comparer) -> None:
        self._results = results
        self._corpus_of = corpus_of
        self._comparer = comparer
        self._comparisons_left = _MOST_COMPARISONS
        self._rivals: dict[Scored, list[Scored]] = {}

    def of(self, message: Scored) -> list[Scored]:
        """The later results that may have replaced what this message says, the latest first."""
        claim = self._claim_of(message)
        if claim is None:
            return []
        if claim.result not in self._rivals:
            self._rivals[claim.result] = self._find(claim)
        return self._rivals[claim.result]

    def _find(self, earlier: _Claim) -> list[Scored]:
        candidates = [claim for claim in self._claims if _may_replace(earlier, claim)]
        candidates.sort(key=lambda claim: -claim.result.strength - claim.statement.similarity(earlier.statement))
        candidates = candidates[: min(_LATER_READ, self._comparisons_left)]
        self._comparisons_left -= len(candidates)
        candidates.sort(key=lambda claim: claim.statement.place.moment, reverse=True)
        verdicts = self._comparer.compare([(earlier.statement.text, claim.statement.text) for claim in candidates])
        judged = zip(candidates, verdicts, strict=True)
        return [claim.result for claim, verdict in judged if verdict.ends >= _SURE_OF_RIVAL]

    def _claim_of(self, message: Scored) -> _Claim | None:
        """Its own claim, or else that of the message next to it which it only echoes."""
        for claim in self._claims:
            if claim.result is message:
                return claim
        return next((claim for claim in self._claims if _are_adjacent(claim.result, message)), None)

    @cached_property
    def _claims(self) -> list[_Claim]:
        """Those of the best results, the best first. Where a person has spoken, the assistant's echo is left out."""
        usable = [result for result in self._results if not result.ranks_last]
        best = sorted(usable, key=lambda result: -result.strength)[:_RESULTS_CONSIDERED]
        claims = [claim for claim in self._read(best) if _states_something(claim.statement)]
        claims.sort(key=lambda claim: -claim.result.strength)
        by_persons = [claim.result for claim in claims if claim.statement.place.is_by_person]
        kept = []
        for claim in claims:
            is_by_machine = claim.result.turn is not None and not claim.statement.place.is_by_person
            if not is_by_machine or not any(_are_adjacent(claim.result, other) for other in by_persons):
                kept.append(claim)
        return kept

    def _read(self, results: list[Scored]) -> list[_Claim]:
        claims: list[_Claim] = []
        by_corpus = sorted(results, key=lambda result: id(self._corpus_of(result)))
        for corpus, group in groupby(by_corpus, key=self._corpus_of):
            members = list(group)
            places = [Place(result.document, position_of(result.excerpt.key)) for result in members]
            claims += map(_Claim, members, statements.read(corpus, places, self._comparer.scale))
        return claims


def without_query(message_id: str, scopes: Sequence[Scope], wanted: Filter, comparer: Comparer) -> list[str]:
    """The ids of a message's rivals, where there are no results to look among. They are found as those of a note are.

    The scopes are those of one workspace.
    """
    own = []
    for corpus, _ in scopes:
        own += statements.read(corpus, _places_of(message_id, corpus), comparer.scale)
    matches = []
    for corpus, lookup in scopes:
        for match in of_notes.later_matches(own, corpus, comparer.scale, lambda at: _may_follow(own[0].place, at)):
            note = match.later.place.document.note
            if corpus.has_messages or (wanted.admits(note) and lookup.still_shows(note)):
                matches.append(match)
    judged = of_notes.judge(matches, comparer)
    return [match.later.place.id for match, verdict in judged if verdict.ends >= _SURE_OF_RIVAL]


def _places_of(message_id: str, corpus: Corpus) -> list[Place]:
    if not corpus.has_messages:
        return []
    conversation, _, _ = message_id.partition("#")
    places = []
    for document in corpus.documents.values():
        if document.note.title == conversation:
            places += [Place(document, position) for position in range(document.chunks)]
    return [place for place in places if place.id == message_id][: of_notes.CHUNKS_COMPARED]


def _states_something(statement: Statement) -> bool:
    if statement.place.turn is None:
        return statements.states_facts(statement.place.document)
    return not all(sentences.is_question(sentence) for sentence in sentences.split(statement.text))


def _may_replace(earlier: _Claim, later: _Claim) -> bool:
    if later.result.strength < earlier.result.strength - _MOST_WEAKER:
        return False
    if earlier.statement.similarity(later.statement) < _LEAST_SIMILARITY:
        return False
    return _may_follow(earlier.statement.place, later.statement.place)


def _may_follow(first: Place, second: Place) -> bool:
    """A person's word is taken back only by that person or by a note, and only later."""
    if first.turn and second.turn and first.is_by_person and first.turn.speaker != second.turn.speaker:
        return False
    return first.moment < second.moment


def _are_adjacent(first: Scored, second: Scored) -> bool:
    if first.document is not second.document or first.turn is None or second.turn is None:
        return False
    turns = first.document.turns
    return abs(turns.index(first.turn) - turns.index(second.turn)) <= _TURNS_APART
