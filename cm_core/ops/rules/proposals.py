"""Proposes the rules that the user has stated in conversations, and turns an accepted one into a note.

A proposal is stored nowhere. It is worked out from the messages, the answers given in review, and the convention notes.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cm_core.model.note import Note
from cm_core.model.query import day_before, day_of, is_current
from cm_core.model.relations import SUPERSEDES
from cm_core.model.vocab import RULE_TYPE
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.store import answers, linking, note_ids
from cm_core.store.catalog.statements import StatedRule, Statement
from cm_core.store.change import Change
from cm_core.text import naming
from cm_core.text.markdown.header import Value

# This is imported where it is used, since it is needed only if there are both stated rules and convention notes.
if TYPE_CHECKING:
    from cm_core.ops.rules.conventions import Conventions, Match

# A note names at most this many of the messages that state it.
_MOST_SOURCES = 10


@dataclass(frozen=True, kw_only=True)
class Reversed:
    """An earlier rule that a proposal reverses."""

    # The id of a convention note, or of a message.
    id: str
    text: str
    date: str
    # Whether accepting the proposal supersedes it. A message never is, and neither is a note that lists other rules.
    is_superseded_by_accepting: bool = False


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A rule that the user has stated, once or several times, and that nobody has accepted or dismissed yet."""

    # Its id in the inbox, which a repeat does not change.
    id: str
    # One id for each time that it was said, `id` among them. An answer to any of them closes the proposal.
    item_ids: list[str]
    # The messages that state it, the latest first.
    message_ids: list[str]
    # The user's words in the latest of them, and its day.
    text: str
    date: str
    reverses: Reversed | None = None

    @property
    def times_said(self) -> int:
        return len(self.message_ids)


def open_proposals(reader: Reader) -> list[Proposal]:
    """Returns the open proposals of the reader's workspace, the most recently stated first.

    A rule that the user has reversed since is not among them. It is the `reverses` of the later one.
    """
    rules = reader.dialogue.stated_rules()
    proposer = _Proposer(reader, rules)
    latest_first = sorted(rules.values(), key=lambda rule: rule.statements[-1].order, reverse=True)
    proposals = [proposer.proposal_for(rule) for rule in latest_first]
    return [proposal for proposal in proposals if proposal]


def accept_proposal(caller: Caller, change: Change, proposal: Proposal) -> Note:
    """Writes a convention note in the user's words, as part of a change, and returns it.

    It supersedes the convention that it reverses.
    """
    from cm_core.ops.graph import relate
    from cm_core.ops.notes import add

    header: dict[str, Value] = {
        "id": _note_id(proposal.id),
        "title": naming.default_title(proposal.text),
        "type": RULE_TYPE,
        "source_date": proposal.date,
        "source_ids": proposal.message_ids[:_MOST_SOURCES],
    }
    reader = reading_in(caller, change)
    old = None
    if proposal.reverses and proposal.reverses.is_superseded_by_accepting:
        old = reader.note(proposal.reverses.id)
    if old is None or not is_current(old, caller.today):
        return add.create(caller, change, header, proposal.text).note

    header["valid_from"] = proposal.date
    header["relevance"] = old.relevance
    if old.tags:
        header["tags"] = old.tags
    if reader.is_private(old):
        header["private"] = True
    note = add.create(caller, change, header, proposal.text).note
    relate.mark_superseded(caller, change, note.id, old.id)
    linking.connect(change, note.id, SUPERSEDES, old.id)
    return note


def _note_id(item: str) -> str:
    """Two machines that accept the same proposal make one note."""
    return note_ids.stable_id("conv", item)


class _Proposer:
    """Decides which of the stated rules are still open."""

    def __init__(self, reader: Reader, rules: dict[int, StatedRule]) -> None:
        self._reader = reader
        self._rules = rules
        self._answered = answers.answered(reader.workspace)

    def proposal_for(self, rule: StatedRule) -> Proposal | None:
        statements = self._unanswered(rule)
        if not statements or self._is_dismissed(rule) or self._has_note(rule):
            return None
        latest = statements[-1]
        opposed = self._opposed_statements(rule)
        if any(statement.order > latest.order for statement in opposed):
            return None
        matches = _matches(self._notes_here, latest)
        if any(not match.is_opposed or _is_later(match.convention.note, latest) for match in matches):
            return None
        if any(not match.is_opposed for match in _matches(self._notes_in_global, latest)):
            return None
        if self._is_withdrawn(latest):
            return None
        latest_first = statements[::-1]
        unsettled = [match for match in matches if not self._is_settled_as_rival(match.convention.note, latest)]
        return Proposal(
            id=statements[0].item,
            item_ids=[statement.item for statement in latest_first],
            message_ids=list(dict.fromkeys(statement.message_id for statement in latest_first)),
            text=latest.text,
            date=day_of(latest.at),
            reverses=_reversed(unsettled, opposed),
        )

    def _unanswered(self, rule: StatedRule) -> list[Statement]:
        """The statements since the last answer. A rule that was accepted, ended and said again is proposed anew."""
        statements: list[Statement] = []
        for statement in rule.statements:
            if statement.item in self._answered:
                statements = []
            else:
                statements.append(statement)
        return statements

    def _is_dismissed(self, rule: StatedRule) -> bool:
        for statement in rule.statements:
            if statement.item in self._answered:
                answer = answers.standing(self._reader.workspace, statement.item)
                if answer and answer.verdict == answers.DISMISSED:
                    return True
        return False

    def _has_note(self, rule: StatedRule) -> bool:
        """Whether a current note was made from the rule, whatever words it has by now."""
        for statement in rule.statements:
            if statement.item in self._answered and self._is_in_force(_note_id(statement.item)):
                return True
            # A note that cites a message with several rules may be about another of them.
            if statement.message_id in self._cited_ids and self._rules_per_message[statement.message_id] == 1:
                return True
        return False

    def _is_in_force(self, note_id: str) -> bool:
        """A note that has been made private counts, so that its rule does not reach an agent as a proposal."""
        note = self._reader.note(note_id)
        return is_current(note, self._reader.caller.today) if note else self._reader.exists(note_id)

    def _is_withdrawn(self, statement: Statement) -> bool:
        """Whether a note states the rule, and is private, or has ended since the rule was said.

        A note that an agent has saved cites no message. Its rule would otherwise come back as a proposal.
        """
        for match in _matches(self._withdrawn_notes, statement):
            note = match.convention.note
            # Of these notes, only a private one is current.
            is_private = is_current(note, self._reader.caller.today)
            if not match.is_opposed and (is_private or not _is_said_after_end(statement, note)):
                return True
        return False

    def _is_settled_as_rival(self, note: Note, statement: Statement) -> bool:
        return answers.is_pair_answered(self._answered, note.id, statement.message_id)

    def _opposed_statements(self, rule: StatedRule) -> list[Statement]:
        """The latest statement of each rule that says the opposite, unless that is dismissed."""
        own_message_id = rule.statements[-1].message_id
        statements = []
        for number in rule.opposed:
            other = self._rules[number]
            if other.statements[-1].message_id != own_message_id and not self._is_dismissed(other):
                statements.append(other.statements[-1])
        return statements

    @cached_property
    def _notes_here(self) -> "Conventions | None":
        return _conventions(_current_notes(self._reader))

    @cached_property
    def _notes_in_global(self) -> "Conventions | None":
        caller = self._reader.caller
        for workspace in caller.scopes_around(self._reader.workspace):
            if workspace.name != self._reader.workspace.name:
                with reading(caller, workspace) as reader:
                    return _conventions(_current_notes(reader))
        return None

    @cached_property
    def _withdrawn_notes(self) -> "Conventions | None":
        """The conventions here and in `global` that have ended or are private. They only close proposals."""
        owner = self._reader.caller.as_owner()
        notes: list[Note] = []
        for workspace in owner.scopes_around(self._reader.workspace):
            with reading(owner, workspace) as reader:
                listed = [note for note in _listed(reader) if note.private or not is_current(note, owner.today)]
                notes += reader.read(listed)
        return _conventions(notes)

    @cached_property
    def _cited_ids(self) -> set[str]:
        cited_ids: set[str] = set()
        for note in self._reader.marked(f"type:{RULE_TYPE}"):
            if is_current(note, self._reader.caller.today):
                cited_ids.update(note.source_ids)
        return cited_ids

    @cached_property
    def _rules_per_message(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for rule in self._rules.values():
            counts.update(statement.message_id for statement in rule.statements)
        return counts


def _listed(reader: Reader) -> list[Note]:
    return [note for note in reader.marked(f"type:{RULE_TYPE}") if not reader.is_template(note)]


def _current_notes(reader: Reader) -> list[Note]:
    return [note for note in reader.read(_listed(reader)) if is_current(note, reader.caller.today)]


def _conventions(notes: list[Note]) -> "Conventions | None":
    if not notes:
        return None
    from cm_core.ops.rules.conventions import Conventions

    return Conventions(notes)


def _matches(notes: "Conventions | None", statement: Statement) -> "list[Match]":
    return notes.matches(statement.stance) if notes else []


def _is_later(note: Note, statement: Statement) -> bool:
    day = day_of(statement.at)
    if note.date != day:
        return note.date > day
    # A note that was accepted in review speaks of its message's day, but was written at some later time.
    is_written_that_day = day_of(note.created) == day and not note.source_ids
    return is_written_that_day and note.created > statement.at


def _is_said_after_end(statement: Statement, note: Note) -> bool:
    """On the day of the change, and if the note states no last day, the time of its last edit decides."""
    day = day_of(statement.at)
    # A file that was edited by hand can name a day that does not exist.
    with suppress(ValueError):
        if note.valid_until and note.valid_until != day_before(day):
            return day > note.valid_until
    return statement.at > note.updated


def _reversed(matches: "list[Match]", opposed: list[Statement]) -> Reversed | None:
    """Of what a proposal reverses, a note matters more than a message, and then the latest."""
    if matches:
        match = max(matches, key=lambda match: match.convention.note.date)
        note = match.convention.note
        is_one_rule = not match.convention.is_list
        return Reversed(id=note.id, text=match.passage, date=note.date, is_superseded_by_accepting=is_one_rule)
    if opposed:
        latest = max(opposed, key=lambda statement: statement.order)
        return Reversed(id=latest.message_id, text=latest.text, date=day_of(latest.at))
    return None
