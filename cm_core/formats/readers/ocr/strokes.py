"""Finds what is drawn on a scan besides letters: the rules of tables, dark bands, strikes, and pictures."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cm_core.formats.readers.ocr.pixels import WHITE
from cm_core.formats.readers.ocr.tesseract import Found

# Its left, top, right and bottom, in pixels.
Area = tuple[int, int, int, int]

_Mask = NDArray[np.bool_]
_Tones = NDArray[np.uint8]

_INK = 165
_FAINTEST_RULE = 215
# In shares of the image's longer side.
_SHORTEST_LEVEL_RULE = 1 / 22
_SHORTEST_UPRIGHT_RULE = 1 / 55
_THICKEST_RULE = 1 / 350
_TALLEST_BAND = 1 / 20
_SQUARE = 1 / 90
_LEAST_INK_IN_A_SQUARE = 0.06
# More are the grain of a photo.
_MOST_RUNS = 20_000
_MOST_OPEN_BANDS = 20
# How far a band's edge may waver, in pixels.
_RAGGED = 4
# In multiples of a word's height. The bars of "tt" are shorter.
_SHORTEST_STRIKE = 1.4


@dataclass
class _Band:
    left: int
    top: int
    right: int
    bottom: int


def without_rules(gray: Image.Image) -> tuple[Image.Image, list[Area]]:
    """Tesseract takes a table's rules for letters, and a dark header for a picture."""
    tones = np.array(gray)
    side = max(tones.shape)
    _lighten_bands(tones, side)
    drawn = tones < _FAINTEST_RULE
    thickness = max(round(side * _THICKEST_RULE), 2)
    level = _thin_runs(drawn, round(side * _SHORTEST_LEVEL_RULE), thickness)
    if not level:
        return Image.fromarray(tones), []
    on_level = np.zeros_like(drawn)
    for row, start, stop in level:
        on_level[max(row - thickness, 0) : row + thickness, max(start - thickness, 0) : stop + thickness] = True
    # The stem of a large letter is as long as a cell is high, but does not join two rules.
    upright = _thin_runs(drawn.T, round(side * _SHORTEST_UPRIGHT_RULE), thickness)
    upright = [run for run in upright if on_level[run[1], run[0]] and on_level[run[2] - 1, run[0]]]
    _erase(tones, level, thickness)
    _erase(tones.T, upright, thickness)
    rules = [(start, row, stop, row) for row, start, stop in level]
    return Image.fromarray(tones), rules + [(column, start, column, stop) for column, start, stop in upright]


def with_strikes(words: list[Found], gray: Image.Image) -> list[Found]:
    ink = np.asarray(gray) < _INK
    return [replace(word, struck_share=_struck_share(word, ink)) for word in words]


def unread_squares(words: list[Found], gray: Image.Image) -> list[Area]:
    """Those of a coarse grid that have ink, and no word. Tesseract passes over what it takes for a picture."""
    ink = Image.fromarray(np.asarray(gray) < _INK).convert("L")
    for word in words:
        margin = word.height // 3
        ink.paste(
            0, (word.left - margin, word.top - margin, word.left + word.width + margin, word.top + word.height + margin)
        )
    side = max(round(max(gray.size) * _SQUARE), 1)
    rows, columns = np.nonzero(np.asarray(ink.reduce(side)) > _LEAST_INK_IN_A_SQUARE * WHITE)
    corners = zip((columns * side).tolist(), (rows * side).tolist(), strict=True)
    return [(left, top, left + side, top + side) for left, top in corners]


def _runs(mask: _Mask, shortest: int) -> list[tuple[int, int, int]]:
    """The row, start and stop of each unbroken level stretch."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    runs = np.stack([rows[::2], edges[::2], edges[1::2]], axis=1)
    long_runs = runs[runs[:, 2] - runs[:, 1] >= shortest]
    return [(row, start, stop) for row, start, stop in long_runs.tolist()] if len(long_runs) <= _MOST_RUNS else []


def _thin_runs(mask: _Mask, shortest: int, thickness: int) -> list[tuple[int, int, int]]:
    def is_thin(row: int, start: int, stop: int) -> bool:
        around = mask[max(row - thickness, 0) : row + thickness + 1, start:stop]
        return int((around.mean(axis=1) > 0.8).sum()) <= thickness

    return [run for run in _runs(mask, shortest) if is_thin(*run)]


def _erase(tones: _Tones, runs: list[tuple[int, int, int]], thickness: int) -> None:
    """Leaves the strokes of the letters that cross a rule."""
    ink = np.pad(tones < _INK, ((thickness, thickness), (0, 0)))
    for row, start, stop in runs:
        is_crossed = ink[row, start:stop] & ink[row + 2 * thickness, start:stop]
        tones[max(row - 1, 0) : row + 2, start:stop][:, ~is_crossed] = WHITE


def _lighten_bands(tones: _Tones, side: int) -> None:
    """Makes light text on a dark band dark on white, with a rule around it."""
    for band in _bands(tones < _INK, side):
        area = tones[band.top : band.bottom, band.left : band.right]
        ground = float(np.median(area))
        has_light_text = (area > (ground + WHITE) / 2).mean() > max((area < ground / 2).mean(), 0.01)
        height, width = area.shape
        if has_light_text and 3 * side * _THICKEST_RULE < height < width / 2.5:
            area[:] = ((WHITE - area.astype(np.float32)) * WHITE / (WHITE - ground)).clip(0, WHITE)
            area[[0, 1, -2, -1]] = area[:, [0, 1, -2, -1]] = 0


def _bands(ink: _Mask, side: int) -> list[_Band]:
    """A band is dark from end to end above and below its text, and mostly dark in between."""
    bands: list[_Band] = []
    for row, start, stop in _runs(ink, round(side * _SHORTEST_LEVEL_RULE)):
        for band in reversed(bands[-_MOST_OPEN_BANDS:]):
            is_within = band.left - _RAGGED <= start and stop <= band.right + _RAGGED
            is_near = is_within and row - band.bottom <= side * _TALLEST_BAND
            if is_near and ink[band.bottom - 1 : row + 1, band.left : band.right].mean() > 0.6:
                if stop - start >= band.right - band.left - 2 * _RAGGED:
                    band.bottom = row + 1
                break
        else:
            bands.append(_Band(start, row, stop, row + 1))
    return bands


def _struck_share(word: Found, ink: _Mask) -> float:
    """How much of the word a thin line runs through."""
    area = ink[word.top : word.top + word.height, word.left : word.left + word.width]
    first, last = round(0.3 * word.height), round(0.72 * word.height)
    runs = _runs(area[first:last], round(_SHORTEST_STRIKE * word.height))
    if not runs or word.height < 8:
        return 0
    row, start, stop = max(runs, key=lambda run: run[2] - run[1])
    margin = max(word.height // 5, 2)
    above, below = area[: max(first + row - margin, 1), start:stop], area[first + row + margin :, start:stop]
    # A dash has no letters on both sides, and a blot has no gaps between them.
    is_through_letters = all(
        part.size and part.any(axis=0).mean() > 0.2 and part.mean() < 0.6 for part in (above, below)
    )
    return (stop - start) / word.width if is_through_letters else 0
