"""The remotes that a backup names. An archive is data from outside, so they are offered, and never connected to."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from cm_core.store import dialogue, files
from cm_core.store.git import repository
from cm_core.store.workspace import Workspace
from cm_core.text.privacy import secrets

FILE = "offered-remotes.json"
# The option of `cm sync` that sets the remote of each repository.
_FLAGS = {"notes": "--remote", "dialogue": "--dialogue-remote"}
_URL = re.compile(r"(?P<scheme>.*?://)(?:(?P<login>.*)@)?(?P<place>[^?#]*).*")
_LONGEST_ADDRESS = 2000


def for_manifest(workspace: Workspace) -> dict[str, str]:
    """The workspace's remotes, with those that an earlier backup offered and that have not been connected yet."""
    return _usable(_offered(workspace) | _connected(workspace))


def offer(local: Path, remotes: object) -> None:
    """Stores a manifest's remotes for `offered_remotes`. `local` is the `.cm/` of the workspace being restored."""
    if usable := _usable(remotes):
        files.write(local / FILE, json.dumps(usable).encode())


def offered_remotes(workspace: Workspace) -> str | None:
    """The `cm sync` command that gives a restored workspace the remotes which its backup names and it lacks."""
    offered = _offered(workspace)
    if not offered:
        return None
    connected = _connected(workspace)
    options = []
    for part, url in offered.items():
        if part not in connected:
            options += [_FLAGS[part], url]
    if not options:
        return None
    return shlex.join(["cm", "sync", *options, "-w", workspace.name])


def _connected(workspace: Workspace) -> dict[str, str]:
    urls = {
        "notes": repository.repositories(workspace)[""].remote(),
        "dialogue": dialogue.repository(workspace).remote(),
    }
    return {part: url for part, url in urls.items() if url}


def _offered(workspace: Workspace) -> dict[str, str]:
    with suppress(ValueError, RecursionError):
        return _usable(json.loads(files.read_plain(workspace.local / FILE) or b"{}"))
    return {}


def _usable(remotes: object) -> dict[str, str]:
    """The addresses among these that are safe to store and to show, without their credentials."""
    if not isinstance(remotes, dict):
        return {}
    usable: dict[str, str] = {}
    for part in _FLAGS:
        url = remotes.get(part)
        if not isinstance(url, str) or not _is_address(url):
            continue
        url = _without_credentials(url)
        if not secrets.find(url):
            usable[part] = url
    return usable


def _is_address(url: str) -> bool:
    """False for what is garbled, and for what git would take for an option or for a command to run."""
    is_tidy = 0 < len(url) <= _LONGEST_ADDRESS and url.isprintable() and url == url.strip()
    return is_tidy and not url.lower().startswith(("-", "ext:", "fd:"))


def _without_credentials(url: str) -> str:
    parts = _URL.fullmatch(url)
    if not parts or parts["scheme"] == "file://":
        return url
    account, _, _ = (parts["login"] or "").partition(":")
    # SSH needs its account's name. Elsewhere the name may itself be a token.
    if account and "ssh" in parts["scheme"]:
        return f"{parts['scheme']}{account}@{parts['place']}"
    return parts["scheme"] + parts["place"]
