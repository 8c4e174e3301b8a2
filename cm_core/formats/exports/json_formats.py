"""The exports for programs: our lossless JSON, and JSON-LD."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from cm_core.formats.exports.contents import Contents, Page
from cm_core.model.note import Note
from cm_core.model.results.conversations import message_record
from cm_core.model.vocab import FORMAT
from cm_core.text.control_characters import json_text

_OURS = "urn:context-memory:"
# The context is in the document itself, so that expanding it fetches nothing.
_CONTEXT = {
    "@vocab": "https://schema.org/",
    "cm": {"@id": f"{_OURS}term:", "@prefix": True},
    "rel": {"@id": f"{_OURS}relation:", "@prefix": True},
    "dateCreated": {"@type": "http://www.w3.org/2001/XMLSchema#dateTime"},
    "dateModified": {"@type": "http://www.w3.org/2001/XMLSchema#dateTime"},
}
# The fields of a note for which schema.org has no term.
_OUR_TERMS = (
    "type",
    "relevance",
    "confidence",
    "private",
    "source",
    "source_date",
    "valid_from",
    "valid_until",
    "as_of",
)
# The fields of a note that mean nothing in another workspace.
_LOCAL_FIELDS = ("path", "workspace", "revision")


def lossless(contents: Contents) -> Iterator[str]:
    """All of a workspace, with one record a line, so that it can be written and read as a stream."""
    about = {"format": "context-memory", "version": FORMAT, "workspace": contents.workspace, "exported": contents.at}
    yield json_text(about).removesuffix("}")
    yield from _list_member("notes", map(_note_record, contents.pages))
    yield from _list_member("relations", contents.relations)
    yield from _list_member("messages", map(message_record, contents.messages()))
    yield from _list_member("steps", contents.steps())
    yield from _list_member("working_memory", map(vars, contents.working_memory))
    labels = [{"file": path, "content": content} for path, content in contents.labels.items()]
    yield from _list_member("labels", labels)
    yield "\n}\n"


def linked(contents: Contents) -> Iterator[str]:
    """The notes and their edges as JSON-LD."""
    # By the id of the note that they start from, and then by their term.
    edges: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    for source, relation, target in contents.edges:
        term = "isPartOf" if relation == "parent" else f"rel:{quote(relation)}"
        edges[source].setdefault(term, []).append({"@id": _address(contents, target)})
    yield json_text({"@context": _CONTEXT}).removesuffix("}")
    yield from _list_member("@graph", (_linked_note(contents, note) | edges[note.id] for note in contents.notes))
    yield "\n}\n"


def _linked_note(contents: Contents, note: Note) -> dict[str, Any]:
    record = {
        "@id": _address(contents, note.id),
        "@type": "CreativeWork",
        "identifier": note.id,
        "name": note.title,
        "text": note.content,
        "keywords": note.tags,
        "dateCreated": note.created,
        "dateModified": note.updated,
        "creativeWorkStatus": contents.status(note),
    }
    for name in _OUR_TERMS:
        if value := getattr(note, name):
            record[f"cm:{name}"] = value
    return record


def _address(contents: Contents, note_id: str) -> str:
    return f"{_OURS}note:{quote(contents.workspace, safe='')}:{note_id}"


def _note_record(page: Page) -> dict[str, Any]:
    fields = {name: value for name, value in vars(page.note).items() if name not in _LOCAL_FIELDS}
    return fields | {"file": page.file, "header": page.header}


def _list_member(name: str, records: Iterable[Any]) -> Iterator[str]:
    """One more member of the open JSON object: a list with one record a line."""
    yield f',\n"{name}": ['
    separator = ""
    for record in records:
        yield f"{separator}\n{json_text(record)}"
        separator = ","
    yield "\n]"
