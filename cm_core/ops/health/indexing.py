"""Starts and stops the daemon, and waits for its index."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from cm_core.client import protocol
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.results.daemon import DaemonStatus, Indexed
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation

_LOOK_AGAIN_SECONDS = 5


@operation
def index(caller: Caller, *, rebuild: bool = False) -> Indexed:
    """Return when keywords and vectors are current, in the workspace and in `global`. The counts are the first's.

    `rebuild` throws the workspace's index away first.
    """
    name = caller.workspace().name
    indexed = Indexed(workspace=name, nodes=0, messages=0, chunks=0, embedded=0, warnings=[])
    try:
        for workspace in caller.scopes():
            is_own = workspace.name == name
            done = caller.daemon.call(protocol.index(workspace=workspace.name, rebuild=rebuild and is_own))
            indexed = done if is_own else indexed
    except Unavailable as error:
        raise Unavailable(
            f"The index could not be brought up to date: {reason(error)}. Your notes are safe."
        ) from error
    return indexed


@operation
def start_daemon(caller: Caller) -> DaemonStatus:
    """Start the daemon, and wait until Postgres and the model are ready or have failed."""
    try:
        return caller.daemon.call(protocol.start(workspaces=[scope.name for scope in caller.scopes()]))
    except Unavailable as error:
        raise Unavailable(f"The start failed: {reason(error)}.") from error


@operation
def stop_daemon(caller: Caller) -> DaemonStatus:
    """Stop the daemon and its private Postgres. Hand edits that it has seen are committed first."""
    try:
        caller.daemon.stop()
    except Unavailable as error:
        raise Unavailable(f"The stop failed: {reason(error)}. End its process by hand.") from error
    return DaemonStatus()


@internal_operation
def keep_daemon_alive(caller: Caller) -> NoReturn:
    """For an agent's session: get the daemon going, and keep it from going idle while this process lives."""
    with suppress(ContextMemoryError):
        start_daemon(replace(caller, report=lambda step: None))
    while True:
        caller.daemon.attend()
        time.sleep(_LOOK_AGAIN_SECONDS)
