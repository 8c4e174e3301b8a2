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
# A shorter sentence is too likely to be said again by chance.
_MIN_WORDS = 4
_KEPT_DAYS = 1


class _Sentence(NamedTuple):
    # The time until which it is kept.
    until: str
    word_count: int
    digest: str


def add(workspace: Workspace, sentences: Iterable[str]) -> None:
    """Keep these sentences out of capture for a day."""
    until = _in_days(_KEPT_DAYS)
    hashed = []
    for sentence in sentences:
        words = word_overlap.sequence(sentence)
        if len(words) >= _MIN_WORDS:
            hashed.append(_Sentence(until, len(words), _hash(workspace, words)))
    _update(workspace, hashed)


def expire(workspace: Workspace) -> None:
    """Remove the hashes whose day is over. It never fails, and takes a lock only if there is something to remove."""
    with suppress(OSError, ContextMemoryError):
        stored = _load(workspace)
        if stored is None or _current(stored) != stored:
            workspace.check_format()
            _update(workspace, [])


def expire_all(home: Home) -> None:
    """Run `expire` in every workspace, also in those that nobody works in now."""
    with suppress(OSError):
        for file in home.path.glob(f"*/.cm/{FILE}"):
            with suppress(ContextMemoryError):
                expire(Workspace.open(home, file.parent.parent.name))


def checker(workspace: Workspace) -> Callable[[str, str], bool]:
    """A function that tells whether a text, said at a given time, repeats a forgotten sentence."""
    sentences = _load(workspace) or []

    def repeats(text: str, at: str) -> bool:
        forgotten = {(sentence.word_count, sentence.digest) for sentence in sentences if at <= sentence.until}
        if not forgotten:
            return False
        words = word_overlap.sequence(text)
        word_counts = {word_count for word_count, _ in forgotten}
        for word_count in word_counts:
            for start in range(len(words) - word_count + 1):
                window = words[start : start + word_count]
                if (len(window), _hash(workspace, window)) in forgotten:
                    return True
        return False

    return repeats


def _update(workspace: Workspace, new: list[_Sentence]) -> None:
    """Drop the sentences whose day is over, and add new ones. The file is removed when none is left."""
    with files.locked(workspace.home.path / ".locks" / f".{workspace.name}.unsaid"):
        kept = _current(_load(workspace) or []) + new
        data = json.dumps(kept).encode() if kept else None
        files.write_all({workspace.local / FILE: data})


def _current(sentences: list[_Sentence]) -> list[_Sentence]:
    """The sentences whose day is not over."""
    now = _in_days(0)
    latest = _in_days(_KEPT_DAYS)
    current = [sentence for sentence in sentences if sentence.until >= now]
    # A clock that was ahead must not keep a hash for years.
    return [sentence._replace(until=min(sentence.until, latest)) for sentence in current]


def _load(workspace: Workspace) -> list[_Sentence] | None:
    """The stored sentences, or None if the file is damaged."""
    data = files.read_plain(workspace.local / FILE)
    sentences = []
    try:
        for until, word_count, digest in json.loads(data or "[]"):
            if not isinstance(until, str) or not isinstance(digest, str):
                return None
            sentences.append(_Sentence(until, int(word_count), digest))
    except (ValueError, TypeError):
        return None
    return sentences


def _in_days(days: int) -> str:
    return dates.stamp(datetime.now(UTC) + timedelta(days))


def _hash(workspace: Workspace, words: list[str]) -> str:
    return short_hash(" ".join([workspace.id, *words]))
