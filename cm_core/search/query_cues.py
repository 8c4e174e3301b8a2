"""What a query says beside its words: a time, a speaker, an exact spelling."""

import re
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cm_core.model import speakers
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.search.documents import Floats, file_stem
from cm_core.text import date_mentions, naming, terms, word_overlap
from cm_core.text.pasted import log_lines
from cm_core.text.terms import Word

# People tell of a thing up to a few days after it.
_TOLD_WITHIN = timedelta(days=3)
# Later days are cut back to this one, so that adding to them cannot pass the last date that Python has.
_LATEST_DAY = "9000-01-01"
# Such as ECONNRESET, retry_after, getStock and CVE-2024.
_CODE = re.compile(r"[A-Z\d]{7,}|\w+_\w+|[a-z]+[A-Z][a-z]+\w*|[A-Z]+-?\d{3,}")
# Each is looked for in every candidate, and a pasted log can have hundreds.
_MOST_SPELLINGS = 20
# A text that holds the whole query has all of its words, though a stem may give only a part of a word's credit.
_LEAST_COVERAGE_OF_PHRASE = 0.5
_REMEMBERED_NAMES = 4096
# What people put around a phrase without meaning it as a part of it.
_AROUND_PHRASE = "?!\"'`“”„ \n"


class QueryCues:
    def __init__(self, query: str, words: list[Word], today: str) -> None:
        # The first and the last day of each time that the query names.
        self.periods = [(period.first, _last_day_told(period.last)) for period in date_mentions.asked(query, today)]
        self._plain_words = set(word_overlap.sequence(query))
        self._is_named_by_speaker: dict[str, bool] = {}
        self._is_named_by_day: dict[str, bool] = {}
        self._whole_query = _fold(query.strip(_AROUND_PHRASE) or query)
        self._phrase = _Spelling(self._whole_query)
        identifiers = [word.text for word in words if word.is_identifier]
        self._identifiers = [_Spelling(text) for text in identifiers[:_MOST_SPELLINGS]]
        codes = [word.text for word in words if _CODE.fullmatch(word.text) or log_lines.names_in(word.text)]
        self._codes = [_Spelling(text) for text in codes[:_MOST_SPELLINGS]]

    def names_day(self, day: str) -> bool:
        """Whether a day, or a moment, lies in a time that the query names."""
        if day not in self._is_named_by_day:
            users_day = day_of(day)
            self._is_named_by_day[day] = any(first <= users_day <= last for first, last in self.periods)
        return self._is_named_by_day[day]

    def names_speaker(self, speaker: str) -> bool:
        """Whether the query has the speaker's first name, also as a possessive."""
        if speaker not in self._is_named_by_speaker:
            first_name = next(iter(word_overlap.sequence(speaker)), "")
            is_in_query = first_name in self._plain_words or f"{first_name}s" in self._plain_words
            # In a query, a role such as "user" is an ordinary word.
            self._is_named_by_speaker[speaker] = is_in_query and not speakers.is_role(first_name)
        return self._is_named_by_speaker[speaker]

    def is_name_of(self, note: Note) -> bool:
        """Whether the whole query is the note's id, its title or the name of its file."""
        return self._whole_query == note.id or self._whole_query in _names(note.title, note.path)

    def spellings_in(self, texts: list[str], coverage: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Returns how much of the query each text has as it was typed, and whether it has a code from the query.

        `coverage` is the share of the query's words in each text. It spares reading most of them.
        """
        verbatim = np.zeros(len(texts), np.float32)
        has_code = np.zeros(len(texts), bool)
        least_coverage = 0 if self._identifiers or self._codes else _LEAST_COVERAGE_OF_PHRASE
        for row in (coverage > least_coverage).nonzero()[0].tolist():
            folded = _fold(texts[row])
            verbatim[row] = self._verbatim(folded)
            if self._codes:
                has_code[row] = any(code.is_in(folded) for code in self._codes)
        return verbatim, has_code

    def _verbatim(self, folded: str) -> float:
        """Returns 1 if the text holds the query as it was typed, or else the share of its identifiers that it holds."""
        if self._whole_query and self._phrase.is_in(folded):
            return 1.0
        if not self._identifiers:
            return 0.0
        present = [identifier for identifier in self._identifiers if identifier.is_in(folded)]
        return len(present) / len(self._identifiers)


class _Spelling:
    """Something that was typed, to be looked for as a whole: "2.1" is not in "3.2.1", nor "C" in "C++"."""

    def __init__(self, typed: str) -> None:
        self._folded = _fold(typed)
        self._pattern = rf"(?<![a-z0-9_])(?<!\d\.){re.escape(self._folded)}(?![a-z0-9_#+])"

    def is_in(self, folded_text: str) -> bool:
        # The plain test is much faster, and mostly spares compiling the pattern.
        return self._folded in folded_text and re.search(self._pattern, folded_text) is not None


def _last_day_told(last_day: str) -> str:
    day = date.fromisoformat(min(last_day, _LATEST_DAY))
    return (day + _TOLD_WITHIN).isoformat()


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _names(title: str, path: str) -> tuple[str, str]:
    return _fold(title), _fold(file_stem(path))


def _fold(text: str) -> str:
    """The form in which two spellings count as the same, "ü" and "ue" included."""
    folded = terms.fold(text)
    if not text.isascii():
        # This is much quicker than `translate`, and a search folds hundreds of chunks.
        for umlaut, spelling in naming.UMLAUTS.items():
            folded = folded.replace(chr(umlaut), str(spelling))
    return folded
