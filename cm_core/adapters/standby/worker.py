"""A fork of the standby process: it takes a command's place, runs it, and reports the exit status."""

import _thread
import marshal
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from cm_core.adapters import cli
from cm_core.adapters.standby import channel

_STANDARD_STREAMS = (0, 1, 2)
_FAILED = 1
# What Python exits with if it cannot write the rest of the output.
_OUTPUT_LOST = 120


def serve(connection: socket.socket, *, inherited: list[int]) -> NoReturn:
    """Runs the command at the other end. `inherited` are the descriptors that only the standby process needs."""
    try:
        for descriptor in inherited:
            os.close(descriptor)
        _reset_signals()
        connection.sendall(os.getpid().to_bytes(channel.INT_BYTES, sys.byteorder))
        _, (*streams, folder), _, _ = socket.recv_fds(connection, 1, len(_STANDARD_STREAMS) + 1)
        with connection.makefile("rb") as stream:
            request = marshal.load(stream)
        _thread.start_new_thread(_end_with_command, (connection,))
        _take_streams(streams)
        _take_surroundings(request, folder)
        connection.sendall(channel.BEGUN)
        status = _run(is_script=request["is_script"], event=request["event"])
        # Whoever reads the output waits until nobody has it open.
        os.closerange(0, len(_STANDARD_STREAMS))
        connection.sendall(bytes([status]))
    finally:
        os._exit(0)


def _reset_signals() -> None:
    """Sets the handlers that a new Python has. The standby process may have been started with some ignored."""
    for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def _end_with_command(connection: socket.socket) -> None:
    """Kills this process when the command has been killed. It sends nothing more, so the read waits for that."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM])
    with suppress(OSError):
        connection.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def _take_streams(descriptors: list[int]) -> None:
    for descriptor, standard in zip(descriptors, _STANDARD_STREAMS, strict=True):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    # The old objects remember what kind of file they were opened on.
    sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", errors="surrogateescape", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)


def _take_surroundings(request: dict[str, Any], folder: int) -> None:
    sys.argv = request["argv"]
    os.fchdir(folder)
    os.close(folder)
    os.umask(request["umask"])
    variables = request["variables"]
    for name in os.environb.keys() - variables.keys():
        del os.environb[name]
    os.environb.update(variables)
    time.tzset()


def _run(*, is_script: bool, event: bytes | None) -> int:
    """Runs the command, and returns the status with which Python would have exited."""
    status = 0
    try:
        cli.run(is_script=is_script, event=event)
    except SystemExit as ending:
        status = int(ending.code or 0)
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = _FAILED
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        return 0 if sys.argv[1] == "hook" else _OUTPUT_LOST
    return status
