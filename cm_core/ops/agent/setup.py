"""Connects an installed package to Claude Code, as the plugin does for a checkout."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from cm_core.config.home import APPLICATION, bundled
from cm_core.model.errors import BadInput, reason
from cm_core.model.results.health import Edit, Setup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.store import files
from cm_core.text import encoding

# Makes our hooks known to an undo, wherever the package was installed at the time.
_SIGN = f" # {APPLICATION}"
_SKILL_SIGN = "<!-- Written by cm setup claude-code. -->\n"
_VARIABLES = ("CM_HOME", "CM_STATE", "CM_CACHE", "CM_POSTGRES_BIN")


@operation
def setup(caller: Caller, client: str | None = None, *, undo: bool = False, dry_run: bool = False) -> Setup:
    """Return the MCP configuration for any client. For `claude-code`, also install hooks, MCP server and skill."""
    command = _command()
    places = {
        name: os.path.abspath(os.path.expanduser(value)) for name in _VARIABLES if (value := os.environ.get(name))
    }
    server = {"type": "stdio", "command": command[0], "args": [*command[1:], "mcp"], "env": places}
    if client not in (None, "claude-code") or (undo and not client):
        raise BadInput(
            "Only claude-code can be set up, or undone. Without a name, this prints the configuration for others."
        )
    planned = _plan(None if undo else server) if client else {}
    if not dry_run:
        # Dotfile managers keep these files behind links.
        files.write_all({file.resolve(): data for file, (data, _) in planned.items()})
    edits = [Edit(str(file), what) for file, (_, what) in planned.items()]
    return Setup(changes=edits, applied=bool(edits) and not dry_run, mcp={"mcpServers": {APPLICATION: server}})


def installed() -> tuple[bool, list[str]]:
    """Whether Claude Code has our plugin switched on, and the programs that hooks from `setup` run."""
    settings = _read(file := _claude_folder() / "settings.json")
    is_plugin = any(
        on and name.startswith(f"{APPLICATION}@") for name, on in _table(settings, "enabledPlugins", file).items()
    )
    commands = {json.loads(each) for each in re.findall(r'"(?:[^"\\]|\\.)*"', json.dumps(settings.get("hooks")))}
    ours = (shlex.split(command, comments=True) for command in sorted(commands) if command.endswith(_SIGN))
    return is_plugin, [next(word for word in words if not re.match(r"CM_\w+=", word)) for words in ours]


def _claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def _command() -> list[str]:
    launcher = bundled("scripts/cm")
    return (
        [str(launcher)]
        if (launcher.parent.parent / "pyproject.toml").exists()
        else [sys.executable, "-P", "-m", "cm_core"]
    )


def _plan(server: dict[str, Any] | None) -> dict[Path, tuple[bytes | None, str]]:
    """Each file that has to change, with its new bytes and what changes. With no server, ours is taken out."""
    folder = _claude_folder()
    words = (
        [
            *(f"{k}={shlex.quote(v)}" for k, v in server["env"].items()),
            shlex.join([server["command"], *server["args"][:-1]]),
        ]
        if server
        else []
    )
    shell, verb = " ".join(words), "add" if server else "remove"
    planned: dict[Path, tuple[bytes | None, str]] = {}
    settings, before = _read(file := folder / "settings.json"), _read(file)
    events = _set_hooks(settings, f"{shell} hook{_SIGN}" if server else None, file)
    if settings != before:
        planned[file] = (
            _written(settings),
            f"{verb} a hook for {', '.join(events)}" + f": {shell} hook" * bool(server),
        )
    state, before = (
        _read(file := (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"),
        _read(file),
    )
    servers = {name: value for name, value in _table(state, "mcpServers", file).items() if name != APPLICATION}
    _put(state, "mcpServers", servers | ({APPLICATION: server} if server else {}))
    if state != before:
        planned[file] = (_written(state), f"{verb} the MCP server {APPLICATION}")
    skill = (
        bundled("SKILL.md")
        .read_text(encoding="utf-8")
        .replace("scripts/cm", "cm")
        .replace("(README.md)", "(cm --help)")
    )
    skill = re.sub(r"cm_(\w+)\.py", r"cm \1", skill)
    wanted = f"{skill}\nRun `cm` as: `{shell}`\n\n{_SKILL_SIGN}".encode() if server else None
    present = files.read(file := folder / "skills" / APPLICATION / "SKILL.md")
    # A skill that someone put there in another way is theirs.
    if present != wanted and (present is None or present.endswith(_SKILL_SIGN.encode())):
        planned[file] = (wanted, f"{verb} the skill")
    return planned


def _set_hooks(settings: dict[str, Any], command: str | None, file: Path) -> list[str]:
    hooks, ours = _table(settings, "hooks", file), json.loads(bundled("hooks/hooks.json").read_bytes())["hooks"]
    try:
        for event, (group,) in ours.items():
            groups = [
                g | {"hooks": [h for h in g["hooks"] if not h.get("command", "").endswith(_SIGN)]}
                for g in hooks.get(event, [])
            ]
            kept = [
                new for new, old in zip(groups, hooks.get(event, []), strict=True) if new["hooks"] or not old["hooks"]
            ]
            _put(hooks, event, kept + ([{"hooks": [group["hooks"][0] | {"command": command}]}] if command else []))
    except (TypeError, KeyError, AttributeError) as error:
        raise BadInput(f'{file}: "hooks" has a form that Claude Code does not know. Mend it first.') from error
    _put(settings, "hooks", hooks)
    return list(ours)


def _put(table: dict[str, Any], key: str, value: Any) -> None:
    if value:
        table[key] = value
    elif table.get(key):
        del table[key]


def _table(settings: dict[str, Any], key: str, file: Path) -> dict[str, Any]:
    if not isinstance(table := settings.get(key) or {}, dict):
        raise BadInput(f'{file}: "{key}" must be an object. Mend it first.')
    return dict(table)


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(encoding.text_of(files.read(file) or b"").strip() or "{}"))
    except (ValueError, TypeError) as error:
        raise BadInput(f"{file} is not valid JSON, and is left as it is: {reason(error)}. Mend it first.") from error


def _written(settings: dict[str, Any]) -> bytes:
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
