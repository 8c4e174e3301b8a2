"""Checks what a caller wants written, brings it into the store's form, and masks its secrets."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store.fields import is_ours
from cm_core.text import dates, encoding, naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import has_private

Tags = str | Iterable[str]

_CHOICES = {"status": vocab.STATUSES, "relevance": vocab.RELEVANCES, "confidence": vocab.CONFIDENCES}
# An error message repeats at most this much of a wrong value.
_CHARACTERS_SHOWN = 60
_BYTE_ORDER_MARK = "\ufeff"


@dataclass
class Draft:
    """Checks and masks the input of one operation. Everything that a caller wants written goes through a method."""

    today: str
    allow_secrets: bool = False
    # Text that is in the file already. The secrets in it are not masked.
    keep: str = ""
    # The kinds of secret that have been masked so far, to be reported to the caller.
    redacted: list[str] = field(default_factory=list)

    def text(self, typed: str) -> str:
        """Cleans a text, checks its size, and masks its secrets."""
        if not isinstance(typed, str):
            raise BadInput(f"Expected text, and got {type(typed).__name__}.")
        # Counting characters is cheap, and spares cleaning a huge text.
        _check_size(len(typed))
        text = encoding.clean(typed)
        _check_size(len(text.encode()))
        return self.long_text(text)

    def long_text(self, typed: str) -> str:
        """Like `text`, with no limit on the size. Call it before splitting a document, so that no secret is split."""
        text = encoding.clean(typed)
        if self.allow_secrets:
            return text
        text, kinds = secrets.mask(text, self.keep)
        self._record_redacted(kinds)
        return text

    def values(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        """Checks that the caller's own keys and values can be stored as JSON, and masks their secrets."""
        try:
            as_json = json.dumps(dict(typed), allow_nan=False, ensure_ascii=False)
            cleaned = json.loads(encoding.clean(as_json))
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"Properties must be what JSON can hold: {reason(error)}.") from error
        masked, kinds = secrets.mask_values(cleaned)
        self._record_redacted(kinds)
        return dict(masked)

    def properties(self, typed: Mapping[str, Any], prefix: str = "own_") -> dict[str, Value]:
        """Like `values`, for a note's header. A key that would clash with one of ours gets the prefix."""
        properties = {}
        for name, value in self.values(typed).items():
            key = _header_key(self._name(name), prefix)
            properties[key] = _flattened(value)
        return properties

    def body(self, typed: str) -> str:
        """Like `text`, for the text of a note or a message."""
        return self.text(typed).removeprefix(_BYTE_ORDER_MARK)

    def tags(self, typed: Tags) -> list[str]:
        """Checks tags, given as one text or as several, and returns them in their normal form."""
        if isinstance(typed, str):
            return naming.normal_tags(self._name(typed))
        return naming.normal_tags(self._name(tag) for tag in typed)

    def fields(self, given: Mapping[str, str | date | None]) -> dict[str, Value]:
        """Checks our own header fields, such as `type` and `valid_from`.

        A field that is None was not given, and is left out. An empty text becomes None, which removes the field.
        """
        return {name: self._field(name, typed) for name, typed in given.items() if typed is not None}

    def _name(self, typed: str) -> str:
        """Checks a tag or a property's name. These are shown to everyone, so they cannot have private text."""
        name = self.text(typed)
        if has_private(name):
            raise BadInput(Notice(Code.PRIVATE_TAG_REFUSED))
        return name

    def _record_redacted(self, kinds: list[str]) -> None:
        self.redacted = list(dict.fromkeys([*self.redacted, *kinds]))

    def _field(self, name: str, typed: str | date) -> str | None:
        if isinstance(typed, date):
            typed = str(typed)
        text = self.text(typed).strip()
        if not text:
            return None
        if name in _CHOICES:
            return choice(name, text, _CHOICES[name])
        if name == "type":
            return type_name(text)
        # A date can name a whole period, such as a month.
        if name in ("source_date", "valid_from"):
            return dates.parse(text, self.today).first
        if name == "valid_until":
            return dates.parse(text, self.today).last
        return " ".join(text.splitlines())


def choice(name: str, typed: str, choices: tuple[str, ...]) -> str:
    """Returns the choice that was typed, in lower case. Raises BadInput if it is none of them."""
    word = typed.strip().lower()
    if word not in choices:
        shown = naming.shorten(typed, _CHARACTERS_SHOWN)
        raise BadInput(f'"{shown}" is no {name}. Use one of {", ".join(choices)}.')
    return word


def type_name(typed: str) -> str:
    """Returns the name of a type in its normal form: "Design Note" becomes "design-note"."""
    name = "-".join(typed.lower().split())
    if not vocab.TYPE_NAME.fullmatch(name):
        shown = naming.shorten(typed, _CHARACTERS_SHOWN)
        raise BadInput(f'"{shown}" cannot name a type. Use one word, such as decision or lesson.')
    return name


def check_validity(valid_from: object, valid_until: object) -> None:
    """Raises BadInput if a note would end before it begins."""
    if valid_from and valid_until and str(valid_until) < str(valid_from):
        raise BadInput(f"The note would end ({valid_until}) before it begins ({valid_from}). Check the two dates.")


def number_between(name: str, number: float, least: float, most: float) -> float:
    """Returns the number. Raises BadInput if it is not from `least` to `most`."""
    if not isinstance(number, int | float) or not least <= number <= most:
        raise BadInput(f"The {name} must be a number from {least} to {most}, and is {number}.")
    return float(number)


def _check_size(size: int) -> None:
    if size > vocab.MAX_NOTE_BYTES:
        raise BadInput("A note holds at most 10 MB. Split it into several notes.")


def _header_key(name: str, prefix: str) -> str:
    """Turns a property's name into a key that a header can hold, and that is not one of ours."""
    key = re.sub(r"[^\w-]+", "_", name.strip())
    starts_with_letter_or_underscore = re.match(r"[^\W\d]", key)
    # An entity's header has a `label` of ours.
    if key == "label" or is_ours(key) or not starts_with_letter_or_underscore:
        return prefix + key
    return key


def _flattened(value: Any) -> Value:
    """Turns what is nested into JSON text, since Obsidian cannot edit nested properties."""
    if isinstance(value, list):
        return [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in value]
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    scalar: Value = value
    return scalar
