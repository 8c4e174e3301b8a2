"""The files of `eval/`. Each query has its own, so two machines rarely meet in one.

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
    """By name, in order."""
    found = sorted((workspace.path / "eval" / kind).glob(f"{names}.json"))
    own = (file for file in found if NAME.fullmatch(file.stem) and scan.is_direct(workspace, workspace.relative(file)))
    return {file.stem: _parsed(str(file), data) for file in own if (data := files.read(file))}


def read(change: Change, kind: str, name: str) -> dict[str, Any]:
    path = f"eval/{kind}/{name}.json"
    return _parsed(str(change.workspace.locate(path)), change.read(path) or b"{}")


def write(change: Change, kind: str, name: str, content: dict[str, Any] | None) -> None:
    path = f"eval/{kind}/{name}.json"
    change.write(path, None if content is None else render(content), change.read(path))


def render(content: Any) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=1) + "\n").encode()


def _parsed(file: str, data: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(encoding.text_of(data)))
    except (ValueError, TypeError, RecursionError) as error:
        raise StoreError(f"{file} cannot be read: {reason(error)}. Mend it, or delete it.") from error
