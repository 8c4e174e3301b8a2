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
from cm_core.store.local import guard_file, hook_state, prepared_rules, search_log
from cm_core.store.local.work import loaded_notes
from cm_core.store.workspace import Workspace


def purge(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Clears the catalog and the logs, and has the daemon drop what is erased from the index. Returns warnings."""
    home = caller.home
    warnings = []
    sqlite_file.discard(workspace)
    search_log.clear(workspace)
    guard_file.drop_forgotten(workspace)
    loaded_notes.discard(str(home.state), workspace.name)
    prepared_rules.discard(home.state, workspace.name)
    # It has the names of folders, which may have gone with their last note.
    hook_state.HookState(workspace).write("folders", [])
    may_have_an_index = home.database_url or (home.state / "postgres").exists() or caller.daemon.pid()
    if may_have_an_index and not _purge_index(caller, workspace):
        warnings.append(Notice(Code.SERVER_NOT_PURGED))
    for log in (wire.log_path(home), home.state / "postgres.log", hook_state.failures_log(home)):
        with suppress(FileNotFoundError):
            os.truncate(log, 0)
    return warnings


def _purge_index(caller: Caller, workspace: Workspace) -> bool:
    """Returns whether the index is free of what was erased."""
    try:
        return caller.daemon.call(protocol.purge(workspace=workspace.name))
    except (Unavailable, BadInput):
        # The built-in index is deleted as a whole, and comes back from the files. An external one is out of reach.
        caller.daemon.stop()
        for name in ("postgres", "carried", "carried.partial"):
            shutil.rmtree(caller.home.state / name, ignore_errors=True)
        return not caller.home.database_url
