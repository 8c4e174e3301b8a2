"""Finds what a sentence adds to its sources or reverses, by their words alone. In doubt it finds nothing."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from cm_core.text import date_mentions, sentences, word_overlap
from cm_core.text.dates import MONTHS
from cm_core.text.fidelity import hedges, numbers
from cm_core.text.fidelity.amounts import WorkedOut
from cm_core.text.markdown import structure
from cm_core.text.stopwords import GERMAN_STOP_WORDS, STOP_WORDS

_NAME = re.compile(r"(?<![\w.'’-])(?:[A-ZÄÖÜ][\w+#]+|[a-z]+(?:_\w+|[A-Z]\w*))")
# An abbreviation, such as API or Q3, is often the writer's own word for what the sources spell out.
_ABBREVIATION = re.compile(r"[A-ZÄÖÜ]+\d*s?")
# In German every noun has a capital, so only these words show that a name follows.
_BEFORE_A_GERMAN_NAME = re.compile(r"\b(?:Herrn?|Frau|Dr\.|Firma|namens|sagt|sagte|meint|schreibt) $")
# A word stands before it, with no colon or quotation mark between them. Otherwise a capital says nothing.
_IN_MID_SENTENCE = re.compile(r"[^\W\d][^:\"“„]*$")
# They have a capital, and can be worked out from "tomorrow" or a date.
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_STEP_NUMBER = re.compile(r"^\d+[.)]\s")
_CLAUSE_END = re.compile(r"[,;:(]|\s[-–—]\s|\b(?:but|and|aber|und|sondern)\b")
# With one of these, a sentence can say the same as a negated one.
_DENIAL = re.compile(
    r"(?i)\b(?:instead|rather|only|except|un\w{4,}|non\w+|lack\w*|miss\w+|fail\w*|stop\w*|drop\w*|reject\w*|avoid\w*"
    r"|refus\w+|declin\w+|cancel\w*|forbid\w*|ban\w*|skip\w*|against|still|yet"
    r"|statt|nur|außer|fehl\w+|abgelehnt|abgesagt|verbot\w*|verzicht\w*|gegen|noch)\b"
)

# Words count as the same if they share this many first letters.
_STEM_LENGTH = 5
# How much of the sources is compared in the search for a reversal.
_CHARACTERS_COMPARED = 50_000
# Two clauses are alike if the source has this share of the other's words, and the other this share of the source's.
_MIN_SHARE_IN_SOURCE = 0.9
_MIN_SHARE_OF_SOURCE = 0.5
_LEAST_WORDS_OF_CLAUSE = 2


class SourceWording:
    """The words of some sources. `days` are theirs and the derived text's, which it may name although they do not."""

    def __init__(self, text: str, days: Iterable[str] = ()) -> None:
        self._text = text
        self._days = set(days)
        self._numbers = numbers.all_values(text)
        self._worked_out = WorkedOut(text[:_CHARACTERS_COMPARED])
        self._words = set(word_overlap.sequence(text))
        self._stems = _stems(self._words)
        self._is_german = is_german(text)

    def doubts(self, claim: str) -> bool:
        return bool(self.missing_numbers(claim) or self.missing_names(claim)) or self.is_reversed(claim)

    def support(self, claim: str) -> float:
        return _share_of_stems(claim, self._stems)

    def days_named_in(self, claim: str) -> list[str]:
        return [period.first for period in date_mentions.stated(claim) if period.first in self._days]

    def with_their_amounts(self, claim: str) -> str:
        """The claim without what it has worked out from the sources' numbers, which the NLI model cannot follow."""
        several = "mehrere" if is_german(claim) else "several"
        return self._worked_out.as_in_sources(_STEP_NUMBER.sub("", claim), several)

    def missing_numbers(self, claim: str) -> list[str]:
        known = self._numbers
        if days := self.days_named_in(claim):
            known = known | numbers.all_values(" ".join(days))
        return numbers.unknown(self.with_their_amounts(claim), known)

    def missing_names(self, claim: str) -> list[str]:
        """The names and identifiers that no source has."""
        is_translated = is_german(claim) != self._is_german
        missing = []
        for name in _names_in(claim):
            is_checked = not (is_translated and _is_capitalised_word(name))
            if is_checked and not _is_name_in(name, self._words, self._stems):
                missing.append(name)
        return list(dict.fromkeys(missing))

    def is_reversed(self, claim: str) -> bool:
        """Whether a clause is negated where all the sources' clauses like it are not, or the other way round."""
        for clause in _CLAUSE_END.split(claim):
            stems = _stems_of_clause(clause)
            alike = [original for original, its_stems in self._clauses if _are_alike(stems, its_stems)]
            if alike and all(_are_opposed(clause, original) for original in alike):
                return True
        return False

    @cached_property
    def _clauses(self) -> list[tuple[str, set[str]]]:
        """Those that state something, each with its stems."""
        clauses = []
        for sentence in sentences.split(self._text[:_CHARACTERS_COMPARED]):
            if not sentence.endswith("?") and not hedges.is_guess(sentence):
                clauses += _CLAUSE_END.split(sentence)
        return [(clause, _stems_of_clause(clause)) for clause in clauses]


def claims(text: str) -> list[str]:
    """The sentences of a derived text that state something. Headings, labels, questions and code do not."""
    prose = "\n".join("" if is_code else line for line, is_code in structure.lines(text))
    found = []
    for sentence in sentences.split(prose):
        is_label = sentence.startswith("#") or sentence.rstrip("*_").endswith((":", "?"))
        if not is_label and len(word_overlap.sequence(sentence)) > 1:
            found.append(sentence)
    return found


def support(sentence: str, source: str) -> float:
    """The share of the sentence's words that the source has too, by their stems and without stop words."""
    return _share_of_stems(sentence, _stems(word_overlap.words(source) - STOP_WORDS))


def _share_of_stems(sentence: str, source_stems: set[str]) -> float:
    sentence_stems = _stems(word_overlap.words(sentence) - STOP_WORDS)
    if not sentence_stems:
        return 1.0
    return len(sentence_stems & source_stems) / len(sentence_stems)


def is_german(text: str) -> bool:
    """Whether most of its stop words are German. One with none at all may be German too."""
    stop_words = [word for word in word_overlap.sequence(text[:_CHARACTERS_COMPARED]) if word in STOP_WORDS]
    return 2 * sum(word in GERMAN_STOP_WORDS for word in stop_words) >= len(stop_words)


def _names_in(sentence: str) -> Iterator[str]:
    """The identifiers, and the words whose capital has no other reason than that they are names."""
    may_be_german = is_german(sentence)
    for match in _NAME.finditer(sentence):
        word = match.group()
        before = sentence[: match.start()]
        if _ABBREVIATION.fullmatch(word):
            continue
        if not _is_capitalised_word(word) or _is_name(word, before, may_be_german):
            yield word


def _is_name(word: str, before: str, may_be_german: bool) -> bool:
    if may_be_german:
        return bool(_BEFORE_A_GERMAN_NAME.search(before))
    folded = word.casefold()
    is_ordinary = folded in STOP_WORDS or folded in MONTHS or folded.removesuffix("s") in _DAYS
    return bool(_IN_MID_SENTENCE.search(before)) and not is_ordinary


def _is_name_in(name: str, words: set[str], stems: set[str]) -> bool:
    """An identifier must be among the words exactly. A plain name may have another ending, as in "Adas"."""
    may_be_inflected = "_" not in name
    for part in word_overlap.sequence(name):
        is_inflected = may_be_inflected and (part[:_STEM_LENGTH] in stems or part[:-1] in words)
        if part not in words and not is_inflected:
            return False
    return True


def _is_capitalised_word(word: str) -> bool:
    return word.istitle() and word.isalpha()


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words}


def _stems_of_clause(clause: str) -> set[str]:
    return _stems(word_overlap.words(word_overlap.without_negation(clause)) - STOP_WORDS)


def _are_alike(stems: set[str], source_stems: set[str]) -> bool:
    shared = len(stems & source_stems)
    if shared < _LEAST_WORDS_OF_CLAUSE:
        return False
    return shared >= _MIN_SHARE_IN_SOURCE * len(stems) and shared >= _MIN_SHARE_OF_SOURCE * len(source_stems)


def _are_opposed(first: str, second: str) -> bool:
    if word_overlap.is_negated(first) == word_overlap.is_negated(second):
        return False
    affirmed, negated = (second, first) if word_overlap.is_negated(first) else (first, second)
    return set(_DENIAL.findall(affirmed)) <= set(_DENIAL.findall(negated))
