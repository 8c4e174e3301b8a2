"""Turns plain functions that take a `Memory` into MCP tools."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, ResourceSecurity
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations

from cm_core.adapters.mcp import streams
from cm_core.adapters.mcp.after_writes import HookPreparer
from cm_core.adapters.mcp.replies import Result
from cm_core.adapters.mcp.roots import Roots, leads_to_no_project
from cm_core.adapters.mcp.wording import WORDING
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.errors import ContextMemoryError
from cm_core.model.notice import Notice, worded_error
from cm_core.model.notice_codes import Code
from cm_core.model.results.as_json import reworded
from cm_core.version import VERSION

_CHOICES = ("relevance", "status", "scope", "direction")
_CLIENT_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class Offer:
    """A tool. Its function takes a `Memory` first. A parameter `scope` chooses that memory."""

    function: Callable[..., Result]
    effect: Literal["reads", "adds", "changes"]
    always_load: bool = False


class Server(MCPServer):
    def __init__(self, offers: Iterable[Offer], instructions: str, workspace: str | None, folder: str | None) -> None:
        super().__init__("context-memory", instructions=instructions, version=VERSION, log_level="WARNING")
        self._workspace = workspace
        self._folder = folder
        # Only over standard streams, since the folders of a client on another machine mean nothing here.
        self._roots: Roots | None = None
        self._parameters: dict[str, list[str]] = {}
        self._hook_preparer = HookPreparer()
        for offer in offers:
            self._offer(offer)

    async def run_stdio_async(self) -> None:
        """Does what the SDK's method does, with quicker streams. They have as much of a file as the SDK uses."""
        if self._workspace is None and self._folder is None and leads_to_no_project():
            self._roots = Roots()
        incoming, outgoing = streams.claim()
        stdin: Any = streams.lines(incoming)
        stdout: Any = streams.Writer(outgoing)
        server = self._lowlevel_server
        async with stdio_server(stdin, stdout) as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [tool.model_copy(update={"input_schema": _lean(tool.input_schema)}) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        self._refuse_unknown_arguments(name, arguments)
        given = {key: _as_meant(key, value) for key, value in arguments.items() if value is not None}
        if self._roots and context is not None:
            if question := await self._roots.ask(context):
                return question
            self._folder = self._roots.project_folder
        return await super().call_tool(name, given, context)

    def publish(self, address: str, function: Callable[..., Result]) -> None:
        """A resource. Its function takes a `Memory` first, and the address's parameters as text."""

        def read(**arguments: str) -> str:
            try:
                memory = Memory(self._workspace, folder=self._folder, client="mcp", agent=True)
                return json.dumps(reworded(function(memory, **arguments), WORDING), ensure_ascii=False)
            except ContextMemoryError as error:
                raise ResourceError(worded_error(error, WORDING)) from error

        _, *parameters = inspect.signature(function).parameters.values()
        # The SDK describes a resource from these.
        read.__name__ = function.__name__
        read.__doc__ = function.__doc__
        read.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        read.__annotations__ = {parameter.name: str for parameter in parameters}
        # These are free text, and never paths.
        security = ResourceSecurity(exempt_params={parameter.name for parameter in parameters})
        self.resource(address, mime_type="application/json", security=security if parameters else None)(read)

    def _refuse_unknown_arguments(self, tool: str, arguments: dict[str, Any]) -> None:
        """The SDK would drop a misspelt argument without a word, and with it a filter or a change."""
        known = self._parameters.get(tool)
        if known is None:
            return
        if unknown := sorted(arguments.keys() - known):
            raise ToolError(f"{tool} has no argument {', '.join(unknown)}. It takes: {', '.join(known) or 'none'}.")

    def _offer(self, offer: Offer) -> None:
        def run(ctx: Context, **arguments: Any) -> CallToolResult:
            workspace = vocab.GLOBAL if arguments.get("scope") == vocab.GLOBAL else self._workspace
            try:
                memory = Memory(workspace, folder=self._folder, client=_client(ctx), agent=True)
                reply = offer.function(memory, **arguments)
                if offer.effect == "adds" and workspace is None and self._roots and self._folder is None:
                    reply["warnings"] = [*reply.get("warnings", []), Notice(Code.NO_PROJECT_FOLDER)]
                result = reworded(reply, WORDING)
            except ContextMemoryError as error:
                raise ToolError(worded_error(error, WORDING)) from error
            if offer.effect != "reads":
                self._hook_preparer.schedule(self._workspace, self._folder)
            text = TextContent(type="text", text=json.dumps(result, ensure_ascii=False))
            return CallToolResult(content=[text], structured_content=result)

        # The SDK describes a tool from its name and signature.
        name = offer.function.__name__
        run.__name__ = name
        _, *parameters = inspect.signature(offer.function).parameters.values()
        context = inspect.Parameter("ctx", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Context)
        run.__signature__ = inspect.Signature([context, *parameters])  # type: ignore[attr-defined]
        self._parameters[name] = [parameter.name for parameter in parameters]
        hints = ToolAnnotations(read_only_hint=offer.effect == "reads", open_world_hint=False)
        if offer.effect != "reads":
            hints.destructive_hint = offer.effect == "changes"
        self.add_tool(
            run,
            description=" ".join((offer.function.__doc__ or "").split()),
            annotations=hints,
            meta={"anthropic/alwaysLoad": True} if offer.always_load else None,
            structured_output=False,
        )


def _as_meant(argument: str, value: Any) -> Any:
    """Models often send a list as one text, or a choice with a capital."""
    if not isinstance(value, str):
        return value
    if argument.endswith(("tags", "also")) and not value.startswith("["):
        return [value]
    if argument in _CHOICES:
        return value.lower()
    return value


def _client(ctx: Context) -> str:
    """The author of the commits that this client causes."""
    about = ctx.session.client_params
    if about is None:
        return "mcp"
    name = re.sub(r"[^\w .-]", "", about.client_info.name)[:_CLIENT_NAME_CHARACTERS].strip()
    return f"mcp ({name})" if name else "mcp"


def _lean(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Without the titles and empty defaults that pydantic adds, which every conversation would pay for."""
    lean = {key: value for key, value in schema.items() if key != "title"}
    lean["properties"] = {name: _lean_field(field) for name, field in schema.get("properties", {}).items()}
    return lean


def _lean_field(field: Mapping[str, Any]) -> dict[str, Any]:
    lean = dict(field)
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        # "This or null" is said by leaving the argument out.
        del lean["anyOf"]
        lean |= kinds[0]
    return {key: value for key, value in lean.items() if key != "title" and value not in ("", None)}
