"""Works out which workspace a hook would have chosen for an earlier conversation."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cm_core.config.home import Home
from cm_core.formats.histories.history import Transcript
from cm_core.model.vocab import GLOBAL
from cm_core.store import dialogue, workspace
from cm_core.store.local import bindings, hook_state
from cm_core.store.local.bindings import Binding
from cm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Origin:
    """Where a folder's or a conversation's history belongs."""

    binding: Binding
    # Other workspaces in which it may have been said. Their pauses count too.
    other_names: tuple[str, ...] = ()
    # Set if that is a repository which no longer exists, and whose workspace is not known.
    vanished_folder: Path | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (self.binding.name, *self.other_names)


class Origins:
    """Finds the origins of one client's transcripts, and of the folders in which they began."""

    def __init__(self, home: Home, transcripts: list[Transcript]) -> None:
        self._home = home
        self._transcripts = transcripts
        self._by_folder: dict[Path, Origin] = {}
        self._former_repositories = {item.folder for item in transcripts if item.was_in_repository}

    def of_conversation(self, transcript: Transcript) -> Origin | None:
        """Where a hook has recorded or kept the conversation comes first, and then its folder.

        Returns None if the transcript names no folder, and nothing else tells either.
        """
        by_folder = self.of_folder(transcript.folder) if transcript.folder else None
        name = self._known_workspace(transcript, by_folder.binding.name if by_folder else "")
        if name is None:
            return by_folder
        if by_folder is None:
            return Origin(Binding(name))
        if by_folder.binding.name == name:
            return by_folder
        return Origin(Binding(name), by_folder.names)

    def of_folder(self, folder: Path) -> Origin:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def is_forgotten(self, transcript: Transcript) -> bool:
        """Whether any workspace has forgotten the conversation. The folder may have belonged to another one then."""
        return dialogue.tombstone(transcript.conversation) in self._tombstones

    def _find(self, folder: Path) -> Origin:
        # A subfolder or a worktree that has been removed is found by the folders above it.
        binding = bindings.for_folder(self._home, folder)
        if binding.name != GLOBAL or folder.exists():
            unlinked = bindings.before_linking(self._home, folder)
            return Origin(binding, (unlinked,) if unlinked and unlinked != binding.name else ())
        gone = [above for above in (folder, *folder.parents) if above in self._former_repositories]
        gone = [above for above in gone if not above.exists()]
        if not gone:
            return Origin(binding)
        return self._of_vanished_repository(gone[-1])

    def _of_vanished_repository(self, top: Path) -> Origin:
        """A workspace's name comes from the repository's remote, which is gone with the folder."""
        if main_checkout := self._checkouts_by_worktree.get(top):
            return self.of_folder(main_checkout)
        for transcript in self._transcripts:
            if transcript.folder and transcript.folder.is_relative_to(top):
                known_name = self._known_workspace(transcript)
                if known_name and known_name != bindings.name_without_remote(top):
                    return Origin(Binding(known_name), self._namesakes_of(top))
        name = bindings.name_without_remote(top)
        is_known = name in bindings.load(self._home)["repositories"].values()
        return Origin(Binding(name), self._namesakes_of(top), vanished_folder=None if is_known else top)

    def _known_workspace(self, transcript: Transcript, likeliest: str = "") -> str | None:
        """The workspace that a hook has recorded for the conversation, or else one that has it."""
        if beginning := hook_state.beginning(self._home, transcript.conversation):
            return beginning.workspace
        holders = self._holders.get(dialogue.stem_of(transcript.conversation), [])
        if likeliest in holders:
            return likeliest
        return holders[0] if holders else None

    def _namesakes_of(self, top: Path) -> tuple[str, ...]:
        """The workspaces in which capture has ever been off, and after whose project the folder seems to be named.

        `shop`, `shop-hotfix` and `shop/hotfix` may all have been checkouts of `shop-3fa91c`.
        """
        namesakes = []
        for name in bindings.load(self._home)["capture"]:
            label = re.escape(re.sub(r"-[0-9a-f]{6}$", "", name))
            if any(re.match(rf"{label}(\W|_|$)", folder.name) for folder in (top, top.parent)):
                namesakes.append(name)
        return tuple(namesakes)

    @cached_property
    def _checkouts_by_worktree(self) -> dict[Path, Path]:
        checkouts: dict[Path, Path] = {}
        for folder in {transcript.folder for transcript in self._transcripts}:
            if folder and folder.exists():
                checkouts.update(dict.fromkeys(bindings.worktrees_of(folder), folder))
        return checkouts

    @cached_property
    def _workspaces(self) -> list[Workspace]:
        return [Workspace(self._home, Binding(name)) for name in workspace.names(self._home)]

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """The workspaces that have each conversation, by its stem."""
        holders: dict[str, list[str]] = {}
        for holder in self._workspaces:
            for stem in dialogue.listing(holder):
                holders.setdefault(stem, []).append(holder.name)
        return holders

    @cached_property
    def _tombstones(self) -> set[str]:
        tombstones: set[str] = set()
        for holder in self._workspaces:
            tombstones |= dialogue.tombstones(holder)
        return tombstones
