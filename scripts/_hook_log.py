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

_LOG_BYTES = 64000


def give_up(error: BaseException) -> NoReturn:
    """The error's own words are left out, since they can quote a prompt."""
    try:
        folder = _state()
        _environment.make_folder(folder)
        log = os.open(os.path.join(folder, "hooks.log"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        if os.fstat(log).st_size > _LOG_BYTES:
            os.ftruncate(log, 0)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        os.write(log, ("%s Starting the hook: %s\n" % (now, type(error).__name__)).encode())
    finally:
        os._exit(0)


def _state() -> str:
    if os.environ.get("CM_STATE"):
        return _absolute(os.environ["CM_STATE"])
    home = _absolute(os.environ.get("CM_HOME") or "~/.context-memory")
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    base = "/var/lib" if os.geteuid() == 0 else os.environ.get("XDG_STATE_HOME") or os.path.expanduser(default)
    return os.path.join(base, "context-memory", hashlib.sha256(os.fsencode(home)).hexdigest()[:12])


def _absolute(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
