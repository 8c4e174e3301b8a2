"""The standby process: it loads the code once, and forks for each command. It never sees a note itself."""

import fcntl
import gc
import os
import signal
import socket
import sys
import sysconfig
import threading
from contextlib import suppress

from cm_core.adapters.standby import channel
from cm_core.client import wire

_WAITING_COMMANDS = 64
# The daemon can stay for days, such as for an MCP client.
_IDLE_SECONDS = 3600


def main() -> None:
    """The arguments are three descriptors: the bound socket, the daemon's lock, and this process's own lock."""
    descriptors = [int(argument) for argument in sys.argv[1:]]
    listener_descriptor, daemon_lock, _own_lock = descriptors
    threading.Thread(target=_end_with_daemon, args=[daemon_lock], daemon=True).start()
    libraries = sysconfig.get_path("purelib")
    # Before the code is loaded, so that an upgrade in between is noticed.
    loaded_code = _state_of_code(libraries)
    from cm_core.adapters.standby import preload, worker

    preload.load()
    # A fork shares memory until it writes to it, and a garbage collection writes to every object.
    gc.freeze()
    # The system then disposes of the forks that have ended.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    own_rights = channel.rights_of("self")
    listener = socket.socket(fileno=listener_descriptor)
    listener.settimeout(_IDLE_SECONDS)
    listener.listen(_WAITING_COMMANDS)
    with suppress(TimeoutError):
        while True:
            connection, _ = listener.accept()
            with connection:
                if not _has_rights(connection, own_rights):
                    continue
                if _state_of_code(libraries) != loaded_code:
                    return
                if os.fork() == 0:
                    worker.serve(connection, inherited=descriptors)


def _has_rights(connection: socket.socket, own_rights: list[object]) -> bool:
    """Whether the command may do all that its fork could. A sandboxed one must not get out this way."""
    try:
        return channel.rights_of(channel.peer_of(connection)) == own_rights
    except OSError:
        return False


def _state_of_code(libraries: str) -> tuple[int, int]:
    """A value that changes when one of our modules does, or when a library is installed or removed."""
    return wire.last_code_change(), os.stat(libraries).st_mtime_ns


def _end_with_daemon(daemon_lock: int) -> None:
    """Waits until the daemon lets go of its lock. Forks that are at work go on."""
    fcntl.flock(daemon_lock, fcntl.LOCK_SH)
    os._exit(0)
