"""Puts together what an agent should know now, within a budget of tokens."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.query import day_of, is_current
from cm_core.model.results.agent import Context
from cm_core.model.results.conversations import Thread
from cm_core.model.results.search import Hit
from cm_core.model.results.thoughts import Task
from cm_core.model.vocab import CONFLICT_COPY, NEEDS_REGROUNDING
from cm_core.ops.agent import last_session
from cm_core.ops.agent.context_block import MOST_PROPOSALS, Composed, Item, Section, fit_to_budget
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import checkpoints, threads
from cm_core.ops.declaration import operation
from cm_core.ops.derived.episodes import lessons
from cm_core.ops.project import caveats
from cm_core.ops.reader import Reader, reading
from cm_core.ops.rules import preparing
from cm_core.ops.rules.reminders import Collector, label_of
from cm_core.ops.search import search
from cm_core.ops.thoughts import due
from cm_core.store.local import usage, working_memory_file
from cm_core.store.local.prepared_rules import Reminder, Statement
from cm_core.store.project import refs
from cm_core.text import quoting

_MOST_BUDGET = 100_000
_MOST_HITS = 8
_LEAST_HIT_SCORE = 0.25
# Of the latest checkpoints on this branch, the first is shown that has at least this many words.
_CHECKPOINTS_CONSIDERED = 3
_LEAST_CHECKPOINT_WORDS = 20
# Those on this branch are looked for among so many.
_CHECKPOINTS_LISTED = 20

CRITICAL = Section("Critical", share=0.35)
RULES = Section("Rules", share=0.3)
PROPOSALS = Section("Unconfirmed rules", share=0.15)
_WORKING_MEMORY = Section("Working memory", share=0.15)
_DUE_TASKS = Section("Due tasks and dates", share=0.15, tokens_per_item=70, most_items=8)
_DUE_THREADS = Section("Due threads", share=0.1)
_LESSONS = Section("Lessons", share=0.1)
LAST_SESSION = Section("Where the last session left off", share=0.45, tokens_per_item=260)
LAST_CHECKPOINT = Section("Last checkpoint", share=0.15, tokens_per_item=260)
_BEST_HITS = Section("Best hits", share=0.5)
# What holds whatever session came before. Sections are shown in the order in which they are asked for.
STANDING = (CRITICAL, RULES, PROPOSALS, _WORKING_MEMORY, _DUE_TASKS, _DUE_THREADS, _LESSONS)


def _is_no_proposal(reminder: Reminder) -> bool:
    return not reminder.rule.proposal


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What a context is made of."""

    sections: tuple[Section, ...]
    query: str | None = None
    # Chooses among the rules and the proposals.
    may_arrive: Callable[[Reminder], bool] = _is_no_proposal
    is_wanted: Callable[[Item], bool] = lambda item: True
    # The session for which it is made, which is not its own last session.
    session: str = ""


@operation
def context(caller: Caller, query: str | None = None, *, budget: int = 1500) -> Context:
    """Return what an agent should know now, as one text of at most `budget` tokens.

    It has the critical notes, the rules, the working memory, what is due, lessons, the last checkpoint, and the best
    hits for `query`. Nothing appears twice.
    """
    if not 1 <= budget <= _MOST_BUDGET:
        raise BadInput(f"The budget must be from 1 to {_MOST_BUDGET:,} tokens, and is {budget}.")
    return compose(caller, Selection(sections=(*STANDING, LAST_CHECKPOINT, _BEST_HITS), query=query), budget).context


def compose(caller: Caller, selection: Selection, budget: int) -> Composed:
    """Does the work of `context`, and of the briefings."""
    # What is private stays out even for a person, since this text is made to be handed to a model.
    caller = caller.as_agent()
    warnings: list[Notice] = []
    items: dict[Section, list[Item]] = defaultdict(list)
    # The readers stay open to the end, because a note is read only when its line is written.
    with ExitStack() as stack:
        readers = []
        for workspace in caller.scopes(warnings):
            reader = stack.enter_context(reading(caller, workspace, refresh=True))
            readers.append(reader)
            items[CRITICAL] += _critical_notes(reader)
        if _DUE_TASKS in selection.sections:
            items[_DUE_TASKS] = _due_tasks(readers)
        if _LESSONS in selection.sections:
            items[_LESSONS] = _lessons(caller, selection.query)
            if readers:
                items[_LESSONS] = [_with_caveats(readers[0], item) for item in items[_LESSONS]]
        if selection.query:
            results = search.search(caller, selection.query, limit=_MOST_HITS)
            items[_BEST_HITS] = _hit_items([hit for hit in results.hits if _is_worth_showing(hit, readers)])
            warnings += results.warnings
        # This also lets the catalog see conversations that have come or gone, which the last session rests on.
        reminders = [reminder for reminder in preparing.reminders(caller) if not reminder.is_passage]
        if readers:
            reminders = [caveats.on_reminder(readers[0].checkout, reminder) for reminder in reminders]
        _add_rules(items, reminders, selection.may_arrive)
        for reader in readers:
            if reader.workspace.name == caller.workspace().name:
                items |= _items_of_own_workspace(reader, selection)
        wanted_items = {}
        for section in selection.sections:
            wanted_items[section] = [item for item in items[section] if selection.is_wanted(item)]
        return fit_to_budget(wanted_items, budget, warnings)


# The items of each section.


def _items_of_own_workspace(reader: Reader, selection: Selection) -> dict[Section, list[Item]]:
    """Returns the sections to which `global` adds nothing."""
    items = {}
    if _WORKING_MEMORY in selection.sections:
        items[_WORKING_MEMORY] = _working_memory(reader)
    if _DUE_THREADS in selection.sections:
        items[_DUE_THREADS] = _due_threads(reader)
    if LAST_SESSION in selection.sections:
        items[LAST_SESSION] = last_session.items(reader, but=selection.session)
    if LAST_CHECKPOINT in selection.sections:
        items[LAST_CHECKPOINT] = _last_checkpoint(reader, tells_of_work=LAST_SESSION not in selection.sections)
    return items


def _critical_notes(reader: Reader) -> list[Item]:
    """Returns the critical notes, the most used first."""
    used = usage.load(reader.workspace)
    notes = [note for note in reader.marked("critical") if reader.is_knowledge(note)]
    notes.sort(key=lambda note: used.relative_salience(note.id), reverse=True)
    collector = Collector(reader)
    by_id = {note.id: note for note in notes}
    items = []
    for item in _items_of_current_notes(reader, notes):
        if later := collector.later_than(item.id):
            later_items = tuple(
                _statement_item(statement) for statement in caveats.on_statements(reader.checkout, later)
            )
            items.append(replace(item, label=label_of(by_id[item.id], later), later=later_items))
        else:
            items.append(item)
    return [_with_caveats(reader, _with_renewal(reader, item, by_id[item.id])) for item in items]


def _with_renewal(reader: Reader, item: Item, note: Note) -> Item:
    """Marks the item of a derived note that should be written anew."""
    file = reader.file(note) if note.derived else None
    if file is None or not reader.reason_to_reground(file):
        return item
    return replace(item, label=quoting.with_marks(item.label, [NEEDS_REGROUNDING, quoting.renewal_mark(note.id)]))


def _with_caveats(reader: Reader, item: Item) -> Item:
    """Marks the item of a note whose paths have left or moved, or whose branch is not merged."""
    note = reader.note(item.id) if reader.checkout else None
    if note is None:
        return item
    marks = quoting.caveat_marks(reader.caveats(note))
    return replace(item, label=quoting.with_marks(item.label, marks))


def _add_rules(
    items: dict[Section, list[Item]], reminders: list[Reminder], may_arrive: Callable[[Reminder], bool]
) -> None:
    """Fills the sections of rules and proposals. A rule that is critical or a hit stays in that section."""
    rules = {reminder.rule.id: reminder for reminder in reminders if not reminder.rule.proposal}
    placed_ids = set()
    for section in (CRITICAL, _BEST_HITS):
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
        section = PROPOSALS if reminder.rule.proposal else RULES
        items[section].append(_rule_item(reminder))
    # A reversal is news, and must not wait behind rules that fill the budget.
    items[RULES].sort(key=lambda item: not item.later)
    del items[PROPOSALS][MOST_PROPOSALS:]


def _rule_item(reminder: Reminder) -> Item:
    *later, rule = [_statement_item(statement) for statement in reminder.statements]
    return replace(rule, later=tuple(later))


def _statement_item(statement: Statement) -> Item:
    item = Item.with_text(statement.id, statement.date, statement.text, statement.label)
    return replace(item, proposal=statement) if statement.proposal else item


def _working_memory(reader: Reader) -> list[Item]:
    entries = working_memory_file.load(reader.workspace)
    return [Item.with_text(entry.id, day_of(entry.used), entry.content) for entry in entries]


def _due_tasks(readers: list[Reader]) -> list[Item]:
    """An item has the day on which it is due. Its label keeps "tomorrow" in its text from misleading."""
    by_workspace = {reader.workspace.name: reader for reader in readers}
    items = []
    for task in due.in_order([task for reader in readers for task in due.due_tasks(reader)]):
        reader = by_workspace[task.workspace]
        when = "today" if task.due == reader.caller.today else "overdue"
        label = f"{task.type}, {when} {task.due_time or ''}".strip()
        read_text = cache(partial(_text_of_task, reader, task))
        items.append(Item(task.id, task.due or task.date, read_text, f"{label}, said on {task.date}:"))
    return items


def _text_of_task(reader: Reader, task: Task) -> str:
    note = reader.note(task.id)
    return _read_text(reader, note) if note else task.title


def _due_threads(reader: Reader) -> list[Item]:
    items = []
    for thread in threads.active_threads(reader):
        if threads.is_due(thread, reader.caller.today):
            text = quoting.joined(thread.title, thread.summary or "")
            items.append(Item.with_text(thread.id, thread.resurface or thread.date, text, _label_of_thread(thread)))
    return [_with_caveats(reader, item) for item in items]


def _label_of_thread(thread: Thread) -> str:
    if not thread.summary_id or not thread.summary_behind:
        return ""
    return quoting.with_marks("", ["its summary is behind", quoting.renewal_mark(thread.summary_id)])


def _lessons(caller: Caller, query: str | None) -> list[Item]:
    items = []
    for lesson in lessons(caller, query).lessons:
        items.append(Item.with_text(lesson.id, lesson.date, f"{lesson.lesson} (Task: {lesson.query})"))
    return items


def _last_checkpoint(reader: Reader, *, tells_of_work: bool) -> list[Item]:
    """Returns at most one checkpoint. A session that was only a greeting does not hide the one before it.

    Without `tells_of_work`, those of coding conversations are left out, since the last session is shown in their place.
    """
    branch = refs.branch_in(reader.caller.folder)
    candidates = []
    for checkpoint in reader.read(reader.marked("type:checkpoint")[:_CHECKPOINTS_LISTED]):
        cards = checkpoints.cards_of(reader, checkpoint)
        if not cards or (tells_of_work and last_session.may_be_on(reader, cards[-1], branch)):
            candidates.append(checkpoint)
        elif not tells_of_work:
            # What is older than a coding conversation is no longer the last.
            break
        if len(candidates) == _CHECKPOINTS_CONSIDERED:
            break
    latest = _items_of_current_notes(reader, candidates)
    for item in latest:
        if len(item.read_text().split()) >= _LEAST_CHECKPOINT_WORDS:
            return [item]
    return latest[:1]


def _items_of_current_notes(reader: Reader, notes: Iterable[Note]) -> list[Item]:
    current_notes = [note for note in notes if is_current(note, reader.caller.today)]
    return [Item(note.id, note.date, cache(partial(_read_text, reader, note))) for note in current_notes]


def _read_text(reader: Reader, listed_note: Note) -> str:
    # If its file has just gone, the note from the list still has a title.
    note = next(reader.read([listed_note]), listed_note)
    if note.type == "checkpoint":
        return checkpoints.text_of(reader, note)
    return quoting.of_note(note)


def _is_worth_showing(hit: Hit, readers: list[Reader]) -> bool:
    is_template = any(reader.is_template(hit) for reader in readers)
    return hit.score >= _LEAST_HIT_SCORE and hit.status != CONFLICT_COPY and not is_template


def _hit_items(hits: list[Hit]) -> list[Item]:
    """A hit's rivals come before it, so their items are made before its own."""
    items: dict[str, Item] = {}
    for hit in hits:
        later: list[Item] = []
        for rival_id in hit.rivals:
            if rival := items.get(rival_id):
                later += [*rival.later, rival]
        label, text = quoting.of_hit(hit, hits)
        write = partial(quoting.hit_line, hit, hits) if hit.card else None
        items[hit.id] = replace(Item.with_text(hit.id, hit.date, text, label), later=tuple(later), write=write)
    return list(items.values())
