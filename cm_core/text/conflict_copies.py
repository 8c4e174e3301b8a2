"""Recognises by its name the copy that a sync service makes when two devices have changed one file."""

import re

_CONFLICT = r"conflicted copy|case conflict|konfliktkopie|in konflikt stehende kopie"
_MARKS = (
    # Syncthing
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?",
    # Dropbox, Nextcloud and Obsidian Sync, as in "(Ada's conflicted copy 2026-03-01)"
    rf" ?\([^()/]*(?:{_CONFLICT})[^()/]*(?:\(\d+\))?\)",
    # ownCloud
    r"_conflict-\d{8}-\d{6}",
)
_MARKED = re.compile(rf"(?i)(?:{'|'.join(_MARKS)})+$")
# iCloud and Google Drive only count up, as people do too: "Plan 2", "Plan (1)".
_NUMBERED = re.compile(r"(?: \d{1,2}| ?\(\d{1,2}\))$")


def original_of(path: str) -> str | None:
    """The path of the file of which this one is a conflict copy, if its name says so."""
    return _without(_MARKED, path)


def unnumbered(path: str) -> str | None:
    """`Plan.md` for `Plan 2.md`. The name alone does not make that a conflict copy."""
    return _without(_NUMBERED, path)


def is_of_ref(name: str) -> bool:
    # No ref has a space in its name.
    return " " in name or bool(_MARKED.search(name))


def _without(mark: re.Pattern[str], path: str) -> str | None:
    stem, dot, suffix = path.rpartition(".")
    shorter, count = mark.subn("", stem)
    return shorter + dot + suffix if count and shorter[-1:] not in "/" else None
