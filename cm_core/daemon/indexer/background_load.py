"""Something slow to get, such as Postgres or a model, which loads on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress, Report

T = TypeVar("T")

# Seconds until a load that has failed is tried again. The pause doubles each time.
_FIRST_PAUSE = 2.0
_LONGEST_PAUSE = 300.0
_REPORT_SECONDS = 0.1
# How long a caller waits for something that failed the last time, and shows no sign of doing better.
_RETRY_PATIENCE = 3.0

log = logging.getLogger(__name__)


class BackgroundLoad(Generic[T]):
    def __init__(
        self,
        load: Callable[[Report], T],
        task: str,
        on_ready: Callable[[], None],
        longest_pause: float = _LONGEST_PAUSE,
    ) -> None:
        self.value: T | None = None
        self._load = load
        self._task = task
        self._on_ready = on_ready
        self._longest_pause = longest_pause
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._progress = Progress(task)
        self._failure: str | None = None
        self._pause = 0.0
        self._not_before = 0.0

    @property
    def state(self) -> Notice:
        if self.value is not None:
            return Notice(Code.READY)
        if self._failure:
            return Notice(Code.FAILED, reason=self._failure)
        if self._idle.is_set():
            return Notice(Code.STOPPED)
        task = self._progress.task
        return Notice(Code.LOADING, task=task[0].lower() + task[1:])

    def start(self, *, at_once: bool = False) -> None:
        """Begin to load, unless it is there, under way, or has failed a moment ago."""
        with self._lock:
            if self.value is None and self._idle.is_set() and (at_once or time.monotonic() >= self._not_before):
                if at_once:
                    self._failure = None
                self._progress = Progress(self._task)
                self._idle.clear()
                threading.Thread(target=self._run, daemon=True).start()

    def get(self, deadline: float, report: Report) -> T:
        """The value. Raises Unavailable if loading fails, or has not ended by the deadline."""
        self.start()
        deadline_of_retry = min(deadline, time.monotonic() + _RETRY_PATIENCE)
        while not self._idle.wait(_REPORT_SECONDS):
            if time.monotonic() > (deadline_of_retry if self._failure else deadline):
                break
            report(self._progress)
        value = self.value
        if value is None:
            raise Unavailable(self._failure or f"the daemon is still {self.state}")
        return value

    def drop(self, value: T) -> None:
        """Forgets this value, unless another has taken its place already."""
        with self._lock:
            if self.value is value:
                self.value = None

    def _run(self) -> None:
        try:
            self.value = self._load(self._record_progress)
            self._failure = None
            self._pause = 0
        except Exception as error:
            self._failure = reason(error)
            log.warning("%s failed: %s", self._task, self._failure, exc_info=not isinstance(error, ContextMemoryError))
            self._pause = min(max(2 * self._pause, _FIRST_PAUSE), self._longest_pause)
            self._not_before = time.monotonic() + self._pause
        self._idle.set()
        if self.value is not None:
            self._on_ready()

    def _record_progress(self, progress: Progress) -> None:
        self._progress = progress
        if progress.done:
            self._failure = None
