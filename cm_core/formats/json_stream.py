"""Reads a JSON file of any size one record at a time, with the standard library's parser."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_NESTING

# How many characters are read at a time, and how many one record may have.
_BLOCK = 1024**2
_MAX_RECORD_LENGTH = 1024**3
# Where a block ends in a number, as in "1e+", the parser stops up to this many characters before the end.
_MAX_REST_OF_NUMBER = 2
# An error this near to a block's end may come from a token that was cut. The longest is a pair of \u escapes.
_MAX_TOKEN_LENGTH = 12
_SPACE = re.compile(r"\s*")
_CUT_SHORT = "the file ends in the middle of this"
_NOT_JSON = "this is not JSON"


class JsonStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._buffer = ""
        self._position = 0
        self._decoder = json.JSONDecoder(strict=False)

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            assert space is not None
            self._position = space.end()
            if self._position < len(self._buffer):
                return self._buffer[self._position]
            self._buffer = self._stream.read(_BLOCK)
            self._position = 0
            if not self._buffer:
                return ""

    def value(self) -> Any:
        """Reads the whole of the value that comes next."""
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._position)
                # A number may go on in the next block.
                if len(self._buffer) - end > _MAX_REST_OF_NUMBER or not self._read_more():
                    self._position = end
                    return value
            except RecursionError as error:
                raise BadInput(f"this is nested more than {MAX_NESTING} levels deep") from error
            except json.JSONDecodeError as error:
                # For a string that is not closed, the parser gives its start, and only the message tells.
                is_cut = error.msg.startswith("Unterminated") or len(self._buffer) - error.pos < _MAX_TOKEN_LENGTH
                if not is_cut:
                    raise BadInput(_NOT_JSON) from error
                if not self._read_more():
                    raise BadInput(_CUT_SHORT) from error
            except ValueError as error:
                raise BadInput("this holds too large a number") from error

    def items(self) -> Iterator[Any]:
        """Yields the items of the list that comes next."""
        for _ in self._entries("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """Yields the keys of the object that comes next. The caller reads each one's value."""
        for _ in self._entries("{", "}"):
            key = str(self.value())
            self._expect(":")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        """Passes the brackets and commas of a list or an object, and stops before each entry."""
        self._expect(opening)
        if self.peek() == closing:
            self._position += 1
            return
        while True:
            yield
            if self._expect("," + closing) == closing:
                return

    def _expect(self, choices: str) -> str:
        """Reads the next character, which must be one of these."""
        character = self.peek()
        if not character:
            raise BadInput(_CUT_SHORT)
        if character not in choices:
            raise BadInput(_NOT_JSON)
        self._position += 1
        return character

    def _read_more(self) -> bool:
        """Doubles the buffer, so that a long record is parsed only a few times. Returns False at the file's end."""
        unread = len(self._buffer) - self._position
        if unread > _MAX_RECORD_LENGTH:
            raise BadInput("this one record is larger than 1 GB")
        block = self._stream.read(max(unread, _BLOCK))
        if not block:
            return False
        self._buffer = self._buffer[self._position :] + block
        self._position = 0
        return True
