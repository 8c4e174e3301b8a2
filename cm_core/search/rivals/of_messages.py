"""Finds the rivals of a message among the other results of the same query.

A later value answers the question about as well as the earlier one did, so it is among the results, if far down. That
leaves a handful of pairs for the cross-encoder, where the messages of a workspace would make millions.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from cm_core.model.query import Filter
from cm_core.search.corpus import Corpus
from cm_core.search.documents import position_of
from cm_core.search.note_lookup import Scope
from cm_core.search.rivals import of_notes, statements
from cm_core.search.rivals.evidence import Said, Subject
from cm_core.search.rivals.statements import Place, Statement
from cm_core.search.rivals.verdict import Comparer, Verdict
from cm_core.search.scored import Scored
from cm_core.text.changes import restating, words
from cm_core.text.pasted import sentences

# These were measured for the default models, by bench/rivals.py.
_RESULTS_CONSIDERED = 40
_LEAST_SIMILARITY = 0.2
_LATER_WEIGHED = 4
# The search waits for the cross-encoder. So that reads a pair only if such a verdict would make it a rival, and at most
# this many pairs. The others are weighed with the verdict that most pairs get.
_HOPEFUL_VERDICT = Verdict(ends=0.92, same=0.03)
_USUAL_VERDICT = Verdict(ends=0.2, same=0.03)
_MOST_COMPARISONS = 8
# With a prompt, an outdated value that arrives alone does the most harm. So this small a chance brings a later one.
_CHANCE_FOR_PROMPT = 0.04
# Without a query, a message is weighed as a note is.
_SURE_WITHOUT_QUERY = 0.5
# A hit stands for the best statement within this many messages, since the talk around that scores high too.
_TURNS_OF_EXCHANGE = 3


class _Claim(NamedTuple):
    """What a result says on the query's subject."""

    result: Scored
    statement: Statement


class _Weighed(NamedTuple):
    later: _Claim
    chance: float
    is_rival: bool
    is_worth_showing: bool


class MessageRivals:
    def __init__(
        self, query: str, results: list[Scored], corpus_of: Callable[[Scored], Corpus], comparer: Comparer
    ) -> None:
        self._query = query
        self._results = results
        self._corpus_of = corpus_of
        self._comparer = comparer
        self._comparisons_left = _MOST_COMPARISONS
        self._weighed: dict[Scored, list[_Weighed]] = {}

    def of(self, message: Scored) -> list[Scored]:
        """The later results that may have replaced what this message says, the latest first."""
        rivals = [weighed.later for weighed in self._weighed_for(message) if weighed.is_rival]
        rivals.sort(key=lambda claim: claim.statement.place.moment, reverse=True)
        return [claim.result for claim in rivals]

    def doubtful_of(self, message: Scored, *, for_prompt: bool) -> Scored | None:
        """For a message with no rival: a later result that is unlikely to be one, but that the reader should see."""
        all_weighed = self._weighed_for(message)
        if for_prompt:
            doubtful = [weighed for weighed in all_weighed if weighed.chance >= _CHANCE_FOR_PROMPT]
        else:
            doubtful = [weighed for weighed in all_weighed if weighed.is_worth_showing]
        if not doubtful or any(weighed.is_rival for weighed in all_weighed):
            return None
        return max(doubtful, key=lambda weighed: weighed.chance).later.result

    def _weighed_for(self, message: Scored) -> list[_Weighed]:
        claim = self._claim_of(message)
        if claim is None:
            return []
        if claim.result not in self._weighed:
            self._weighed[claim.result] = self._weigh(claim)
        return self._weighed[claim.result]

    def _weigh(self, earlier: _Claim) -> list[_Weighed]:
        candidates = self._candidates(earlier)
        if not candidates:
            return []
        first = self._said(earlier)
        best_fit = _fit(earlier, candidates[0])
        evidence = {}
        texts = {}
        for claim in candidates:
            second = self._said(claim, first.sentence)
            similarity = earlier.statement.similarity(claim.statement)
            behind = best_fit - _fit(earlier, claim)
            evidence[claim] = self._subject.evidence(first, second, similarity=similarity, behind=behind)
            texts[claim] = (first.sentence, second.sentence)
        hopeful = [claim for claim in candidates if evidence[claim].makes_rival(_HOPEFUL_VERDICT)]
        read = hopeful[: self._comparisons_left]
        self._comparisons_left -= len(read)
        verdicts = dict(zip(read, self._comparer.compare([texts[claim] for claim in read]), strict=True))
        weighed = []
        for claim in candidates:
            verdict = verdicts.get(claim, _USUAL_VERDICT)
            known = evidence[claim]
            is_rival = claim in verdicts and known.makes_rival(verdict)
            if restating.has_only_new_value(*texts[claim]):
                is_rival = True
            weighed.append(_Weighed(claim, known.chance(verdict), is_rival, known.is_worth_showing(verdict)))
        return weighed

    def _candidates(self, earlier: _Claim) -> list[_Claim]:
        """The later claims that fit best, the best first. Of each exchange there is only one."""
        later = [claim for claim in self._claims if _may_replace(earlier, claim)]
        later.sort(key=lambda claim: -_fit(earlier, claim))
        candidates: list[_Claim] = []
        for claim in later:
            if not any(_turns_apart(claim.result, other.result) <= _TURNS_OF_EXCHANGE for other in candidates):
                candidates.append(claim)
            if len(candidates) == _LATER_WEIGHED:
                break
        return candidates

    def _said(self, claim: _Claim, other: str = "") -> Said:
        text = claim.statement.text
        return Said(text, self._subject.sentence_of(text, other), claim.result.strength)

    def _claim_of(self, message: Scored) -> _Claim | None:
        """The best claim of the exchange that the message is part of. One that corrects the message is not that."""
        for claim in self._claims:
            if claim.result is message:
                return claim
            if _turns_apart(claim.result, message) <= _TURNS_OF_EXCHANGE and not _is_correction(claim, message):
                return claim
        return None

    @cached_property
    def _subject(self) -> Subject:
        message = next(result for result in self._results if result.turn)
        return Subject(self._query, self._corpus_of(message))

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
            if not is_by_machine or not any(_turns_apart(claim.result, other) == 1 for other in by_persons):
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
    return [match.later.place.id for match, chances in judged if chances.ends >= _SURE_WITHOUT_QUERY]


def _places_of(message_id: str, corpus: Corpus) -> list[Place]:
    if not corpus.has_messages:
        return []
    conversation, _, _ = message_id.partition("#")
    places = []
    for document in corpus.documents.values():
        if document.note.title == conversation and document.turns:
            places += [Place(document, position) for position in range(document.chunks)]
    return [place for place in places if place.id == message_id][: of_notes.CHUNKS_COMPARED]


def _states_something(statement: Statement) -> bool:
    if statement.place.turn is None:
        return statements.states_facts(statement.place.document)
    return not all(sentences.is_question(sentence) for sentence in sentences.split(statement.text))


def _may_replace(earlier: _Claim, later: _Claim) -> bool:
    if earlier.statement.similarity(later.statement) < _LEAST_SIMILARITY:
        return False
    if _turns_apart(earlier.result, later.result) <= _TURNS_OF_EXCHANGE and not _is_correction(later, earlier.result):
        return False
    return _may_follow(earlier.statement.place, later.statement.place)


def _may_follow(first: Place, second: Place) -> bool:
    """A person's word is taken back only by that person or by a note, and only later."""
    if second.document.is_card:
        return False
    if first.turn and second.turn and first.is_by_person and first.turn.speaker != second.turn.speaker:
        return False
    return first.moment < second.moment


def _is_correction(claim: _Claim, message: Scored) -> bool:
    """Within one exchange people go on about the same thing. They take something back only by saying so."""
    if claim.result.turn is None or message.turn is None or claim.result.turn.start <= message.turn.start:
        return False
    return claim.statement.place.is_by_person and bool(words.REPLACED.search(claim.statement.text))


def _fit(earlier: _Claim, later: _Claim) -> float:
    return later.result.strength + earlier.statement.similarity(later.statement)


def _turns_apart(first: Scored, second: Scored) -> float:
    if first.document is not second.document or first.turn is None or second.turn is None:
        return math.inf
    turns = first.document.turns
    return abs(turns.index(first.turn) - turns.index(second.turn))
