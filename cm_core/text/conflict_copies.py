"""Recognises by its name the copy that a sync service makes when two devices have changed one file."""

import re

_CONFLICT = (
    r"conflicted copy|case conflict|konfliktkopie|in konflikt stehende kopie|copie en conflit|copia en conflicto"
    r"|copia in conflitto|sfconflict|# (?:edit conflict|name clash)"
)
_MARKS = (
    # Syncthing
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?",
    # Dropbox, Nextcloud, Obsidian Sync, Seafile and Proton Drive, as in "(Ada's conflicted copy 2026-03-01)"
    rf" ?\([^()/]*(?:{_CONFLICT})[^()/]*(?:\(\d+\))?\)",
    # ownCloud
    r"_conflict-(?:[^/_]+-)?\d{8}-\d{6}",
    # Synology Drive
    r"_[^/_]+_[a-z]{3}-\d\d-\d{6}-\d{4}_(?:case)?conflict(?:_\d+)?",
    # pCloud
    r" [(\[]conflicted(?: \d+)?[)\]]",
    # rclone and Resilio Sync
    r"\.conflict\d*",
)
_MARKED = re.compile(rf"(?i)(?:{'|'.join(_MARKS)})+$")
# iCloud and Google Drive only count up, as people do too: "Plan 2", "Plan (1)".
# OneDrive adds the computer's name, which is recognised if it is the one that Windows or macOS gave it.
_COMPUTER = r"-(?:(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}|(?:[\w’']+[ -])?(?:MacBook|iMac)(?:[ -](?:Pro|Air))?)(?:-\d{1,2})?"
_NUMBERED = re.compile(rf"(?: \d{{1,2}}| ?\(\d{{1,2}}\)|{_COMPUTER})$")


def original_of(path: str) -> str | None:
    """The path of the file of which this one is a conflict copy, if its name says so."""
    return _without(_MARKED, path)


def unnumbered(path: str) -> str | None:
    """`Plan.md` for `Plan 2.md`. The name alone does not make that a conflict copy."""
    return _without(_NUMBERED, path)


def is_of_ref(name: str) -> bool:
    """Whether a file among git's refs is a conflict copy. No real ref has a space in its name."""
    return " " in name or bool(_MARKED.search(name))


def _without(mark: re.Pattern[str], path: str) -> str | None:
    """The path without this mark before its suffix, or None if it has no mark, or its name is nothing else."""
    stem, dot, suffix = path.rpartition(".")
    unmarked, marks = mark.subn("", stem)
    if not marks or not unmarked or unmarked.endswith("/"):
        return None
    return unmarked + dot + suffix
