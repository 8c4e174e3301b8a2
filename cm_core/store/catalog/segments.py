"""The conversations in the catalog. Each is indexed in segments, so that a new message changes only the last."""

import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.model.note import Note
from cm_core.model.progress import Progress, Report
from cm_core.model.results.conversations import Conversation, Message
from cm_core.model.results.health import Problem
from cm_core.store import dialogue, notefile, scan
from cm_core.store.catalog import stored_problems
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.text import encoding, naming

_MESSAGES = 64


class Segments:
    """To the indexer it looks like a catalog whose paths are segments, and which is refreshed by conversation."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self.workspace, self._run = catalog, catalog.workspace, catalog.database.execute
        self._last_read: tuple[str, list[Message]] = ("", [])
        # Whoever reads a second conversation is likely to read all.
        self._listing: dict[str, list[Path]] = {}

    @property
    def identity(self) -> str | None:
        return next((value for (value,) in self._run("SELECT value FROM facts WHERE name = 'dialogue'")), None)

    def refresh(self, stems: Collection[str] | None = None, report: Report | None = None) -> None:
        known = dict(self._run("SELECT stem, stamp FROM conversations"))
        if stems is None or not self.identity:
            found = {stem: list[Path]() for stem in known} | dialogue.listing(self.workspace)
        else:
            found = {stem: list[Path]() for stem in stems} | dialogue.listing(self.workspace, set(stems))
        stale = [stem for stem, paths in found.items() if known.get(stem, "") != _stamp(paths)]
        for done, stem in enumerate(stale):
            if report and len(stale) > 100:
                report(Progress("Reading conversations", done, len(stale)))
            self.store(stem, found[stem])
        if not self.identity:
            self._run("INSERT OR IGNORE INTO facts VALUES ('dialogue', ?)", [os.urandom(8).hex()])

    def store(self, stem: str, paths: list[Path]) -> None:
        with self._catalog.transaction():
            self._store(stem, paths)

    def conversations(self) -> list[Conversation]:
        """The most recent first."""
        rows = self._run(
            "SELECT name, messages, first, last, title FROM conversations WHERE messages ORDER BY last DESC, name"
        )
        return [Conversation(*row) for row in rows]

    def speakers(self) -> list[str]:
        return [name for (name,) in self._run("SELECT DISTINCT value FROM conversations, json_each(speakers)")]

    def holder_of(self, uuid: str) -> str | None:
        """The conversation that has a message with this id."""
        query = "SELECT name FROM uuids JOIN conversations USING (stem) WHERE uuid = ?"
        return next((name for (name,) in self._run(query, [uuid])), None)

    def problems(self) -> list[Problem]:
        return [
            problem
            for (stored,) in self._run("SELECT problems FROM conversations")
            for problem in stored_problems.load(stored)
        ]

    def pending(self) -> int:
        return int(self._run("SELECT total(messages) FROM segments WHERE indexed IS NOT revision").fetchone()[0])

    def sequence(self) -> int:
        return int(self._run("SELECT coalesce(max(sequence), 0) FROM segments").fetchone()[0])

    def changes(self, since: int) -> tuple[dict[str, Entry | None], int]:
        rows = self._run(
            "SELECT path, note, sequence FROM segments WHERE sequence > ? ORDER BY path", [since]
        ).fetchall()
        changed = {path: Entry(path, Note(**json.loads(note))) if note else None for path, note, _ in rows}
        return changed, max((row[2] for row in rows), default=since)

    def mark_indexed(self, revisions: Iterable[tuple[str, str | None]]) -> None:
        with self._catalog.transaction():
            self._catalog.database.executemany("UPDATE segments SET indexed = ?2 WHERE path = ?1", revisions)

    def messages(self, entry: Entry) -> list[Message]:
        stem, _, number = entry.path.partition("#")
        if self._last_read[0] != stem:
            if stem not in self._listing:
                self._listing = dialogue.listing(self.workspace, None if self._last_read[0] else [stem])
            self._last_read = (stem, dialogue.read(self.workspace, stem, self._listing.get(stem, [])).messages)
        return self._last_read[1][int(number) * _MESSAGES :][:_MESSAGES]

    def _store(self, stem: str, paths: list[Path]) -> None:
        # The stamp comes first, so that an append during the read is seen the next time.
        stamp, transcript = _stamp(paths), dialogue.read(self.workspace, stem, paths)
        messages, sequence = transcript.messages, self.sequence() + 1
        for table in ("conversations", "uuids"):
            self._run(f"DELETE FROM {table} WHERE stem = ?", [stem])
        if paths:
            name, first, last = (
                (messages[0].conversation, messages[0].at, messages[-1].at) if messages else ("", "", "")
            )
            title, speakers = "".join(map(_title, messages[:1])), json.dumps(sorted({m.speaker for m in messages}))
            problems = stored_problems.dump(transcript.problems[:10])
            self._run(
                "INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (stem, stamp, name, len(messages), first, last, title, speakers, problems),
            )
        uuids = ((message.message_id, stem) for message in messages if dialogue.is_uuid(message.message_id))
        self._catalog.database.executemany("INSERT INTO uuids VALUES (?, ?)", uuids)
        old = dict(self._run("SELECT path, revision FROM segments WHERE stem = ? AND note IS NOT NULL", [stem]))
        for start in range(0, len(messages), _MESSAGES):
            part = messages[start : start + _MESSAGES]
            note = self._as_note(f"{stem}#{start // _MESSAGES}", part)
            if old.pop(note.id, None) != note.revision:
                row = (note.id, stem, sequence, note.revision, len(part), json.dumps(vars(note)))
                self._run("REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, NULL)", row)
        for path in old:
            self._run("REPLACE INTO segments VALUES (?, ?, ?, NULL, 0, NULL, NULL)", (path, stem, sequence))

    def _as_note(self, name: str, messages: list[Message]) -> Note:
        first, last = messages[0], messages[-1]
        revision = short_hash(json.dumps([[m.id, m.speaker, m.at, m.text, m.path] for m in messages]), 16)
        known = {"title": first.conversation, "type": "message", "created": first.at, "updated": last.at}
        return notefile.note_of(known, name, self.workspace.name, first.path, revision)


def _stamp(paths: list[Path]) -> str:
    return " ".join(f"{path.name}:{scan.stamp_of(path)}" for path in paths)


def _title(first: Message) -> str:
    return naming.shorten(" ".join(encoding.clean(str(first.metadata.get("title") or first.text[:500])).split()), 80)
