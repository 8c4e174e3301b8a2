"""Tells a note's prose from its code, and finds its sections."""

import re
from collections import Counter
from collections.abc import Iterator

_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_SPAN = re.compile(r"`[^`\n]+`")


def lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced block of code."""
    fence = ""
    for line in text.split("\n"):
        found = _FENCE.match(line)
        yield line, bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not line[found.end() :].strip():
            fence = ""


def prose_only(text: str, *, keep_spans: bool = False) -> str:
    """The text without code, in which `#include` is no tag and `[[ -f x ]]` no link."""
    prose = "\n".join("" if is_code else line for line, is_code in lines(text))
    return prose if keep_spans else _SPAN.sub("`", prose)


def fenced(code: str, language: str = "") -> str:
    """In a fence that nothing inside can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language if language.isalnum() else ''}\n{code}\n{fence}"


def sections(text: str) -> list[tuple[str, str]]:
    """Cut at the highest level of heading that occurs twice. What comes before the first has the heading ""."""
    marked = [(line, None if is_code else _HEADING.match(line)) for line, is_code in lines(text)]
    levels = Counter(len(found[1]) for _, found in marked if found)
    cut = min((level for level, count in levels.items() if count > 1), default=max(levels, default=0))
    parts: list[tuple[str, list[str]]] = [("", [])]
    for line, found in marked:
        # A single heading above them all is the document's title.
        if found and (len(found[1]) == cut or (len(found[1]) < cut and len(parts) > 1)):
            parts.append((found[2].strip(" #*_"), []))
        parts[-1][1].append(line)
    return [(heading, "\n".join(own).strip("\n")) for heading, own in parts]


def demoted(text: str, levels: int) -> str:
    """For a place below a heading of this level. A fence that was left open is closed."""
    moved = [
        f"{'#' * min(len(found[1]) + levels, 6)} {found[2]}"
        if not is_code and (found := _HEADING.match(line))
        else line
        for line, is_code in lines(text)
    ]
    fences = (found[1] for line in moved if (found := _FENCE.match(line)))
    return "\n".join([*moved, max(fences, key=len)] if [*lines(text + "\n")][-1][1] else moved)
