"""A number as a spreadsheet shows it: 12.5%, 90.00 CHF, 37:30. Dates are as in ISO 8601, which has one reading."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache, partial

GENERAL = "General"

# The formats that a file names only by their number. Those of dates differ from country to country.
_DATE = "yyyy-mm-dd"
_BUILT_IN = {
    **dict.fromkeys([14, 15, 16, *range(27, 32), *range(34, 37), *range(50, 59), *range(71, 74), 81], _DATE),
    **dict.fromkeys([1, 59], "0"),
    **dict.fromkeys([2, 60], "0.00"),
    **dict.fromkeys([3, 61], "#,##0"),
    **dict.fromkeys([4, 62], "#,##0.00"),
    **dict.fromkeys([5, 6], "$#,##0;($#,##0)"),
    **dict.fromkeys([7, 8], "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys([9, 67], "0%"),
    **dict.fromkeys([10, 68], "0.00%"),
    11: "0.00E+00",
    **dict.fromkeys([12, 69], "# ?/?"),
    **dict.fromkeys([13, 70], "# ??/??"),
    **dict.fromkeys([17, 74], "yyyy-mm"),
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    **dict.fromkeys([20, 32, 75], "h:mm"),
    **dict.fromkeys([21, 33, 76], "h:mm:ss"),
    **dict.fromkeys([22, 77], f"{_DATE} hh:mm"),
    **dict.fromkeys([37, 38], "#,##0;(#,##0)"),
    **dict.fromkeys([39, 40], "#,##0.00;(#,##0.00)"),
    41: '#,##0;(#,##0);"-"',
    42: '$#,##0;$(#,##0);$"-"',
    43: '#,##0.00;(#,##0.00);"-"',
    44: '$#,##0.00;$(#,##0.00);$"-"',
    **dict.fromkeys([45, 78], "mm:ss"),
    **dict.fromkeys([46, 79], "[h]:mm:ss"),
    **dict.fromkeys([47, 80], "mm:ss.0"),
    48: "##0.0E+0",
}

# What is no code for a part of a date: literal text, padding, a colour, a condition, a currency, and an exponent.
_NOT_A_DATE_CODE = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm|a/p|e[+-]')
_QUOTED_WORD = re.compile(r"[A-Za-z]{3}")
_DAY_OF_MONTH = re.compile(r"(?<!d)dd?(?!d)")
_MINUTES = re.compile(r"h\W*m+|m+\W*s")

_CONDITION = re.compile(r"\[[<>=]")
_ONLY_NEGATIVE = re.compile(r"\[(?:<0\]|<?=?-)")
_SAMPLE = 987654.0
_SAMPLE_AS_AMOUNT = re.compile(r"(?P<before>\D*)987(?P<grouping>,?)654(?P<decimals>\.0+|)(?P<after>\D*)")
_CHECKS = (1.0, 1.23456789, 123456789012.0)

_SECONDS_A_DAY = 86_400
# Excel counts a 29 February 1900, which there was not, so its days are right only from this one on.
_FIRST_OF_MARCH_1900 = 61
_START_1900 = datetime(1899, 12, 30)
_START_1904 = datetime(1904, 1, 1)
# From here on, a whole number is written with an exponent.
_MAX_PLAIN_INTEGER = 1e18
# Excel allows no more.
_MAX_CODE_LENGTH = 255


def built_in(format_id: int) -> str:
    return _BUILT_IN.get(format_id, GENERAL)


def shown(value: float, code: str, *, is_1904: bool = False) -> str:
    """The value in a format such as "0.0%". What the format cannot show is written as a plain number."""
    try:
        return _formatter(code, is_1904)(value)
    except (ArithmeticError, ValueError, LookupError):
        return general(value)


def shown_text(text: str, code: str) -> str:
    """A format can put words around a text, or hide it."""
    if code in (GENERAL, "@") or len(code) > _MAX_CODE_LENGTH:
        return text
    import xlfmt

    return str(xlfmt.format_value(text, code))


def general(value: float) -> str:
    """All 15 digits. How many of them a sheet shows depends only on the width of the column."""
    if abs(value) < _MAX_PLAIN_INTEGER and value == int(value):
        return str(int(value))
    return f"{value:.15g}"


@lru_cache(maxsize=1000)
def _formatter(code: str, is_1904: bool) -> Callable[[float], str]:
    if code.lower() in ("", "general", "@") or len(code) > _MAX_CODE_LENGTH:
        return general
    parts = _NOT_A_DATE_CODE.sub("", code.lower()).partition(";")[0]
    if iso_pattern := _iso_pattern(code, parts):
        formatter = partial(_as_iso, iso_pattern, is_1904)
    elif "h" in parts or "s" in parts or "[m" in parts:
        formatter = partial(_as_time, code, is_1904, "s" in parts)
    else:
        formatter = partial(_as_number, code, is_1904)
    # A column often repeats its values.
    return lru_cache(maxsize=4096)(formatter)


def _iso_pattern(code: str, parts: str) -> str:
    """For `strftime`. It is "" if the format has no date, only one part of it such as the weekday, or words."""
    has_words = any(_QUOTED_WORD.search(quoted) for quoted in code.split('"')[1::2])
    has_month = "m" in _MINUTES.sub("", parts)
    if has_words or not has_month or "[" in parts or "s.0" in parts:
        return ""
    if not _DAY_OF_MONTH.search(parts):
        return "%Y-%m" if "y" in parts else ""
    if "s" in parts:
        return "%Y-%m-%d %H:%M:%S"
    return "%Y-%m-%d %H:%M" if "h" in parts else "%Y-%m-%d"


def _as_iso(pattern: str, is_1904: bool, days: float) -> str:
    if days < 1 and not is_1904:
        # There is no such day. It is mostly a formula that points to an empty cell.
        return general(days)
    if days < _FIRST_OF_MARCH_1900 - 1 and not is_1904:
        days += 1
    start = _START_1904 if is_1904 else _START_1900
    return (start + timedelta(seconds=round(days * _SECONDS_A_DAY))).strftime(pattern)


def _as_time(code: str, is_1904: bool, has_seconds: bool, days: float) -> str:
    length = abs(days)
    if not has_seconds:
        # A clock shows 8:29 until it is 8:30, but xlfmt would round to the nearest minute or hour.
        seconds = round(length * _SECONDS_A_DAY)
        step = 60 if "m" in _NOT_A_DATE_CODE.sub("", code.lower()) else 3600
        length = (seconds - seconds % step) / _SECONDS_A_DAY
    sign = "-" if days < 0 else ""
    return sign + _by_code(code, is_1904, length)


@dataclass(frozen=True)
class _Amount:
    """The commonest kind of format: a fixed number of decimals, with text around them."""

    before: str
    grouping: str
    step: Decimal
    after: str

    def shown(self, value: float) -> str:
        rounded = Decimal(f"{abs(value):.15g}").quantize(self.step, ROUND_HALF_UP)
        return f"{self.before}{rounded:{self.grouping}f}{self.after}"


def _as_number(code: str, is_1904: bool, value: float) -> str:
    # xlfmt parses the format anew for each value, which would be most of the time that a large sheet takes.
    if abs(value) >= 1 and (amount := _amount(code, 1 if value > 0 else -1)):
        return amount.shown(value)
    text = _by_code(code, is_1904, value)
    return f"-{text}" if value < 0 and _lacks_its_sign(text, code) else text


def _lacks_its_sign(text: str, code: str) -> bool:
    """Under a condition such as [<1], xlfmt drops the minus. That is right only where no positive number meets it."""
    if not _CONDITION.search(code) or _ONLY_NEGATIVE.search(code):
        return False
    return bool(re.search("[1-9]", text)) and not re.search("[-(]", text)


@lru_cache(maxsize=1000)
def _amount(code: str, sign: int) -> _Amount | None:
    """Learns the format from what xlfmt makes of one number, and checks that on others."""
    match = _SAMPLE_AS_AMOUNT.fullmatch(_by_code(code, False, sign * _SAMPLE))
    if not match or _CONDITION.search(code):
        return None
    amount = _Amount(match["before"], match["grouping"], Decimal(f"1{match['decimals']}"), match["after"])
    is_alike = all(amount.shown(value) == _by_code(code, False, sign * value) for value in _CHECKS)
    return amount if is_alike else None


def _by_code(code: str, is_1904: bool, value: float) -> str:
    import xlfmt

    if not math.isfinite(value):
        return general(value)
    # A sheet calculates with 15 digits, so that 1.005 is not taken for 1.00499999999999989.
    padded = xlfmt.format_value(float(f"{value:.15g}"), code, date1904=is_1904)
    return " ".join(padded.split())
