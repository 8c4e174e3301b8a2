"""Turns file system events into hints about where to look first."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from cm_core.model.errors import reason

# Without a filter, our own reads would raise events.
_EVENTS = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]

log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    """`notice` gets a path, and whether anything below that path may have changed."""

    def __init__(self, notice: Callable[[str, bool], None]) -> None:
        self._notice = notice
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[Path, tuple[tuple[int, int], ObservedWatch | None]] = {}

    def covers(self, folder: Path) -> bool:
        """Watch a folder if the system lets us. It is watched anew after it was replaced or mounted again."""
        try:
            found = folder.stat()
        except OSError:
            return False
        identity, watch = self._watches.get(folder, (None, None))
        if identity != (found.st_dev, found.st_ino):
            if watch:
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
            try:
                watch = self._observer.schedule(self, str(folder), recursive=True, event_filter=_EVENTS)
            except OSError as error:
                log.warning("%s cannot be watched, and is scanned instead: %s", folder, reason(error))
                watch = None
            self._watches[folder] = ((found.st_dev, found.st_ino), watch)
            self._notice(str(folder), True)
        return watch is not None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        whole = event.is_directory or isinstance(event, events.EventsLostEvent)
        # Editors save by renaming, which shows only in `dest_path`.
        for path in filter(None, (event.src_path, event.dest_path)):
            self._notice(os.fsdecode(path), whole)
