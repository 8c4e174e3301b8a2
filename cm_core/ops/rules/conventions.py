"""Compares what the user has said with the convention notes that exist."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from cm_core.model.note import Note
from cm_core.text.markdown import marked_spans, shown
from cm_core.text.pasted import sentences
from cm_core.text.rules import stance
from cm_core.text.rules.stance import Stance

_CHARACTERS_READ = 5000
_LIST_ITEM = re.compile(r"(?m)^\s*(?:[-*]|\d+\.) ")
# A note with more sentences is not compared as a whole, since it may have the words of any rule somewhere.
_MOST_SENTENCES_OF_ONE_RULE = 4


@dataclass(frozen=True)
class Convention:
    note: Note
    # Its sentences, then its title, and then its whole text if that is short, each with its stance.
    passages: list[tuple[str, Stance]]

    @property
    def is_list(self) -> bool:
        """Whether the note has several rules, so that the end of one is not the end of the note."""
        return len(_LIST_ITEM.findall(self.note.content)) > 1


@dataclass(frozen=True)
class Match:
    """A passage of a convention that says the same as a rule, or the opposite."""

    convention: Convention
    passage: str
    is_opposed: bool


class Conventions:
    """Some convention notes, which are looked up by their terms."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._conventions = [_convention(note) for note in notes]
        self._positions_by_term: defaultdict[str, set[int]] = defaultdict(set)
        for position, convention in enumerate(self._conventions):
            for _, passage_stance in convention.passages:
                for term in passage_stance.terms:
                    self._positions_by_term[term].add(position)

    def matches(self, rule: Stance) -> list[Match]:
        """For each note that states the rule or its opposite, the first passage that does."""
        positions: set[int] = set()
        for term in stance.related_terms(rule):
            positions |= self._positions_by_term[term]
        matches = [_match(self._conventions[position], rule) for position in sorted(positions)]
        return [match for match in matches if match]


def _convention(note: Note) -> Convention:
    # What is struck out no longer holds.
    text = marked_spans.without_struck(shown.of(note.content))[:_CHARACTERS_READ].strip()
    passages = [sentence for sentence in sentences.split(_LIST_ITEM.sub("", text)) if sentence.strip()]
    is_short = len(passages) <= _MOST_SENTENCES_OF_ONE_RULE
    title = marked_spans.without_struck(note.title).strip()
    if not text.startswith(title.removesuffix("…")):
        passages.append(title)
    if is_short:
        passages.append(text)
    return Convention(note, [(passage, stance.stance_of(passage)) for passage in dict.fromkeys(passages)])


def _match(convention: Convention, rule: Stance) -> Match | None:
    for passage, passage_stance in convention.passages:
        if stance.is_reversal(passage_stance, rule):
            return Match(convention, passage, is_opposed=True)
        if stance.is_stated_in(rule, passage_stance):
            return Match(convention, passage, is_opposed=False)
    return None
