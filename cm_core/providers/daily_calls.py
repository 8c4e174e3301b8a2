"""Counts the day's calls against a limit, for all processes of a home.

A counter is a file, `.costs/days/<day>.<name>`, that gains a byte before each call. So a call counts even if its
process is killed, and the file cannot be left damaged.
"""

import fcntl
import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from cm_core.config.home import Home
from cm_core.config.settings import CLAUDE_CODE, Settings


@dataclass(frozen=True)
class Limit:
    """`counter` names what is counted, and `setting` where the user can change the number of `calls`."""

    counter: str
    calls: int
    setting: str

    @property
    def explanation(self) -> str:
        return f"today's limit on {self.counter} calls is reached. It is {self.calls}, set by {self.setting}"


def of_claude_code(settings: Settings) -> Limit:
    return Limit(CLAUDE_CODE, settings.costs_daily_claude_calls, "daily_claude_calls in [costs]")


def of_background(settings: Settings) -> Limit:
    return Limit("background", settings.background_daily_calls, "daily_calls in [background]")


def in_force(settings: Settings) -> list[Limit]:
    """The limits that apply to something that the user has switched on."""
    limits = []
    if any(role.provider == CLAUDE_CODE for role in settings.roles):
        limits.append(of_claude_code(settings))
    if settings.has_background_model:
        limits.append(of_background(settings))
    return limits


def take(home: Home, limit: Limit) -> bool:
    """Counts one more call, unless that would pass the limit. Returns whether the call may be made."""
    file = _file(home, limit.counter)
    file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.mkdir(exist_ok=True)
    with open(file, "ab", buffering=0) as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        calls_so_far = os.fstat(stream.fileno()).st_size
        if calls_so_far >= limit.calls:
            return False
        stream.write(b".")
    if calls_so_far == 0:
        _remove_earlier_days(file, limit.counter)
    return True


def used(home: Home, limit: Limit) -> int:
    """The number of calls that have been counted today."""
    try:
        return _file(home, limit.counter).stat().st_size
    except OSError:
        return 0


def _file(home: Home, counter: str) -> Path:
    return home.path / ".costs" / "days" / f"{date.today().isoformat()}.{counter}"


def _remove_earlier_days(todays_file: Path, counter: str) -> None:
    # A process in another time zone may still be counting on the day before, so the latest of them stays.
    earlier = sorted(file for file in todays_file.parent.glob(f"*.{counter}") if file < todays_file)
    for file in earlier[:-1]:
        file.unlink(missing_ok=True)
