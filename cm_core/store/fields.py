"""The header keys that are ours, and which values are ours to read.

People use `type`, `status` and `created` in their own ways. Such a value counts as absent and is never
overwritten. Ours then goes under the same key with `cm_` before it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.text import dates, naming

Reader = Callable[[Any], Any]


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def _id(value: Any) -> str | None:
    return value if isinstance(value, str) and vocab.ID.fullmatch(value) else None


def _one_of(*choices: str) -> Reader:
    return lambda value: word if isinstance(value, str) and (word := value.strip().lower()) in choices else None


def flag(value: Any) -> bool | None:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in ("true", "yes", "ja", "on", "1", "wahr"):
        return True
    return False if word in ("false", "no", "nein", "off", "0", "falsch") else None


def _tags(value: Any) -> list[str] | None:
    return None if isinstance(value, dict) else naming.normal_tags(typed_tags(value))


def _dated(parse: Callable[[str], str]) -> Reader:
    def read(value: Any) -> str | None:
        try:
            return parse(value) if isinstance(value, str) else None
        except BadInput:
            return None

    return read


def typed_tags(value: Any) -> list[str]:
    """A header's tags as the person spelled them. Obsidian also takes one string with commas or spaces."""
    if isinstance(value, str):
        return [tag.strip() for tag in (value.split(",") if "," in value else value.split())]
    return [tag for tag in value if isinstance(tag, str)] if isinstance(value, list) else []


first_day = _dated(lambda text: dates.parse(text).first)
_READERS: dict[str, Reader] = {
    "id": _id,
    "title": _text,
    "type": lambda value: value.lower() if isinstance(value, str) and vocab.TYPE_NAME.fullmatch(value) else None,
    "tags": _tags,
    "status": _one_of(*vocab.STATUSES),
    "relevance": _one_of(*vocab.RELEVANCES),
    "confidence": _one_of(*vocab.CONFIDENCES),
    "private": flag,
    "allow_secrets": flag,
    "parent": _id,
    "source": _text,
    "created": _dated(dates.parse_time),
    "updated": _dated(dates.parse_time),
    "source_date": first_day,
    "valid_from": first_day,
    "valid_until": _dated(lambda text: dates.parse(text).last),
    "temporal_confidence": _text,
    "source_ids": lambda value: value if isinstance(value, list) and all(map(_text, value)) else None,
    "derived": flag,
    "as_of": first_day,
    "sources_revision": _text,
    "conflict_of": _id,
    "source_revision": _text,
    "imported_from": _text,
    "generated_revision": _text,
    "earlier_history": lambda value: value if isinstance(value, list) and all(map(_text, value)) else None,
}


def ours(header: Mapping[str, Any]) -> dict[str, Any]:
    """Our fields that have a value, read."""
    found = ((name, _read(header, key_for(header, name))) for name in _READERS)
    return {name: value for name, value in found if value is not None}


def theirs(header: Mapping[str, Any]) -> dict[str, Any]:
    """Every other property, as typed."""
    taken = {key_for(header, name) for name in _READERS}
    return {key: value for key, value in header.items() if key not in taken}


def is_ours(key: str) -> bool:
    return key.removeprefix("cm_") in _READERS


def key_for(header: Mapping[str, Any], name: str) -> str:
    """The key under which this header holds our field, or would hold it."""
    if name not in _READERS:
        return name
    is_free = header.get(name, "") in ("", [], "null", "~") or _read(header, name) is not None
    return name if is_free and f"cm_{name}" not in header else f"cm_{name}"


def is_own_type(type_name: str, note_id: object) -> bool:
    """Any other type is ours only in a note that was saved with it, as its id shows. People have sessions too."""
    is_plain = type_name in vocab.TYPES and not vocab.TYPES[type_name].is_layer
    return is_plain or str(note_id).startswith(vocab.id_prefix(type_name) + "-")


def _read(header: Mapping[str, Any], key: str) -> Any:
    value = _READERS[key.removeprefix("cm_")](header[key]) if key in header else None
    return None if key == "type" and value and not is_own_type(value, header.get("id")) else value
