"""Remembers which transcripts an import has read to the end, so that the next one need not read them again."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cm_core.config.home import short_hash
from cm_core.store import files
from cm_core.store.workspace import Workspace

# Raise the number when an import takes more from a transcript than it did.
_FILE = "imported-transcripts-1.json"


class Reading(NamedTuple):
    """The stamp that a transcript had, and how many of its messages and steps were kept and left out."""

    stamp: str
    kept: int
    off_the_record: int


class ImportedTranscripts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._readings: dict[str, Reading] = {}
        self._has_changed = False
        with suppress(OSError, ValueError, TypeError, AttributeError):
            stored = json.loads(files.read_plain(workspace.local / _FILE) or "{}")
            self._readings = {key: Reading(*fields) for key, fields in stored.items()}

    def reading_of(self, transcript: Path, stamp: str) -> Reading | None:
        """Returns None unless the transcript has been read while it had this stamp."""
        reading = self._readings.get(short_hash(str(transcript)))
        return reading if reading and reading.stamp == stamp else None

    def record(self, transcript: Path, reading: Reading) -> None:
        self._readings[short_hash(str(transcript))] = reading
        self._has_changed = True

    def save(self) -> None:
        """Never fails, since without the file an import only takes longer."""
        if self._has_changed and self._workspace.exists:
            with suppress(OSError):
                files.write(self._workspace.local / _FILE, json.dumps(self._readings).encode())
