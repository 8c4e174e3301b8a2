"""An RTF file as a tree: groups in braces, which hold control words, text and other groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

_TOKEN = re.compile(
    rb"(?P<word>\\[a-zA-Z]{1,32}(?:-?\d{1,10})? ?)|(?P<text>[^\\{}]+)|(?P<brace>[{}])"
    rb"|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>[\s\S]?)"
)
_NAME_AND_NUMBER = re.compile(r"\\([a-zA-Z]+)(-?\d+)?")
_CHARACTERS = {
    "bullet": "•",
    "emdash": "—",
    "emspace": " ",
    "endash": "–",
    "enspace": " ",
    "ldblquote": "“",
    "line": "\n",
    "lquote": "‘",
    "qmspace": " ",
    "rdblquote": "”",
    "rquote": "’",
    "tab": "\t",
}
_SYMBOLS = {b"~": "\u00a0", b"_": "-"}
_UTF_16_CODES = 0x10000


class Word(NamedTuple):
    """A control word, such as \\fs24."""

    name: str
    number: int | None = None

    @property
    def is_on(self) -> bool:
        return self.number != 0


class Binary(NamedTuple):
    data: bytes


class Group:
    """Its text is `bytes` where it depends on a code page, and otherwise `str`."""

    __slots__ = ("is_optional", "items")

    def __init__(self) -> None:
        self.items: list[Group | Word | Binary | bytes | str] = []
        # Whether it starts with \*, which tells a program to skip it unless it knows its name.
        self.is_optional = False

    @property
    def name(self) -> str:
        """The word with which it starts. It says what the group is for, unless that is a format."""
        first = self.items[0] if self.items else None
        return first.name if isinstance(first, Word) else ""

    def groups(self, *names: str) -> list["Group"]:
        """Those directly in it: all, or those with these names."""
        return [item for item in self.items if isinstance(item, Group) and (not names or item.name in names)]

    def group(self, name: str) -> "Group":
        """An empty one if there is none."""
        return next(iter(self.groups(name)), Group())

    def below(self, *names: str) -> Iterator["Group"]:
        """The groups with these names at any depth, but not those within one of them."""
        for group in self.groups():
            if group.name in names:
                yield group
            else:
                yield from group.below(*names)

    def words(self) -> dict[str, int]:
        """The words directly in it. A word without a number counts as 1."""
        return {item.name: 1 if item.number is None else item.number for item in self.items if isinstance(item, Word)}

    def all_items(self) -> Iterator["Group | Word | Binary | bytes | str"]:
        for item in self.items:
            yield item
            if isinstance(item, Group):
                yield from item.all_items()

    def text(self, codec: str) -> str:
        """Without any formatting, as for a name."""
        pieces = []
        for item in self.items:
            if isinstance(item, bytes | str):
                pieces.append(decoded(item, codec))
            elif isinstance(item, Group) and not item.is_optional:
                pieces.append(item.text(codec))
        return "".join(pieces)


@dataclass(frozen=True)
class File:
    root: Group
    is_cut_off: bool
    has_more_after_its_end: bool


def parse(data: bytes) -> File:
    return _Parser(data).file()


def decoded(text: bytes | str, codec: str) -> str:
    return text if isinstance(text, str) else text.decode(codec, "replace")


class _Parser:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = data.index(b"{") + 1
        # RTF escapes all but ASCII. A script that fills in a template may write UTF-8 instead.
        self._is_utf_8 = data.decode(errors="ignore").encode() == data
        self._root = Group()
        self._open = [self._root]
        # A Unicode character is followed by a substitute for older programs. Each open group says how long that is.
        self._substitute_lengths = [1]
        self._left_to_skip = 0

    def file(self) -> File:
        while self._open and (token := _TOKEN.match(self._data, self._position)):
            self._position = token.end()
            kind = token.lastgroup or ""
            if kind == "word":
                self._word(_word_of(token[0]))
            elif kind == "text":
                text = token[0].translate(None, b"\r\n\0")
                self._text(text.decode(errors="replace") if self._is_utf_8 and not text.isascii() else text)
            elif kind == "brace":
                self._brace(token[0])
            elif kind == "byte":
                self._text(bytes([int(token[kind], 16)]))
            else:
                self._symbol(token[kind])
        is_cut_off = bool(self._open)
        while self._open:
            self._brace(b"}")
        has_more = re.compile(rb"\w").search(self._data, self._position)
        return File(self._root, is_cut_off, bool(has_more))

    def _brace(self, brace: bytes) -> None:
        self._left_to_skip = 0
        if brace == b"{":
            group = Group()
            self._open[-1].items.append(group)
            self._open.append(group)
            self._substitute_lengths.append(self._substitute_lengths[-1])
        else:
            _join_texts(self._open.pop())
            self._substitute_lengths.pop()

    def _word(self, word: Word) -> None:
        number = word.number or 0
        if word.name == "u" and word.number is not None:
            self._open[-1].items.append(chr(number % _UTF_16_CODES))
            self._left_to_skip = self._substitute_lengths[-1]
        elif word.name == "uc":
            self._substitute_lengths[-1] = max(number, 0)
        elif word.name == "bin":
            start = self._position
            self._position += max(number, 0)
            self._open[-1].items.append(Binary(self._data[start : self._position]))
        elif word.name in _CHARACTERS:
            self._text(_CHARACTERS[word.name])
        else:
            # Some programs write no substitute, and the end of a paragraph or a cell must not be taken for one.
            self._left_to_skip = 0
            self._open[-1].items.append(word)

    def _symbol(self, symbol: bytes) -> None:
        if symbol == b"*":
            self._open[-1].is_optional |= not self._open[-1].items
        elif symbol in (b"\r", b"\n"):
            self._word(Word("par"))
        elif symbol in (b"\\", b"{", b"}"):
            self._text(symbol)
        elif symbol in _SYMBOLS:
            self._text(_SYMBOLS[symbol])

    def _text(self, text: bytes | str) -> None:
        skipped = min(self._left_to_skip, len(text))
        self._left_to_skip -= skipped
        if skipped < len(text):
            self._open[-1].items.append(text[skipped:])


@lru_cache(maxsize=4096)
def _word_of(token: bytes) -> Word:
    [(name, number)] = _NAME_AND_NUMBER.findall(token.decode())
    return Word(name, int(number) if number else None)


def _join_texts(group: Group) -> None:
    """One character can come as two bytes, or as the two halves of a surrogate pair."""
    joined: list[Group | Word | Binary | bytes | str] = []
    for kind, items in groupby(group.items, type):
        if kind is bytes:
            joined.append(b"".join(item for item in items if isinstance(item, bytes)))
        elif kind is str:
            halves = "".join(item for item in items if isinstance(item, str))
            joined.append(halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        else:
            joined += items
    group.items = joined
