"""Recognises a number that was worked out from the sources: in another unit, rounded, or as a sum or a difference."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from cm_core.text.fidelity import numbers

# By the start of a unit's name: what it measures, and how much of that it is.
_UNITS = {
    r"s$|se[ck]": ("time", 1),
    r"min": ("time", 60),
    r"h$|hours?$|std$|stunden?$": ("time", 3600),
    r"days?$|tage?n?$": ("time", 86_400),
    r"weeks?$|wochen?$": ("time", 604_800),
    r"months?$|monate?n?$": ("months", 1),
    r"years?$|jahre?n?$": ("months", 12),
    r"g$|gram": ("weight", 1),
    r"kg$|kilos?$|kilogram": ("weight", 1000),
    r"mm$|millimet": ("length", 1),
    r"cm$|[cz]entimet": ("length", 10),
    r"met(?:er|re)": ("length", 1000),
    r"km$|kilomet": ("length", 1_000_000),
    r"mb$|megabyte": ("size", 1),
    r"gb$|gigabyte": ("size", 1000),
    r"tb$|terabyte": ("size", 1_000_000),
}
_ROUGHLY = re.compile(
    r"(?i)\b(?:about|around|roughly|approx\w*|nearly|almost|some|just|over|under|more than|less than|close to"
    r"|etwa|rund|ca|circa|ungefähr|knapp|fast|gut|über|unter|mehr als|weniger als)\W{1,3}$"
)
_CHANGE = re.compile(
    r"(?i)\b(?:by|more|less|fewer|extra|total|altogether|together|combined|sav\w+|\w{3,}er than"
    r"|faster|longer|later|earlier"
    r"|um|mehr|weniger|insgesamt|zusammen|spar\w+|\w{3,}er als|schneller|länger|später|früher)\b"
)
_TIME_OF_DAY = re.compile(r"\b(\d\d?)(?::(\d\d)|(?= uhr))", re.IGNORECASE)
_ROUNDING = Decimal("0.08")
# Among more numbers than this, nearly any is the sum or the difference of two.
_MOST_COMBINED = 12


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    value: Decimal
    # With its unit, if that can be converted.
    written: str
    measure: tuple[str, Decimal] | None


def in_text(text: str) -> list[Amount]:
    amounts = []
    for start, end, value in numbers.quantities(text):
        measure = None
        if following := re.match(r"[ -]?([^\W\d]+)", text[end : end + 20]):
            for pattern, (quantity, size) in _UNITS.items():
                if re.match(pattern, following[1].lower()):
                    measure = (quantity, value * size)
                    end += following.end()
                    break
        amounts.append(Amount(start, end, value, text[start:end], measure))
    return amounts


class WorkedOut:
    """What can be worked out from the amounts of some sources."""

    def __init__(self, sources: str) -> None:
        self._amounts = in_text(sources)
        self._known = numbers.all_values(sources)
        minutes = [60 * int(hour) + int(minute or 0) for hour, minute in _TIME_OF_DAY.findall(sources)]
        self._durations = {("time", 60 * abs(first - second)) for first, second in _pairs(minutes)}
        values = [amount.value for amount in self._amounts]
        self._combined = {result for a, b in _pairs(values) for result in (a + b, abs(a - b))}

    def as_in_sources(self, claim: str, several: str) -> str:
        """The claim with each such amount as the sources have it, or with `several` for a sum or difference."""
        for amount in reversed(in_text(claim)):
            if numbers.unknown(amount.written, self._known, in_any_words=True):
                replacement = self._restated(amount, claim, several)
                claim = claim[: amount.start] + replacement + claim[amount.end :]
        return claim

    def _restated(self, amount: Amount, claim: str, several: str) -> str:
        is_rough = bool(_ROUGHLY.search(claim[: amount.start]))
        for original in self._amounts:
            if amount.measure and amount.measure == original.measure:
                return original.written
            if is_rough and abs(amount.value - original.value) <= _ROUNDING * original.value:
                return original.written
        is_combined = amount.value in self._combined and bool(_CHANGE.search(claim))
        if is_combined or amount.measure in self._durations:
            unit = amount.written.rpartition(" ")[2] if amount.measure else ""
            return f"{several} {unit}".strip()
        return amount.written


def _pairs(values: list[Decimal] | list[int]) -> list[tuple[Decimal, Decimal]]:
    distinct = {Decimal(value) for value in values}
    return list(combinations(distinct, 2)) if len(distinct) <= _MOST_COMBINED else []
