"""Whether hooks keep a workspace's conversations, and each period in which they did not.

The switch is in `.bindings.json`, where every version reads it. The periods are in a file of their own, because
version 0.1.0 drops what it does not know from that one. It may also move the switch, and records no period.
"""

import json
import math
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cm_core.config.home import Home
from cm_core.store import files
from cm_core.store.local import bindings
from cm_core.store.workspace import Workspace
from cm_core.text import dates


@dataclass(frozen=True)
class Pause:
    """In seconds since 1970. One that still lasts ends at infinity."""

    start: float
    end: float = math.inf

    def overlaps(self, earliest: float, latest: float) -> bool:
        return self.start <= latest and earliest < self.end


def is_on(workspace: Workspace) -> bool:
    return _switch(workspace) is not False


def turn(workspace: Workspace, *, on: bool) -> None:
    if on == is_on(workspace):
        return
    # Else the repository would get another name with its first remote, and leave the switch behind.
    bindings.remember(workspace.home, workspace.binding)
    with files.explained("switch capture"), _lock(workspace.home):
        if on == is_on(workspace):
            return
        found, now = _caught_up(workspace), time.time()
        if on:
            start = found.pop().start
            found.append(Pause(start, max(start, now)))
        else:
            found.append(Pause(now))
        # Version 0.1.0 captures what was said from this second on.
        switch = dates.stamp(datetime.fromtimestamp(now + 1, UTC)) if on else False
        _save(workspace, switch, found)
        bindings.save(workspace.home, "capture", {workspace.name: switch})


def pauses(workspace: Workspace) -> list[Pause]:
    """The oldest first."""
    recorded_switch, recorded = _load(workspace)
    if recorded_switch == _switch(workspace):
        return recorded
    with _lock(workspace.home):
        found = _caught_up(workspace)
        _save(workspace, _switch(workspace), found)
    return found


def _caught_up(workspace: Workspace) -> list[Pause]:
    """If the switch has moved with no record, capture counts as off since it was last known to be on."""
    recorded_switch, found = _load(workspace)
    switch = _switch(workspace)
    if switch == recorded_switch:
        return found
    was_off = recorded_switch is False
    start = found[-1].end if found else 0
    if was_off:
        start = found.pop().start
    if switch is False:
        return [*found, Pause(start)]
    if switch is None and not was_off:
        return found
    return [*found, Pause(start, max(start, _time_of(switch)))]


def _time_of(switch: object) -> float:
    """When it was switched on. If it does not say, as after `.bindings.json` was deleted, now."""
    try:
        return datetime.fromisoformat(str(switch)).timestamp()
    except ValueError:
        return time.time()


def _switch(workspace: Workspace) -> object:
    """False, the time at which it was switched on again, or None if it was never off."""
    return bindings.load(workspace.home)["capture"].get(workspace.name)


def _load(workspace: Workspace) -> tuple[object, list[Pause]]:
    """The switch as it was when the periods were saved, and those. A damaged file is like none."""
    with suppress(ValueError, KeyError, TypeError):
        stored = json.loads(files.read(_file(workspace)) or b"{}")
        found = [Pause(float(start), math.inf if end is None else float(end)) for start, end in stored["off"]]
        is_open = bool(found) and found[-1].end == math.inf
        if is_open == (stored["switch"] is False):
            return stored["switch"], found
    return None, []


def _save(workspace: Workspace, switch: object, found: list[Pause]) -> None:
    periods = [[pause.start, None if pause.end == math.inf else pause.end] for pause in found]
    files.write(_file(workspace), json.dumps({"switch": switch, "off": periods}).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.home.path / ".capture" / f"{workspace.name}.json"


def _lock(home: Home) -> AbstractContextManager[None]:
    return files.locked(home.path / ".locks" / ".capture")
