"""The conversations in the catalog.

A conversation is indexed in *segments* of a fixed number of messages, so that a new message changes only the last
segment. A segment's path is `<stem>#<number>`, where the stem is that of the conversation's files. The card of
each task of a coding conversation is indexed too, and has a row among the segments.
"""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cm_core.model.note import Note
from cm_core.model.problem import Problem
from cm_core.model.progress import Progress, Report
from cm_core.model.results.conversations import Conversation, Message
from cm_core.model.vocab import CODING
from cm_core.store import dialogue, steps
from cm_core.store.catalog import cards, segment_writer, statements, stored_problems, tables
from cm_core.store.catalog.catalog import Catalog, Entry

if TYPE_CHECKING:
    from cm_core.text.work.tasks import Task

# Progress is reported only if more conversations than this have to be read.
_MAX_READ_SILENTLY = 100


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
            if known_stamps.get(stem, "") != segment_writer.stamp_of(paths, step_files.get(stem, [])):
                stale_stems.append(stem)
        for done, stem in enumerate(stale_stems):
            if report and len(stale_stems) > _MAX_READ_SILENTLY:
                report(Progress("Reading conversations", done, len(stale_stems)))
            self.store(stem, files_by_stem[stem], step_files.get(stem, []))
        if not self.identity:
            with self._catalog.transaction():
                tables.ensure_identity(self._database, "dialogue")

    def store(self, stem: str, paths: list[Path], step_paths: list[Path] | None = None) -> None:
        """Read one conversation from these files, and replace what the catalog has of it."""
        if step_paths is None:
            step_paths = steps.listing(self.workspace, [stem]).get(stem, [])
        segment_writer.SegmentWriter(self._catalog).store(stem, paths, step_paths)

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
        return segment_writer.latest_sequence(self._database)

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
        start = int(number) * segment_writer.MESSAGES_PER_SEGMENT
        segment = self._last_messages[start : start + segment_writer.MESSAGES_PER_SEGMENT]
        return segment_writer.without_narration(segment) if entry.note.source == CODING else segment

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
