"""Finds the user's Claude Code, and asks it whether it is logged in. No text goes through here."""

import json
import os
import shutil
import subprocess

from cm_core.config.deadlines import stretched
from cm_core.config.settings import Role

# Where its installers put it. The daemon may have been started with a PATH that lacks them.
_USUAL_PLACES = ("~/.local/bin/claude", "~/.claude/local/claude")
_STATUS_SECONDS = 10


def find(role: Role) -> str | None:
    """The absolute path of the program, or None if it is not installed."""
    candidates = [role.command] if role.command else ["claude", *_USUAL_PLACES]
    for candidate in candidates:
        if path := shutil.which(os.path.expanduser(candidate)):
            return os.path.abspath(path)
    return None


def is_logged_in(program: str) -> bool | None:
    """Whether Claude Code has a login or a key. None if it does not say. This calls no model."""
    try:
        done = subprocess.run(
            [program, "auth", "status"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=stretched(_STATUS_SECONDS),
            check=False,
        )
        return bool(json.loads(done.stdout)["loggedIn"])
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return None
