"""Has a language model find the type, entities and relations of captured thoughts. The daemon starts this.

A thought waits as an empty file in `.cm/enrich/`. Its text is never changed, and what is added names the model.
"""

import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.client import protocol
from cm_core.config import process
from cm_core.config.home import Home
from cm_core.model import relations
from cm_core.model.errors import BadInput, ContextMemoryError, NotFound
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading
from cm_core.ops.thoughts import entity
from cm_core.providers.gateway import Gateway, Passage
from cm_core.store import files, linking
from cm_core.store.change import changing
from cm_core.store.workspace import Workspace
from cm_core.text import llm_replies, naming
from cm_core.text.markdown import links
from cm_core.text.privacy import secrets

_TYPES = ("thought", "task", "idea", "reference", "date", "person")
_REFRESH_EVERY, _MOST = 10, 40


def enqueue(caller: Caller, note_id: str) -> None:
    """The thought is saved already, so nothing here may fail."""
    with suppress(ContextMemoryError, OSError):
        if caller.home.settings().remote("enricher"):
            files.write(caller.workspace().local / "enrich" / note_id, b"")
            caller.daemon.tell(protocol.status(workspaces=[caller.workspace().name]))


def waiting(workspace: Workspace) -> list[Path]:
    return sorted((workspace.local / "enrich").glob("[a-z]*"))


def main() -> None:
    process.serve_task(lambda report: _enrich_all(Caller.of_task(Home.find(), sys.argv[1], "enricher")))


def _enrich_all(caller: Caller) -> None:
    workspace, failure = caller.workspace(), None
    for ticket in waiting(workspace):
        # A new one each time, since the last thought may have made a name known.
        if gateway := provider_access.gateway(caller.home, workspace.name, "enricher"):
            try:
                with suppress(NotFound):
                    _enrich(caller, gateway, ticket.name)
                ticket.unlink(missing_ok=True)
            except ContextMemoryError as error:
                failure = error
                # A byte for each attempt. One that the model cannot do must not be paid for without end.
                attempts = (files.read(ticket) or b"") + b"."
                files.write_all({ticket: None if len(attempts) >= 12 else attempts})
    if failure:
        raise failure


def _enrich(caller: Caller, gateway: Gateway, note_id: str) -> None:
    workspace, file = lookup.find(caller.as_agent(), note_id)
    text = naming.shorten(secrets.mask(file.note.content)[0], 4000)
    with reading(caller.as_agent(), workspace) as reader:
        vocabulary = _vocabulary(reader, text)
    reply = gateway.chat(
        "enrich", "entities", {"types": ", ".join(_TYPES)} | vocabulary, [Passage(note_id, text, False)]
    )
    mark, ids = {"enriched_by": gateway.role.model}, {}
    for each in llm_replies.objects(reply["entities"])[:10]:
        name, label = (naming.shorten(" ".join(str(each.get(key) or "").split()), 80) for key in ("name", "label"))
        if name and links.fold(name) in links.fold(text):
            ids[links.fold(name)] = entity.found_or_made(caller, name, label or "Entity", mark).id
    details = {"properties": {"derived": True, **mark}}
    with changing(workspace, caller.client) as change:
        current = lookup.load_for_change(caller, change, note_id)
        # A person may have changed it in the meantime.
        is_open = reply.get("type") in _TYPES and current.note.created == current.note.updated
        change.edit(current, {**mark, **({"type": reply["type"]} if is_open else {})})
        for other in set(ids.values()) - {note_id}:
            linking.connect(change, note_id, "related_to", other, details, update=False)
        for each in llm_replies.objects(reply.get("relations"))[:20]:
            source, target = (ids.get(links.fold(str(each.get(end)))) for end in ("from", "to"))
            with suppress(BadInput):
                name = relations.normal(Draft(caller.today).text(str(each.get("relation"))))
                if source and target and source != target and "supersed" not in name:
                    sourced = {"properties": details["properties"] | {"source": note_id}}
                    linking.connect(change, source, name, target, sourced, update=False)
        change.message = f"Enrich {note_id}"


def _vocabulary(reader: Reader, text: str) -> dict[str, str]:
    """The labels and relations in use, counted anew every tenth thought, and the known entities that the text names."""
    file, stored = reader.workspace.local / "vocabulary.json", dict[str, Any]()
    with suppress(OSError, ValueError, TypeError):
        stored = dict(json.loads(file.read_bytes()))
    if not (uses := stored.get("uses", 0)) % _REFRESH_EVERY:
        reader.refresh()
        used = Counter(name for _, name, _, _ in reader.edges())
        labels = Counter(mark.partition(":")[0] for mark, _ in reader.marked_as("entity:"))
        stored = {
            "relations": ", ".join(dict(used.most_common(_MOST))),
            "labels": ", ".join(dict(labels.most_common(_MOST))),
        }
    files.write(file, json.dumps(stored | {"uses": uses + 1}).encode())
    named = ", ".join(note.title for note in reader.named_in(text)[:_MOST])
    return {f"known-{name}": str(stored.get(name, "")) for name in ("relations", "labels")} | {"known-entities": named}
