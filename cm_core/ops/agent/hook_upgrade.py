"""Finds the hook events and tools that an earlier `setup` did not know, and adds them or warns of their absence."""

import os
import re
import shlex
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.config.home import APPLICATION, Home, absolute
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.agent.claude_settings import (
    HOOK_MARKER,
    claude_folder,
    installed,
    json_bytes,
    object_at,
    our_commands,
    our_group,
    plugin_hooks,
    read_json,
    strings_in,
    unknown_form,
)
from cm_core.store import files
from cm_core.text import encoding

# The events that the first release set up. Whoever lacks one of these has taken it out on purpose.
_FIRST_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PostCompact", "SessionEnd")
_TOOL_EVENT = "PreToolUse"
# The tools for which that event was set up before matchers were recorded.
_FIRST_MATCHER = "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"
# In the home. It lists the events that have been set up, and as `<event>=<matcher>` for which tools. So what the user
# takes out is not added again.
_EVENTS_FILE = ".hook-events"


def missing_events() -> list[str]:
    """Returns the events for which an installation by `setup` has no hook. There are none without such a one."""
    commands = our_commands()
    return [event for event in plugin_hooks() if commands and event not in commands]


def all_that_is_missing() -> list[str]:
    """Names the missing events, and as `PreToolUse (Read)` the tools for which a hook of ours is not called."""
    return [*_named(_missing_tools()), *missing_events()]


def upgrade(home: Home) -> list[Notice]:
    """Adds the events and tools that are newer than the user's `setup`, once. Returns what the user should be told.

    It does so only where the user has plainly asked for our hooks: all the earlier ones are there, they are for this
    home, and the file can be written. Otherwise it only says what is missing.
    """
    try:
        commands = our_commands()
        has_plugin, _ = installed()
        if not commands or has_plugin or not _is_for(home, next(iter(commands.values()))):
            return []
        recorded = [*_FIRST_EVENTS, *encoding.text_of(files.read(home.path / _EVENTS_FILE) or b"").split()]
        missing = missing_events()
        new_events = [event for event in missing if event not in recorded]
        new_tools = {event: tools for event, tools in _missing_tools().items() if _is_as_set_up(event, recorded)}
        file = claude_folder() / "settings.json"
        if (new_events or new_tools) and new_events == missing and _is_writable(file):
            with suppress(OSError):
                _add(new_events, renewed_events=list(new_tools))
                record_events(home)
                return [Notice(Code.HOOKS_ADDED, events=", ".join([*_named(new_tools), *new_events]), file=file)]
    except (BadInput, OSError, ValueError):
        # `cm doctor` reports settings that cannot be read.
        return []
    if _TOOL_EVENT not in missing and not new_events and not new_tools:
        return []
    return [Notice(Code.HOOKS_MISSING, events=", ".join([*_named(new_tools), *missing]))]


def record_events(home: Home) -> None:
    lines = []
    for event in plugin_hooks():
        lines.append(f"{event}\n")
        if matcher := _wanted_matcher(event):
            lines.append(f"{event}={matcher}\n")
    with suppress(OSError):
        files.write(home.path / _EVENTS_FILE, "".join(lines).encode())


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


def _missing_tools() -> dict[str, list[str]]:
    """Returns, for each event that has a hook of ours, the tools that its matcher leaves out."""
    hooks = _present_hooks()
    missing = {}
    for event in plugin_hooks():
        matchers = [str(group.get("matcher") or "*") for group in _our_groups(hooks, event)]
        wanted_tools = _wanted_matcher(event).split("|")
        tools = [tool for tool in wanted_tools if not any(_matches(matcher, tool) for matcher in matchers)]
        if matchers and _wanted_matcher(event) and tools:
            missing[event] = tools
    return missing


def _matches(matcher: str, tool: str) -> bool:
    if matcher == "*":
        return True
    try:
        return re.fullmatch(matcher, tool) is not None
    except re.error:
        return False


def _named(tools_by_event: dict[str, list[str]]) -> list[str]:
    return [f"{event} ({', '.join(tools)})" for event, tools in tools_by_event.items()]


def _is_as_set_up(event: str, recorded: list[str]) -> bool:
    """Whether our hook for the event still has the matcher that `setup` gave it, and not one of the user's."""
    matchers = [line.partition("=")[2] for line in recorded if line.startswith(f"{event}=")] or [_FIRST_MATCHER]
    return all(group.get("matcher") in matchers for group in _our_groups(_present_hooks(), event))


def _wanted_matcher(event: str) -> str:
    return str(plugin_hooks()[event][0].get("matcher", ""))


def _present_hooks() -> dict[str, Any]:
    file = claude_folder() / "settings.json"
    return object_at(read_json(file), "hooks", file)


def _our_groups(hooks: dict[str, Any], event: str) -> list[dict[str, Any]]:
    groups = hooks.get(event)
    if not isinstance(groups, list):
        return []
    return [group for group in groups if isinstance(group, dict) and _is_ours(group.get("hooks"))]


def _is_ours(hook: object) -> bool:
    return any(text.endswith(HOOK_MARKER) for text in strings_in(hook))


def _add(events: list[str], *, renewed_events: list[str]) -> None:
    """Adds a hook for each of the events, with the command of our other hooks, and renews the others' matchers."""
    command = next(iter(our_commands().values()))
    file = claude_folder() / "settings.json"
    settings = read_json(file)
    hooks = object_at(settings, "hooks", file)
    for event in events:
        groups = hooks.get(event) or []
        if not isinstance(groups, list):
            raise unknown_form(file)
        hooks[event] = [*groups, our_group(event, command)]
    for event in renewed_events:
        for group in _our_groups(hooks, event):
            if not isinstance(group["hooks"], list):
                raise unknown_form(file)
            # A hook that the user has put beside ours keeps its tools.
            if their_hooks := [hook for hook in group["hooks"] if not _is_ours(hook)]:
                hooks[event].append(group | {"hooks": their_hooks})
            group["hooks"] = [hook for hook in group["hooks"] if _is_ours(hook)]
            group["matcher"] = _wanted_matcher(event)
    files.write(file.resolve(), json_bytes(settings | {"hooks": hooks}))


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
