"""Puts together what an agent should know now, within a budget of tokens."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.query import day_of, is_current
from cm_core.model.results.agent import Context, Recalled
from cm_core.model.results.search import Hit
from cm_core.model.vocab import CONFLICT_COPY, RECORDS
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import sessions, threads
from cm_core.ops.declaration import operation
from cm_core.ops.derived.episodes import lessons
from cm_core.ops.reader import Reader, reading
from cm_core.ops.rules import preparing
from cm_core.ops.rules.reminders import Collector, label_of
from cm_core.ops.search import search
from cm_core.store.local import usage, working_memory_file
from cm_core.store.local.prepared_rules import Reminder, Statement
from cm_core.text import quoting

RULES_HEADING = "Rules"

_MOST_BUDGET = 100_000
_MOST_HITS = 8
_LEAST_HIT_SCORE = 0.25
# Of this many latest checkpoints, the first is shown that has at least this many words.
_CHECKPOINTS_CONSIDERED = 3
_LEAST_CHECKPOINT_WORDS = 20
_MOST_PROPOSALS = 3
# Each line leaves this many tokens for its line break and for rounding.
_TOKENS_BETWEEN_LINES = 2


@dataclass(frozen=True)
class _Section:
    heading: str
    # Its weight when the budget is divided among the sections that have items. What one leaves, the others get.
    share: float
    tokens_per_item: int = 140


_CRITICAL = _Section("Critical", share=0.35)
_RULES = _Section(RULES_HEADING, share=0.3)
_PROPOSALS = _Section("Unconfirmed rules", share=0.15)
_WORKING_MEMORY = _Section("Working memory", share=0.15)
_DUE_THREADS = _Section("Due threads", share=0.1)
_LESSONS = _Section("Lessons", share=0.1)
_LAST_CHECKPOINT = _Section("Last checkpoint", share=0.15, tokens_per_item=260)
_BEST_HITS = _Section("Best hits", share=0.5)
# In the order in which they are shown.
_SECTIONS = (_CRITICAL, _RULES, _PROPOSALS, _WORKING_MEMORY, _DUE_THREADS, _LESSONS, _LAST_CHECKPOINT, _BEST_HITS)


@dataclass(frozen=True)
class _Item:
    """One line of a section."""

    id: str
    date: str
    # A function, so that of 500 critical notes only those that fit have to be read.
    read_text: Callable[[], str]
    label: str = ""
    # What may have replaced it. These lines come before its own, and it is not shown without them.
    later: tuple["_Item", ...] = ()
    # Set if it is a proposed rule, of which the text has only a few.
    proposal: Statement | None = None

    @property
    def key(self) -> str:
        """Tells it from other items. One message can hold several proposals."""
        return self.proposal.proposal if self.proposal else self.id

    @classmethod
    def with_text(cls, id: str, date: str, text: str, label: str = "") -> "_Item":
        return cls(id, date, lambda: text, label)


@operation
def context(caller: Caller, query: str | None = None, *, budget: int = 1500) -> Context:
    """Return what an agent should know now, as one text of at most `budget` tokens.

    It has the critical notes, the rules, the working memory, due threads, lessons, the last checkpoint, and the best
    hits for `query`. Nothing appears twice.
    """
    return compose(caller, query, budget, lambda reminder: not reminder.rule.proposal).context


@dataclass(frozen=True)
class Composed:
    context: Context
    # Those that are in its text.
    proposals: list[Statement]


def compose(caller: Caller, query: str | None, budget: int, may_arrive: Callable[[Reminder], bool]) -> Composed:
    """Does the work of `context`. `may_arrive` chooses among the rules and the proposals."""
    if not 1 <= budget <= _MOST_BUDGET:
        raise BadInput(f"The budget must be from 1 to {_MOST_BUDGET:,} tokens, and is {budget}.")
    # What is private stays out even for a person, since this text is made to be handed to a model.
    caller = caller.as_agent()
    warnings: list[Notice] = []
    items: dict[_Section, list[_Item]] = {section: [] for section in _SECTIONS}
    # The readers stay open to the end, because a note is read only when its line is written.
    with ExitStack() as stack:
        readers = []
        for workspace in caller.scopes(warnings):
            reader = stack.enter_context(reading(caller, workspace, refresh=True))
            readers.append(reader)
            items[_CRITICAL] += _critical_notes(reader)
            if workspace.name == caller.workspace().name:
                items[_WORKING_MEMORY] = _working_memory(reader)
                items[_DUE_THREADS] = _due_threads(reader)
                items[_LAST_CHECKPOINT] = _last_checkpoint(reader)
        items[_LESSONS] = _lessons(caller, query)
        if query:
            results = search.search(caller, query, limit=_MOST_HITS)
            items[_BEST_HITS] = _hit_items([hit for hit in results.hits if _is_worth_showing(hit, readers)])
            warnings += results.warnings
        reminders = [reminder for reminder in preparing.reminders(caller) if not reminder.is_passage]
        _add_rules(items, reminders, may_arrive)
        return _fit_to_budget(items, budget, warnings)


# The items of each section.


def _critical_notes(reader: Reader) -> list[_Item]:
    """Returns the critical notes, the most used first."""
    used = usage.load(reader.workspace)
    notes = [note for note in reader.marked("critical") if note.type not in RECORDS and not reader.is_template(note)]
    notes.sort(key=lambda note: used.relative_salience(note.id), reverse=True)
    collector = Collector(reader)
    by_id = {note.id: note for note in notes}
    items = []
    for item in _items_of_current_notes(reader, notes):
        if later := collector.later_than(item.id):
            later_items = tuple(_statement_item(statement) for statement in later)
            items.append(replace(item, label=label_of(by_id[item.id], later), later=later_items))
        else:
            items.append(item)
    return items


def _add_rules(
    items: dict[_Section, list[_Item]], reminders: list[Reminder], may_arrive: Callable[[Reminder], bool]
) -> None:
    """Fills the sections of rules and proposals. A rule that is critical or a hit stays in that section."""
    rules = {reminder.rule.id: reminder for reminder in reminders if not reminder.rule.proposal}
    placed_ids = set()
    for section in (_CRITICAL, _BEST_HITS):
        kept = []
        for item in items[section]:
            reminder = rules.get(item.id)
            if reminder is None or len(reminder.statements) == 1:
                kept.append(item)
            elif may_arrive(reminder):
                kept.append(_rule_item(reminder))
            placed_ids.add(item.id)
        items[section] = kept
    for reminder in reminders:
        if reminder.rule.id in placed_ids or not may_arrive(reminder):
            continue
        section = _PROPOSALS if reminder.rule.proposal else _RULES
        items[section].append(_rule_item(reminder))
    # A reversal is news, and must not wait behind rules that fill the budget.
    items[_RULES].sort(key=lambda item: not item.later)
    del items[_PROPOSALS][_MOST_PROPOSALS:]


def _rule_item(reminder: Reminder) -> _Item:
    *later, rule = [_statement_item(statement) for statement in reminder.statements]
    return replace(rule, later=tuple(later))


def _statement_item(statement: Statement) -> _Item:
    item = _Item.with_text(statement.id, statement.date, statement.text, statement.label)
    return replace(item, proposal=statement) if statement.proposal else item


def _working_memory(reader: Reader) -> list[_Item]:
    entries = working_memory_file.load(reader.workspace)
    return [_Item.with_text(entry.id, day_of(entry.used), entry.content) for entry in entries]


def _due_threads(reader: Reader) -> list[_Item]:
    items = []
    for thread in threads.active_threads(reader):
        if threads.is_due(thread, reader.caller.today):
            text = quoting.joined(thread.title, thread.summary or "")
            items.append(_Item.with_text(thread.id, thread.resurface or thread.date, text))
    return items


def _lessons(caller: Caller, query: str | None) -> list[_Item]:
    items = []
    for lesson in lessons(caller, query).lessons:
        items.append(_Item.with_text(lesson.id, lesson.date, f"{lesson.lesson} (Task: {lesson.query})"))
    return items


def _last_checkpoint(reader: Reader) -> list[_Item]:
    """Returns at most one checkpoint. A session that was only a greeting does not hide the one before it."""
    checkpoints = reader.marked("type:checkpoint")[:_CHECKPOINTS_CONSIDERED]
    latest = _items_of_current_notes(reader, checkpoints)
    for item in latest:
        if len(item.read_text().split()) >= _LEAST_CHECKPOINT_WORDS:
            return [item]
    return latest[:1]


def _items_of_current_notes(reader: Reader, notes: Iterable[Note]) -> list[_Item]:
    current_notes = [note for note in notes if is_current(note, reader.caller.today)]
    return [_Item(note.id, note.date, partial(_read_text, reader, note)) for note in current_notes]


def _read_text(reader: Reader, listed_note: Note) -> str:
    # If its file has just gone, the note from the list still has a title.
    note = next(reader.read([listed_note]), listed_note)
    if note.type == "checkpoint":
        return sessions.with_quotations(reader, note)
    return quoting.joined(note.title, note.content)


def _is_worth_showing(hit: Hit, readers: list[Reader]) -> bool:
    is_template = any(reader.is_template(hit) for reader in readers)
    return hit.score >= _LEAST_HIT_SCORE and hit.status != CONFLICT_COPY and not is_template


def _hit_items(hits: list[Hit]) -> list[_Item]:
    """A hit's rivals come before it, so their items are made before its own."""
    items: dict[str, _Item] = {}
    for hit in hits:
        later: list[_Item] = []
        for rival_id in hit.rivals:
            if rival := items.get(rival_id):
                later += [*rival.later, rival]
        label, text = quoting.of_hit(hit, hits)
        items[hit.id] = replace(_Item.with_text(hit.id, hit.date, text, label), later=tuple(later))
    return list(items.values())


# Fitting the items into the budget.


class _Block:
    """The lines of the context so far, and the tokens that are left for more."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.tokens_left = capacity
        self.recalled: list[Recalled] = []
        self.proposals: list[Statement] = []
        self._lines: dict[_Section, list[str]] = {section: [] for section in _SECTIONS}
        self._texts: set[str] = set()
        self._keys: set[str] = set()

    def fill(self, section: _Section, waiting: deque[_Item], allowance: float) -> None:
        """Moves items from `waiting` into the section, until the next one would exceed the allowance of tokens."""
        allowance = min(allowance, self.tokens_left)
        while waiting:
            new_items = self._not_yet_shown(waiting[0])
            proposals = [item.proposal for item in new_items.values() if item.proposal]
            if not new_items or len(self.proposals) + len(proposals) > _MOST_PROPOSALS:
                waiting.popleft()
                continue
            lines, cost = self._lines_and_cost(section, new_items)
            if cost > allowance:
                return
            waiting.popleft()
            self._lines[section] += lines
            self.proposals += proposals
            self._texts.update(new_items)
            for item in new_items.values():
                self._keys.add(item.key)
                self.recalled.append(Recalled(item.id, item.date, section.heading))
            allowance -= cost
            self.tokens_left -= cost

    def text(self, omitted: int) -> str:
        """Returns the whole block, or an empty text if it has nothing to say or not even its frame fits."""
        body = []
        for section, lines in self._lines.items():
            if lines:
                body.append(f"{section.heading}:")
                body += lines
        if omitted:
            body.append(_omitted_line(omitted))
        if not body or self.capacity < 0:
            return ""
        return "\n".join([quoting.OPENING, *body, quoting.CLOSING])

    def _not_yet_shown(self, item: _Item) -> dict[str, _Item]:
        """Returns the item's later ones and then the item by their texts, without those that the block has."""
        text = item.read_text()
        if text in self._texts or item.key in self._keys:
            return {}
        new_items = {}
        for later in item.later:
            later_text = later.read_text()
            if later_text not in self._texts and later.key not in self._keys:
                new_items[later_text] = later
        new_items[text] = item
        return new_items

    def _lines_and_cost(self, section: _Section, items_by_text: dict[str, _Item]) -> tuple[list[str], int]:
        """Returns the items' lines and their tokens. A section's first line also pays for the heading."""
        heading_tokens = 0 if self._lines[section] else quoting.tokens(f"{section.heading}:\n")
        # With a small budget, a line is cut shorter than usual, so that at least one fits.
        longest_possible = max((self.capacity - heading_tokens) // len(items_by_text) - _TOKENS_BETWEEN_LINES, 1)
        most_tokens = min(section.tokens_per_item, longest_possible)
        lines = []
        for text, item in items_by_text.items():
            lines.append(quoting.line(item.id, item.date, text, most_tokens, item.label))
        return lines, heading_tokens + sum(quoting.tokens(line + "\n") for line in lines)


def _fit_to_budget(items: dict[_Section, list[_Item]], budget: int, warnings: list[Notice]) -> Composed:
    waiting = _queues_without_repeats(items)
    frame = "\n".join([quoting.OPENING, _omitted_line(_count(waiting)), quoting.CLOSING])
    block = _Block(capacity=budget - quoting.tokens(frame))

    # First each section gets its share. Then, in their order, they get what is left.
    all_shares = sum(section.share for section in waiting)
    for section, queue in waiting.items():
        block.fill(section, queue, allowance=block.capacity * section.share / all_shares)
    for section, queue in waiting.items():
        block.fill(section, queue, allowance=block.tokens_left)

    omitted = _count(waiting)
    text = block.text(omitted)
    fitted = Context(text=text, tokens=quoting.tokens(text), items=block.recalled, omitted=omitted, warnings=warnings)
    return Composed(fitted, block.proposals)


def _queues_without_repeats(items: dict[_Section, list[_Item]]) -> dict[_Section, deque[_Item]]:
    """Keeps each item only in the first section that has it. A section with no items is left out.

    What an earlier section brings along as a later statement is left out too. Otherwise a section further down could
    take it first, and it would stand after what it may have replaced.
    """
    queues: dict[_Section, deque[_Item]] = {}
    seen_keys: set[str] = set()
    for section in _SECTIONS:
        brought_along: list[_Item] = []
        for item in items[section]:
            if item.key not in seen_keys:
                seen_keys.add(item.key)
                brought_along += item.later
                queues.setdefault(section, deque()).append(item)
        seen_keys.update(later.key for later in brought_along)
    return queues


def _count(queues: dict[_Section, deque[_Item]]) -> int:
    return sum(len(queue) for queue in queues.values())


def _omitted_line(count: int) -> str:
    return f"{count} more did not fit. A search finds them."
