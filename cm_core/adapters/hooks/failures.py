"""A hook never shows an error. It logs it, and `cm doctor` reports the log."""

import signal
from contextlib import suppress


class OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way can swallow it."""


def log_failure(step: str, error: BaseException) -> None:
    with suppress(BaseException):
        # The alarm must not cut this short. The hook's second timer still sets a limit.
        signal.setitimer(signal.ITIMER_REAL, 0)
        from cm_core.config.home import Home
        from cm_core.store.local import hook_state

        hook_state.log_failure(Home.find(), step, error)
