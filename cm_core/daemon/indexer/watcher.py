"""Turns file system events into hints about where to look first."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from cm_core.config import spellings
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
    """`on_change` gets a path, and whether anything below that path may have changed."""

    def __init__(self, on_change: Callable[[str, bool], None]) -> None:
        self._on_change = on_change
        self._observer = Observer()
        self._observer.start()
        # For each folder, its device and inode, and its watch unless the system has refused one.
        self._watches: dict[Path, tuple[tuple[int, int], ObservedWatch | None]] = {}

    def covers(self, folder: Path) -> bool:
        """Watch a folder if the system lets us. It is watched anew after it was replaced or mounted again."""
        try:
            stat = folder.stat()
        except OSError:
            return False
        identity = (stat.st_dev, stat.st_ino)
        watched_identity, watch = self._watches.get(folder, (None, None))
        if watched_identity != identity:
            watch = self._watch_anew(folder, watch)
            self._watches[folder] = (identity, watch)
            self._on_change(str(folder), True)
        return watch is not None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        is_folder = event.is_directory or isinstance(event, events.EventsLostEvent)
        source = os.fsdecode(event.src_path)
        # Editors save by renaming, which shows only in `dest_path`.
        destination = os.fsdecode(event.dest_path)
        if destination and spellings.folded(source) == spellings.folded(destination):
            # On a Mac the old name still leads to the file, so only a listing shows that it is gone.
            self._on_change(os.path.dirname(destination), True)
            return
        for path in (source, destination):
            if path:
                self._on_change(path, is_folder)

    def _watch_anew(self, folder: Path, old_watch: ObservedWatch | None) -> ObservedWatch | None:
        if old_watch:
            with suppress(KeyError, OSError):
                self._observer.unschedule(old_watch)
        try:
            return self._observer.schedule(self, str(folder), recursive=True, event_filter=_EVENTS)
        except OSError as error:
            log.warning("%s cannot be watched, and is scanned instead: %s", folder, reason(error))
            return None
