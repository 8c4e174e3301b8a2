"""Tells a note's prose from its code, and finds its sections."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

# A fence may stand in a list or in a quotation.
_FENCE = re.compile(r"(?P<lead>(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+)(?P<marks>`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)]|\[\^[^\]]*\]:)\s")
_CODE_SPAN_OR_ESCAPE = re.compile(r"\\[!-/:-@\[-`{-~]|(?<!`)(`{1,3}+)(?!`)[^\n]+?(?<!`)\1(?!`)")
# What stands for a character of code. It is neither a space, nor a letter, nor markup.
_MASK = "\x1a"
_CODE_INDENT = 4
_MIN_FENCE_LENGTH = 3
_DEEPEST_HEADING = 6


def lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced block of code."""
    opening = None
    for line in text.split("\n"):
        if opening and ">" in opening["lead"] and not line.lstrip().startswith(">"):
            # The quotation has ended, and its code with it.
            opening = None
        fence = _FENCE.match(line)
        yield line, bool(opening or fence)
        if fence and not opening:
            opening = fence
        elif fence and opening and _closes(fence, opening):
            opening = None


def _closes(fence: re.Match[str], opening: re.Match[str]) -> bool:
    is_alone = not fence.string[fence.end() :].strip() and not fence["lead"].strip(" \t>")
    is_in_same_quotation = fence["lead"].count(">") == opening["lead"].count(">")
    extra_indent = len(fence["lead"].expandtabs(_CODE_INDENT)) - len(opening["lead"].expandtabs(_CODE_INDENT))
    is_long_enough = fence["marks"].startswith(opening["marks"])
    return is_alone and is_in_same_quotation and is_long_enough and extra_indent < _CODE_INDENT


def prose_only(text: str, *, keep_spans: bool = False) -> str:
    """The text without code, in which `#include` is no tag and `[[ -f x ]]` no link."""
    prose = "\n".join("" if is_code else line for line, is_code in _lines_with_indented_code(text))
    return prose if keep_spans else _CODE_SPAN_OR_ESCAPE.sub(lambda match: "`" if match[1] else match[0], prose)


def code_masked(text: str) -> str:
    """The text with its code and its escaped characters blotted out. Everything keeps its position."""
    prose = "\n".join(_MASK * len(line) if is_code else line for line, is_code in _lines_with_indented_code(text))
    return _CODE_SPAN_OR_ESCAPE.sub(lambda match: _MASK * len(match[0]), prose)


def sub_in_prose(pattern: re.Pattern[str], replace: Callable[[str], str], text: str) -> str:
    """Replaces the matches that neither begin nor end in code."""
    pieces = []
    position = 0
    for match in pattern.finditer(code_masked(text)):
        pieces += [text[position : match.start()], replace(text[match.start() : match.end()])]
        position = match.end()
    return "".join([*pieces, text[position:]])


def unescaped(line: str) -> str:
    """The line without the backslashes of its escapes. That of `~` stays, or the text would seem struck out."""
    return _CODE_SPAN_OR_ESCAPE.sub(lambda match: match[0] if match[1] or match[0] == "\\~" else match[0][1], line)


def _lines_with_indented_code(text: str) -> Iterator[tuple[str, bool]]:
    """Like `lines`. An indented line is code too, unless it continues a paragraph or belongs to a list."""
    is_in_list = False
    may_be_code = True
    for line, is_fenced in lines(text):
        if not line.strip():
            may_be_code = True
            yield line, is_fenced
            continue
        is_indented = line.startswith(("\t", " " * _CODE_INDENT))
        if _ITEM.match(line) and not is_fenced:
            is_in_list = True
        elif may_be_code and not line[0].isspace():
            is_in_list = False
        may_be_code = may_be_code and is_indented and not is_in_list
        yield line, is_fenced or may_be_code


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
        fences = [fence["marks"] for fence in map(_FENCE.match, result) if fence]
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
