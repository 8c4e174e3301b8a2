"""Hands a command to a standby process. It imports only what Python has loaded anyway, or has built in."""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

from cm_core.adapters.standby import channel

# The commands that are short, and that neither ask a question nor stay.
COMMANDS = ("add", "context", "get", "hook", "log", "neighbors", "recent", "relate", "search", "update")
# A standby process that takes longer than this to fork is of no use.
_READY_SECONDS = 0.25
_FORWARDED_SIGNALS = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP)
_STANDARD_STREAMS = (0, 1, 2)


def exit_if_taken(*, is_script: bool, event: bytes | None) -> None:
    """Has a standby process run this command, and exits as it does. Returns only if none of the work has been done."""
    if not _is_suitable(sys.argv[1:]):
        return
    try:
        address = channel.address(channel.rights_of("self"))
        connection = _socket.socket(_socket.AF_UNIX)
    except OSError:
        return
    try:
        worker = _wait_for_worker(connection, address)
        _send_request(connection, is_script, event)
    except ConnectionRefusedError:
        from cm_core.adapters.standby import launch

        launch.start_if_daemon_runs(address)
    except OSError:
        return
    else:
        # There is nothing to clean up, and Python's own exit takes time.
        os._exit(_wait_for_status(connection, worker))
    finally:
        connection.close()


def _is_suitable(arguments: list[str]) -> bool:
    if sys.platform != "linux" or os.environ.get("CM_STANDBY") == "off":
        return False
    if not arguments or arguments[0] not in COMMANDS:
        return False
    streams = (sys.stdin, sys.stdout, sys.stderr)
    if None in streams or streams != (sys.__stdin__, sys.__stdout__, sys.__stderr__):
        # One is closed, or a program that calls `main` has put its own in their place.
        return False
    if "-" in arguments and sys.stdin.isatty():
        # After Ctrl-Z, a fork would go on reading what is typed for the shell.
        return False
    # A fork gets only the standard streams, and a shell's `<(...)` names another descriptor.
    return not any("/fd/" in argument for argument in arguments)


def _wait_for_worker(connection: _socket.socket, address: bytes) -> int:
    """Connects, and returns the process id of the fork that waits for the request."""
    connection.settimeout(_READY_SECONDS)
    connection.connect(address)
    channel.peer_of(connection)
    greeting = connection.recv(channel.INT_BYTES)
    if len(greeting) < channel.INT_BYTES:
        raise ConnectionResetError("The standby process has declined.")
    connection.settimeout(None)
    return int.from_bytes(greeting, sys.byteorder)


def _send_request(connection: _socket.socket, is_script: bool, event: bytes | None) -> None:
    """Returns once the fork has begun the work. After an OSError, it never will."""
    umask = os.umask(0o077)
    os.umask(umask)
    request = {"argv": sys.argv, "is_script": is_script, "event": event, "variables": dict(os.environb), "umask": umask}
    folder = os.open(".", os.O_PATH)
    try:
        descriptors = b"".join(fd.to_bytes(channel.INT_BYTES, sys.byteorder) for fd in (*_STANDARD_STREAMS, folder))
        connection.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    finally:
        os.close(folder)
    connection.sendall(marshal.dumps(request))
    if connection.recv(len(channel.BEGUN)) != channel.BEGUN:
        raise ConnectionResetError("The fork has ended before it began.")


def _wait_for_status(connection: _socket.socket, worker: int) -> int:
    """Waits for the end of the work, and meanwhile passes signals such as Ctrl-C on."""
    received: list[int] = []

    def forward(number: int, frame: object) -> None:
        received.append(number)
        try:  # noqa: SIM105, since `contextlib` is slow to import.
            os.kill(worker, number)
        except ProcessLookupError:
            pass

    for number in _FORWARDED_SIGNALS:
        if _signal.getsignal(number) != _signal.SIG_IGN:
            _signal.signal(number, forward)
    try:
        return connection.recv(1)[0]
    except (OSError, IndexError):
        return _status_after_death(received)


def _status_after_death(received_signals: list[int]) -> int:
    """The fork has ended without a status. It may have saved something, so the work is not done again."""
    if sys.argv[1] == "hook":
        return 0
    number = received_signals[-1] if received_signals else _signal.SIGKILL
    if number != _signal.SIGKILL:
        _signal.signal(number, _signal.SIG_DFL)
    # The caller sees what it would have seen if this process had been doing the work.
    _signal.raise_signal(number)
    return 1
