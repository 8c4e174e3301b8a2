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

_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 300.0
# How long a caller waits for something that failed the last time, and shows no sign of doing better.
_RETRY_PATIENCE = 3.0

log = logging.getLogger(__name__)


class BackgroundLoad(Generic[T]):
    def __init__(self, load: Callable[[Report], T], task: str, on_ready: Callable[[], None]) -> None:
        self.value: T | None = None
        self._load, self._task, self._on_ready = load, task, on_ready
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._progress = Progress(task)
        self._failure: str | None = None
        self._pause = self._not_before = 0.0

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
                self._failure = None if at_once else self._failure
                self._progress = Progress(self._task)
                self._idle.clear()
                threading.Thread(target=self._run, daemon=True).start()

    def get(self, deadline: float, report: Report) -> T:
        self.start()
        began = time.monotonic()
        while not self._idle.wait(0.1):
            if time.monotonic() > (min(deadline, began + _RETRY_PATIENCE) if self._failure else deadline):
                break
            report(self._progress)
        if (value := self.value) is None:
            raise Unavailable(self._failure or f"the daemon is still {self.state}")
        return value

    def drop(self, value: T) -> None:
        with self._lock:
            if self.value is value:
                self.value = None

    def _run(self) -> None:
        try:
            self.value = self._load(self._note)
            self._failure, self._pause = None, 0
        except Exception as error:
            self._failure = reason(error)
            log.warning("%s failed: %s", self._task, self._failure, exc_info=not isinstance(error, ContextMemoryError))
            self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
            self._not_before = time.monotonic() + self._pause
        self._idle.set()
        if self.value is not None:
            self._on_ready()

    def _note(self, progress: Progress) -> None:
        self._progress = progress
        if progress.done:
            self._failure = None
