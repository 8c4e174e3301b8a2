"""Who asks, from where, and what they may see. Every operation takes this first."""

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

# How long an agent waits for downloads and indexing before it gets what is ready.
_AGENT_PATIENCE = 10.0


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`name` is the workspace that was asked for. Without one, `folder` decides."""

    home: Home
    name: str | None
    folder: Path
    client: str
    is_agent: bool
    report: Report

    @classmethod
    def of_task(cls, home: Home, workspace: str, client: str) -> "Caller":
        """For work that the daemon starts in a process of its own."""
        return cls(home=home, name=workspace, folder=home.path, client=client, is_agent=False, report=lambda step: None)

    @property
    def daemon(self) -> "Daemon":
        from cm_core.client.daemon import Daemon

        return Daemon(self.home, self.report)

    @property
    def patience(self) -> float | None:
        return stretched(_AGENT_PATIENCE) if self.is_agent else None

    @property
    def today(self) -> str:
        return date.today().isoformat()

    def locate(self, path: str | os.PathLike[str]) -> Path:
        return absolute(self.folder / os.path.expanduser(path))

    def as_agent(self) -> "Caller":
        """For what is handed to a model, whoever asks for it."""
        return replace(self, is_agent=True)

    def as_owner(self) -> "Caller":
        """For keeping the files consistent. Nothing that it reads may be shown to an agent."""
        return replace(self, is_agent=False)

    def workspace(self) -> Workspace:
        name = os.environ.get("CM_WORKSPACE") or None if self.name is None else self.name
        return Workspace.open(self.home, bindings.for_folder(self.home, self.folder) if name is None else name)

    def scopes(self, warnings: list[Notice] | None = None) -> list[Workspace]:
        """Those that exist of the workspace and `global`. Trouble with `global` must not lock a project out."""
        scopes = [own] if (own := self.workspace()).exists else []
        for workspace in scopes:
            workspace.check()
        try:
            if own.name != GLOBAL and (shared := Workspace.open(self.home, GLOBAL)).exists:
                shared.check()
                scopes.append(shared)
        except ContextMemoryError as error:
            if warnings is not None:
                warnings.append(Notice(Code.GLOBAL_LEFT_OUT, error=error))
        return scopes
