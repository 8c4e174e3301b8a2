"""Finds the other places that hold the text of a note or a message."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.model import relations, vocab
from cm_core.model.note import Note
from cm_core.model.results.history import Copy
from cm_core.ops.reader import Reader
from cm_core.store import dialogue, files, scan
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

LABELS, FILE, MESSAGE, BACKUP, CHECKPOINT = "labels", "file", "message", "backup", "checkpoint"
WORKING_MEMORY, EARLIER_VERSION, DELETED_NOTE = "working memory", "earlier version", "deleted note"

_JSON_FILES = (".json", ".jsonl", ".canvas")
_TEXT_FILES = (*_JSON_FILES, ".md", ".markdown", ".txt", ".base", ".csv", ".html", ".bak", ".orig", "~")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_NOT_SEARCHED = (".git", ".vault.git", ".cm", ".obsidian")


@dataclass
class Places:
    """Copies repeat most of the text, or were made from it. Mentions hold a part, or much else."""

    copies: dict[str, Copy] = field(default_factory=dict)
    mentions: dict[str, Copy] = field(default_factory=dict)

    def add(self, copy: Copy, *, is_copy: bool) -> None:
        """The first word on a place counts."""
        name = copy.id or copy.path
        if name not in self.copies and name not in self.mentions:
            (self.copies if is_copy else self.mentions)[name] = copy


def find(reader: Reader, traces: Traces, ids: set[str], going: list[ErasurePlan]) -> Places:
    """`ids` and `going` are what is erased anyway."""
    workspace, found = reader.workspace, Places()
    erased = {str(workspace.locate(path)) for each in going for path in each.files(each.erased)}
    for note in reader.marked(*(f"source:{each}" for each in ids)):
        if note.derived and note.id not in ids:
            match = traces.match(_text_of(Path(note.path)))
            found.add(of_note(note, "derived note", match), is_copy=True)
    for note in (each for each in reader.notes() if each.id not in ids and each.path not in erased):
        if match := traces.match(_text_of(Path(note.path))):
            _add_note(found, note, "note", traces, match, _body_of(reader, note))
    for file in _other_files(reader):
        if str(file) not in erased and not _is_dealt_with(workspace.relative(file), ids):
            _add_file(found, workspace, file, traces.match(_text_of(file)))
    for each in going:
        _add_from_history(found, reader, traces, ids, each)
        _add_commit_messages(found, traces, each)
    _add_dialogue(found, workspace, traces, ids)
    return found


def of_note(note: Note, kind: str, match: Match | None = None) -> Copy:
    kind = CHECKPOINT if note.type == CHECKPOINT else kind
    return Copy(kind=kind, id=note.id, path=note.path, title=note.title, passage=_passage(match))


def backups(workspace: Workspace, since: float, until: float) -> Places:
    """One that may be another machine's is never deleted."""
    found = Places()
    for made, is_ours in ((known_backups(workspace), True), (doubtful_backups(workspace), False)):
        for file in (each for each in made if since <= each.stat().st_mtime < until):
            found.add(Copy(kind=BACKUP, id=None, path=str(file), title=file.name), is_copy=is_ours)
    return found


def _add_note(found: Places, note: Note, kind: str, traces: Traces, match: Match, body: str) -> None:
    """`match` is that of the whole file. Its header must not count as text of its own."""
    in_body = traces.match(body) or match
    is_copy = note.type == CHECKPOINT or (match.has_most_of_it and in_body.has_little_else)
    # A deleted note may have been merged into this one.
    found.add(of_note(note, kind, in_body), is_copy=is_copy or (kind == DELETED_NOTE and in_body.has_nothing_else))


def _add_file(found: Places, workspace: Workspace, file: Path, match: Match | None, *, is_live: bool = True) -> None:
    if match is None:
        return
    path = workspace.relative(file)
    is_labels = path.startswith("eval/")
    is_copy = match.has_most_of_it and match.has_little_else and not relations.source_of(path)
    kind = LABELS if is_labels else FILE if is_live or not os.path.lexists(file) else EARLIER_VERSION
    copy = Copy(kind=kind, id=None, path=str(file), title=file.name, passage=_passage(match))
    found.add(copy, is_copy=is_labels or (is_copy and kind == FILE))


def _add_from_history(found: Places, reader: Reader, traces: Traces, ids: set[str], going: ErasurePlan) -> None:
    graph = going.graph
    others = [each for each in graph.versions if each not in going.erased and not graph.is_live(each)]
    searched = (each for each in others if each.path.lower().endswith(_TEXT_FILES))
    seen: set[Version] = set()
    for version, data in graph.contents(searched):
        path = graph.path_of(version)
        match = None if version in seen else traces.match(_text_in(path, data))
        if match and scan.is_note(path) and not scan.is_hidden(path):
            whole = Lineage.around(graph, version)
            seen |= whole.versions
            _add_past_note(found, reader, traces, whole, match)
        elif not _is_dealt_with(path, ids):
            _add_file(found, reader.workspace, reader.workspace.locate(path), match, is_live=False)


def _add_past_note(found: Places, reader: Reader, traces: Traces, whole: Lineage, match: Match) -> None:
    graph = whole.graph
    if graph.is_live(whole.latest):
        note = reader.at(graph.path_of(whole.latest)) or graph.note(whole.latest).note
        found.add(of_note(note, EARLIER_VERSION, match), is_copy=False)
        return
    last = graph.note(whole.last, lineage.name_of(graph, whole.last))
    if as_it_ended := traces.match(last.text):
        _add_note(found, last.note, DELETED_NOTE, traces, as_it_ended, last.body)
    else:
        found.add(of_note(last.note, DELETED_NOTE, match), is_copy=False)


def _add_commit_messages(found: Places, traces: Traces, going: ErasurePlan) -> None:
    """Those of the commits that touched the note lose its sentences."""
    repository = going.graph.repository
    touching = {step for version in going.erased for step in version.touching_commits}
    others = [step.name for step in going.graph.commits.values() if step.is_by_a_person and step not in touching]
    for commit, message in log.messages(repository, others).items():
        if match := traces.match(message):
            place = f"{repository.folder}#{commit[:10]}"
            found.add(Copy(kind="commit message", id=None, path=place, passage=_passage(match)), is_copy=False)


def _add_dialogue(found: Places, workspace: Workspace, traces: Traces, ids: set[str]) -> None:
    for stem, paths in dialogue.listing(workspace).items():
        for said in dialogue.read(workspace, stem, paths).messages:
            if said.id not in ids and (match := traces.match(said.text)):
                title = f"{said.speaker} in {said.conversation}"
                copy = Copy(kind=MESSAGE, id=said.id, path=said.path, title=title, passage=_passage(match))
                found.add(copy, is_copy=match.has_most_of_it)
    for item in working_memory_file.load(workspace):
        if match := traces.match(item.content):
            copy = Copy(
                kind=WORKING_MEMORY,
                id=item.id,
                path=str(working_memory_file.location(workspace)),
                passage=_passage(match),
            )
            found.add(copy, is_copy=match.has_most_of_it)


def _other_files(reader: Reader) -> Iterator[Path]:
    """Such as Obsidian's trash, a canvas, or what `.cmignore` hides."""
    workspace, notes = reader.workspace, {note.path for note in reader.notes()}
    for root in workspace.roots().values():
        for folder, inner, names in os.walk(root):
            inner[:] = sorted(name for name in inner if name not in _NOT_SEARCHED)
            if Path(folder) == dialogue.root(workspace):
                inner[:] = []
            for file in (Path(folder, name) for name in sorted(names) if name.lower().endswith(_TEXT_FILES)):
                if str(file) not in notes and scan.stamp_of(file) and file.stat().st_size <= vocab.MAX_NOTE_BYTES:
                    yield file


def _is_dealt_with(path: str, ids: set[str]) -> bool:
    return relations.source_of(path) in ids


def _text_of(file: Path) -> str:
    return _text_in(file.name, files.read(file) or b"")


def _text_in(name: str, data: bytes) -> str:
    """Of JSON, its strings, in which quotes and line breaks are escaped."""
    text = encoding.text_of(data)
    with suppress(ValueError):
        if name.lower().endswith(_JSON_FILES):
            return "\n".join(map(json.loads, _JSON_STRING.findall(text)))
    return text


def _body_of(reader: Reader, note: Note) -> str:
    file = reader.file(note)
    return file.body if file else ""


def _passage(match: Match | None) -> str:
    return secrets.mask(encoding.clean(match.passage))[0] if match else ""
