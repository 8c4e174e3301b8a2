"""What an RTF file says before its text: the code page, the fonts, the styles, the title and the dates."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

from cm_core.formats.readers.parsed import latest_day
from cm_core.formats.readers.rtf.syntax import Group, Word

_USUAL_CODE_PAGE = 1252
_LATIN_1 = 28591
_CODE_PAGES_BY_WORD = {"mac": 10000, "pc": 437, "pca": 850}
# By the number of a font's character set. 2 is that of symbols, whose bytes have to stay as they are.
_CODE_PAGES_BY_SET = {
    0: 1252,
    2: _LATIN_1,
    77: 10000,
    83: 10006,
    84: 10081,
    88: 10029,
    89: 10007,
    78: 932,
    79: 949,
    80: 936,
    81: 950,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
    255: 850,
}
_CODECS = {
    _LATIN_1: "latin_1",
    10000: "mac_roman",
    10006: "mac_greek",
    10007: "mac_cyrillic",
    10029: "mac_latin2",
    10081: "mac_turkish",
}


@dataclass(frozen=True)
class Font:
    name: str
    codec: str


@dataclass(frozen=True)
class ParagraphStyle:
    # In lower case.
    name: str = ""
    outline_level: int | None = None


class Preamble:
    def __init__(self, root: Group) -> None:
        self.words = root.words()
        self.codec = _codec(_code_page(self.words))
        self._root = root
        self._fonts = {entry.words().get("f"): self._font(entry) for entry in self._font_entries()}
        self._styles = dict(self._paragraph_styles())

    def font(self, number: int | None) -> Font:
        number = self.words.get("deff") if number is None else number
        return self._fonts.get(number) or Font("", self.codec)

    def style(self, number: int) -> ParagraphStyle:
        return self._styles.get(number, ParagraphStyle())

    def title(self) -> str:
        """Of the forms that it may have, the last is in Unicode."""
        titles = [title.text(self.codec).strip() for title in self._root.group("info").below("title")]
        return titles[-1] if titles else ""

    def day(self) -> str:
        days = []
        for time in self._root.group("info").groups("creatim", "revtim"):
            parts = time.words()
            days.append(f"{parts.get('yr', 0):04}-{parts.get('mo', 0):02}-{parts.get('dy', 0):02}")
        return latest_day(days)

    def _font_entries(self) -> Iterator[Group]:
        """Most programs put each font into a group. TextEdit writes one after the other."""
        table = self._root.group("fonttbl")
        yield from (entry for entry in table.groups() if not entry.is_optional)
        entries: list[Group] = []
        for item in table.items:
            if isinstance(item, Word) and item.name == "f":
                entries.append(Group())
            if entries:
                entries[-1].items.append(item)
        yield from entries

    def _font(self, entry: Group) -> Font:
        words = entry.words()
        code_page = words.get("cpg") or _CODE_PAGES_BY_SET.get(words.get("fcharset", -1))
        name = entry.text(self.codec).partition(";")[0].strip()
        return Font(name, _codec(code_page) if code_page and self.codec != "utf-8" else self.codec)

    def _paragraph_styles(self) -> Iterator[tuple[int, ParagraphStyle]]:
        for entry in self._root.group("stylesheet").groups():
            words = entry.words()
            if not entry.is_optional and "s" in words:
                # Other names may follow a comma.
                name = entry.text(self.codec).partition(";")[0].partition(",")[0]
                yield words["s"], ParagraphStyle(name.strip().lower(), words.get("outlinelevel"))


def _code_page(words: dict[str, int]) -> int:
    by_word = [code_page for word, code_page in _CODE_PAGES_BY_WORD.items() if word in words]
    return words.get("ansicpg") or next(iter(by_word), _USUAL_CODE_PAGE)


def _codec(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{code_page}")).name
    except LookupError:
        # The letters that depend on it come out as U+FFFD, which brings a warning.
        return "ascii"
