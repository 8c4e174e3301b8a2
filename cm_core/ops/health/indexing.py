"""Starts and stops the daemon, and waits until its index is up to date."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from cm_core.client import protocol
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.results.daemon import DaemonStatus, Indexed
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation

# How long a session waits before it connects again to a daemon that has gone.
_RECONNECT_SECONDS = 5


def update_index(caller: Caller, *, rebuild: bool = False) -> Indexed:
    """Waits until the index is up to date, for the workspace and for `global`. Returns the workspace's counts.

    Unlike the operation `index`, this never has a provider called.
    """
    name = caller.workspace().name
    indexed = Indexed(workspace=name, nodes=0, messages=0, chunks=0, embedded=0, warnings=[])
    try:
        for workspace in caller.scopes():
            if workspace.name == name:
                indexed = caller.daemon.call(protocol.index(workspace=name, rebuild=rebuild))
            else:
                caller.daemon.call(protocol.index(workspace=workspace.name, rebuild=False))
    except Unavailable as error:
        message = f"The index could not be brought up to date: {reason(error)}. Your notes are safe."
        raise Unavailable(message) from error
    return indexed


@operation
def start_daemon(caller: Caller) -> DaemonStatus:
    """Start the daemon, and wait until Postgres and the model are ready or have failed."""
    try:
        names = [workspace.name for workspace in caller.scopes()]
        return caller.daemon.call(protocol.start(workspaces=names))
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
    """Start the daemon for an agent's session, and keep it from stopping as idle while this process lives."""
    silent_caller = replace(caller, report=lambda step: None)
    with suppress(ContextMemoryError):
        start_daemon(silent_caller)
    while True:
        caller.daemon.attend()
        time.sleep(_RECONNECT_SECONDS)
