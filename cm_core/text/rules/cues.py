"""Turns a sentence into a row of cues, such as ALWAYS, USE and TOOL for "always use uv".

The cues are the same for English and German, so that what is learned from one language helps with the other. Their
words are in `cues_en.txt` and `cues_de.txt`. There, the phrases of a `[CUE]` are separated by commas and line breaks.
Within a phrase:

    a|b      either word
    $name    any word of the section `[$name]`
    *ing     any word that ends so. `*` alone is any word

The longest phrase wins, and of two that are as long, the one that is listed first.
"""

import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

ENGLISH = "en"
GERMAN = "de"
# Stands for a quotation, whose words are somebody else's.
QUOTATION = "\ufffc"

# A German sentence takes these from the English list too, since developers use the English terms.
_BORROWED = ("CRAFT", "TOOL", "PRODUCT")
# A word must be longer than an ending by this many letters, or "thing" would be a form of a verb.
_SHORTEST_STEM = 3
# The phrase around it makes a shorter one safe, as in "stop using".
_SHORTEST_STEM_IN_PHRASE = 2

_TOKEN = re.compile(r"`[^`\n]+`|(?:--?|[.~/@!]+(?=[a-z]))?\w+(?:[-'./:=+@]+\w+)*(?:\(\)|/)?|[,;:.!?(–—\ufffc]| - ")
_BREAKS = frozenset((",", ";", ".", "!", "?", "(", "–", "—", " - "))
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_CONTRACTED_NOT = re.compile(r"\b(do|does|did|is|are|was|were|has|have|should|must|would|could|ca|wo)n'?t\b|\bcannot\b")
_BEFORE_NOT = {"ca": "can", "wo": "will", None: "can"}
_SPELLINGS = (("ä", "ae"), ("ö", "oe"), ("ü", "ue"), ("ß", "ss"), ("’", "'"))
_SHAPES = {
    ENGLISH: (("ing", "ING"), ("ed", "PARTICIPLE"), ("ss", "WORD"), ("s", "PLURAL"), ("ly", "FILLER")),
    GERMAN: (("st", "YOU"), ("en", "PLURAL"), ("s", "PLURAL"), ("t", "INFLECTED")),
}


class Cue(NamedTuple):
    name: str
    words: tuple[str, ...]


class _Slot(NamedTuple):
    """What one word of a phrase may be."""

    words: frozenset[str]
    endings: tuple[str, ...]


class _Phrase(NamedTuple):
    cue: str
    # What must follow the first word.
    slots: tuple[_Slot, ...]


class _Lexicon(NamedTuple):
    # By their first word, the longest first.
    phrases: dict[str, list[_Phrase]]
    # The cues of the words that are known only by their ending.
    endings: dict[str, str]


def read(sentence: str) -> list[Cue]:
    """Returns a cue for each word, phrase and punctuation mark. An unknown word gets one for its shape."""
    words = words_of(sentence)
    language = language_of(words)
    lexicon = _lexicon(language)
    cues = []
    position = 0
    while position < len(words):
        cue = _phrase_at(words, position, lexicon) or Cue(_shape(words[position], language), (words[position],))
        cues.append(cue)
        position += len(cue.words)
    return cues


def words_of(text: str) -> list[str]:
    """The words and punctuation marks in lower case, with "don't" as "do not" and "ä" as "ae"."""
    return _TOKEN.findall(_CONTRACTED_NOT.sub(_spell_out_not, _folded(text)))


def language_of(words: list[str]) -> str:
    """The language whose list knows more of the words."""
    english = _lexicon(ENGLISH).phrases
    german = _lexicon(GERMAN).phrases
    known_in_english = [word for word in words if word in english]
    known_in_german = [word for word in words if word in german]
    return GERMAN if len(known_in_german) > len(known_in_english) else ENGLISH


def lines_by_section(file_name: str) -> dict[str, list[list[str]]]:
    """Reads a list that lies beside this module. Returns the phrases of each line, by the name of their section."""
    sections: dict[str, list[list[str]]] = {}
    lines: list[list[str]] = []
    for line in Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            lines.append(_folded(line).split(", "))
    return sections


def _folded(text: str) -> str:
    text = text.lower()
    if not text.isascii():
        for letter, spelling in _SPELLINGS:
            text = text.replace(letter, spelling)
    return text


def _spell_out_not(contraction: re.Match[str]) -> str:
    return f"{_BEFORE_NOT.get(contraction[1], contraction[1])} not"


def _phrase_at(words: list[str], position: int, lexicon: _Lexicon) -> Cue | None:
    for phrase in lexicon.phrases.get(words[position], ()):
        if not phrase.slots:
            return Cue(phrase.cue, (words[position],))
        end = position + 1 + len(phrase.slots)
        if end <= len(words) and _fits(phrase.slots, words, position + 1):
            return Cue(phrase.cue, tuple(words[position:end]))
    return None


def _fits(slots: tuple[_Slot, ...], words: list[str], position: int) -> bool:
    for slot in slots:
        word = words[position]
        if word not in slot.words and not (slot.endings and _has_ending(word, slot.endings)):
            return False
        position += 1
    return True


def _has_ending(word: str, endings: tuple[str, ...]) -> bool:
    return word[_SHORTEST_STEM_IN_PHRASE:].endswith(endings)


def _shape(word: str, language: str) -> str:
    if word in _BREAKS:
        return "BREAK"
    if word == ":":
        return "COLON"
    if word == QUOTATION:
        return "QUOTATION"
    if word[0].isdigit():
        return "NUMBER"
    if not _PLAIN_WORD.fullmatch(word):
        return "CODE"
    for ending, cue in _lexicon(language).endings.items():
        if word.endswith(ending):
            return cue
    if language == GERMAN and word.startswith("ge") and word.endswith(("t", "en")):
        return "PARTICIPLE"
    for ending, shape in _SHAPES[language]:
        if word[_SHORTEST_STEM:].endswith(ending):
            return shape
    return "WORD"


@cache
def _lexicon(language: str) -> _Lexicon:
    sections = lines_by_section(f"cues_{language}.txt")
    listed = {name: list(chain.from_iterable(lines)) for name, lines in sections.items()}
    lexicon = _Lexicon({}, {})
    for cue, phrases in listed.items():
        if not cue.startswith("$"):
            for phrase in phrases:
                _add_phrase(lexicon, cue, phrase, listed)
    if language == GERMAN:
        for word, english_phrases in _lexicon(ENGLISH).phrases.items():
            if borrowed := [phrase for phrase in english_phrases if phrase.cue in _BORROWED]:
                lexicon.phrases.setdefault(word, []).extend(borrowed)
    for phrases_of_word in lexicon.phrases.values():
        if len(phrases_of_word) > 1:
            phrases_of_word.sort(key=lambda phrase: -len(phrase.slots))
    return lexicon


def _add_phrase(lexicon: _Lexicon, cue: str, phrase: str, listed: dict[str, list[str]]) -> None:
    if phrase.isalpha():
        # Most are single words, and every hook that reads a prompt waits for this.
        lexicon.phrases.setdefault(phrase, []).append(_Phrase(cue, ()))
        return
    first, *rest = [_slot(part, listed) for part in phrase.split()]
    for word in first.words:
        lexicon.phrases.setdefault(word, []).append(_Phrase(cue, tuple(rest)))
    for ending in first.endings:
        lexicon.endings[ending] = cue


def _slot(part: str, listed: dict[str, list[str]]) -> _Slot:
    words = set()
    endings = []
    for choice in part.split("|"):
        if choice.startswith("$"):
            words.update(listed[choice])
        elif choice.startswith("*"):
            endings.append(choice[1:])
        else:
            words.add(choice)
    return _Slot(frozenset(words), tuple(endings))
