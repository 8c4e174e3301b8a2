"""What the daemon and its clients say to each other: a line of JSON for each message."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from cm_core.config.home import Home, short_hash
from cm_core.model.notice import Notice
from cm_core.version import VERSION

# The code and the facts for each sentence in a message that is a notice.
Notices = dict[str, tuple[str, Mapping[str, object]]]
_NO_CODE: tuple[str, Mapping[str, object]] = ("", {})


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
    version = [int(part) for part in re.findall(r"\d+", VERSION)]
    return [version, [newest]]


def encode(message: dict[str, Any]) -> bytes:
    """One line of JSON. A notice travels as its sentence, which is all that a released client reads.

    Its code and facts go beside the message, under `notices`.
    """
    notices: Notices = {}

    def fields_of(value: object) -> dict[str, Any]:
        for field_value in vars(value).values():
            items = field_value if isinstance(field_value, list) else [field_value]
            notices.update({item: item.to_json() for item in items if isinstance(item, Notice)})
        return vars(value)

    # `notices` comes last, and so is complete by the time that it is written.
    return json.dumps(message | {"notices": notices}, default=fields_of).encode() + b"\n"


def decode(kind: Any, value: Any, notices: Notices) -> Any:
    """Turns parsed JSON back into the given type. Fields that only a newer version knows are dropped."""
    if kind is Notice:
        code, facts = notices.get(value, _NO_CODE)
        return Notice.from_json(value, code, facts)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(kind, UnionType):
        first_choice = next(choice for choice in get_args(kind) if choice is not NoneType)
        return decode(first_choice, value, notices)
    container = get_origin(kind)
    if container in (list, tuple):
        item_kind = get_args(kind)[0]
        return container(decode(item_kind, item, notices) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        known = [field for field in fields(kind) if field.name in value]
        return kind(**{field.name: decode(field.type, value[field.name], notices) for field in known})
    return value
