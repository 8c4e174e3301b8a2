"""Finds the remote of a code repository. Every command asks, so git's answer is kept in the state folder."""

import json
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cm_core.config.home import Home, short_hash
from cm_core.store import files

# The two ways to write a remote: `https://user@host:port/path`, and `user@host:path`.
_URL = r"(?!file:)[\w+]+://(?:.*@)?(?P<host>[^/:]+)(?::\d*)?/(?P<path>.*)"
_SCP_ADDRESS = r"(?:[^/]*@)?(?P<host>[^/:]+):(?!//)(?P<path>.*)"

# The exit statuses of `git config --get` that are answers: it has found the key, or there is none.
_ANSWERS = (0, 1)


def of(home: Home, git_folder: Path) -> str | None:
    """The address of `origin` in its normal form, if there is one."""
    config = f"{git_folder}/config"
    try:
        status = os.stat(config)
    except OSError:
        return None
    stamp = f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"
    return _origin_in(config, stamp, home.state)


def normal_origin(url: str) -> str:
    """A remote's address without credentials, and in one spelling for SSH and HTTPS."""
    match = re.fullmatch(_URL, url) or re.fullmatch(_SCP_ADDRESS, url)
    if match:
        path = match["path"].strip("/")
        url = f"{match['host']}/{path}".lower()
    return url.removeprefix("file://").rstrip("/").removesuffix(".git")


@lru_cache(maxsize=64)
def _origin_in(config: str, stamp: str, state: Path) -> str | None:
    """The remote that a git config file names. `stamp` changes whenever that file does."""
    kept_answer = state / "origins" / short_hash(config)
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads(kept_answer.read_bytes())[stamp]) or None
    import subprocess

    # With --file, git does not refuse a repository that another account owns.
    command = ["git", "config", "--file", config, "--get", "remote.origin.url"]
    try:
        completed = subprocess.run(command, capture_output=True, cwd="/", check=False)
    except OSError:
        return None
    origin = normal_origin(os.fsdecode(completed.stdout).strip())
    if completed.returncode in _ANSWERS:
        _keep(kept_answer, {stamp: origin})
    return origin or None


def _keep(file: Path, answer: dict[str, str]) -> None:
    """Writes nothing if there is no state folder, since a read must not create one. A torn file is merely ignored."""
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with open(file, "w", opener=files.owner_only) as stream:
            json.dump(answer, stream)
