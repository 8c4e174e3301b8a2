"""Turns a result into what the adapters send as JSON."""

from dataclasses import is_dataclass
from typing import Any


def as_json(result: Any) -> Any:
    """A result as plain lists and dictionaries. A field such as `from_` loses the underscore that Python needs."""
    if is_dataclass(result):
        return {name.removesuffix("_"): as_json(value) for name, value in vars(result).items()}
    return [*map(as_json, result)] if isinstance(result, list) else result
