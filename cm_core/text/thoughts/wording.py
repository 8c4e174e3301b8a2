"""Sorts a loose thought by its wording, in German and English."""

import re

from cm_core.text import dates

_WEEKDAY = (
    "monday|tuesday|wednesday|thursday|friday|saturday|sunday|montag|dienstag|mittwoch|donnerstag|freitag"
    "|samstag|sonntag"
)
_WHEN = (
    rf"\b(?:{_WEEKDAY}|tomorrow|tonight|morgen|übermorgen|next week"
    r"|nächste woche|\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.(?!\d\b)"
    rf"|\d\d?(?::\d\d)? ?(?:am|pm|uhr)\b|\d\d?:\d\d|\d\d?(?:st|nd|rd|th|\.)? (?:of )?(?:{'|'.join(dates.MONTHS)})\b"
    rf"|(?:{'|'.join(dates.MONTHS)}) \d)"
)
_EVENT = (
    r"\b(?:meeting|appointment|birthday|deadline|conference|dentist"
    r"|dinner|lunch|party|flight|due"
    r"|\w*termin|treffen|geburtstag|frist|konferenz|zahnarzt|besprechung)\b"
)
_ROLE = (
    "designer|developer|colleague|friend|boss|manager|lead|neighbou?r|sister|brother|contact|cto|ceo|kolleg\\w+|freund\\w*"
    "|chef\\w*|nachbar\\w*|schwester|bruder|ansprechpartner\\w*"
)
# How much of a thought's start decides its type.
_SAMPLE_LENGTH = 500
_LABEL = re.compile(
    r"(?P<task>to-?do\b|(?:to do|task|aufgabe) ?:|[-*] \[[ x]\])|(?P<idea>(?:idea|idee) ?:)"
    r"|(?P<thought>(?:thought|gedanke) ?:)"
    r"|(?P<reference>(?:reference|referenz|link|quelle) ?:)|(?P<date>(?:date|termin) ?:)|(?P<person>person ?:)",
    re.IGNORECASE,
)
# A type, and a pattern for the text in lower case. The first that matches wins.
_RULES = (
    (
        "idea",
        r"^(?:idea|idee)\b|\b(?:what if|how about|wouldn't it be|(?:we|i) could|wie wäre es|was wäre,? wenn"
        r"|(?:man|wir|ich) könnten?)\b",
    ),
    (
        "task",
        r"^(?:todo|to-?do|to do|task|aufgabe|- \[ \])|\b(?:remember to|remind me|don'?t forget|need to|have to"
        r"|i must|i should|nicht vergessen|ich muss|muss ich|muss noch|wir müssen)\b",
    ),
    ("reference", r"https?://|\bwww\.|\bisbn\b|\bdoi:|^(?:book|article|paper|link|buch|artikel|quelle) ?:"),
    ("date", rf"{_EVENT}.*{_WHEN}|{_WHEN}.*{_EVENT}"),
    (
        "task",
        r"^(?:call|buy|send|write|fix|book|pay|ask|email|order|renew|review|check|schedule|pick up)\b"
        r"|\b(?:kaufen|anrufen|schicken|bezahlen|bestellen|erledigen|buchen|abholen|abgeben)\W*$",
    ),
    (
        "person",
        rf"\b(?:works (?:at|for|as)|arbeitet (?:bei|als|für)|(?:is|ist) (?:\w+ ){{1,2}}(?:{_ROLE})|phone number"
        r"|telefonnummer|kennengelernt)\b|^met \w|\w@\w+\.\w",
    ),
    ("date", _WHEN),
)


def labelled_type(text: str) -> str | None:
    """The type that a thought gives itself, as "Idee: …" does."""
    match = _LABEL.match(text.lstrip())
    return match.lastgroup if match else None


def classify(text: str) -> str:
    """The type of a loose thought: task, idea, reference, date, person, or else thought."""
    opening = " ".join(text[:_SAMPLE_LENGTH].lower().split())
    for thought_type, pattern in _RULES:
        if re.search(pattern, opening):
            return thought_type
    return "thought"
