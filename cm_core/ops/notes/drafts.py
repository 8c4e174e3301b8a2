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


@dataclass
class Draft:
    """`keep` is text whose secrets are already in the file. `redacted` collects the kinds that were masked."""

    today: str
    allow_secrets: bool = False
    keep: str = ""
    redacted: list[str] = field(default_factory=list)

    def text(self, typed: str) -> str:
        if not isinstance(typed, str):
            raise BadInput(f"Expected text, and got {type(typed).__name__}.")
        if len(typed) > vocab.MAX_NOTE_BYTES or len((text := encoding.clean(typed)).encode()) > vocab.MAX_NOTE_BYTES:
            raise BadInput("A note holds at most 10 MB. Split it into several notes.")
        return self.long_text(text)

    def long_text(self, typed: str) -> str:
        """For text that is cut up afterwards, so that no secret is cut in two first."""
        text = encoding.clean(typed)
        if self.allow_secrets:
            return text
        text, kinds = secrets.mask(text, self.keep)
        self._note(kinds)
        return text

    def values(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        """Properties of the caller's own."""
        try:
            plain = json.loads(encoding.clean(json.dumps(dict(typed), allow_nan=False, ensure_ascii=False)))
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"Properties must be what JSON can hold: {reason(error)}.") from error
        masked, kinds = secrets.mask_values(plain)
        self._note(kinds)
        return dict(masked)

    def properties(self, typed: Mapping[str, Any], prefix: str = "own_") -> dict[str, Value]:
        """For a header: flat, since Obsidian cannot edit nested ones, and clear of our own keys."""
        return {_key(self._name(key), prefix): _flat(value) for key, value in self.values(typed).items()}

    def body(self, typed: str) -> str:
        return self.text(typed).removeprefix("\ufeff")

    def tags(self, typed: Tags) -> list[str]:
        return naming.normal_tags(self._name(typed) if isinstance(typed, str) else map(self._name, typed))

    def fields(self, given: Mapping[str, str | date | None]) -> dict[str, Value]:
        """The header values for those that were given. An empty text stands for "remove it"."""
        return {name: self._field(name, typed) for name, typed in given.items() if typed is not None}

    def _name(self, typed: str) -> str:
        if has_private(name := self.text(typed)):
            raise BadInput(Notice(Code.PRIVATE_TAG_REFUSED))
        return name

    def _note(self, kinds: list[str]) -> None:
        self.redacted = list(dict.fromkeys([*self.redacted, *kinds]))

    def _field(self, name: str, typed: str | date) -> str | None:
        if not (text := self.text(str(typed) if isinstance(typed, date) else typed).strip()):
            return None
        if name in _CHOICES:
            return choice(name, text, _CHOICES[name])
        if name == "type":
            return type_name(text)
        if name in ("source_date", "valid_from", "valid_until"):
            period = dates.parse(text, self.today)
            return period.last if name == "valid_until" else period.first
        return " ".join(text.splitlines())


def choice(name: str, typed: str, choices: tuple[str, ...]) -> str:
    if (word := typed.strip().lower()) not in choices:
        raise BadInput(f'"{naming.shorten(typed, 60)}" is no {name}. Use one of {", ".join(choices)}.')
    return word


def type_name(typed: str) -> str:
    if not vocab.TYPE_NAME.fullmatch(name := "-".join(typed.lower().split())):
        raise BadInput(f'"{naming.shorten(typed, 60)}" cannot name a type. Use one word, such as decision or lesson.')
    return name


def check_validity(valid_from: object, valid_until: object) -> None:
    if valid_from and valid_until and str(valid_until) < str(valid_from):
        raise BadInput(f"The note would end ({valid_until}) before it begins ({valid_from}). Check the two dates.")


def number_between(name: str, number: float, least: float, most: float) -> float:
    if not isinstance(number, int | float) or not least <= number <= most:
        raise BadInput(f"The {name} must be a number from {least} to {most}, and is {number}.")
    return float(number)


def _key(typed: str, prefix: str) -> str:
    key = re.sub(r"[^\w-]+", "_", typed.strip())
    is_taken = key == "label" or is_ours(key) or not re.match(r"[^\W\d]", key)
    return prefix + key if is_taken else key


def _flat(value: Any) -> Value:
    if isinstance(value, list):
        return [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in value]
    flat: Value = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
    return flat
