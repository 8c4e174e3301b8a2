"""Puts together what an agent should know now, within a budget of tokens."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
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
from cm_core.ops.search import search
from cm_core.store.local import usage, working_memory_file
from cm_core.text import quoting

_MOST_BUDGET = 100_000
_MOST_HITS = 8
_LEAST_HIT_SCORE = 0.25
# Of this many latest checkpoints, the first is shown that has at least this many words.
_CHECKPOINTS_CONSIDERED = 3
_LEAST_CHECKPOINT_WORDS = 20
# Each line leaves this many tokens for its line break and for rounding.
_TOKENS_BETWEEN_LINES = 2


@dataclass(frozen=True)
class _Section:
    heading: str
    # Its weight when the budget is divided among the sections that have items. What one leaves, the others get.
    share: float
    tokens_per_item: int = 140


_CRITICAL = _Section("Critical", share=0.35)
_WORKING_MEMORY = _Section("Working memory", share=0.15)
_DUE_THREADS = _Section("Due threads", share=0.1)
_LESSONS = _Section("Lessons", share=0.1)
_LAST_CHECKPOINT = _Section("Last checkpoint", share=0.15, tokens_per_item=260)
_BEST_HITS = _Section("Best hits", share=0.5)
# In the order in which they are shown.
_SECTIONS = (_CRITICAL, _WORKING_MEMORY, _DUE_THREADS, _LESSONS, _LAST_CHECKPOINT, _BEST_HITS)


@dataclass(frozen=True)
class _Item:
    """One line of a section."""

    id: str
    date: str
    # A function, so that of 500 critical notes only those that fit have to be read.
    read_text: Callable[[], str]
    label: str = ""

    @classmethod
    def with_text(cls, id: str, date: str, text: str, label: str = "") -> "_Item":
        return cls(id, date, lambda: text, label)


@operation
def context(caller: Caller, query: str | None = None, *, budget: int = 1500) -> Context:
    """Return what an agent should know now, as one text of at most `budget` tokens.

    It has the critical notes, the working memory, due threads, lessons, the last checkpoint, and the best hits for
    `query`. Nothing appears twice.
    """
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
            items[_BEST_HITS] = [_hit_item(hit) for hit in results.hits if _is_worth_showing(hit, readers)]
            warnings += results.warnings
        return _fit_to_budget(items, budget, warnings)


# The items of each section.


def _critical_notes(reader: Reader) -> list[_Item]:
    """Returns the critical notes, the most used first."""
    used = usage.load(reader.workspace)
    notes = [note for note in reader.marked("critical") if note.type not in RECORDS and not reader.is_template(note)]
    notes.sort(key=lambda note: used.relative_salience(note.id), reverse=True)
    return _items_of_current_notes(reader, notes)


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


def _hit_item(hit: Hit) -> _Item:
    label, text = quoting.of_hit(hit)
    return _Item.with_text(hit.id, hit.date, text, label)


# Fitting the items into the budget.


class _Block:
    """The lines of the context so far, and the tokens that are left for more."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.tokens_left = capacity
        self.recalled: list[Recalled] = []
        self._lines: dict[_Section, list[str]] = {section: [] for section in _SECTIONS}
        self._texts: set[str] = set()

    def fill(self, section: _Section, waiting: deque[_Item], allowance: float) -> None:
        """Moves items from `waiting` into the section, until the next one would exceed the allowance of tokens."""
        allowance = min(allowance, self.tokens_left)
        while waiting:
            item = waiting[0]
            text = item.read_text()
            if text in self._texts:
                waiting.popleft()
                continue
            line, cost = self._line_and_cost(section, item, text)
            if cost > allowance:
                return
            waiting.popleft()
            self._texts.add(text)
            self._lines[section].append(line)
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

    def _line_and_cost(self, section: _Section, item: _Item, text: str) -> tuple[str, int]:
        """Returns the item's line and its tokens. A section's first line also pays for the heading."""
        heading_tokens = 0 if self._lines[section] else quoting.tokens(f"{section.heading}:\n")
        # With a small budget, a line is cut shorter than usual, so that at least one fits.
        longest_possible = max(self.capacity - heading_tokens - _TOKENS_BETWEEN_LINES, 1)
        most_tokens = min(section.tokens_per_item, longest_possible)
        line = quoting.line(item.id, item.date, text, most_tokens, item.label)
        return line, heading_tokens + quoting.tokens(line + "\n")


def _fit_to_budget(items: dict[_Section, list[_Item]], budget: int, warnings: list[Notice]) -> Context:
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
    return Context(text=text, tokens=quoting.tokens(text), items=block.recalled, omitted=omitted, warnings=warnings)


def _queues_without_repeats(items: dict[_Section, list[_Item]]) -> dict[_Section, deque[_Item]]:
    """Keeps each id only in the first section that has it. A section with no items is left out."""
    queues: dict[_Section, deque[_Item]] = {}
    seen_ids = set()
    for section in _SECTIONS:
        for item in items[section]:
            if item.id not in seen_ids:
                seen_ids.add(item.id)
                queues.setdefault(section, deque()).append(item)
    return queues


def _count(queues: dict[_Section, deque[_Item]]) -> int:
    return sum(len(queue) for queue in queues.values())


def _omitted_line(count: int) -> str:
    return f"{count} more did not fit. A search finds them."
