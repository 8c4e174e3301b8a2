"""The working memory's file. It stays on this machine, in `.cm/`."""

import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from cm_core.model.errors import StoreError, reason
from cm_core.model.results.agent import Item
from cm_core.store import files
from cm_core.store.workspace import Workspace


def location(workspace: Workspace) -> Path:
    return workspace.local / "working.json"


def load(workspace: Workspace) -> list[Item]:
    """The items, the most recently used first."""
    file = location(workspace)
    if workspace.exists:
        workspace.check_format()
    try:
        return [_item(stored) for stored in json.loads(files.read(file) or "[]")]
    except (ValueError, TypeError, KeyError) as error:
        raise StoreError(f"{file} cannot be read: {reason(error)}. Mend it, or delete it.") from error


def lock(workspace: Workspace) -> AbstractContextManager[None]:
    return files.locked(workspace.home.path / ".locks" / f".{workspace.name}.working")


def save(workspace: Workspace, items: list[Item]) -> None:
    """Replace the items. The caller holds the lock."""
    text = json.dumps(items, default=vars, ensure_ascii=False, indent=1)
    files.write(location(workspace), text.encode())


def _item(stored: dict[str, Any]) -> Item:
    """An item from its JSON. Keys that this version does not know are left out."""
    return Item(**{name: stored[name] for name in Item.__dataclass_fields__})
