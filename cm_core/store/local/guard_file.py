"""The guards that a person has switched on for a workspace, in `.guards/<workspace>.json` in the home.

The file is outside the workspace, so no sync, backup or import can write it. It has each rule's id, and not its text.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from cm_core.model.errors import StoreError, reason
from cm_core.store import files
from cm_core.store.local import prepared_rules
from cm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Patterns:
    """What a guard refuses."""

    commands: list[str]
    paths: list[str]


def location(workspace: Workspace) -> Path:
    return workspace.home.path / ".guards" / f"{workspace.name}.json"


def load(workspace: Workspace) -> dict[str, Patterns]:
    """The guards by the id of their rule, without those whose rule has been forgotten."""
    file = location(workspace)
    guards = {}
    try:
        for rule_id, stored in json.loads(files.read(file) or b"{}").items():
            if not workspace.has_forgotten(rule_id):
                guards[rule_id] = Patterns(_texts(stored["commands"]), _texts(stored["paths"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise StoreError(f"{file} cannot be read, so no guard in it works: {reason(error)}. Delete it.") from error
    return guards


@contextmanager
def editing(workspace: Workspace) -> Iterator[dict[str, Patterns]]:
    """Gives the block the guards, and saves what it leaves of them."""
    with files.explained("switch the guard"), files.locked(workspace.home.path / ".locks" / ".guards"):
        guards = load(workspace)
        yield guards
        stored = {rule_id: asdict(patterns) for rule_id, patterns in guards.items()}
        data = json.dumps(stored, indent=2).encode() if stored else None
        files.write_all({location(workspace): data})
    prepared_rules.discard(workspace.home.state, workspace.name)


def drop_forgotten(workspace: Workspace) -> None:
    """Erases the guards of forgotten rules, since a pattern has words of its rule. A damaged file goes as a whole."""
    file = location(workspace)
    if not file.exists():
        return
    try:
        load(workspace)
    except StoreError:
        file.unlink()
        return
    with editing(workspace):
        pass


def _texts(values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) and value.strip(" /") for value in values):
        raise ValueError("A pattern is empty, or is no text")
    return values
