"""Recognises a text inside another one, by its sentences and its names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from cm_core.text import naming, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TRIMMINGS = ".!?#-* "
# Anything shorter stands in many notes by chance. A whole text counts from a shorter length.
_TELLING, _TELLING_IF_ALL, _TELLING_NAME = 20, 8, 12
_TEXTS = 50
# A text with more than this of its own, and with more of its own than it repeats, only quotes.
_OWN_CHARACTERS = 200
_PASSAGE = 200


@dataclass(frozen=True)
class Match:
    has_most_of_it: bool
    has_little_else: bool
    has_nothing_else: bool
    passage: str


@dataclass(frozen=True)
class Traces:
    """What would give a text away. `bodies` has the sentences of each of its versions."""

    bodies: set[frozenset[str]]
    names: set[str]
    # The sentences with which other notes began too. They alone do not make a copy.
    common: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        texts: Collection[str],
        names: Iterable[str] = (),
        *,
        beginnings: Iterable[str] = (),
        templates: Iterable[str] = (),
    ) -> "Traces":
        longest = sorted(set(texts), key=len, reverse=True)[:_TEXTS]
        boilerplate = frozenset().union(*map(_sentences, templates))
        bodies = {_sentences(text) - boilerplate for text in longest} - {frozenset()}
        folded = set(map(terms.fold, names))
        links = {f"[[{name}{end}" for name in folded for end in "]|#"}
        called = links | {name for name in folded if len(name) >= _TELLING_NAME}
        return cls(bodies, called, frozenset().union(*map(_sentences, beginnings)))

    @cached_property
    def sentences(self) -> frozenset[str]:
        return frozenset().union(*self.bodies)

    def sentences_in(self, text: str) -> set[str]:
        folded = terms.fold(text)
        return {sentence for sentence in self.sentences if sentence in folded}

    def match(self, text: str) -> Match | None:
        """None unless the text has a name or a sentence."""
        folded, sentences = terms.fold(text), self.sentences
        found = {sentence for sentence in sentences if sentence in folded}
        telling = found or {name for name in self.names if name in folded}
        if not telling:
            return None
        is_only_common = found <= self.common and not sentences <= self.common
        has_most = any(_length(body & found) > _length(body) / 2 for body in self.bodies)
        own = len(folded) - _length(found)
        passage = _passage(text, telling - self.common or telling)
        return Match(
            has_most_of_it=has_most and not is_only_common,
            has_little_else=own <= max(_OWN_CHARACTERS, _length(found)),
            has_nothing_else=own <= _length(found) / 10 and not is_only_common,
            passage=passage,
        )


def as_written(text: str) -> list[str]:
    """Its telling sentences."""
    sentences = (sentence.strip().strip(_TRIMMINGS) for sentence in _SENTENCE_END.split(text))
    return [sentence for sentence in sentences if len(sentence) >= _TELLING]


def _length(sentences: Iterable[str]) -> int:
    return sum(map(len, sentences))


def _passage(text: str, telling: Collection[str]) -> str:
    parts = (part for part in _SENTENCE_END.split(text) if any(each in terms.fold(part) for each in telling))
    # Someone may have wrapped the line, and then no part has all of it.
    found = " ".join(next(parts, "").split())
    wanted = max(telling, key=len) if not found else next(each for each in telling if each in terms.fold(found))
    start = max(terms.fold(found).find(wanted) - _PASSAGE // 4, 0)
    return naming.shorten(("…" + found[start:] if start else found) or wanted, _PASSAGE)


def _sentences(text: str) -> frozenset[str]:
    sentences = {terms.fold(sentence).strip(_TRIMMINGS) for sentence in _SENTENCE_END.split(text)}
    telling = [each for each in sentences if len(each) >= _TELLING]
    if not telling and len(whole := terms.fold(text).strip(_TRIMMINGS)) >= _TELLING_IF_ALL:
        return frozenset([whole])
    return frozenset(sorted(telling, key=lambda each: (-len(each), each))[:200])
