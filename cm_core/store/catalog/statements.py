"""The rules that the user has stated in conversations, and which of them repeat or reverse each other.

They are derived from the messages and kept nowhere else, so a message that is forgotten takes its rules along.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cm_core.model import speakers
from cm_core.model.results.conversations import Message
from cm_core.store import answers
from cm_core.store.catalog import tables
from cm_core.store.catalog.catalog import Catalog

# The modules of `text/rules/` are imported where they are used, since reading the result needs none of them.
if TYPE_CHECKING:
    from cm_core.text.rules.stance import Stance

# This fact is set while the columns `rule` and `opposed` are up to date.
_GROUPED = "statements_grouped"
_IN_ORDER = "ORDER BY at, stem, position, number"
_INSERT = "INSERT INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)"


class Statement(NamedTuple):
    """One time that a rule was said."""

    # Its id in the inbox.
    item: str
    message_id: str
    # The stem of its conversation's files.
    stem: str
    at: str
    text: str
    # Its place among all statements, in order of time.
    order: int
    stored_stance: str

    @property
    def stance(self) -> "Stance":
        return _loaded(self.stored_stance)


@dataclass
class StatedRule:
    """The statements that say the same, the earliest first."""

    statements: list[Statement] = field(default_factory=list)
    # The numbers of the rules that cannot hold together with this one.
    opposed: list[int] = field(default_factory=list)


def replace(database: sqlite3.Connection, segment: str, start: int, messages: Iterable[Message]) -> bool:
    """Stores the rules in a segment from one message on, and returns whether they have changed.

    `start` is the position of that message in its conversation.
    """
    columns = "segment, stem, position, number, item, message, at, text, stance"
    query = f"SELECT {columns} FROM statements WHERE segment = ? AND position >= ? ORDER BY position, number"
    rows = list(_rows(segment, start, messages))
    if rows == database.execute(query, [segment, start]).fetchall():
        return False
    database.execute("DELETE FROM statements WHERE segment = ? AND position >= ?", [segment, start])
    database.executemany(_INSERT, rows)
    database.execute("DELETE FROM facts WHERE name = ?", [_GROUPED])
    return True


def stems(database: sqlite3.Connection) -> list[str]:
    """The conversations in which a rule is stated."""
    return [stem for (stem,) in database.execute("SELECT DISTINCT stem FROM statements")]


def rules(catalog: Catalog) -> dict[int, StatedRule]:
    """Every rule that has been stated, by its number."""
    query = f"SELECT rule, opposed, item, message, stem, at, text, stance FROM statements {_IN_ORDER}"
    rows = catalog.database.execute(query).fetchall()
    # Another process may add or remove a statement at any time, so the rows are checked after they have been read.
    if rows and (not tables.fact(catalog.database, _GROUPED) or any(row[0] is None for row in rows)):
        with catalog.transaction():
            _group(catalog.database)
            rows = catalog.database.execute(query).fetchall()
    stated_rules: dict[int, StatedRule] = {}
    for order, (number, opposed, item, message_id, stem, at, text, stance) in enumerate(rows):
        if number not in stated_rules:
            stated_rules[number] = StatedRule(opposed=[int(other) for other in opposed.split()])
        stated_rules[number].statements.append(Statement(item, message_id, stem, at, text, order, stance))
    return stated_rules


def _rows(segment: str, start: int, messages: Iterable[Message]) -> Iterator[tuple[object, ...]]:
    stem, _, _ = segment.partition("#")
    for position, message in enumerate(messages, start):
        if not speakers.is_user(message.speaker):
            continue
        from cm_core.text.rules import detection

        for number, text in enumerate(detection.stated_rules(message.text)):
            item = answers.item_id(answers.RULE, [f"{message.id} {number}" if number else message.id])
            yield segment, stem, position, number, item, message.id, message.at, text, _stored_stance(text)


def _stored_stance(text: str) -> str:
    from cm_core.text.rules.stance import stance_of

    stance = stance_of(text)
    return json.dumps([sorted(stance.wanted), sorted(stance.rejected), sorted(stance.chosen)])


def _loaded(stored_stance: str) -> "Stance":
    from cm_core.text.rules.stance import Stance

    wanted, rejected, chosen = json.loads(stored_stance)
    return Stance(frozenset(wanted), frozenset(rejected), frozenset(chosen))


def _group(database: sqlite3.Connection) -> None:
    """Groups all statements anew, so that the result does not depend on the order in which they have arrived."""
    from cm_core.text.rules import repeats

    rows = database.execute(f"SELECT rowid, stance FROM statements {_IN_ORDER}").fetchall()
    updates = []
    for number, group in enumerate(repeats.grouped([_loaded(stance) for _, stance in rows])):
        opposed = " ".join(str(other) for other in sorted(group.opposed))
        updates += [(number, opposed, rows[position][0]) for position in group.members]
    database.executemany("UPDATE statements SET rule = ?, opposed = ? WHERE rowid = ?", updates)
    database.execute("REPLACE INTO facts VALUES (?, 'yes')", [_GROUPED])
