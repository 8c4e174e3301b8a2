"""Weighs whether a later message changes the answer that an earlier one gives to a query.

People chat around their facts, and the cross-encoder alone misses half of such changes. But the query says what the
subject is. The weights are those of a logistic regression, fitted on the tuning parts of bench/rivals.py, and on
LoCoMo's conversations, in which next to nothing changes.
"""

import math
import re
from dataclasses import dataclass, fields

from cm_core.search import query_words, ranking
from cm_core.search.corpus import Corpus
from cm_core.search.rivals.verdict import Verdict, logit
from cm_core.text import terms
from cm_core.text.changes import words
from cm_core.text.pasted import sentences
from cm_core.text.terms import Word

_CHANCE_OF_RIVAL = 0.3
_LEAST_VERDICT_WITH_SIGN = 0.04
_LEAST_VERDICT_ALONE = 0.9
_CHANCE_WORTH_SHOWING = 0.1
_LEAST_VERDICT_FOR_SHOWING = 0.6

_MOST_QUERY_WORDS = 30
# At the start of a question, "was" is German for "what".
_ABOUT_THE_PAST = re.compile(r"(?i)\b(?:did|were|when|wann|war|waren)\b|\w was\b")
# What counts towards choosing the sentence of a message that the cross-encoder reads. A word of the query counts 1.
_WORD_OF_OTHER = 0.4
_HAS_NUMBER = 0.5
_IS_QUESTION = -0.7


@dataclass(frozen=True)
class Evidence:
    """What is known of two statements before the cross-encoder reads them. Each value is from 0 to about 1."""

    # How much weaker a match for the query the later is.
    weaker: float
    # How far it lies behind the likeliest of the later statements.
    behind: float
    # The share of the query's IDF that both have.
    shared: float
    # Their similarity, if the later lacks the earlier's rarest word of the query. That is the mark of a look-alike.
    alike_without_subject: float
    lacks_subject: float
    other_value: float
    word_of_change: float
    # Both have the query's rarest word, and the later has another value or a word of change.
    same_subject_changed: float
    # The query asks what happened, and not what holds.
    about_the_past: float

    def makes_rival(self, verdict: Verdict) -> bool:
        """People also return to a subject without changing anything. So something has to show a difference."""
        least_verdict = _LEAST_VERDICT_WITH_SIGN if self._has_sign_of_change else _LEAST_VERDICT_ALONE
        return verdict.ends >= least_verdict and self.chance(verdict) >= _CHANCE_OF_RIVAL

    def is_worth_showing(self, verdict: Verdict) -> bool:
        """Whether the reader should see the later statement, even if it is no rival."""
        may_differ = self._has_sign_of_change or verdict.ends >= _LEAST_VERDICT_FOR_SHOWING
        return may_differ and self.chance(verdict) >= _CHANCE_WORTH_SHOWING

    @property
    def _has_sign_of_change(self) -> bool:
        return bool(self.other_value or self.word_of_change)

    def chance(self, verdict: Verdict) -> float:
        """The probability that the later statement answers the query anew."""
        log_odds = _BIAS + _PER_LOGIT_OF_ANY * logit(sum(verdict))
        for field in fields(self):
            log_odds += getattr(_WEIGHTS, field.name) * getattr(self, field.name)
        return 1 / (1 + math.exp(-log_odds))


_WEIGHTS = Evidence(
    weaker=-0.8,
    behind=-7.2,
    shared=0.6,
    alike_without_subject=-5.6,
    lacks_subject=2.5,
    other_value=0.5,
    word_of_change=0.7,
    same_subject_changed=1.4,
    about_the_past=-1.5,
)
_BIAS = -1.2
# That the later ends the earlier or says the same. Either way, it is about the same property of the same thing.
_PER_LOGIT_OF_ANY = 0.4


@dataclass(frozen=True)
class Said:
    """A statement, its sentence on the subject, and how well it matches the query."""

    text: str
    sentence: str
    strength: float


class Subject:
    """What a query asks about."""

    def __init__(self, query: str, corpus: Corpus) -> None:
        self._words = list(query_words.of(query).words)[:_MOST_QUERY_WORDS]
        self._is_about_the_past = bool(_ABOUT_THE_PAST.search(query))
        postings = corpus.postings({stem for word in self._words for stem in word.stems})
        # A word that no message has tells nothing apart.
        self._rarity: dict[Word, float] = {}
        for word in self._words:
            if holders := [len(postings[stem]) for stem in word.stems if stem in postings]:
                self._rarity[word] = ranking.idf(max(holders), corpus.chunk_count)

    def sentence_of(self, text: str, other: str = "") -> str:
        """The sentence of a message that is about the subject, or about what the other statement says.

        If no word shows which that is, it returns all but the questions.
        """
        parts = [part for part in sentences.split(text) if part.strip()]
        if len(parts) < 2:
            return text
        words_of_other = terms.query_words(other)

        def worth(part: str) -> float:
            total = len(_found_in(part, self._words)) + _WORD_OF_OTHER * len(_found_in(part, words_of_other))
            if words.numbers(part):
                total += _HAS_NUMBER
            return total + _IS_QUESTION if sentences.is_question(part) else total

        best = max(parts, key=worth)
        if _found_in(best, self._words + words_of_other):
            return best
        return " ".join(part for part in parts if not sentences.is_question(part)) or text

    def evidence(self, earlier: Said, later: Said, *, similarity: float, behind: float) -> Evidence:
        rarity = self._rarity
        in_earlier = _found_in(earlier.text, list(rarity))
        in_later = _found_in(later.text, list(rarity))
        in_both = [word for word in in_earlier if word in in_later]
        lacks_subject = bool(in_earlier) and max(in_earlier, key=rarity.__getitem__) not in in_later
        has_same_subject = bool(in_both) and max(rarity, key=rarity.__getitem__) in in_both
        has_other_value = words.have_other_values(earlier.sentence, later.sentence)
        has_word_of_change = words.tells_of_change(later.sentence)
        return Evidence(
            weaker=earlier.strength - later.strength,
            behind=behind,
            shared=sum(rarity[word] for word in in_both) / sum(rarity.values()) if in_both else 0,
            alike_without_subject=similarity if lacks_subject else 0,
            lacks_subject=float(lacks_subject),
            other_value=float(has_other_value),
            word_of_change=float(has_word_of_change),
            same_subject_changed=float(has_same_subject and (has_other_value or has_word_of_change)),
            about_the_past=float(self._is_about_the_past),
        )


def _found_in(text: str, wanted: list[Word]) -> list[Word]:
    text_terms, _ = terms.count(text)
    return [word for word in wanted if not text_terms.keys().isdisjoint(word.stems)]
