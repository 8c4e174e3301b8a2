"""Puts the values of custom properties in place of `var(--name)`."""

from collections.abc import Sequence
from typing import Any

import tinycss2

from cm_core.formats.readers.web import sheets
from cm_core.formats.readers.web.sheets import Properties

# Variables that each repeat the one before would fill the memory.
_MAX_LENGTH = 10_000


class _UndefinedError(Exception):
    pass


class Variables:
    """Those that one element declares, and those that it inherits."""

    def __init__(self, declared: Sequence[Properties] = (), inherited: "Variables | None" = None) -> None:
        self._declared = declared
        self._inherited = inherited
        self._known: dict[str, str | None] = {}

    def put_into(self, value: str) -> str | None:
        """None if a variable has no value, which makes a browser drop the property."""
        if "var(" not in value.lower():
            return value
        try:
            whole = self._serialized(tinycss2.parse_component_value_list(value))
        except _UndefinedError:
            return None
        return whole.strip() if len(whole) <= _MAX_LENGTH else None

    def _serialized(self, tokens: list[Any]) -> str:
        return "".join(map(self._token, tokens))

    def _token(self, token: Any) -> str:
        if token.type != "function":
            return str(token.serialize())
        if token.lower_name != "var":
            return f"{token.name}({self._serialized(token.arguments)})"
        name, *fallback = sheets.between_commas(token.arguments)
        value = self._value(name)
        if value is None and fallback:
            value = self.put_into(",".join(fallback))
        if value is None:
            raise _UndefinedError
        return value

    def _value(self, name: str) -> str | None:
        passed = []
        scope: Variables | None = self
        while scope and not scope._knows(name):
            passed.append(scope)
            scope = scope._inherited
        value = scope._known[name] if scope else None
        for heir in passed:
            heir._known[name] = value
        return value

    def _knows(self, name: str) -> bool:
        own = [declared[name] for declared in self._declared if name in declared]
        if own and name not in self._known:
            # While it is being worked out it has no value, which ends a circle.
            self._known[name] = None
            self._known[name] = None if own[-1] == "initial" else self.put_into(own[-1])
        return name in self._known
