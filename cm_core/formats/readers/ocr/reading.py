"""Reads one image whichever way up it is, and keeps noise out of the result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from cm_core.formats.readers.ocr import tesseract
from cm_core.formats.readers.ocr.tesseract import Found

if TYPE_CHECKING:
    from PIL.Image import Image

    from cm_core.formats.readers.ocr.strokes import Area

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
# What it makes of an exponent, and is sure of.
_MISREAD_EXPONENT = re.compile(r"(?:\d|\b[ck]?m)[°®?*][.,]?$")
# So many unsure words are text that could not be read, and no longer the grain of a photo.
_WORDS_OF_A_TEXT = 15
# A word that is struck for less of its width is partly an old value and partly a new one.
_WHOLLY_STRUCK = 0.75


class Passage(NamedTuple):
    text: str
    is_struck: bool


@dataclass(frozen=True)
class Reading:
    """The lines, in Tesseract's order. A word's text includes its mark, if it is unsure."""

    lines: list[list[Found]]
    # Whether there seems to be writing, of which nothing could be read.
    is_illegible: bool = False
    rules: Sequence["Area"] = ()
    # Small squares with ink in which no word was found, and the width and height of the whole.
    unread: Sequence["Area"] = ()
    size: tuple[int, int] = (0, 0)

    @property
    def text(self) -> str:
        return "\n".join(" ".join(word.text for word in line) for line in self.lines)

    @property
    def passages(self) -> list[Passage]:
        """The text without its lines, cut where a strike begins or ends."""
        groups = groupby((word for line in self.lines for word in line), is_struck)
        return [Passage(" ".join(word.text for word in words), struck) for struck, words in groups]


class _Attempt(NamedTuple):
    words: list[Found]
    rules: list["Area"]
    # What Tesseract was given.
    image: "Image"


def read(image: "Image", seconds: float = tesseract.SECONDS_PER_PAGE) -> Reading:
    """Raises `tesseract.Failed`. `seconds` limits each of up to four attempts."""
    from cm_core.formats.readers.ocr import pixels, strokes

    gray = pixels.prepared(image)
    if pixels.is_blank(gray):
        return Reading([])
    words, rules, bare = _best_attempt(gray, seconds)
    if _is_noise(words):
        return Reading([], is_illegible=len(words) >= _WORDS_OF_A_TEXT)
    lines = [_marked(list(line)) for _, line in groupby(words, attrgetter("line"))]
    unread = strokes.unread_squares(words, bare)
    return Reading([line for line in lines if line], rules=rules, unread=unread, size=bare.size)


def is_struck(word: Found) -> bool:
    return word.struck_share >= _WHOLLY_STRUCK


def _best_attempt(gray: "Image", seconds: float) -> _Attempt:
    """Tesseract's own detection of the orientation needs a page full of text, and takes as long as reading it."""
    from cm_core.formats.readers.ocr import pixels

    best = _attempt(gray, seconds)
    if not best.words:
        # The search for blocks overlooks a word or two that stand alone, and takes speckled text for a picture.
        gray = pixels.without_specks(pixels.modest(gray))
        best = _attempt(gray, seconds, is_one_block=True)
        if len(best.words) >= _WORDS_OF_A_TEXT and _is_noise(best.words):
            # It is a picture after all.
            return best._replace(words=[])
    upright = gray
    turns = (90, 270) if _runs_down(best.words) else (180,)
    for degrees in turns:
        if not best.words or _is_good(best.words):
            return best
        turned = gray.rotate(degrees, expand=True)
        attempt = _attempt(turned, seconds)
        if _worth(attempt) > _worth(best):
            best, upright = attempt, turned
    if _is_good(best.words):
        return best
    return max(best, _attempt(pixels.without_specks(upright), seconds), key=_worth)


def _attempt(gray: "Image", seconds: float, *, is_one_block: bool = False) -> _Attempt:
    from cm_core.formats.readers.ocr import pixels, strokes

    level = pixels.levelled(gray)
    bare, rules = strokes.without_rules(level)
    found = tesseract.words_in(pixels.as_file(bare), seconds, is_one_block=is_one_block)
    words = [word for word in found if not _RULE.fullmatch(word.text)]
    return _Attempt(strokes.with_strikes(words, level), rules, bare)


def _runs_down(words: Sequence[Found]) -> bool:
    long_words = [word for word in words if len(word.text) > 2]
    return 2 * sum(word.height > word.width for word in long_words) > len(long_words)


def _worth(attempt: _Attempt) -> float:
    """Tesseract reads some text on its side, but then gives no usable places."""
    return _sure_characters(attempt.words) * (0.5 if _runs_down(attempt.words) else 1)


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
    is_suspect = 0 < word.struck_share < _WHOLLY_STRUCK or _MISREAD_EXPONENT.search(word.text)
    if (word.confidence >= _SURE and not is_suspect) or not any(map(str.isalnum, word.text)):
        return word
    is_worth_showing = word.confidence >= _GUESSED or _REAL_WORD.search(word.text)
    return replace(word, text=word.text + UNSURE if is_worth_showing else UNSURE)
