"""Every way by which text reaches an agent, a provider or an export for sharing, read from the registries."""

import asyncio
import json
import re
import shlex
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import click
from mcp import Client, MCPError
from mcp.server import MCPServer

import cm_core
from bench.machines import arguments, command_line
from bench.machines.arguments import Subject
from bench.machines.machine import HAS_REVIEW, WORKSPACE
from cm_core import Memory, NotFound
from cm_core.adapters import mcp
from cm_core.adapters.cli import app
from cm_core.formats.exports import WRITERS

T = TypeVar("T")

_CHECKOUT = Path(cm_core.__file__).parent.parent
# For a release whose formats do not say so themselves.
_FOR_SHARING = ("chunks", "html")
_NOT_GENERATED = {"help", "workspace", "agent", "is_agent", "as_agent"}
_TYPES = {"integer": "integer", "integer range": "integer", "float": "number", "float range": "number"}


@dataclass(frozen=True)
class Reply:
    """`text` is all that the caller got, a refusal too."""

    request: str
    text: str
    has_worked: bool = True


@dataclass(frozen=True)
class Route:
    """`call` works on the home that the environment names."""

    name: str
    call: Callable[[Subject], Reply]
    only_reads: bool


def all_routes() -> list[Route]:
    server = mcp.build("all", WORKSPACE, None)
    return [*_tools(server), *_resources(server), *_hooks(), *_skill_commands(), *_exports(), *_provider_calls()]


def _ask(server: MCPServer, question: Callable[[Client], Awaitable[T]]) -> T | MCPError:
    async def connected() -> T | MCPError:
        async with Client(server) as client:
            try:
                return await question(client)
            except MCPError as error:
                return error

    return asyncio.run(connected())


def _tools(server: MCPServer) -> Iterator[Route]:
    for tool in asyncio.run(server.list_tools()):
        only_reads = bool(tool.annotations and tool.annotations.read_only_hint)
        yield Route(f"tool {tool.name}", partial(_call_tool, server, tool.name, tool.input_schema), only_reads)


def _call_tool(server: MCPServer, name: str, schema: dict[str, Any], subject: Subject) -> Reply:
    given = arguments.for_schema(schema, subject)
    result = _ask(server, lambda client: client.call_tool(name, given))
    _wait_for_timers()
    return Reply(str(given), repr(result), not (isinstance(result, MCPError) or result.is_error))


def _wait_for_timers() -> None:
    """The server prepares the hooks shortly after a write. That must be over before another home's turn, or a fork."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join()


def _resources(server: MCPServer) -> Iterator[Route]:
    addresses = [str(resource.uri) for resource in asyncio.run(server.list_resources())]
    addresses += [template.uri_template for template in asyncio.run(server.list_resource_templates())]
    for address in addresses:
        yield Route(f"resource {address}", partial(_read_resource, server, address), only_reads=True)


def _read_resource(server: MCPServer, template: str, subject: Subject) -> Reply:
    def expand(variable: re.Match[str]) -> str:
        is_optional = variable[1] == "?"
        names = variable[2].split(",")
        fields = {name: {"type": "integer" if name in arguments.NUMBERS else "string"} for name in names}
        schema = {"properties": fields, "required": [] if is_optional else names}
        given = arguments.for_schema(schema, subject)
        if not is_optional:
            return quote(str(given[names[0]]))
        return f"?{urlencode(given, quote_via=quote)}" if given else ""

    address = re.sub(r"\{(\??)([\w,]+)\}", expand, template)
    result = _ask(server, lambda client: client.read_resource(address))
    return Reply(address, repr(result), not isinstance(result, MCPError))


def _hooks() -> Iterator[Route]:
    registry = json.loads((_CHECKOUT / "hooks/hooks.json").read_text())
    for event, groups in registry["hooks"].items():
        commands: set[str] = set()
        for group in groups:
            commands.update(hook["command"] for hook in group["hooks"])
        for command in sorted(commands):
            yield Route(f"hook {event}", partial(_send_event, event, shlex.split(command)[1:]), only_reads=True)


def _send_event(name: str, words: list[str], subject: Subject) -> Reply:
    """Events have no schema, so each gets the fields of all."""
    transcript = subject.folder / "transcript.jsonl"
    transcript.touch()
    event = {
        "hook_event_name": name,
        "session_id": str(uuid.uuid4()),
        "transcript_path": str(transcript),
        "cwd": str(subject.folder),
        "source": subject.chance.choice(["startup", "resume", "compact"]),
        "prompt": subject.query,
        "tool_name": "Bash",
        "tool_input": {"command": f"echo {subject.query}"},
        "error": subject.query,
        "agent_id": "explorer",
        "agent_type": "Explore",
    }
    return Reply(subject.query, command_line.run_hook(words, event))


def _skill_commands() -> Iterator[Route]:
    """A command runs with --agent only if the skill gives it that flag, wherever it spells the command out."""
    skill = (_CHECKOUT / "SKILL.md").read_text().replace("\\\n", " ")
    context = click.Context(app.cm)
    is_for_agent: dict[str, bool] = {}
    for call in re.finditer(r"scripts/cm(?:_| (?:--agent )?)(\w+)[^`\n]*", skill):
        name = call[1]
        is_for_agent[name] = is_for_agent.get(name, True) and "--agent" in call[0]
    for word in re.findall(r"`(\w+)[^`\n]*`", skill):
        if word in app.cm.list_commands(context):
            is_for_agent.setdefault(word, "--agent" in skill)
    if HAS_REVIEW:
        # The skill may name it as a command for the user. An agent that runs it has the flag, as everywhere.
        is_for_agent["review"] = True
    for name, has_flag in is_for_agent.items():
        command = app.cm.get_command(context, name)
        if command is None:
            raise LookupError(f"SKILL.md teaches the command {name}, which does not exist.")
        flags = ["--agent"] if has_flag else []
        for words, leaf in _leaves([name], command):
            yield Route(f"command {' '.join(words)}", partial(_run_command, [*words, *flags], leaf), only_reads=False)


def _leaves(words: list[str], command: click.Command) -> Iterator[tuple[list[str], click.Command]]:
    if not isinstance(command, click.Group):
        yield words, command
        return
    for name, inner in command.commands.items():
        yield from _leaves([*words, name], inner)


def _run_command(start: list[str], command: click.Command, subject: Subject) -> Reply:
    parameters = {}
    for parameter in command.params:
        if parameter.name and parameter.name not in _NOT_GENERATED:
            parameters[parameter.name] = parameter
    schema = {
        "properties": {name: _field(parameter) for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.required],
    }
    given = arguments.for_schema(schema, subject) | _beyond_the_schema(start, subject)
    words = list(start)
    for name, parameter in parameters.items():
        if name in given and "--agent" not in parameter.opts:
            words += _as_words(parameter, given[name])
    status, printed = command_line.run(words)
    return Reply(shlex.join(words), printed + _read_folder(subject.folder / "output"), status == 0)


def _field(parameter: click.Parameter) -> dict[str, Any]:
    if isinstance(parameter, click.Option) and parameter.is_flag:
        return {"type": "boolean"}
    if isinstance(parameter.type, click.Choice):
        return {"enum": list(parameter.type.choices)}
    return {"type": _TYPES.get(parameter.type.name, "string")}


def _beyond_the_schema(words: list[str], subject: Subject) -> dict[str, Any]:
    """Where a parameter's name and type do not tell what it takes."""
    command = words[0]
    if command == "review":
        return {"item": _some_item(words[1], subject)}
    if command == "relate":
        return {"words": [subject.some_id(), "related_to", subject.some_id()]}
    if command == "restore":
        return {"to": subject.chance.choice([None, "HEAD", "HEAD~2", "HEAD~8"])}
    if command == "export":
        # Without a place, the file would land in the current folder, where nothing looks for leaks.
        return {"format": subject.chance.choice([*WRITERS, "all"]), "output": f"{subject.folder}/output/"}
    return {}


def _some_item(subcommand: str, subject: Subject) -> str | None:
    """An item as a person sees it, which may be private. For an undo, an agent or a person dismisses it first."""
    item_ids = [item.id for item in Memory(WORKSPACE).review().items]
    if not item_ids:
        return None
    item_id = subject.chance.choice(item_ids)
    if subcommand == "undo":
        with suppress(NotFound):
            Memory(WORKSPACE, agent=subject.chance.random() < 0.5).review_dismiss(item_id)
    return item_id


def _as_words(parameter: click.Parameter, value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(parameter, click.Argument):
        return value if isinstance(value, list) else [str(value)]
    if value is True:
        return [parameter.opts[0]]
    return [parameter.opts[0], str(value)]


def _exports() -> Iterator[Route]:
    for name, writer in WRITERS.items():
        yield Route(f"export {name} by an agent", partial(_export, name, True), only_reads=True)
        if getattr(writer, "for_sharing", name in _FOR_SHARING):
            yield Route(f"export {name} for sharing", partial(_export, name, False), only_reads=True)


def _export(name: str, is_agent: bool, subject: Subject) -> Reply:
    output = subject.folder / "output"
    output.mkdir(exist_ok=True)
    with_outdated = subject.chance.random() < 0.5
    exported = Memory(WORKSPACE, agent=is_agent).export(name, output, all=with_outdated)
    told = repr(exported) if is_agent else ""
    return Reply(f"all={with_outdated}", told + _read_folder(output))


def _provider_calls() -> Iterator[Route]:
    """A person calls these and may see everything. What counts is what the provider is sent."""
    calls: dict[str, Callable[[Memory, str], object]] = {
        "ask": lambda memory, query: memory.ask(query),
        "reflect": lambda memory, query: memory.reflect(query, "It is in the list."),
        "deep search": lambda memory, query: memory.search(query, deep=True),
    }
    for name, call in calls.items():
        yield Route(f"provider in {name}", partial(_call_as_person, call), only_reads=name != "reflect")


def _call_as_person(call: Callable[[Memory, str], object], subject: Subject) -> Reply:
    call(Memory(WORKSPACE), subject.query)
    return Reply(subject.query, "")


def _read_folder(folder: Path) -> str:
    return "".join(f"{file.name}\n{file.read_text()}" for file in folder.rglob("*") if file.is_file())
