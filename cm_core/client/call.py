"""Makes a declaration in `protocol.py` usable from both sides: as a request, and as the signature of its handler."""

from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from cm_core.client import wire
from cm_core.model.progress import Report

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Takes a request's arguments as parsed JSON, and gives the result.
Route = Callable[[dict[str, Any], Report], object]


class Request(Generic[Result]):
    """A call with its arguments, ready to be sent."""

    def __init__(self, name: str, arguments: dict[str, object], result_type: Any) -> None:
        self.name = name
        self.arguments = arguments
        self._result_type = result_type

    def result_in(self, reply: dict[str, Any]) -> Result:
        result: Result = wire.decode(self._result_type, reply["result"], reply.get("notices", {}))
        return result


class Call(Generic[Arguments, Result]):
    """Decorates a function that has a signature and no body. Calling it gives a `Request`."""

    def __init__(self, declaration: Callable[Arguments, Result]) -> None:
        self.name = declaration.__name__
        self._argument_types = dict(declaration.__annotations__)
        self._result_type = self._argument_types.pop("return")

    def __call__(self, *_: Arguments.args, **arguments: Arguments.kwargs) -> Request[Result]:
        return Request(self.name, arguments, self._result_type)

    def answered_by(self, handler: Callable[Concatenate[Report, Arguments], Result]) -> tuple[str, Route]:
        """An entry for the daemon's table of routes. mypy refuses a handler whose signature differs."""
        untyped_handler: Callable[..., Result] = handler

        def route(sent: dict[str, Any], report: Report) -> Result:
            arguments = {}
            for name, kind in self._argument_types.items():
                arguments[name] = wire.decode(kind, sent[name], {})
            return untyped_handler(report, **arguments)

        return self.name, route
