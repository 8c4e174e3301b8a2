"""Tells a note's prose from its code, and finds its sections."""

import re
from collections import Counter
from collections.abc import Iterator

_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_MIN_FENCE_LENGTH = 3
_DEEPEST_HEADING = 6


def lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced block of code."""
    open_fence = ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        yield line, bool(open_fence or fence)
        if not fence:
            continue
        if not open_fence:
            open_fence = fence[1]
        elif fence[1].startswith(open_fence) and not line[fence.end() :].strip():
            open_fence = ""


def prose_only(text: str, *, keep_spans: bool = False) -> str:
    """The text without code, in which `#include` is no tag and `[[ -f x ]]` no link."""
    prose = "\n".join("" if is_code else line for line, is_code in lines(text))
    return prose if keep_spans else _CODE_SPAN.sub("`", prose)


def fenced(code: str, language: str = "") -> str:
    """The code in a fence that nothing inside can close."""
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(_MIN_FENCE_LENGTH, longest_run + 1)
    label = language if language.isalnum() else ""
    return f"{fence}{label}\n{code}\n{fence}"


def sections(text: str) -> list[tuple[str, str]]:
    """The heading and the text of each section. What comes before the first has the heading "".

    The text is cut at the highest level of heading that occurs twice.
    """
    with_headings = list(_lines_with_headings(text))
    level_counts = Counter(len(heading[1]) for _, heading in with_headings if heading)
    repeated_levels = [level for level, count in level_counts.items() if count > 1]
    cut_level = min(repeated_levels) if repeated_levels else max(level_counts, default=0)

    section_lines: list[str] = []
    parts = [("", section_lines)]
    for line, heading in with_headings:
        if heading:
            level = len(heading[1])
            # A higher heading before the first section is the document's title.
            if level == cut_level or (level < cut_level and len(parts) > 1):
                section_lines = []
                parts.append((heading[2].strip(" #*_"), section_lines))
        section_lines.append(line)
    return [(title, "\n".join(part_lines).strip("\n")) for title, part_lines in parts]


def demoted(text: str, levels: int) -> str:
    """The text with its headings moved down by this many levels. A fence that was left open is closed."""
    result = []
    for line, heading in _lines_with_headings(text):
        if heading:
            level = min(len(heading[1]) + levels, _DEEPEST_HEADING)
            line = f"{'#' * level} {heading[2]}"
        result.append(line)
    if _ends_in_code(text):
        fences = [fence[1] for fence in map(_FENCE.match, result) if fence]
        result.append(max(fences, key=len))
    return "\n".join(result)


def _lines_with_headings(text: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each line, and if it is a heading, the match with its hashes and its title."""
    for line, is_code in lines(text):
        yield line, None if is_code else _HEADING.match(line)


def _ends_in_code(text: str) -> bool:
    """Whether one more line after the text would be code."""
    _, is_code = list(lines(text + "\n"))[-1]
    return is_code
