"""What a query says beside its words: a time, a speaker, an exact spelling."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.text import date_mentions, naming, terms, word_overlap
from cm_core.text.terms import Word

# People tell of a thing a few days after it.
_TOLD_WITHIN = timedelta(3)
# In a query these are ordinary words.
_ROLES = ("user", "assistant", "system", "human")
_CODE = re.compile(r"[A-Z\d]{7,}|\w+_\w+|[a-z]+[A-Z][a-z]+\w*|[A-Z]+-?\d{3,}")


class QueryCues:
    def __init__(self, query: str, words: list[Word], today: str) -> None:
        self.periods = [
            (each.first, (date.fromisoformat(min(each.last, "9000-01-01")) + _TOLD_WITHIN).isoformat())
            for each in date_mentions.asked(query, today)
        ]
        self._words = set(word_overlap.sequence(query))
        self._speakers: dict[str, bool] = {}
        self._typed = _fold(query.strip("?!\"'`“”„ \n") or query)
        self._phrase = _holds(self._typed)
        self._identifiers = [_holds(word.text) for word in words if word.is_identifier][:20]
        self._codes = [_holds(word.text) for word in words if _CODE.fullmatch(word.text)][:20]

    def names_day(self, day: str) -> bool:
        return any(first <= day_of(day) <= last for first, last in self.periods)

    def names_speaker(self, speaker: str) -> bool:
        if speaker not in self._speakers:
            first = next(iter(word_overlap.sequence(speaker)), "")
            self._speakers[speaker] = first not in _ROLES and not self._words.isdisjoint([first, f"{first}s"])
        return self._speakers[speaker]

    def is_name_of(self, note: Note) -> bool:
        return self._typed in (note.id, _fold(note.title), _fold(note.path.rpartition("/")[2][:-3]))

    def holds_code(self, text: str) -> bool:
        """An error code or an identifier is no match by chance, even where it is the query's only word."""
        return bool(self._codes) and any(holds(_fold(text)) for holds in self._codes)

    def verbatim(self, text: str) -> float:
        """1 for a text that holds the query as it was typed, else the share of its identifiers that it holds so."""
        folded = _fold(text)
        if self._phrase(folded):
            return 1.0
        return sum(holds(folded) for holds in self._identifiers) / max(len(self._identifiers), 1)


def _fold(text: str) -> str:
    return terms.fold(text) if text.isascii() else terms.fold(text).translate(naming.UMLAUTS)


def _holds(typed: str) -> Callable[[str], bool]:
    folded = _fold(typed)
    bounded = rf"(?<![a-z0-9_])(?<!\d\.){re.escape(folded)}(?![a-z0-9_#+])"
    return lambda text: folded in text and bool(re.search(bounded, text))
