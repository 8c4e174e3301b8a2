"""Takes what was erased from the files out of the caches, the index and the logs."""

import os
import shutil
from contextlib import suppress

from cm_core.client import protocol, wire
from cm_core.model.errors import BadInput, Unavailable
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.caller import Caller
from cm_core.store.catalog import sqlite_file
from cm_core.store.local import hook_state, search_log
from cm_core.store.workspace import Workspace


def purge(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Returns warnings."""
    home, warnings = caller.home, []
    sqlite_file.discard(workspace)
    search_log.clear(workspace)
    if home.database_url or (home.state / "postgres").exists() or caller.daemon.pid():
        try:
            is_done = caller.daemon.call(protocol.purge(workspace=workspace.name))
        except (Unavailable, BadInput):
            caller.daemon.stop()
            for name in ("postgres", "carried", "carried.partial"):
                shutil.rmtree(home.state / name, ignore_errors=True)
            is_done = not home.database_url
        if not is_done:
            warnings.append(Notice(Code.SERVER_NOT_PURGED))
    for log in (wire.log_path(home), home.state / "postgres.log", hook_state.failures_log(home)):
        with suppress(FileNotFoundError):
            os.truncate(log, 0)
    return warnings
