"""Checks a derived text against its sources, and for padding. No model is needed for this part."""

import re

from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=\d[.!?])\s+(?=[A-Z][a-z]* [a-z])|\n+")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_NAME = re.compile(r"(?<![\w.])(?:[A-ZÄÖÜ][\w+#]+|[a-z]+(?:_\w+|[A-Z]\w*))")
_GERMAN = re.compile(r"(?i)\b(?:der|das|und|ist|wir|nicht|wird|mit|für|eine?|auf|den|dem)\b")
# In German every noun has a capital. A name is the one with no article or adjective before it.
_BEFORE_A_NOUN = re.compile(r"(?i)(?:\b(?:d[aei][emnrs]|ein|kein|im|am|vom|zum|zur|ins|beim)|\w{2}(?:e|e[nrsm])|\d) $")
_NOUN = re.compile(r"(?:ung|heit|keit|schaft|ion)(?:en)?$")
_SPELLED = (
    "zero null|one eins eine|two zwei|three drei|four vier|five fünf|six sechs|seven sieben|eight acht|nine neun"
    "|ten zehn|eleven elf|twelve zwölf"
)
_VALUES = {word: str(value) for value, words in enumerate(_SPELLED.split("|")) for word in words.split()}
_FILLER = re.compile(
    r"(?i)\b(?:it(?: is|'s) (?:\w+ )?(?:important|worth|interesting)|it should be noted|needless to say"
    r"|as (?:\w+ )?mentioned|at the end of the day|in (?:general|summary|conclusion|other words)"
    r"|basically|essentially|actually|generally|really|very"
    r"|(?:kind|sort) of|as a matter of fact|all things considered|es ist wichtig|im (?:grunde|prinzip|allgemeinen)"
    r"|wie (?:bereits|schon) (?:gesagt|erwähnt)|grundsätzlich|eigentlich|sozusagen|letztendlich|quasi)\b"
)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if re.search(r"\w", sentence)]


def unsupported(text: str, sources: str) -> list[str]:
    """The numbers and names that stand in the text, and in none of the sources."""
    words = set(word_overlap.sequence(sources))
    numbers = {_plain(part) for whole in _NUMBER.findall(sources) for part in (whole, *re.split("[.,:]", whole))}
    numbers.update(_VALUES[word] for word in words & _VALUES.keys())
    found = [number for number in _NUMBER.findall(text) if _plain(number) not in numbers]
    stems, is_german = {word[:5] for word in words}, len(_GERMAN.findall(text)) > len(text) / 100
    for sentence in sentences(text):
        for name in _NAME.finditer(sentence):
            before, parts = sentence[: name.start()], word_overlap.sequence(name.group())
            is_plain = name.group().istitle() and name.group().isalpha()
            is_noun = is_german and (_BEFORE_A_NOUN.search(before) or _NOUN.search(name.group()))
            if is_plain and (is_noun or not re.search(r"\w[^:\"“„]*$", before) or parts[0] in STOP_WORDS):
                continue
            if not all(part in words or (is_plain and (part[:5] in stems or part[:-1] in words)) for part in parts):
                found.append(name.group())
    return list(dict.fromkeys(found))


def support(sentence: str, source: str) -> float:
    """The share of the sentence's telling words that the source has, by their beginnings."""
    own, other = ({word[:5] for word in word_overlap.words(text) - STOP_WORDS} for text in (sentence, source))
    return len(own & other) / len(own) if own else 1.0


def reversal(text: str, sources: str) -> str | None:
    """A sentence that has the words of some sentences of the sources, and the negation of none of them."""
    originals = sentences(sources)[:500]
    for sentence in sentences(text)[:50]:
        alike = [each for each in originals if min(support(sentence, each), 1.5 * support(each, sentence)) >= 0.75]
        if alike and all(word_overlap.is_negated(each) != word_overlap.is_negated(sentence) for each in alike):
            return sentence
    return None


def padding(text: str, sources: str) -> str | None:
    """Why the text says little for its length, if it does."""
    words = word_overlap.sequence(text)
    if len(words) < 15:
        return None
    if len(fillers := _FILLER.findall(text)) >= max(3, len(words) / 20):
        return f'it has {len(fillers)} filler phrases, such as "{fillers[0]}"'
    # A long text repeats words by nature, so this looks at one stretch at a time.
    stretches = [words[start : start + 80] for start in range(0, len(words), 80)]
    if (density := sum(len(set(stretch) - STOP_WORDS) for stretch in stretches) / len(words)) < 0.3:
        return f"only {density:.0%} of its words add something"
    return "it is more than twice as long as its sources" if len(words) > max(40, 2 * len(sources.split())) else None


def _plain(number: str) -> str:
    return re.sub(r"[.,](?=\d{3}\b)", "", number).replace(",", ".").lstrip("0") or "0"
