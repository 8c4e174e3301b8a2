"""Lets short searches run one after the other, and long ones beside them.

A search makes a thousand short calls into numpy, and each hands Python's global lock to another thread that wants it.
So many searches at once take more than twice the processor time that they take in turn.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A search that takes longer is mostly waiting for a model or for Postgres, and need not hold up the next.
_LONGEST_TURN_SECONDS = 0.05


class Turns:
    def __init__(self, longest_seconds: float = _LONGEST_TURN_SECONDS) -> None:
        self._longest_seconds = longest_seconds
        self._ended = threading.Condition()
        # When the present turn is over, at the latest.
        self._over_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Waits until the one before has ended, or has had its time."""
        with self._ended:
            while time.monotonic() < self._over_at:
                self._ended.wait(self._over_at - time.monotonic())
            over_at = time.monotonic() + self._longest_seconds
            self._over_at = over_at
        try:
            yield
        finally:
            with self._ended:
                # Otherwise another has taken over already.
                if self._over_at == over_at:
                    self._over_at = 0.0
                    self._ended.notify()
