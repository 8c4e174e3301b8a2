"""Lists everything that users' programs may rely on, and says what a change would take away from them.

`tests/data/surface.txt` has a line for each public thing: its name, and then its parts, such as arguments or fields.
"""

import dataclasses
import inspect
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

import cm_core
from cm_core.adapters.mcp import cognitive
from cm_core.adapters.web import openapi, routes
from cm_core.config.settings import Role, Settings
from devtools import memory_files, references
from devtools.source import ROOT

FILE = ROOT / "tests/data/surface.txt"

Surface = dict[str, list[str]]

_REQUIRED = " required"


def files() -> dict[Path, str]:
    """The list only grows, so a change that would break a program is refused here."""
    now = current()
    if lost := breaks(recorded(), now):
        raise ValueError("\n".join(["Programs that were written against a release would break:", *lost]))
    lines = ["; ".join([name, *parts]) for name, parts in sorted(now.items())]
    return {FILE: "\n".join(lines) + "\n"}


def recorded() -> Surface:
    surface = {}
    for line in FILE.read_text(encoding="utf-8").splitlines():
        name, *parts = line.split("; ")
        surface[name] = parts
    return surface


def breaks(before: Surface, now: Surface) -> list[str]:
    """What is gone, has changed, or is newly required. A required argument may become optional."""
    found = []
    for name, old_parts in before.items():
        if name not in now:
            found.append(f"{name} is gone.")
            continue
        for part in old_parts:
            if part not in now[name] and not _has_become_optional(part, now[name]):
                found.append(f"{name} has lost or changed `{part}`.")
        for part in now[name]:
            if part.endswith(_REQUIRED) and part not in old_parts:
                found.append(f"{name} has a new `{part}`.")
    return found


def _has_become_optional(old_part: str, parts: list[str]) -> bool:
    if not old_part.endswith(_REQUIRED):
        return False
    argument = old_part.removesuffix(_REQUIRED)
    return any(part == argument or part.startswith(f"{argument} = ") for part in parts)


def current() -> Surface:
    surface = _python() | _results() | _command_line() | _mcp() | _routes()
    surface["settings"] = _field_names(Settings) + _field_names(Role)
    return surface


def _python() -> Surface:
    surface = {"python names": list(cm_core.__all__), "python Memory": list(_parameters(cm_core.Memory.__init__))}
    for name, method in inspect.getmembers(cm_core.Memory, inspect.isfunction):
        if not name.startswith("_"):
            surface[f"python Memory.{name}"] = list(_parameters(method))
    return surface


def _parameters(method: Callable[..., object]) -> Iterator[str]:
    _self, *parameters = inspect.signature(method).parameters.values()
    public = [parameter for parameter in parameters if not parameter.name.startswith("_")]
    for position, parameter in enumerate(public):
        text = parameter.name
        if parameter.kind is not parameter.KEYWORD_ONLY:
            text += f" at {position}"
        yield text + _REQUIRED if parameter.default is parameter.empty else f"{text} = {parameter.default!r}"


def _results() -> Surface:
    exported = [getattr(cm_core, name) for name in cm_core.__all__]
    results = {value for value in exported if isinstance(value, type) and dataclasses.is_dataclass(value)}
    # Some results are public only as the JSON of a route.
    results |= memory_files.results_of(endpoint.function for endpoint in routes.ENDPOINTS)
    return {f"json {result.__name__}": _field_names(result) for result in results}


def _field_names(result: Any) -> list[str]:
    return [field.name.removesuffix("_") for field in dataclasses.fields(result)]


def _command_line() -> Surface:
    return {f"cm {name}": list(_flags(command)) for name, command in references.commands()}


def _flags(command: click.Command) -> Iterator[str]:
    for parameter in command.params:
        for flag in parameter.opts + parameter.secondary_opts:
            yield _marked(flag, is_required=parameter.required)


def _mcp() -> Surface:
    surface = {f"mcp {tool.name}": list(_properties(tool.input_schema)) for tool in references.tools("all")}
    surface["mcp resources"] = list(cognitive.RESOURCES)
    return surface


def _routes() -> Surface:
    surface = {}
    for path, methods in json.loads(openapi.describe(routes.ENDPOINTS))["paths"].items():
        for method, route in methods.items():
            parts = [_marked(each["name"], is_required=each.get("required", False)) for each in route["parameters"]]
            bodies = route.get("requestBody", {}).get("content", {})
            if "application/json" in bodies:
                parts += _properties(bodies["application/json"]["schema"])
            surface[f"{method.upper()} {path}"] = parts
    return surface


def _properties(schema: dict[str, Any]) -> Iterator[str]:
    """Each property of a JSON schema, with its choices or else its types."""
    for name, about in schema.get("properties", {}).items():
        types = set()
        choices = []
        for alternative in about.get("anyOf", [about]):
            types.add(alternative.get("type", "object"))
            choices += alternative.get("enum", ())
        allowed = choices or sorted(types - {"null"})
        yield _marked(f"{name}: {'|'.join(allowed)}", is_required=name in schema.get("required", ()))


def _marked(part: str, *, is_required: bool) -> str:
    return part + _REQUIRED if is_required else part
