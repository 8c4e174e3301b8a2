"""Turns a result into what the adapters send as JSON."""

from dataclasses import is_dataclass
from typing import Any

from cm_core.model.notice import Notice, Wording, worded


def as_json(result: Any, *, with_codes: bool = False) -> Any:
    """A result as plain lists and dictionaries. A field such as `from_` loses the underscore that Python needs.

    `with_codes` puts `warning_codes` beside each list of `warnings`.
    """
    if is_dataclass(result):
        fields = {name.removesuffix("_"): as_json(value, with_codes=with_codes) for name, value in vars(result).items()}
        if with_codes and "warnings" in fields:
            fields["warning_codes"] = warning_codes(result)
        return fields
    if isinstance(result, list):
        return [as_json(item, with_codes=with_codes) for item in result]
    return result


def as_reply(result: Any, wording: Wording) -> Any:
    """What `--json` and REST send: the result in the adapter's words, with the code of each warning."""
    return reworded(as_json(result, with_codes=True), wording)


def warning_codes(result: Any) -> list[str]:
    return [warning.code.json_name for warning in result.warnings]


def reworded(data: Any, wording: Wording) -> Any:
    """The same JSON, with every notice in it put into the adapter's words."""
    if isinstance(data, dict):
        return {name: reworded(value, wording) for name, value in data.items()}
    if isinstance(data, list):
        return [reworded(item, wording) for item in data]
    if isinstance(data, Notice):
        return worded(data, wording)
    return data
