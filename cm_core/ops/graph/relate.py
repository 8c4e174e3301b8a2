"""Adds and removes relations."""

import json
import math
from collections.abc import Mapping
from typing import Any

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_before
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES, Entry
from cm_core.model.results.graph import Related, Step, Unrelated
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import linking
from cm_core.store.change import Change, changing
from cm_core.text import naming


@operation
def relate(
    caller: Caller,
    source: str,
    relation: str,
    target: str,
    *,
    weight: float | None = None,
    note: str | None = None,
    properties: Mapping[str, Any] | None = None,
) -> Related:
    """Relate two notes. The same relation again, or its inverse, only changes the weight, note or properties.

    `supersedes` also marks the older note and closes its validity.
    """
    draft = Draft(caller.today)
    name, details = relations.normal(draft.text(relation)), _details(draft, weight, note, properties)
    workspace, source, target = lookup.find_pair(caller, source, target)
    with changing(workspace, caller.client) as change:
        for each in (source, target):
            change.anchor(lookup.load_for_change(caller, change, each))
        if name in (SUPERSEDES, SUPERSEDED_BY):
            new, old = (source, target) if name == SUPERSEDES else (target, source)
            mark_superseded(caller, change, new, old)
        created = linking.connect(change, source, name, target, details)
        change.message = f"Relate {source} {name} {target}"
    hints = [] if relations.has_inverse(name) else naming.near_miss("relation", name, relations.KNOWN)
    warnings = change.warnings + hints
    return Related(from_=source, relation=name, to=target, created=created, redacted=draft.redacted, warnings=warnings)


@operation
def unrelate(caller: Caller, source: str, relation: str | None, target: str) -> Unrelated:
    """Remove a relation, whichever of the two notes holds it. With None, remove all between them.

    One of the two may be missing, as `cleanup` reports it.
    """
    name = relations.normal(relation) if relation else None
    try:
        workspace = lookup.find(caller, source)[0]
    except NotFound:
        workspace = lookup.find(caller, target)[0]
    with changing(workspace, caller.client) as change:
        for each in (source, target):
            if not vocab.ID.fullmatch(each) or caller.is_agent:
                lookup.load_for_change(caller, change, each)
        if not (removed := linking.disconnect(change, source, target, name)):
            raise NotFound(
                f"There is no {name or 'relation'} from {source} to {target}. cm neighbors shows what there is. "
                "A wikilink is removed by editing the text."
            )
        for each, new, old in ((SUPERSEDES, source, target), (SUPERSEDED_BY, target, source)):
            if each in removed:
                _reinstate(reading_in(caller, change), change, old, new)
        change.message = f"Unrelate {source} {', '.join(removed)} {target}"
    return Unrelated([Step(source, each, target) for each in removed], change.warnings)


def mark_superseded(caller: Caller, change: Change, new: str, old: str) -> None:
    reader = reading_in(caller, change)
    if old in reader.succession(new, SUPERSEDED_BY):
        raise BadInput(f"{old} already supersedes {new}, so the two would supersede each other. Save a new note.")
    successor, predecessor = lookup.load_for_change(caller, change, new), lookup.load_for_change(caller, change, old)
    if reader.is_private(predecessor.note) and not successor.note.private:
        successor = change.make_private(successor)
        change.warnings.append(Notice(Code.SUCCESSOR_MADE_PRIVATE, new=new, old=old))
    linking.supersede(change, successor, predecessor, caller.today)


def _reinstate(reader: Reader, change: Change, old: str, former_successor: str) -> None:
    is_last = set(reader.related(old, SUPERSEDED_BY)) <= {former_successor}
    file, successor = change.load(old), change.load(former_successor)
    if is_last and file and successor and file.note.status == "superseded":
        # An earlier last day was the note's own.
        own = file.note.valid_until if (file.note.valid_until or "9") < day_before(successor.note.date) else None
        change.edit(file, {"status": "active", "valid_until": own})
        if own:
            change.warnings.append(Notice(Code.ACTIVE_AGAIN_UNTIL, id=old, day=own))
        else:
            change.warnings.append(Notice(Code.ACTIVE_AGAIN, id=old))


def _details(draft: Draft, weight: float | None, note: str | None, properties: Mapping[str, Any] | None) -> Entry:
    details: Entry = {}
    if weight is not None:
        if not (math.isfinite(weight) and weight >= 0):
            raise BadInput(f"The weight must be a number of 0 or more, and is {weight}.")
        details["weight"] = float(weight)
    if note is not None:
        details["note"] = draft.text(note)
    if properties:
        details["properties"] = draft.values(properties)
    if len(json.dumps(details)) > vocab.MAX_HEADER_BYTES:
        raise BadInput("A relation's note and properties hold at most 64 KB. Put longer text in a note.")
    return details
