"""Where things are kept."""

import hashlib
import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.config.settings import Settings
from cm_core.model.errors import BadInput, Unavailable, reason

APPLICATION = "context-memory"
# The folder `cm_core`.
PACKAGE = Path(__file__).parent.parent
# A socket's path holds about 100 bytes, and Postgres adds "/postgres/.s.PGSQL.5432" to this folder.
_LONGEST_SOCKET_FOLDER = 75


@dataclass(frozen=True)
class Home:
    path: Path
    state: Path
    cache: Path
    database_url: str | None
    postgres_bin: Path | None

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        home = absolute(path or os.environ.get("CM_HOME") or "~/.context-memory")
        return cls(
            path=home,
            state=_from_environment("CM_STATE") or _default_folder("state") / short_hash(str(home)),
            cache=_from_environment("CM_CACHE") or _default_folder("cache"),
            database_url=os.environ.get("CM_DATABASE_URL") or None,
            postgres_bin=_from_environment("CM_POSTGRES_BIN"),
        )

    def settings(self) -> Settings:
        """Read on each call, so that a long-lived process follows an edit, and a save never depends on it."""
        file = self.path / "config.toml"
        return Settings.of(read_toml(file), file) if file.exists() else Settings()

    @property
    def sockets(self) -> Path:
        # libpq reads a comma in a socket's folder as a list of hosts.
        if len(os.fsencode(self.state)) <= _LONGEST_SOCKET_FOLDER and not set(str(self.state)) & set(',"'):
            return self.state
        folder = Path(f"/tmp/cm-{os.geteuid()}-{short_hash(str(self.state))}")
        if os.path.lexists(folder):
            found = folder.lstat()
            if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode):
                raise Unavailable(f"{folder} belongs to someone else. Remove it, or set CM_STATE to a shorter path")
        return folder


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def short_hash(text: str, length: int = 12) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]


def time_zone() -> str:
    """Differs between processes for which a moment can fall on different days."""
    return f"{time.tzname}{time.timezone}"


def bundled(name: str) -> Path:
    """A file that stands at the top of a checkout, and inside the package in a wheel."""
    in_wheel = PACKAGE / "bundled"
    folder = in_wheel if in_wheel.is_dir() else PACKAGE.parent
    return folder / name


def make_folder(folder: Path) -> None:
    """Create a state or cache folder that others cannot list. Folders that exist keep their mode.

    Root runs Postgres under another account, which has to pass through these.
    """
    if folder.is_dir():
        return
    make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.geteuid() == 0:
        folder.chmod(0o711)


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib

    from cm_core.text import encoding

    try:
        return tomllib.loads(encoding.text_of(file.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{file} cannot be read: {reason(error)}. Mend that file.") from error


def _from_environment(name: str) -> Path | None:
    return absolute(value) if (value := os.environ.get(name)) else None


def _default_folder(purpose: str) -> Path:
    if os.geteuid() == 0:
        # Root's own home is closed to the account that Postgres runs under.
        return Path("/var/lib" if purpose == "state" else "/var/cache") / APPLICATION
    import platformdirs

    return (platformdirs.user_state_path if purpose == "state" else platformdirs.user_cache_path)(APPLICATION)
