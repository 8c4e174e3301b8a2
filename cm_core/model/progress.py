"""How slow work says where it stands."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """A step of slow work. `total` is 0 where it is not known."""

    task: str
    done: int = 0
    total: int = 0


Report = Callable[[Progress], None]
