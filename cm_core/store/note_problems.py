"""Finds the mistakes in a note's file that a person should mend. `status` and `validate` list them."""

import re
from collections.abc import Iterator

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.text import dates, encoding
from cm_core.text.markdown.header import Header
from cm_core.text.privacy import secrets

_MEANT_AS_HEADER = re.compile(r"\s*---[ \t]*[\r\n]+(?:id|title|type|tags|private|status|aliases) *:")
_MAX_SECRETS_REPORTED = 10
_DATE_KEYS = ("source_date", "valid_from", "valid_until")


def find(location: str, text: str, head: Header, typed_secrets: list[secrets.Secret]) -> list[Problem]:
    """The problems of the file at `location`, whose whole text is `text`."""
    problems = []
    if head.broken:
        fault = head.broken.problem
        notice = Notice(Code.HEADER_BROKEN, fault=fault[0].upper() + fault[1:])
        problems.append(Problem(location, head.broken.line, notice))
    elif not head.body and _MEANT_AS_HEADER.match(text):
        problems.append(Problem(location, 1, Notice(Code.HEADER_MISPLACED)))
    for secret in typed_secrets[:_MAX_SECRETS_REPORTED]:
        notice = Notice(Code.HOLDS_SECRET, kind=secret.kind)
        problems.append(Problem(location, _line_number(text, secret.start), notice))
    problems.extend(_unreadable_dates(location, text, head))
    return problems


def _unreadable_dates(location: str, text: str, head: Header) -> Iterator[Problem]:
    for key in _DATE_KEYS:
        value = head.values.get(key)
        # If our date is under the prefixed key, the plain one is the person's to use as they like.
        if not isinstance(value, str) or not value or f"cm_{key}" in head.values:
            continue
        try:
            dates.parse(encoding.clean(value))
        except BadInput as error:
            key_line = re.search(rf"(?m)^\W*{key}", text)
            position = key_line.start() if key_line else 0
            # The error quotes the value, which may be a secret.
            masked_error, _ = secrets.mask(str(error))
            notice = Notice(Code.KEY_IGNORED, key=key, error=masked_error)
            yield Problem(location, _line_number(text, position), notice)


def _line_number(text: str, position: int) -> int:
    return encoding.clean(text[:position]).count("\n") + 1
