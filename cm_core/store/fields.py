"""The header keys that Context Memory reads ("our fields"), and how the value of each is read.

People use `type`, `status` and `created` in their own ways. A value that we cannot read counts as absent and is never
overwritten. Our value then goes under the same key with `cm_` before it, as in `cm_status`.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.text import dates, naming

# Turns a value as it was typed into the value of a field. It returns None for one that it cannot read.
_ValueReader = Callable[[Any], Any]

# The ways to leave a key without a value. A header's values are read as texts, so `null` is one too.
EMPTY_VALUES: tuple[object, ...] = ("", [], "null", "~")

_YES = ("true", "yes", "ja", "on", "1", "wahr")
_NO = ("false", "no", "nein", "off", "0", "falsch")


def flag(value: Any) -> bool | None:
    """True for a word that means yes, False for one that means no, and None for anything else."""
    if not isinstance(value, str):
        return None
    word = value.strip().lower()
    if word in _YES:
        return True
    if word in _NO:
        return False
    return None


def typed_tags(value: Any) -> list[str]:
    """A header's tags as the person spelled them. Obsidian also takes one string with commas or spaces."""
    if isinstance(value, str):
        tags = value.split(",") if "," in value else value.split()
        return [tag.strip() for tag in tags]
    if isinstance(value, list):
        return [tag for tag in value if isinstance(tag, str)]
    return []


def first_day(value: Any) -> str | None:
    """The first day of a date, which may be a whole month or year."""
    if isinstance(value, str):
        with suppress(BadInput):
            return dates.parse(value).first
    return None


def _last_day(value: Any) -> str | None:
    if isinstance(value, str):
        with suppress(BadInput):
            return dates.parse(value).last
    return None


def _time(value: Any) -> str | None:
    if isinstance(value, str):
        with suppress(BadInput):
            return dates.parse_time(value)
    return None


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def _texts(value: Any) -> list[str] | None:
    return value if isinstance(value, list) and all(map(_text, value)) else None


def _id(value: Any) -> str | None:
    return value if isinstance(value, str) and vocab.ID.fullmatch(value) else None


def _type_name(value: Any) -> str | None:
    return value.lower() if isinstance(value, str) and vocab.TYPE_NAME.fullmatch(value) else None


def _tags(value: Any) -> list[str] | None:
    return None if isinstance(value, dict) else naming.normal_tags(typed_tags(value))


def _one_of(*choices: str) -> _ValueReader:
    def read(value: Any) -> str | None:
        if not isinstance(value, str):
            return None
        word = value.strip().lower()
        return word if word in choices else None

    return read


_READERS: dict[str, _ValueReader] = {
    "id": _id,
    "title": _text,
    "type": _type_name,
    "tags": _tags,
    "status": _one_of(*vocab.STATUSES),
    "relevance": _one_of(*vocab.RELEVANCES),
    "confidence": _one_of(*vocab.CONFIDENCES),
    "private": flag,
    "allow_secrets": flag,
    "parent": _id,
    "source": _text,
    "created": _time,
    "updated": _time,
    "source_date": first_day,
    "valid_from": first_day,
    "valid_until": _last_day,
    "temporal_confidence": _text,
    "source_ids": _texts,
    "derived": flag,
    "as_of": first_day,
    "sources_revision": _text,
    "conflict_of": _id,
    "source_revision": _text,
    "source_reading": _text,
    "imported_from": _text,
    "generated_revision": _text,
    "earlier_history": _texts,
}


def ours(header: Mapping[str, Any]) -> dict[str, Any]:
    """The values of our fields, by name. A field that is missing or cannot be read is left out."""
    values = {}
    for name in _READERS:
        if name not in header and f"cm_{name}" not in header:
            continue
        value = _read(header, key_for(header, name))
        if value is not None:
            values[name] = value
    return values


def theirs(header: Mapping[str, Any]) -> dict[str, Any]:
    """The person's own properties, as typed: every key that does not hold one of our fields."""
    our_keys = {key_for(header, name) for name in _READERS}
    return {key: value for key, value in header.items() if key not in our_keys}


def is_ours(key: str) -> bool:
    """Whether a key is the name of one of our fields, with or without `cm_`."""
    return key.removeprefix("cm_") in _READERS


def key_for(header: Mapping[str, Any], name: str) -> str:
    """The key under which this header holds our field, or would hold it."""
    if name not in _READERS:
        return name
    prefixed = f"cm_{name}"
    if prefixed in header:
        return prefixed
    if name not in header or header[name] in EMPTY_VALUES or _read(header, name) is not None:
        return name
    return prefixed


def is_own_type(type_name: str, note_id: object) -> bool:
    """Whether `type: <type_name>` in this note means our type, and not a word of the person's own.

    An ordinary type always does. Any other does only in a note that was saved with it, as its id shows: people have
    notes of the type "session" too.
    """
    is_ordinary = type_name in vocab.TYPES and not vocab.TYPES[type_name].is_layer
    return is_ordinary or str(note_id).startswith(vocab.id_prefix(type_name) + "-")


def _read(header: Mapping[str, Any], key: str) -> Any:
    """The value under a key as that of our field, or None if it is missing or not ours."""
    if key not in header:
        return None
    read_value = _READERS[key.removeprefix("cm_")]
    value = read_value(header[key])
    if key == "type" and value and not is_own_type(value, header.get("id")):
        return None
    return value
