"""Finds out whether Claude Code really calls our hooks, by comparing its transcripts with the calls on record.

Hooks that have not been called for weeks are no fault if Claude Code has not run either.
"""

from contextlib import suppress
from dataclasses import dataclass

from cm_core.config.home import Home
from cm_core.model.errors import BadInput
from cm_core.model.hook_names import CLAUDE_CODE
from cm_core.ops.agent import claude_settings
from cm_core.store.local import hook_state
from cm_core.store.local.work import hooked_sessions
from cm_core.store.local.work.hooked_sessions import HookedSession

# Claude Code goes on writing a transcript for a moment after its last hook.
_SECONDS_AFTER_LAST_HOOK = 60


@dataclass(frozen=True, kw_only=True)
class HookActivity:
    are_installed: bool = False
    are_disabled: bool = False
    # The session that has called a hook last.
    latest: HookedSession | None = None
    # When Claude Code's latest session was last written to, if that has called no hook although they were installed.
    unhooked_session_at: float | None = None


def of_claude_code(home: Home) -> HookActivity:
    latest = next((session for session in hooked_sessions.latest_first(home) if session.client == CLAUDE_CODE), None)
    file = claude_settings.claude_folder() / "settings.json"
    # The check of the hooks reports settings that cannot be read.
    with suppress(BadInput, OSError):
        has_plugin, programs = claude_settings.installed()
        if has_plugin or programs:
            # They were installed when the settings were last changed, or earlier.
            known_until = max(file.stat().st_mtime, latest.at if latest else _last_call_of_earlier_release(home))
            return HookActivity(
                are_installed=True,
                are_disabled=bool(claude_settings.read_json(file).get("disableAllHooks")),
                latest=latest,
                unhooked_session_at=_unhooked_session_at(home, after=known_until),
            )
    return HookActivity(latest=latest)


def _last_call_of_earlier_release(home: Home) -> float:
    """That release recorded no sessions, but it noted how far it had captured."""
    written_at = hook_state.last_capture(home)
    return written_at + _SECONDS_AFTER_LAST_HOOK if written_at else 0.0


def _unhooked_session_at(home: Home, *, after: float) -> float | None:
    from cm_core.formats.histories.claude_code import ClaudeCodeHistory

    history = ClaudeCodeHistory()
    times = {}
    for file in history.files():
        with suppress(OSError):
            times[file] = file.stat().st_mtime
    for file in sorted(times, key=times.__getitem__, reverse=True):
        if times[file] <= after or hooked_sessions.load(home, file.stem):
            return None
        # This passes over a transcript in which nothing was said, and one of our own provider.
        if history.describe(file):
            return times[file]
    return None
