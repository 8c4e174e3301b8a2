"""The rivals and duplicates that the daemon has found. The catalog stores their ids, and no text."""

from cm_core.model.pair import Pair
from cm_core.store.catalog.catalog import Catalog

# The pairs whose notes have not changed since they were compared.
_UNCHANGED = """
    SELECT kind, earlier, later, confidence FROM pairs
    WHERE EXISTS (SELECT 1 FROM files WHERE id = earlier AND revision = earlier_revision)
    AND (later_revision = '' OR EXISTS (SELECT 1 FROM files WHERE id = later AND revision = later_revision))
"""
_SUREST_FIRST = "ORDER BY confidence DESC, earlier, later"


def everything(catalog: Catalog) -> list[Pair]:
    return [Pair(*row) for row in catalog.database.execute(f"{_UNCHANGED} {_SUREST_FIRST}")]


def of_earlier(catalog: Catalog, note_id: str) -> list[Pair]:
    """The pairs in which this note is the earlier one."""
    return [Pair(*row) for row in catalog.database.execute(f"{_UNCHANGED} AND earlier = ? {_SUREST_FIRST}", [note_id])]
