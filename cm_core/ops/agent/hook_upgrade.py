"""Finds the hook events that an earlier `setup` did not know, and adds them or warns of their absence."""

import os
import shlex
import stat
from contextlib import suppress
from pathlib import Path

from cm_core.config.home import APPLICATION, Home, absolute
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.agent.claude_settings import (
    claude_folder,
    installed,
    json_bytes,
    object_at,
    our_commands,
    our_group,
    plugin_hooks,
    read_json,
    unknown_form,
)
from cm_core.store import files
from cm_core.text import encoding

# The events that the first release set up. Whoever lacks one of these has taken it out on purpose.
_FIRST_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PostCompact", "SessionEnd")
_TOOL_EVENT = "PreToolUse"
# In the home. It lists the events that have been set up, so that one which the user takes out is not added again.
_EVENTS_FILE = ".hook-events"


def missing_events() -> list[str]:
    """Returns the events for which an installation by `setup` has no hook. There are none without such a one."""
    commands = our_commands()
    return [event for event in plugin_hooks() if commands and event not in commands]


def upgrade(home: Home) -> list[Notice]:
    """Adds the events that are newer than the user's `setup`, once. Returns what the user should be told.

    It does so only where the user has plainly asked for our hooks: all the earlier ones are there, they are for this
    home, and the file can be written. Otherwise it only says what is missing.
    """
    try:
        missing = missing_events()
        has_plugin, _ = installed()
        if not missing or has_plugin or not _is_for(home, next(iter(our_commands().values()))):
            return []
        set_up_before = [*_FIRST_EVENTS, *encoding.text_of(files.read(home.path / _EVENTS_FILE) or b"").split()]
        file = claude_folder() / "settings.json"
        if not set(missing).intersection(set_up_before) and _is_writable(file):
            with suppress(OSError):
                events = _add_missing_events()
                record_events(home)
                return [Notice(Code.HOOKS_ADDED, events=events, file=file)]
    except (BadInput, OSError, ValueError):
        # `cm doctor` reports settings that cannot be read.
        return []
    if _TOOL_EVENT not in missing:
        return []
    return [Notice(Code.HOOKS_MISSING, events=", ".join(missing))]


def record_events(home: Home) -> None:
    with suppress(OSError):
        files.write(home.path / _EVENTS_FILE, "".join(f"{event}\n" for event in plugin_hooks()).encode())


def tool_hook_warnings() -> list[Notice]:
    """Returns a warning if Claude Code would not ask us before a tool call."""
    file = claude_folder() / "settings.json"
    try:
        if read_json(file).get("disableAllHooks"):
            return [Notice(Code.GUARD_HOOKS_DISABLED, file=file)]
        has_plugin, programs = installed()
        if _TOOL_EVENT in our_commands() and all(os.access(program, os.X_OK) for program in programs):
            return []
    except (BadInput, OSError):
        has_plugin = False
    if not has_plugin:
        return [Notice(Code.GUARD_HAS_NO_HOOK)]
    return [Notice(Code.GUARD_PLUGIN_IS_OLD)] if _plugin_lacks_tool_hook() else []


def _add_missing_events() -> str:
    """Gives an installation by `setup` the events that it lacks, with the command of its other hooks."""
    events = missing_events()
    if not events:
        return ""
    command = next(iter(our_commands().values()))
    file = claude_folder() / "settings.json"
    settings = read_json(file)
    hooks = object_at(settings, "hooks", file)
    for event in events:
        groups = hooks.get(event) or []
        if not isinstance(groups, list):
            raise unknown_form(file)
        hooks[event] = [*groups, our_group(event, command)]
    files.write(file.resolve(), json_bytes(settings | {"hooks": hooks}))
    return ", ".join(events)


def _plugin_lacks_tool_hook() -> bool:
    """Claude Code runs its own copy of the plugin, which can be older than this code. In doubt, it is not."""
    with suppress(BadInput, OSError, KeyError, TypeError, AttributeError):
        plugins = read_json(claude_folder() / "plugins/installed_plugins.json")["plugins"]
        for name, installations in plugins.items():
            if name.startswith(f"{APPLICATION}@"):
                return _TOOL_EVENT not in read_json(Path(installations[0]["installPath"], "hooks/hooks.json"))["hooks"]
    return False


def _is_for(home: Home, command: str) -> bool:
    """Whether a hook's command uses this home. One that names none uses the default."""
    assignments = [word for word in shlex.split(command, comments=True) if word.startswith("CM_HOME=")]
    if not assignments:
        return home.path == absolute("~/.context-memory")
    return home.path == absolute(assignments[0].removeprefix("CM_HOME="))


def _is_writable(file: Path) -> bool:
    """We replace the file, and root may write any. So its mode is asked whether its owner wants it changed."""
    return bool(file.stat().st_mode & stat.S_IWUSR)
