"""What a reader makes of a document."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from cm_core.formats.readers.content.blocks import Kind

# As ISO, PDF and EXIF write a day.
_DAY = re.compile(r"(?:D:)?(\d{4})[-:]?(\d\d)[-:]?(\d\d)")
# Programs write an earlier year, such as 1970 or 1980, for "unknown".
_FIRST_REAL_YEAR = 1981


@dataclass(frozen=True)
class Part:
    """A page, a slide or a sheet, or with no `place`, all of a document's text."""

    text: str
    # The number of the page or slide, or the name of the sheet.
    place: str = ""
    title: str = ""


@dataclass(frozen=True)
class Parsed:
    """A document as Markdown, with what it says about itself."""

    parts: list[Part]
    # What its parts are: "page", "slide" or "sheet".
    unit: str = ""
    title: str = ""
    day: str = ""
    description: str = ""
    # A Markdown file's header.
    header: dict[str, Any] = field(default_factory=dict)
    # How many pictures, charts and so on are marked in the text as left out, by their kind.
    left_out: dict[str, int] = field(default_factory=dict)
    # A sentence for each other thing that could not be read, or may have been misread.
    gaps: list[str] = field(default_factory=list)

    @property
    def has_pictures(self) -> bool:
        return not self.left_out.keys().isdisjoint([Kind.PICTURE, Kind.SCANNED_PAGE])

    @property
    def text(self) -> str:
        return "\n\n".join(self.heading(part) + part.text for part in self.parts)

    def heading(self, part: Part) -> str:
        """What stands above this part in the whole text. A single part needs no heading."""
        if not self.unit or len(self.parts) <= 1:
            return ""
        if self.unit == "sheet":
            return f"## {part.place}\n\n"
        return f"## {self.unit.title()} {part.place}\n\n"


def day_of(*candidates: object) -> str:
    """The first of these values that states a real day, as YYYY-MM-DD, or ""."""
    for candidate in candidates:
        match = _DAY.match(str(candidate).strip())
        if not match:
            continue
        try:
            day = date(int(match[1]), int(match[2]), int(match[3]))
        except ValueError:
            continue
        if day.year >= _FIRST_REAL_YEAR:
            return day.isoformat()
    return ""


def latest_day(times: Iterable[str]) -> str:
    """Of the times that a document states, the latest counts: the first is often that of its template."""
    return day_of(*sorted(times, reverse=True))
