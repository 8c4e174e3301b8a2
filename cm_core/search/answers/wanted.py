"""What kind of answer a question wants, and whether a sentence has one of that kind."""

import re

from cm_core.text import word_overlap
from cm_core.text.dates import MONTHS
from cm_core.text.fidelity import numbers
from cm_core.text.stopwords import STOP_WORDS

_ASKS_FOR_NUMBER = re.compile(
    r"(?i)\bhow (?:many|much|long|old|big|large|far|high|tall|expensive)\b|\b(?:percent\w*|number|port|version|price)\b"
    r"|\bwie ?(?:viel\w*|lange?|alt|groß|weit|hoch|teuer)\b|\bwas kostet\b|\b(?:prozent\w*|\w*nummer|preis)\b"
)
_ASKS_FOR_TIME = re.compile(
    r"(?i)^(?:\w+ ){0,2}(?:when|wann)\b|\bwann\b|\bhow often\b|\bwie oft\b"
    r"|\b(?:what|which|welche[mnrs]?) (?:year|day|date|time|month|century|decade|jahr\w*|tag|datum|monat|uhrzeit)\b"
)
_ASKS_FOR_NAME = re.compile(r"(?i)^(?:\w+ ){0,2}(?:who|whom|whose|wer|wen|wem|wessen)\b|\bwie hei(?:ß|ss)t\b")
_ASKS_FOR_REASON = re.compile(r"(?i)\b(?:why|how come|reason|warum|wieso|weshalb|wozu|grund)\b")

_TIME = re.compile(
    rf"(?i)\d|\b(?:{'|'.join(month for month in MONTHS if len(month) > 3)}|(?-i:May|Mai)|\w*(?:days?|tags?|tage?n?)"
    r"|mittwochs?|tomorrow|tonight|morning|evening|night\w*|noon|daily|week\w*|month\w*|year\w*|century|hour\w*"
    r"|spring|summer|autumn|winter|after|before|during|until|once|twice|every|jede\w?|heute|gestern|\w*morgens?|\w*abends?|\w*nachts?"
    r"|täglich|\w*woche\w*|wöchentlich|\w*monat\w*|\w*jahr\w*|jährlich|frühling|sommer|herbst|nachdem|bevor|während)\b"
)
_REASON = re.compile(
    r"(?i)\b(?:because|since|due to|so|reason|cause[ds]?|thanks to|in order to|to (?:avoid|prevent|keep|save)|otherwise"
    r"|too|weil|denn|da|wegen|aufgrund|grund|damit|deshalb|daher|darum|ursache|sonst|um .{3,60} zu)\b"
)
_CAPITALISED = re.compile(r"\b[A-ZÄÖÜ]\w+")
_GERMAN_ARTICLE = re.compile(r"(?i)\b(?:d[aei][emnrs]|k?ein\w*|[iau]m|vo[mr]|zu[mr]|beim|the|an?) $")


def fit(question: str, sentence: str) -> float:
    """1 if the sentence has something new of the kind that the question wants, -1 if not, and 0 if any kind will do."""
    if _ASKS_FOR_REASON.search(question):
        # A reason often goes without saying that it is one.
        return 1 if _REASON.search(sentence) else 0
    if _ASKS_FOR_TIME.search(question):
        has_it = bool(set(_TIME.findall(sentence)) - set(_TIME.findall(question))) or _has_number(question, sentence)
    elif _ASKS_FOR_NUMBER.search(question):
        has_it = _has_number(question, sentence)
    elif _ASKS_FOR_NAME.search(question):
        has_it = _has_name(question, sentence)
    else:
        return 0
    return 1 if has_it else -1


def _has_number(question: str, sentence: str) -> bool:
    # The German for "one" is also the article.
    return bool(numbers.all_values(sentence) - numbers.all_values(f"{question} ein"))


def _has_name(question: str, sentence: str) -> bool:
    known = word_overlap.words(question) | STOP_WORDS
    for match in _CAPITALISED.finditer(sentence):
        if match.group().casefold() not in known and not _GERMAN_ARTICLE.search(sentence[: match.start()][-20:]):
            return True
    return False
