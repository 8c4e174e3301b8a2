"""Our own JSON export, and the files of one of our workspaces that are neither notes nor messages."""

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
    each_of,
    text_of,
)
from cm_core.formats.json_stream import JsonStream
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.results.agent import Item
from cm_core.model.results.exchange import Skipped
from cm_core.model.vocab import FORMAT

FILE = "memory.json"

# What a file may have from its name, its place or its time, and not from its header.
_IMPLIED = ("title", "created", "updated", "private")


def export(source: Source) -> Iterator[Placed]:
    with source.reading() as text:
        for key in (stream := JsonStream(text)).keys():  # noqa: SIM118
            if key not in _PARTS:
                if (value := stream.value()) != FORMAT and key == "version":
                    raise BadInput(f"it has format {value}, and this version reads {FORMAT}. Upgrade Context Memory")
                continue
            for placed in each_of(source, stream.items(), _PARTS[key]):
                yield placed
                if isinstance(placed[2], Skipped) and placed[2].reason.endswith("was read"):
                    return


def part_of_workspace(source: Source) -> Iterator[Placed]:
    if holder := relations.source_of(source.name):
        yield from each_of(source, relations.parse(source.text()), lambda entry: [RelationRecord(holder, entry)])
    elif source.name.endswith(".json"):
        with source.reading() as text:
            yield source.label, None, LabelRecord(source.name, JsonStream(text).value())


def _note(stored: dict[str, Any]) -> Iterator[Record]:
    wanted = {name: stored[name] for name in _IMPLIED if isinstance(stored.get(name), str | bool)}
    head, content = text_of(stored.get("header", "")), text_of(stored["content"])
    text = head + "\n" * (head[-1:] not in "\n") + content + "\n"
    yield NoteRecord(text=text, id=text_of(stored["id"]), path=text_of(stored.get("file", "")), wanted=wanted)


def _relation(stored: dict[str, Any]) -> Iterator[Record]:
    text_of(stored["to"])
    yield RelationRecord(text_of(stored.pop("from")), stored)


def _item(stored: dict[str, Any]) -> Iterator[Record]:
    yield Item(text_of(stored["id"]), text_of(stored["content"]), float(stored["importance"]), text_of(stored["used"]))


_PARTS: dict[str, Callable[[Any], Iterable[Record]]] = {
    "notes": _note,
    "relations": _relation,
    "messages": lambda stored: [messages.ours(stored)],
    "working_memory": _item,
    "labels": lambda stored: [LabelRecord(text_of(stored["file"]), stored["content"])],
}
