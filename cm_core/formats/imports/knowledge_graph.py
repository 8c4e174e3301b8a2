"""The file of the MCP reference memory server: entities with their observations, and relations."""

import json
import re
from collections.abc import Iterator

from cm_core.formats.imports.records import NoteRecord, Placed, Record, RelationRecord, Source, each_of, text_of
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.text.markdown import header


def read(source: Source) -> Iterator[Placed]:
    """A relation names its ends, which the import looks up among the entities."""
    with source.reading() as text:
        yield from each_of(source, text, _line)


def _line(line: str) -> Iterator[Record]:
    if not line.strip():
        return
    try:
        stored = json.loads(line)
    except ValueError as error:
        raise BadInput("this is not JSON") from error
    if stored["type"] == "entity":
        name, label = (
            " ".join(text_of(each).split()) for each in (stored["name"], stored.get("entityType") or "Entity")
        )
        if not name or not isinstance(observations := stored.get("observations") or [], list):
            raise BadInput("an entity needs a name, and its observations as a list")
        body = "".join("- " + text_of(each).strip().replace("\n", "\n  ") + "\n" for each in observations)
        text = header.render({"title": name, "cm_type": "entity", "label": label}) + body
        yield NoteRecord(text=text, id=_key(name), accumulates=True)
    elif stored["type"] == "relation":
        typed = text_of(stored["relationType"])
        name = re.sub(r"^(?![^\W\d_])", "r", re.sub(r"[^\w-]+", "_", typed).strip("_"))[:60]
        note = "" if name == "_".join(typed.split()) else typed
        entry = {"relation": relations.normal(name), "to": _key(stored["to"]), "note": note}
        yield RelationRecord(_key(stored["from"]), entry)
    else:
        raise BadInput("this is neither an entity nor a relation")


def _key(name: str) -> str:
    return f"title:{' '.join(text_of(name).split())}"
