"""Puts each sentence of a derived text to the NLI model, together with what the sources say about it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from cm_core.text import word_overlap
from cm_core.text.fidelity import evidence, hedges
from cm_core.text.fidelity.evidence import Statement
from cm_core.text.fidelity.wording import SourceWording, support

# This and the weights below were fitted on the tuning sets of `python -m bench.layers.fidelity`.
_LEAST_ODDS = -1.3
# A claim that has less to do with the sources has to follow clearly.
_LEAST_BEARING = 0.45
_MOST_BENEFIT = 2.0
_SECOND_CLAUSE = re.compile(r"[,;]| and | und ")
_SMALLEST_PROBABILITY = 0.0025
_LEAST_CONTRADICTING = 0.9
# The model reads about this much well, and its time grows with the length.
_PREMISE_CHARACTERS = 800
# Of long sources, this many sentences are compared with a claim by meaning.
_MOST_COMPARED = 300


class Entailed(Protocol):
    @property
    def follows(self) -> float: ...

    @property
    def contradicts(self) -> float: ...


@dataclass(frozen=True)
class Checker:
    statements: list[Statement]
    wording: SourceWording
    # Takes a premise and a claim.
    judge: Callable[[str, str], Entailed]
    # How alike in meaning each of some texts is to each of some others.
    closeness: Callable[[list[str], list[str]], list[list[float]]]

    def doubted(self, claims: list[str], *, is_conjecture: bool) -> list[int]:
        """The positions of the claims that do not follow. A conjecture may go beyond its sources, but not against."""
        doubted = []
        for position, (claim, bearings) in enumerate(zip(claims, self._bearings(claims), strict=True)):
            if is_conjecture:
                is_sound = not self._is_contradicted(claim, bearings)
            else:
                is_sound = not self.wording.missing_numbers(claim) and self._follows(claim, bearings)
            if not is_sound:
                doubted.append(position)
        return doubted

    def _follows(self, claim: str, bearings: list[float]) -> bool:
        claim = self.wording.with_their_amounts(claim)
        statements = self.statements
        if not hedges.has_reserve(claim):
            # What is stated as a fact has to follow from what the sources know.
            statements = [replace(statement, text=hedges.without_guesses(statement.text)) for statement in statements]
        ranked = _ranked(statements, bearings)
        if not ranked:
            return False
        context = _with_context(statements, ranked)
        follows = self._judged(claim, [statements[place] for place in context]).follows
        if bearings[ranked[0]] < _LEAST_BEARING:
            return _odds(follows) > 0
        # The context can also distract the model from a plain match.
        closest = [place for place in context if place in ranked[:2]]
        if closest != context:
            by_closest = self._judged(claim, [statements[place] for place in closest])
            follows = max(follows, by_closest.follows)
        # Where the model stumbles over a paraphrase, it often still sees that the original follows from it.
        backwards = self.judge(evidence.tidy(claim), statements[ranked[0]].text)
        forwards_odds = 0.49 * _odds(follows)
        backwards_odds = 0.13 * _odds(backwards.follows) - 0.09 * _odds(backwards.contradicts)
        # It is seldom wrong about a claim in the sources' own words.
        strictness = 2.0 * self.wording.support(claim)
        odds = forwards_odds + backwards_odds + _benefit_of_doubt(claim) - strictness
        return odds >= _LEAST_ODDS

    def _is_contradicted(self, claim: str, bearings: list[float]) -> bool:
        places = _with_context(self.statements, _ranked(self.statements, bearings))
        return self._judged(claim, [self.statements[place] for place in places]).contradicts >= _LEAST_CONTRADICTING

    def _judged(self, claim: str, chosen: list[Statement]) -> Entailed:
        dates = [f"{day}:" for day in self.wording.days_named_in(claim)]
        return self.judge(" ".join([*dates, evidence.as_premise(chosen)]), evidence.tidy(claim))

    def _bearings(self, claims: list[str]) -> list[list[float]]:
        """For each claim, how much each statement has to do with it, by its words and by its meaning."""
        texts = [statement.text for statement in self.statements]
        rows = [[support(claim, text) for text in texts] for claim in claims]
        if not claims or not texts:
            return rows
        by_best_support = sorted(range(len(texts)), key=lambda place: -max(row[place] for row in rows))
        compared = by_best_support[:_MOST_COMPARED]
        for row, closenesses in zip(rows, self.closeness(claims, [texts[place] for place in compared]), strict=True):
            for place, closeness in zip(compared, closenesses, strict=True):
                row[place] += max(closeness, 0)
        return rows


def _benefit_of_doubt(claim: str) -> float:
    """The model often fails to see that a claim follows if that is hedged, is negated or says two things."""
    has_clauses = bool(_SECOND_CLAUSE.search(claim))
    benefit = 1.9 * hedges.has_reserve(claim) + 1.1 * word_overlap.is_negated(claim) + 0.85 * has_clauses
    return min(benefit, _MOST_BENEFIT)


def _odds(probability: float) -> float:
    """Their logarithm. Beyond a point, the model's certainty says nothing more."""
    bounded = min(max(probability, _SMALLEST_PROBABILITY), 1 - _SMALLEST_PROBABILITY)
    return math.log(bounded / (1 - bounded))


def _ranked(statements: list[Statement], bearings: list[float]) -> list[int]:
    """The places of the statements that have text, those with most bearing first."""
    places = [place for place, statement in enumerate(statements) if statement.text]
    return sorted(places, key=lambda place: -bearings[place])


def _with_context(statements: list[Statement], ranked: list[int]) -> list[int]:
    """As many as fit into a premise, in their own order. The best ones bring their neighbours, for "it" and "yes"."""
    neighbours = [place + step for place in ranked[:2] for step in (-1, 1)]
    wanted = dict.fromkeys([*ranked[:3], *neighbours, *ranked[3:]])
    chosen: list[int] = []
    size = 0
    for place in wanted:
        text = statements[place].text if 0 <= place < len(statements) else ""
        if text and (not chosen or size + len(text) <= _PREMISE_CHARACTERS):
            chosen.append(place)
            size += len(text)
    return sorted(chosen)
