"""What `cm setup` needs to know about a client."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cm_core.config import launcher
from cm_core.config.home import Home
from cm_core.model.notice import Notice


@dataclass(frozen=True)
class PlannedEdit:
    file: Path
    # The file's new content. None deletes the file.
    data: bytes | None
    description: str


@dataclass(frozen=True)
class Plan:
    """An edit for each file that has to change, and what is left for the user to do or to decide."""

    # None stands for a file that is right already.
    edits: list[PlannedEdit | None]
    advice: list[Notice] = field(default_factory=list)


class Client(ABC):
    """Plans the changes to one client's settings. A plan writes nothing, and raises `BadInput` for a damaged file."""

    # What `cm setup` calls it, such as "claude-code".
    name: str

    @abstractmethod
    def plan_setup(self, *, allow_reading: bool) -> Plan:
        """Adds the hooks, the MCP server and the skill. With `allow_reading`, tools that only read need no approval."""

    @abstractmethod
    def plan_undo(self) -> Plan:
        """Takes out what a setup has added, and nothing else."""

    def record_setup(self, home: Home) -> None:
        """Is called once the edits of a setup have been made."""
        return


def mcp_server() -> dict[str, Any]:
    """How a client starts our MCP server."""
    program, *arguments = launcher.command()
    return {"type": "stdio", "command": program, "args": [*arguments, "mcp"], "env": launcher.environment()}
