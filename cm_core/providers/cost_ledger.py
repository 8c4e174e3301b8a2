"""What each call to a provider was for, and what it cost. Once per home, and never the text."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

from cm_core.config.home import Home
from cm_core.config.settings import Role

# For a million tokens in and out. These are list prices in dollars, counted as euros.
_PRICES = {"claude-haiku-4-5": (1.0, 5.0), "gpt-5.4-mini": (0.75, 4.5), "text-embedding-3-small": (0.02, 0.0)}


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


def cost(role: Role, input_tokens: int, output_tokens: int) -> float | None:
    listed = next((prices for name, prices in _PRICES.items() if role.model.startswith(name)), None)
    if role.input_price is None and role.output_price is None and listed is None:
        return None if input_tokens or role.name == "transcriber" else 0.0
    given = (role.input_price, role.output_price)
    prices = [usual if own is None else own for own, usual in zip(given, listed or (0, 0), strict=True)]
    return round((prices[0] * input_tokens + prices[1] * output_tokens) / 1e6, 8)


def append(home: Home, call: Call | None) -> None:
    """With None, it only makes sure that it could."""
    (file := _file(home, this_month())).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(file, "ab", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(json.dumps(vars(call)).encode() + b"\n" if call else b"")


def read(home: Home, month: str) -> Iterator[Call]:
    with suppress(FileNotFoundError), _file(home, month).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):
                stored = json.loads(line[max(line.rfind(b'{"at"'), 0) :])
                if (
                    isinstance(stored["at"], str)
                    and stored["input_tokens"] + stored["output_tokens"] + (stored["cost"] or 0) >= 0
                ):
                    yield Call(**{each.name: stored[each.name] for each in fields(Call)})


def spent(home: Home) -> float:
    return sum(call.cost or 0 for call in read(home, this_month()))


def _file(home: Home, month: str) -> Path:
    return home.path / ".costs" / f"{month}.jsonl"
