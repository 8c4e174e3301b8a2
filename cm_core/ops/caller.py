"""Who is asking, and in which workspace. Every operation takes a `Caller` as its first argument."""

import os
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from cm_core.config.deadlines import stretched
from cm_core.config.home import Home, absolute
from cm_core.model.errors import ContextMemoryError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.model.vocab import GLOBAL
from cm_core.store.local import bindings
from cm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from cm_core.client.daemon import Daemon

# How many seconds an agent waits for downloads and indexing before it gets what is ready.
_AGENT_PATIENCE = 10.0


@dataclass(frozen=True, kw_only=True)
class Caller:
    """The person, agent or background task for whom an operation runs."""

    home: Home
    # The workspace that was asked for, if any. `workspace()` says which one is used.
    name: str | None
    # The caller's working directory.
    folder: Path
    # The way in, such as "hook". It is recorded with each change.
    client: str
    # An agent is not shown what is private.
    is_agent: bool
    # Receives the progress of slow work.
    report: Report

    @classmethod
    def of_task(cls, home: Home, workspace: str, client: str) -> "Caller":
        """Returns the caller for background work, such as a task that the daemon starts in a separate process."""
        return cls(home=home, name=workspace, folder=home.path, client=client, is_agent=False, report=lambda step: None)

    @property
    def daemon(self) -> "Daemon":
        from cm_core.client.daemon import Daemon

        return Daemon(self.home, self.report)

    @property
    def patience(self) -> float | None:
        """How many seconds to wait for downloads and indexing. None means until they are done."""
        return stretched(_AGENT_PATIENCE) if self.is_agent else None

    @property
    def is_hook(self) -> bool:
        return self.client == "hook"

    @property
    def today(self) -> str:
        return date.today().isoformat()

    def locate(self, path: str | os.PathLike[str]) -> Path:
        """Makes a path that the caller typed absolute."""
        return absolute(self.folder / os.path.expanduser(path))

    def as_agent(self) -> "Caller":
        """Returns a caller who sees nothing private. Use it for text that goes to a model, whoever asked for it."""
        return replace(self, is_agent=True)

    def as_owner(self) -> "Caller":
        """Returns a caller who sees everything, to keep the files consistent. Never show an agent what it reads."""
        return replace(self, is_agent=False)

    def workspace(self) -> Workspace:
        """Opens the workspace that was asked for, or else the one in CM_WORKSPACE, or else that of the folder."""
        if self.name is not None:
            return Workspace.open(self.home, self.name)
        if name := os.environ.get("CM_WORKSPACE"):
            return Workspace.open(self.home, name)
        return Workspace.open(self.home, bindings.for_folder(self.home, self.folder))

    def scopes(self, warnings: list[Notice] | None = None) -> list[Workspace]:
        """Returns the workspaces to read from: the caller's, then `global`. One that does not exist is left out.

        If `global` is damaged, that only adds to `warnings`, so that it does not lock every project out.
        """
        return self.scopes_around(self.workspace(), warnings)

    def scopes_around(self, workspace: Workspace, warnings: list[Notice] | None = None) -> list[Workspace]:
        """Like `scopes`, for an operation that has opened the caller's workspace already."""
        scopes = []
        if workspace.exists:
            workspace.check()
            scopes.append(workspace)
        if workspace.name == GLOBAL:
            return scopes
        try:
            global_workspace = Workspace.open(self.home, GLOBAL)
            if global_workspace.exists:
                global_workspace.check()
                scopes.append(global_workspace)
        except ContextMemoryError as error:
            if warnings is not None:
                warnings.append(Notice(Code.GLOBAL_LEFT_OUT, error=error))
        return scopes
