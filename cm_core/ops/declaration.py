"""How a function becomes a method of `Memory`.

An operation takes a `Caller` first. `scripts/generate` finds the decorated functions, writes their methods into
`cm_core/memory_methods.py`, and exports the dataclasses that they return.
"""

from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

# By the name of the method. Only the modules that have been imported are in it.
OPERATIONS: dict[str, Callable[..., object]] = {}


def operation(function: F) -> F:
    """Make it a public method of `Memory`. Once released, its name, arguments and result must keep working."""
    _declare(function.__name__, function)
    return function


def internal_operation(function: F) -> F:
    """Make it a method for our own adapters only. Its name there starts with an underscore."""
    _declare(f"_{function.__name__}", function)
    return function


def _declare(method: str, function: Callable[..., object]) -> None:
    if method in OPERATIONS:
        raise TypeError(f"{function.__module__} and {OPERATIONS[method].__module__} both declare {method}.")
    OPERATIONS[method] = function
