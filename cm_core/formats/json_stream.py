"""Reads a JSON file of any size one record at a time, with the standard library's parser."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_NESTING

_BLOCK = 1 << 20
_LARGEST_RECORD = 1 << 30
_SPACE = re.compile(r"\s*")


class JsonStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._text, self._at = stream, "", 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while (space := _SPACE.match(self._text, self._at)) and space.end() == len(self._text):
            self._text, self._at = self._stream.read(_BLOCK), 0
            if not self._text:
                return ""
        self._at = space.end() if space else self._at
        return self._text[self._at]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                # A number may go on in the next block.
                if len(self._text) - end > 2 or not self._more():
                    self._at = end
                    return value
            except RecursionError as error:
                raise BadInput(f"this is nested more than {MAX_NESTING} levels deep") from error
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 12
                if not (is_cut and self._more()):
                    raise BadInput("the file ends in the middle of this" if is_cut else "this is not JSON") from error
            except ValueError as error:
                raise BadInput("this holds too large a number") from error

    def items(self) -> Iterator[Any]:
        """Those of the list that comes next."""
        for _ in self._entries("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """Those of the object that comes next. The caller reads each one's value."""
        for _ in self._entries("{", "}"):
            key = str(self.value())
            self._expect(":")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() == closing:
            self._at += 1
            return
        while True:
            yield
            if self._expect("," + closing) == closing:
                return

    def _expect(self, choices: str) -> str:
        if not (found := self.peek()):
            raise BadInput("the file ends in the middle of this")
        if found not in choices:
            raise BadInput("this is not JSON")
        self._at += 1
        return found

    def _more(self) -> bool:
        """Doubles what is at hand, so that a long record is parsed only a few times."""
        if (held := len(self._text) - self._at) > _LARGEST_RECORD:
            raise BadInput("this one record is larger than 1 GB")
        if block := self._stream.read(max(held, _BLOCK)):
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)
