"""Our own JSON export, and the files of one of our workspaces that are neither notes nor messages."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cm_core.formats import messages
from cm_core.formats.imports.records import (
    LabelRecord,
    NoteRecord,
    Placed,
    Record,
    RelationRecord,
    Source,
    StepRecord,
    convert_each,
    require_text,
)
from cm_core.formats.json_stream import JsonStream
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.results.agent import Item
from cm_core.model.vocab import FORMAT

FILE = "memory.json"

# What a file may have from its name, its place or its time, and not from its header.
_IMPLIED = ("title", "created", "updated", "private")


def export(source: Source) -> Iterator[Placed]:
    with source.reading() as text:
        stream = JsonStream(text)
        for key in stream.keys():  # noqa: SIM118
            if key in _CONVERTERS:
                is_complete = yield from convert_each(source, stream.items(), _CONVERTERS[key])
                if not is_complete:
                    return
            else:
                value = stream.value()
                if key == "version" and value != FORMAT:
                    raise BadInput(f"it has format {value}, and this version reads {FORMAT}. Upgrade Context Memory")


def part_of_workspace(source: Source) -> Iterator[Placed]:
    """Reads a file of a workspace's relations/ or eval/."""
    if note_id := relations.source_of(source.name):
        entries = relations.parse(source.text())
        yield from convert_each(source, entries, lambda entry: [RelationRecord(note_id, entry)])
    elif source.name.endswith(".json"):
        with source.reading() as text:
            yield source.label, None, LabelRecord(source.name, JsonStream(text).value())


def steps_of_workspace(source: Source) -> Iterator[Placed]:
    """Reads a file of a workspace's dialogue/steps/."""
    with source.reading() as text:
        yield from convert_each(source, filter(str.strip, text), lambda line: _step(json.loads(line)))


def _note(stored: dict[str, Any]) -> Iterator[Record]:
    wanted = {name: stored[name] for name in _IMPLIED if isinstance(stored.get(name), str | bool)}
    head = require_text(stored.get("header", ""))
    content = require_text(stored["content"])
    if head and not head.endswith("\n"):
        head += "\n"
    yield NoteRecord(
        text=f"{head}{content}\n",
        id=require_text(stored["id"]),
        path=require_text(stored.get("file", "")),
        wanted=wanted,
    )


def _relation(stored: dict[str, Any]) -> Iterator[Record]:
    require_text(stored["to"])
    source_id = require_text(stored.pop("from"))
    yield RelationRecord(source_id, stored)


def _message(stored: dict[str, Any]) -> Iterator[Record]:
    yield messages.ours(stored)


def _step(stored: dict[str, Any]) -> Iterator[Record]:
    yield StepRecord(dict(stored))


def _working_memory_item(stored: dict[str, Any]) -> Iterator[Record]:
    yield Item(
        id=require_text(stored["id"]),
        content=require_text(stored["content"]),
        importance=float(stored["importance"]),
        used=require_text(stored["used"]),
    )


def _label(stored: dict[str, Any]) -> Iterator[Record]:
    yield LabelRecord(require_text(stored["file"]), stored["content"])


# For each list of the export, what reads one of its entries.
_CONVERTERS: dict[str, Callable[[Any], Iterable[Record]]] = {
    "notes": _note,
    "relations": _relation,
    "messages": _message,
    "steps": _step,
    "working_memory": _working_memory_item,
    "labels": _label,
}
