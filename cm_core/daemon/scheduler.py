"""Runs all the work that the daemon does unasked. `jobs.py` says what that is.

Jobs run in lanes. Each lane has a thread, so that a slow job holds up only those of its own lane.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cm_core.model.errors import ContextMemoryError, reason

# A lane that cannot even list its jobs tries again after this long, so that it does not flood the log.
_SECONDS_AFTER_FAILED_LISTING = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A piece of work that is due, unless its last run says otherwise. Runs are remembered by `name`."""

    name: str
    work: Callable[[], object]
    # With a value, the job runs once for each value. Without, it runs whenever its lane lists it.
    once_for: object = None
    # The least time between two starts, in seconds.
    pause: float = 0
    # The same, as a multiple of how long the last run took. This keeps the job to a share of the machine.
    pace: float = 0
    pause_after_failure: float = 0


@dataclass(frozen=True)
class Lane:
    """Asks `jobs` for what is due, at every `interval` of seconds, or sooner when `wake` is set."""

    jobs: Callable[[], Iterable[Job]]
    interval: float
    wake: threading.Event | None = None


@dataclass(frozen=True)
class _LastRun:
    done_for: object
    not_before: float


class Scheduler:
    def __init__(self, stopped: threading.Event) -> None:
        self._stopped = stopped
        self._last_runs: dict[str, _LastRun] = {}

    def start(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            threading.Thread(target=self._run_lane, args=[lane], daemon=True).start()

    def run_if_due(self, job: Job) -> None:
        """A failure is logged, and ends neither the lane nor the daemon."""
        if not self._is_due(job):
            return
        began = time.monotonic()
        not_before = began + job.pause
        try:
            job.work()
        except Exception as error:
            self._log(job.name, error)
            not_before = max(not_before, time.monotonic() + job.pause_after_failure)
        duration = time.monotonic() - began
        not_before = max(not_before, began + job.pace * duration)
        self._last_runs[job.name] = _LastRun(job.once_for, not_before)

    def _is_due(self, job: Job) -> bool:
        last = self._last_runs.get(job.name)
        if last is None:
            return True
        if job.once_for is not None and job.once_for == last.done_for:
            return False
        return time.monotonic() >= last.not_before

    def _run_lane(self, lane: Lane) -> None:
        wake = lane.wake or threading.Event()
        while not self._stopped.is_set():
            wake.wait(lane.interval)
            wake.clear()
            try:
                self._run_listed(lane)
            except Exception as error:
                self._log("Listing the jobs", error)
                self._stopped.wait(_SECONDS_AFTER_FAILED_LISTING)

    def _run_listed(self, lane: Lane) -> None:
        for job in lane.jobs():
            if self._stopped.is_set():
                return
            self.run_if_due(job)

    def _log(self, name: str, error: Exception) -> None:
        # Stopping closes the database under whatever is running.
        if not self._stopped.is_set():
            is_bug = not isinstance(error, ContextMemoryError | OSError)
            log.warning("%s: %s", name, reason(error), exc_info=is_bug)
