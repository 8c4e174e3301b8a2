"""Decides whether a hyphen at the end of a line belongs to the word, as in eu-west-1, or only divides it."""

import re
from dataclasses import replace
from functools import cache

from cm_core.formats.readers.content.blocks import Inline, Text

SOFT_HYPHEN = "\u00ad"

_HYPHENS = ("-", "\u2010", "\u2011", SOFT_HYPHEN)
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LETTERS = re.compile(r"[^\W\d_]*")
_PUNCTUATION = "\"'()[]{}.,;:!?„“”‘’‚«»"
# A flag, a path, an address or a name in code.
_TECHNICAL = re.compile(r"^-|[\d_/\\=@]|\w\.\w")
# As in "Ein- und Ausgang" and "pre- and post-processing".
_CONJUNCTIONS = frozenset(("und", "oder", "bzw", "sowie", "and", "or"))
# The dictionary has these as words, but after a hyphen they are more likely the end of one.
_ENDINGS = frozenset(("able", "ably", "ally", "ate", "ion", "ions", "ing", "less", "ness", "ship", "ted", "ting"))
# What makes another word of a word, as in "tokenizer" and "verschlagwortet".
_SUFFIX = re.compile(r"(?:[a-z]?(?:i[sz](?:e|er|ed|ing|ation|able)|ing|ed|er|able|ability|ity|ion|ic|al|ment)|ly)s?")
_GERMAN_PREFIX = re.compile(r"ab|an|auf|aus|be|bei|ein|ent|er|ge|mit|un|um|ver|vor|weg|zer|zu")
_GERMAN_ENDING = re.compile(r"(?:ung|keit|heit|lich|isch|ig|bar|ier|iert|end|te|tet)(?:e[mnrs]?)?$|[äöüß]")
_SHORTEST_PART = 4
_MOST_ENGLISH = frozenset(("the", "and", "of", "to", "is", "with", "for"))
_MOST_GERMAN = frozenset(("der", "die", "das", "und", "ist", "mit", "für", "wird", "den", "nicht", "ein", "eine"))
_LONGEST_TOKEN = 200


class Hyphens:
    """Serves one document, whose own spelling of a word counts most."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._lead_of_english = 0
        # Most programs divide no words, and end a line only at a hyphen that is there.
        self._divides_words = False

    def learn(self, text: str) -> None:
        words = _WORD.findall(text.lower())
        self._words.update(words)
        self._lead_of_english += sum((word in _MOST_ENGLISH) - (word in _MOST_GERMAN) for word in words)

    def join(self, line: list[Inline], following: list[Inline]) -> bool:
        """If the line ends in a divided word, adds what follows to it. Returns whether it did."""
        last = line[-1]
        if not isinstance(last, Text) or not last.text.endswith(_HYPHENS):
            return False
        start = _text(line[-4:]).rsplit(maxsplit=1)[-1][-_LONGEST_TOKEN:-1].lstrip(_PUNCTUATION)
        end = _text(following[:4]).partition(" ")[0].rstrip(_PUNCTUATION)
        if not start[-1:].isalnum() or not end[:1].isalnum():
            return False
        if end in _CONJUNCTIONS and not self._is_one_word(start, end):
            line.append(Text(" ", last.style))
        elif last.text.endswith(SOFT_HYPHEN) or not self.belongs(start, end):
            line[-1] = replace(last, text=last.text[:-1])
            self._divides_words = True
        line += following
        return True

    def belongs(self, start: str, end: str) -> bool:
        """Whether the hyphen between these two is part of the word."""
        before = _letters(start[::-1])[::-1]
        after = _letters(end)
        if len(before) < 2 or len(after) < 2 or _TECHNICAL.search(start) or _TECHNICAL.search(end):
            return True
        if before[-1].isupper() != after[0].isupper():
            # As in "Cloud-Dienst" and "LLM-based", but not "Post-greSQL".
            return (before + after).lower() not in self._words
        is_capitalised = before.istitle()
        before, after = before.lower(), after.lower()
        if f"{start}-{end}".lower() in self._words or f"{before}-{after}" in self._words:
            return True
        if before + after in self._words:
            return False
        is_english = self._lead_of_english > 0 or (self._lead_of_english == 0 and not is_capitalised)
        if is_capitalised and not is_english:
            # German writes a compound as one word, or else with a capital after the hyphen.
            return False
        if _are_two_words(before, after, is_english=is_english, has_other_hyphens="-" in start + end):
            return True
        if _may_be_one_word(before, after, is_english=is_english):
            return False
        starts_with_word = len(before) >= _SHORTEST_PART and before in _dictionary("en")
        return not self._divides_words and (starts_with_word or start.islower())

    def _is_one_word(self, start: str, end: str) -> bool:
        word = (start + end).lower()
        return word in self._words or (end in ("and", "or") and word in _dictionary("en"))


def _are_two_words(before: str, after: str, *, is_english: bool, has_other_hyphens: bool) -> bool:
    english = _dictionary("en")
    if before + after in english:
        return False
    ends_in_word = len(after) > 2 and after in english and after not in _ENDINGS
    if is_english:
        is_two = has_other_hyphens or (ends_in_word and (len(after) > 3 or before in english))
        return is_two or (len(before) > 3 and before in english and after in ("db", "api", "id", "up", "dev", "cli"))
    is_two = has_other_hyphens or (ends_in_word and len(after) > 3 and len(before) > 3 and before in english)
    return is_two and before + after not in _dictionary("de")


def _may_be_one_word(before: str, after: str, *, is_english: bool) -> bool:
    word = before + after
    if word in _dictionary("en"):
        return True
    if is_english:
        return after in _ENDINGS or bool(_SUFFIX.fullmatch(after))
    german = _dictionary("de")
    if word in german or _GERMAN_PREFIX.fullmatch(before) or _GERMAN_ENDING.search(word):
        return True
    # No dictionary has all compounds.
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
    return any(word[cut:] in german and {word[:cut], word[:cut].removesuffix("s")} & german for cut in cuts)


@cache
def _dictionary(language: str) -> frozenset[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language=language).word_frequency.dictionary)


def _letters(text: str) -> str:
    match = _LETTERS.match(text)
    return match[0] if match else ""


def _text(inlines: list[Inline]) -> str:
    return "".join(inline.text if isinstance(inline, Text) else " " for inline in inlines)
