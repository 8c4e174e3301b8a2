"""Reads a workspace's rules and proposals, finds what may have replaced each, and words them for an agent."""

import re
from functools import cached_property

from cm_core.config.home import short_hash
from cm_core.model import vocab
from cm_core.model.note import Note
from cm_core.model.query import day_of, is_current
from cm_core.model.results.conversations import Message
from cm_core.model.vocab import RULE_TYPE
from cm_core.ops.reader import Reader
from cm_core.ops.review import pairs
from cm_core.ops.rules.proposals import Proposal, open_proposals
from cm_core.store import dialogue
from cm_core.store.local.guard_file import Patterns
from cm_core.store.local.prepared_rules import UNCONFIRMED, Refusal, Reminder, Statement
from cm_core.text import naming, passages, quoting
from cm_core.text.paths import mentions
from cm_core.text.rules import calls, subjects, triggers

# Preparing takes about 2 ms for each rule, and has to fit into a hook's time. A search still finds the others.
_MOST_RULES = 1000
_TOKENS_PER_LINE = 140
# Only so much of a text is kept, which is more than a line shows.
_LONGEST_TEXT = 1200
# A longer rule does not fit into a line, so each of its passages arrives by itself.
_LONGEST_WHOLE_RULE = 350
_MOST_PASSAGES = 60
_PASSAGE_END = re.compile(r"(?<=[.!?])\s+(?=[A-ZÄÖÜ])|\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.))")
# Of the later statements about one note, and of those about a rule in all.
_MOST_RIVALS = 2
_MOST_LATER_STATEMENTS = 4

_REFUSED = "Context Memory refused this call, because the user has made a guard of the rule {id}."
_RULE_WITHHELD = "That rule has since been replaced, ended or withdrawn, and the guard is still on."
_HOW_TO_GO_ON = (
    "Do not work around the guard. If the call is needed, tell the user, who can switch it off with: "
    "cm guard {id} --off -w {workspace}"
)


def is_rule(reader: Reader, note: Note) -> bool:
    """Whether a note that the reader has returned is a rule that holds today."""
    if note.type != RULE_TYPE or note.status == vocab.CONFLICT_COPY or reader.is_template(note):
        return False
    return is_current(note, reader.caller.today)


def text_of(note: Note) -> str:
    return quoting.of_note(note)


def label_of(note: Note, later: list[Statement]) -> str:
    """What stands before a note's quotation. `later` is what `Collector.later_than` has found for it."""
    nearest_first = [statement.id for statement in reversed(later)]
    return ", ".join([note.type, *quoting.rival_marks(nearest_first)]) + ":"


class Collector:
    """Makes the reminders of one workspace, and notes the files on which they rest."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.files_read: set[str] = set()

    def rules(self) -> list[Reminder]:
        """Returns the reminders of the current rules, the most relevant first, and otherwise the latest."""
        listed = self._reader.marked(f"type:{RULE_TYPE}")
        listed.sort(key=_relevance_rank)
        ended = [note for note in listed if not is_rule(self._reader, note)]
        current = [note for note in listed if is_rule(self._reader, note)]
        reversed_ids = {proposal.reverses.id for proposal in self._proposals if proposal.reverses}
        chosen = current[:_MOST_RULES] + [note for note in current[_MOST_RULES:] if note.id in reversed_ids]
        for note in ended[:_MOST_RULES]:
            # An edit by hand can make it current again.
            self._watch(note)
        reminders = []
        for note in self._reader.read(chosen):
            self._watch(note)
            if is_rule(self._reader, note):
                reminders += self._reminders_of(note)
        return reminders

    def proposals(self) -> list[Reminder]:
        """Returns the reminders of the open proposals, the latest first."""
        reminders = []
        for proposal in self._proposals:
            reminder = _reminder([self._proposed(proposal)], proposal.message_ids, proposal.text)
            if proposal.reverses and "#" in proposal.reverses.id:
                reminder.reversed_message = (proposal.reverses.id, proposal.reverses.text)
            reminders.append(reminder)
        self._watch_conversations([proposal.message_ids[0] for proposal in self._proposals])
        return reminders

    def refusal(self, rule_id: str, patterns: Patterns) -> Refusal:
        """Words what a guard says. It quotes its rule only while that holds and an agent may see it."""
        lines = [_REFUSED.format(id=rule_id)]
        note = self._whole_note(rule_id)
        if note and is_current(note, self._reader.caller.today):
            statements = [*self.later_than(note.id), _statement_of(note, "rule:", text_of(note))]
            lines += [quoting.OPENING, *(statement.line for statement in statements), quoting.CLOSING]
        else:
            lines.append(_RULE_WITHHELD)
        name = self._reader.workspace.name
        lines.append(_HOW_TO_GO_ON.format(id=rule_id, workspace=f'"{name}"' if " " in name else name))
        return Refusal(patterns=as_call_patterns(patterns), reason="\n".join(lines))

    @cached_property
    def _proposals(self) -> list[Proposal]:
        return open_proposals(self._reader)

    def _reminders_of(self, note: Note) -> list[Reminder]:
        later = self.later_than(note.id)
        label = label_of(note, later)
        text = text_of(note)
        whole = [*later, _statement_of(note, label, text)]
        if len(text) <= _LONGEST_WHOLE_RULE:
            return [_reminder(whole, [note.id], text)]
        reminders = [_reminder(whole, [note.id], "")]
        parts = [passage.strip() for passage in _PASSAGE_END.split(text) if passage.strip()]
        for passage in parts[:_MOST_PASSAGES]:
            statements = [*later, _statement_of(note, label, passage)]
            reminders.append(_reminder(statements, [note.id], passage, is_passage=True))
        return reminders

    def later_than(self, note_id: str) -> list[Statement]:
        """Returns what may have replaced a note, and what may have replaced that. The last of such a chain is first."""
        later: dict[str, Statement] = {}
        earlier_ids = [note_id]
        # The list grows during the loop.
        for earlier_id in earlier_ids:
            for statement in self._directly_later_than(earlier_id):
                if statement.id not in earlier_ids and len(later) < _MOST_LATER_STATEMENTS:
                    later[statement.id] = statement
                    earlier_ids.append(statement.id)
        return list(reversed(later.values()))

    def later_and_files(self, note: Note) -> tuple[list[Statement], set[str]]:
        """Returns `later_than` for a note, and the files on which the two rest. It starts `files_read` over."""
        self.files_read = set()
        self._watch(note)
        later = self.later_than(note.id)
        self._watch_conversations([statement.id for statement in later if statement.proposal])
        return later, self.files_read

    def contested_ids(self) -> set[str]:
        """Returns the ids for which `later_than` can find anything."""
        ids = {pair.earlier for pair in self._reader.unsettled_pairs()}
        return ids | {proposal.reverses.id for proposal in self._proposals if proposal.reverses}

    def _directly_later_than(self, earlier_id: str) -> list[Statement]:
        statements = []
        for proposal in self._proposals:
            if proposal.reverses and proposal.reverses.id == earlier_id:
                statements.append(self._proposed(proposal))
        for rival_id in pairs.rivals_of(self._reader, earlier_id)[:_MOST_RIVALS]:
            if statement := self._rival(rival_id, earlier_id):
                statements.append(statement)
        return statements

    def _rival(self, rival_id: str, earlier_id: str) -> Statement | None:
        if note := self._whole_note(rival_id):
            return _statement_of(note, f"{note.type}, may replace {earlier_id}:", text_of(note))
        for proposal in self._proposals:
            if rival_id in proposal.message_ids:
                return self._proposed(proposal)
        if message := self._message(rival_id):
            label = f"may replace {earlier_id}, {message.speaker} said:"
            earlier = self._whole_note(earlier_id)
            passage = passages.closest(message.text, text_of(earlier) if earlier else "", _LONGEST_WHOLE_RULE)
            return _statement(message.id, day_of(message.at), label, passage)
        return None

    def _proposed(self, proposal: Proposal) -> Statement:
        facts = [UNCONFIRMED]
        if proposal.times_said > 1:
            facts.append(f"stated {proposal.times_said} times")
        if proposal.reverses and "#" not in proposal.reverses.id:
            facts.append(f"may replace {proposal.reverses.id}")
        latest_id = proposal.message_ids[0]
        statement = _statement(latest_id, proposal.date, f"{', '.join(facts)}, user said:", proposal.text)
        statement.proposal = short_hash(proposal.id)
        statement.repeat = short_hash(f"{proposal.id} {latest_id}")
        return statement

    def _whole_note(self, note_id: str) -> Note | None:
        listed = self._reader.note(note_id)
        if listed is None:
            return None
        self._watch(listed)
        return next(self._reader.read([listed]), None)

    def _message(self, message_id: str) -> Message | None:
        if "#" not in message_id:
            return None
        self._watch_conversations([message_id])
        return next(iter(self._reader.sources([message_id]).messages), None)

    def _watch(self, note: Note) -> None:
        """Notes the note's file, and those of the notes through which it could become private."""
        waiting = [note]
        while waiting:
            current = waiting.pop()
            if current.path in self.files_read:
                continue
            self.files_read.add(current.path)
            for source_id in [*current.source_ids, current.conflict_of]:
                if source := self._reader.note(source_id):
                    waiting.append(source)

    def _watch_conversations(self, message_ids: list[str]) -> None:
        stems = {dialogue.stem_of(message_id.partition("#")[0]) for message_id in message_ids}
        if stems:
            for paths in dialogue.listing(self._reader.workspace, stems).values():
                self.files_read.update(str(path) for path in paths)


def as_call_patterns(patterns: Patterns) -> list[tuple[str, str]]:
    commands = [(calls.COMMAND, pattern) for pattern in patterns.commands]
    return commands + [(calls.PATH, pattern) for pattern in patterns.paths]


def _relevance_rank(note: Note) -> int:
    relevance = note.relevance if note.relevance in vocab.RELEVANCES else "medium"
    return vocab.RELEVANCES.index(relevance)


def _statement(statement_id: str, date: str, label: str, text: str) -> Statement:
    line = quoting.line(statement_id, date, text, _TOKENS_PER_LINE, label)
    return Statement(id=statement_id, date=date, label=label, text=naming.shorten(text, _LONGEST_TEXT), line=line)


def _statement_of(note: Note, label: str, text: str) -> Statement:
    """Returns the statement for a note or for a passage of it, with what ties that to the code repository."""
    statement = _statement(note.id, note.date, label, text)
    if note.workspace != vocab.GLOBAL:
        statement.paths = mentions.paths_in(f"{note.source or ''}\n{text}")
        statement.branch = str(note.properties.get(vocab.BRANCH_KEY) or "")
        statement.commit = str(note.properties.get(vocab.COMMIT_KEY) or "")
    return statement


def _reminder(statements: list[Statement], ids: list[str], about: str, *, is_passage: bool = False) -> Reminder:
    """`about` is the text that says which calls and prompts it concerns."""
    about = about[:_LONGEST_TEXT]
    return Reminder(
        key=short_hash("\n".join(statement.line for statement in statements)),
        statements=statements,
        ids=list(ids),
        patterns=triggers.of_rule(about).concerned,
        subjects=subjects.of_rule(about),
        is_passage=is_passage,
    )
