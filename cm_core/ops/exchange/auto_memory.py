"""Keeps a note for each file of Claude Code's auto memory, once that has been imported. It never writes to the files.

A note's header says on which machine its file lies (`followed_on`), and only that machine changes or removes it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.formats.histories import auto_memory
from cm_core.formats.histories.auto_memory import Part
from cm_core.model.errors import BadInput, reason
from cm_core.model.hook_names import CLAUDE_CODE
from cm_core.model.results.exchange import Ingested
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import generated_notes
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.notes.drafts import Draft
from cm_core.store import note_ids
from cm_core.store.change import Change
from cm_core.store.local import capture_switch, machine_name
from cm_core.store.local.capture_switch import Pause
from cm_core.store.local.work import followed_memory
from cm_core.store.local.work.followed_memory import FollowedFile, FollowedFolder
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import encoding
from cm_core.text.markdown import header
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private

_ID_PREFIX = "auto"
_TAG = "auto-memory"
_MOST_FILE_BYTES = 1_000_000
# A file's time is coarse, and can be this many seconds behind the clock.
_CLOCK_TICK_SECONDS = 0.01
_PRIVACY_MARK = re.compile(r"(?i)</?private\b[^>]*>|^private:.*")


@dataclass(frozen=True)
class Followed:
    written: Ingested
    unchanged_files: int = 0
    off_the_record_files: int = 0


@dataclass(frozen=True)
class _File:
    """A file of a followed folder, as it is now."""

    path: Path
    # Its path within the folder.
    name: str
    status: os.stat_result

    @property
    def stamp(self) -> str:
        return f"{self.status.st_size} {self.status.st_mtime_ns} {self.status.st_ino}"


def follow(caller: Caller, project_memory: Path | None = None) -> Ingested | None:
    """Updates the notes of the files that the workspace follows. An unchanged file is not opened.

    `project_memory` is followed too from now on, such as the folder of another clone.
    """
    workspace = caller.workspace()
    if not followed_memory.is_following(workspace):
        return None
    with followed_memory.lock(workspace):
        folders = followed_memory.load(workspace)
        is_new_folder = project_memory is not None and str(project_memory) not in folders
        if is_new_folder:
            folders[str(project_memory)] = FollowedFolder()
        changed_paths = [path for path, folder in folders.items() if _has_changed(Path(path), folder)]
        if not changed_paths:
            if is_new_folder:
                followed_memory.save(workspace, folders)
            return None
        update = _Update(caller, Run(workspace, Draft(caller.today), dry_run=False))
        update.write({path: folders[path] for path in changed_paths})
        followed_memory.save(workspace, folders)
        return update.run.result()


def start_following(
    caller: Caller, sharers_by_folder: Mapping[Path, Sequence[str]], draft: Draft, *, overwrite: bool, dry_run: bool
) -> Followed:
    """Imports the folders, and follows them from now on. Each comes with the other workspaces that write to it.

    Unlike `follow`, this reads every file, so a note that has been deleted is made anew.
    """
    workspace = caller.workspace()
    update = _Update(caller, Run(workspace, draft, dry_run), reads_all=True, overwrite=overwrite)
    has_files = any(_files_in(path) for path in sharers_by_folder)
    if not has_files and not workspace.exists:
        return Followed(update.run.result())
    with followed_memory.lock(workspace):
        folders = followed_memory.load(workspace)
        for path, sharers in sharers_by_folder.items():
            folder = folders.setdefault(str(path), FollowedFolder())
            folder.shared_with = sorted({*folder.shared_with, *sharers} - {workspace.name})
        if has_files:
            update.write({str(path): folders[str(path)] for path in sharers_by_folder})
        if not dry_run:
            followed_memory.save(workspace, folders)
    return Followed(update.run.result(), update.unchanged_files, update.off_the_record_files)


def has_something_new(workspace: Workspace, folder: Path, pauses: Sequence[Pause]) -> bool:
    """Whether an import of this folder would bring a note."""
    for file in _files_in(folder) or []:
        ids = [_base_id(file), *_ids_from_plain_import(workspace, file)]
        if _falls_in(file, pauses) or any(workspace.has_forgotten(note_id) for note_id in ids):
            continue
        with suppress(OSError, BadInput):
            if not all(part.is_empty for part in auto_memory.parts_of(file.name, _text_of(file))):
                return True
    return False


class _Update:
    """Writes what has changed in some folders as one commit, and updates their records."""

    def __init__(self, caller: Caller, run: Run, *, reads_all: bool = False, overwrite: bool = False) -> None:
        # A note with private text follows its file too. Nothing that is read here is shown.
        self._caller = caller.as_owner()
        self.run = run
        self._reads_all = reads_all
        self._overwrite = overwrite
        self._machine = machine_name.name(caller.home)
        self.unchanged_files = 0
        self.off_the_record_files = 0

    def write(self, folders: Mapping[str, FollowedFolder]) -> None:
        with self.run.changing(self._caller) as change:
            for path, folder in folders.items():
                self._update_folder(change, Path(path), folder)
            change.message = "Follow the auto memory"

    def _update_folder(self, change: Change, path: Path, folder: FollowedFolder) -> None:
        files = _files_in(path)
        if files is None:
            # Its drive may not be mounted, or the workspace may have been copied from another machine.
            return
        pauses = capture_switch.pauses(self.run.workspace)
        for name in folder.shared_with:
            pauses += capture_switch.pauses(Workspace.open(self._caller.home, name))
        files_by_key = {short_hash(file.name): file for file in files}
        vanished = [folder.files.pop(key) for key in folder.files.keys() - files_by_key.keys()]
        for key, file in files_by_key.items():
            record = folder.files.get(key)
            if record and record.stamp == file.stamp and not self._reads_all:
                continue
            record = record or _take_renamed(file, vanished)
            try:
                folder.files[key] = self._update_file(change, file, record, pauses)
            except (OSError, BadInput) as error:
                self.run.skip(file.path, f"It cannot be read: {reason(error)}.")
                # It is tried again when it has changed.
                folder.files[key] = replace(record or FollowedFile("", _base_id(file)), stamp=file.stamp)
        for record in vanished:
            for note_id in _ids_of_parts(record.id):
                self._remove(change, note_id)

    def _update_file(
        self, change: Change, file: _File, record: FollowedFile | None, pauses: Sequence[Pause]
    ) -> FollowedFile:
        text = _text_of(file)
        if record is None:
            record = FollowedFile("", self._choose_id(change, file, text))
        hashes = [short_hash(line.strip()) for line in text.split("\n")]
        withheld = set(record.withheld_lines)
        if _falls_in(file, pauses):
            self.off_the_record_files += 1
            # These lines stay out when the file is changed again later.
            withheld |= set(hashes) - set(record.lines)
        else:
            self._write_parts(change, file, record.id, _without_lines(text, withheld))
        return FollowedFile(file.stamp, record.id, hashes, sorted(withheld))

    def _write_parts(self, change: Change, file: _File, first_id: str, text: str) -> None:
        ids = _ids_of_parts(first_id)
        # Text moves from one part to the other, so one that has been forgotten keeps both out.
        if any(change.workspace.has_forgotten(note_id) for note_id in ids):
            self.unchanged_files += 1
            return
        reported_before = self.run.count_reported()
        # The whole file is masked before it is cut, so that no secret is cut in two.
        parts = auto_memory.parts_of(file.name, self.run.draft.long_text(text))
        for note_id, part in zip(ids, parts, strict=False):
            if part.is_empty:
                self._remove(change, note_id)
            else:
                self._put(change, file, note_id, part)
        if self.run.count_reported() == reported_before and not all(part.is_empty for part in parts):
            self.unchanged_files += 1

    def _put(self, change: Change, file: _File, note_id: str, part: Part) -> None:
        old = generated_notes.load(change, note_id)
        if old and self._is_another_machines(old):
            if old.body.strip() == part.text:
                return
            # Both machines have a file of this name, and they have come to differ.
            note_id = self._id_on_this_machine(note_id)
            old = generated_notes.load(change, note_id)
        if old and self._overwrite:
            generated_notes.adopt(change, old)
        values: dict[str, Value] = {
            "title": "Auto memory" if has_private(part.title) else part.title,
            "type": part.type,
            "tags": [_TAG],
            "private": part.is_private,
            "source": self.run.draft.text(str(file.path)),
            "source_date": date.fromtimestamp(file.status.st_mtime).isoformat(),
            "temporal_confidence": "inferred",
            "followed_on": self._machine,
            "loaded_by": [CLAUDE_CODE] if part.is_always_loaded else None,
        }
        self.run.put(change, note_id, values, self.run.draft.body(part.text))

    def _remove(self, change: Change, note_id: str) -> None:
        for candidate in (note_id, self._id_on_this_machine(note_id)):
            old = generated_notes.load(change, candidate)
            if old and old.header.values.get("followed_on") == self._machine:
                self.run.remove(change, old)

    def _choose_id(self, change: Change, file: _File, text: str) -> str:
        """Takes over the note that a plain import once made of this file, if it still has the file's text."""
        body = self.run.draft.long_text(text[header.read(text).body :]).strip()
        for note_id in _ids_from_plain_import(change.workspace, file):
            if change.workspace.has_forgotten(note_id):
                return note_id
            old = generated_notes.load(change, note_id)
            if old and generated_notes.is_generated(old):
                return note_id
            if old and old.body.strip() == body:
                generated_notes.adopt(change, old)
                return note_id
        return _base_id(file)

    def _is_another_machines(self, note: NoteFile) -> bool:
        return note.header.values.get("followed_on") not in (None, self._machine)

    def _id_on_this_machine(self, note_id: str) -> str:
        return note_ids.stable_id(_ID_PREFIX, note_id, self._machine)


def _files_in(folder: Path) -> list[_File] | None:
    """Returns None if the folder is missing or cannot be listed, which is not the same as having no files."""
    if not os.path.isdir(folder) or not os.access(folder, os.R_OK | os.X_OK):
        return None
    files = []
    for name, path in auto_memory.files_in(folder).items():
        with suppress(FileNotFoundError):
            files.append(_File(path, name, path.stat()))
    return files


def _has_changed(path: Path, folder: FollowedFolder) -> bool:
    files = _files_in(path)
    if files is None:
        return False
    recorded_stamps = {key: record.stamp for key, record in folder.files.items()}
    return {short_hash(file.name): file.stamp for file in files} != recorded_stamps


def _take_renamed(file: _File, vanished: list[FollowedFile]) -> FollowedFile | None:
    """If the file is one of those that have vanished, under a new name, takes its record from that list."""
    for record in vanished:
        if record.stamp == file.stamp:
            vanished.remove(record)
            return record
    return None


def _text_of(file: _File) -> str:
    if file.status.st_size > _MOST_FILE_BYTES:
        raise BadInput("it is larger than 1 MB. cm ingest reads it")
    return encoding.clean(encoding.text_of(file.path.read_bytes()))


def _falls_in(file: _File, pauses: Sequence[Pause]) -> bool:
    written = file.status.st_mtime
    return any(pause.overlaps(written, written + _CLOCK_TICK_SECONDS) for pause in pauses)


def _without_lines(text: str, withheld_hashes: set[str]) -> str:
    """What makes other text private stays, and so does a line without a word, such as the end of a header."""
    kept = []
    for line in text.split("\n"):
        has_word = any(character.isalnum() for character in line)
        if not has_word or short_hash(line.strip()) not in withheld_hashes:
            kept.append(line)
        elif "private" in line.lower():
            kept += _PRIVACY_MARK.findall(line)
    return "\n".join(kept)


def _base_id(file: _File) -> str:
    return note_ids.stable_id(_ID_PREFIX, ascii(str(file.path)))


def _ids_of_parts(first_id: str) -> list[str]:
    return [first_id, note_ids.stable_id(_ID_PREFIX, first_id, "continued")]


def _ids_from_plain_import(workspace: Workspace, file: _File) -> list[str]:
    """The ids that version 0.1.0 gave the file's note. They depend on which folder above it was imported."""
    if not workspace.exists:
        return []
    within_projects = encoding.clean("/".join(file.path.parts[-3:]))
    paths = [within_projects.lstrip("-"), within_projects, f"projects/{within_projects}"]
    paths.append(f"claude/projects/{within_projects}")
    folder = workspace.notes_folder.rstrip("/")
    return [next(note_ids.ids_from_path(workspace, f"{folder}/{path}")) for path in paths]
