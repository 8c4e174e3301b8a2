"""What an image says about itself, and the text in it. Where it was taken is not read."""

import html
import io
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Kind, LeftOut, Paragraph
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.layout import scans
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.ocr import reading, tesseract
from cm_core.formats.readers.ocr.reading import Reading
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput, reason

if TYPE_CHECKING:
    from PIL.Image import Image

_EXIF_TAGS = {
    "Title": 0x9C9B,
    "Description": 0x010E,
    "Subject": 0x9C9F,
    "Comment": 0x9C9C,
    "Keywords": 0x9C9E,
    "Author": 0x013B,
    "Copyright": 0x8298,
    "Make": 0x010F,
    "Camera": 0x0110,
}
# Windows' own tags, which are in UTF-16.
_WINDOWS_TAGS = range(0x9C00, 0x9D00)
_EXIF_DETAILS = 0x8769
_EXIF_TAKEN = 0x9003
_EXIF_CHANGED = 0x0132
# The texts that PNG and GIF keep outside EXIF.
_INFO_KEYS = ("title", "description", "comment", "author")
_DESCRIBING = ("Title", "Description", "Subject", "Comment", "Keywords")
_XMP_ELEMENTS = {"Title": "title", "Description": "description", "Author": "creator", "Keywords": "subject"}


def read(data: bytes, name: str) -> Parsed:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise BadInput("The image is too large. Save it with fewer than 170 million pixels.") from error
    with image:
        facts = _facts(image)
        _refuse_if_unreadable(image, is_described=any(facts.get(label) for label in _DESCRIBING))
        metadata = "\n".join(f"- {label}: {value}" for label, value in facts.items() if value)
        pages = _Pages()
        texts = [pages.read(frame) for frame in _frames(image)]
    parts = [Part(f"{metadata}\n\n{texts[0]}".strip(), place="1" if texts[1:] else "")]
    parts += [Part(text, place=str(number)) for number, text in enumerate(texts[1:], 2) if text]
    return Parsed(
        parts,
        unit="page" if texts[1:] else "",
        title=facts.get("Title") or name,
        day=facts["Taken"],
        left_out=pages.writer.left_out,
        gaps=pages.gaps(),
    )


def refuse_heic(data: bytes, name: str) -> Parsed:
    """Its only decoders are under the LGPL, and covered by patents."""
    raise BadInput(
        "HEIC is not read. Save the photo as JPEG: sips -s format jpeg IN --out OUT on macOS, or heif-convert IN OUT."
    )


class _Pages:
    """Reads the pages of one image, of which only a TIFF has several."""

    def __init__(self) -> None:
        self.writer = Writer()
        self._hyphens = Hyphens()
        self._readings: list[Reading] = []
        self._problems: list[str] = []
        self._count = 0

    def read(self, image: "Image") -> str:
        self._count += 1
        marker = Paragraph([LeftOut(Kind.PICTURE)])
        found = self._reading(image)
        if not found or not found.lines:
            return self.writer.markdown([marker])
        self._readings.append(found)
        return self.writer.markdown(scans.blocks(found, self._hyphens))

    def gaps(self) -> list[str]:
        from_ocr = ["Its text was read by OCR, which may have made mistakes."] if self._readings else []
        return [*from_ocr, *scans.gaps(self._readings), *dict.fromkeys(self._problems)]

    def _reading(self, image: "Image") -> Reading | None:
        if not ocr.is_available():
            self._problems.append(f"Any text in it was not read, since that needs OCR. {ocr.HOW_TO_INSTALL}")
            return None
        if self._count > scans.MOST_PAGES:
            self._problems.append(f"OCR stops after {scans.MOST_PAGES:,} pages. Split the file.")
            return None
        try:
            found = reading.read(image)
        except tesseract.Failed as error:
            self._problems.append(f"Its text was not read, because {error}.")
            return None
        except OSError as error:
            self._problems.append(f"Its pixels are damaged ({reason(error)}).")
            return None
        if found.is_illegible:
            self._problems.append("It may have writing that OCR could not read.")
        return found


def _refuse_if_unreadable(image: "Image", *, is_described: bool) -> None:
    """Without OCR, a photo or an image with a description still makes a note. A bare scan would only seem to."""
    from cm_core.formats.readers.ocr import pixels

    try:
        image.load()
    except OSError as error:
        raise BadInput(f"This image file is damaged or cut short ({reason(error)}).") from error
    if is_described or ocr.is_available():
        return
    if pixels.share_of_written_rows(pixels.in_gray(image)) >= pixels.SHARE_OF_ONE_LINE:
        raise BadInput(ocr.NEEDED_FOR_A_SCAN)


def _frames(image: "Image") -> Iterator["Image"]:
    """The further frames of other formats are an animation or a preview."""
    from PIL import ImageSequence

    yield from ImageSequence.Iterator(image) if image.format == "TIFF" else [image]


def _facts(image: "Image") -> dict[str, str]:
    exif = image.getexif()
    facts = {"Image": f"{image.format}, {image.width} × {image.height} pixels"}
    for label, tag in _EXIF_TAGS.items():
        if tag in exif:
            facts[label] = _one_line(exif[tag], "utf-16-le" if tag in _WINDOWS_TAGS else "utf-8")
    for key, value in image.info.items():
        if str(key).lower() in _INFO_KEYS:
            facts[str(key).title()] = _one_line(value)
    facts |= _xmp_facts(_one_line(image.info.get("xmp", "")))
    facts["Taken"] = day_of(exif.get_ifd(_EXIF_DETAILS).get(_EXIF_TAKEN), exif.get(_EXIF_CHANGED))
    return facts


def _xmp_facts(xmp: str) -> dict[str, str]:
    facts = {}
    for label, element in _XMP_ELEMENTS.items():
        if match := re.search(rf"<dc:{element}>(.*?)</dc:{element}>", xmp):
            items = re.findall(r">([^<>]*[^<>\s])\s*</rdf:li", match[1])
            facts[label] = html.unescape(", ".join(items))
    return facts


def _one_line(value: object, codec: str = "utf-8") -> str:
    if isinstance(value, bytes):
        value = value.decode(codec, "replace")
    return " ".join(str(value).replace("\0", " ").split())
