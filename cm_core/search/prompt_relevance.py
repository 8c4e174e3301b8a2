"""Decides what is relevant enough to arrive unasked with a prompt. Saying nothing is the default.

A result has to pass two steps: its `strength` must reach a threshold, and then the cross-encoder must agree.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from cm_core.search import blending
from cm_core.search.scored import Scored
from cm_core.text import terms, word_overlap
from cm_core.text.stopwords import STOP_WORDS

# Takes pairs of a query and a passage, and returns the cross-encoder's logit for each.
Logits = Callable[[list[tuple[str, str]]], list[float]]

# The cross-encoder reads this many candidates, since it is slow and the prompt waits for it.
_MOST_CHOSEN = 3

# These four were measured for the default embedder and cross-encoder, by bench/prompts.py.
_LEAST_STRENGTH = 0.40
_STRENGTH_PER_LOGIT = 0.07
_LEAST_STRENGTH_WITH_LOGIT = 0.44
# Without the cross-encoder's verdict, the first step is the only one, and stricter.
_LEAST_STRENGTH_ALONE = 0.60

# Each sentence is a search of its own, so their number and their characters are bounded.
_MOST_SENTENCES = 6
_SENTENCE_LENGTH = 600
# A prompt with fewer characters is searched as a whole too, since its sentences probably belong together.
_SHORT_PROMPT = 200
# One word, such as "Thanks", neither asks nor tells anything.
_LEAST_WORDS = 2

# A message has to add this many words to the sentence. An answer can be one word, but a statement should not just
# bring back an earlier way of saying the same.
_NEW_WORDS_FOR_QUESTION = 1
_NEW_WORDS_FOR_STATEMENT = 4
# Words count as the same if they begin with the same letters, so that another ending makes no new word.
_WORD_START = 5

# The first word of a question, in English or German.
_QUESTION_WORD = re.compile(r"(?i)(?:wh\w+|how|remind|tell|w(?:as|ie|o|er|ann|arum|elch)\w*)\b")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=[?!])\s+|\n+")


@dataclass(frozen=True)
class Candidate:
    """A result, and the sentence of the prompt for which it was found."""

    id: str
    sentence: str
    result: Scored


def sentences(prompt: str) -> list[str]:
    """Returns the texts to search for. A question inside other talk is found only half as often as by itself.

    Of a long prompt, the questions come first, then the sentences nearest to its two ends.
    """
    parts = []
    for part in _SENTENCE_END.split(prompt):
        if len(terms.query_words(part[:_SENTENCE_LENGTH])) >= _LEAST_WORDS:
            parts.append(part.strip()[:_SENTENCE_LENGTH])

    def order(index: int) -> tuple[bool, int]:
        is_statement = not parts[index].endswith("?")
        distance_to_an_end = min(index, len(parts) - 1 - index)
        return is_statement, distance_to_an_end

    indexes = sorted(range(len(parts)), key=order)
    texts = [parts[index] for index in indexes[:_MOST_SENTENCES]]
    if not parts or (len(parts) > 1 and len(prompt) < _SHORT_PROMPT):
        texts.append(prompt.strip()[:_SENTENCE_LENGTH])
    return list(dict.fromkeys(texts))


def may_arrive(result: Scored, sentence: str, session: str) -> bool:
    """Whether a result may be a candidate. Every note may, but a message has to tell something.

    An earlier question does not, and neither does "Committed and pushed".
    """
    if not result.turn:
        return True
    if result.document.note.title == session:
        # The agent has its own conversation before it.
        return False
    statements = [part for part in _SENTENCE_END.split(result.excerpt.snippet) if not part.rstrip().endswith("?")]
    told_words = _word_starts(" ".join(statements))
    new_words = told_words - _word_starts(sentence)
    is_question = sentence.endswith("?") or _QUESTION_WORD.match(sentence)
    least_new_words = _NEW_WORDS_FOR_QUESTION if is_question else _NEW_WORDS_FOR_STATEMENT
    return len(told_words) >= _LEAST_WORDS and len(new_words) >= least_new_words


def choose(candidates: list[Candidate], seen: Collection[str], logits: Logits | None) -> list[Candidate]:
    """Returns up to three candidates that pass both steps, notes first. `seen` are the ids that have arrived before."""
    strong = _strong_enough(candidates, _LEAST_STRENGTH if logits else _LEAST_STRENGTH_ALONE)
    notes = [candidate for candidate in strong if candidate.result.turn is None]
    unseen_notes = [note for note in notes if note.id not in seen][:_MOST_CHOSEN]
    chosen_notes = _confirmed(unseen_notes, logits)

    # A message is left out where a later note may have corrected it, also if that note has arrived earlier.
    seen_notes = [note for note in notes if note.id in seen and note.result.strength >= _LEAST_STRENGTH_ALONE]
    messages = [candidate for candidate in strong if candidate.result.turn and candidate.id not in seen]
    messages = [message for message in messages if not _has_later_note(message, chosen_notes + seen_notes)]

    places = _MOST_CHOSEN - len(unseen_notes)
    if not chosen_notes:
        # The cross-encoder may have read three notes and refused them all. The best message still gets its turn.
        places = max(places, 1)
    return chosen_notes + _confirmed(messages[:places], logits)


def _strong_enough(candidates: list[Candidate], least_strength: float) -> list[Candidate]:
    """The first step. Returns each note or message once, for its best sentence, with the strongest first."""
    by_id: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.result.strength):
        if candidate.result.strength >= least_strength and not candidate.result.ranks_last:
            by_id.setdefault(candidate.id, candidate)
    return list(by_id.values())


def _confirmed(candidates: list[Candidate], logits: Logits | None) -> list[Candidate]:
    """The second step. Returns the candidates with which the cross-encoder agrees, or all if there is none."""
    if not logits or not candidates:
        return candidates
    pairs = [(candidate.sentence, candidate.result.excerpt.passage) for candidate in candidates]
    confirmed = []
    for candidate, logit in zip(candidates, logits(pairs), strict=True):
        if candidate.result.strength + _STRENGTH_PER_LOGIT * logit >= _LEAST_STRENGTH_WITH_LOGIT:
            confirmed.append(candidate)
    return confirmed


def _has_later_note(message: Candidate, notes: list[Candidate]) -> bool:
    turn = message.result.turn
    assert turn is not None
    return any(blending.is_later(note.result.document.note, turn.at) for note in notes)


def _word_starts(text: str) -> set[str]:
    return {word[:_WORD_START] for word in word_overlap.words(text) - STOP_WORDS}
