"""The daemon's process: it claims the state folder, listens, and only then loads what is heavy."""

import fcntl
import gc
import logging
import os
import socket
import sys
import time

from cm_core.client import wire
from cm_core.config.home import Home, make_folder

_LOG_BYTES = 2_000_000
_WAITING_CLIENTS = 256
_LOCK_POLL_SECONDS = 0.02
# At Python's default of 700, the garbage collector runs several times in each search.
_OBJECTS_PER_COLLECTION = 20_000


def main() -> None:
    """The process that the client started exits as soon as some daemon listens."""
    home = Home.find()
    settings = home.settings()
    # Before the code is loaded, so that an upgrade in between makes this daemon look older and not newer.
    wire.build()
    make_folder(home.sockets)
    lock = _claim(home)
    if lock is None:
        return
    listener = _listen(home)
    if os.fork():
        os._exit(0)
    if os.fstat(sys.stderr.fileno()).st_size > _LOG_BYTES:
        os.ftruncate(sys.stderr.fileno(), 0)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # Our arrays are small, and a pool of spinning threads would only take the model's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cm_core.daemon.server import Server
    from cm_core.store.catalog import sqlite_file

    sqlite_file.keep_connections()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    Server(home, settings, listener, lock).run()


def _claim(home: Home) -> int | None:
    """The lock that makes this the only daemon, or None if another one listens. One that is ending is waited for."""
    lock = os.open(home.state / "daemon.lock", os.O_RDWR | os.O_CREAT, 0o600)
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(wire.socket_path(home))) == 0:
                    return None
            time.sleep(_LOCK_POLL_SECONDS)
        else:
            return lock


def _listen(home: Home) -> socket.socket:
    path = wire.socket_path(home)
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    # Only this user may connect.
    earlier_umask = os.umask(0o177)
    listener.bind(str(path))
    os.umask(earlier_umask)
    listener.listen(_WAITING_CLIENTS)
    return listener
