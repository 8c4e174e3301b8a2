"""Where things are kept."""

import hashlib
import os
import stat
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from cm_core.config.settings import Settings
from cm_core.model.errors import BadInput, Unavailable, reason

APPLICATION = "context-memory"
# The folder `cm_core`.
PACKAGE = Path(__file__).parent.parent
# A socket's path holds about 100 bytes, and Postgres adds "/postgres/.s.PGSQL.5432" to this folder.
_LONGEST_SOCKET_FOLDER = 75


@dataclass(frozen=True)
class Home:
    """The folders of one installation, and its choice of Postgres."""

    # CM_HOME: the workspaces and config.toml.
    path: Path
    # CM_STATE: the index, the logs and the daemon's files.
    state: Path
    # CM_CACHE: downloads, which all homes share.
    cache: Path
    # CM_DATABASE_URL: a server of the user's own, in place of the private one.
    database_url: str | None
    # CM_POSTGRES_BIN: the programs for the private server, in place of downloading them.
    postgres_bin: Path | None

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        """The home at `path`, or else where the environment or the default puts it."""
        home = absolute(path or os.environ.get("CM_HOME") or "~/.context-memory")
        return cls(
            path=home,
            # Without links, since the daemon gets both as variables, and has to arrive at the same paths.
            state=_from_environment("CM_STATE") or absolute(_default_folder("state") / short_hash(str(home))),
            cache=_from_environment("CM_CACHE") or absolute(_default_folder("cache")),
            database_url=os.environ.get("CM_DATABASE_URL") or None,
            postgres_bin=_from_environment("CM_POSTGRES_BIN"),
        )

    def settings(self) -> Settings:
        """Reads config.toml on each call, so that a long-lived process follows an edit and a save never needs it."""
        file = self.path / "config.toml"
        return Settings.of(read_toml(file), file) if file.exists() else Settings()

    @property
    def sockets(self) -> Path:
        """The folder for sockets: the state folder, or one in /tmp if that path will not do."""
        if _can_hold_sockets(self.state):
            return self.state
        folder = Path(f"/tmp/cm-{os.geteuid()}-{short_hash(str(self.state))}")
        if os.path.lexists(folder):
            status = folder.lstat()
            if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode):
                raise Unavailable(f"{folder} belongs to someone else. Remove it, or set CM_STATE to a shorter path")
        return folder


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def short_hash(text: str, length: int = 12) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]


def time_zone() -> str:
    """A text that differs between processes for which a moment can fall on different days."""
    return f"{time.tzname}{time.timezone}"


def bundled(name: str) -> Path:
    """The path of a file that we ship. It lies at the top of a checkout, and inside the package in a wheel."""
    in_wheel = PACKAGE / "bundled"
    folder = in_wheel if in_wheel.is_dir() else PACKAGE.parent
    return folder / name


def make_folder(folder: Path) -> None:
    """Creates a state or cache folder that others cannot list. Folders that exist keep their mode.

    Root runs Postgres under another account, which has to pass through these.
    """
    if folder.is_dir():
        return
    make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.geteuid() == 0:
        folder.chmod(0o711)


def read_toml(file: Path) -> dict[str, Any]:
    """The file's tables as they are now. Files with the same bytes share one result, so do not change it."""
    try:
        with open(file, "rb", buffering=0) as stream:
            return _parsed_toml(stream.read())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{file} cannot be read: {reason(error)}. Mend that file.") from error


@lru_cache(maxsize=64)
def _parsed_toml(data: bytes) -> dict[str, Any]:
    import tomllib

    from cm_core.text import encoding

    return tomllib.loads(encoding.text_of(data))


def _can_hold_sockets(folder: Path) -> bool:
    # libpq reads a comma as a list of hosts, and the server is given the folder in double quotes.
    has_odd_character = "," in str(folder) or '"' in str(folder)
    return len(os.fsencode(folder)) <= _LONGEST_SOCKET_FOLDER and not has_odd_character


def _from_environment(name: str) -> Path | None:
    value = os.environ.get(name)
    return absolute(value) if value else None


def _default_folder(purpose: Literal["state", "cache"]) -> Path:
    if os.geteuid() == 0:
        # Root's own home is closed to the account that Postgres runs under.
        return Path("/var/lib" if purpose == "state" else "/var/cache") / APPLICATION
    import platformdirs

    if purpose == "state":
        return platformdirs.user_state_path(APPLICATION)
    return platformdirs.user_cache_path(APPLICATION)
