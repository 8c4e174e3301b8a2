"""Stores a conversation in the catalog: its row, its segments and its cards. `segments.py` reads them."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cm_core.config.home import short_hash
from cm_core.model.note import Note
from cm_core.model.results.conversations import Message
from cm_core.model.task_messages import TaskMessages
from cm_core.model.vocab import CARD, CODING
from cm_core.store import dialogue, notefile, scan, steps
from cm_core.store.catalog import cards, statements, stored_problems
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.local import prepared_rules
from cm_core.text import encoding, naming

if TYPE_CHECKING:
    from cm_core.text.work.tasks import Task

MESSAGES_PER_SEGMENT = 64
_MAX_PROBLEMS_PER_CONVERSATION = 10
_REVISION_LENGTH = 16
_MAX_TITLE_CHARACTERS = 80
# Only this much of the first message is looked at for a title.
_TITLE_SOURCE_CHARACTERS = 500


class SegmentWriter:
    def __init__(self, catalog: Catalog) -> None:
        self.workspace = catalog.workspace
        self._catalog = catalog
        self._database = catalog.database

    def store(self, stem: str, paths: list[Path], step_paths: list[Path]) -> None:
        """Read one conversation from these files, and replace what the catalog has of it."""
        with self._catalog.transaction():
            # The stamp comes first, so that an append during the read is seen the next time.
            stamp = stamp_of(paths, step_paths)
            transcript = dialogue.read(self.workspace, stem, paths)
            work_steps = steps.read(self.workspace, stem, step_paths, transcript.problems)
            self._database.execute("DELETE FROM conversations WHERE stem = ?", [stem])
            if paths:
                self._insert_conversation(stem, stamp, transcript)
            self._replace_uuids(stem, transcript.messages)
            tasks = cards.tasks_in(transcript.messages, work_steps)
            have_rules_changed = self._replace_segments(stem, transcript.messages, is_coding=bool(tasks))
            have_cards_changed = self._replace_cards(stem, transcript.messages, tasks)
        if have_rules_changed:
            self._catalog.announce_change()
        elif tasks or have_cards_changed:
            # The rules take long to prepare, and do not rest on cards.
            prepared_rules.discard(self.workspace.home.state, self.workspace.name, only_seal=True)

    def _insert_conversation(self, stem: str, stamp: str, transcript: dialogue.Transcript) -> None:
        messages = transcript.messages
        row = {
            "stem": stem,
            "stamp": stamp,
            "name": messages[0].conversation if messages else "",
            "messages": len(messages),
            "first": messages[0].at if messages else "",
            "last": messages[-1].at if messages else "",
            "title": _title(messages[0]) if messages else "",
            "speakers": json.dumps(sorted({message.speaker for message in messages})),
            "problems": stored_problems.dump(transcript.problems[:_MAX_PROBLEMS_PER_CONVERSATION]),
        }
        placeholders = ":stem, :stamp, :name, :messages, :first, :last, :title, :speakers, :problems"
        self._database.execute(f"INSERT INTO conversations VALUES ({placeholders})", row)

    def _replace_uuids(self, stem: str, messages: list[Message]) -> None:
        self._database.execute("DELETE FROM uuids WHERE stem = ?", [stem])
        rows = ((message.message_id, stem) for message in messages if dialogue.is_uuid(message.message_id))
        self._database.executemany("INSERT INTO uuids VALUES (?, ?)", rows)

    def _replace_segments(self, stem: str, messages: list[Message], *, is_coding: bool) -> bool:
        """Store the segments that have changed, and mark those as gone that the conversation no longer has.

        Returns whether the rules that are stated in them have changed.
        """
        have_rules_changed = False
        sequence = latest_sequence(self._database) + 1
        query = "SELECT path, revision, messages FROM segments WHERE stem = ? AND messages"
        old_segments = {path: (revision, count) for path, revision, count in self._database.execute(query, [stem])}
        for number, start in enumerate(range(0, len(messages), MESSAGES_PER_SEGMENT)):
            path = f"{stem}#{number}"
            segment = messages[start : start + MESSAGES_PER_SEGMENT]
            if is_coding and not without_narration(segment):
                continue
            note = self._as_note(path, segment, is_coding=is_coding)
            old_revision, old_count = old_segments.pop(path, (None, 0))
            if old_revision != note.revision:
                row = (path, stem, sequence, note.revision, len(segment), json.dumps(vars(note)))
                self._database.execute("REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)", row)
                # After an append, only the new messages need to be searched for rules.
                is_appended_to = old_count > 0 and _revision(segment[:old_count], is_coding) == old_revision
                skipped = old_count if is_appended_to else 0
                have_rules_changed |= statements.replace(self._database, path, start + skipped, segment[skipped:])
        for path in old_segments:
            self._mark_gone(path, stem, sequence)
            have_rules_changed |= statements.replace(self._database, path, 0, [])
        return have_rules_changed

    def _replace_cards(self, stem: str, messages: list[Message], tasks: Sequence["Task"]) -> bool:
        """Store the cards, and a row for each that is searched. Returns whether any card has changed."""
        segment_of = {}
        if tasks:
            for position, message in enumerate(messages):
                segment_of[message.message_id] = f"{stem}#{position // MESSAGES_PER_SEGMENT}"
        described_tasks = cards.described(stem, tasks, segment_of)
        sequence = latest_sequence(self._database) + 1
        query = "SELECT path, revision FROM segments WHERE stem = ? AND note IS NOT NULL AND NOT messages"
        old_revisions = dict(self._database.execute(query, [stem]))
        for task, described in zip(tasks, described_tasks, strict=True):
            if not described.has_substance:
                continue
            note = self._card_as_note(task, described)
            if old_revisions.pop(described.path, None) != note.revision:
                # With 0 for `compared`, it neither waits to be compared nor counts as a statement that has been.
                row = (described.path, stem, sequence, note.revision, json.dumps(vars(note)))
                self._database.execute("REPLACE INTO segments VALUES (?, ?, ?, ?, 0, ?, NULL, 0)", row)
        for path in old_revisions:
            self._mark_gone(path, stem, sequence)
        return cards.replace(self._database, stem, described_tasks)

    def _mark_gone(self, path: str, stem: str, sequence: int) -> None:
        row = (path, stem, sequence)
        self._database.execute("REPLACE INTO segments VALUES (?, ?, ?, NULL, 0, NULL, NULL, NULL)", row)

    def _as_note(self, path: str, messages: list[Message], *, is_coding: bool) -> Note:
        """A segment in the form of a note, which is what the indexer takes."""
        first = messages[0]
        values = {"title": first.conversation, "type": "message", "created": first.at, "updated": messages[-1].at}
        if is_coding:
            values["source"] = CODING
        return notefile.note_of(values, path, self.workspace.name, first.path, _revision(messages, is_coding))

    def _card_as_note(self, task: "Task", described: TaskMessages) -> Note:
        messages = task.messages
        first = messages[0]
        values = {"title": first.conversation, "type": CARD, "source": CODING}
        values |= {"created": first.at, "updated": described.last}
        revision = _revision(messages, [described.card, task.steps])
        return notefile.note_of(values, described.path, self.workspace.name, first.path, revision)


def latest_sequence(database: sqlite3.Connection) -> int:
    (sequence,) = database.execute("SELECT coalesce(max(sequence), 0) FROM segments").fetchone()
    return int(sequence)


def without_narration(messages: list[Message]) -> list[Message]:
    from cm_core.text.work import tasks

    return tasks.without_filler(messages)


def stamp_of(paths: list[Path], step_paths: list[Path]) -> str:
    """One stamp for all of a conversation's files. Steps count only where there are messages."""
    if not paths:
        return ""
    return " ".join(f"{path.name}:{scan.stamp_of(path)}" for path in [*paths, *step_paths])


def _revision(messages: list[Message], more: object) -> str:
    """A hash of the messages, and of whatever else goes into their document."""
    contents = [[message.id, message.speaker, message.at, message.text, message.path] for message in messages]
    return short_hash(json.dumps(contents) + (repr(more) if more else ""), _REVISION_LENGTH)


def _title(first: Message) -> str:
    """A conversation's title: the one in its first message's metadata, or else the start of that message."""
    title = str(first.metadata.get("title") or first.text[:_TITLE_SOURCE_CHARACTERS])
    one_line = " ".join(encoding.clean(title).split())
    return naming.shorten(one_line, _MAX_TITLE_CHARACTERS)
