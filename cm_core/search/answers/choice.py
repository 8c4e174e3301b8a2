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
_LEAST_LENIENT_ODDS = -2.0
_SURE_ODDS = 1.5
# A follow-up's hits owe much of their score to the earlier questions' words.
_MOST_SCORE_OF_FOLLOW_UP = 0.75
_BONUS_BESIDE_LAST_ANSWER = 2.5
# A later statement talks of the change more than of the question, so its logit may be lower by this much.
_ALLOWANCE_FOR_LATER = 5


@dataclass(frozen=True)
class Choice:
    line: Line
    is_sure: bool
    # A statement that may have replaced it, and one that it may have replaced.
    later: Line | None = None
    earlier: Line | None = None


def choose(
    asked: Asked, lines: list[Line], last_answer: Line | None, logits: Logits, *, is_lenient: bool = False
) -> Choice | None:
    """`last_answer` is that to the question before a follow-up. Returns None if no sentence answers.

    `is_lenient` is for such an earlier question, whose answer only says where to look.
    """
    if not lines:
        return None
    readings = sorted(by_words(asked, lines, last_answer), key=_promise, reverse=True)
    shortlist = _read_alone(asked, readings[:_READ_ALONE], logits)[:_READ_IN_CONTEXT]
    pairs = [(asked.completed, reading.line.in_context) for reading in shortlist]
    for reading, logit in zip(shortlist, logits(pairs), strict=True):
        reading.logit_in_context = logit

    best = max(shortlist, key=partial(_final_score, asked))
    odds = _odds(asked, best)
    if odds < (_LEAST_LENIENT_ODDS if is_lenient else _LEAST_ODDS) or _fits_only_earlier_question(asked, best):
        return None
    lacks_the_other_thing = asked.repeats_previous and best.words == 0
    is_sure = odds >= _SURE_ODDS and not lacks_the_other_thing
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
    by_model = 0.4 * reading.logit + 0.4 * reading.logit_in_context
    by_search = 1.1 * reading.words + 2.4 * reading.words_in_context + 4.6 * reading.behind_best
    # It fits the earlier questions' words best, and a follow-up mostly asks for something else.
    repetition = reading.is_last_answer * (5 if asked.repeats_previous else 2)
    return by_model + by_search + 1.5 * reading.kind_fit - repetition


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
    score = reading.line.hit.score
    if asked.earlier:
        score = min(score, _MOST_SCORE_OF_FOLLOW_UP)
    # A high logit for the sentence alone speaks for an answer, and a low one for it in its context against.
    by_model = 0.9 * max(reading.logit, 0) + 0.17 * min(reading.logit, 0) + 0.5 * min(reading.logit_in_context, 0)
    by_search = 3.1 * score + 1.3 * reading.words
    lacks_wanted_kind = reading.kind_fit < 0
    odds = by_model + by_search - 2.2 * lacks_wanted_kind - 0.6
    # The cross-encoder makes little of "why?", but what stands beside the last answer is likely to be meant.
    if reading.is_near_last_answer and not reading.is_last_answer:
        return max(odds, min(odds + _BONUS_BESIDE_LAST_ANSWER, _LEAST_ODDS))
    return odds
