"""Turns bytes into text, and text back into the encoding that it came in.

Valid UTF-8 is read as it is, since importing chardet would slow every command down. chardet detects the rest.
It rules an encoding out at the first invalid byte, though, and one such byte must not garble a person's note or hide
its `private: true`. So a byte order mark is believed, and so is UTF-8 with stray bytes.
"""

import codecs
import io
import re
from dataclasses import dataclass, field
from typing import IO, TextIO

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# A note is written back in the encoding that it was read in, so there is no guessing among code pages.
_NOTE_CODECS = (*_WIDE, "cp1252")
_DOCUMENT_CODECS = (
    *_NOTE_CODECS,
    "cp1250",  # Central European
    *("cp1251", "koi8-r", "cp866", "iso8859-5"),  # Cyrillic
    *("cp1253", "cp1255", "cp1256", "cp874"),  # Greek, Hebrew, Arabic, Thai
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),  # Japanese, Chinese, Korean
)
# Below this, chardet takes the few accents and currency signs of a Western table for another script.
_MIN_CONFIDENCE = 0.02
# It takes them for these more readily.
_HIGHER_MIN_CONFIDENCE = {"cp1250": 0.05, "big5hkscs": 0.05, **dict.fromkeys(_WIDE, 0.15)}
_SURE = 0.5
# chardet does not look for UTF-16 in less, so a shorter text is shown to it several times over.
_MIN_SAMPLE_BYTES = 10
_STREAM_SAMPLE_BYTES = 2000

_LINE_END = re.compile(r"\r\n?|\n")
# What Python's "surrogateescape" makes of a byte that is not valid.
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Encoding:
    """How a file is stored: Python's name for the codec, and the byte order mark that it starts with, if any."""

    codec: str = "utf-8"
    mark: bytes = b""
    # Whether the bytes could well mean something else.
    is_guess: bool = field(default=False, compare=False)

    @property
    def is_wide(self) -> bool:
        """Whether it is UTF-16 or UTF-32."""
        return self.codec in _WIDE

    def decode(self, data: bytes) -> str:
        """The text without the mark. A stray byte in UTF-8 is read as Windows-1252."""
        return data[len(self.mark) :].decode(self.codec, _STRAY_BYTES if self.codec == "utf-8" else "replace")

    def exactly(self, data: bytes) -> str:
        """Like `decode`, character for character, but `encode` gives back the bytes that were not valid."""
        return data[len(self.mark) :].decode(self.codec, self._errors)

    def with_invalid_bytes(self, edited: str, data: bytes) -> str:
        """Puts the bytes of `data` that were not valid back into the lines that an edit left alone, for `encode`."""
        decoded_lines = self.decode(data).splitlines(keepends=True)
        exact_lines = self.exactly(data).splitlines(keepends=True)
        as_stored = dict(zip(decoded_lines, exact_lines, strict=True))
        return "".join(as_stored.get(line, line) for line in edited.splitlines(keepends=True))

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec, self._errors)
        except UnicodeEncodeError:
            # Windows-1252 has no room for the new character. The text matters more than its old bytes.
            return _mend_escaped_bytes(text).encode()

    @property
    def _errors(self) -> str:
        return "replace" if self.is_wide else "surrogateescape"


# UTF-32 comes before UTF-16, since its little-endian mark starts with that of UTF-16.
_MARKED = (
    Encoding("utf-8", codecs.BOM_UTF8),
    Encoding("utf-32-le", codecs.BOM_UTF32_LE),
    Encoding("utf-32-be", codecs.BOM_UTF32_BE),
    Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("utf-16-be", codecs.BOM_UTF16_BE),
)


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text of a note, or of another file that a person may have edited, and the encoding to write it back in."""
    stored_as = _encoding_of(data, _NOTE_CODECS)
    return stored_as.decode(data), stored_as


def text_of(data: bytes) -> str:
    """Like `decode`, for a caller that will not write the text back."""
    if data.isascii() and b"\0" not in data:
        return data.decode()
    return decode(data)[0]


def decode_document(data: bytes) -> tuple[str, Encoding]:
    """Like `decode`, for a document from elsewhere, which may also be in the code page of another script."""
    stored_as = _encoding_of(data, _DOCUMENT_CODECS)
    return stored_as.decode(data), stored_as


def text_stream(stream: IO[bytes]) -> TextIO:
    """Reads a file that may be too large for memory as text. The stream must be at its start, and able to seek."""
    _, stored_as = decode(stream.read(_STREAM_SAMPLE_BYTES))
    stream.seek(len(stored_as.mark))
    if stored_as.is_wide:
        return io.TextIOWrapper(stream, stored_as.codec, "replace")
    # The start cannot rule out UTF-8, and Windows-1252 comes through as stray bytes.
    return io.TextIOWrapper(stream, "utf-8", _STRAY_BYTES)


def clean(text: str) -> str:
    """Text with Unix line ends, and without what JSON, a terminal or Postgres cannot hold."""
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    return _UNSTORABLE.sub("\ufffd", _mend_escaped_bytes(text))


def line_end(text: str) -> str:
    """The kind of line end that the text uses first."""
    first = _LINE_END.search(text)
    return first.group() if first else "\n"


def _encoding_of(data: bytes, candidates: tuple[str, ...]) -> Encoding:
    for marked in _MARKED:
        if data.startswith(marked.mark):
            return marked
    if _is_plain_utf8(data):
        return Encoding("utf-8")
    if data.startswith(b"---"):
        # A header's dashes, one byte each. chardet would take the zero bytes that a crash leaves for a sign of UTF-16.
        candidates = tuple(codec for codec in candidates if codec not in _WIDE)
    detected = _detect(data, candidates)
    if not detected.is_wide and _is_mostly_utf8(data):
        return Encoding("utf-8", is_guess=not data.isascii())
    return detected


def _detect(data: bytes, candidates: tuple[str, ...]) -> Encoding:
    import chardet

    if len(data) < _MIN_SAMPLE_BYTES:
        data *= _MIN_SAMPLE_BYTES
    guess = chardet.detect(data, include_encodings=candidates, compat_names=False)
    codec, confidence = guess["encoding"], guess["confidence"]
    if codec and confidence >= _HIGHER_MIN_CONFIDENCE.get(codec, _MIN_CONFIDENCE):
        return Encoding(codec, is_guess=confidence < _SURE)
    return Encoding("cp1252", is_guess=True)


def _is_plain_utf8(data: bytes) -> bool:
    try:
        # English in UTF-16 is valid UTF-8 too, with a zero beside each letter.
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether it has at least as many valid characters beyond ASCII as stray bytes.

    One valid character is no proof: the "ß“" of Windows-1252 happens to be one.
    """
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    beyond_ascii = len(valid) - len(valid.encode("ascii", "ignore"))
    return beyond_ascii >= stray_bytes


def _mend_escaped_bytes(text: str) -> str:
    return _ESCAPED_BYTE.sub(lambda match: _as_windows_1252(match[0].encode(errors="surrogateescape")), text)


def _as_windows_1252(stray: bytes) -> str:
    """Bytes that are no UTF-8 were nearly always typed or pasted as Windows-1252."""
    return stray.decode("cp1252", "replace")


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _as_windows_1252(error.object[error.start : error.end]), error.end


_STRAY_BYTES = "stray bytes as Windows-1252"
codecs.register_error(_STRAY_BYTES, _read_stray_bytes)
