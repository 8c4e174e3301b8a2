"""Runs the real Codex against a scripted model. Tests get it as the fixture `codex`.

    codex.set_up()
    codex.trust_hooks()
    session = codex.say("Add requests", shell("pip install requests"), "Done.")
    assert "never pip" in session.received

`client.py` starts it, `model.py` answers it, and `support.offline` leaves it no network but that model.
"""

from support.real_codex.client import Codex, real_codex
from support.real_codex.model import function, patch, script, shell

__all__ = ["Codex", "function", "patch", "real_codex", "script", "shell"]
