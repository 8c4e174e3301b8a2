"""Recognises the lines of a command's output that are a file's contents, which must never be stored.

Tracebacks and compilers quote the source, and a command that fails may have printed a file or a diff before.
"""

import re

# A line number in the margin, as compilers, `cat -n` and `grep -n` print it, or a line of a diff.
_IN_MARGIN = re.compile(
    r"\s*>?\s*\d+\s*(?:[|│\t→]|[+~-] |:(?!\d))|\s*\|(?! \w+(?:Error|Exception): )"
    r"|[\w./-]+\.\w+[:-]\d+[:-](?:[^\d ]|  )|[+-](?!-)|[+-]{3} (?!FAIL)|@@ |LINE \d+:"
)
_CODE = re.compile(
    r"[\s>]*(?:(?:def|class|import|from|return|raise|throw|if|elif|else|for|while|with|try|except|catch|const|let|var"
    r"|function|func|fn|pub|public|private|export|await|echo|print|printf)[ (:]"
    # A comment, a string or a tag. Docker numbers its steps with "#".
    r"|#(?![\d#])|//|/\*|\* |[\"'].*(?:[\"'],?|[,;{\[])$|</?[a-z]+[ >]"
    # An assignment or a call.
    r"|[\w.\[\]\"']+(?:: [\w\[\], |.]+)? ?(?:[:+]?=)(?!=)|[\w.!]+\(.*[(),;{]$)"
    # A field of an object.
    r"|\s+\w+: ['\"\[{].*['\",\]{\[]$|.*\) ?\{$"
)
# It stands below a quoted line, and points at the place in it.
_POINTER = re.compile(r"\s*[\^~][\^~ ]*$")
# A step of Python's traceback. The source follows it, and is indented further.
_BEFORE_SOURCE = re.compile(r'\s*File "|\S+:\d+: in \S+$')


def without_source(lines: list[str]) -> list[str]:
    """Returns the lines, with an empty one in the place of each that comes from a file."""
    kept = []
    frame_indent: int | None = None
    for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
        indent = len(line) - len(line.lstrip())
        if _BEFORE_SOURCE.match(line):
            frame_indent = indent
            kept.append(line)
        elif frame_indent is not None and indent > frame_indent:
            kept.append("")
        else:
            frame_indent = None
            is_source = _POINTER.match(next_line) or _POINTER.match(line) or _IN_MARGIN.match(line) or _CODE.match(line)
            kept.append("" if is_source else line)
    return kept
