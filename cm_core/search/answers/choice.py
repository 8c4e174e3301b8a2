"""Has the cross-encoder read the sentences that are likeliest to answer a question, and picks one or none.

The weights were fitted on the tuning questions of `python -m bench.layers.ask`, for the default models.
"""

from dataclasses import dataclass
from functools import partial

from cm_core.search.answers import wanted
from cm_core.search.answers.follow_ups import Asked
from cm_core.search.answers.lines import Line
from cm_core.search.answers.readings import Reading, by_words
from cm_core.search.prompt_relevance import Logits

# The cross-encoder reads this many sentences by themselves, and the best of those again in their context.
_READ_ALONE = 14
_READ_IN_CONTEXT = 5
# On the scale of `_odds`.
_LEAST_ODDS = -0.5
_SURE_ODDS = 1.5
# A follow-up's hits owe much of their score to the earlier questions' words.
_MOST_SCORE_OF_FOLLOW_UP = 0.75
# How much less a logit says for a follow-up if it needs the earlier questions' words.
_DISCOUNT_FOR_COMPLETION = 3
# A later statement talks of the change more than of the question, so its logit may be lower by this much.
_ALLOWANCE_FOR_LATER = 5


@dataclass(frozen=True)
class Choice:
    line: Line
    is_sure: bool
    # A statement that may have replaced it, and one that it may have replaced.
    later: Line | None = None
    earlier: Line | None = None


def choose(asked: Asked, lines: list[Line], last_answer: Line | None, logits: Logits) -> Choice | None:
    """`last_answer` is that to the question before a follow-up. Returns None if no sentence answers."""
    if not lines:
        return None
    readings = sorted(by_words(asked, lines, last_answer), key=_promise, reverse=True)
    shortlist = _read_alone(asked, readings[:_READ_ALONE], logits)[:_READ_IN_CONTEXT]
    pairs = [(asked.completed, reading.line.in_context) for reading in shortlist]
    for reading, logit in zip(shortlist, logits(pairs), strict=True):
        reading.logit_in_context = logit

    best = max(shortlist, key=partial(_final_score, asked))
    odds = _odds(asked, best)
    if odds < _LEAST_ODDS or _fits_only_earlier_question(asked, best):
        return None
    is_sure = odds >= _SURE_ODDS
    later_readings = [reading for reading in readings if reading.line.hit.id in best.line.hit.rivals]
    if later_readings:
        later = _read_alone(asked, later_readings[:_READ_IN_CONTEXT], logits)[0]
        if later.logit >= best.logit - _ALLOWANCE_FOR_LATER and later.kind_fit >= best.kind_fit:
            return Choice(later.line, is_sure, earlier=best.line)
        return Choice(best.line, is_sure, later=later.line)
    earlier = next((reading.line for reading in shortlist if best.line.hit.id in reading.line.hit.rivals), None)
    return Choice(best.line, is_sure, earlier=earlier)


def _read_alone(asked: Asked, readings: list[Reading], logits: Logits) -> list[Reading]:
    """Returns them with their logits, the best first."""
    question = asked.completed if asked.repeats_previous else asked.text
    texts = [reading.line.by_itself for reading in readings]
    for reading, text, logit in zip(readings, texts, logits([(question, text) for text in texts]), strict=True):
        reading.logit = logit
        reading.kind_fit = wanted.fit(asked.kind_of_answer, text)
    return sorted(readings, key=_first_score, reverse=True)


def _promise(reading: Reading) -> float:
    """Decides what is read at all."""
    hints = reading.words_in_context + reading.in_snippet + reading.is_near_last_answer
    return reading.words + hints / 2 + 3 * reading.behind_best


def _first_score(reading: Reading) -> float:
    by_search = 4 * reading.words + 6 * reading.behind_best + 2 * reading.is_near_last_answer
    return reading.logit + reading.kind_fit + by_search


def _final_score(asked: Asked, reading: Reading) -> float:
    by_model = 0.4 * reading.logit + 0.35 * reading.logit_in_context
    by_search = 1.75 * reading.words + 3 * reading.words_in_context + 3.7 * reading.behind_best
    is_about_other_thing = asked.repeats_previous and reading.is_last_answer
    return by_model + by_search + 1.7 * reading.kind_fit - 2 * is_about_other_thing


def _fits_only_earlier_question(asked: Asked, reading: Reading) -> bool:
    """The last answer always fits a completed follow-up, and is no answer to "what about staging?" for that."""
    if not asked.earlier or not asked.own_words or reading.words > 0:
        return False
    if asked.repeats_previous:
        return reading.is_last_answer
    if asked.is_in_doubt:
        return reading.logit < 0
    return reading.is_last_answer and reading.logit < 0 and reading.kind_fit <= 0


def _odds(asked: Asked, reading: Reading) -> float:
    """The logarithm of the odds that the memory has an answer, if this is its best sentence."""
    logit = reading.logit
    score = reading.line.hit.score
    if asked.earlier:
        logit = max(logit, reading.logit_in_context - _DISCOUNT_FOR_COMPLETION)
        score = min(score, _MOST_SCORE_OF_FOLLOW_UP)
    lacks_wanted_kind = reading.kind_fit < 0
    return 0.53 * logit + 0.15 * reading.logit_in_context + 5.3 * score - lacks_wanted_kind - 1.6
