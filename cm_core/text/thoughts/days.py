"""Finds the day and the time that a task or a date is for, counted from when it was said."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from cm_core.text.thoughts import clock
from cm_core.text.thoughts.clock import TimeMention
from cm_core.text.thoughts.counting import Standpoint
from cm_core.text.thoughts.day_forms import FORMS, Precision

_CHARACTERS_READ = 1500
# Stands where a part of the text has been used up.
_BLANK = "\0"
# A time or a second name belongs to a day if no more characters than this lie between them.
_NEAR = 12
_LONGEST_CLAUSE = 80
# A missed deadline is noted later than a past event is.
_DAYS_OF_GRACE_FOR_TASK = 30
_DAYS_OF_GRACE_FOR_DATE = 7

_NO_PROSE = re.compile(r"\w+://\S+|`[^`]*`|\S+@\S+\.\w+")
_CLAUSE_END = re.compile(r"[;!?\n]|: |(?<=[^\W\d]{4})\. |, (?=\D+ \D+ )| (?:but|aber|because|weil|and|und) | [-–] ")
_PAST = re.compile(
    r"\b(?:were|went|had|saw|met|took place|happened|did|came|attended|visited|missed|expired|ended|started|arrived"
    r"|war|waren|hatten?|gewesen|fand|kam|kamen|ging|lief|traf|getroffen|gehabt|stattgefunden|verpasst|abgelaufen)\b"
    r"|\bwas\b(?<!^was)(?= (?:on|at|in|last|due|held|the|a|great|good|\w+day|\w+ \d|\d)|\s*$)"
)
# "Talked to Tom", "we launched", "habe mit Tom gesprochen".
_PAST_BY_FORM = re.compile(
    r"(?:^|\b(?:i|we) )(?:just )?\w{2,}[^e\W]ed (?:to|with|the|on|at|in|a|my|our)\b"
    r"|\b(?:habe?|haben|hat|bin|sind)\b.* (?:(?:an|ab|auf|aus|ein|mit|vor|zu)?ge\w{2,7}(?:t|en)"
    r"|\w+iert|(?:be|unter|ver)\w+(?:ieben|ochen|ucht))\W*$"
)
_BEFORE_PLANNED_DAY = re.compile(r"\b(?:for|für|auf|to|until|bis|zum|ab)(?: (?:the|den|dem))? $")
_PLANNED = re.compile(
    r"\b(?:will|is|are|be|going to|scheduled|planned|booked|invited|confirmed|closed|gebucht|reserviert"
    r"|eingeladen|ausgemacht"
    r"|geschlossen|geöffnet|geburtstag|wird|ist am|soll|geplant|muss|need|have to|must)\b"
)
_MOVED = re.compile(r"\b(?:moved?|postponed?|rescheduled?|pushed|verschoben|verschieben|verlegt|verlegen|now|jetzt)\b")
_BEFORE_NEW_DAY = re.compile(r"\b(?:to|auf|until|now|jetzt)(?: (?:the|den|on|am|is))* $")
_BEFORE_WRONG_DAY = re.compile(r"\b(?:not|nicht|statt|anstatt|instead of|since|seit)(?: (?:the|dem|on|am))* $")
_BEFORE_DEADLINE = re.compile(
    r"\b(?:by|before|until|till|due|deadline|bis|vor|spätestens|frist|fällig):?(?: (?:the|zum|dem|am|on|is|ist))* $"
)
# In a task, these tell which thing is meant, and not when to do it.
_BEFORE_ORIGIN = re.compile(r"\b(?:from|vom|von|of|about|über)(?: the)? $")
# Beside one of these, a time is not today's.
_UNREAD_DAY = re.compile(
    r"\d[./]\d|\d(?:st|nd|rd|th|\. )|\d ?(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
)
_JOINT = re.compile(r"[ ,.(]*(?:(?:the|den|dem|der|am|on) )?")
_YEARLY = re.compile(r"birthday|bday|anniversary|geburtstag|hochzeitstag|jahrestag")


@dataclass(frozen=True)
class When:
    day: date
    clock: time | None = None


@dataclass(frozen=True)
class _DayMention:
    start: int
    end: int
    when: When
    precision: Precision
    # The words before it.
    lead: str


def find(text: str, said: datetime, *, is_task: bool) -> When | None:
    """`said` is the time on the speaker's clock. An event that the text puts in the past gets its past day."""
    text = _NO_PROSE.sub(" ", text[:_CHARACTERS_READ].lower().replace("’", "'"))
    text = re.sub(r"[^\S\n]+", " ", text).strip()
    said = said.replace(tzinfo=None, second=0, microsecond=0)
    days, rest = _day_mentions(text, said, is_task=is_task)
    times = clock.mentions(_with_words_of_days(rest, text), [day.end for day in days])
    chosen = _choose(days, text, said.date(), is_task=is_task)
    if chosen is None:
        if days or not times or _UNREAD_DAY.search(rest[: times[0].start] + _BLANK + rest[times[0].end :]):
            return None
        return _by_time_alone(times[0], text, said)
    when = When(chosen.when.day, chosen.when.clock or _time_for(chosen, days, times, text))
    if chosen.precision is Precision.WEEKDAY and _means_next_week(chosen, when, text, said):
        return When(when.day + timedelta(weeks=1), when.clock)
    return when


def _day_mentions(text: str, said: datetime, *, is_task: bool) -> tuple[list[_DayMention], str]:
    """Returns them in the order of the text, and the text with blanks in their place."""
    grace = _DAYS_OF_GRACE_FOR_TASK if is_task else _DAYS_OF_GRACE_FOR_DATE
    if _YEARLY.search(text):
        grace = 0
    found = []
    rest = text
    for form in FORMS:
        for match in form.matches(rest):
            start, end = match.span()
            looks_back = _tells_of_past(text, start, is_task=is_task)
            try:
                day = form.resolve(match, Standpoint(said, is_task, looks_back, grace))
            except (ValueError, OverflowError):
                continue
            when = When(day.date(), day.time()) if isinstance(day, datetime) else When(day)
            found.append(_DayMention(start, end, when, form.precision, text[max(start - _LONGEST_CLAUSE, 0) : start]))
            rest = rest[:start] + _BLANK * (end - start) + rest[end:]
    return sorted(found, key=lambda mention: mention.start), rest


def _with_words_of_days(rest: str, text: str) -> str:
    """Puts back all but the digits, since "tonight" says which eight o'clock is meant."""
    return "".join(left if typed.isdigit() else typed for left, typed in zip(rest, text, strict=True))


def _tells_of_past(text: str, position: int, *, is_task: bool) -> bool:
    """Whether the clause around this position does. A task lies ahead, unless it says that it was due."""
    lead = _CLAUSE_END.split(text[max(position - _LONGEST_CLAUSE, 0) : position])[-1]
    clause = lead + _CLAUSE_END.split(text[position : position + _LONGEST_CLAUSE])[0]
    if is_task and not re.search(r"\b(?:due|fällig|deadline|frist)\b", clause):
        return False
    if _PLANNED.search(clause) or _MOVED.search(clause) or _BEFORE_PLANNED_DAY.search(lead):
        return False
    return bool(_PAST.search(clause) or _PAST_BY_FORM.search(clause))


def _choose(days: list[_DayMention], text: str, today: date, *, is_task: bool) -> _DayMention | None:
    candidates = [day for day in days if not _BEFORE_WRONG_DAY.search(day.lead) and not _has_exact_name(day, days)]
    if _MOVED.search(text):
        candidates = [day for day in candidates if _BEFORE_NEW_DAY.search(day.lead)] or candidates
    if is_task:
        deadlines = [day for day in candidates if _is_deadline(day, days, text)]
        candidates = deadlines or [day for day in candidates if _is_day_to_act(day, today)]
    # What lies ahead comes before what is past, and a day before a week. Among equals the first counts.
    return max(candidates, key=lambda day: (day.when.day >= today, min(day.precision, Precision.WEEKDAY)), default=None)


def _has_exact_name(day: _DayMention, days: list[_DayMention]) -> bool:
    """As the Friday in "Friday, 8 January" has."""
    return any(other.precision > day.precision and _are_joined(day, other) for other in days)


def _are_joined(one: _DayMention, other: _DayMention) -> bool:
    gap = _distance(one, other)
    later = one if one.start > other.start else other
    return gap <= _NEAR and bool(_JOINT.fullmatch(later.lead[len(later.lead) - gap :]))


def _is_deadline(day: _DayMention, days: list[_DayMention], text: str) -> bool:
    names = [other for other in days if other is day or _are_joined(day, other)]
    is_announced = any(_BEFORE_DEADLINE.search(name.lead) for name in names)
    return is_announced or text.startswith(" fällig", day.end)


def _is_day_to_act(day: _DayMention, today: date) -> bool:
    if day.precision is Precision.HOLIDAY:
        return day.lead.endswith(("on ", "an ", "zu ", "for ", "für "))
    return day.when.day >= today and not _BEFORE_ORIGIN.search(day.lead)


def _time_for(chosen: _DayMention, days: list[_DayMention], times: list[TimeMention], text: str) -> time | None:
    """The nearest time, unless that stands beside another day."""
    others = [day for day in days if day.when.day != chosen.when.day and not _has_exact_name(day, days)]
    own_times = [
        mention
        for mention in times
        if not any(_distance(mention, other) < min(_distance(mention, chosen), _NEAR) for other in others)
        and not _BEFORE_WRONG_DAY.search(text[: mention.start])
    ]
    nearest = min(own_times, key=lambda mention: _distance(mention, chosen), default=None)
    return nearest.time if nearest else None


def _means_next_week(chosen: _DayMention, when: When, text: str, said: datetime) -> bool:
    """Whoever means today seldom names its weekday, unless as a deadline or with an hour that is still to come."""
    if when.day != said.date() or text.startswith(("this", "diese"), chosen.start):
        return False
    if when.clock:
        return when.clock < said.time()
    return not _BEFORE_DEADLINE.search(chosen.lead)


def _by_time_alone(mention: TimeMention, text: str, said: datetime) -> When:
    is_tomorrow = mention.time < said.time() and not _tells_of_past(text, mention.start, is_task=False)
    return When(said.date() + timedelta(is_tomorrow), mention.time)


def _distance(first: _DayMention | TimeMention, second: _DayMention | TimeMention) -> int:
    return max(first.start - second.end, second.start - first.end, 0)
