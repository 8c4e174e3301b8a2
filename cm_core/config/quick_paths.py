"""The state folder and the hash of `home.py`, for the hook that runs before every tool call.

That hook has no time to import `pathlib` or `hashlib`. A test checks that both modules give the same answers.
"""

import os
import sys

try:
    if sys.version_info >= (3, 12):
        from _sha2 import sha256
    else:
        from _sha256 import sha256  # type: ignore[import-not-found]
except ImportError:
    # Some systems build Python without hashes of its own.
    from hashlib import sha256

_HASH_LENGTH = 12


def short_hash(text: str) -> str:
    return str(sha256(os.fsencode(text)).hexdigest()[:_HASH_LENGTH])


def absolute(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def state_folder() -> str:
    if chosen := os.environ.get("CM_STATE"):
        return absolute(chosen)
    home = absolute(os.environ.get("CM_HOME") or "~/.context-memory")
    return absolute(f"{_state_of_all_programs()}/context-memory/{short_hash(home)}")


def _state_of_all_programs() -> str:
    if os.geteuid() == 0:
        return "/var/lib"
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return os.environ.get("XDG_STATE_HOME") or os.path.expanduser(default)
