"""What an image says about itself. Its pixels are not read, and neither is where it was taken."""

import html
import io
import re

from cm_core.formats.readers.parsed import Parsed, Part, day_of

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
_XMP_ELEMENTS = {"Title": "title", "Description": "description", "Author": "creator", "Keywords": "subject"}


def read(data: bytes, name: str) -> Parsed:
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        exif = image.getexif()
        facts = {"Image": f"{image.format}, {image.width} × {image.height} pixels"}
        for label, tag in _EXIF_TAGS.items():
            if tag in exif:
                facts[label] = _one_line(exif[tag], "utf-16-le" if tag in _WINDOWS_TAGS else "utf-8")
        for key, value in image.info.items():
            if str(key).lower() in _INFO_KEYS:
                facts[str(key).title()] = _one_line(value)
        facts |= _xmp_facts(_one_line(image.info.get("xmp", "")))
        day = day_of(exif.get_ifd(_EXIF_DETAILS).get(_EXIF_TAKEN), exif.get(_EXIF_CHANGED))
    facts["Taken"] = day
    lines = [f"- {label}: {value}" for label, value in facts.items() if value]
    return Parsed([Part("\n".join(lines))], title=facts.get("Title") or name, day=day)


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
