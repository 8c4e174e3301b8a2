"""Tells what a person wrote from what a program printed, and a subject from mere politeness or a template's labels."""

import re

from cm_core.text import word_overlap
from cm_core.text.pasted import sentences
from cm_core.text.stopwords import STOP_WORDS

# A sentence has this many words, and of those these shares are plain words and stop words.
_LEAST_WORDS = 3
_PLAIN_SHARE = 0.6
_STOP_SHARE = 0.2

# A word with no digits and no punctuation of code in it, or a run of Chinese or Japanese.
_PLAIN_WORD = re.compile(
    r"[(\"']?[^\W\d_][^\W\d_A-Z]*(?:['’-][^\W\d_]+)*[)\"']?[.,;:!?]*|.*[\u3040-\u30ff\u3400-\u9fff].*"
)
# Such as "User Agent: ..." and "- OS: Debian 12".
_FIELD = re.compile(r"(?:[-*] )?\**[^\W\d][\w /-]{1,30}\**:\**\s")

# The words with which people hand over any failure, and with which templates ask about it.
_HANDING_OVER = """
hi hello hey everyone team please thanks help fix take look check see get getting got keep keeps still here following
below above idea ideas going go goes wrong happened happen happens happening mean means cause like work
fail fails failed failing broken red error errors problem issue bug log logs output trace
ci job build pipeline run branch
hallo moin zusammen bitte danke hilfe helfen kannst könnt schau schauen ansehen anschauen rein mal beheben fixen
bekomme schon wieder folgende folgender folgenden idee los passiert bedeutet ursache lässt
schlägt fehl fehlgeschlagen kaputt rot fehler fehlermeldung ausgabe
"""
_TEMPLATE_LABELS = """
describe description summary details steps reproduce reproduction repro actual expected current result results behavior
behaviour environment version versions system additional context information info notes checklist screenshots relevant
stack workaround possible solution beschreibung schritte nachstellen reproduzieren erwartet erwartetes tatsächliches
verhalten ergebnis umgebung weitere informationen hinweise checkliste
"""
_WITHOUT_SUBJECT = STOP_WORDS | frozenset((_HANDING_OVER + _TEMPLATE_LABELS).split())


def subject_words(text: str) -> frozenset[str]:
    """There are none in "Hi all", "Steps to reproduce" or "The build fails, can you take a look?"."""
    return word_overlap.words(text) - _WITHOUT_SUBJECT


def is_prose(text: str) -> bool:
    """In a field such as "Browser: Firefox 128", only a whole sentence is."""
    if field := _FIELD.match(text):
        return is_sentence(text[field.end() :])
    return has_plain_words(text)


def has_plain_words(text: str) -> bool:
    words = text.split()
    plain_words = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    return len(plain_words) >= _PLAIN_SHARE * len(words)


def is_sentence(text: str) -> bool:
    if text.endswith(sentences.CHINESE_MARKS):
        return True
    words = text.lower().split()
    stop_words = [word for word in words if word.strip(".,?!:") in STOP_WORDS]
    if len(words) < _LEAST_WORDS or not stop_words or not has_plain_words(text):
        return False
    return len(stop_words) >= _STOP_SHARE * len(words) or sentences.is_finished(text)
