"""Reads Claude Code's user settings, and finds our hooks in them."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from cm_core.config.home import APPLICATION, bundled
from cm_core.model.errors import BadInput, reason
from cm_core.store import files
from cm_core.text import encoding

# This ends the command of each of our hooks, so that it is recognised wherever the package was installed at the time.
HOOK_MARKER = f" # {APPLICATION}"
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_VARIABLE_ASSIGNMENT = re.compile(r"CM_\w+=")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def installed() -> tuple[bool, list[str]]:
    """Returns whether Claude Code has our plugin switched on, and the programs that the hooks from `setup` run."""
    file = claude_folder() / "settings.json"
    settings = read_json(file)
    plugins = object_at(settings, "enabledPlugins", file)
    has_plugin = any(is_enabled and name.startswith(f"{APPLICATION}@") for name, is_enabled in plugins.items())
    hook_texts = strings_in(settings.get("hooks"))
    programs = [program_of(text) for text in sorted(hook_texts) if text.endswith(HOOK_MARKER)]
    return has_plugin, programs


def our_commands() -> dict[str, str]:
    """Returns the command of each hook that `setup` has added, by its event."""
    file = claude_folder() / "settings.json"
    commands = {}
    for event, groups in object_at(read_json(file), "hooks", file).items():
        for text in sorted(strings_in(groups)):
            if text.endswith(HOOK_MARKER):
                commands[event] = text
    return commands


def plugin_hooks() -> dict[str, Any]:
    """The plugin's file says which events we need, for which tools, and with which timeouts."""
    return dict(json.loads(bundled("hooks/hooks.json").read_bytes())["hooks"])


def our_group(event: str, command: str) -> dict[str, Any]:
    (plugin_group,) = plugin_hooks()[event]
    return dict(plugin_group, hooks=[plugin_group["hooks"][0] | {"command": command}])


def unknown_form(file: Path) -> BadInput:
    return BadInput(f'{file}: "hooks" has a form that Claude Code does not know. Mend it first.')


def strings_in(value: object) -> set[str]:
    """Returns every string within a JSON value, whatever form that has."""
    return {json.loads(literal) for literal in _JSON_STRING.findall(json.dumps(value))}


def program_of(shell_command: str) -> str:
    words = shlex.split(shell_command, comments=True)
    return next(word for word in words if not _VARIABLE_ASSIGNMENT.match(word))


def object_at(table: dict[str, Any], key: str, file: Path) -> dict[str, Any]:
    """Returns a copy of the JSON object under a key, or an empty one. `file` is for the error message."""
    value = table.get(key) or {}
    if not isinstance(value, dict):
        raise BadInput(f'{file}: "{key}" must be an object. Mend it first.')
    return dict(value)


def read_json(file: Path) -> dict[str, Any]:
    """Reads a JSON object. A file that is missing or empty counts as an empty object."""
    try:
        text = encoding.text_of(files.read(file) or b"").strip()
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError) as error:
        raise BadInput(f"{file} is not valid JSON, and is left as it is: {reason(error)}. Mend it first.") from error


def json_bytes(table: dict[str, Any]) -> bytes:
    text = json.dumps(table, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")
