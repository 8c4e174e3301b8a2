"""Finds the JSON in what a language model wrote."""

import json
import re
from itertools import islice
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
# At how many opening braces an object is looked for.
_MAX_ATTEMPTS = 200
_THOUGHT_START = re.compile(r"\s*(<(think|thinking|thought)>|\[THINK\])")
_THOUGHT_END = re.compile(r"</(think|thinking|thought)>|\[/THINK\]")


def after_thought(reply: str) -> str:
    """What follows a model's thought. That is nothing if the thought never ends, since a draft in it is no answer."""
    if reply.lstrip().startswith(("{", "```")):
        # An answer may quote the tags.
        return reply
    # The start may be missing, because some servers put it into the prompt.
    if end := _THOUGHT_END.search(reply):
        return reply[end.end() :]
    return "" if _THOUGHT_START.match(reply) else reply


def object_in(reply: str, key: str) -> dict[str, Any] | None:
    """The first object with this key, also in a code block, after prose or thinking, or with a trailing comma."""
    text = after_thought(reply)
    without_trailing_commas = re.sub(r",(\s*[}\]])", r"\1", text)
    for candidate in (text, without_trailing_commas):
        for brace in islice(re.finditer(r"\{", candidate), _MAX_ATTEMPTS):
            try:
                parsed, _ = _DECODER.raw_decode(candidate, brace.start())
            except (ValueError, RecursionError):
                continue
            if key in parsed:
                return dict(parsed)
    return None


def number(value: Any, least: float, most: float) -> float | None:
    """The value as a number, also if it was written as text. None if it is no number within the range."""
    if isinstance(value, bool):
        return None
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if least <= parsed <= most else None


def positions(value: Any, count: int) -> tuple[list[int], int]:
    """Reads the numbers by which a model cites some of `count` passages, such as 1 or "[2]".

    Returns the positions of those that exist, counted from 0, and how many do not exist.
    """
    if value is None:
        return [], 0
    citations = value if isinstance(value, list) else [value]
    position_by_number = {str(position + 1): position for position in range(count)}
    numbers = [str(citation).strip("[] ") for citation in citations]
    cited = [position_by_number[number] for number in numbers if number in position_by_number]
    return list(dict.fromkeys(cited)), len(numbers) - len(cited)


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in what should be a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]
