"""Puts our hooks into a client's settings, and takes them out.

Claude Code and Codex have the same form: `{"hooks": {EVENT: [GROUP, ...]}}`, where a group has a list of `hooks`, and
may have a `matcher` that names tools.
"""

from pathlib import Path
from typing import Any

from cm_core.config import launcher
from cm_core.model.errors import BadInput
from cm_core.ops.agent.claude_settings import HOOK_MARKER, object_at

Group = dict[str, Any]


def our_command() -> str:
    return f"{launcher.shell_command()} hook{HOOK_MARKER}"


def with_ours(settings: dict[str, Any], wanted: dict[str, Group], file: Path) -> tuple[dict[str, Any], str]:
    """Returns the settings with just the `wanted` group of ours for each event, and a description of the change.

    The description is empty if there is no change. `file` is for the error message.
    """
    hooks = object_at(settings, "hooks", file)
    changed_events = []
    for event in dict.fromkeys([*wanted, *hooks]):
        present = hooks.get(event, [])
        if event not in wanted and HOOK_MARKER not in str(present):
            continue
        try:
            groups = _with_our_group(present, wanted.get(event))
        except (TypeError, KeyError, AttributeError) as error:
            raise unknown_form(file, event) from error
        if groups != present:
            hooks = with_entry(hooks, event, groups)
            changed_events.append(event)
    if not changed_events:
        return settings, ""
    events = ", ".join(changed_events)
    description = f"remove a hook for {events}"
    if wanted:
        description = f"add a hook for {events}: {our_command().removesuffix(HOOK_MARKER)}"
    return with_entry(settings, "hooks", hooks), description


def unknown_form(file: Path, event: str) -> BadInput:
    return BadInput(f'{file}: "hooks" has an unknown form at "{event}". Mend it first.')


def is_ours(hook: dict[str, Any]) -> bool:
    return bool(hook.get("command", "").endswith(HOOK_MARKER))


def with_entry(table: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """Returns a copy with this value. An empty value removes the key, unless the user had left it empty too."""
    copy = dict(table)
    if value:
        copy[key] = value
    elif copy.get(key):
        del copy[key]
    return copy


def _with_our_group(present: list[Group], wanted: Group | None) -> list[Group]:
    # A hook that is right keeps its place, and any timeout that the user has given it.
    if _our_hooks_in(present) == _our_hooks_in([wanted] if wanted else []):
        return present
    groups = []
    for group in present:
        other_hooks = [hook for hook in group["hooks"] if not is_ours(hook)]
        was_empty = not group["hooks"]
        if other_hooks or was_empty:
            groups.append(group | {"hooks": other_hooks})
        elif wanted and wanted not in groups:
            # Codex trusts a hook by its position, so the user's later groups must not move.
            groups.append(wanted)
    if wanted and wanted not in groups:
        groups.append(wanted)
    return groups


def _our_hooks_in(groups: list[Group]) -> list[tuple[str, str]]:
    """Returns the matcher and the command of each."""
    ours = []
    for group in groups:
        ours += [(group.get("matcher") or "", hook["command"]) for hook in group["hooks"] if is_ours(hook)]
    return ours
