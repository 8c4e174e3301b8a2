"""What the daemon and its clients say to each other: a line of JSON for each message."""

import json
import os
import re
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from cm_core.config.home import Home, short_hash
from cm_core.version import VERSION


def socket_path(home: Home) -> Path:
    return home.sockets / "daemon.sock"


def log_path(home: Home) -> Path:
    return home.state / "daemon.log"


def signature(home: Home) -> str:
    """Equal for a client and a daemon that use the same places. Every version must work it out alike.

    The settings are no part of it, since each version knows others. The daemon sees for itself that they have changed.
    """
    places = (home.path, home.state, home.cache, home.database_url, home.postgres_bin)
    return short_hash(json.dumps([str(place or "") for place in places]))


@cache
def build() -> list[list[int]]:
    """Orders copies of the package: by version, and within one by the files' times, which a `git pull` changes."""
    newest = 0
    folders = [os.path.dirname(os.path.dirname(__file__))]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.endswith(".py"):
                newest = max(newest, int(entry.stat().st_mtime))
            elif entry.is_dir() and entry.name not in ("__pycache__", "bundled"):
                folders.append(entry.path)
    return [[int(part) for part in re.findall(r"\d+", VERSION)], [newest]]


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message, default=vars).encode() + b"\n"


def decode(kind: Any, value: Any) -> Any:
    """Turn parsed JSON back into the given type. Fields that only a newer version knows are dropped."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(kind, UnionType):
        return decode(next(each for each in get_args(kind) if each is not NoneType), value)
    if (container := get_origin(kind)) in (list, tuple):
        return container(decode(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{f.name: decode(f.type, value[f.name]) for f in fields(kind) if f.name in value})
    return value


def decode_arguments(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(function)
    return {name: decode(hints[name], value) for name, value in arguments.items() if name in hints}
