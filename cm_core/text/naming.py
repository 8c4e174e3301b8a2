"""What a note is called: its default title and type, its tags and its file name."""

import re
import unicodedata
from collections.abc import Iterable

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import TYPE_OF_PLAIN_TEXT, TYPES
from cm_core.text.markdown import marked_spans, shown
from cm_core.text.markdown.structure import prose_only, unescaped
from cm_core.text.privacy.private_spans import without_private

UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})

_MAX_TITLE_LENGTH = 70
_MAX_SLUG_LENGTH = 48
# How much of a text's start decides its title, its type, and its opening line.
_TITLE_SAMPLE_LENGTH = 5000
_TYPE_SAMPLE_LENGTH = 400
_OPENING_SAMPLE_LENGTH = 2000
_MAX_PHONE_NUMBER_LENGTH = 30
# Numbers in titles are padded to this many digits for sorting.
_SORTED_DIGITS = 9
# How similar a name must be to a known one to look like a typo, from 0 to 1.
_TYPO_SIMILARITY = 0.75

_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(\S.*)$", re.MULTILINE)
# What starts a heading, an item or a quotation. The box of a task stays, since it says whether that is done.
_LINE_MARKUP = re.compile(r"^\s*(#{1,6} |[-*>] )")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) (?=[A-ZÄÖÜ])")
_GAP_IN_NUMBER = re.compile(r"[\d)/–-] [\d(/–-]")


def first_heading(text: str, deepest: int) -> str | None:
    """The text of the first heading, or None if there is none or its level is deeper than this."""
    match = _HEADING.search(prose_only(shown.of(text), keep_spans=True))
    if not match or len(match[1]) > deepest:
        return None
    return unescaped(re.sub(r" #+$", "", match[2].strip()))


def default_title(text: str) -> str:
    """The first sentence of the first line that says something."""
    opening = marked_spans.part(shown.of(without_private(text)), 0, _TITLE_SAMPLE_LENGTH)
    line = _first_line_with_words(marked_spans.line_by_line(opening))
    line = " ".join(_LINE_MARKUP.sub("", line).split())
    sentence = _SENTENCE_END.split(line, maxsplit=1)[0].removesuffix(".")
    return shorten(marked_spans.part(line, 0, len(sentence)), _MAX_TITLE_LENGTH) or "Untitled"


def _first_line_with_words(text: str) -> str:
    """If there is no such line, the whole text."""
    for line in text.splitlines():
        if re.search(r"\w", line) and not line.startswith("```"):
            return line
    return text


def shorten(text: str, length: int) -> str:
    """The text in at most this many characters. It is cut between words, unless that would lose half of them."""
    if len(text) <= length:
        return text
    gap = last_gap(text, length)
    end = gap if gap >= length // 2 else length - 1
    shortened = marked_spans.part(text, 0, len(text[:end].rstrip(",;: ")), "…")
    excess = len(shortened) - length
    # The marks that close struck text need room too.
    return shorten(text, length - excess) if 0 < excess < length else shortened


def without_cut(title: str) -> str:
    """A title without what a cut has added to it: an ellipsis, and the mark that ends struck text."""
    return title.removesuffix("~~").removesuffix("…")


def one_line(text: str) -> str:
    return " ".join(text.split())


def opening_line(text: str, length: int) -> str:
    """The start of a text on one line, in at most this many characters. Of a long text, only the start is read."""
    return shorten(one_line(marked_spans.part(text, 0, _OPENING_SAMPLE_LENGTH)), length)


def first_few(names: list[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        listed += f" and {len(names) - most} more"
    return listed


def last_gap(text: str, before: int) -> int:
    """The last space before this position, or -1. Not one in a phone number: half a number would not be masked."""
    earliest = max(before - _MAX_PHONE_NUMBER_LENGTH, 0)
    gap = text.rfind(" ", 0, before)
    while gap > earliest and _GAP_IN_NUMBER.fullmatch(text[gap - 1 : gap + 2]):
        gap = text.rfind(" ", 0, gap)
    return gap


def natural(title: str) -> str:
    """A key for sorting by which page 2 comes before page 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(_SORTED_DIGITS), title.lower())


def default_type(text: str) -> str:
    """The first type whose cue is in the text's start."""
    opening = text[:_TYPE_SAMPLE_LENGTH].strip().lower()
    for note_type in TYPES.values():
        if note_type.cue and re.search(note_type.cue, opening):
            return note_type.name
    return TYPE_OF_PLAIN_TEXT


def normal_tag(tag: str) -> str:
    """The tag as Obsidian can hold it: `Rolle: System` becomes `rolle/system`."""
    tag = unicodedata.normalize("NFC", tag).strip().lstrip("#").lower()
    # C, C++ and C# must not fall together.
    tag = re.sub(r"(?<=\w)#", "sharp", tag.replace("++", "pp"))
    tag = re.sub(r"\s*[:/][\s:/]*", "/", tag)
    # Spaces, control characters and all of ASCII's punctuation but "-", "/" and "_" become a dash.
    return re.sub(r"[\s!-,.;-@\[-^`{-~\x00-\x1f]+", "-", tag).strip("-/")


def normal_tags(tags: str | Iterable[str]) -> list[str]:
    """Distinct tags in their normal form, from a list or from one string with commas."""
    if isinstance(tags, str):
        typed = re.split(r"[,;]|\s(?=#)", tags)
    else:
        typed = []
        for tag in tags:
            typed += tag.split(",")
    normal = [normal_tag(tag) for tag in typed]
    return list(dict.fromkeys(tag for tag in normal if tag))


def body_tags(text: str) -> list[str]:
    """The #tags in a note's prose. A number, as in #12, is none. Nor is a spreadsheet's error, as in #N/A."""
    if "#" not in text:
        return []
    tags = re.findall(r"(?<!\S)#(?!N/A\b|(?:REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC)!|NAME\?)([\w/-]+)", prose_only(text))
    return normal_tags(tag for tag in tags if not tag.isdigit())


def file_name(note_id: str, title: str) -> str:
    parts = [note_id, _slug(without_private(title))]
    return "-".join(part for part in parts if part) + ".md"


def plain_words(text: str) -> str:
    """The text's words in lower-case ASCII, which every file system stores in the same way. May be empty."""
    spelled_out = unicodedata.normalize("NFC", text).lower().translate(UMLAUTS)
    unaccented = unicodedata.normalize("NFKD", spelled_out).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z0-9]+", unaccented))


def _slug(title: str) -> str:
    return shorten(plain_words(title), _MAX_SLUG_LENGTH).removesuffix("…").replace(" ", "-")


def near_miss(what: str, name: str, known: Iterable[str]) -> list[Notice]:
    """A warning if a name of the caller's own looks like a typo."""
    from difflib import get_close_matches

    same_initial = [candidate for candidate in known if candidate[0] == name[0].lower()]
    close = get_close_matches(name.lower(), same_initial, n=1, cutoff=_TYPO_SIMILARITY)
    return [Notice(Code.LOOKS_LIKE_TYPO, name=name, what=what, meant=meant) for meant in close]
