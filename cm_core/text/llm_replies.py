"""Finds the JSON in what a language model wrote."""

import json
import math
import re
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_ATTEMPTS = 200


def object_in(reply: str, key: str) -> dict[str, Any] | None:
    """The first object with this key, also in a code block, after prose or thinking, or with a trailing comma."""
    text = reply.rpartition("</think>")[2]
    for candidate in (text, re.sub(r",(\s*[}\]])", r"\1", text)):
        for start in [*re.finditer(r"\{", candidate)][:_ATTEMPTS]:
            try:
                found = _DECODER.raw_decode(candidate, start.start())[0]
            except (ValueError, RecursionError):
                continue
            if key in found:
                return dict(found)
    return None


def number(value: Any, least: float, most: float) -> float | None:
    """None unless it is one, or a text that is one, within the range."""
    try:
        found = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if least <= found <= most else None


def positions(value: Any, count: int) -> tuple[list[int], int]:
    """Those of a list of passage numbers that exist, counted from 0, and how many do not."""
    typed = [str(each).strip("[] ") for each in (value if isinstance(value, list) else [value] * (value is not None))]
    known = {str(position + 1): position for position in range(count)}
    return list(dict.fromkeys(known[each] for each in typed if each in known)), sum(each not in known for each in typed)


def objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
