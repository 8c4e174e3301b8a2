"""How a click command becomes part of `cm`.

`scripts/generate` finds the decorated commands in `commands/`, and writes `command_table.py` and their scripts.
"""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, TypeVar

import click

C = TypeVar("C", bound=click.Command)

_LAST = 1000


class Section(Enum):
    """The headings of `cm --help`, in their order."""

    EVERY_DAY = "Every day"
    CONVERSATIONS = "Conversations"
    IN_AND_OUT = "In and out"
    LAYERS = "Layers"
    RELATIONS = "Relations"
    HISTORY = "History and upkeep"
    QUALITY = "Quality and language models"
    WORKSPACES = "Workspaces"
    RUNNING = "Running it"


class Listing(NamedTuple):
    command: click.Command
    section: Section
    position: int
    has_script: bool


# Only the modules that have been imported are in it.
LISTINGS: list[Listing] = []


def listed(section: Section, position: int = _LAST, *, has_script: bool = True) -> Callable[[C], C]:
    """List the command in this section of `cm --help`. Unless told otherwise, it gets a `scripts/cm_<name>.py`."""

    def declare(command: C) -> C:
        LISTINGS.append(Listing(command, section, position, has_script))
        return command

    return declare
