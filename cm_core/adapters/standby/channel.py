"""How a command reaches a standby process, and whether the two suit each other.

1. The command connects. The standby process forks, and the fork sends its process id.
2. The command sends one byte with four descriptors: its standard streams and its folder. The request follows.
3. The fork sends `BEGUN`, does the work, and sends the exit status as one byte.

If the fork ends before `BEGUN`, nothing has been done or read, and the command can still do the work itself.
Every command imports this module. It uses `_socket`, because `socket` would add half of Python's own start.
"""

import _socket
import os
import sys
import zlib

# Of a C `int`, such as a process id or a descriptor.
INT_BYTES = 4
BEGUN = b"\1"

# The lines of /proc/PID/status that say what a process may do, and on which processors.
_RIGHTS = (b"Uid:", b"Gid:", b"Groups:", b"Cap", b"NoNewPrivs:", b"Seccomp", b"TracerPid:", b"Cpus_allowed:")
_NOT_TRACED = b"TracerPid:\t0"
# A process must give up new privileges before it can enter a sandbox such as Landlock.
_WITHOUT_OWN_SANDBOX = b"NoNewPrivs:\t0"
_NAMESPACES = ("mnt", "net", "pid", "user")
# The variables that choose the home, and those that have done their work by the time that Python runs.
_FIXED_VARIABLES = (
    b"HOME",
    b"CM_HOME",
    b"CM_STATE",
    b"XDG_STATE_HOME",
    b"PYTHONPATH",
    b"PYTHONOPTIMIZE",
    b"LD_PRELOAD",
)


def address(rights: list[object]) -> bytes:
    """The socket of the standby process for this installation and home, and for a process with these rights.

    It is an abstract socket, which has no file. Anyone can connect to it, so both sides check who the other is.
    """
    installation = [sys.prefix, sys.version, sys.getfilesystemencoding(), os.path.dirname(__file__)]
    variables = [os.environb.get(name) for name in _FIXED_VARIABLES]
    checksum = zlib.crc32(ascii([installation, variables, rights]).encode())
    return b"\0context-memory-%d-%08x" % (os.geteuid(), checksum)


def rights_of(process: int | str) -> list[object]:
    """What a process may do and see: its accounts, limits and sandbox. Raises OSError if that cannot be told."""
    folder = f"/proc/{process}"
    status = [line for line in _read(f"{folder}/status").splitlines() if line.startswith(_RIGHTS)]
    if _NOT_TRACED not in status:
        raise PermissionError("Whoever traces a process wants to see its work.")
    if _WITHOUT_OWN_SANDBOX not in status:
        raise PermissionError("It may be in a sandbox whose rules no other process can see.")
    namespaces = [os.readlink(f"{folder}/ns/{name}") for name in _NAMESPACES]
    root = os.stat(f"{folder}/root")
    limits = _read(f"{folder}/limits")
    niceness = os.getpriority(os.PRIO_PROCESS, 0 if process == "self" else int(process))
    return [status, namespaces, root.st_dev, root.st_ino, limits, niceness, _security_label(folder)]


def peer_of(connection: _socket.socket) -> int:
    """The id of the process at the other end. Raises OSError if it belongs to another user."""
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 3 * INT_BYTES)
    process, user, _group = memoryview(credentials).cast("I")
    if user != os.geteuid():
        raise PermissionError("The other end belongs to another user.")
    return process


def _security_label(folder: str) -> bytes:
    """The profile of AppArmor or SELinux, where the system has either."""
    try:
        return _read(f"{folder}/attr/current")
    except OSError:
        return b""


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
