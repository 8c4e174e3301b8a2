"""Gives each client of the daemon a thread of its own."""

import logging
import socket
import threading
import time
from collections.abc import Callable

from cm_core.model.errors import reason

_MOST_SPARE_THREADS = 4
_SECONDS_AFTER_FAILED_ACCEPT = 0.5

log = logging.getLogger(__name__)


class ClientThreads:
    """The thread that accepts a client also serves it, and then waits for the next. Another is always waiting.

    So a call does not wait for a thread to start or to wake, and a slow call holds up no other.
    """

    def __init__(self, listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
        self._listener = listener
        self._serve = serve
        self._lock = threading.Lock()
        self._spare_threads = 0

    def start(self) -> None:
        with self._lock:
            self._start_thread()

    def _start_thread(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()
        self._spare_threads += 1

    def _run(self) -> None:
        while True:
            client = self._accept()
            with self._lock:
                self._spare_threads -= 1
                if self._spare_threads == 0:
                    self._start_thread()
            self._serve(client)
            with self._lock:
                if self._spare_threads >= _MOST_SPARE_THREADS:
                    return
                self._spare_threads += 1

    def _accept(self) -> socket.socket:
        while True:
            try:
                return self._listener.accept()[0]
            except OSError as error:
                log.warning("A client was turned away: %s", reason(error))
                time.sleep(_SECONDS_AFTER_FAILED_ACCEPT)
