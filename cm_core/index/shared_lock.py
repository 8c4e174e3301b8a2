"""A lock that many readers can hold at once, or one writer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    """`with lock:` is for a writer, and `with lock.shared():` for a reader. Neither may be nested.

    A reader that comes while a writer waits goes after that writer, so a stream of searches cannot starve the indexer.
    """

    def __init__(self) -> None:
        # Everyone enters through this. A writer keeps it until it is done.
        self._entrance = threading.Lock()
        self._reader_left = threading.Condition()
        self._readers = 0

    def __enter__(self) -> None:
        self._entrance.acquire()
        with self._reader_left:
            self._reader_left.wait_for(lambda: self._readers == 0)

    def __exit__(self, *exception: object) -> None:
        self._entrance.release()

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._entrance, self._reader_left:
            self._readers += 1
        try:
            yield
        finally:
            with self._reader_left:
                self._readers -= 1
                self._reader_left.notify()
