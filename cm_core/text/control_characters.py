"""Keeps control characters out of what is printed or exported, where they would steer a terminal."""

import json
import re

# All but the tab and the line feed.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# JSON allows these as they are. Some readers of JSON Lines take the last two for the end of a line.
_LEFT_BY_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def spelled_out(text: str) -> str:
    """The text with each control character written as an escape."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def json_text(value: object, indent: str | None = None) -> str:
    """The value as JSON in which every control character is escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _LEFT_BY_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
