"""What Obsidian and its plugins have been told about a vault. A file that is missing or damaged says nothing."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.text.markdown.note_dates import PeriodicNotes

FOLDER = ".obsidian"

# Takes the path of a file within `FOLDER`, and gives its bytes.
Read = Callable[[str], bytes]

# The files that name a template folder, each with its key: Obsidian's own, and the Templater plugin's.
_TEMPLATE_SETTINGS = (("templates.json", "folder"), ("plugins/templater-obsidian/data.json", "templates_folder"))
_PERIODIC_PLUGIN = "plugins/periodic-notes/data.json"
_PERIODS = ("daily", "weekly", "monthly", "quarterly", "yearly")
_BAD_SETTINGS = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, re.error)


@dataclass(frozen=True)
class Excluded:
    """The templates, and the files that Obsidian is told to exclude."""

    prefixes: tuple[str, ...]
    patterns: tuple[re.Pattern[str], ...]

    def has(self, path: str) -> bool:
        """`path` is relative to the vault. The settings and the disk need not spell an umlaut alike."""
        path = unicodedata.normalize("NFC", path)
        return path.startswith(self.prefixes) or any(pattern.search(path) for pattern in self.patterns)


def in_folder(vault: Path) -> Read:
    return lambda file: (vault / FOLDER / file).read_bytes()


def excluded(read: Read) -> Excluded:
    filters = []
    with suppress(*_BAD_SETTINGS):
        filters = [text for text in _load(read, "app.json")["userIgnoreFilters"] if text and isinstance(text, str)]
    prefixes = [text for text in filters if not text.startswith("/")]
    patterns = []
    for text in filters:
        if re.fullmatch("/.+/", text):
            with suppress(*_BAD_SETTINGS):
                patterns.append(re.compile(text[1:-1], re.IGNORECASE))
    for file, key in _TEMPLATE_SETTINGS:
        with suppress(*_BAD_SETTINGS):
            if folder := _load(read, file)[key].strip("/"):
                prefixes.append(f"{folder}/")
    return Excluded(tuple(prefixes), tuple(patterns))


def periodic_notes(read: Read) -> list[PeriodicNotes]:
    """Those whose names have a format of the user's own. The default formats are recognised without settings."""
    settings = []
    with suppress(*_BAD_SETTINGS):
        plugin = _load(read, _PERIODIC_PLUGIN)
        settings += [plugin[period] for period in _PERIODS if period in plugin and plugin[period].get("enabled")]
    with suppress(*_BAD_SETTINGS):
        settings.append(_load(read, "daily-notes.json"))
    notes = []
    for setting in settings:
        with suppress(*_BAD_SETTINGS):
            if moment_format := setting["format"].strip():
                notes.append(PeriodicNotes(str(setting.get("folder") or ""), moment_format))
    return notes


def _load(read: Read, file: str) -> Any:
    """A file's JSON, with all its texts in composed form."""
    with_plain_characters = json.dumps(json.loads(read(file)), ensure_ascii=False)
    return json.loads(unicodedata.normalize("NFC", with_plain_characters))
