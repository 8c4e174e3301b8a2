"""Finds the times of day in a text in lower case: "14 Uhr", "2:30pm", "halb neun", "at six"."""

import re
from dataclasses import dataclass
from datetime import time

from cm_core.text.thoughts.number_words import CARDINALS, any_of

_HOUR = rf"(?P<hour>\d\d?|{any_of(CARDINALS)})"
_MINUTE = r"(?P<minute>[0-5]\d)"
_HALF_OF_DAY = r"(?P<half>[ap])\.?m\b\.?"
# The German "am" before a day is no English morning.
_NO_GERMAN_AM = r"(?! am (?:\d\d?\.|\w+tag\b|mittwoch|abend|wochenende))"
_UNTIL = r"(?: ?(?:-|–|bis|to|and|und) ?\d\d?(?:[:.]\d\d)?)"
_NO_QUANTITY = (
    r"(?![.,:/]?\d|\.? ?(?:%|€|\$|°)|\.\s*\w| (?:euros?|dollars?|percent|prozent|grad|degrees|kg|km|cm|mm|gb|min\w*"
    r"|days?|weeks?|months?|hours?|tage?n?|wochen?|monate?n?|stunden?|people|leute|\w+ (?:street|road))\b)"
)
# Each form's sign, without which it is not even compiled, its pattern, and the minutes that it adds to its hour.
# The first that matches a part of the text takes it.
_FORMS = (
    ("viertel|quarter", rf"(?:dreiviertel|viertel vor|quarter to) {_HOUR}\b", -15),
    ("viertel|quarter", rf"(?:viertel nach|quarter past) {_HOUR}\b", 15),
    ("halb", rf"halb {_HOUR}\b", -30),
    ("half", rf"(?:half past|at half) {_HOUR}\b(?: ?{_HALF_OF_DAY})?", 30),
    ("thirty", rf"at {_HOUR}[ -]thirty\b", 30),
    (r"[ap]\.?m\b", rf"{_HOUR}(?:[:.]{_MINUTE})?(?P<until>{_UNTIL})?{_NO_GERMAN_AM} ?{_HALF_OF_DAY}", 0),
    ("uhr", rf"{_HOUR}(?:[:.]{_MINUTE})?{_UNTIL}? ?(?P<exact>uhr)\b(?: (?P<late_minute>[0-5]\d)\b(?!\.\d))?", 0),
    (":", rf"{_HOUR}:{_MINUTE}(?!\d){_UNTIL}?", 0),
    (r"\.\d", rf"(?:at|um|gegen|ab|around) {_HOUR}\.{_MINUTE}(?!\.?\d)", 0),
    ("clock|ish", rf"{_HOUR} ?(?:o'?clock|ish)\b", 0),
    ("between|zwischen|from|von", rf"(?:between|zwischen|from|von) {_HOUR}{_UNTIL}\b{_NO_QUANTITY}", 0),
    (r"\b(?:at|um|gegen)|@", rf"(?<!look )(?:at|um|gegen|@) ?{_HOUR}(?:h\b|\b{_NO_QUANTITY})", 0),
)
# Right after a day, a number alone is a time too.
_AFTER_DAY = re.compile(
    rf",? (?P<hour>\d\d?)(?:\.{_MINUTE}\b(?!\.\d)|h(?P<late_minute>[0-5]\d)?\b"
    rf"|(?=$|[,;!]| (?:with|mit|bei|in|im)\b))"
)
_NAMED = re.compile(r"\b(?:(?P<noon>noon|midday)|midnight|mitternacht)\b")
_MORNING = re.compile(r"\b(?:morning|morgens|früh|frühstück|breakfast|nachts)\b|vormittag|[gh]morgen\b|heute morgen")
_LATE = re.compile(
    r"\b(?:tonight|evening|night|afternoon|dinner|drinks|party|concert|konzert|kino|cinema)\b|abend|nachmittag|theat"
)
# With no other sign, an hour up to this one is in the afternoon. Trains and shifts are written more exactly.
_LAST_LOOSE_AFTERNOON_HOUR = 6
_LAST_EXACT_AFTERNOON_HOUR = 4


@dataclass(frozen=True)
class TimeMention:
    start: int
    end: int
    time: time


def mentions(text: str, ends_of_days: list[int]) -> list[TimeMention]:
    """The times in the order of the text. The days in it must have been blanked out, and end at these offsets."""
    found: list[TimeMention] = []

    def add(match: re.Match[str], clock: time | None) -> None:
        is_taken = any(other.start < match.end() and match.start() < other.end for other in found)
        if clock is not None and not is_taken:
            found.append(TimeMention(match.start(), match.end(), clock))

    for sign, pattern, minutes in _FORMS:
        if re.search(sign, text):
            for match in re.finditer(rf"(?<![\w:.,/]){pattern}", text):
                add(match, _time_of(match, minutes))
    for end in ends_of_days:
        if after_day := _AFTER_DAY.match(text, end):
            add(after_day, _time_of(after_day, 0))
    for match in _NAMED.finditer(text):
        add(match, time(12) if match["noon"] else time(23, 59))
    return sorted(found, key=lambda mention: mention.start)


def _time_of(match: re.Match[str], added_minutes: int) -> time | None:
    parts = match.groupdict()
    hour = CARDINALS.get(parts["hour"]) or int(parts["hour"])
    if hour > 24:
        return None
    minute = int(parts.get("minute") or parts.get("late_minute") or 0)
    if hour <= 12:
        hour = _hour_of_day(hour, parts, match.string)
    return time(*divmod((60 * hour + minute + added_minutes) % (24 * 60), 60))


def _hour_of_day(hour: int, parts: dict[str, str], text: str) -> int:
    """Decides between morning and afternoon."""
    if half := parts.get("half"):
        last_hour = re.search(r"\d+", parts.get("until") or "")
        # In "11-1pm", only the end is in the afternoon.
        starts_before_noon = last_hour and hour % 12 > int(last_hour[0]) % 12
        return hour % 12 + (12 if half == "p" and not starts_before_noon else 0)
    if hour == 12 or parts["hour"].startswith("0") or _MORNING.search(text):
        return hour
    is_exact = parts.get("minute") or parts.get("exact")
    last_afternoon_hour = _LAST_EXACT_AFTERNOON_HOUR if is_exact else _LAST_LOOSE_AFTERNOON_HOUR
    return hour + 12 if hour <= last_afternoon_hour or _LATE.search(text) else hour
