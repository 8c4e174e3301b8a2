"""Turns plain functions that take a `Memory` into routes, and describes them as OpenAPI."""

import inspect
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NewType, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from cm_core.adapters.web.guard import failure
from cm_core.adapters.web.wording import WORDING
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.notice import worded_error
from cm_core.model.results.as_json import as_reply
from cm_core.version import VERSION

# A parameter of this type comes from the header of its name.
Header = NewType("Header", str)

_STATUSES = {"bad_input": 400, "not_found": 404, "conflict": 409, "unavailable": 503}
_REFERENCE = "#/components/schemas/{model}"


@dataclass(frozen=True)
class Audio:
    """A parameter of this type is the whole body."""

    data: bytes
    media_type: str


@dataclass(frozen=True)
class Endpoint:
    """A GET takes its arguments from the query, and a POST from a JSON object."""

    method: str
    path: str
    function: Callable[..., Any]

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    @cached_property
    def _model(self) -> type[BaseModel]:
        own = (each for each in self._parameters if each.annotation not in (Audio, Header | None))
        fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in own}
        return create_model(f"{self.function.__name__}_request", __config__=ConfigDict(extra="forbid"), **fields)

    async def answer(self, request: Request, workspace: str) -> Response:
        try:
            given = dict(self._model.model_validate(await self._given(request))) | await self._special(request)
            memory = Memory(request.query_params.get("workspace") or workspace, client="web")
            return await run_in_threadpool(self._respond, memory, given)
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, each['loc'])) or 'The body'}: {each['msg']}" for each in error.errors()[:5])
            return failure(400, BadInput.code, "; ".join(causes)[:1000] + ".")
        except ContextMemoryError as error:
            return failure(_STATUSES.get(error.code, 500), error.code, worded_error(error, WORDING))

    def describe(self, schemas: dict[str, Any]) -> dict[str, Any]:
        def schema_of(kind: Any) -> dict[str, Any]:
            found = TypeAdapter(kind).json_schema(ref_template=_REFERENCE)
            schemas.update(found.pop("$defs", {}))
            return found

        asked, returned = schema_of(self._model), inspect.signature(self.function).return_annotation
        given = {"application/json": {"schema": schema_of(returned)}} if returned is not Response else {"*/*": {}}
        parameters: list[dict[str, Any]] = [{"name": "workspace", "in": "query", "schema": {"type": "string"}}]
        described = {
            "operationId": self.function.__name__,
            "description": " ".join((self.function.__doc__ or "").split()),
            "parameters": parameters,
            "responses": {
                "200": {"description": "Done.", "content": given},
                "default": {"$ref": "#/components/responses/Failure"},
            },
        }
        for each in self._parameters:
            if each.annotation == Header | None:
                parameters.append({"name": _header(each.name), "in": "header", "schema": {"type": "string"}})
            elif each.annotation is Audio:
                described["requestBody"] = {"content": {"audio/*": {"schema": {"type": "string", "format": "binary"}}}}
            elif self.method == "GET":
                own = {"required": each.default is each.empty, "schema": asked["properties"][each.name]}
                parameters.append({"name": each.name, "in": "query", **own})
            else:
                described["requestBody"] = {"required": True, "content": {"application/json": {"schema": asked}}}
        return described

    def _respond(self, memory: Memory, given: dict[str, Any]) -> Response:
        result = self.function(memory, **given)
        return (
            result
            if isinstance(result, Response)
            else Response(json.dumps(as_reply(result, WORDING)), media_type="application/json")
        )

    async def _given(self, request: Request) -> Any:
        if self.method == "GET":
            query, lists = request.query_params, {p.name for p in self._parameters if get_origin(p.annotation) is list}
            return {
                name: query.getlist(name) if name in lists else query[name] for name in query if name != "workspace"
            }
        if not self._model.model_fields:
            return {}
        try:
            return json.loads(await request.body())
        except (ValueError, RecursionError) as error:
            raise BadInput("The body is not valid JSON.") from error

    async def _special(self, request: Request) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in self._parameters:
            if each.annotation == Header | None:
                found[each.name] = request.headers.get(_header(each.name))
            elif each.annotation is Audio:
                media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
                if not re.fullmatch(r"(audio|video)/[a-z0-9-]{1,20}", media_type):
                    raise BadInput("The body must be audio, with a Content-Type such as audio/webm.")
                found[each.name] = Audio(await request.body(), media_type)
        return found


def openapi(endpoints: Iterable[Endpoint]) -> str:
    schemas: dict[str, Any] = {}
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = endpoint.describe(schemas)
    text = {"type": "string"}
    error = {
        "type": "object",
        "properties": {"error": {"type": "object", "properties": {"code": text, "message": text}}},
    }
    components = {
        "schemas": schemas,
        "responses": {
            "Failure": {"description": "It names the cause.", "content": {"application/json": {"schema": error}}}
        },
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    about = {"openapi": "3.1.0", "info": {"title": "Context Memory", "version": VERSION}, "security": [{"token": []}]}
    return json.dumps(about | {"paths": paths, "components": components}).replace('"from_"', '"from"')


def _header(name: str) -> str:
    return name.replace("_", "-").title()
