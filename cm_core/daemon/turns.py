"""Lets short searches run one after the other, and long ones beside them.

A search makes a thousand short calls into numpy, and each hands Python's global lock to another thread that wants it.
So many searches at once take more than twice the processor time that they take in turn.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

# A search that takes longer is mostly waiting for a model or for Postgres, and need not hold up the next.
_LONGEST_TURN_SECONDS = 0.05


@dataclass
class _Turn:
    begun: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    # When it is over at the latest. This is known once it has begun.
    over_at: float = math.inf


class Turns:
    """Each search waits for the one that came just before it, so they run in the order of their arrival."""

    def __init__(self, longest_seconds: float = _LONGEST_TURN_SECONDS) -> None:
        self._longest_seconds = longest_seconds
        self._lock = threading.Lock()
        self.latest: _Turn | None = None

    @contextmanager
    def turn(self, deadline: float = math.inf) -> Iterator[None]:
        """Waits until the one before has ended or has had its time, but not beyond the deadline."""
        own = _Turn()
        with self._lock:
            previous = self.latest
            self.latest = own
        if previous:
            previous.begun.wait(_seconds_until(deadline))
            previous.ended.wait(_seconds_until(min(previous.over_at, deadline)))
        own.over_at = time.monotonic() + self._longest_seconds
        own.begun.set()
        try:
            yield
        finally:
            own.ended.set()


def _seconds_until(moment: float) -> float | None:
    return None if moment == math.inf else max(moment - time.monotonic(), 0)
