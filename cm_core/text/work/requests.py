"""Finds the request in a prompt that comes from a template, as those of scripts and of issue forms do."""

import re
import zlib

from cm_core.text import word_overlap

_OPENING_TAG = re.compile(r"^<([a-z][\w-]*)>[ \t\r]*$", re.MULTILINE)
_MOST_TAGS = 20
_LEAST_CHARACTERS_IN_TAGS = 60
# These can stand alone on a line of HTML, which a report may quote.
_HTML_TAGS = frozenset(word_overlap.sequence("html head body div details summary table tbody thead tr td ul ol pre p"))
_LEAST_WORDS_IN_LINE = 5
_MOST_LINES = 200


def subject_of(prompt: str) -> str:
    """The longest text that is set off by tags on lines of their own, such as <issue>, or else the whole prompt."""
    blocks = []
    for opening in list(_OPENING_TAG.finditer(prompt))[:_MOST_TAGS]:
        is_in_code = prompt.count("```", 0, opening.start()) % 2 == 1
        end = prompt.find(f"\n</{opening[1]}>", opening.end())
        if end > 0 and not is_in_code and opening[1] not in _HTML_TAGS:
            blocks.append(prompt[opening.end() : end].strip())
    longest = max(blocks, key=len, default="")
    is_data = longest.startswith("<")
    return longest if len(longest) >= _LEAST_CHARACTERS_IN_TAGS and not is_data else prompt


def line_marks(prompt: str) -> dict[str, str]:
    """A short hash for each longer line, by that line. With them one can count how many prompts have the same."""
    lines = [line for line in prompt.splitlines() if len(line.split()) >= _LEAST_WORDS_IN_LINE]
    return {line: f"line:{zlib.crc32(line.strip().encode()):x}" for line in lines[:_MOST_LINES]}
