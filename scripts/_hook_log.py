"""Logs a hook that fails before Context Memory's own code runs. Runs on an old Python too.

The place and the form are those of cm_core/config/home.py and cm_core/store/local/hook_state.py,
which cannot be imported then.
"""

import hashlib
import os
import sys
import time
from typing import NoReturn

import _environment

# A larger log is emptied.
_LOG_BYTES = 64000
_HASH_LENGTH = 12


def give_up(error: BaseException) -> NoReturn:
    """Logs the error's type, and exits with 0. Its own words are left out, since they can quote a prompt."""
    try:
        folder = _state_folder()
        _environment.make_folder(folder)
        log = os.open(os.path.join(folder, "hooks.log"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        if os.fstat(log).st_size > _LOG_BYTES:
            os.ftruncate(log, 0)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        os.write(log, ("%s Starting the hook: %s\n" % (now, type(error).__name__)).encode())
    finally:
        os._exit(0)


def _state_folder() -> str:
    if os.environ.get("CM_STATE"):
        return _absolute(os.environ["CM_STATE"])
    home = _absolute(os.environ.get("CM_HOME") or "~/.context-memory")
    home_hash = hashlib.sha256(os.fsencode(home)).hexdigest()[:_HASH_LENGTH]
    return os.path.join(_state_of_all_programs(), "context-memory", home_hash)


def _state_of_all_programs() -> str:
    if os.geteuid() == 0:
        return "/var/lib"
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return os.environ.get("XDG_STATE_HOME") or os.path.expanduser(default)


def _absolute(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
