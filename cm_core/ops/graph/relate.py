"""Adds and removes the relations between notes."""

import json
import math
from collections.abc import Mapping
from typing import Any

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, Conflict, NotFound, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_before
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES, Entry
from cm_core.model.results.graph import Related, Step, Unrelated
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading_in
from cm_core.store import linking
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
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
    """Add a relation from one note to another.

    If the two already have this relation, or its inverse, only its weight, note or properties change. The relation
    `supersedes` also marks the older note as superseded, and ends its validity.
    """
    draft = Draft(caller.today)
    name = relations.normal(draft.text(relation))
    details = _checked_details(draft, weight, note, properties)
    workspace, source, target = lookup.find_pair(caller, source, target)
    with changing(workspace, caller.client) as change:
        for note_id in (source, target):
            change.anchor(lookup.load_for_change(caller, change, note_id))
        if name == SUPERSEDES:
            mark_superseded(caller, change, new=source, old=target)
        elif name == SUPERSEDED_BY:
            mark_superseded(caller, change, new=target, old=source)
        created = linking.connect(change, source, name, target, details)
        change.message = f"Relate {source} {name} {target}"

    warnings = list(change.warnings)
    if not relations.has_inverse(name):
        # It is none of the known relations, and may be a misspelling of one.
        warnings += naming.near_miss("relation", name, relations.KNOWN)
    return Related(from_=source, relation=name, to=target, created=created, redacted=draft.redacted, warnings=warnings)


@operation
def unrelate(caller: Caller, source: str, relation: str | None, target: str) -> Unrelated:
    """Remove a relation, whichever of the two notes holds it. If `relation` is None, remove all between them.

    One of the two notes may be gone, so that you can remove a dangling relation that `cleanup` has reported.
    """
    # Imported here, since saving a note needs this module, and not that one.
    from cm_core.ops.entities import mentions

    name = relations.normal(relation) if relation else None
    try:
        workspace, _ = lookup.find(caller, source)
    except NotFound:
        workspace, _ = lookup.find(caller, target)
    with changing(workspace, caller.client) as change:
        for note_id in (source, target):
            # A person may name a note that is gone. For an agent, a private note must look the same as a missing one,
            # so both are refused.
            if caller.is_agent or not vocab.ID.fullmatch(note_id):
                lookup.load_for_change(caller, change, note_id)
        removed = linking.disconnect(change, source, target, name)
        removed = removed or mentions.between(reading_in(caller, change), source, target, name)
        if not removed:
            raise NotFound(
                f"There is no {name or 'relation'} from {source} to {target}. cm neighbors shows what there is. "
                "A wikilink is removed by editing the text."
            )
        mentions.keep_apart(change, source, target)
        if SUPERSEDES in removed:
            _reinstate(caller, change, old=target, former_successor=source)
        if SUPERSEDED_BY in removed:
            _reinstate(caller, change, old=source, former_successor=target)
        change.message = f"Unrelate {source} {', '.join(removed)} {target}"
    return Unrelated([Step(source, removed_name, target) for removed_name in removed], change.warnings)


def mark_superseded(caller: Caller, change: Change, new: str, old: str) -> None:
    """Marks the note `old` as replaced by `new`. If the old one is private, the new one becomes private too."""
    successor, predecessor = _prepare_succession(caller, change, new, old)
    linking.supersede(change, successor, predecessor, caller.today)


def supersede_afterwards(caller: Caller, change: Change, *, new: str, old: str, was_never_true: bool = False) -> None:
    """Settles that one saved note replaces another, as if it had said so on its own day.

    With `was_never_true`, the old note ends before it began, and the new one keeps its dates.
    """
    if new == old:
        raise BadInput(f"{new} cannot supersede itself. Name the note that was true until then.")
    reader = reading_in(caller, change)
    successor_ids = []
    # A note that has been made active again keeps its relation to the former successor.
    if lookup.load_for_change(caller, change, old).note.status == "superseded":
        successor_ids = reader.succession(old, SUPERSEDED_BY)
    for note_id in (new, old):
        file = change.anchor(lookup.load_for_change(caller, change, note_id))
        if file.header.broken:
            raise StoreError(f"{file.note.path}, {file.header.broken}. Mend the header, then try again.")
    if new in successor_ids:
        # It has been settled before.
        return
    if successor_ids:
        latest = successor_ids[-1]
        raise Conflict(f"{old} is already superseded. Its latest successor is {latest}: read and supersede that.")

    successor, predecessor = _prepare_succession(caller, change, new, old)
    if reader.is_private(successor.note) and not reader.is_private(predecessor.note):
        change.warnings.append(Notice(Code.REPLACED_BY_PRIVATE, new=new, old=old))
    if was_never_true:
        last_day = day_before(min(predecessor.note.date, caller.today))
        change.edit(predecessor, {"status": "superseded", "valid_until": last_day})
    else:
        linking.supersede(change, successor, predecessor, max(successor.note.date, predecessor.note.date))
    linking.connect(change, new, SUPERSEDES, old)


def _prepare_succession(caller: Caller, change: Change, new: str, old: str) -> tuple[NoteFile, NoteFile]:
    """Refuses a circle, and hands on the old note's privacy. Returns the new note and the old one."""
    reader = reading_in(caller, change)
    if old in reader.succession(new, SUPERSEDED_BY):
        raise BadInput(f"{old} already supersedes {new}, so the two would supersede each other. Save a new note.")
    successor = lookup.load_for_change(caller, change, new)
    predecessor = lookup.load_for_change(caller, change, old)
    if reader.is_private(predecessor.note) and not successor.note.private:
        successor = change.make_private(successor)
        change.warnings.append(Notice(Code.SUCCESSOR_MADE_PRIVATE, new=new, old=old))
    return successor, predecessor


def _reinstate(caller: Caller, change: Change, old: str, former_successor: str) -> None:
    """Makes a superseded note active again, unless it has another successor."""
    other_successors = set(reading_in(caller, change).related(old, SUPERSEDED_BY)) - {former_successor}
    file = change.load(old)
    successor = change.load(former_successor)
    if other_successors or not file or not successor or file.note.status != "superseded":
        return

    # Superseding ended the note on the day before its successor. An earlier last day was the note's own, and stays.
    last_day = file.note.valid_until
    if last_day and last_day < day_before(successor.note.date):
        change.edit(file, {"status": "active", "valid_until": last_day})
        change.warnings.append(Notice(Code.ACTIVE_AGAIN_UNTIL, id=old, day=last_day))
    else:
        change.edit(file, {"status": "active", "valid_until": None})
        change.warnings.append(Notice(Code.ACTIVE_AGAIN, id=old))


def _checked_details(
    draft: Draft, weight: float | None, note: str | None, properties: Mapping[str, Any] | None
) -> Entry:
    """What the caller wants stored with a relation, with secrets masked."""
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
