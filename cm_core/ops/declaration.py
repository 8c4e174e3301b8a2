"""How a function becomes a method of `Memory`.

An operation takes a `Caller` first. `scripts/generate` finds the decorated functions, writes their methods into
`cm_core/memory_methods.py`, and exports the dataclasses that they return.
"""

from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

# Each operation, by the name of its method. An operation appears here once its module has been imported.
OPERATIONS: dict[str, Callable[..., object]] = {}


def operation(function: F) -> F:
    """Makes the function a public method of `Memory`. Once released, its signature and result must keep working."""
    _declare(function.__name__, function)
    return function


def internal_operation(function: F) -> F:
    """Makes the function a method for our own adapters only. The method's name starts with an underscore."""
    _declare(f"_{function.__name__}", function)
    return function


def _declare(method: str, function: Callable[..., object]) -> None:
    if method in OPERATIONS:
        raise TypeError(f"{function.__module__} and {OPERATIONS[method].__module__} both declare {method}.")
    OPERATIONS[method] = function
