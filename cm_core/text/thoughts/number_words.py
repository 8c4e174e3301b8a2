"""The numbers that dictation spells out, in lower case."""

_ENGLISH = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_GERMAN = "eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn"
_ENGLISH_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth "
    "sixteenth seventeenth eighteenth nineteenth twentieth"
)
_IRREGULAR_GERMAN_STEMS = {"einst": "erst", "dreit": "dritt", "siebent": "siebt", "achtt": "acht"}


def _counted(words: list[str], start: int = 1) -> dict[str, int]:
    return {word: number for number, word in enumerate(words, start)}


def _german() -> dict[str, int]:
    twenties = [f"{unit}undzwanzig" for unit in ["ein", *_GERMAN.split()[1:9]]]
    return _counted([*_GERMAN.split(), "achtzehn", "neunzehn", "zwanzig", *twenties, "dreißig", "einunddreißig"])


def _ordinals() -> dict[str, int]:
    english = _ENGLISH_ORDINALS.split()
    ordinals = _counted(english) | {"thirtieth": 30, "thirty-first": 31, "thirty first": 31}
    for joint in "- ":
        ordinals |= _counted([f"twenty{joint}{unit}" for unit in english[:9]], start=21)
    for word, number in _german().items():
        stem = f"{word}t" if number < 20 else f"{word}st"
        for ending in ("e", "en", "er"):
            ordinals[_IRREGULAR_GERMAN_STEMS.get(stem, stem) + ending] = number
    return ordinals


def any_of(words: dict[str, int]) -> str:
    """A pattern, in which the longest word is tried first."""
    return "|".join(sorted(words, key=len, reverse=True))


CARDINALS = _counted([*_ENGLISH.split(), "eighteen", "nineteen", "twenty"]) | {"thirty": 30} | _german()
ORDINALS = _ordinals()
