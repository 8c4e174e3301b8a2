"""The command `cm`. Every command passes this file, so it imports nothing that takes time, not even `typing`."""

import atexit
import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Python's default is 700 new objects between two collections. Imports make far more, and free none of them.
_OBJECTS_PER_COLLECTION = 50_000


def main(*, is_script: bool = False) -> "NoReturn":
    """Runs the command in `sys.argv`, and exits. `is_script` says that `scripts/cm_<command>.py` was called."""
    _collect_garbage_rarely()
    event = None
    if sys.argv[1:] == ["hook"]:
        from cm_core.adapters.hooks import quick

        event = quick.read_event()
        quick.exit_if_answered(event)
    from cm_core.adapters.standby import handover

    handover.exit_if_taken(is_script=is_script, event=event)
    run(is_script=is_script, event=event)


def run(*, is_script: bool, event: bytes | None = None) -> "NoReturn":
    """Like `main`, and always in this process. `event` is the input of `cm hook`, which has been read by now."""
    # A hook runs before every prompt, and is spared the import of click.
    if event is not None:
        from cm_core.adapters.hooks import running

        running.main(event)
    from cm_core.adapters.cli import app

    app.main(is_script=is_script)


def _collect_garbage_rarely() -> None:
    """Takes about a tenth off a short command's time, most of which goes to imports and to Python's exit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # The last collection would only free memory that the system is about to take back.
    atexit.register(gc.freeze)
