"""The ways to name a day in German and English, each with the day that it means. The text is in lower case."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import IntEnum

from cm_core.text.dates import MONTHS
from cm_core.text.thoughts import counting
from cm_core.text.thoughts.counting import Standpoint
from cm_core.text.thoughts.number_words import CARDINALS, ORDINALS, any_of


class Precision(IntEnum):
    HOLIDAY = 0
    PERIOD = 1
    WEEKDAY = 2
    DAY = 3


# It returns a datetime where the words give the time too. It raises ValueError if they name no day after all.
Resolver = Callable[[re.Match[str], Standpoint], date]


@dataclass(frozen=True)
class Form:
    pattern: str
    # A short pattern that is in every text which has the form. Compiling all the long ones would slow a save down.
    sign: str
    precision: Precision
    resolve: Resolver

    def matches(self, text: str) -> list[re.Match[str]]:
        return list(re.finditer(self.pattern, text)) if re.search(self.sign, text) else []


# The first that matches a part of the text takes it.
FORMS: list[Form] = []


def _numbered(*spellings: str) -> dict[str, int]:
    return {word: number for number, words in enumerate(spellings) for word in words.split()}


_WEEKDAYS = _numbered(
    "monday montag",
    "tuesday tues tue dienstag",
    "wednesday weds wed wensday mittwoch",
    "thursday thurs thur thu donnerstag",
    "friday fri freitag",
    "saturday samstag sonnabend",
    "sunday sonntag",
)
# These are ordinary words too.
_SHORT_WEEKDAYS = _numbered("mon mo", "di", "mi", "do", "fr", "sat sa", "sun so")
_DAYS_AHEAD = {
    **dict.fromkeys(["day before yesterday", "vorgestern"], -2),
    **dict.fromkeys(["yesterday", "last night", "gestern"], -1),
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening", "heute", "nachher"], 0),
    "heut": 0,
    **dict.fromkeys(["tomorrow", "tomorow", "tommorow", "tommorrow", "tmrw", "tmr", "morgen"], 1),
    **dict.fromkeys(["day after tomorrow", "übermorgen", "uebermorgen"], 2),
}
_COUNTS = {
    **CARDINALS,
    **dict.fromkeys(["a", "an", "einem", "einer", "eines", "ein", "eine", "nem", "ner"], 1),
    **dict.fromkeys(["a couple of", "a couple"], 2),
    **dict.fromkeys(["a few", "ein paar"], 3),
}
_HOLIDAYS = {
    **dict.fromkeys(["christmas eve", "heiligabend", "weihnachten"], (12, 24)),
    **dict.fromkeys(["christmas day", "christmas", "xmas"], (12, 25)),
    **dict.fromkeys(["new year's eve", "new years eve", "silvester"], (12, 31)),
    **dict.fromkeys(["new year's day", "neujahr"], (1, 1)),
    **dict.fromkeys(["valentine's day", "valentinstag"], (2, 14)),
    "halloween": (10, 31),
    "nikolaus": (12, 6),
}
_DAYS_AFTER_EASTER = {
    **dict.fromkeys(["good friday", "karfreitag"], -2),
    **dict.fromkeys(["easter", "easter sunday", "ostern", "ostersonntag"], 0),
    **dict.fromkeys(["easter monday", "ostermontag"], 1),
    "himmelfahrt": 39,
    "pfingsten": 49,
    "pfingstmontag": 50,
}
_FRIDAY = 4
_SATURDAY = 5

_WEEKDAY = rf"(?P<weekday>{any_of(_WEEKDAYS)})(?:s|(?=morgen|früh|(?:vor|nach)?mittag|abend|nacht)\w+)?"
_MONTH = rf"(?P<month>{any_of(MONTHS)})"
_ORDINAL = rf"(?P<day>\d\d?(?:st|nd|rd|th|\.|ten)?|{any_of(ORDINALS)})"
_RANGE_END = r"(?: ?(?:-|–|to|bis|bis zum|and|und|/) ?\d\d?(?:st|nd|rd|th|\.)?)?"
_YEAR = r"(?:\.?,? (?P<year>(?:19|20)\d\d))?"
_COUNT = rf"(?P<count>\d{{1,3}}|{any_of(_COUNTS)})"
_UNIT = r"(?P<unit>day|tag|week|wk|woche|fortnight|month|monat|year|jahr)(?:s|n|en|e|es)?"
_WHICH = (
    r"(?P<which>this|coming|next|last|(?:diese|kommende|übernächste|nächste|naechste|letzte|vorige|vergangene)[mnrs]?)"
)
_PART = r"(?P<part>end|ende|late|beginning|start|early|anfang|middle|mid|mitte)(?: of)?(?: the| des| der)?[ -]"
_NTH = r"(?P<nth>first|second|third|fourth|last|(?:erste|zweite|dritte|vierte|letzte)[nrs]?)"
_MONTH_SIGN = rf"(?<![a-z])(?:{'|'.join(sorted({name[:3] for name in MONTHS}))})"
_WEEK_SIGN = "week|woche"
_UNIT_SIGN = " (?:day|tag|week|wk|woche|fortnight|mon[at]|year|jahr)"
_BEFORE_DAY = re.compile(r"\b(?:am|bis|ab|zum|den|vom|dem|on|by|due|until|next|this|spätestens|frist|deadline):? $")
_WEEKDAY_BEFORE = re.compile(rf"\b(?:{any_of(_WEEKDAYS | _SHORT_WEEKDAYS)})\.?,? $")
_NUMBERED_THING = re.compile(
    r"(?:\b(?:version|v|release|to|python|node|ios|kapitel|kap\.|abschnitt|punkt|chapter|section|nr\.|raum|room|um|at)"
    r"|§) ?$"
)
_UPGRADE = re.compile(r"upgrad|updat|aktualisier|migr|\bbump|install")


def _form(pattern: str, precision: Precision = Precision.DAY, *, sign: str = "") -> Callable[[Resolver], Resolver]:
    def register(resolve: Resolver) -> Resolver:
        FORMS.append(Form(rf"(?<![\w/])(?<!\d[.:,])(?:{pattern})(?!\w)", sign, precision, resolve))
        return resolve

    return register


# Days of the calendar.


@_form(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:t(?P<hour>\d\d):(?P<minute>\d\d)(?::\d\d)?)?", sign=r"\d-\d")
def _iso(match: re.Match[str], _: Standpoint) -> date:
    year, month, day = int(match["year"]), int(match["month"]), int(match["day"])
    if match["hour"]:
        return datetime(year, month, day, int(match["hour"]), int(match["minute"]))
    return date(year, month, day)


@_form(
    rf"{_NTH} (?:{_WEEKDAY}|(?P<weekend>weekend|wochenende)) (?:of|in|im|des) (?:{_MONTH}|the month|monats?)",
    sign="first|second|third|fourth|last|erste|zweite|dritte|vierte|letzte",
)
def _nth_weekday(match: re.Match[str], standpoint: Standpoint) -> date:
    weekday = _SATURDAY if match["weekend"] else _WEEKDAYS[match["weekday"]]
    nth = ORDINALS.get(match["nth"].removesuffix("s"), 0)

    def in_month(first: date) -> date:
        days = [week[weekday] for week in calendar.Calendar().monthdayscalendar(first.year, first.month)]
        return first.replace(day=[day for day in days if day][nth - 1])

    if match["month"]:
        return counting.nearest(
            standpoint, lambda years: in_month(counting.in_year(standpoint, years, MONTHS[match["month"]], 1))
        )
    return counting.nearest(
        standpoint, lambda months: in_month(counting.months_later(standpoint.today.replace(day=1), months))
    )


@_form(rf"{_MONTH}\.? (?:the )?{_ORDINAL}(?![:.]\d| ?(?:[ap]m|uhr)\b){_RANGE_END}{_YEAR}", sign=_MONTH_SIGN)
@_form(rf"(?:the )?{_ORDINAL}{_RANGE_END}(?: of)? ?(?!may (?:be|have|not)\b){_MONTH}{_YEAR}", sign=_MONTH_SIGN)
def _with_month_name(match: re.Match[str], standpoint: Standpoint) -> date:
    return counting.day_of_year(standpoint, _day_number(match["day"]), MONTHS[match["month"]], match["year"])


@_form(
    r"(?P<day>\d\d?)\.(?: ?(?:-|–|bis) ?\d\d?\.)?(?: (?=\d\d?\.(?!\d\d\b)))?"
    r"(?P<month>\d\d?)(?:\.(?P<year>(?:19|20)?\d\d)?)?"
    r"(?!\.?\d| ?(?:uhr|[ap]m(?! \w)|h)\b)",
    sign=r"\d\.",
)
def _with_dots(match: re.Match[str], standpoint: Standpoint) -> date:
    """Versions, sections, prices and times look the same, so the shortest form needs a word such as "am"."""
    before = _before(match)
    is_announced = _BEFORE_DAY.search(before)
    has_long_year = len(match["year"] or "") == 4
    if not is_announced and not has_long_year:
        is_whole = match["year"] or match[0].endswith(".")
        if not is_whole or _NUMBERED_THING.search(before) or _UPGRADE.search(match.string):
            raise ValueError
    return counting.day_of_year(standpoint, int(match["day"]), int(match["month"]), match["year"])


@_form(r"(?P<first>\d\d?)/(?P<second>\d\d?)(?:/(?P<year>(?:20)?\d\d))?(?!/)", sign=r"\d/")
def _with_slashes(match: re.Match[str], standpoint: Standpoint) -> date:
    """Where either number could be the month, no day is better than a wrong one."""
    month, day = sorted([int(match["first"]), int(match["second"])])
    before = _before(match)
    is_announced = match["year"] or _BEFORE_DAY.search(before) or _WEEKDAY_BEFORE.search(before)
    if month < day <= 12 or match[0] == "24/7" or (standpoint.is_task and not is_announced):
        raise ValueError
    return counting.day_of_year(standpoint, day, month, match["year"])


@_form(
    r"(?:(?<=\bthe )|(?<=\bam )|(?<=\bzum )|(?<=\bdem )|(?<=\bden )|(?<=\bbis ))"
    rf"(?P<day>\d\d?(?:st|nd|rd|th|\.)|{any_of(ORDINALS)})(?: (?:of )?(?:the |des )?{_WHICH}? ?(?:month|monats))?"
    r"(?= *$|[,.;!?)]| (?:at|um|ab|from|von|gegen|in|im|is|ist|and|und|for|für|with|mit|bei|beim|not|nicht|to|\d+)\b"
    r"|(?P<goes_on> ))",
    sign=r"(?:the|am|zum|dem|den|bis) (?:\d|twenty|thirty|\w+(?:st|nd|rd|th|te[nr]?)\b)",
)
def _day_of_month(match: re.Match[str], standpoint: Standpoint) -> date:
    counts_things = re.match(
        r" (?:floor|stock|etage|\w*tag|day|time|mal|kapitel|chapter|versuch|attempt|platz|place|edition|draft"
        r"|advent)\b",
        match.string[match.end() :],
    )
    is_in_digits = match["day"][0].isdigit()
    is_announced = re.search(
        r"\b(?:am|zum|bis|vor dem|für den|auf den|(?:on|by|before|until|for|due) the) $", _before(match)
    )
    if counts_things or (match["goes_on"] and not (is_in_digits and is_announced)):
        raise ValueError
    if not is_in_digits and not is_announced:
        raise ValueError
    day = _day_number(match["day"])
    first = standpoint.today.replace(day=1)
    if match["which"]:
        return counting.months_later(first, _steps(match["which"])).replace(day=day)
    return counting.nearest(standpoint, lambda months: counting.months_later(first, months).replace(day=day))


@_form("|".join(sorted([*_HOLIDAYS, *_DAYS_AFTER_EASTER], key=len, reverse=True)), Precision.HOLIDAY)
def _holiday(match: re.Match[str], standpoint: Standpoint) -> date:
    name = match[0]
    if name in _HOLIDAYS:
        return counting.nearest(standpoint, lambda years: counting.in_year(standpoint, years, *_HOLIDAYS[name]))
    return counting.nearest(
        standpoint, lambda years: counting.easter(standpoint.today.year + years) + timedelta(_DAYS_AFTER_EASTER[name])
    )


# Days that are counted from today.


@_form(rf"{_COUNT} (?:weeks?) (?:from|on) (?:{_WEEKDAY}|(?P<word>today|tomorrow|now))", sign=_WEEK_SIGN)
@_form(rf"(?:{_WEEKDAY}|(?P<word>heute|morgen|today|tomorrow)) in {_COUNT} (?:wochen?|weeks?)", sign=_WEEK_SIGN)
def _weeks_from(match: re.Match[str], standpoint: Standpoint) -> date:
    if match["weekday"]:
        days = (_WEEKDAYS[match["weekday"]] - standpoint.today.weekday()) % 7
    else:
        days = _DAYS_AHEAD.get(match["word"], 0)
    return standpoint.today + timedelta(days=days, weeks=_count(match))


@_form(rf"(?:{_WEEKDAY},? (?:of |in der )?){_WHICH} (?:week|woche)", sign=_WEEK_SIGN)
@_form(
    rf"{_WHICH} (?:week|woche),? (?:on |am )?(?:{_WEEKDAY}|(?P<short>{any_of(_SHORT_WEEKDAYS)})(?=\.| \d|$))",
    sign=_WEEK_SIGN,
)
def _weekday_of_week(match: re.Match[str], standpoint: Standpoint) -> date:
    weekday = _WEEKDAYS[match["weekday"]] if match["weekday"] else _SHORT_WEEKDAYS[match["short"]]
    return counting.monday(standpoint, _steps(match["which"])) + timedelta(weekday)


@_form(
    rf"in (?:{_COUNT}|(?P<half>half an|einer halben)) ?(?P<unit>hours?|stunden?|std|h|minutes?|minuten|mins?)",
    sign=r"hour|stunde|std|min|[\d ]h\b",
)
def _hours_ahead(match: re.Match[str], standpoint: Standpoint) -> date:
    count = 0.5 if match["half"] else _count(match)
    return standpoint.now + timedelta(minutes=count if match["unit"].startswith("min") else 60 * count)


@_form(
    rf"(?:in|within|binnen) {_COUNT} (?:(?:working|business) days?|(?:werk|arbeits)tage?n?)",
    sign="work|business|werk|arbeit",
)
def _working_days_ahead(match: re.Match[str], standpoint: Standpoint) -> date:
    day = standpoint.today
    for _ in range(_count(match)):
        day += timedelta(1)
        if day.weekday() > _FRIDAY:
            day = counting.coming(day, 0)
    return day


@_form(r"in (?:half a year|einem halben jahr)", sign="hal[fb]")
def _half_a_year_ahead(_: re.Match[str], standpoint: Standpoint) -> date:
    return counting.months_later(standpoint.today, 6)


@_form(rf"{_COUNT} {_UNIT} from (?:now|today)", sign=_UNIT_SIGN)
@_form(
    rf"(?:in|within|innerhalb|innerhalb von|binnen) (?:about |etwa |ca\.? |the next |den nächsten )?{_COUNT} {_UNIT}",
    sign=_UNIT_SIGN,
)
def _ahead(match: re.Match[str], standpoint: Standpoint) -> date:
    return counting.moved(standpoint.today, match["unit"], _count(match))


@_form(rf"{_COUNT} {_UNIT} ago", sign="ago|vor ")
@_form(rf"vor {_COUNT} {_UNIT}", sign="ago|vor ")
def _ago(match: re.Match[str], standpoint: Standpoint) -> date:
    return counting.moved(standpoint.today, match["unit"], -_count(match))


@_form(rf"(?P<word>{any_of(_DAYS_AHEAD)})(?: morgen|früh|abend|(?:vor|nach)?mittag)?")
def _named_day(match: re.Match[str], standpoint: Standpoint) -> date:
    is_morning = re.search(rf"\b(?:jeden|guten|am|den|der|einen|diesen|nächsten|{any_of(_WEEKDAYS)}) $", _before(match))
    if match["word"] == "morgen" and is_morning:
        raise ValueError
    return standpoint.today + timedelta(_DAYS_AHEAD[match["word"]])


@_form(rf"(?:{_WHICH} )?{_WEEKDAY}(?P<after_next> after next)?", Precision.WEEKDAY)
def _weekday(match: re.Match[str], standpoint: Standpoint) -> date:
    """Next Friday is the first Friday after today."""
    weekday = _WEEKDAYS[match["weekday"]]
    steps = 2 if match["after_next"] else _steps(match["which"] or "this")
    if steps > 0:
        return counting.coming(standpoint.today + timedelta(1), weekday) + timedelta(weeks=steps - 1)
    if steps < 0 or standpoint.looks_back:
        return counting.coming(standpoint.today - timedelta(weeks=1), weekday)
    return counting.coming(standpoint.today, weekday)


@_form(rf"(?P<short>{any_of(_SHORT_WEEKDAYS)})\.?", Precision.WEEKDAY)
def _short_weekday(match: re.Match[str], standpoint: Standpoint) -> date:
    after = match.string[match.end() :]
    has_time = re.match(r",? (?:um |at |ab )?\d\d?(?:[:.]\d\d| ?(?:uhr|h|[ap]m)\b|$)", after)
    follows_time = not after and re.search(r"(?:\d ?[ap]m|uhr|\d:\d\d),? $", _before(match))
    is_announced = re.search(r"\b(?:am|bis|on|by|this|next|until) $", _before(match))
    if not (has_time or follows_time or (is_announced and (match["short"] not in ("so", "do") or not after))):
        raise ValueError
    return counting.coming(standpoint.today, _SHORT_WEEKDAYS[match["short"]])


# Weeks, months and years.


@_form(r"eod|cob|end of (?:the )?day|feierabend(?<=bis feierabend)", Precision.PERIOD, sign="eod|cob|day|feier")
def _end_of_day(_: re.Match[str], standpoint: Standpoint) -> date:
    return standpoint.today


@_form(
    rf"(?:{_PART}|(?<=\bin )|(?<=\bim )|(?<=\bby )|(?<=\bbis ))q(?P<quarter>[1-4]){_YEAR}",
    Precision.PERIOD,
    sign=r"q\d",
)
def _quarter(match: re.Match[str], standpoint: Standpoint) -> date:
    last_month = 3 * int(match["quarter"])
    inside = counting.day_of_year(standpoint, 30, last_month, match["year"])
    return counting.within(*counting.period(inside, "quarter", 0), match["part"], standpoint)


@_form(
    rf"(?:{_WHICH}|am|the|zum|übers|ans) (?:weekend|wochenende)(?P<after_next> after next)?",
    Precision.PERIOD,
    sign=_WEEK_SIGN,
)
def _weekend(match: re.Match[str], standpoint: Standpoint) -> date:
    steps = 2 if match["after_next"] else _steps(match["which"] or ("last" if standpoint.looks_back else "this"))
    if steps > 0 and standpoint.today.weekday() < _FRIDAY and match["which"] != "next":
        steps -= 1
    saturday = counting.monday(standpoint, steps) + timedelta(_SATURDAY)
    return max(saturday, standpoint.today) if steps == 0 else saturday


@_form(r"(?:kw|cw|kalenderwoche|calendar week) ?(?P<week>\d\d?)", Precision.PERIOD, sign="kw|cw|[ck]alend")
def _calendar_week(match: re.Match[str], standpoint: Standpoint) -> date:
    year = standpoint.today.isocalendar().year
    friday = counting.nearest(
        standpoint, lambda years: date.fromisocalendar(year + years, int(match["week"]), _FRIDAY + 1)
    )
    return counting.within(friday - timedelta(_FRIDAY), friday, None, standpoint)


@_form(
    rf"(?:{_PART})?(?:{_WHICH} )?(?:week|woche)(?P<after_next> after next)?|(?P<eow>eow)",
    Precision.PERIOD,
    sign="week|woche|eow",
)
def _week(match: re.Match[str], standpoint: Standpoint) -> date:
    if not any(match.groups()):
        raise ValueError
    steps = 2 if match["after_next"] else _steps(match["which"] or "this")
    monday = counting.monday(standpoint, steps)
    is_weekend_now = steps == 0 and standpoint.today.weekday() > _FRIDAY
    return counting.within(
        monday, monday + timedelta(counting.SUNDAY if is_weekend_now else _FRIDAY), match["part"], standpoint
    )


@_form(
    r"(?P<part>monats|month[ -]|jahres|year[ -]|quartals|quarter[ -])ende?|(?P<short>eom|eoy)",
    Precision.PERIOD,
    sign="end|eo[my]",
)
def _end_of_period(match: re.Match[str], standpoint: Standpoint) -> date:
    unit = match["part"] or {"eom": "month", "eoy": "year"}[match["short"]]
    return counting.period(standpoint.today, unit, 0)[1]


@_form(
    rf"(?:{_PART})?(?:{_WHICH} )?(?P<unit>month|monat|quarter|quartal|year|jahr)(?:s|es)?",
    Precision.PERIOD,
    sign="mon[at]|quart|year|jahr",
)
def _month_or_year(match: re.Match[str], standpoint: Standpoint) -> date:
    if not match["part"] and not match["which"]:
        raise ValueError
    first, last = counting.period(standpoint.today, match["unit"], _steps(match["which"] or "this"))
    day = counting.within(first, last, match["part"], standpoint)
    if day < standpoint.today and not match["which"] and not standpoint.looks_back:
        return counting.within(*counting.period(standpoint.today, match["unit"], 1), match["part"], standpoint)
    return day


@_form(
    rf"(?:{_PART}|(?<=\bin )|(?<=\bim )|(?<=\bby )|(?<=\bbis )|(?<=\buntil )|(?<=\bnext )){_MONTH}{_YEAR}",
    Precision.PERIOD,
    sign=_MONTH_SIGN,
)
def _named_month(match: re.Match[str], standpoint: Standpoint) -> date:
    if match["month"] == "jan" and not match["part"] and not match["year"]:
        # That is more often a name.
        raise ValueError
    month = MONTHS[match["month"]]
    if match["year"]:
        inside = date(int(match["year"]), month, 1)
    else:
        inside = counting.nearest(
            standpoint, lambda years: counting.period(counting.in_year(standpoint, years, month, 1), "month", 0)[1]
        )
    return counting.within(*counting.period(inside, "month", 0), match["part"], standpoint)


# The parts of a match.


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 30, 0) : match.start()]


def _count(match: re.Match[str]) -> int:
    return _COUNTS.get(match["count"]) or int(match["count"])


def _day_number(typed: str) -> int:
    return ORDINALS.get(typed) or int(re.sub(r"\D", "", typed))


def _steps(which: str) -> int:
    """How many weeks or months ahead "next" and its like lie."""
    if which.startswith(("this", "diese")):
        return 0
    if which.startswith(("last", "letzte", "vorige", "vergangene")):
        return -1
    return 2 if which.startswith("über") else 1
