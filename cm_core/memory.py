"""`Memory`: the operations as methods. The command line, MCP, hooks and the web page call the same ones."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cm_core.config.home import Home, absolute
from cm_core.memory_methods import MemoryMethods
from cm_core.model.errors import StoreError, reason
from cm_core.model.progress import Progress
from cm_core.ops.caller import Caller


class Memory(MemoryMethods):
    """One workspace of a memory. Making this object reads and creates nothing.

    `workspace` defaults to CM_WORKSPACE, else to that of the git repository around `folder`, else to `global`.
    `client` is the author of the commits. An `agent` never sees private notes, and gets what is ready instead
    of waiting for downloads. `progress` is called during slow work.
    """

    def __init__(
        self,
        workspace: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        client: str = "python",
        agent: bool = False,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._caller = Caller(
            home=Home.find(home),
            name=workspace,
            folder=absolute(folder or _current_folder()),
            client=client,
            is_agent=agent,
            report=progress or (lambda step: None),
        )

    @property
    def workspace(self) -> str:
        """The workspace's name."""
        return self._caller.workspace().name

    @contextmanager
    def _calling(self) -> Iterator[Caller]:
        try:
            yield self._caller
        except OSError as error:
            raise StoreError(f"{reason(error)}.") from error


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:
        # It has been deleted under the shell's feet.
        return Path(os.environ.get("PWD") or "/")
