"""Each note's nearest neighbours, and the communities that those and the relations form. Both are in the catalog."""

import json
import sys
from collections.abc import Collection, Mapping

from cm_core.config import process
from cm_core.config.home import Home
from cm_core.model import graph
from cm_core.store import scan
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.local import usage
from cm_core.store.workspace import Workspace

Others = list[tuple[str, float]]

_RELATED = 0.4


def nearest(catalog: Catalog, note_id: str) -> Others:
    row = catalog.database.execute("SELECT others FROM nearest WHERE id = ?", [note_id]).fetchone()
    return [(other, similarity) for other, similarity in json.loads(row[0]) if similarity >= _RELATED] if row else []


def all_nearest(catalog: Catalog) -> dict[str, tuple[str, Others]]:
    """With the basis on which each list was made."""
    rows = catalog.database.execute("SELECT id, basis, others FROM nearest")
    return {note_id: (basis, json.loads(others)) for note_id, basis, others in rows}


def set_nearest(catalog: Catalog, changed: Mapping[str, tuple[str, Others]], gone: Collection[str]) -> None:
    with catalog.transaction():
        catalog.database.executemany("DELETE FROM nearest WHERE id = ?", ([note_id] for note_id in gone))
        rows = ((note_id, basis, json.dumps(others)) for note_id, (basis, others) in changed.items())
        catalog.database.executemany("REPLACE INTO nearest VALUES (?, ?, ?)", rows)
        catalog.database.execute("DELETE FROM facts WHERE name = 'topics'")


def centre_of(catalog: Catalog, note_id: str) -> str | None:
    return next((c for (c,) in catalog.database.execute("SELECT centre FROM topics WHERE id = ?", [note_id])), None)


def members(catalog: Catalog) -> list[list[str]]:
    """Each topic's notes, the most central first."""
    groups: dict[str, list[str]] = {}
    for note_id, centre in catalog.database.execute("SELECT id, centre FROM topics ORDER BY place, centre"):
        groups.setdefault(centre, []).append(note_id)
    return sorted(groups.values(), key=len, reverse=True)


def are_current(catalog: Catalog) -> bool:
    stored = catalog.database.execute("SELECT value FROM facts WHERE name = 'topics'").fetchone()
    return bool(stored) and stored[0] == _basis(catalog)


def refresh(catalog: Catalog) -> None:
    if are_current(catalog):
        return
    basis, templates = _basis(catalog), scan.template_folders(catalog.workspace)
    notes = {
        e.note.id for e in catalog.entries() if e.note.status == "active" and not e.note.path.startswith(templates)
    }
    edges = [(source, target, min(weight, 3)) for source, _, target, weight in catalog.edges.everything()]
    for note_id, (_, others) in all_nearest(catalog).items():
        edges += ((note_id, other, similarity / 2) for other, similarity in others if similarity >= _RELATED)
    for pair, strength in usage.load(catalog.workspace).together.items():
        first, _, second = pair.partition(" ")
        edges.append((first, second, min(strength / 10, 1)))
    rows = [(each, group[0], place) for group in graph.communities(notes, edges) for place, each in enumerate(group)]
    with catalog.transaction():
        catalog.database.execute("DELETE FROM topics")
        catalog.database.executemany("INSERT INTO topics VALUES (?, ?, ?)", rows)
        catalog.database.execute("REPLACE INTO facts VALUES ('topics', ?)", [basis])


def main() -> None:
    """The daemon runs this apart. It is pure Python, and would hold up searches."""
    with catalogs.opened(Workspace.open(Home.find(), sys.argv[1])) as catalog:
        process.serve_task(lambda report: refresh(catalog))


def _basis(catalog: Catalog) -> str:
    return f"{catalog.sequence()}:{usage.load(catalog.workspace).at}"
