"""Each note's nearest neighbours by meaning, and the topics that notes form. The catalog stores both.

A topic is a community in the graph of relations, links, nearest neighbours, and notes that are recalled together.
"""

import json
import sys
from collections.abc import Collection, Mapping

from cm_core.config import process
from cm_core.config.home import Home
from cm_core.model import graph
from cm_core.store import scan
from cm_core.store.catalog import tables
from cm_core.store.catalog.catalog import Catalog, open_catalog
from cm_core.store.local import usage
from cm_core.store.workspace import Workspace

# The id and the similarity of each of a note's nearest neighbours, the nearest first.
Others = list[tuple[str, float]]

# A neighbour that is less similar than this does not count as related.
_MIN_SIMILARITY = 0.35
# The weights of the graph's edges. A link, or a relation with no weight of its own, has 1.
_MAX_RELATION_WEIGHT = 3
_WEIGHT_OF_FULL_SIMILARITY = 0.5
_MAX_RECALL_WEIGHT = 1
_RECALLS_PER_WEIGHT = 10


def nearest(catalog: Catalog, note_id: str) -> Others:
    """Those of a note's nearest neighbours that are similar enough to count as related."""
    row = catalog.database.execute("SELECT others FROM nearest WHERE id = ?", [note_id]).fetchone()
    if row is None:
        return []
    return [(other, similarity) for other, similarity in json.loads(row[0]) if similarity >= _MIN_SIMILARITY]


def all_nearest(catalog: Catalog) -> dict[str, tuple[str, Others]]:
    """Every note's nearest neighbours, by id, each list with its basis: the revision and the model that it is for."""
    rows = catalog.database.execute("SELECT id, basis, others FROM nearest")
    return {note_id: (basis, json.loads(others)) for note_id, basis, others in rows}


def set_nearest(catalog: Catalog, changed: Mapping[str, tuple[str, Others]], gone: Collection[str]) -> None:
    """Store new lists of neighbours, and remove those of notes that are gone. The topics are then out of date."""
    with catalog.transaction():
        catalog.database.executemany("DELETE FROM nearest WHERE id = ?", ([note_id] for note_id in gone))
        rows = ((note_id, basis, json.dumps(others)) for note_id, (basis, others) in changed.items())
        catalog.database.executemany("REPLACE INTO nearest VALUES (?, ?, ?)", rows)
        catalog.database.execute("DELETE FROM facts WHERE name = 'topics'")


def centre_of(catalog: Catalog, note_id: str) -> str | None:
    """The most central note of this note's topic, or None if it is in no topic."""
    row = catalog.database.execute("SELECT centre FROM topics WHERE id = ?", [note_id]).fetchone()
    return row[0] if row else None


def members(catalog: Catalog) -> list[list[str]]:
    """The notes of each topic, the most central first. The largest topic comes first."""
    groups: dict[str, list[str]] = {}
    for note_id, centre in catalog.database.execute("SELECT id, centre FROM topics ORDER BY place, centre"):
        groups.setdefault(centre, []).append(note_id)
    return sorted(groups.values(), key=len, reverse=True)


def are_current(catalog: Catalog) -> bool:
    stored_basis = tables.fact(catalog.database, "topics")
    return stored_basis is not None and stored_basis == _basis(catalog)


def refresh(catalog: Catalog) -> None:
    """Work the topics out again, unless they are current."""
    if are_current(catalog):
        return
    basis = _basis(catalog)
    rows = []
    for group in graph.communities(_eligible_notes(catalog), _weighted_edges(catalog)):
        centre = group[0]
        for place, note_id in enumerate(group):
            rows.append((note_id, centre, place))
    with catalog.transaction():
        catalog.database.execute("DELETE FROM topics")
        catalog.database.executemany("INSERT INTO topics VALUES (?, ?, ?)", rows)
        catalog.database.execute("REPLACE INTO facts VALUES ('topics', ?)", [basis])


def main() -> None:
    """Refresh the topics of the workspace that the command line names.

    The daemon runs this in a process of its own, because it is pure Python and would hold up searches.
    """
    workspace = Workspace.open(Home.find(), sys.argv[1])
    with open_catalog(workspace) as catalog:
        process.serve_task(lambda report: refresh(catalog))


def _basis(catalog: Catalog) -> str:
    """A text that changes whenever the files or the recorded recalls do."""
    return f"{catalog.sequence()}:{usage.load(catalog.workspace).at}"


def _eligible_notes(catalog: Catalog) -> set[str]:
    """The ids of the notes that can be in a topic: the active ones, less the templates."""
    is_template = scan.template_rule(catalog.workspace)
    notes = (entry.note for entry in catalog.entries())
    return {note.id for note in notes if note.status == "active" and not is_template(note.path)}


def _weighted_edges(catalog: Catalog) -> list[tuple[str, str, float]]:
    edges: list[tuple[str, str, float]] = []
    for source, _, target, weight in catalog.edges.everything():
        edges.append((source, target, min(weight, _MAX_RELATION_WEIGHT)))
    for note_id, (_, others) in all_nearest(catalog).items():
        for other, similarity in others:
            if similarity >= _MIN_SIMILARITY:
                edges.append((note_id, other, similarity * _WEIGHT_OF_FULL_SIMILARITY))
    for pair, recalls in usage.load(catalog.workspace).together.items():
        first, _, second = pair.partition(" ")
        edges.append((first, second, min(recalls / _RECALLS_PER_WEIGHT, _MAX_RECALL_WEIGHT)))
    return edges
