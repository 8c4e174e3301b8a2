"""A workspace: where its files are, and how it comes to be."""

import os
import re
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cm_core.config.home import Home, bundled, read_toml
from cm_core.model.errors import BadInput, StoreError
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


@dataclass(frozen=True)
class Workspace:
    home: Home
    binding: Binding
    vault: Path | None = None
    notes_folder: str = "nodes"

    @classmethod
    def open(cls, home: Home, binding: Binding | str) -> "Workspace":
        """Nothing is created. A workspace that does not exist yet reads as empty."""
        binding = Binding(GLOBAL if binding.lower() == GLOBAL else binding) if isinstance(binding, str) else binding
        if not is_name(binding.name):
            raise BadInput(f'"{binding.name}" cannot name a workspace. Use letters, digits and hyphens, as in my-app.')
        vault = bindings.load(home)["vaults"].get(binding.name)
        workspace = cls(home, binding, Path(vault["path"]), VAULT + vault["folder"]) if vault else cls(home, binding)
        if not workspace.exists and (workspace.path / "index.json").exists():
            raise StoreError(
                f"{workspace.path} belongs to the earlier Context Memory skill, and is left as it is. "
                f'To take over its notes, run: cm import "{workspace.path}" -w "{binding.name}"'
            )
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
        return os.path.exists(self.path / SETTINGS)

    def settings(self) -> dict[str, Any]:
        self._refuse_links()
        return read_toml(self.path / SETTINGS)

    @cached_property
    def id(self) -> str:
        settings = self.settings()
        if (found := settings.get("format", FORMAT)) != FORMAT:
            raise StoreError(
                f"{self.path} has store format {found}, and this version reads format {FORMAT}. Upgrade Context Memory."
            )
        return str(settings.get("id") or self.name)

    def roots(self) -> dict[str, Path]:
        """Each real folder, by the prefix of its paths."""
        return {"": self.path} | ({VAULT: self.vault} if self.vault else {})

    def locate(self, path: str) -> Path:
        return self.vault / path.removeprefix(VAULT) if self.vault and path.startswith(VAULT) else self.path / path

    def relative(self, file: Path | str) -> str:
        if self.vault and Path(file).is_relative_to(self.vault) and not Path(file).is_relative_to(self.path):
            return VAULT + Path(file).relative_to(self.vault).as_posix()
        return Path(file).relative_to(self.path).as_posix()

    def check_format(self) -> None:
        _ = self.id

    def check(self) -> None:
        """Raise unless the files are there and in a format that we know. Missing files must not look deleted."""
        self.check_format()
        if self.vault and not self._vault_is_present(self.vault):
            raise StoreError(
                f"The vault {self.vault} is missing or empty. Mount its drive, or, if it is meant to be empty, "
                f'put a first note into it. If it has moved, run: cm init "{self.name}" --path NEW_PLACE'
            )

    @property
    def local(self) -> Path:
        """What belongs to this machine: outside git, and in backups."""
        return self.path / ".cm"

    def has_forgotten(self, note_id: str) -> bool:
        return os.path.exists(f"{self.path}/{TOMBSTONES}{note_id}")

    def lock_history(self) -> AbstractContextManager[None]:
        """For a sync, a forget or a backup. It comes before `lock`, so that a slow network holds up no save."""
        return files.locked(self.home.path / ".locks" / f".{self.name}.history")

    def lock(self) -> AbstractContextManager[None]:
        return files.locked(self.home.path / ".locks" / self.name)

    def create(self) -> dict[str, bytes]:
        """Lay out the template and return what was written. The caller holds the lock."""
        self._refuse_links()
        bindings.remember(self.home, self.binding)
        if self.exists:
            return {}
        template = bundled("store_template")
        written = {}
        # The settings come last, because they mark the workspace as existing.
        for source in sorted(template.iterdir(), key=lambda file: file.name == SETTINGS):
            if not (self.path / source.name).exists():
                written[source.name] = source.read_bytes().replace(b"{id}", os.urandom(16).hex().encode())
                files.write(self.path / source.name, written[source.name])
        return written

    def _refuse_links(self) -> None:
        """A clone can bring a symbolic link in the place of one of our files, which we would read or append to."""
        places = [f"{self.path}/{name}" for name in (SETTINGS, ".cm", "dialogue", "eval", "forgotten", "relations")]
        for folder in (".cm", "dialogue"):
            with suppress(OSError):
                places += (entry.path for entry in os.scandir(f"{self.path}/{folder}") if entry.is_symlink())
        if link := next(filter(os.path.islink, places), None):
            raise StoreError(f"{link} is a symbolic link, which could lead anywhere. Remove it, or make it real.")

    def _vault_is_present(self, vault: Path) -> bool:
        if not self.exists:
            # It was deleted meanwhile, and a record of its vault must not bring its folder back.
            return vault.is_dir()
        return vault_presence.is_present(vault, self.local / vault_presence.FILE, self.path / ".vault.git")


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not name.endswith((".legacy", ".toml"))


def names(home: Home) -> list[str]:
    folders = home.path.iterdir() if home.path.is_dir() else ()
    return sorted(folder.name for folder in folders if is_name(folder.name) and os.path.exists(folder / SETTINGS))
