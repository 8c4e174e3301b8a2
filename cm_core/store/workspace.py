"""A workspace: where its files are, which locks guard them, and how it is created."""

import os
import re
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cm_core.config import spellings
from cm_core.config.home import Home, bundled, read_toml
from cm_core.model.errors import BadInput, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import FORMAT, GLOBAL
from cm_core.store import files
from cm_core.store.local import bindings, vault_presence
from cm_core.store.local.bindings import Binding

# Paths within a workspace are relative and use "/". An attached vault appears in them under this folder,
# which does not exist on disk.
VAULT = ".vault/"
SETTINGS = "memory.toml"
TOMBSTONES = "forgotten/"

_NAME = re.compile(r"[^\W_](?:[\w. -]{0,98}[\w-])?")
_ID_BYTES = 16
# What must not be a symbolic link, and the folders in which nothing may be one.
_OWN_NAMES = (SETTINGS, ".cm", "dialogue", "eval", "forgotten", "relations")
_FOLDERS_WITHOUT_LINKS = (".cm", "dialogue")


@dataclass(frozen=True)
class Workspace:
    """One memory: a folder in the home, which is a git repository."""

    home: Home
    binding: Binding
    # An Obsidian vault elsewhere whose notes belong to this workspace.
    vault: Path | None = None
    # Where new notes go.
    notes_folder: str = "nodes"

    @classmethod
    def open(cls, home: Home, binding: Binding | str) -> "Workspace":
        """The workspace of this name. Nothing is created: one that does not exist yet reads as empty."""
        if isinstance(binding, str):
            name = GLOBAL if binding.lower() == GLOBAL else binding
            binding = Binding(name if is_name(name) else spellings.composed(name))
        if not is_name(binding.name):
            raise BadInput(f'"{binding.name}" cannot name a workspace. Use letters, digits and hyphens, as in my-app.')
        if vault := bindings.load(home)["vaults"].get(binding.name):
            workspace = cls(home, binding, Path(vault["path"]), VAULT + vault["folder"])
        else:
            workspace = cls(home, binding)
        if _belongs_to_earlier_skill(workspace.path):
            raise StoreError(notice_of_earlier_skill(home, binding.name))
        return workspace

    @property
    def name(self) -> str:
        return self.binding.name

    @cached_property
    def path(self) -> Path:
        return self.home.path / self.name

    @property
    def notes_path(self) -> Path:
        """The folder that a person opens in Obsidian."""
        return self.vault or self.path

    @property
    def exists(self) -> bool:
        return os.path.exists(f"{self.path}/{SETTINGS}")

    def settings(self) -> dict[str, Any]:
        self._refuse_links()
        return read_toml(self.path / SETTINGS)

    @cached_property
    def id(self) -> str:
        """The id in the settings, which every clone shares. Raises an error if the store's format is not ours."""
        settings = self.settings()
        stored_format = format_in(settings, str(self.path / SETTINGS))
        if stored_format != FORMAT:
            raise StoreError(
                f"{self.path} has store format {stored_format}, and this version reads format {FORMAT}. "
                "Upgrade Context Memory."
            )
        stored_id = settings.get("id", "")
        if type(stored_id) not in (str, int):
            raise StoreError(f'{self.path / SETTINGS}: "id" must be text in quotes. git log shows the earlier one.')
        return str(stored_id or self.name)

    def roots(self) -> dict[str, Path]:
        """The workspace's folder and its vault, each by the prefix that paths in it have."""
        roots = {"": self.path}
        if self.vault:
            roots[VAULT] = self.vault
        return roots

    def locate(self, path: str) -> Path:
        """Where a path within the workspace is on disk."""
        if self.vault and path.startswith(VAULT):
            return self.vault / path.removeprefix(VAULT)
        return self.path / path

    def location(self, path: str) -> str:
        """Like `locate`, as text. It is for loops over thousands of files, where `Path` would take most of the time."""
        if self.vault and path.startswith(VAULT):
            return f"{self.vault}/{path.removeprefix(VAULT)}"
        return f"{self.path}/{path}"

    def preferred_spelling(self, path: str) -> str:
        """The path under which a scan lists this file. On a Mac, a decomposed name is listed as composed."""
        if self.vault and path.startswith(VAULT):
            return VAULT + spellings.preferred(self.vault, path.removeprefix(VAULT))
        return spellings.preferred(self.path, path)

    def relative(self, file: Path | str) -> str:
        """The path within the workspace of a file on disk. It is the reverse of `locate`."""
        file = Path(file)
        if self.vault and file.is_relative_to(self.vault) and not file.is_relative_to(self.path):
            return VAULT + file.relative_to(self.vault).as_posix()
        return file.relative_to(self.path).as_posix()

    def check_format(self) -> None:
        """Raise an error if the store's format is not ours."""
        # Reading the id checks the format, and only the first time.
        _ = self.id

    def check(self) -> None:
        """Raise unless the files are there and in a format that we know. Missing files must not look deleted."""
        self.check_format()
        if self.vault and not self._vault_is_present(self.vault):
            raise StoreError(
                f"The vault {self.vault} is missing or empty. Mount its drive, or, if it is meant to be empty, "
                f'put a first note into it. If it has moved, run: cm init "{self.name}" --path NEW_PLACE'
            )

    @cached_property
    def local(self) -> Path:
        """The folder for what belongs to this machine. It is outside git, but in backups."""
        return self.path / ".cm"

    def has_forgotten(self, note_id: str) -> bool:
        """Whether `cm forget` has left a tombstone for this id."""
        return os.path.exists(f"{self.path}/{TOMBSTONES}{note_id}")

    def has_forgotten_any(self, id_prefix: str) -> bool:
        """Whether there is a tombstone for any id that starts so."""
        return any((self.path / TOMBSTONES).glob(f"{id_prefix}*"))

    def lock_history(self) -> AbstractContextManager[None]:
        """The lock for a sync, a forget or a backup. Take it before `lock`, so that a slow network holds up no save."""
        return files.locked(self.home.path / ".locks" / f".{self.name}.history")

    def lock(self) -> AbstractContextManager[None]:
        """The lock for writing notes."""
        return files.locked(self.home.path / ".locks" / self.name)

    def is_being_changed(self) -> bool:
        """Whether another writer has `lock` at this moment."""
        return files.is_locked(self.home.path / ".locks" / self.name)

    def create(self) -> dict[str, bytes]:
        """Copy the template if the workspace is new, and return what was written. The caller holds the lock."""
        self._refuse_links()
        bindings.remember(self.home, self.binding)
        if self.exists:
            return {}
        template = bundled("store_template")
        written = {}
        # The settings come last, because they mark the workspace as existing.
        for source in sorted(template.iterdir(), key=lambda file: file.name == SETTINGS):
            target = self.path / source.name
            if not target.exists():
                new_id = os.urandom(_ID_BYTES).hex().encode()
                data = source.read_bytes().replace(b"{id}", new_id)
                files.write(target, data)
                written[source.name] = data
        return written

    def _refuse_links(self) -> None:
        """Raise an error if one of our files is a symbolic link.

        A clone can bring one, and we would read or append to whatever it leads to.
        """
        suspects = [f"{self.path}/{name}" for name in _OWN_NAMES]
        for folder in _FOLDERS_WITHOUT_LINKS:
            with suppress(OSError):
                for entry in os.scandir(f"{self.path}/{folder}"):
                    if entry.is_symlink():
                        suspects.append(entry.path)
        for path in suspects:
            if os.path.islink(path):
                raise StoreError(f"{path} is a symbolic link, which could lead anywhere. Remove it, or make it real.")

    def _vault_is_present(self, vault: Path) -> bool:
        if not self.exists:
            # It was deleted meanwhile, and a record of its vault must not bring its folder back.
            return vault.is_dir()
        return vault_presence.is_present(vault, self.local / vault_presence.FILE, self.path / ".vault.git")


def format_in(settings: dict[str, Any], file: str) -> int:
    """The store format that a workspace's settings name. `file` is only named in errors."""
    stated = str(settings.get("format", FORMAT)).strip()
    # It may be in quotes, or written as 1.0.
    number = re.fullmatch(r"([1-9][0-9]{0,8})(?:\.0+)?", stated)
    if not number:
        raise StoreError(f'{file}: "format" must be a whole number above 0. This version writes: format = {FORMAT}')
    return int(number[1])


def is_name(name: str) -> bool:
    """Whether a workspace can have this name."""
    return bool(_NAME.fullmatch(name)) and not name.endswith((".legacy", ".toml"))


def names(home: Home) -> list[str]:
    """The names of the workspaces that exist, in order."""
    if not home.path.is_dir():
        return []
    # A Mac may list "café" with a mark of its own for the accent, which no name has.
    listed = [name if is_name(name) else spellings.preferred(home.path, name) for name in os.listdir(home.path)]
    return sorted(name for name in listed if is_name(name) and os.path.exists(home.path / name / SETTINGS))


def names_of_earlier_skill(home: Home) -> list[str]:
    """The names of the earlier skill's folders in the home that have not been taken over, in order."""
    if not home.path.is_dir():
        return []
    folders = [folder for folder in home.path.iterdir() if not folder.name.endswith(".legacy")]
    return sorted(folder.name for folder in folders if _belongs_to_earlier_skill(folder))


def notice_of_earlier_skill(home: Home, name: str) -> Notice:
    """Says how to take over the earlier skill's folder of this name."""
    # Its folder for notes of no project, `_default`, has a name that no workspace can have.
    new_name = name if is_name(name) else GLOBAL
    return Notice(Code.FOLDER_OF_EARLIER_SKILL, home=home.path, folder=name, workspace=new_name)


def is_memory_file(home: Home, path: Path) -> bool:
    """Whether a path is among the home's own files. The earlier skill let a project's folder be the home."""
    if path == home.path or not path.is_relative_to(home.path):
        return False
    top_name = path.relative_to(home.path).parts[0]
    top = home.path / top_name
    is_workspace = os.path.exists(top / SETTINGS) or os.path.exists(top / "index.json")
    return is_workspace or top_name.startswith(".") or top_name == "config.toml"


def _belongs_to_earlier_skill(folder: Path) -> bool:
    return not os.path.exists(f"{folder}/{SETTINGS}") and os.path.exists(f"{folder}/index.json")
