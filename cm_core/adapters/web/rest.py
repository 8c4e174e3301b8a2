"""Turns plain functions that take a `Memory` into routes."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NewType, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from cm_core.adapters.web.guard import failure
from cm_core.adapters.web.wording import WORDING
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.notice import worded_error
from cm_core.model.results.as_json import as_reply

# A parameter of this type comes from the header of its name.
Header = NewType("Header", str)

_STATUSES = {"bad_input": 400, "not_found": 404, "conflict": 409, "unavailable": 503}
_AUDIO_TYPE = re.compile(r"(audio|video)/[a-z0-9-]{1,20}")
_MOST_CAUSES = 5
_MESSAGE_CHARACTERS = 1000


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
    def result_type(self) -> Any:
        return inspect.signature(self.function).return_annotation

    @cached_property
    def headers(self) -> dict[str, str]:
        """For each parameter that comes from a header, the header's name."""
        names = [name for name, parameter in self._parameters.items() if parameter.annotation == Header | None]
        return {name: name.replace("_", "-").title() for name in names}

    @cached_property
    def audio_parameter(self) -> str | None:
        for name, parameter in self._parameters.items():
            if parameter.annotation is Audio:
                return name
        return None

    @cached_property
    def request_model(self) -> type[BaseModel]:
        """Checks the arguments that come from the query or the JSON."""
        fields: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            if name in self.headers or name == self.audio_parameter:
                continue
            # To pydantic, the ellipsis means "required".
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = (parameter.annotation, default)
        return create_model(f"{self.function.__name__}_request", __config__=ConfigDict(extra="forbid"), **fields)

    async def answer(self, request: Request, workspace: str) -> Response:
        try:
            arguments = await self._arguments(request)
            memory = Memory(request.query_params.get("workspace") or workspace, client="web")
            return await run_in_threadpool(self._respond, memory, arguments)
        except ValidationError as error:
            return failure(400, BadInput.code, _causes(error))
        except ContextMemoryError as error:
            return failure(_STATUSES.get(error.code, 500), error.code, worded_error(error, WORDING))

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        _memory, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name: parameter for parameter in parameters}

    async def _arguments(self, request: Request) -> dict[str, Any]:
        sent: Any = {}
        if self.method == "GET":
            sent = self._from_query(request.query_params)
        elif self.request_model.model_fields:
            sent = _parsed(await request.body())
        arguments = dict(self.request_model.model_validate(sent))
        for name, header in self.headers.items():
            arguments[name] = request.headers.get(header)
        if self.audio_parameter:
            arguments[self.audio_parameter] = await _audio(request)
        return arguments

    def _from_query(self, query: QueryParams) -> dict[str, Any]:
        sent: dict[str, Any] = {name: query[name] for name in query if name != "workspace"}
        for name, parameter in self._parameters.items():
            if name in sent and get_origin(parameter.annotation) is list:
                sent[name] = query.getlist(name)
        return sent

    def _respond(self, memory: Memory, arguments: dict[str, Any]) -> Response:
        result = self.function(memory, **arguments)
        if isinstance(result, Response):
            return result
        return Response(json.dumps(as_reply(result, WORDING)), media_type="application/json")


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise BadInput("The body is not valid JSON.") from error


async def _audio(request: Request) -> Audio:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not _AUDIO_TYPE.fullmatch(media_type):
        raise BadInput("The body must be audio, with a Content-Type such as audio/webm.")
    return Audio(await request.body(), media_type)


def _causes(error: ValidationError) -> str:
    causes = []
    for cause in error.errors()[:_MOST_CAUSES]:
        place = ".".join(str(step) for step in cause["loc"]) or "The body"
        causes.append(f"{place}: {cause['msg']}")
    return "; ".join(causes)[:_MESSAGE_CHARACTERS] + "."
