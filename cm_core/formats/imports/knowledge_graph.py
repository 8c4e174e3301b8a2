"""The file of the MCP reference memory server: entities with their observations, and relations."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cm_core.formats.imports.records import (
    NoteRecord,
    Placed,
    Record,
    RelationRecord,
    Source,
    convert_each,
    require_text,
)
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.text.markdown import header

_MAX_RELATION_LENGTH = 60


def read(source: Source) -> Iterator[Placed]:
    """Reads the file's lines. A relation gives its ends by name, which the import looks up among the entities."""
    with source.reading() as text:
        yield from convert_each(source, text, _read_line)


def _read_line(line: str) -> Iterator[Record]:
    if not line.strip():
        return
    try:
        stored = json.loads(line)
    except ValueError as error:
        raise BadInput("this is not JSON") from error
    if stored["type"] == "entity":
        yield _entity(stored)
    elif stored["type"] == "relation":
        yield _relation(stored)
    else:
        raise BadInput("this is neither an entity nor a relation")


def _entity(stored: dict[str, Any]) -> NoteRecord:
    name = _one_line(stored["name"])
    label = _one_line(stored.get("entityType") or "Entity")
    observations = stored.get("observations") or []
    if not name or not isinstance(observations, list):
        raise BadInput("an entity needs a name, and its observations as a list")
    body = "".join(_list_item(observation) for observation in observations)
    head = header.render({"title": name, "cm_type": "entity", "label": label})
    return NoteRecord(text=head + body, id=_reference_to(name), accumulates=True)


def _relation(stored: dict[str, Any]) -> RelationRecord:
    typed = require_text(stored["relationType"])
    name = _relation_name(typed)
    # If more than spaces had to change, the original wording is kept beside it.
    note = "" if name == "_".join(typed.split()) else typed
    entry = {"relation": relations.normal(name), "to": _reference_to(stored["to"]), "note": note}
    return RelationRecord(_reference_to(stored["from"]), entry)


def _relation_name(typed: str) -> str:
    """Makes any wording the name of a relation, which is one word that starts with a letter."""
    name = re.sub(r"[^\w-]+", "_", typed).strip("_")
    if not re.match(r"[^\W\d_]", name):
        name = f"r{name}"
    return name[:_MAX_RELATION_LENGTH]


def _list_item(observation: object) -> str:
    indented = require_text(observation).strip().replace("\n", "\n  ")
    return f"- {indented}\n"


def _reference_to(name: object) -> str:
    """What stands for an entity's id until the import has looked it up."""
    return f"title:{_one_line(name)}"


def _one_line(value: object) -> str:
    return " ".join(require_text(value).split())
