"""The conversations in the catalog.

A conversation is indexed in *segments* of a fixed number of messages, so that a new message changes only the last
segment. A segment's path is `<stem>#<number>`, where the stem is that of the conversation's files. The card of
each task of a coding conversation is indexed too, and has a row among the segments.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cm_core.config.home import short_hash
from cm_core.model.note import Note
from cm_core.model.problem import Problem
from cm_core.model.progress import Progress, Report
from cm_core.model.results.conversations import Conversation, Message
from cm_core.model.task_messages import TaskMessages
from cm_core.model.vocab import CARD, CODING
from cm_core.store import dialogue, notefile, scan, steps
from cm_core.store.catalog import cards, statements, stored_problems, tables
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.local import prepared_rules
from cm_core.text import encoding, naming

if TYPE_CHECKING:
    from cm_core.text.work.tasks import Task

_MESSAGES_PER_SEGMENT = 64
# Progress is reported only if more conversations than this have to be read.
_MAX_READ_SILENTLY = 100
_MAX_PROBLEMS_PER_CONVERSATION = 10
_REVISION_LENGTH = 16
_MAX_TITLE_CHARACTERS = 80
# Only this much of the first message is looked at for a title.
_TITLE_SOURCE_CHARACTERS = 500


class Segments:
    """The segments of a workspace's conversations. It has the methods that the indexer calls on a `Catalog`."""

    def __init__(self, catalog: Catalog) -> None:
        self.workspace = catalog.workspace
        self._catalog = catalog
        self._database = catalog.database
        # The conversation that `messages` read last, and the files that it has listed.
        self._last_stem = ""
        self._last_messages: list[Message] = []
        self._last_tasks: list[Task] | None = None
        self._files_by_stem: dict[str, list[Path]] = {}
        self._step_files_by_stem: dict[str, list[Path]] = {}

    @property
    def identity(self) -> str | None:
        """A random text that is set once every conversation has been read."""
        return tables.fact(self._database, "dialogue")

    def refresh(self, stems: Collection[str] | None = None, report: Report | None = None) -> None:
        """Read those of these conversations again, or of all, whose files have changed."""
        known_stamps = dict(self._database.execute("SELECT stem, stamp FROM conversations"))
        wanted_stems = None if stems is None or not self.identity else set(stems)
        expected_stems = known_stamps if wanted_stems is None else wanted_stems
        listed = dialogue.listing(self.workspace, wanted_stems)
        step_files = steps.listing(self.workspace, wanted_stems) if listed else {}
        # A conversation that is expected and not listed has lost its files.
        files_by_stem: dict[str, list[Path]] = {stem: [] for stem in expected_stems}
        files_by_stem.update(listed)
        stale_stems = []
        for stem, paths in files_by_stem.items():
            if known_stamps.get(stem, "") != _stamp(paths, step_files.get(stem, [])):
                stale_stems.append(stem)
        for done, stem in enumerate(stale_stems):
            if report and len(stale_stems) > _MAX_READ_SILENTLY:
                report(Progress("Reading conversations", done, len(stale_stems)))
            self.store(stem, files_by_stem[stem], step_files.get(stem, []))
        if not self.identity:
            tables.ensure_identity(self._database, "dialogue")

    def store(self, stem: str, paths: list[Path], step_paths: list[Path] | None = None) -> None:
        """Read one conversation from these files, and replace what the catalog has of it."""
        if step_paths is None:
            step_paths = steps.listing(self.workspace, [stem]).get(stem, [])
        with self._catalog.transaction():
            # The stamp comes first, so that an append during the read is seen the next time.
            stamp = _stamp(paths, step_paths)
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

    def conversations(self) -> list[Conversation]:
        """Every conversation that has messages, the most recent first."""
        query = "SELECT name, messages, first, last, title FROM conversations WHERE messages ORDER BY last DESC, name"
        return [Conversation(*row) for row in self._database.execute(query)]

    def speakers(self) -> list[str]:
        query = "SELECT DISTINCT value FROM conversations, json_each(speakers)"
        return [name for (name,) in self._database.execute(query)]

    def holder_of(self, uuid: str) -> str | None:
        """The conversation that has a message with this id."""
        query = "SELECT name FROM uuids JOIN conversations USING (stem) WHERE uuid = ?"
        row = self._database.execute(query, [uuid]).fetchone()
        return row[0] if row else None

    def ids_with_uuid(self, start: str) -> list[str]:
        """The full ids of the messages whose own id is a UUID that begins so."""
        query = "SELECT name || '#' || uuid FROM uuids JOIN conversations USING (stem) WHERE uuid >= ? AND uuid < ?"
        return [full_id for (full_id,) in self._database.execute(query, [start, f"{start}~"])]

    def stated_rules(self) -> dict[int, statements.StatedRule]:
        """The rules that the user has stated, by their numbers, after a look at the files in which they stand."""
        self.refresh(statements.stems(self._database))
        return statements.rules(self._catalog)

    def problems(self) -> list[Problem]:
        problems = []
        for (stored,) in self._database.execute("SELECT problems FROM conversations"):
            problems.extend(stored_problems.load(stored))
        return problems

    def pending(self) -> int:
        """The number of messages in segments whose present revision is not in the index."""
        query = "SELECT total(messages) FROM segments WHERE indexed IS NOT revision"
        (count,) = self._database.execute(query).fetchone()
        return int(count)

    def sequence(self) -> int:
        """A number that rises whenever a segment changes."""
        (sequence,) = self._database.execute("SELECT coalesce(max(sequence), 0) FROM segments").fetchone()
        return int(sequence)

    def changes(self, since: int) -> tuple[dict[str, Entry | None], int]:
        """The segments that changed after a sequence number, with None for one that is gone, and the new number."""
        query = "SELECT path, note, sequence FROM segments WHERE sequence > ? ORDER BY path"
        changed: dict[str, Entry | None] = {}
        latest = since
        for path, note, sequence in self._database.execute(query, [since]).fetchall():
            changed[path] = Entry(path, Note(**json.loads(note))) if note else None
            latest = max(latest, sequence)
        return changed, latest

    def mark_indexed(self, revisions: Iterable[tuple[str, str | None]]) -> None:
        """Record, for each segment, the revision that the index now has."""
        with self._catalog.transaction():
            self._database.executemany("UPDATE segments SET indexed = ?2 WHERE path = ?1", revisions)

    def messages(self, entry: Entry) -> list[Message]:
        """Those messages of one segment that are searched, from the conversation's files."""
        stem, _, number = entry.path.partition("#")
        self._read(stem)
        start = int(number) * _MESSAGES_PER_SEGMENT
        segment = self._last_messages[start : start + _MESSAGES_PER_SEGMENT]
        return _without_narration(segment) if entry.note.source == CODING else segment

    def task(self, entry: Entry) -> "Task | None":
        """The task of a card, from the conversation's files. None if it has gone in the meantime."""
        stem, _, number = entry.path.partition(cards.TASK_MARK)
        self._read(stem)
        if self._last_tasks is None:
            work_steps = steps.read(self.workspace, stem, self._step_files_by_stem.get(stem, []))
            self._last_tasks = cards.tasks_in(self._last_messages, work_steps)
        return self._last_tasks[int(number)] if int(number) < len(self._last_tasks) else None

    def _read(self, stem: str) -> None:
        if stem == self._last_stem:
            return
        if stem not in self._files_by_stem:
            # Whoever reads a second conversation is likely to read all.
            stems_to_list = None if self._last_stem else [stem]
            self._files_by_stem = dialogue.listing(self.workspace, stems_to_list)
            self._step_files_by_stem = steps.listing(self.workspace, stems_to_list)
        self._last_messages = dialogue.read(self.workspace, stem, self._files_by_stem.get(stem, [])).messages
        self._last_tasks = None
        self._last_stem = stem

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
        sequence = self.sequence() + 1
        query = "SELECT path, revision, messages FROM segments WHERE stem = ? AND messages"
        old_segments = {path: (revision, count) for path, revision, count in self._database.execute(query, [stem])}
        for number, start in enumerate(range(0, len(messages), _MESSAGES_PER_SEGMENT)):
            path = f"{stem}#{number}"
            segment = messages[start : start + _MESSAGES_PER_SEGMENT]
            if is_coding and not _without_narration(segment):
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
        for position, message in enumerate(messages if tasks else ()):
            segment_of[message.message_id] = f"{stem}#{position // _MESSAGES_PER_SEGMENT}"
        described_tasks = cards.described(stem, tasks, segment_of)
        sequence = self.sequence() + 1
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


def _revision(messages: list[Message], more: object) -> str:
    """A hash of the messages, and of whatever else goes into their document."""
    contents = [[message.id, message.speaker, message.at, message.text, message.path] for message in messages]
    return short_hash(json.dumps(contents) + (repr(more) if more else ""), _REVISION_LENGTH)


def _without_narration(messages: list[Message]) -> list[Message]:
    from cm_core.text.work import tasks

    return [message for message in messages if not tasks.is_narration(message)]


def _stamp(paths: list[Path], step_paths: list[Path]) -> str:
    """One stamp for all of a conversation's files. Steps count only where there are messages."""
    if not paths:
        return ""
    return " ".join(f"{path.name}:{scan.stamp_of(path)}" for path in [*paths, *step_paths])


def _title(first: Message) -> str:
    """A conversation's title: the one in its first message's metadata, or else the start of that message."""
    title = str(first.metadata.get("title") or first.text[:_TITLE_SOURCE_CHARACTERS])
    one_line = " ".join(encoding.clean(title).split())
    return naming.shorten(one_line, _MAX_TITLE_CHARACTERS)
