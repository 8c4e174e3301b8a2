"""Collects a page's characters into pieces: as much of a word as is drawn in one go."""

import ctypes
import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from pypdfium2 import raw

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.layout.hyphens import SOFT_HYPHEN
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, around
from cm_core.formats.readers.pdf.sheet import Sheet, address, string

UNKNOWN = "\ufffd"

# pdfium has these for a hyphen at the end of a line.
_HYPHEN_MARKS = (0x02, 0xFFFE)
_LINE_ENDS = (0x0A, 0x0D)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# Letters in the styles of mathematics, which no search would find.
_STYLED_LETTERS = {code: unicodedata.normalize("NFKC", chr(code)) for code in (0x210E, *range(0x1D400, 0x1D504))}
# LibreOffice draws Word's bullets in a font of its own, and keeps their codes from Symbol and Wingdings.
_BULLETS = dict(zip("\uf0b7\uf0a7\uf0d8\uf076\uf0fc\uf0a8\uf0fd\uf0fe", "•▪➢❖✓☐☒☑", strict=True))
_FIXED_PITCH = 1
_MATHEMATICAL = re.compile(r"(?i)math|^(?:cm|lm|tx|px)(?:mi|sy|ex)|mt-?extra")
_MONOSPACED = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|typewriter|code")
_SYMBOL_FONT = re.compile(r"(symbol|webdings|wingdings)[ -]?([23])?(?:mt|-regular)?")
_ALMOST_WHITE = 245
_MOST_SLANT_DEGREES = 8
# The gap that ends a piece, in multiples of the font's size.
_GAP = 0.4
# A font's own raised and lowered characters, by their ink above the baseline in multiples of the font's size.
_LOWEST_RAISED_FOOT = 0.2
_LOWEST_RAISED_SIGN = 0.38
_HIGHEST_LOWERED_HEAD = 0.37
_SIGNS = "+-−"
_MAY_BE_RAISED = frozenset("0123456789" + _SIGNS)


@dataclass(frozen=True)
class Pen:
    """What the characters of one of the page's text objects share."""

    address: int
    size: float
    font: str
    # As `symbol_fonts` calls it, or "" for an ordinary font.
    symbol_font: str
    is_monospaced: bool
    is_mathematical: bool
    is_level: bool
    is_invisible: bool
    is_white: bool
    # How far the font itself raises the characters, in points.
    rise: float = 0


@dataclass
class Piece:
    pen: Pen
    baseline: float
    follows_space: bool
    # Each character with its box. A font may give no meaning for one, which leaves only its code.
    characters: list[str] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    unmapped: list[int] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.characters)

    def box(self, start: int = 0, stop: int | None = None) -> Box:
        box = around(self.boxes[start:stop])
        if not self.pen.is_level:
            return box
        # Fonts state heights that have little to do with their letters.
        size = self.pen.size
        return Box(box.left, self.baseline - ASCENT * size, box.right, self.baseline + DESCENT * size)


def pieces(sheet: Sheet) -> list[Piece]:
    """In the order of the file."""
    text = sheet.text.raw
    found: list[Piece] = []
    pens: dict[int, Pen] = {}
    fonts: dict[int, tuple[str, bool]] = {}
    rectangle = raw.FS_RECTF()
    follows_space = True
    for index in range(sheet.text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        is_unmapped = raw.FPDFText_HasUnicodeMapError(text, index) == 1
        if code in _LINE_ENDS and not is_unmapped:
            # pdfium sees one wherever the baseline changes, as at an exponent.
            continue
        character = _character(code, is_unmapped)
        drawn = None if character.isspace() else raw.FPDFText_GetTextObject(text, index)
        if not drawn:
            follows_space = True
            continue
        key = address(drawn)
        if key not in pens:
            pens[key] = _pen(sheet, index, drawn, fonts)
        pen = pens[key]
        raw.FPDFText_GetLooseCharBox(text, index, rectangle)
        box = sheet.box_of(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        if not math.isfinite(sum(box)):
            continue
        is_new = follows_space or not _continues(found[-1], pen, box)
        baseline = _baseline(sheet, index) if is_new else found[-1].baseline + found[-1].pen.rise
        if pen.is_level and character in _MAY_BE_RAISED:
            pen = _by_ink(sheet, index, character, pen, baseline)
        if is_new or found[-1].pen.rise != pen.rise:
            found.append(Piece(pen, round(baseline - pen.rise, 2), follows_space))
        piece = found[-1]
        if pen.symbol_font and (is_unmapped or _is_private(character) or pen.symbol_font != "symbol"):
            character = symbol_fonts.shown(character, pen.symbol_font)
        elif pen.font == "OpenSymbol" and character in _BULLETS:
            character = _BULLETS[character]
        elif is_unmapped:
            piece.unmapped.append(len(piece.characters))
        piece.characters.append(UNKNOWN if _is_private(character) else character)
        piece.boxes.append(box)
        follows_space = False
    _give_up_on_meaningless_codes(found)
    return found


def tidy(text: str) -> str:
    """The text with ligatures spelled out, halves of a character joined, and no hyphens that are not shown."""
    if text.isascii():
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = text[:-1].replace(SOFT_HYPHEN, "") + text[-1:]
    return unicodedata.normalize("NFC", text.translate(_LIGATURES).translate(_STYLED_LETTERS))


def has_styled_letters(text: str) -> bool:
    """pdfium gives those of mathematics whole, or in two halves."""
    return not text.isascii() and any(letter == "\ud835" or ord(letter) in _STYLED_LETTERS for letter in text)


@lru_cache(maxsize=4096)
def _character(code: int, is_unmapped: bool) -> str:
    if code in _HYPHEN_MARKS and not is_unmapped:
        return "-"
    if code == ord("\t") and not is_unmapped:
        return " "
    return chr(code) if ord(" ") <= code <= 0x10FFFF and not 0x7F <= code < 0xA0 else UNKNOWN


def _is_private(character: str) -> bool:
    return "\ue000" <= character <= "\uf8ff"


def _symbol_font(name: str) -> str:
    match = _SYMBOL_FONT.fullmatch(name.lower())
    return " ".join(filter(None, match.groups())) if match else ""


def _continues(piece: Piece, pen: Pen, box: Box) -> bool:
    if piece.pen.address != pen.address:
        return False
    last, gap = piece.boxes[-1], _GAP * pen.size
    return not pen.is_level or (box.left - last.right < gap and last.left - box.right < gap)


def _baseline(sheet: Sheet, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(sheet.text.raw, index, x, y)
    return round(sheet.point(x.value, y.value)[1], 2)


def _by_ink(sheet: Sheet, index: int, character: str, pen: Pen, baseline: float) -> Pen:
    """Many fonts have small digits of their own for an exponent. The file calls them ordinary ones, on the baseline."""
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    raw.FPDFText_GetCharBox(sheet.text.raw, index, left, right, bottom, top)
    ink = sheet.box_of(left.value, bottom.value, right.value, top.value)
    foot, head = (baseline - ink.bottom) / pen.size, (baseline - ink.top) / pen.size
    is_sign = character in _SIGNS
    if not is_sign and not 0.2 < head - foot < 0.55:
        return pen
    if foot > (_LOWEST_RAISED_SIGN if is_sign else _LOWEST_RAISED_FOOT):
        return replace(pen, size=round(0.7 * pen.size, 2), rise=round(0.35 * pen.size, 2))
    if not is_sign and head < _HIGHEST_LOWERED_HEAD and foot < -0.05:
        return replace(pen, size=round(0.7 * pen.size, 2), rise=round(-0.15 * pen.size, 2))
    return pen


def _pen(sheet: Sheet, index: int, drawn: Any, fonts: dict[int, tuple[str, bool]]) -> Pen:
    text = sheet.text.raw
    font = raw.FPDFTextObj_GetFont(drawn)
    if address(font) not in fonts:
        name = string(raw.FPDFFont_GetBaseFontName, font, codec="latin-1").rpartition("+")[2]
        is_fixed = max(raw.FPDFFont_GetFlags(font), 0) & _FIXED_PITCH and name != "GlyphLessFont"
        fonts[address(font)] = name, bool(is_fixed or _MONOSPACED.search(name))
    name, is_monospaced = fonts[address(font)]

    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    size = abs(raw.FPDFText_GetFontSize(text, index))
    size *= abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    if size < 2:
        # A font of bitmaps has its scale within itself.
        size = max(size, _size_by_bounds(sheet, drawn))
    slant = (math.degrees(math.atan2(matrix.b, matrix.a)) - sheet.turn + 180) % 360 - 180

    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    has_colour = raw.FPDFText_GetFillColor(text, index, red, green, blue, opacity)
    mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
    return Pen(
        address=address(drawn),
        size=round(size, 2) if 0.1 < size < 10_000 else 0.1,
        font=name,
        symbol_font=_symbol_font(name),
        is_monospaced=is_monospaced,
        is_mathematical=bool(_MATHEMATICAL.search(name)),
        is_level=abs(slant) <= _MOST_SLANT_DEGREES,
        is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (bool(has_colour) and opacity.value == 0),
        is_white=min(red.value, green.value, blue.value) >= _ALMOST_WHITE,
    )


def _size_by_bounds(sheet: Sheet, drawn: Any) -> float:
    edges = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(drawn, *edges)
    height = sheet.box_of(*(edge.value for edge in edges)).height
    # In steps, since it differs with the letters.
    return 10 if 3 < height < 13 else height


def _give_up_on_meaningless_codes(found: list[Piece]) -> None:
    """Without a meaning, pdfium takes a character's code. That is right for the fonts that are ordered as ASCII."""
    by_font: dict[str, list[Piece]] = {}
    for piece in found:
        if piece.unmapped:
            by_font.setdefault(piece.pen.font, []).append(piece)
    for alike in by_font.values():
        if _looks_like_language("".join(piece.text for piece in alike)):
            continue
        for piece in alike:
            for position in piece.unmapped:
                piece.characters[position] = UNKNOWN


def _looks_like_language(text: str) -> bool:
    small_letters = len(re.findall("[a-z]", text))
    vowels = len(re.findall("[aeiou]", text))
    return small_letters >= 0.6 * len(text) and 0.28 * small_letters <= vowels <= 0.55 * small_letters
