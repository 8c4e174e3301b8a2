"""What a note is called: its default title and type, its tags and its file name."""

import re
import unicodedata
from collections.abc import Iterable

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import TYPE_OF_PLAIN_TEXT, TYPES
from cm_core.text.markdown.structure import prose_only
from cm_core.text.privacy.private_spans import without_private

_TITLE_LENGTH = 70
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def first_heading(text: str, deepest: int) -> str | None:
    """None if the first one is deeper than this."""
    found = re.search(r"^ {0,3}(#{1,6})[ \t]+(\S.*)$", prose_only(text, keep_spans=True), re.MULTILINE)
    return re.sub(r" #+$", "", found[2].strip()) if found and len(found[1]) <= deepest else None


def default_title(text: str) -> str:
    """The first sentence of the first line that says something."""
    text = without_private(text[:5000])
    lines = (line for line in text.splitlines() if re.search(r"\w", line) and not line.startswith("```"))
    line = " ".join(re.sub(r"^\s*(#{1,6} |[-*>] (\[.\] )?)", "", next(lines, text)).split())
    title = re.split(r"(?<=[^\W\d]{3}[.!?]) (?=[A-ZÄÖÜ])", line, maxsplit=1)[0].removesuffix(".")
    return shorten(title, _TITLE_LENGTH) or "Untitled"


def shorten(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    gap = last_gap(text, length)
    return text[: gap if gap >= length // 2 else length - 1].rstrip(",;: ") + "…"


def last_gap(text: str, before: int) -> int:
    """The last space before this position, or -1. Not one in a phone number: half a number would not be masked."""
    gap = text.rfind(" ", 0, before)
    while gap > max(before - 30, 0) and re.fullmatch(r"[\d)/–-] [\d(/–-]", text[gap - 1 : gap + 2]):
        gap = text.rfind(" ", 0, gap)
    return gap


def natural(title: str) -> str:
    """For sorting, so that page 2 comes before page 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), title.lower())


def default_type(text: str) -> str:
    opening = text[:400].strip().lower()
    return next((kind.name for kind in TYPES.values() if kind.cue and re.search(kind.cue, opening)), TYPE_OF_PLAIN_TEXT)


def normal_tag(tag: str) -> str:
    """The tag as Obsidian can hold it: `Rolle: System` becomes `rolle/system`."""
    tag = unicodedata.normalize("NFC", tag).strip().lstrip("#").lower()
    # C, C++ and C# must not fall together.
    tag = re.sub(r"(?<=\w)#", "sharp", tag.replace("++", "pp"))
    tag = re.sub(r"\s*[:/][\s:/]*", "/", tag)
    return re.sub(r"[\s!-,.;-@\[-^`{-~\x00-\x1f]+", "-", tag).strip("-/")


def normal_tags(tags: str | Iterable[str]) -> list[str]:
    """Takes a list, or one string with commas."""
    typed = re.split(r"[,;]|\s(?=#)", tags) if isinstance(tags, str) else (part for t in tags for part in t.split(","))
    return list(dict.fromkeys(filter(None, map(normal_tag, typed))))


def body_tags(text: str) -> list[str]:
    if "#" not in text:
        return []
    found = re.findall(r"(?<!\S)#([\w/-]+)", prose_only(text))
    return normal_tags(tag for tag in found if not tag.isdigit())


def file_name(note_id: str, title: str) -> str:
    return "-".join(filter(None, (note_id, _slug(without_private(title))))) + ".md"


def plain_words(text: str) -> str:
    """ASCII only, which every file system stores in the same way. May be empty."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFC", text).lower().translate(UMLAUTS))
    return " ".join(re.findall(r"[a-z0-9]+", plain.encode("ascii", "ignore").decode()))


def _slug(title: str) -> str:
    return shorten(plain_words(title), 48).removesuffix("…").replace(" ", "-")


def near_miss(what: str, name: str, known: Iterable[str]) -> list[Notice]:
    """A warning if a name of the caller's own looks like a typo."""
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), [each for each in known if each[0] == name[0].lower()], 1, 0.75)
    return [Notice(Code.LOOKS_LIKE_TYPO, name=name, what=what, meant=meant) for meant in close]
