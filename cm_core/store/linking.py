"""Steps of a change that concern how notes refer to each other: relations, successors, parents and sources."""

from functools import partial

from cm_core.model import relations
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_before, day_of
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES, Entry
from cm_core.store import note_ids, note_writing
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile


def connect(
    change: Change, source: str, relation: str, target: str, details: Entry | None = None, *, update: bool = True
) -> bool:
    """Add a relation, and return whether it is new.

    If either note holds it already, it gets these details there, unless `update` is false.
    """
    details = details or {}
    for holder, key in _places_of(source, relation, target):
        entries = change.relations(holder)
        for entry in entries:
            if relations.key(entry) == key:
                if update:
                    _update_details(entry, details)
                    change.set_relations(holder, entries)
                return False
    entry = {"relation": relation, "to": target, "weight": 1.0, "note": "", "properties": {}, "created": change.now}
    entry.update(details)
    change.set_relations(source, [*change.relations(source), entry])
    return True


def disconnect(change: Change, source: str, target: str, relation: str | None) -> list[str]:
    """Remove one relation between two notes, or all if it is None. Returns their names as the source saw them."""
    removed = _remove_entries(change, source, target, relation, inverted=False)
    removed += _remove_entries(change, target, source, relation, inverted=True)
    return list(dict.fromkeys(removed))


def supersede(change: Change, new: NoteFile, old: NoteFile, default_first_day: str) -> None:
    """Mark the old note as superseded. It ends on the day before the new one begins, unless it has ended already.

    The new one begins on `default_first_day`, unless it states a day.
    """
    first_day = _stated_first_day(new.note) or default_first_day
    last_days = [day_before(first_day)]
    if old.note.valid_until:
        last_days.append(old.note.valid_until)
    if old.note.status == "outdated":
        last_days.append(day_before(day_of(old.note.updated)))
    change.edit(old, {"status": "superseded", "valid_until": min(last_days)})
    if new.note.date < first_day:
        change.edit(new, {"valid_from": first_day})


def move_end_of_predecessors(change: Change, before: Note, after: Note) -> None:
    """If an edit has moved a note's first day, move the last day of the notes that it supersedes too."""
    old_first_day = _stated_first_day(before)
    new_first_day = _stated_first_day(after)
    if not old_first_day or not new_first_day or old_first_day == new_first_day:
        return
    for predecessor_id in change.catalog.edges.related(before.id, SUPERSEDES):
        predecessor = change.load(predecessor_id, scan=False)
        if predecessor is None or not predecessor.note.valid_until:
            continue
        last_day = predecessor.note.valid_until
        if last_day == day_before(old_first_day) or last_day >= new_first_day:
            change.edit(predecessor, {"valid_until": day_before(new_first_day)})


def succession(catalog: Catalog, note_id: str, relation: str) -> list[str]:
    """The existing notes along one direction of `supersedes`, nearest first."""
    chain = [note_id]
    # The list grows while it is walked.
    for current in chain:
        for other in catalog.edges.related(current, relation):
            if other not in chain and catalog.entry(other):
                chain.append(other)
    return chain[1:]


def detach(change: Change, note_id: str, parent: str | None) -> None:
    """Remove whatever points at a note that is about to go.

    Its children move up to `parent`, and its successors now supersede its predecessors.
    """
    hand_on_privacy(change, note_id)
    edges = change.catalog.edges
    predecessors = edges.related(note_id, SUPERSEDES)
    successors = edges.related(note_id, SUPERSEDED_BY)
    for source in edges.sources(note_id):
        change.revise_relations(source, lambda entries: [entry for entry in entries if entry["to"] != note_id])
    relations_path = relations.path_of(note_id)
    change.write(relations_path, None, change.read(relations_path))
    for predecessor in predecessors:
        for successor in successors:
            connect(change, successor, SUPERSEDES, predecessor)
        if not successors and edges.related(predecessor, SUPERSEDED_BY) == [note_id]:
            change.warnings.append(Notice(Code.SUCCESSOR_REMOVED, id=predecessor))
    move_children(change, note_id, parent)


def hand_on_privacy(change: Change, note_id: str) -> None:
    """Before a private note goes, write `private: true` into the notes that are private through it."""
    catalog = change.catalog
    privacy = Privacy(catalog)
    leaving = catalog.entry(note_id)
    dependents = catalog.marked(f"source:{note_id}", f"conflict:{note_id}")
    if leaving:
        for path in catalog.possible_copies():
            copy = catalog.at(path)
            if copy and leaving in privacy.originals(copy.note):
                dependents.append(copy)
    for dependent in dependents:
        if not privacy.is_private(dependent.note):
            continue
        if file := change.at(dependent.path):
            change.make_private(file)


def give_copies_own_ids(change: Change, note_id: str) -> None:
    """Before a note goes, write ids of their own into its copies, or one of them would take its place."""
    for entry in change.catalog.claiming(note_id):
        file = change.at(entry.path)
        if file and file.has_id and entry.note.id != note_id:
            change.anchor(file)


def move_relations(change: Change, gone: str, kept: str) -> None:
    """Give the relations of the note `gone`, in both directions, to the note `kept`."""
    other_holders = set(change.catalog.edges.sources(gone)) - {gone, kept}
    for holder in other_holders:
        change.revise_relations(holder, partial(_redirected, holder, gone=gone, kept=kept))
    entries_of_both = change.relations(kept) + change.relations(gone)
    change.set_relations(kept, _redirected(kept, entries_of_both, gone, kept))
    change.set_relations(gone, [])


def give_new_id(change: Change, file: NoteFile) -> str:
    """Give a note a random new id, update whatever refers to it, and return the id."""
    old_id = file.note.id
    new_id = note_ids.random_id(file.note.type)
    change.write(file.path, note_writing.edit(file, {"id": new_id}), file.data)
    move_relations(change, old_id, new_id)
    move_children(change, old_id, new_id)
    for entry in change.catalog.marked(f"source:{old_id}", f"conflict:{old_id}"):
        dependent = change.at(entry.path)
        if dependent is None or dependent.header.broken:
            continue
        sources = [new_id if source == old_id else source for source in dependent.note.source_ids]
        original = new_id if dependent.note.conflict_of == old_id else dependent.note.conflict_of
        change.edit(dependent, {"source_ids": sources or None, "conflict_of": original})
    return new_id


def move_children(change: Change, note_id: str, parent: str | None) -> None:
    """Give a note's children another parent. They get none if that would be the same note, or the child itself."""
    for entry in change.catalog.marked(f"parent:{note_id}"):
        child = change.load(entry.note.id, scan=False)
        if child is None or child.header.broken:
            continue
        new_parent = None if parent in (note_id, child.note.id) else parent
        change.edit(child, {"parent": new_parent})


def _places_of(source: str, relation: str, target: str) -> list[tuple[str, tuple[str, str]]]:
    """Each note that could hold this relation, and the `relations.key` that it would have there."""
    places = [(source, (relation.lower(), target))]
    if relations.has_inverse(relation):
        places.append((target, (relations.inverse(relation).lower(), source)))
    return places


def _update_details(entry: Entry, details: Entry) -> None:
    """Change an entry in place. New properties are added to those that it has."""
    old_properties = entry.get("properties")
    entry.update(details)
    if isinstance(old_properties, dict):
        entry["properties"] = old_properties | details.get("properties", {})


def _remove_entries(change: Change, holder: str, other: str, relation: str | None, *, inverted: bool) -> list[str]:
    """Remove the matching relations to `other` from one note's file, and return their names.

    With `inverted`, they are matched and named as `other` sees them.
    """
    removed = []
    kept = []
    for entry in change.relations(holder):
        name = relations.normal(entry["relation"])
        if inverted:
            name = relations.inverse(name)
        has_wanted_name = not relation or name.lower() == relation.lower()
        if entry["to"] == other and has_wanted_name:
            removed.append(name)
        else:
            kept.append(entry)
    change.set_relations(holder, kept)
    return removed


def _stated_first_day(note: Note) -> str | None:
    return note.valid_from or note.source_date


def _redirected(holder: str, entries: list[Entry], gone: str, kept: str) -> list[Entry]:
    """The entries with `kept` in the place of `gone`. Equal relations become one, and none leads to their holder."""
    unique: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        entry = dict(entry)
        if entry["to"] == gone:
            entry["to"] = kept
        first = unique.setdefault(relations.key(entry), entry)
        if first is not entry:
            _join_remarks(first, entry)
    return [entry for entry in unique.values() if entry["to"] != holder]


def _join_remarks(first: Entry, repeat: Entry) -> None:
    """Add the `note` of a repeated relation to that of the first."""
    remark = repeat.get("note")
    first_remark = first.get("note")
    if remark and remark != first_remark:
        first["note"] = f"{first_remark}; {remark}" if first_remark else str(remark)
