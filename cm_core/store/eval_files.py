"""Reads and writes the files of `eval/`. Each query has files of its own, so two machines rarely change the same one.

queries/<id>.json      its text, or only which message it is: the notes' remote must not get dialogue
labels/<id>.json       the user's yes or no, by result
judgements/<id>.json   each model's score, by result
runs/<time>.json       a run of the golden set
"""

import json
import re
from typing import Any

from cm_core.model.errors import StoreError, reason
from cm_core.store import files, scan
from cm_core.store.change import Change
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

NAME = re.compile(r"[\w-]{1,100}")
KINDS = ("queries", "labels", "judgements")


def load(workspace: Workspace, kind: str, names: str = "*") -> dict[str, dict[str, Any]]:
    """The contents of the files of one kind, by name and in order of name. `names` is a glob pattern."""
    contents = {}
    folder = workspace.path / "eval" / kind
    for file in sorted(folder.glob(f"{names}.json")):
        if not NAME.fullmatch(file.stem) or not scan.is_direct(workspace, workspace.relative(file)):
            continue
        if data := files.read(file):
            contents[file.stem] = _parsed(str(file), data)
    return contents


def read(change: Change, kind: str, name: str) -> dict[str, Any]:
    """One file's content as the change leaves it so far. It is empty if there is no such file."""
    path = f"eval/{kind}/{name}.json"
    data = change.read(path) or b"{}"
    return _parsed(str(change.workspace.locate(path)), data)


def write(change: Change, kind: str, name: str, content: dict[str, Any] | None) -> None:
    """Write one file, or remove it if `content` is None."""
    path = f"eval/{kind}/{name}.json"
    data = None if content is None else render(content)
    change.write(path, data, change.read(path))


def render(content: Any) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=1) + "\n").encode()


def _parsed(file: str, data: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(encoding.text_of(data)))
    except (ValueError, TypeError, RecursionError) as error:
        raise StoreError(f"{file} cannot be read: {reason(error)}. Mend it, or delete it.") from error
