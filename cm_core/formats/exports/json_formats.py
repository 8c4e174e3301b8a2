"""For programs: our lossless JSON, and JSON-LD."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from cm_core.formats.exports.contents import Contents, Page
from cm_core.model.results.conversations import Message
from cm_core.model.vocab import FORMAT
from cm_core.text.control_characters import json_text

_OURS = "urn:context-memory:"
# In the document itself, so that expanding it fetches nothing.
_CONTEXT = {
    "@vocab": "https://schema.org/",
    "cm": {"@id": f"{_OURS}term:", "@prefix": True},
    "rel": {"@id": f"{_OURS}relation:", "@prefix": True},
    "dateCreated": {"@type": "http://www.w3.org/2001/XMLSchema#dateTime"},
    "dateModified": {"@type": "http://www.w3.org/2001/XMLSchema#dateTime"},
}
_TERMS = ("type", "relevance", "confidence", "private", "source", "source_date", "valid_from", "valid_until", "as_of")


def lossless(contents: Contents) -> Iterator[str]:
    """A record a line, so that it can be written and read as a stream."""
    about = {"format": "context-memory", "version": FORMAT, "workspace": contents.workspace, "exported": contents.at}
    yield json_text(about).removesuffix("}")
    yield from _list("notes", map(_note, contents.pages))
    yield from _list("relations", contents.relations)
    yield from _list("messages", map(_message, contents.messages()))
    yield from _list("working_memory", map(vars, contents.working_memory))
    yield from _list("labels", ({"file": path, "content": content} for path, content in contents.labels.items()))
    yield "\n}\n"


def linked(contents: Contents) -> Iterator[str]:
    def address(note_id: str) -> dict[str, str]:
        return {"@id": f"{_OURS}note:{quote(contents.workspace, safe='')}:{note_id}"}

    edges: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for source, relation, target in contents.edges:
        edges[source]["isPartOf" if relation == "parent" else f"rel:{quote(relation)}"].append(address(target))
    yield json_text({"@context": _CONTEXT}).removesuffix("}")
    yield from _list(
        "@graph",
        (
            address(note.id)
            | {"@type": "CreativeWork", "identifier": note.id, "name": note.title, "text": note.content}
            | {"keywords": note.tags, "dateCreated": note.created, "dateModified": note.updated}
            | {"creativeWorkStatus": contents.status(note)}
            | {f"cm:{name}": value for name in _TERMS if (value := getattr(note, name))}
            | edges[note.id]
            for note in (page.note for page in contents.knowledge.values())
        ),
    )
    yield "\n}\n"


def _note(page: Page) -> dict[str, Any]:
    fields = {name: value for name, value in vars(page.note).items() if name not in ("path", "workspace", "revision")}
    return fields | {"file": page.file, "header": page.header}


def _message(said: Message) -> dict[str, Any]:
    named = {"conversation": said.conversation, "id": said.message_id, "speaker": said.speaker}
    return named | {"at": said.at, "text": said.text, "metadata": said.metadata}


def _list(name: str, records: Iterable[Any]) -> Iterator[str]:
    yield f',\n"{name}": ['
    yield from (f"{',' * bool(position)}\n{json_text(record)}" for position, record in enumerate(records))
    yield "\n]"
