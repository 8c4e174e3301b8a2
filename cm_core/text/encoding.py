"""Reads text as editors really save it, and writes it back the same way."""

import codecs
import re
from dataclasses import dataclass

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    def exactly(self, data: bytes) -> str:
        """Like `decode`, character for character, but `encode` gives back bytes that were not valid."""
        return data[len(self.mark) :].decode(self.codec, "surrogateescape" if self._is_narrow else "replace")

    @property
    def _is_narrow(self) -> bool:
        return self.codec in ("utf-8", "cp1252")

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec, "surrogateescape" if self._is_narrow else "replace")
        except UnicodeEncodeError:
            # Windows-1252 has no room for the new character. The text matters more than its old bytes.
            return _mend_strays(text).encode()


def decode(data: bytes) -> tuple[str, Encoding]:
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return _mend_strays(Encoding(codec, mark).exactly(data)), Encoding(codec, mark)
    if utf16 := _unmarked_utf16(data[:2000]):
        return data.decode(utf16, "replace"), Encoding(utf16)
    text = data.decode("utf-8", "surrogateescape")
    rest, strays = _ESCAPED_BYTE.subn("", text)
    if strays and len(rest) - len(rest.encode("ascii", "ignore")) < strays:
        return data.decode("cp1252", "replace"), Encoding("cp1252")
    return _mend_strays(text), Encoding()


def text_of(data: bytes) -> str:
    """The text in these bytes, for a caller that will not write it back."""
    return decode(data)[0]


def clean(text: str) -> str:
    """Text with Unix line ends, and without what JSON, a terminal or Postgres cannot hold."""
    return _UNSTORABLE.sub("\ufffd", _mend_strays(_LINE_END.sub("\n", text) if "\r" in text else text))


def line_end(text: str) -> str:
    return found.group() if (found := _LINE_END.search(text)) else "\n"


def _mend_strays(text: str) -> str:
    """Bytes that are no UTF-8 were nearly always typed or pasted as Windows-1252."""
    return _ESCAPED_BYTE.sub(lambda stray: bytes([ord(stray.group()) - 0xDC00]).decode("cp1252", "replace"), text)


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) <= len(start) / 4 or min(even, odd) > len(start) / 20:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"
