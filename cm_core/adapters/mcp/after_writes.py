"""Prepares what the hooks at a tool call need, once a write has been answered and while the model is still thinking.

This only saves them time. The write itself has discarded what was prepared, so a hook that comes first does it itself.
"""

import logging
import threading

from cm_core.memory import Memory

# A series of writes is followed by one preparation. And what rests on a file that has only just changed is not saved.
_QUIET_SECONDS = 0.25


class HookPreparer:
    def __init__(self) -> None:
        self._timer: threading.Timer | None = None
        self._timer_lock = threading.Lock()
        self._work_lock = threading.Lock()

    def schedule(self, workspace: str | None, folder: str | None) -> None:
        with self._timer_lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_SECONDS, self._prepare, [workspace, folder])
            self._timer.daemon = True
            self._timer.start()

    def _prepare(self, workspace: str | None, folder: str | None) -> None:
        with self._work_lock:
            try:
                Memory(workspace, folder=folder, client="hook", agent=True)._prepare_again()
            except Exception:
                # The next hook meets the same problem, and reports it.
                logging.getLogger(__name__).debug("The hooks' rules and hints were not prepared.", exc_info=True)
