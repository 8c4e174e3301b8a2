"""Builds what an agent should know now, within a budget."""

from collections.abc import Callable, Iterable, Iterator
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

# In the order in which they are shown, each with its share of the budget. What one leaves, the others get.
_SECTIONS = {
    "Critical": 0.35,
    "Working memory": 0.15,
    "Due threads": 0.1,
    "Lessons": 0.1,
    "Last checkpoint": 0.15,
    "Best hits": 0.5,
}
_PER_ITEM, _PER_CHECKPOINT, _HITS, _WORTH_SHOWING = 140, 260, 8, 0.25
_WORTH_A_CHECKPOINT = 20


@dataclass(frozen=True)
class _Item:
    """`text` is a function, because of 500 critical notes only those that fit need to be read."""

    id: str
    date: str
    text: Callable[[], str]
    label: str = ""


@operation
def context(caller: Caller, query: str | None = None, *, budget: int = 1500) -> Context:
    """Critical notes, working memory, due threads, lessons, the last checkpoint, and the best hits for a query.

    Nothing comes twice, and the text never has more than `budget` tokens.
    """
    if not 1 <= budget <= 100_000:
        raise BadInput(f"The budget must be from 1 to 100,000 tokens, and is {budget}.")
    # What is private stays out even for a person, since this text is made to be handed to a model.
    caller = caller.as_agent()
    warnings: list[Notice] = []
    sections: dict[str, list[_Item]] = {name: [] for name in _SECTIONS}
    readers: list[Reader] = []
    with ExitStack() as stack:
        for workspace in caller.scopes(warnings):
            reader = stack.enter_context(reading(caller, workspace, refresh=True))
            readers.append(reader)
            sections["Critical"] += _critical(reader)
            if workspace.name == caller.workspace().name:
                sections["Working memory"] = [
                    _Item(i.id, day_of(i.used), partial(str, i.content)) for i in working_memory_file.load(workspace)
                ]
                due = (each for each in threads.within(reader) if threads.is_due(each, caller.today))
                sections["Due threads"] = [
                    _Item(t.id, t.resurface or t.date, partial(quoting.joined, t.title, t.summary or "")) for t in due
                ]
                sections["Last checkpoint"] = _last_checkpoint(reader)
        for each in lessons(caller, query).lessons:
            sections["Lessons"].append(_Item(each.id, each.date, partial(str, f"{each.lesson} (Task: {each.query})")))
        if query:
            found = search.search(caller, query, limit=_HITS)
            sections["Best hits"] = [_of_hit(hit) for hit in found if _is_worth_showing(hit, readers)]
            warnings += found.warnings
        return _fit(sections, budget, warnings)


def _critical(reader: Reader) -> list[_Item]:
    used = usage.load(reader.workspace)
    notes = [note for note in reader.marked("critical") if note.type not in RECORDS and not reader.is_template(note)]
    return list(_items(reader, sorted(notes, key=lambda note: -used.relative_salience(note.id))))


def _last_checkpoint(reader: Reader) -> list[_Item]:
    """A session that was only a greeting does not hide the one before it."""
    latest = list(_items(reader, reader.marked("type:checkpoint")[:3]))
    return [item for item in latest if len(item.text().split()) >= _WORTH_A_CHECKPOINT][:1] or latest[:1]


def _items(reader: Reader, notes: Iterable[Note]) -> Iterator[_Item]:
    def text(listed: Note) -> str:
        note = next(reader.read([listed]), listed)
        if note.type == "checkpoint":
            return sessions.with_quotations(reader, note)
        return quoting.joined(note.title, note.content)

    for note in (each for each in notes if is_current(each, reader.caller.today)):
        yield _Item(note.id, note.date, partial(text, note))


def _is_worth_showing(hit: Hit, readers: list[Reader]) -> bool:
    is_template = any(reader.is_template(hit) for reader in readers)
    return hit.score >= _WORTH_SHOWING and hit.status != CONFLICT_COPY and not is_template


def _of_hit(hit: Hit) -> _Item:
    label, text = quoting.of_hit(hit)
    return _Item(hit.id, hit.date, partial(str, text), label)


def _fit(sections: dict[str, list[_Item]], budget: int, warnings: list[Notice]) -> Context:
    unique: dict[str, tuple[str, _Item]] = {}
    for name, item in ((name, item) for name, items in sections.items() for item in items):
        unique.setdefault(item.id, (name, item))
    waiting = {name: [item for section, item in unique.values() if section == name] for name in sections}
    shares = {name: share for name, share in _SECTIONS.items() if waiting[name]}
    room = total = budget - quoting.tokens(f"{quoting.OPENING}\n{_left_out(len(unique))}\n{quoting.CLOSING}")
    lines: dict[str, list[str]] = {name: [] for name in shares}
    shown, said = [], set()
    for is_last_round in (False, True):
        for name, share in shares.items():
            allowed = room if is_last_round else min(room, total * share / sum(shares.values()))
            while waiting[name]:
                item, heading = waiting[name][0], 0 if lines[name] else quoting.tokens(f"{name}:\n")
                most = min(_PER_CHECKPOINT if name == "Last checkpoint" else _PER_ITEM, max(total - heading - 2, 1))
                line = quoting.line(item.id, item.date, text := item.text(), most, item.label)
                if (cost := heading + quoting.tokens(line + "\n")) > allowed and text not in said:
                    break
                waiting[name].pop(0)
                if text not in said:
                    said.add(text)
                    lines[name].append(line)
                    shown.append(Recalled(item.id, item.date, name))
                    allowed, room = allowed - cost, room - cost
    omitted = sum(map(len, waiting.values()))
    body = [line for name, own in lines.items() if own for line in (f"{name}:", *own)] + [_left_out(omitted)] * bool(
        omitted
    )
    text = "\n".join([quoting.OPENING, *body, quoting.CLOSING]) if body and total >= 0 else ""
    return Context(text=text, tokens=quoting.tokens(text), items=shown, omitted=omitted, warnings=warnings)


def _left_out(number: int) -> str:
    return f"{number} more did not fit. A search finds them."
