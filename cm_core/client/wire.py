"""What the daemon and its clients say to each other: a line of JSON for each message."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from cm_core.config.home import Home, short_hash
from cm_core.model.notice import Notice
from cm_core.version import VERSION

# The code and the facts for each sentence in a message that is a notice.
Notices = dict[str, tuple[str, Mapping[str, object]]]
_NO_CODE: tuple[str, Mapping[str, object]] = ("", {})
_NANOSECONDS_PER_SECOND = 10**9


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
    version = [int(part) for part in re.findall(r"\d+", VERSION)]
    return [version, [last_code_change() // _NANOSECONDS_PER_SECOND]]


def last_code_change() -> int:
    """When the newest of the package's modules was written, in nanoseconds since 1970."""
    newest = 0
    folders = [os.path.dirname(os.path.dirname(__file__))]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.endswith(".py"):
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.is_dir() and entry.name not in ("__pycache__", "bundled"):
                folders.append(entry.path)
    return newest


def encode(message: dict[str, Any]) -> bytes:
    """One line of JSON. A notice travels as its sentence, which is all that a released client reads.

    Its code and facts go beside the message, under `notices`.
    """
    notices: Notices = {}

    def fields_of(value: object) -> dict[str, Any]:
        for field_value in vars(value).values():
            items = field_value if isinstance(field_value, list) else [field_value]
            for item in items:
                if isinstance(item, Notice):
                    notices[item] = item.to_json()
        return vars(value)

    # `notices` comes last, and so is complete by the time that it is written.
    return json.dumps(message | {"notices": notices}, default=fields_of).encode() + b"\n"


def decode(kind: Any, value: Any, notices: Notices) -> Any:
    """Turns parsed JSON back into the given type. Fields that only a newer version knows are dropped."""
    if kind is Notice:
        code, facts = notices.get(value, _NO_CODE)
        return Notice.from_json(value, code, facts)
    if not isinstance(value, (list, dict)):
        return value
    shape = _shape_of(kind)
    if shape.container:
        return shape.container([decode(shape.item_kind, item, notices) for item in value])
    if shape.record and isinstance(value, dict):
        known = {}
        for name, field_value in value.items():
            if name in shape.field_kinds:
                known[name] = decode(shape.field_kinds[name], field_value, notices)
        return shape.record(**known)
    return value


class _Shape(NamedTuple):
    """How a type is built: as a list or tuple of items, as a dataclass from its fields, or else not at all."""

    container: Any = None
    item_kind: Any = None
    record: Any = None
    field_kinds: Mapping[str, Any] = {}


@cache
def _shape_of(kind: Any) -> _Shape:
    if isinstance(kind, UnionType):
        return _shape_of(next(choice for choice in get_args(kind) if choice is not NoneType))
    if get_origin(kind) in (list, tuple):
        return _Shape(container=get_origin(kind), item_kind=get_args(kind)[0])
    if isinstance(kind, type) and is_dataclass(kind):
        return _Shape(record=kind, field_kinds={field.name: field.type for field in fields(kind)})
    return _Shape()
