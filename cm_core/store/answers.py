"""The answers that were given in `cm review`. Each is a file, `answers/<item>.<verdict>.<random>.json`.

A file is written once and never edited, and an undo deletes it. So two machines never change the same one, and a
sync cannot have a conflict over them. It holds ids and hashes, and no text of a note or a message.

The names alone say which items are answered and how, so a search needs only a `stat` of the folder.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.pair import DUPLICATE, RIVAL
from cm_core.store import files, note_ids, scan
from cm_core.store.workspace import Workspace

ACCEPTED = "accepted"
# Accepted the other way round: of two rivals, the earlier is the right one.
REVERSED = "reversed"
DISMISSED = "dismissed"

PERSON = "person"
AGENT = "agent"
# The name of the model follows.
MODEL = "model:"

# The kind of the item about a proposed rule.
RULE = "rule"
PAIR_KINDS = (RIVAL, DUPLICATE)

_RANDOM_BYTES = 4
# A folder's time is coarse, so a second change within this many seconds could leave its stamp as it is.
_SETTLING_SECONDS = 2
_WORKSPACES_CACHED = 32


@dataclass(frozen=True)
class ChangedFile:
    """What an undo needs to know of a file that an answer has changed. None means that there is no such file."""

    # Only a hash, since a note's path has its title in it.
    path_hash: str
    # The name of the blob in git.
    before: str | None
    # A hash of what the answer left in the file.
    after: str | None
    # The file's time before the answer, in seconds since 1970.
    modified: float | None


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One answer to one item of the inbox."""

    item: str
    verdict: str
    # PERSON, AGENT, or MODEL and a name. It is empty, like `at`, if the file is damaged.
    by: str
    # The time, in UTC.
    at: str
    # The ids of the notes concerned. Those of messages are left out, since a conversation's name is text.
    notes: list[str] = field(default_factory=list)
    changed: list[ChangedFile] = field(default_factory=list)
    # A rule that was said several times has an id for each time, and a rival note has one for each message that it
    # was made of. This is the item under which it was answered.
    part_of: str = ""
    # Empty until it is written.
    path: str = ""

    @property
    def kind(self) -> str:
        return kind_of(self.item)


def item_id(kind: str, ids: Iterable[str]) -> str:
    """The id of the item of this kind about these notes or messages, in any order. Every machine gets the same."""
    return note_ids.stable_id(kind, *sorted(ids))


def kind_of(item: str) -> str:
    kind, _, _ = item.partition("-")
    return kind


def answered(workspace: Workspace) -> Mapping[str, tuple[str, ...]]:
    """The paths of the answers, by the id of their item. Unless they have just changed, this costs one `stat`."""
    folder = workspace.location(scan.ANSWERS.rstrip("/"))
    try:
        status = os.lstat(folder)
    except OSError:
        return {}
    if time.time() - status.st_mtime < _SETTLING_SECONDS:
        return _list(folder)
    return _list_cached(folder, scan.stamp(status))


def is_pair_answered(answered_items: Mapping[str, object], first: str, second: str) -> bool:
    """Whether there is an answer about the two, as rivals or as duplicates. Pass the result of `answered`."""
    return any(item_id(kind, (first, second)) in answered_items for kind in PAIR_KINDS)


def to_item(workspace: Workspace, item: str) -> list[Answer]:
    """The answers to an item. There are several if several machines gave one, and the one that counts is the last."""
    given = [load(workspace, path) for path in answered(workspace).get(item, ())]
    return sorted(given, key=_precedence)


def standing(workspace: Workspace, item: str) -> Answer | None:
    """The answer that counts for an item, if it has any."""
    given = to_item(workspace, item)
    return given[-1] if given else None


def parts_of(workspace: Workspace, item: str) -> list[Answer]:
    """The copies of an item's answers that are stored under its other ids."""
    parts = []
    for other_item in answered(workspace):
        if kind_of(other_item) == kind_of(item):
            parts += [answer for answer in to_item(workspace, other_item) if answer.part_of == item]
    return parts


def load(workspace: Workspace, path: str) -> Answer:
    """Reads an answer. One whose file is damaged still counts, with only what its name says."""
    try:
        return parse(path, files.read_plain(workspace.locate(path)) or b"")
    except (BadInput, OSError):
        item, verdict = _named_by(path)
        return Answer(item=item, verdict=verdict, by="", at="", path=path)


def parse(path: str, data: bytes) -> Answer:
    """Raises BadInput if the bytes are not those of an answer."""
    item, verdict = _named_by(path)
    try:
        stored = json.loads(data)
        by = stored["by"]
        at = stored["at"]
        notes = list(stored["notes"])
        part_of = stored.get("part_of", "")
        changed = [_changed_file(file) for file in stored["changed"]]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise BadInput(f"It is not an answer as cm review writes it. To drop it: cm review undo {item}") from error
    texts = [by, at, part_of, *notes]
    for file in changed:
        texts += [file.path_hash, file.before or "", file.after or ""]
    if not all(isinstance(text, str) for text in texts):
        raise BadInput(f"One of its values is not text. To drop it: cm review undo {item}")
    return Answer(item=item, verdict=verdict, by=by, at=at, notes=notes, changed=changed, part_of=part_of, path=path)


def new_file(answer: Answer) -> tuple[str, bytes]:
    """The path and the bytes of a file for the answer."""
    path = f"{scan.ANSWERS}{answer.item}.{answer.verdict}.{os.urandom(_RANDOM_BYTES).hex()}.json"
    changed = [asdict(file) for file in answer.changed]
    content = {"by": answer.by, "at": answer.at, "notes": answer.notes, "changed": changed}
    if answer.part_of:
        content["part_of"] = answer.part_of
    return path, f"{json.dumps(content, indent=1)}\n".encode()


def _changed_file(stored: Mapping[str, Any]) -> ChangedFile:
    modified = None if stored["modified"] is None else float(stored["modified"])
    return ChangedFile(stored["path_hash"], stored["before"], stored["after"], modified)


def _precedence(answer: Answer) -> tuple[bool, bool, str, str]:
    """A person's answer counts before an agent's, an agent's before a model's, and otherwise the later one."""
    return answer.by == PERSON, answer.by == AGENT, answer.at, answer.path


def _named_by(path: str) -> tuple[str, str]:
    """The item and the verdict in the name of an answer's file."""
    item, verdict, *_ = path.removeprefix(scan.ANSWERS).split(".")
    return item, verdict


def _list(folder: str) -> dict[str, tuple[str, ...]]:
    if os.path.islink(folder):
        return {}
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return {}
    paths_by_item: dict[str, tuple[str, ...]] = {}
    for name in names:
        path = scan.ANSWERS + name
        if scan.is_answer(path):
            item, _ = _named_by(path)
            paths_by_item[item] = (*paths_by_item.get(item, ()), path)
    return paths_by_item


@lru_cache(maxsize=_WORKSPACES_CACHED)
def _list_cached(folder: str, stamp: str) -> dict[str, tuple[str, ...]]:
    """`stamp` is only a part of the cache's key."""
    return _list(folder)
