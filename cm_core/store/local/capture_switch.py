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
    """A period in which capture was off, in seconds since 1970. One that still lasts ends at infinity."""

    start: float
    end: float = math.inf

    @property
    def has_known_start(self) -> bool:
        """Version 0.1.0 did not record when capture went off. Such a pause covers all that came before its end."""
        return self.start > 0

    def overlaps(self, earliest: float, latest: float) -> bool:
        return self.start <= latest and earliest < self.end


def is_on(workspace: Workspace) -> bool:
    return _switch(workspace) is not False


def turn(workspace: Workspace, *, on: bool) -> None:
    """Switch capture on or off, and record the end or the start of a pause."""
    if on == is_on(workspace):
        return
    # Else the repository would get another name with its first remote, and leave the switch behind.
    bindings.remember(workspace.home, workspace.binding)
    with files.explained("switch capture"), _lock(workspace.home):
        # Another process may have switched it while we waited for the lock.
        if on == is_on(workspace):
            return
        periods = _current_pauses(workspace)
        now = time.time()
        switch: str | bool
        if on:
            start = periods.pop().start
            periods.append(Pause(start, max(start, now)))
            # Version 0.1.0 captures what was said from this second on.
            switch = dates.stamp(datetime.fromtimestamp(now + 1, UTC))
        else:
            periods.append(Pause(now))
            switch = False
        _save(workspace, switch, periods)
        bindings.save(workspace.home, "capture", {workspace.name: switch})


def pauses(workspace: Workspace) -> list[Pause]:
    """Every period in which capture was off, the oldest first."""
    recorded_switch, periods = _load(workspace)
    if recorded_switch == _switch(workspace):
        return periods
    with _lock(workspace.home):
        periods = _current_pauses(workspace)
        _save(workspace, _switch(workspace), periods)
    return periods


def _current_pauses(workspace: Workspace) -> list[Pause]:
    """The recorded pauses, made to agree with the switch.

    If the switch has moved with no record, capture counts as off since it was last known to be on.
    """
    recorded_switch, periods = _load(workspace)
    switch = _switch(workspace)
    if switch == recorded_switch:
        return periods
    was_off = recorded_switch is False
    if was_off:
        start = periods.pop().start
    elif periods:
        start = periods[-1].end
    else:
        start = 0
    if switch is False:
        return [*periods, Pause(start)]
    if switch is None and not was_off:
        return periods
    end = max(start, _time_of(switch))
    return [*periods, Pause(start, end)]


def _time_of(switch: object) -> float:
    """When capture was switched on. It is now if the switch does not say, as after `.bindings.json` was deleted."""
    try:
        return datetime.fromisoformat(str(switch)).timestamp()
    except ValueError:
        return time.time()


def _switch(workspace: Workspace) -> object:
    """False, the time at which it was switched on again, or None if it was never off."""
    return bindings.load(workspace.home)["capture"].get(workspace.name)


def _load(workspace: Workspace) -> tuple[object, list[Pause]]:
    """The switch as it was when the pauses were saved, and those pauses. A damaged file is like none."""
    with suppress(ValueError, KeyError, TypeError):
        stored = json.loads(files.read(_file(workspace)) or b"{}")
        periods = []
        for start, end in stored["off"]:
            periods.append(Pause(float(start), math.inf if end is None else float(end)))
        is_paused = bool(periods) and periods[-1].end == math.inf
        is_switched_off = stored["switch"] is False
        if is_paused == is_switched_off:
            return stored["switch"], periods
    return None, []


def _save(workspace: Workspace, switch: object, periods: list[Pause]) -> None:
    # JSON has no infinity.
    stored_periods = [[pause.start, None if pause.end == math.inf else pause.end] for pause in periods]
    files.write(_file(workspace), json.dumps({"switch": switch, "off": stored_periods}).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.home.path / ".capture" / f"{workspace.name}.json"


def _lock(home: Home) -> AbstractContextManager[None]:
    return files.locked(home.path / ".locks" / ".capture")
