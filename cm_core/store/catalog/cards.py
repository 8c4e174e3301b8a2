"""The cards of coding conversations in the catalog: one for each task. `text/work/` says what is on a card.

A card's path is `<stem>#task<number>`, where the stem is that of the conversation's files.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from cm_core.model.results.conversations import Message
from cm_core.model.results.work import Card, Fix, WorkStep
from cm_core.model.task_messages import TaskMessages
from cm_core.store import dialogue, steps
from cm_core.store.catalog.catalog import Catalog

# Deriving a card takes modules that are slow to import, and reading one needs none of them.
if TYPE_CHECKING:
    from cm_core.text.work.tasks import Task

TASK_MARK = "#task"

_LATEST_FIRST = "ORDER BY last DESC, stem, number DESC"
# Sorts right after "/".
_AFTER_SLASH = "0"


class Cards:
    def __init__(self, catalog: Catalog) -> None:
        self._workspace = catalog.workspace
        self._database = catalog.database

    def of(self, conversation: str) -> Card | None:
        """The card of a whole conversation of any kind, from its files. None if it has no messages."""
        from cm_core.text.work import cards, tasks

        stem = dialogue.stem_of(conversation)
        messages = dialogue.read(self._workspace, stem).messages
        if not messages:
            return None
        return cards.of_conversation(tasks.tasks_in(messages, steps.read(self._workspace, stem)))

    def of_tasks(self) -> Iterator[Card]:
        """Yields the card of every task, the latest first."""
        for (stored,) in self._database.execute(f"SELECT card FROM cards {_LATEST_FIRST}").fetchall():
            yield _load(stored)

    def about(self, path: str) -> list[Card]:
        """The tasks that changed or read this file, or one below this folder. The latest come first."""
        path = path.rstrip("/")
        matching = "SELECT path FROM card_files WHERE file = ?1 OR (file > ?1 || '/' AND file < ?1 || ?2)"
        query = f"SELECT card FROM cards WHERE path IN ({matching}) {_LATEST_FIRST}"
        return [_load(stored) for (stored,) in self._database.execute(query, [path, _AFTER_SLASH])]

    def last_on(self, branch: str | None, *, but: str = "") -> Card | None:
        """The latest task on this branch, or with None on any, outside the conversation `but`."""
        condition = "is_work AND stem != ?1 AND (?2 IS NULL OR branch = ?2)"
        query = f"SELECT card FROM cards WHERE {condition} {_LATEST_FIRST} LIMIT 1"
        row = self._database.execute(query, [dialogue.stem_of(but), branch]).fetchone()
        return _load(row[0]) if row else None

    def revisions(self) -> dict[str, str]:
        """For each coding conversation, a text that changes whenever one of its cards may have."""
        query = "SELECT name, stamp FROM conversations WHERE stem IN (SELECT stem FROM cards)"
        return dict(self._database.execute(query))

    def tasks_of(self, conversation: str) -> list[TaskMessages]:
        """The tasks of a coding conversation, in order."""
        query = "SELECT path, card, messages FROM cards WHERE stem = ? ORDER BY number"
        rows = self._database.execute(query, [dialogue.stem_of(conversation)])
        return [TaskMessages(path=path, card=_load(card), **json.loads(messages)) for path, card, messages in rows]


def tasks_in(messages: Sequence[Message], work_steps: Sequence[WorkStep]) -> list["Task"]:
    """Returns no tasks unless the conversation is with a coding agent. That of an earlier release has no steps."""
    from cm_core.text.work import tasks

    if not messages:
        return []
    first = messages[0]
    # An imported chat can have such ids too, and has a title.
    is_captured = dialogue.is_uuid(first.conversation) and dialogue.is_uuid(first.message_id) and not first.metadata
    if work_steps or is_captured or tasks.has_used_tools(messages):
        return tasks.tasks_in(messages, work_steps)
    return []


def described(stem: str, tasks: Sequence["Task"], segment_of: Mapping[str, str]) -> list[TaskMessages]:
    """`segment_of` has the path of each message's segment, by the message's id."""
    from cm_core.text.work import cards

    return [cards.described(task, f"{stem}{TASK_MARK}{number}", segment_of) for number, task in enumerate(tasks)]


def replace(database: sqlite3.Connection, stem: str, tasks: Sequence[TaskMessages]) -> bool:
    """Stores the tasks of one conversation in place of its earlier ones. Returns whether a card has changed."""
    query = "SELECT card FROM cards WHERE stem = ? ORDER BY number"
    old_cards = [stored for (stored,) in database.execute(query, [stem])]
    database.execute("DELETE FROM cards WHERE stem = ?", [stem])
    database.execute("DELETE FROM card_files WHERE stem = ?", [stem])
    new_cards = []
    for number, task in enumerate(tasks):
        card = task.card
        new_cards.append(json.dumps(asdict(card)))
        messages = {name: value for name, value in vars(task).items() if name not in ("path", "card")}
        is_work = task.has_substance or task.has_steps
        row = (task.path, stem, number, task.last, card.branch, is_work, new_cards[-1], json.dumps(messages))
        database.execute("INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        file_rows = [(file, task.path, stem) for file in card.files]
        database.executemany("INSERT INTO card_files VALUES (?, ?, ?)", file_rows)
    return new_cards != old_cards


def _load(stored: str) -> Card:
    fields = json.loads(stored)
    fixes = []
    for fix in fields["fixes"]:
        fix["steps"] = [WorkStep(**step) for step in fix["steps"]]
        fixes.append(Fix(**fix))
    fields["fixes"] = fixes
    return Card(**fields)
