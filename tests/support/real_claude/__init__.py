"""Runs the real Claude Code against a scripted model. Tests get it as the fixture `claude`.

    claude.set_up()
    session = claude.say("Add requests", tool("Bash", command="pip install requests"), "Done.")
    assert "never pip" in session.received

`client.py` starts it, `model.py` answers it, and `support.offline` leaves it no network but that model.
"""

from support.real_claude.client import ClaudeCode, real_claude
from support.real_claude.model import HANG, ApiError, Stopped, tool

__all__ = ["HANG", "ApiError", "ClaudeCode", "Stopped", "real_claude", "tool"]
