"""The command `cm`."""

import atexit
import gc
import sys
from typing import NoReturn

# Python's default is 700 new objects between two collections. Imports make far more, and free none of them.
_OBJECTS_PER_COLLECTION = 50_000


def main() -> NoReturn:
    collect_garbage_rarely()
    # A hook runs before every prompt, and is spared the import of click.
    if sys.argv[1:] == ["hook"]:
        from cm_core.adapters import hooks

        hooks.main()
    from cm_core.adapters.cli import app

    app.main()


def collect_garbage_rarely() -> None:
    """Takes about a tenth off a short command's time, most of which goes to imports and to Python's exit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # The last collection would only free memory that the system is about to take back.
    atexit.register(gc.freeze)
