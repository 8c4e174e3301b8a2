"""Gives every note an id of its own when several files claim the same one, as happens when a file is copied.

The original keeps the id, and the others get one that is made from their path. Only the catalog changes, not the files.
"""

import math
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING

from cm_core.model.errors import Unavailable
from cm_core.store import note_ids
from cm_core.store.catalog import tables
from cm_core.store.workspace import Workspace
from cm_core.text import conflict_copies

if TYPE_CHECKING:
    from cm_core.store.history.version_graph import VersionGraph


class SharedIds:
    """Decides which file has which id. It reads the git history only once, so keep one for a single transaction."""

    def __init__(self, workspace: Workspace, database: sqlite3.Connection) -> None:
        self._workspace = workspace
        self._database = database
        self._graphs: list[VersionGraph] = []

    def assign(self, claimed_id: str) -> None:
        """Set the id of every file that claims this one."""
        current_ids = dict(self._database.execute("SELECT path, id FROM files WHERE claimed_id = ?", [claimed_id]))
        paths = self._original_first(claimed_id, list(current_ids))
        for path in paths:
            note_id = claimed_id if path == paths[0] else self._spare_id(path, claimed_id)
            if note_id != current_ids[path]:
                sequence = tables.last_sequence(self._database) + 1
                update = "UPDATE files SET id = ?, sequence = ? WHERE path = ?"
                self._database.execute(update, (note_id, sequence, path))

    def _spare_id(self, path: str, taken_id: str) -> str:
        """The id that the path gives, with a number after it if that is taken too."""
        path_id = note_ids.id_from_path(self._workspace, path)
        candidate = path_id
        number = 1
        while candidate == taken_id or not self._is_free_for(path, candidate):
            number += 1
            candidate = f"{path_id}-{number}"
        return candidate

    def _is_free_for(self, path: str, note_id: str) -> bool:
        other_claims = tables.paths_where(self._database, "claimed_id = ? AND path != ?", note_id, path)
        return not other_claims and not self._workspace.has_forgotten(note_id)

    def _original_first(self, claimed_id: str, paths: list[str]) -> list[str]:
        """The paths in the order of their right to the id."""
        if len(paths) < 2:
            return paths
        with_id_in_header = [path for path in paths if tables.has_mark(self._database, path, "identified")]
        # The history decides, because editing the original makes its file the younger one.
        ages = self._ages(claimed_id, with_id_in_header) if len(with_id_in_header) > 1 else {}

        def rank(path: str) -> tuple[bool, bool, float, int, str]:
            lacks_id = path not in with_id_in_header
            is_conflict_copy = conflict_copies.original_of(path) is not None
            return lacks_id, is_conflict_copy, ages.get(path, math.inf), len(path), path

        return sorted(paths, key=rank)

    def _ages(self, claimed_id: str, paths: list[str]) -> dict[str, float]:
        """For each path of which git can tell, a number that is lower for the older file."""
        ages: dict[str, float] = {}
        with suppress(Unavailable, OSError):
            # Imported here, because few commands need it.
            from cm_core.store.history import lineage

            if not self._graphs:
                self._graphs = lineage.current_graphs(self._workspace)
            for graph in self._graphs:
                ages |= lineage.ages(graph, claimed_id, paths)
        return ages
