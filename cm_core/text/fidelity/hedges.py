"""Tells what a text only guesses from what it states."""

import re

# In a source: the speaker does not know.
_GUESS = re.compile(
    r"\b(?:[Mm]aybe|may (?:be|have|well|also|\w+ (?:if|too))|(?:[Ww]e|I|[Ii]t|[Tt]hey|s?he) may)\b"
    r"|(?i:\b(?:might|perhaps|possibl[ey]|probabl[ey]|likely|presumably|apparently|supposedly|allegedly|reportedly"
    r"|could (?:be|have|come|well|also|explain|mean)|must have|suspect\w*|suspicion|guess(?:es|ed|ing)?|hunch|theory"
    r"|rumou?r\w*|thinks?|believes?|reckons?|assum\w+|suppose|wonder\w*|seem(?:s|ed)?|appears? to|looks? like"
    r"|(?:not|n['’]t) (?:sure|certain)|unsure|unclear|unconfirmed|my (?:bet|money|gut|feeling)|to bet|likeliest"
    r"|imagine|i['’]d (?:say|bet)"
    r"|i(?:['’]ve)? heard"
    r"|vielleicht|vllt|evtl|eventuell|möglich(?:erweise)?|womöglich|wahrscheinlich|vermut\w+|wohl|angeblich|anscheinend"
    r"|offenbar|scheint|scheinen|könnten?|dürften?|verdacht|gerücht\w*|glaub[et]?|denk[et]|tipp[et]|schätz[et]"
    r"|kann (?:gut |auch )?sein|nicht sicher|unklar|unsicher|nehme an|bauchgefühl|vorstellen, dass|spekul\w+)\b)"
)
# In a derived text: it leaves room for doubt, or says whose word it is.
_RESERVE = re.compile(
    r"(?i)\b(?:may|could|would|should|whether|according|says?|said|told|consider\w*|plan\w*|expect\w*|hope\w*|intend\w*"
    r"|open|unknown|uncertain|undecided|unproven|unverified|not yet|candidate|potential\w*|tentative\w*|hypothes\w+|if"
    r"|ob|laut|zufolge|soll(?:te|en)?|kann|sagt\w*|meint\w*|hält|überleg\w+|erwäg\w+|geplant|voraussichtlich|offen"
    r"|ungewiss|ungeklärt|unbestätigt|unbekannt|noch nicht|in ?frage|mögliche\w?|denkbar|annahme|falls)\b"
)
# A guess reaches as far as one of these.
_TURN = re.compile(r"(?i);|,? (?=(?:but|though|although|however|so|aber|doch|jedoch|obwohl|also|deshalb)\b)")


def is_guess(source: str) -> bool:
    return bool(_GUESS.search(source))


def has_reserve(sentence: str) -> bool:
    return is_guess(sentence) or bool(_RESERVE.search(sentence))


def without_guesses(sentence: str) -> str:
    """What is left of a sentence for certain. A guess begins with its clause."""
    if not is_guess(sentence):
        return sentence
    certain = []
    for part in _TURN.split(sentence):
        guess = _GUESS.search(part)
        certain.append(part[: guess.start()].rpartition(", ")[0] if guess else part)
    return ", ".join(part.strip() for part in certain if part.strip())
