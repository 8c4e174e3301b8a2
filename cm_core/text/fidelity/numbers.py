"""Finds the numbers of a sentence that its sources do not have, in digits or in words, in German or English."""

import re
from collections.abc import Iterator
from decimal import Decimal

from cm_core.text import word_overlap
from cm_core.text.dates import MONTHS

_DIGITS = re.compile(r"\d+(?:[.,:]\d+)*")
_WITH_UNIT = re.compile(rf"(?i)({_DIGITS.pattern})(?: ?([^\W\d]+)\b)?")
_THOUSANDS_SEPARATOR = re.compile(r"[.,](?=\d{3}(?!\d))")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_PLAIN_NUMBER = re.compile(r"\d{1,15}|\d{0,15}\.\d{1,6}")
_DAY_AND_MONTH = re.compile(r"\d\d?\.\d\d?\.(?:\d{2,4}|(?! [A-ZÄÖÜ]|$))")
_NOON = 12

_ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_GERMAN = (
    "null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn "
    "achtzehn neunzehn"
)
_ENGLISH_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_GERMAN_TENS = "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig"
_ENGLISH_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_IRREGULAR = {"eins": 1, "once": 1, "erste": 1, "twice": 2, "both": 2, "beide": 2, "dritte": 3, "siebte": 7}
_FACTORS = {
    **dict.fromkeys(["dozen", "dutzend"], 12),
    **dict.fromkeys(["hundred", "hundert"], 100),
    **dict.fromkeys(["k", "thousand", "grand", "tsd", "tausend"], 1000),
    **dict.fromkeys(["m", "million", "mio", "millionen"], 1_000_000),
}
_FRACTION = re.compile(r"(?i)\b(?:hal[fv]\w*|quarter (?:of|past|to)|halb\w*|\w+(?:t|ein)halb|hälfte|\w*viertel\w*)\b")
# As minutes, as percentages and as decimals.
_OF_FRACTIONS = {"15", "30", "45", "90", "25", "50", "75", ".5", "1.5", "2.5"}
# A smaller number in words is often a count of things that the sources name one by one.
_LEAST_CHECKED_WORD = 13


def _values_of_words() -> dict[str, int]:
    values = dict(_IRREGULAR)
    for words in (_ENGLISH, _GERMAN, _ENGLISH_ORDINALS):
        values |= {word: value for value, word in enumerate(words.split())}
    for words in (_ENGLISH_TENS, _GERMAN_TENS):
        values |= {word.casefold(): 10 * tens for tens, word in enumerate(words.split(), 2)}
    return values


_WORDS = _values_of_words()
_GERMAN_PARTS = f"{_GERMAN} {_GERMAN_TENS} eins erste dritte siebte beide hundert tausend".casefold().split()
_PART_OF_WORD = re.compile("|".join(sorted(_GERMAN_PARTS, key=len, reverse=True)))
# As in "dreihundertzwanzig", "zweimal" and "vierten".
_GERMAN_COMPOUND = re.compile(rf"(?:{_PART_OF_WORD.pattern}|und){{1,8}}(?:mal|fach|s?te|tel)?(?:e?[mnrs]|e)?")


def unknown(sentence: str, known: set[str], *, in_any_words: bool = False) -> list[str]:
    """The numbers of the sentence that are not among these `all_values`, as they are written there."""
    missing = []
    sentence = _SPACED_THOUSANDS.sub(",", sentence)
    for match in _WITH_UNIT.finditer(sentence):
        digits, unit = match.groups("")
        readings = _readings(digits, unit.lower())
        if _DAY_AND_MONTH.match(sentence, match.start()):
            readings.append({_normal(part) for part in digits.split(".")})
        if not any(reading <= known for reading in readings):
            missing.append(digits)
    for start, end, value in _spelled(sentence):
        if (in_any_words or value >= _LEAST_CHECKED_WORD) and str(value) not in known:
            missing.append(sentence[start:end])
    return missing


def quantities(text: str) -> list[tuple[int, int, Decimal]]:
    """Where each plain number starts and ends, and its value. Times, dates, versions and the word for one are none."""
    found = [(start, end, Decimal(value)) for start, end, value in _spelled(text) if value > 1]
    for match in _DIGITS.finditer(text):
        value = _normal(match.group())
        if _PLAIN_NUMBER.fullmatch(value) and not _DAY_AND_MONTH.match(text, match.start()):
            found.append((match.start(), match.end(), Decimal(value)))
    return sorted(found)


def all_values(text: str) -> set[str]:
    """Every number that the text can be said to have, such as 14, 30 and 2 for "14:30", and 5 for "May"."""
    values = {"0"}
    for version in {text, _SPACED_THOUSANDS.sub(",", text)}:
        for digits, unit in _WITH_UNIT.findall(version):
            values.update(*_readings(digits, unit.lower()))
            values.update(_normal(part) for part in re.split("[.,:]", digits))
    for _, _, value in _spelled(text):
        values.add(str(value))
        if value < _NOON:
            # "At three" can be 15:00.
            values.add(str(value + _NOON))
    if _FRACTION.search(text):
        values |= _OF_FRACTIONS
        # "Halb zwölf" is 11:30.
        values |= {str(int(value) - 1) for value in values if value.isdecimal() and len(value) <= len("24")}
    values.update(str(MONTHS[word]) for word in word_overlap.sequence(text) if word in MONTHS)
    return values


def _readings(digits: str, unit: str) -> list[set[str]]:
    """What the digits can stand for. Each reading has one value, or the parts of a time or a date."""
    value = _normal(digits)
    readings = [{value}]
    if unit in _FACTORS and _PLAIN_NUMBER.fullmatch(value):
        readings.append({f"{(Decimal(value) * _FACTORS[unit]).normalize():f}"})
    if time := re.fullmatch(r"(\d\d?)(?:[:.](\d\d))?", digits):
        hour, minute = int(time[1]), _normal(time[2] or "0")
        if ":" in digits or unit in ("pm", "p", "uhr", "o"):
            readings += [{str(hour), minute}, {str((hour + _NOON) % (2 * _NOON)), minute}]
    # A date at the end of a sentence. "2.3" is more likely a version.
    if re.fullmatch(r"\d\d\.\d\d?|\d\.\d\d", digits):
        readings.append({_normal(part) for part in digits.split(".")})
    return readings


def _normal(digits: str) -> str:
    """The number without separators of thousands and leading zeros, and with a decimal point."""
    plain = _THOUSANDS_SEPARATOR.sub("", digits).replace(",", ".")
    return plain.removesuffix(".00").lstrip("0") or "0"


def _spelled(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each number that is written in words starts and ends, and its value."""
    run: list[str] = []
    start = end = 0
    for match in re.finditer(r"\w+|[,.;]|$", text):
        word = match.group().casefold()
        is_number = word in _WORDS or bool(_GERMAN_COMPOUND.fullmatch(word) and _PART_OF_WORD.match(word))
        if run and (not is_number or not _goes_on(run[-1], word)) and word not in _FACTORS:
            yield start, end, _value(run)
            run = []
        if is_number or (word in _FACTORS and (run or word in ("dozen", "dutzend", "hundred"))):
            start = start if run else match.start()
            end = match.end()
            run.append(word)


def _goes_on(previous: str, word: str) -> bool:
    """Whether two words are one number, as in "forty two" and "hundred twenty", and unlike "two three"."""
    return previous in _FACTORS or (previous in _ENGLISH_TENS.split() and word in _ENGLISH.split())


def _value(words: list[str]) -> int:
    total = 0
    group = 0
    for word in words:
        for part in [word] if word in _FACTORS or word in _WORDS else _PART_OF_WORD.findall(word):
            if part in _WORDS:
                group += _WORDS[part]
            elif _FACTORS[part] < _FACTORS["thousand"]:
                group = (group or 1) * _FACTORS[part]
            else:
                total += (group or 1) * _FACTORS[part]
                group = 0
    return total + group
