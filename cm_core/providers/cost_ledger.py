"""Records what each call to a provider was for and what it cost, but never its text.

A home has one file for each month, with a line of JSON for each call.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cm_core.config.home import Home
from cm_core.config.settings import Role


class _Prices(NamedTuple):
    """Euros for a million tokens."""

    input: float
    output: float


# By the start of a model's name. These are list prices in dollars, counted as euros.
_LIST_PRICES = {
    "claude-haiku-4-5": _Prices(input=1.0, output=5.0),
    "gpt-5.4-mini": _Prices(input=0.75, output=4.5),
    "text-embedding-3-small": _Prices(input=0.02, output=0.0),
}
_TOKENS_PER_PRICE = 1_000_000
# Likewise, for a minute of speech.
_LIST_MINUTE_PRICES = {"gpt-transcribe": 0.0045}
# Embedding one word costs less than a millionth of a euro.
_DECIMALS = 8


@dataclass(frozen=True, kw_only=True)
class Call:
    """`cost` is None where the model's price is not known."""

    at: str
    workspace: str
    purpose: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    failure: str | None


def this_month() -> str:
    return f"{datetime.now():%Y-%m}"


def cost(
    role: Role, input_tokens: int, output_tokens: int, reported: float | None = None, seconds: float | None = None
) -> float | None:
    """What a call cost in euros, or None if that is not known. The role's own prices count before a reported cost."""
    if reported is not None and role.input_price is None and role.output_price is None:
        return round(reported, _DECIMALS)
    if role.name == "transcriber" and not input_tokens:
        return _cost_of_speech(role, seconds)
    prices = _prices(role)
    if prices is None:
        # A call that used no tokens was free.
        return None if input_tokens else 0.0
    return round((prices.input * input_tokens + prices.output * output_tokens) / _TOKENS_PER_PRICE, _DECIMALS)


def append(home: Home, call: Call) -> None:
    _write(home, json.dumps(vars(call)).encode() + b"\n")


def check_writable(home: Home) -> None:
    """Raises OSError if a call could not be recorded."""
    _write(home, b"")


def read(home: Home, month: str) -> Iterator[Call]:
    """The calls of a month such as "2026-03". Damaged lines are skipped."""
    with suppress(FileNotFoundError), _file(home, month).open("rb") as lines:
        for line in lines:
            if call := _parse(line):
                yield call


def spent(home: Home) -> float:
    """What this month's calls have cost, as far as their prices are known."""
    return sum(call.cost or 0 for call in read(home, this_month()))


def _file(home: Home, month: str) -> Path:
    return home.path / ".costs" / f"{month}.jsonl"


def _cost_of_speech(role: Role, seconds: float | None) -> float | None:
    """For a call that is not billed by its tokens. A server of one's own often reports no duration either."""
    price = role.minute_price
    if price == 0 or (price is None and _prices(role) == _Prices(input=0, output=0)):
        return 0.0
    if price is None:
        price = next((listed for name, listed in _LIST_MINUTE_PRICES.items() if role.model.startswith(name)), None)
    if price is None or seconds is None:
        return None
    return round(price * seconds / 60, _DECIMALS)


def _prices(role: Role) -> _Prices | None:
    """The role's own prices, and the model's list prices where it sets none."""
    listed = next((prices for name, prices in _LIST_PRICES.items() if role.model.startswith(name)), None)
    if role.input_price is None and role.output_price is None:
        return listed
    defaults = listed or _Prices(input=0, output=0)
    return _Prices(
        input=defaults.input if role.input_price is None else role.input_price,
        output=defaults.output if role.output_price is None else role.output_price,
    )


def _write(home: Home, data: bytes) -> None:
    file = _file(home, this_month())
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # One unbuffered write, so that the lines of several processes do not mix.
    with open(file, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(data)


def _parse(line: bytes) -> Call | None:
    # A write that was cut short leaves a fragment before the next call, on the same line.
    start = max(line.rfind(b'{"at"'), 0)
    try:
        stored = json.loads(line[start:])
        call = Call(**{field.name: stored[field.name] for field in fields(Call)})
        # This raises TypeError unless all three are numbers.
        total = call.input_tokens + call.output_tokens + (call.cost or 0)
    except (ValueError, TypeError, KeyError):
        return None
    return call if isinstance(call.at, str) and total >= 0 else None
