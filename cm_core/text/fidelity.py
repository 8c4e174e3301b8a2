"""Checks a derived text against its sources, and for padding. No model is needed for this part."""

import re
from collections.abc import Iterable, Iterator

from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=\d[.!?])\s+(?=[A-Z][a-z]* [a-z])|\n+")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_NAME = re.compile(r"(?<![\w.])(?:[A-ZÄÖÜ][\w+#]+|[a-z]+(?:_\w+|[A-Z]\w*))")
_COMMON_GERMAN_WORD = re.compile(r"(?i)\b(?:der|das|und|ist|wir|nicht|wird|mit|für|eine?|auf|den|dem)\b")
# In German every noun has a capital. A name is the one with no article or adjective before it.
_BEFORE_A_NOUN = re.compile(r"(?i)(?:\b(?:d[aei][emnrs]|ein|kein|im|am|vom|zum|zur|ins|beim)|\w{2}(?:e|e[nrsm])|\d) $")
_NOUN_ENDING = re.compile(r"(?:ung|heit|keit|schaft|ion)(?:en)?$")
# A word stands before it, with no colon or quotation mark between them. Otherwise a capital says nothing.
_IN_MID_SENTENCE = re.compile(r"\w[^:\"“„]*$")
_NUMBER_WORDS = {
    "0": {"zero", "null"},
    "1": {"one", "eins", "eine"},
    "2": {"two", "zwei"},
    "3": {"three", "drei"},
    "4": {"four", "vier"},
    "5": {"five", "fünf"},
    "6": {"six", "sechs"},
    "7": {"seven", "sieben"},
    "8": {"eight", "acht"},
    "9": {"nine", "neun"},
    "10": {"ten", "zehn"},
    "11": {"eleven", "elf"},
    "12": {"twelve", "zwölf"},
}
_FILLER = re.compile(
    r"(?i)\b(?:it(?: is|'s) (?:\w+ )?(?:important|worth|interesting)|it should be noted|needless to say"
    r"|as (?:\w+ )?mentioned|at the end of the day|in (?:general|summary|conclusion|other words)"
    r"|basically|essentially|actually|generally|really|very"
    r"|(?:kind|sort) of|as a matter of fact|all things considered|es ist wichtig|im (?:grunde|prinzip|allgemeinen)"
    r"|wie (?:bereits|schon) (?:gesagt|erwähnt)|grundsätzlich|eigentlich|sozusagen|letztendlich|quasi)\b"
)

# Words count as the same if they share this many first letters.
_STEM_LENGTH = 5
# A text is German if it has more than one of the common words in this many characters.
_CHARACTERS_PER_GERMAN_WORD = 100

# How many sentences are compared in the search for a reversal.
_MAX_SOURCE_SENTENCES = 500
_MAX_SENTENCES = 50
# Two sentences are alike if the source has this share of the other's words, and the other this share of the source's.
_MIN_SHARE_IN_SOURCE = 0.75
_MIN_SHARE_OF_SOURCE = 0.5

# A shorter text is never padded.
_MIN_WORDS_FOR_PADDING = 15
# A text is padded if it has this many filler phrases, and at least one in this many words.
_MIN_FILLERS = 3
_WORDS_PER_FILLER = 20
# Or if, in stretches of this many words, less than this share are new and no stop words.
_STRETCH_WORDS = 80
_MIN_DENSITY = 0.3
# Up to this many words, a text may be any multiple of its sources' length.
_SHORT_TEXT_WORDS = 40


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if re.search(r"\w", sentence)]


def unsupported(text: str, sources: str) -> list[str]:
    """The numbers and names that stand in the text, and in none of the sources."""
    source_words = set(word_overlap.sequence(sources))
    source_numbers = _numbers_in(sources, source_words)
    missing = [number for number in _NUMBER.findall(text) if _normal_number(number) not in source_numbers]
    source_stems = _stems(source_words)
    missing += [name for name in _names_in(text) if not _is_name_in(name, source_words, source_stems)]
    return list(dict.fromkeys(missing))


def support(sentence: str, source: str) -> float:
    """The share of the sentence's words that the source has too, by their stems and without stop words."""
    sentence_stems = _stems(word_overlap.words(sentence) - STOP_WORDS)
    source_stems = _stems(word_overlap.words(source) - STOP_WORDS)
    if not sentence_stems:
        return 1.0
    return len(sentence_stems & source_stems) / len(sentence_stems)


def reversal(text: str, sources: str) -> str | None:
    """The first sentence that is negated where all the sources' sentences like it are not, or the other way round."""
    originals = sentences(sources)[:_MAX_SOURCE_SENTENCES]
    for sentence in sentences(text)[:_MAX_SENTENCES]:
        alike = [original for original in originals if _are_alike(sentence, original)]
        is_negated = word_overlap.is_negated(sentence)
        if alike and all(word_overlap.is_negated(original) != is_negated for original in alike):
            return sentence
    return None


def padding(text: str, sources: str) -> str | None:
    """Why the text says little for its length, if it does."""
    words = word_overlap.sequence(text)
    if len(words) < _MIN_WORDS_FOR_PADDING:
        return None
    fillers = _FILLER.findall(text)
    if len(fillers) >= max(_MIN_FILLERS, len(words) / _WORDS_PER_FILLER):
        return f'it has {len(fillers)} filler phrases, such as "{fillers[0]}"'
    density = _density(words)
    if density < _MIN_DENSITY:
        return f"only {density:.0%} of its words add something"
    if len(words) > max(_SHORT_TEXT_WORDS, 2 * len(sources.split())):
        return "it is more than twice as long as its sources"
    return None


def _numbers_in(text: str, words: set[str]) -> set[str]:
    """The numbers of a text, their parts (14 and 30 for 14:30), and those that it spells out."""
    numbers = set()
    for number in _NUMBER.findall(text):
        numbers.add(_normal_number(number))
        numbers.update(_normal_number(part) for part in re.split("[.,:]", number))
    numbers.update(number for number, spellings in _NUMBER_WORDS.items() if spellings & words)
    return numbers


def _normal_number(number: str) -> str:
    """The number without separators of thousands and leading zeros, and with a decimal point."""
    without_thousands = re.sub(r"[.,](?=\d{3}\b)", "", number)
    return without_thousands.replace(",", ".").lstrip("0") or "0"


def _names_in(text: str) -> Iterator[str]:
    """The identifiers, and the words whose capital has no other reason than that they are names."""
    is_german = len(_COMMON_GERMAN_WORD.findall(text)) > len(text) / _CHARACTERS_PER_GERMAN_WORD
    for sentence in sentences(text):
        for match in _NAME.finditer(sentence):
            word = match.group()
            before = sentence[: match.start()]
            if not _is_capitalised_word(word) or _is_name(word, before, is_german):
                yield word


def _is_name(word: str, before: str, is_german: bool) -> bool:
    if is_german and (_BEFORE_A_NOUN.search(before) or _NOUN_ENDING.search(word)):
        return False
    return bool(_IN_MID_SENTENCE.search(before)) and word_overlap.sequence(word)[0] not in STOP_WORDS


def _is_name_in(name: str, words: set[str], stems: set[str]) -> bool:
    """An identifier must be among the words exactly. A plain name may have another ending, as in "Adas"."""
    may_be_inflected = _is_capitalised_word(name)
    for part in word_overlap.sequence(name):
        is_inflected = may_be_inflected and (part[:_STEM_LENGTH] in stems or part[:-1] in words)
        if part not in words and not is_inflected:
            return False
    return True


def _is_capitalised_word(word: str) -> bool:
    return word.istitle() and word.isalpha()


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words}


def _are_alike(sentence: str, original: str) -> bool:
    return support(sentence, original) >= _MIN_SHARE_IN_SOURCE and support(original, sentence) >= _MIN_SHARE_OF_SOURCE


def _density(words: list[str]) -> float:
    """The share of words that add something. A long text repeats words by nature, so it counts stretch by stretch."""
    new_words = 0
    for start in range(0, len(words), _STRETCH_WORDS):
        new_words += len(set(words[start : start + _STRETCH_WORDS]) - STOP_WORDS)
    return new_words / len(words)
