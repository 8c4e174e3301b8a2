"""The rivals and duplicates that the daemon has found. The catalog stores their ids, and no text."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import astuple, replace
from typing import Any, NamedTuple

from cm_core.model.pair import RIVAL, Pair
from cm_core.model.relations import SUPERSEDED_BY
from cm_core.store import answers, linking
from cm_core.store.catalog.catalog import Catalog

_COLUMNS = "kind, earlier, later, confidence, earlier_position, later_document, later_position"
# A pair counts only while both its notes, or its note and the run of messages, are as they were compared.
_IS_UNCHANGED = """(
    EXISTS (SELECT 1 FROM files WHERE id = earlier AND revision = earlier_revision)
    AND (
        EXISTS (SELECT 1 FROM files WHERE id = later AND revision = later_revision)
        OR EXISTS (SELECT 1 FROM segments WHERE revision = later_revision)
    )
)"""
_SUREST_FIRST = "ORDER BY confidence DESC, earlier, later"


class Found(NamedTuple):
    """A pair, and the revisions that were compared."""

    pair: Pair
    earlier_revision: str
    later_revision: str


def everything(catalog: Catalog) -> list[Pair]:
    """All pairs that nobody has answered, the surest first."""
    query = f"SELECT {_COLUMNS} FROM pairs WHERE {_IS_UNCHANGED} {_SUREST_FIRST}"
    return _unanswered(catalog, catalog.database.execute(query).fetchall())


def rivals_of(catalog: Catalog, note_id: str) -> list[Pair]:
    """The rivals in which this note is the earlier one, and which nobody has answered. The surest is first."""
    query = f"SELECT {_COLUMNS} FROM pairs WHERE earlier = ? AND kind = ? AND {_IS_UNCHANGED} {_SUREST_FIRST}"
    return _unanswered(catalog, catalog.database.execute(query, [note_id, RIVAL]).fetchall())


def uncompared(catalog: Catalog, *, of_messages: bool, limit: int) -> dict[str, str]:
    """The revisions, by path, of the latest notes or segments that are in the index and have not been compared yet."""
    latest_first = "sequence DESC" if of_messages else "touched DESC"
    query = f"""SELECT path, revision FROM {_table(of_messages)}
                WHERE compared IS NULL AND note IS NOT NULL AND indexed = revision ORDER BY {latest_first} LIMIT ?"""
    return dict(catalog.database.execute(query, [limit]))


def count_on_their_way(catalog: Catalog, *, beside: str, limit: int) -> int:
    """How many new or changed notes, beside the one with this id, are not in the index yet. It counts up to a limit."""
    query = """SELECT 1 FROM files
               WHERE compared IS NULL AND note IS NOT NULL AND indexed IS NOT revision AND id != ? LIMIT ?"""
    return len(catalog.database.execute(query, [beside, limit]).fetchall())


def is_compared(catalog: Catalog, path: str, *, of_messages: bool) -> bool:
    query = f"SELECT 1 FROM {_table(of_messages)} WHERE path = ? AND compared"
    return catalog.database.execute(query, [path]).fetchone() is not None


def mark_compared(catalog: Catalog, revisions: Mapping[str, str], *, of_messages: bool) -> None:
    """A note or segment that has changed since stays unmarked. Any later change takes the mark away."""
    update = f"UPDATE {_table(of_messages)} SET compared = 1 WHERE path = ? AND revision = ?"
    with catalog.transaction():
        catalog.database.executemany(update, revisions.items())


def store(catalog: Catalog, document_ids: Iterable[str], found: Collection[Found]) -> None:
    """Adds the pairs that were found for these notes or segments, and removes those of their earlier revisions."""
    rows = [(*astuple(pair), earlier_revision, later_revision) for pair, earlier_revision, later_revision in found]
    delete = f"DELETE FROM pairs WHERE (earlier = ?1 OR later_document = ?1) AND NOT {_IS_UNCHANGED}"
    insert = f"REPLACE INTO pairs ({_COLUMNS}, earlier_revision, later_revision) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    with catalog.transaction():
        catalog.database.executemany(delete, ([document_id] for document_id in document_ids))
        catalog.database.executemany(insert, rows)
    if any(entry.pair.is_sure for entry in found):
        catalog.announce_change()


def _unanswered(catalog: Catalog, rows: list[Any]) -> list[Pair]:
    """Where the later note has been superseded in turn, its successor is the earlier note's rival too."""
    if not rows:
        return []
    answered = answers.answered(catalog.workspace)
    by_ids: dict[tuple[str, str], Pair] = {}
    for row in rows:
        pair = Pair(*row)
        if answers.is_pair_answered(answered, pair.earlier, pair.later):
            continue
        by_ids[pair.earlier, pair.later] = pair
        successors = linking.succession(catalog, pair.later, SUPERSEDED_BY) if pair.kind == RIVAL else []
        for successor in successors:
            if successor != pair.earlier and not answers.is_pair_answered(answered, pair.earlier, successor):
                inherited = replace(pair, later=successor, later_document=successor, later_position=0)
                by_ids.setdefault((pair.earlier, successor), inherited)
    return list(by_ids.values())


def _table(of_messages: bool) -> str:
    return "segments" if of_messages else "files"
