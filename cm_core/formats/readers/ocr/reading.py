"""Reads one image whichever way up it is, and keeps noise out of the result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from cm_core.formats.readers.ocr import tesseract
from cm_core.formats.readers.ocr.tesseract import Found

if TYPE_CHECKING:
    from PIL.Image import Image

UNSURE = "[?]"
ILLEGIBLE = "[illegible]"

# Tesseract's confidence in a word that proves there is text, in one that needs no mark, and in one worth showing.
_CERTAIN = 80
_SURE = 60
_GUESSED = 25
# The shares of sure characters that end the search for a better reading, and below which all is noise.
_GOOD_SHARE = 0.75
_LEAST_SHARE = 0.3
_REAL_WORD = re.compile(r"[^\W_]{3}")
# What Tesseract makes of a table's rules.
_RULE = re.compile(r"[|_¦]+")
# So many unsure words are text that could not be read, and no longer the grain of a photo.
_WORDS_OF_A_TEXT = 15


@dataclass(frozen=True)
class Reading:
    """The lines, in Tesseract's order. A word's text includes its mark, if it is unsure."""

    lines: list[list[Found]]
    # Whether there seems to be writing, of which nothing could be read.
    is_illegible: bool = False

    @property
    def text(self) -> str:
        return "\n".join(" ".join(word.text for word in line) for line in self.lines)


def read(image: "Image", seconds: float = tesseract.SECONDS_PER_PAGE) -> Reading:
    """Raises `tesseract.Failed`. `seconds` limits each of up to four attempts."""
    from cm_core.formats.readers.ocr import pixels

    gray = pixels.prepared(image)
    if pixels.is_blank(gray):
        return Reading([])
    words = _best_attempt(gray, seconds)
    if _is_noise(words):
        return Reading([], is_illegible=len(words) >= _WORDS_OF_A_TEXT)
    lines = [_marked(list(line)) for _, line in groupby(words, attrgetter("line"))]
    return Reading([line for line in lines if line])


def _best_attempt(gray: "Image", seconds: float) -> list[Found]:
    """Tesseract's own detection of the orientation needs a page full of text, and takes as long as reading it."""
    from cm_core.formats.readers.ocr import pixels

    def attempt(image: "Image", *, is_one_block: bool = False) -> list[Found]:
        found = tesseract.words_in(pixels.as_file(pixels.levelled(image)), seconds, is_one_block=is_one_block)
        return [word for word in found if not _RULE.fullmatch(word.text)]

    best = attempt(gray)
    if not best:
        # The search for blocks overlooks a word or two that stand alone, and takes speckled text for a picture.
        gray = pixels.without_specks(pixels.modest(gray))
        best = attempt(gray, is_one_block=True)
        if len(best) >= _WORDS_OF_A_TEXT and _is_noise(best):
            # It is a picture after all.
            return []
    upright = gray
    turns = (90, 270) if _runs_down(best) else (180,)
    for degrees in turns:
        if not best or _is_good(best):
            return best
        turned = gray.rotate(degrees, expand=True)
        words = attempt(turned)
        if _worth(words) > _worth(best):
            best, upright = words, turned
    if _is_good(best):
        return best
    return max(best, attempt(pixels.without_specks(upright)), key=_worth)


def _runs_down(words: Sequence[Found]) -> bool:
    long_words = [word for word in words if len(word.text) > 2]
    return 2 * sum(word.height > word.width for word in long_words) > len(long_words)


def _worth(words: Sequence[Found]) -> float:
    """Tesseract reads some text on its side, but then gives no usable places."""
    return _sure_characters(words) * (0.5 if _runs_down(words) else 1)


def _sure_characters(words: Sequence[Found]) -> int:
    return sum(len(word.text) for word in words if word.confidence >= _SURE)


def _sure_share(words: Sequence[Found]) -> float:
    return _sure_characters(words) / max(sum(len(word.text) for word in words), 1)


def _is_good(words: Sequence[Found]) -> bool:
    return _sure_share(words) >= _GOOD_SHARE and not _runs_down(words)


def _is_noise(words: Sequence[Found]) -> bool:
    proofs = sum(word.confidence >= _CERTAIN and bool(_REAL_WORD.search(word.text)) for word in words)
    if proofs >= _WORDS_OF_A_TEXT:
        return False
    return not proofs or _sure_share(words) < _LEAST_SHARE


def _marked(line: list[Found]) -> list[Found]:
    """The line with a mark on each unsure word, or one mark for all of it."""
    has_sure_word = any(word.confidence >= _SURE and any(map(str.isalnum, word.text)) for word in line)
    if not has_sure_word:
        if not any(character.isalnum() for word in line for character in word.text):
            return []
        if sum(word.confidence for word in line) / len(line) < _GUESSED:
            return [replace(line[0], text=ILLEGIBLE, width=line[-1].left + line[-1].width - line[0].left)]
    marked: list[Found] = []
    for word in map(_with_mark, line):
        if word.text != UNSURE or not marked or not marked[-1].text.endswith(UNSURE):
            marked.append(word)
    return marked


def _with_mark(word: Found) -> Found:
    if word.confidence >= _SURE or not any(map(str.isalnum, word.text)):
        return word
    is_worth_showing = word.confidence >= _GUESSED or _REAL_WORD.search(word.text)
    return replace(word, text=word.text + UNSURE if is_worth_showing else UNSURE)
