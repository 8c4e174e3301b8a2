"""Chooses which of a client's conversations and memory folders an import takes, and the workspace for each."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.formats.histories.history import History, MemoryFolder, Transcript
from cm_core.model.errors import BadInput, reason
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Skipped
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.exchange.history_workspaces import Origin, Origins
from cm_core.store.local import bindings
from cm_core.store.local.bindings import Binding

_NO_PROJECT = "Nothing says which project it belongs to. To choose, run: cm import {path} -w WORKSPACE"


@dataclass
class Destination:
    """What goes into one workspace. Each item comes with the workspaces whose pauses apply to it."""

    binding: Binding
    transcripts: list[tuple[Transcript, tuple[str, ...]]] = field(default_factory=list)
    memory_folders: dict[Path, list[str]] = field(default_factory=dict)
    vanished_folder: Path | None = None


@dataclass
class Plan:
    destinations: dict[str, Destination] = field(default_factory=dict)
    forgotten_conversations: int = 0
    skipped: list[Skipped] = field(default_factory=list)


class Planner:
    """Without `within`, the caller's project is taken, or with `all_projects` every one.

    `within` is a folder of the client's that the user has named. A workspace that the caller has named then takes all
    that lies there. Otherwise it takes only the caller's project, as it would in a hook.
    """

    def __init__(self, caller: Caller, history: History, *, within: Path | None, all_projects: bool) -> None:
        self._caller = caller
        self._history = history
        self._within = within
        self._all_projects = all_projects
        self._here = caller.workspace().binding
        self._is_named = caller.name is not None or bool(os.environ.get("CM_WORKSPACE"))
        self._project = bindings.for_folder(caller.home, caller.folder).name
        self._plan = Plan()
        self._unreadable: list[tuple[Path, str]] = []
        self._transcripts = self._describe_all()
        self._origins = Origins(caller.home, self._transcripts)
        folders = {transcript.folder for transcript in self._transcripts if transcript.folder}
        folder_workspaces = {self._origins.of_folder(folder).binding.name for folder in folders}
        if self._is_named and self._here.name in folder_workspaces - {GLOBAL}:
            # The named workspace has a project of its own, so that is the one that is meant.
            self._project = self._here.name

    def plan(self) -> Plan:
        for transcript in self._transcripts:
            self._add_transcript(transcript)
        memories = self._history.memory_folders(self._transcripts)
        if own_memory := self._history.memory_folder_of(self._caller.folder):
            memories.append(MemoryFolder(own_memory, self._caller.folder))
        for memory in memories:
            self._add_memory(memory, [other.project for other in memories if other.path == memory.path])
        self._report_unreadable()
        return self._plan

    def _describe_all(self) -> list[Transcript]:
        """Even for one project, since the client's names for its folders do not tell which transcripts are its."""
        transcripts = []
        files = list(self._history.files())
        for done, file in enumerate(files):
            self._caller.report(Progress("Finding conversations", done, len(files)))
            try:
                if transcript := self._history.describe(file):
                    transcripts.append(transcript)
            except (BadInput, OSError) as error:
                self._unreadable.append((file, f"It cannot be read: {reason(error)}."))
        return transcripts

    def _add_transcript(self, transcript: Transcript) -> None:
        if self._within and not transcript.path.is_relative_to(self._within):
            return
        origin = self._origins.of_conversation(transcript)
        destination = self._destination(transcript.path, transcript.folder, origin)
        if destination is None:
            return
        if self._origins.is_forgotten(transcript):
            self._plan.forgotten_conversations += 1
        else:
            destination.transcripts.append((transcript, origin.names if origin else ()))

    def _add_memory(self, memory: MemoryFolder, sharing_projects: list[Path | None]) -> None:
        if self._within and not memory.path.is_relative_to(self._within):
            return
        origin = self._origins.of_folder(memory.project) if memory.project else None
        is_empty = not any(memory.path.glob("*.md"))
        if origin is None and (is_empty or any(sharing_projects)):
            return
        binding = self._binding_for(memory.project, origin)
        # An empty one is followed for what is still to come, but is no reason to take a project.
        if is_empty and (binding is None or binding.name not in self._plan.destinations):
            return
        if destination := self._destination(memory.path, memory.project, origin):
            sharers = destination.memory_folders.setdefault(memory.path, [])
            for project in filter(None, sharing_projects):
                sharers += self._origins.of_folder(project).names

    def _destination(self, path: Path, folder: Path | None, origin: Origin | None) -> Destination | None:
        binding = self._binding_for(folder, origin)
        if binding is None:
            if origin is None and (self._all_projects or self._within):
                self._plan.skipped.append(
                    Skipped(path=str(path), reason=_NO_PROJECT.format(path=shlex.quote(str(path))))
                )
            return None
        destination = self._plan.destinations.setdefault(binding.name, Destination(binding))
        if origin and origin.binding == binding and origin.vanished_folder:
            destination.vanished_folder = origin.vanished_folder
        return destination

    def _binding_for(self, folder: Path | None, origin: Origin | None) -> Binding | None:
        """Returns the workspace into which something goes, or None if this import does not take it."""
        if self._within and self._is_named:
            return self._here
        if origin is None:
            is_one_project = self._within is not None and not self._history.root().is_relative_to(self._within)
            return self._here if is_one_project else None
        if self._is_of_this_project(folder, origin):
            return self._here if self._is_named else origin.binding
        return origin.binding if self._within or self._all_projects else None

    def _is_of_this_project(self, folder: Path | None, origin: Origin) -> bool:
        if self._project != GLOBAL:
            return self._project in origin.names
        # All folders outside repositories share `global`, and are not one project.
        is_outside_repositories = GLOBAL in origin.names
        return is_outside_repositories and folder is not None and folder.is_relative_to(self._caller.folder)

    def _report_unreadable(self) -> None:
        """A damaged file does not say where it began. So it is named if it lies among this project's files."""
        folders = {file.parent for file in self._history.files_near(self._caller.folder)} if self._unreadable else set()
        for destination in self._plan.destinations.values():
            folders.update(transcript.path.parent for transcript, _ in destination.transcripts)
        for file, why in self._unreadable:
            is_wanted = file.is_relative_to(self._within) if self._within else file.parent in folders
            if is_wanted or (self._all_projects and not self._within):
                self._plan.skipped.append(Skipped(path=str(file), reason=why))
