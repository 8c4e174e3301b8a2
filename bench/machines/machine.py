"""One home, and what its files and repositories hold."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from bench.machines import versions
from bench.machines.ledger import Knowledge, Note
from bench.machines.versions import GitObject, Version, canaries_of
from cm_core import Memory

WORKSPACE = "shared"
# More notes or commits than a round ever makes.
NO_LIMIT = 1000
# Release 0.1.0 has no inbox, rivals or rules.
HAS_REVIEW = hasattr(Memory, "review")


def pattern_for(path: str) -> str:
    """The pattern for a path in .gitignore. It leaves out canaries, which would be text that a person put there."""
    for canary in versions.canaries_in(path):
        path = path.replace(canary, "*")
    return f"/{path}"


@dataclass(frozen=True)
class Holdings:
    files: list[Version]
    history: set[Version]
    objects: list[GitObject]

    @property
    def versions(self) -> set[Version]:
        return self.history.union(self.files)

    @property
    def canaries(self) -> frozenset[str]:
        return frozenset(canaries_of(self.versions))


@dataclass(frozen=True)
class Backup:
    file: Path
    knowledge: Knowledge
    canaries: frozenset[str]


@dataclass(eq=False)
class Machine:
    name: str
    folder: Path
    has_daemon: bool = False
    knowledge: Knowledge = field(default_factory=Knowledge)
    holdings: Holdings = field(default_factory=lambda: Holdings([], set(), []))
    backups: list[Backup] = field(default_factory=list)
    deleted: dict[Note, str] = field(default_factory=dict)
    # Paths with hand edits that may not be committed yet.
    uncommitted: set[str] = field(default_factory=set)
    # Notes that it has changed and not pushed, the latest last.
    changed: list[Note] = field(default_factory=list)
    knows_remote: bool = False
    # Whether it has done anything since it last pushed, and whether another machine has pushed since it last pulled.
    has_news: bool = False
    is_behind: bool = True
    offline_until: int = 0
    # The forgettings for which the files of its Postgres have been searched.
    index_checked_for: int = 0

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def state(self) -> Path:
        return self.folder / "state"

    @property
    def workspace(self) -> Path:
        return self.home / WORKSPACE

    @property
    def memory(self) -> Memory:
        self.enter()
        return Memory(WORKSPACE)

    @property
    def agent(self) -> Memory:
        self.enter()
        return Memory(WORKSPACE, agent=True)

    def enter(self) -> None:
        """Points this process at the machine's home."""
        os.environ.update(CM_HOME=str(self.home), CM_STATE=str(self.state), CM_WORKSPACE=WORKSPACE)

    def configure(self, backups: Path, providers: str) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        # The model decides when hand edits are committed.
        daemon = "[daemon]\ncommit_after_seconds = 3600\nidle_minutes = 5\n"
        (self.home / "config.toml").write_text(f'{daemon}[backup]\nfolder = "{backups}"\n{providers}')

    def commit(self) -> None:
        self.memory.init()
        self.uncommitted.clear()

    def look(self) -> Holdings:
        """Reads the files and repositories anew, into `holdings`."""
        history: set[Version] = set()
        objects: list[GitObject] = []
        for name in (".git", ".git/local", ".git/local/.git"):
            repository = self.workspace / name
            if (repository / "objects").is_dir():
                own_objects = versions.all_objects(repository)
                history |= versions.committed(repository, own_objects)
                objects += own_objects
        self.holdings = Holdings(versions.on_disk(self.workspace), history, objects)
        return self.holdings

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.workspace}/")

    def read(self, path: str) -> Version:
        file = self.workspace / path
        return versions.parse(path, file.read_bytes() if file.exists() else b"")

    def ignores(self, path: str) -> bool:
        """Knows only the two kinds of pattern that the model writes: a path, and a folder at the top."""
        patterns = (self.workspace / ".gitignore").read_text().splitlines()
        return pattern_for(path) in patterns or f"/{path.partition('/')[0]}/" in patterns

    def id_of(self, file: Version) -> str | None:
        """The id that a person would be shown for this file."""
        claims = [other for other in self.holdings.files if other.id == file.id]
        if file.id and len(claims) == 1:
            return file.id
        listed = self.memory.recent(limit=NO_LIMIT, all=True)
        return next((hit.id for hit in listed if self.relative(hit.path) == file.path), None)
