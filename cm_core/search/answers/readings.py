"""What speaks for a sentence as the answer to a question, as far as its words and its hit show."""

import math
from dataclasses import dataclass
from functools import cache

from cm_core.search.answers.follow_ups import Asked
from cm_core.search.answers.lines import Line
from cm_core.text import terms, word_overlap


@dataclass(kw_only=True)
class Reading:
    line: Line
    # The share of the question's words that it has, and that it has together with its context.
    words: float
    words_in_context: float
    # The score of its hit, less that of the best hit.
    behind_best: float
    # The share of its words that are in the hit's snippet.
    in_snippet: float
    # For a follow-up: whether it stands in the note or the conversation that had the last answer, and was it.
    is_near_last_answer: bool
    is_last_answer: bool

    # These are set when the cross-encoder has read it.
    kind_fit: float = 0.0
    logit: float = 0.0
    logit_in_context: float = 0.0


def by_words(asked: Asked, lines: list[Line], last_answer: Line | None) -> list[Reading]:
    terms_of = cache(_terms_of)
    sentences = [terms_of(line.text) for line in lines]
    own_words = _Coverage(asked.own_words if asked.earlier else asked.text, sentences)
    all_words = _Coverage(asked.completed, sentences)
    best_score = max(line.hit.score for line in lines)
    readings = []
    for line in lines:
        by_itself = terms_of(line.text) | terms_of(line.label) | terms_of(line.lead)
        is_near = line.stands_with(last_answer)
        reading = Reading(
            line=line,
            words=own_words.share_in(by_itself),
            words_in_context=all_words.share_in(by_itself | terms_of(line.opening) | terms_of(line.previous)),
            behind_best=line.hit.score - best_score,
            in_snippet=word_overlap.share_kept(line.text, line.hit.snippet),
            is_near_last_answer=is_near,
            is_last_answer=last_answer is not None and is_near and line.text == last_answer.text,
        )
        readings.append(reading)
    return readings


class _Coverage:
    """Weighs a question's words by how rare they are among the sentences at hand."""

    def __init__(self, question: str, sentences: list[frozenset[str]]) -> None:
        self._weights: dict[tuple[str, ...], float] = {}
        for word in terms.query_words(question):
            count = sum(not sentence.isdisjoint(word.stems) for sentence in sentences)
            self._weights[word.stems] = math.log(1 + len(sentences) / (1 + count))

    def share_in(self, sentence: frozenset[str]) -> float:
        found = sum(weight for stems, weight in self._weights.items() if not sentence.isdisjoint(stems))
        return found / (sum(self._weights.values()) or 1)


def _terms_of(text: str) -> frozenset[str]:
    counts, _ = terms.count(text)
    return frozenset(counts)
