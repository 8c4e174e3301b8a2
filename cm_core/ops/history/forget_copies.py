"""Finds the other places that hold the text of a note or a message."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.config import spellings
from cm_core.model import relations, vocab
from cm_core.model.note import Note
from cm_core.model.results.history import Copy
from cm_core.ops.conversations.step_checks import texts_of
from cm_core.ops.reader import Reader
from cm_core.store import dialogue, files, scan, steps
from cm_core.store.backup.ownership import doubtful_backups, known_backups
from cm_core.store.git import log
from cm_core.store.history import lineage
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.versions import Version
from cm_core.store.local import working_memory_file
from cm_core.store.workspace import Workspace
from cm_core.text import encoding
from cm_core.text.privacy import secrets
from cm_core.text.privacy.text_traces import Match, Traces

# The values of `Copy.kind` that code tests for. `LABELS` is a file of the evaluation.
LABELS = "labels"
FILE = "file"
MESSAGE = "message"
STEP = "step"
BACKUP = "backup"
CHECKPOINT = "checkpoint"
WORKING_MEMORY = "working memory"
EARLIER_VERSION = "earlier version"
DELETED_NOTE = "deleted note"

_JSON_FILES = (".json", ".jsonl", ".canvas")
_TEXT_FILES = (*_JSON_FILES, ".md", ".markdown", ".txt", ".base", ".csv", ".html", ".bak", ".orig", "~")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_NOT_SEARCHED = (".git", ".vault.git", ".cm", ".obsidian")
_SHORT_HASH_CHARACTERS = 10


@dataclass
class Places:
    """The places that have a text, by their id or path.

    Copies repeat most of the text, or were made from it. Mentions hold only a part of it, or much else too.
    """

    copies: dict[str, Copy] = field(default_factory=dict)
    mentions: dict[str, Copy] = field(default_factory=dict)

    def add(self, copy: Copy, *, is_copy: bool) -> None:
        """Adds a place as a copy or as a mention, unless it is listed already."""
        name = name_of(copy)
        if name in self.copies or name in self.mentions:
            return
        if is_copy:
            self.copies[name] = copy
        else:
            self.mentions[name] = copy


def name_of(copy: Copy) -> str:
    return copy.id or copy.path


def find(reader: Reader, traces: Traces, erased_ids: set[str], plans: list[ErasurePlan]) -> Places:
    """The places that have the text of `traces`, apart from those that are erased anyway by their id or the plans."""
    erased_files = set()
    for plan in plans:
        for path in plan.erased_files():
            erased_files.add(str(reader.workspace.locate(path)))
    search = _Search(reader, traces, erased_ids, erased_files)
    search.in_derived_notes()
    search.in_notes()
    search.in_other_files()
    for plan in plans:
        search.in_earlier_versions(plan)
        search.in_commit_messages(plan)
    search.in_messages()
    search.in_steps()
    search.in_working_memory()
    return search.places


def of_note(note: Note, kind: str, match: Match | None = None) -> Copy:
    """A note as an entry of the preview. A checkpoint has a kind of its own, however it was found."""
    if note.type == CHECKPOINT:
        kind = CHECKPOINT
    return Copy(kind=kind, id=note.id, path=note.path, title=note.title, passage=_passage(match))


def backups(workspace: Workspace, since: float, until: float) -> Places:
    """The backups that were made in that time. One that may be another machine's is only a mention, and so stays."""
    places = Places()
    ours = known_backups(workspace)
    doubtful = doubtful_backups(workspace)
    for file in ours + doubtful:
        if since <= file.stat().st_mtime < until:
            places.add(Copy(kind=BACKUP, id=None, path=str(file), title=file.name), is_copy=file in ours)
    return places


class _Search:
    """Looks for one text in each kind of place, and collects what it finds in `places`."""

    def __init__(self, reader: Reader, traces: Traces, erased_ids: set[str], erased_files: set[str]) -> None:
        self.places = Places()
        self._reader = reader
        self._workspace = reader.workspace
        self._traces = traces
        self._erased_ids = erased_ids
        self._erased_files = erased_files

    def in_derived_notes(self) -> None:
        """Adds the notes that were derived from an erased one, whether or not they repeat its words."""
        marks = [f"source:{source_id}" for source_id in self._erased_ids]
        for note in self._reader.marked(*marks):
            if note.derived and note.id not in self._erased_ids:
                match = self._traces.match(_text_of(Path(note.path)))
                self.places.add(of_note(note, "derived note", match), is_copy=True)

    def in_notes(self) -> None:
        for note in self._reader.notes():
            if note.id in self._erased_ids or note.path in self._erased_files:
                continue
            if match := self._traces.match(_text_of(Path(note.path))):
                file = self._reader.file(note)
                self._add_note(note, "note", match, file.body if file else "")

    def in_other_files(self) -> None:
        for file in _other_files(self._reader):
            if str(file) in self._erased_files or self._holds_erased_relations(self._workspace.relative(file)):
                continue
            if match := self._traces.match(_text_of(file)):
                self._add_file(file, match, is_from_history=False)

    def in_earlier_versions(self, plan: ErasurePlan) -> None:
        graph = plan.graph
        searched = []
        for version in graph.versions:
            if version not in plan.erased and not graph.is_live(version) and _is_text_file(version.path):
                searched.append(version)
        # A note is listed once, however many of its versions have the text.
        of_listed_notes: set[Version] = set()
        for version, data in graph.contents(searched):
            if version in of_listed_notes:
                continue
            path = graph.path_of(version)
            match = self._traces.match(_text_in(path, data))
            if match is None:
                continue
            if scan.is_note(path) and not scan.is_hidden(path):
                note_lineage = Lineage.around(graph, version)
                of_listed_notes |= note_lineage.versions
                self._add_note_from_history(note_lineage, match)
            elif not self._holds_erased_relations(path):
                self._add_file(self._workspace.locate(path), match, is_from_history=True)

    def in_commit_messages(self, plan: ErasurePlan) -> None:
        """Searches the messages that people wrote, but for those of the note's own commits, which are rewritten."""
        repository = plan.graph.repository
        rewritten = plan.commits_touching_erased()
        hashes = []
        for commit in plan.graph.commits.values():
            if commit.is_by_a_person and commit not in rewritten:
                hashes.append(commit.hash)
        for commit_hash, message in log.messages(repository, hashes).items():
            if match := self._traces.match(message):
                path = f"{repository.folder}#{commit_hash[:_SHORT_HASH_CHARACTERS]}"
                self.places.add(Copy(kind="commit message", id=None, path=path, passage=_passage(match)), is_copy=False)

    def in_messages(self) -> None:
        for stem, paths in dialogue.listing(self._workspace).items():
            for message in dialogue.read(self._workspace, stem, paths).messages:
                if message.id in self._erased_ids:
                    continue
                if match := self._traces.match(message.text):
                    title = f"{message.speaker} in {message.conversation}"
                    copy = Copy(kind=MESSAGE, id=message.id, path=message.path, title=title, passage=_passage(match))
                    self.places.add(copy, is_copy=match.has_most_of_it)

    def in_steps(self) -> None:
        for stem, paths in steps.listing(self._workspace).items():
            for stored in steps.read_stored(self._workspace, stem, paths):
                if stored.conversation in self._erased_ids or stored.id in self._erased_ids:
                    continue
                if match := self._traces.match(texts_of(stored.step)):
                    title = f"{stored.step.kind} in {stored.conversation}"
                    copy = Copy(kind=STEP, id=stored.id, path=stored.path, title=title, passage=_passage(match))
                    self.places.add(copy, is_copy=match.has_most_of_it)

    def in_working_memory(self) -> None:
        for item in working_memory_file.load(self._workspace):
            if match := self._traces.match(item.content):
                path = str(working_memory_file.location(self._workspace))
                copy = Copy(kind=WORKING_MEMORY, id=item.id, path=path, passage=_passage(match))
                self.places.add(copy, is_copy=match.has_most_of_it)

    def _add_note(self, note: Note, kind: str, in_file: Match, body: str) -> None:
        # The header must not count as other text, beside the one that is searched for.
        in_body = self._traces.match(body) or in_file
        repeats_it = in_file.has_most_of_it and in_body.has_little_else
        # A deleted note may have been merged into the one that is forgotten.
        is_part_of_it = kind == DELETED_NOTE and in_body.has_nothing_else
        self.places.add(of_note(note, kind, in_body), is_copy=note.type == CHECKPOINT or repeats_it or is_part_of_it)

    def _add_note_from_history(self, note_lineage: Lineage, match: Match) -> None:
        """Adds a note that had the text in an earlier version. It can be a copy only if it was deleted with it."""
        graph = note_lineage.graph
        if graph.is_live(note_lineage.latest):
            note = self._reader.at(graph.path_of(note_lineage.latest)) or graph.note(note_lineage.latest).note
            self.places.add(of_note(note, EARLIER_VERSION, match), is_copy=False)
            return
        last_version = note_lineage.last
        last = graph.note(last_version, lineage.id_of_deleted(graph, last_version))
        if in_last_version := self._traces.match(last.text):
            self._add_note(last.note, DELETED_NOTE, in_last_version, last.body)
        else:
            self.places.add(of_note(last.note, DELETED_NOTE, match), is_copy=False)

    def _add_file(self, file: Path, match: Match, *, is_from_history: bool) -> None:
        path = self._workspace.relative(file)
        if path.startswith("eval/"):
            kind = LABELS
            is_copy = True
        elif is_from_history and os.path.lexists(file):
            kind = EARLIER_VERSION
            is_copy = False
        else:
            kind = FILE
            is_copy = match.has_most_of_it and match.has_little_else and not relations.source_of(path)
        copy = Copy(kind=kind, id=None, path=str(file), title=file.name, passage=_passage(match))
        self.places.add(copy, is_copy=is_copy)

    def _holds_erased_relations(self, path: str) -> bool:
        """Whether this is the file with the relations of an erased note, which is erased with it."""
        return relations.source_of(path) in self._erased_ids


def _other_files(reader: Reader) -> Iterator[Path]:
    """The text files that are not notes, such as Obsidian's trash, a canvas, or what `.cmignore` hides."""
    workspace = reader.workspace
    note_paths = {note.path for note in reader.notes()}
    for root in workspace.roots().values():
        for folder, subfolders, names in os.walk(root):
            if Path(folder) == dialogue.root(workspace):
                # The transcripts are searched line by line.
                subfolders.clear()
            else:
                subfolders[:] = sorted(name for name in subfolders if name not in _NOT_SEARCHED)
            for name in sorted(names):
                if not _is_text_file(name):
                    continue
                file = root / spellings.preferred(root, os.path.relpath(f"{folder}/{name}", root))
                if str(file) not in note_paths and scan.stamp_of(file) and file.stat().st_size <= vocab.MAX_NOTE_BYTES:
                    yield file


def _is_text_file(name: str) -> bool:
    return name.lower().endswith(_TEXT_FILES)


def _text_of(file: Path) -> str:
    return _text_in(file.name, files.read(file) or b"")


def _text_in(name: str, data: bytes) -> str:
    """The text in a file. Of JSON that is its strings, unescaped, so that quotes and line breaks match."""
    text = encoding.text_of(data)
    if name.lower().endswith(_JSON_FILES):
        with suppress(ValueError):
            return "\n".join(json.loads(string) for string in _JSON_STRING.findall(text))
    return text


def _passage(match: Match | None) -> str:
    """The matching text as the preview shows it, with secrets masked."""
    if match is None:
        return ""
    masked, _ = secrets.mask(encoding.clean(match.passage))
    return masked
