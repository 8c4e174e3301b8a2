"""Lets a language model find the type, the entities and the relations of saved thoughts.

A thought that waits for this has a ticket: a file in `.cm/enrich/` that is named after its id. The daemon works
through the tickets by running `main` in a separate process. A thought's text is never changed, and whatever is added
is marked with the model's name.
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
from cm_core.model.relations import RELATED_TO
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading
from cm_core.ops.thoughts import entity, retyping
from cm_core.providers.gateway import Gateway, Passage
from cm_core.store import files, linking
from cm_core.store.change import Change, changing
from cm_core.store.workspace import Workspace
from cm_core.text import llm_replies, naming
from cm_core.text.markdown import links
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets
from cm_core.text.thoughts import type_keys

# After this many failures a thought is given up, so that it is not paid for without end.
_MOST_ATTEMPTS = 12
_MOST_TEXT_CHARACTERS = 4000
# How much is taken from one reply.
_MOST_ENTITIES = 10
_MOST_RELATIONS = 20
_MOST_NAME_CHARACTERS = 80
# The model is told of at most this many known relations, and as many labels and entities.
_MOST_KNOWN_NAMES = 40
# Counting the relations and labels in use reads the whole workspace, so the result serves this many thoughts.
_USES_PER_COUNT = 10


def enqueue(caller: Caller, note_id: str) -> None:
    """Makes a ticket for a thought, if there is an enricher. The thought is saved already, so this never fails."""
    with suppress(ContextMemoryError, OSError):
        if caller.home.settings().remote("enricher"):
            workspace = caller.workspace()
            files.write(_ticket_folder(workspace) / note_id, b"")
            # Any call makes sure that the daemon is running, and knows of this workspace.
            caller.daemon.tell(protocol.status(workspaces=[workspace.name]))


def waiting(workspace: Workspace) -> list[Path]:
    """Returns the tickets of the thoughts that have not been enriched yet."""
    return sorted(_ticket_folder(workspace).glob("[a-z]*"))


def main() -> None:
    """Enriches the waiting thoughts of the workspace whose name is the process's first argument."""
    process.serve_task(lambda report: _enrich_all(Caller.of_task(Home.find(), sys.argv[1], "enricher")))


def _ticket_folder(workspace: Workspace) -> Path:
    return workspace.local / "enrich"


def _enrich_all(caller: Caller) -> None:
    """Tries every waiting thought. If any has failed, the last error is raised at the end."""
    workspace = caller.workspace()
    last_error = None
    for ticket in waiting(workspace):
        # Each thought gets a new gateway, since the one before may have added a name that needs a pseudonym.
        gateway = provider_access.gateway(caller.home, workspace.name, "enricher")
        if gateway is None:
            continue
        try:
            # The thought may have been deleted or made private in the meantime.
            with suppress(NotFound):
                _enrich(caller, gateway, ticket.name)
            ticket.unlink(missing_ok=True)
        except ContextMemoryError as error:
            last_error = error
            _count_failure(ticket)
    if last_error:
        raise last_error


def _count_failure(ticket: Path) -> None:
    """Adds one byte to the ticket for each failure, and deletes it after too many."""
    failures = (files.read(ticket) or b"") + b"."
    if len(failures) >= _MOST_ATTEMPTS:
        files.write_all({ticket: None})
    else:
        files.write_all({ticket: failures})


def _enrich(caller: Caller, gateway: Gateway, note_id: str) -> None:
    workspace, file = lookup.find(caller.as_agent(), note_id)
    masked_text, _ = secrets.mask(file.note.content)
    text = naming.shorten(masked_text, _MOST_TEXT_CHARACTERS)
    with reading(caller.as_agent(), workspace) as reader:
        prompt_values = {"types": ", ".join(type_keys.TYPES)} | _vocabulary(reader, text)
    reply = gateway.chat("enrich", "entities", prompt_values, [Passage(note_id, text, private=False)])

    credit = {"enriched_by": gateway.role.model}
    entity_ids = _save_entities(caller, reply["entities"], text, credit)
    edge_properties = {"derived": True, **credit}
    with changing(workspace, caller.client) as change:
        file = lookup.load_for_change(caller, change, note_id)
        changes: dict[str, Value] = dict(credit)
        if reply.get("type") in type_keys.TYPES:
            changes |= retyping.guessed(file.note, reply["type"], type_keys.ENRICHER)
        change.edit(file, changes)
        for entity_id in set(entity_ids.values()) - {note_id}:
            linking.connect(change, note_id, RELATED_TO, entity_id, {"properties": edge_properties}, update=False)
        _relate_entities(caller, change, reply.get("relations"), entity_ids, edge_properties | {"source": note_id})
        change.message = f"Enrich {note_id}"


def _save_entities(caller: Caller, proposals: Any, text: str, properties: dict[str, str]) -> dict[str, str]:
    """Finds or creates the entities that the model has proposed. Returns their ids, by their folded names."""
    entity_ids = {}
    for proposal in llm_replies.objects(proposals)[:_MOST_ENTITIES]:
        name = _tidy_name(proposal.get("name"))
        label = _tidy_name(proposal.get("label"))
        # A name that is not in the text has been made up.
        if name and links.fold(name) in links.fold(text):
            entity_ids[links.fold(name)] = entity.find_or_create(caller, name, label, properties).id
    return entity_ids


def _tidy_name(value: object) -> str:
    one_line = " ".join(str(value or "").split())
    return naming.shorten(one_line, _MOST_NAME_CHARACTERS)


def _relate_entities(
    caller: Caller, change: Change, proposals: Any, entity_ids: dict[str, str], properties: dict[str, Any]
) -> None:
    """Adds the relations that the model has proposed between the entities. An unusable proposal is skipped."""
    for proposal in llm_replies.objects(proposals)[:_MOST_RELATIONS]:
        source = entity_ids.get(links.fold(str(proposal.get("from"))))
        target = entity_ids.get(links.fold(str(proposal.get("to"))))
        if not source or not target or source == target:
            continue
        with suppress(BadInput):
            relation = relations.normal(Draft(caller.today).text(str(proposal.get("relation"))))
            # A model's guess must never supersede a note, in either direction.
            if "supersed" not in relation:
                linking.connect(change, source, relation, target, {"properties": dict(properties)}, update=False)


def _vocabulary(reader: Reader, text: str) -> dict[str, str]:
    """Returns the names that the model should reuse: the usual relations and labels, and the entities in the text."""
    usual = _usual_names(reader)
    known_entities = reader.named_in(text)[:_MOST_KNOWN_NAMES]
    return {
        "known-relations": str(usual.get("relations", "")),
        "known-labels": str(usual.get("labels", "")),
        "known-entities": ", ".join(note.title for note in known_entities),
    }


def _usual_names(reader: Reader) -> dict[str, Any]:
    """Returns the most common `relations` and `labels`. They are kept in a file, and counted again now and then."""
    file = reader.workspace.local / "vocabulary.json"
    usual: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError):
        usual = dict(json.loads(file.read_bytes()))
    uses = usual.get("uses", 0)
    if uses % _USES_PER_COUNT == 0:
        reader.refresh()
        relation_names = [relation for _, relation, _, _ in reader.edges()]
        # The rest of an entity's mark is "<label>:<name>".
        labels = [mark.partition(":")[0] for mark, _ in reader.marked_as("entity:")]
        usual = {"relations": _most_common(relation_names), "labels": _most_common(labels)}
    files.write(file, json.dumps(usual | {"uses": uses + 1}).encode())
    return usual


def _most_common(names: list[str]) -> str:
    return ", ".join(name for name, _ in Counter(names).most_common(_MOST_KNOWN_NAMES))
