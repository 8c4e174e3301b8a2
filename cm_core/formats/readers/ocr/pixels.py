"""Makes of any image what Tesseract reads best: dark, level text on an even, white ground."""

import io
import math
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps, ImageStat

WHITE = 255
# For `share_of_written_rows`: the pixels across that it needs, and the least that a line of text on a page gives.
WIDTH_OF_A_GLANCE = 800
SHARE_OF_ONE_LINE = 0.003

# A4 at 350 dots an inch.
_MOST_PIXELS = 12_000_000
# Tesseract refuses more than 32,767.
_LONGEST_SIDE = 30_000
# A screenshot's letters are too small for Tesseract, so an image is enlarged towards this size.
_ENOUGH_PIXELS = 4_000_000
_MOST_ENLARGEMENT = 2.5
_DARKEST_PAPER = 90
# The light is measured in squares of this many pixels.
_PATCH = 16
_INK = 150
_FAINTEST_INK = 210
_STEEPEST_DEGREES = 12
_DEGREES_PER_STEP = 0.2
_INK_SAMPLES = 20_000
_CONTRAST_OF_INK = 40
_EDGES_IN_A_LINE_OF_TEXT = 10
_CONTRAST_OF_DUST = 45
_LEAST_SHARE_OF_DUSTY_PATCHES = 0.08


def prepared(image: Image.Image) -> Image.Image:
    gray = _resized(_without_dust(in_gray(ImageOps.exif_transpose(image))), image.info.get("dpi"))
    if _is_light_on_dark(gray):
        gray = ImageOps.invert(gray)
    return _evenly_lit(gray)


def in_gray(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would cut 16 bits off at 255.
        deep = np.asarray(image, dtype=np.float32)
        return Image.fromarray((deep * (WHITE / max(deep.max(), 1))).clip(0).astype(np.uint8))
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image.convert("L")
    gray, opacity = image.convert("RGBA").convert("LA").split()
    darkest_shown = Image.composite(gray, Image.new("L", gray.size, WHITE), opacity).point(_ink_as_white)
    # What has no dark part was made for a dark ground.
    ground = WHITE if darkest_shown.getbbox() else 0
    return Image.composite(gray, Image.new("L", gray.size, ground), opacity)


def is_blank(gray: Image.Image) -> bool:
    return gray.point(_ink_as_white).getbbox() is None


def share_of_written_rows(gray: Image.Image) -> float:
    """How many rows of pixels cross dark letters. It is 0 unless most of the image is light, as paper is."""
    tones = np.asarray(gray.reduce(max(gray.width // WIDTH_OF_A_GLANCE, 1)), dtype=np.int16)
    paper = np.median(tones)
    if paper < 140 or (tones > paper - _CONTRAST_OF_INK).mean() < 0.65:
        return 0
    is_ink = tones < paper - _CONTRAST_OF_INK
    edges = (is_ink[:, 1:] != is_ink[:, :-1]).sum(axis=1)
    return float((edges >= _EDGES_IN_A_LINE_OF_TEXT).mean())


def levelled(gray: Image.Image) -> Image.Image:
    """The image turned so that its lines are level."""
    degrees = _skew(gray)
    if abs(degrees) < _DEGREES_PER_STEP:
        return gray
    return gray.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=WHITE)


def modest(gray: Image.Image) -> Image.Image:
    """At a size at which Tesseract is soon through with a photo's grain."""
    return gray.reduce(2) if gray.width * gray.height > 1.5 * _ENOUGH_PIXELS else gray


def without_specks(gray: Image.Image) -> Image.Image:
    return gray.filter(ImageFilter.MedianFilter(3))


def as_file(gray: Image.Image) -> bytes:
    file = io.BytesIO()
    gray.save(file, "PPM")
    return file.getvalue()


def _ink_as_white(tone: int) -> int:
    return WHITE if tone < _FAINTEST_INK else 0


def _without_dust(gray: Image.Image) -> Image.Image:
    """Tesseract reads single dark pixels as full stops. They are that, unless many lie far from any letter."""
    if gray.width * gray.height > _MOST_PIXELS:
        return gray
    tones = np.asarray(gray, dtype=np.int16)
    padded = np.pad(tones, 1, constant_values=WHITE)
    darkest_neighbour = np.full_like(tones, WHITE)
    for down, across in product(range(3), repeat=2):
        if (down, across) != (1, 1):
            neighbour = padded[down : down + gray.height, across : across + gray.width]
            np.minimum(darkest_neighbour, neighbour, out=darkest_neighbour)
    dusted = np.where(tones < darkest_neighbour - _CONTRAST_OF_DUST, darkest_neighbour, tones)
    has_only_dust = _darkest_in_patches(dusted) - _darkest_in_patches(tones) > _CONTRAST_OF_DUST
    return Image.fromarray(dusted.astype(np.uint8)) if has_only_dust.mean() > _LEAST_SHARE_OF_DUSTY_PATCHES else gray


def _darkest_in_patches(tones: NDArray[np.int16]) -> NDArray[np.int16]:
    by_rows = np.minimum.reduceat(tones, range(0, tones.shape[0], _PATCH), axis=0)
    return np.minimum.reduceat(by_rows, range(0, tones.shape[1], _PATCH), axis=1)


def _resized(gray: Image.Image, dots_per_inch: tuple[float, float] | None) -> Image.Image:
    width, height = gray.size
    if dots_per_inch and min(dots_per_inch) > 1:
        # A fax has half as many dots down the page as across it.
        height = round(height * min(max(dots_per_inch[0] / dots_per_inch[1], 0.25), 4)) or 1
    count = width * height
    if count < _ENOUGH_PIXELS:
        scale = min(math.sqrt(_ENOUGH_PIXELS / count), _MOST_ENLARGEMENT)
    else:
        # The screenshot of a long page must keep its width.
        length_in_pages = max(height / width / 1.5, 1)
        scale = min(math.sqrt(_MOST_PIXELS * min(length_in_pages, 4) / count), 1)
    scale = min(scale, _LONGEST_SIDE / max(width, height))
    return gray.resize((math.ceil(width * scale), math.ceil(height * scale)), Image.Resampling.BICUBIC)


def _is_light_on_dark(gray: Image.Image) -> bool:
    """Where there is contrast, most pixels are the ground. So a sheet on a dark table is still dark on light."""
    sample = gray.reduce(2)
    tones = np.asarray(sample, dtype=np.float32)
    surroundings = np.asarray(sample.filter(ImageFilter.BoxBlur(_PATCH)), dtype=np.float32)
    difference = tones - surroundings
    return bool(ImageStat.Stat(sample).median[0] < _INK and (difference**3).sum() > 0)


def _evenly_lit(gray: Image.Image) -> Image.Image:
    """Tesseract has one threshold for the whole image, so a shadow would swallow the text in it."""
    # What is dark and narrower than the first filter, such as a table's header, is no shadow.
    patches = gray.reduce(_PATCH).filter(ImageFilter.MaxFilter(11)).filter(ImageFilter.MinFilter(7))
    paper = patches.resize(gray.size, Image.Resampling.BILINEAR)
    light = np.maximum(np.asarray(paper), _DARKEST_PAPER)
    even = np.asarray(gray, dtype=np.uint16) * WHITE // light
    return Image.fromarray(even.clip(0, WHITE).astype(np.uint8))


def _skew(gray: Image.Image) -> float:
    """The angle at which the ink falls into the fewest rows."""
    rows, columns = np.nonzero(np.asarray(gray.reduce(2)) < _INK)
    if not len(rows):
        return 0
    stride = len(rows) // _INK_SAMPLES + 1
    rows, columns = rows[::stride], columns[::stride]

    def sharpness(degrees: float) -> float:
        heights = np.rint(rows - columns * math.tan(math.radians(degrees))).astype(np.int64)
        return float((np.bincount(heights - heights.min()) ** 2).sum())

    steps = round(_STEEPEST_DEGREES / _DEGREES_PER_STEP)
    best = max((step * _DEGREES_PER_STEP for step in range(-steps, steps + 1)), key=sharpness)
    # A photo has no lines, and is about as sharp at any angle.
    return best if sharpness(best) > 1.03 * sharpness(0) else 0
