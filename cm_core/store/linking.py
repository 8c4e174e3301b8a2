"""Changes to the graph, as steps of a change: edges, succession, and a note that leaves."""

from collections.abc import Iterator

from cm_core.model import relations
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_before, day_of
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES, Entry
from cm_core.store import note_writing, notefile
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile


def connect(
    change: Change, source: str, relation: str, target: str, details: Entry | None = None, *, update: bool = True
) -> bool:
    """Add a relation, or change the details of the same one, whichever end holds it. True if it is new."""
    details = details or {}
    for holder, name, other in _both_ways(source, relation, target):
        entries = change.relations(holder)
        for entry in entries:
            if relations.key(entry) == (name.lower(), other):
                if not update:
                    return False
                known = entry.get("properties")
                entry |= details
                if isinstance(known, dict):
                    entry["properties"] = known | details.get("properties", {})
                change.set_relations(holder, entries)
                return False
    entry = {"relation": relation, "to": target, "weight": 1.0, "note": "", "properties": {}, "created": change.now}
    change.set_relations(source, [*change.relations(source), entry | details])
    return True


def disconnect(change: Change, source: str, target: str, relation: str | None) -> list[str]:
    """Remove one relation between two notes, or all. Returns them as the source saw them."""
    removed = []
    for holder, other, seen_as in ((source, target, str), (target, source, relations.inverse)):
        kept = []
        for entry in change.relations(holder):
            name = seen_as(relations.normal(entry["relation"]))
            if entry["to"] == other and name.lower() == (relation or name).lower():
                removed.append(name)
            else:
                kept.append(entry)
        change.set_relations(holder, kept)
    return list(dict.fromkeys(removed))


def supersede(change: Change, new: NoteFile, old: NoteFile, today: str) -> None:
    """The old note ends on the day before the new one begins, unless it has ended already."""
    note, begins = old.note, new.note.valid_from or new.note.source_date or today
    ends = [
        day_before(begins),
        note.valid_until,
        day_before(day_of(note.updated)) if note.status == "outdated" else None,
    ]
    change.edit(old, {"status": "superseded", "valid_until": min(filter(None, ends))})
    if new.note.date < begins:
        change.edit(new, {"valid_from": begins})


def move_end_of_predecessors(change: Change, before: Note, after: Note) -> None:
    """When a successor's first day moves, the last day of the note before it moves too."""
    was, now = (note.valid_from or note.source_date for note in (before, after))
    if not was or not now or was == now:
        return
    for file in (change.load(older, scan=False) for older in change.catalog.edges.related(before.id, SUPERSEDES)):
        if file and (last := file.note.valid_until) and (last == day_before(was) or last >= now):
            change.edit(file, {"valid_until": day_before(now)})


def succession(catalog: Catalog, note_id: str, relation: str) -> list[str]:
    """The existing notes along one direction of `supersedes`, nearest first."""
    chain = [note_id]
    for each in chain:
        chain += (
            other for other in catalog.edges.related(each, relation) if other not in chain and catalog.entry(other)
        )
    return chain[1:]


def detach(change: Change, note_id: str, parent: str | None) -> None:
    """Leave nothing pointing at a note. Its children move up, and a chain of corrections closes over the gap."""
    hand_on_privacy(change, note_id)
    edges = change.catalog.edges
    older, newer = edges.related(note_id, SUPERSEDES), edges.related(note_id, SUPERSEDED_BY)
    for source in edges.sources(note_id):
        change.set_relations(source, [entry for entry in change.relations(source) if entry["to"] != note_id])
    change.write(path := relations.path_of(note_id), None, change.read(path))
    for old in older:
        for new in newer:
            connect(change, new, SUPERSEDES, old)
        if not newer and edges.related(old, SUPERSEDED_BY) == [note_id]:
            change.warnings.append(Notice(Code.SUCCESSOR_REMOVED, id=old))
    move_children(change, note_id, parent)


def hand_on_privacy(change: Change, note_id: str) -> None:
    """Before a private note goes, write `private: true` into the notes that are private through it."""
    catalog, privacy = change.catalog, Privacy(change.catalog)
    entry = catalog.entry(note_id)
    relying = catalog.marked(f"source:{note_id}", f"conflict:{note_id}")
    for other in filter(None, map(catalog.at, catalog.possible_copies()) if entry else ()):
        if entry in privacy.originals(other.note):
            relying.append(other)
    for other in relying:
        if privacy.is_private(other.note) and (file := change.at(other.path)):
            change.make_private(file)


def give_copies_own_ids(change: Change, note_id: str) -> None:
    """Before a note goes, its copies get their own ids, or one of them would take its place."""
    for entry in change.catalog.claiming(note_id):
        file = change.at(entry.path)
        if file and file.has_id and entry.note.id != note_id:
            change.anchor(file)


def move_relations(change: Change, gone: str, kept: str) -> None:
    def moved(holder: str, entries: list[Entry]) -> list[Entry]:
        unique: dict[tuple[str, str], Entry] = {}
        for entry in (entry | {"to": kept} if entry["to"] == gone else entry for entry in entries):
            first = unique.setdefault(relations.key(entry), entry)
            if first is not entry and entry.get("note") and entry["note"] != first.get("note"):
                first["note"] = "; ".join(str(text) for text in (first.get("note"), entry["note"]) if text)
        return [entry for entry in unique.values() if entry["to"] != holder]

    for source in set(change.catalog.edges.sources(gone)) - {gone, kept}:
        change.set_relations(source, moved(source, change.relations(source)))
    change.set_relations(kept, moved(kept, change.relations(kept) + change.relations(gone)))
    change.set_relations(gone, [])


def give_new_id(change: Change, file: NoteFile) -> str:
    """Whatever refers to the note follows."""
    old, new = file.note.id, notefile.random_id(file.note.type)
    change.write(file.path, note_writing.edit(file, {"id": new}), file.data)
    move_relations(change, old, new)
    move_children(change, old, new)
    for entry in change.catalog.marked(f"source:{old}", f"conflict:{old}"):
        if (other := change.at(entry.path)) and not other.header.broken:
            sources = [new if source == old else source for source in other.note.source_ids]
            original = new if other.note.conflict_of == old else other.note.conflict_of
            change.edit(other, {"source_ids": sources or None, "conflict_of": original})
    return new


def move_children(change: Change, note_id: str, parent: str | None) -> None:
    for entry in change.catalog.marked(f"parent:{note_id}"):
        if (child := change.load(entry.note.id, scan=False)) and not child.header.broken:
            change.edit(child, {"parent": None if parent in (note_id, child.note.id) else parent})


def _both_ways(source: str, relation: str, target: str) -> Iterator[tuple[str, str, str]]:
    yield source, relation, target
    if relations.has_inverse(relation):
        yield target, relations.inverse(relation), source
