"""Tells a question that leans on the ones before it, such as "and who decided that?", and completes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cm_core.text.privacy.private_spans import has_private, without_private
from cm_core.text.stopwords import STOP_WORDS

_WORD = re.compile(r"\w(?:[\w'’.-]*\w)?")
# It leaves the start of a <private> tag alone.
_OPENING = re.compile(r"(?i)^[^\w<]*(?:(?:ok(?:ay)?|and|but|so|und|aber|also)\b[^\w<]*)+")
# The same is asked about another thing.
_SAME_FOR = re.compile(r"(?i)^(?:what about|how about|was ist mit|wie (?:ist|sieht|steht)(?: es|['’]s) (?:mit|bei))\b")
_POINTING = re.compile(
    r"(?i:\b(?:it|its|he|she|him|his|her|they|them|their|those|ones?(?=\W*$)|instead|er|sie|ihn|ihm|ihnen|sein(?=e|\s\w)\w*"
    r"|ihre\w*|dort(?:hin)?|damals|stattdessen|da(?:für|von|mit|bei|zu|nach|vor|hin|durch|gegen|r(?:an|auf|über|um|in)))\b)"
    r"|(?<!is )(?<!are )(?<!Is )(?<!Are )\bthere\b|\b(?:then|da|dann)\W*$"
    # With no noun after it, or with one that says nothing by itself.
    r"|\b(?:that|this)\b(?! (?:week|month|year|morning))"
    r"|\b(?:das|dies|der|die|den|es)\b(?! (?:\w+e[mnrs]? )*[A-ZÄÖÜ\d])"
)
_QUESTION_START = re.compile(
    r"(?i)(?:\w+ )?(?:wh\w+|how|is|are|was|were|do|does|did|can|will|has|have|should|w(?:ie|er|en|em|as|ann|arum|o)\w*"
    r"|wes\w+|welche\w?|ist|sind|war|hat|haben|kann|muss|gibt|darf|soll)\b"
)
_AND = re.compile(r"(?i)\W*(?:and|und)\b")
_OWNED = re.compile(r"(?i)\b(?:my|our|mein\w*|unser\w*)\b")
_IMPERSONAL = re.compile(r"(?i)\b(?:gibt|gab|geht) es\b")
# They ask for a kind of answer, and say nothing about its subject.
_ASKING = "many much long often else exactly what's who's viel viele lange oft genau eigentlich"
_EMPTY_WORDS = STOP_WORDS | frozenset(_ASKING.split())
# A question with more words of its own than this has its subject, unless it begins with "and".
_MOST_WORDS_WITH_POINTER = 3
_MOST_TURNS = 3


@dataclass(frozen=True)
class Asked:
    """A question, with the earlier ones that it leans on, the first of which has their subject."""

    text: str
    earlier: tuple[str, ...] = ()
    # Whether nothing but its shortness suggests that it leans on them.
    is_in_doubt: bool = False

    @classmethod
    def after(cls, earlier: Sequence[str], question: str) -> "Asked":
        if not earlier or not may_be_follow_up(question):
            return cls(question)
        leaned_on: list[str] = []
        for previous in reversed(earlier):
            leaned_on.insert(0, previous)
            if not is_follow_up(previous):
                break
        first, *later = leaned_on
        text = _OPENING.sub("", question) or question
        return cls(text, (first, *later[1 - _MOST_TURNS :]), is_in_doubt=not is_follow_up(question))

    @property
    def previous(self) -> "Asked":
        """The last of the earlier questions."""
        return Asked.after(self.earlier[:-1], self.earlier[-1])

    @property
    def repeats_previous(self) -> bool:
        """Whether it asks the same again about another thing, as "what about staging?" and "and on Friday?" do."""
        return bool(self.earlier) and bool(_SAME_FOR.match(self.text) or not _QUESTION_START.match(self.text))

    @property
    def may_stand_alone(self) -> bool:
        """Whether it is taken for a follow-up, although it could have a subject of its own."""
        return bool(self.earlier and self.own_words) and not self.repeats_previous

    @property
    def own_words(self) -> str:
        return " ".join(_own_words(self.text))

    @property
    def kind_of_answer(self) -> str:
        """The question that says what kind of answer is wanted."""
        return self.previous.kind_of_answer if self.repeats_previous else self.text

    @property
    def completed(self) -> str:
        """The question with the subject of the earlier ones, for search and the cross-encoder.

        It may be sent to a provider, so no word is taken out of its <private> tags.
        """
        if not self.earlier:
            return self.text
        if self.repeats_previous:
            other_thing = self.text if has_private(self.text) else self.own_words
            return f"{other_thing}: {self.previous.completed}"
        subject = " ".join(dict.fromkeys(_own_words(" ".join(map(without_private, self.earlier)))))
        return f"{subject}: {self.text}"


def is_follow_up(question: str) -> bool:
    if not _WORD.search(question):
        return False
    text = _OPENING.sub("", question)
    own_words = _own_words(text)
    if _SAME_FOR.match(text) or not own_words or _AND.match(question):
        return True
    return len(own_words) <= _MOST_WORDS_WITH_POINTER and bool(_POINTING.search(_IMPERSONAL.sub("", text)))


def may_be_follow_up(question: str) -> bool:
    """Also one with a single word of its own, such as "what is the budget?". Only its answer can tell."""
    has_one_word = len(_own_words(question)) == 1 and not _OWNED.search(question)
    return is_follow_up(question) or (has_one_word and bool(_QUESTION_START.match(question)))


def _own_words(text: str) -> list[str]:
    words = _WORD.findall(_SAME_FOR.sub("", text))
    return [word for word in words if word.casefold() not in _EMPTY_WORDS]
