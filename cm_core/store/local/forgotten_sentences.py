"""Keeps capture from bringing a forgotten sentence back.

The conversation in which someone asks to forget a thing has usually just repeated it, and is captured afterwards.
So for a day, hashes of its sentences are kept in `.cm/`. A hash confirms a guess at the sentence, so it must not stay.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cm_core.config.home import Home, short_hash
from cm_core.model.errors import ContextMemoryError
from cm_core.store import files
from cm_core.store.workspace import Workspace
from cm_core.text import dates, word_overlap

FILE = "unsaid.json"
_WORDS = 4


class _Sentence(NamedTuple):
    until: str
    length: int
    digest: str


def add(workspace: Workspace, sentences: Iterable[str]) -> None:
    until = _in_days(1)
    telling = [words for words in map(word_overlap.sequence, sentences) if len(words) >= _WORDS]
    _update(workspace, [_Sentence(until, len(words), _hash(workspace, words)) for words in telling])


def expire(workspace: Workspace) -> None:
    """Remove the hashes whose day is over. It never fails, and takes a lock only if there is something to remove."""
    with suppress(OSError, ContextMemoryError):
        stored = _load(workspace)
        if stored is None or _current(stored) != stored:
            workspace.check_format()
            _update(workspace, [])


def expire_all(home: Home) -> None:
    """Also in the workspaces that nobody works in now."""
    with suppress(OSError):
        for file in home.path.glob(f"*/.cm/{FILE}"):
            with suppress(ContextMemoryError):
                expire(Workspace.open(home, file.parent.parent.name))


def checker(workspace: Workspace) -> Callable[[str, str], bool]:
    """Tells whether a text that was said at some time repeats a forgotten sentence."""
    known = _load(workspace) or []

    def repeats(text: str, at: str) -> bool:
        hashes = {(length, name) for until, length, name in known if at <= until}
        words = word_overlap.sequence(text) if hashes else []
        windows = (words[start : start + n] for n in {n for n, _ in hashes} for start in range(len(words) - n + 1))
        return any((len(window), _hash(workspace, window)) in hashes for window in windows)

    return repeats


def _update(workspace: Workspace, new: list[_Sentence]) -> None:
    with files.locked(workspace.home.path / ".locks" / f".{workspace.name}.unsaid"):
        kept = _current(_load(workspace) or []) + new
        files.write_all({workspace.local / FILE: json.dumps(kept).encode() if kept else None})


def _current(sentences: list[_Sentence]) -> list[_Sentence]:
    # A clock that was ahead must not keep a hash for years.
    now, latest = _in_days(0), _in_days(1)
    return [each._replace(until=min(each.until, latest)) for each in sentences if each.until >= now]


def _load(workspace: Workspace) -> list[_Sentence] | None:
    """None if the file is damaged."""
    data = files.read_plain(workspace.local / FILE)
    try:
        return [_Sentence(until + "", int(length), digest + "") for until, length, digest in json.loads(data or "[]")]
    except (ValueError, TypeError):
        return None


def _in_days(days: int) -> str:
    return dates.stamp(datetime.now(UTC) + timedelta(days))


def _hash(workspace: Workspace, words: list[str]) -> str:
    return short_hash(" ".join([workspace.id, *words]))
