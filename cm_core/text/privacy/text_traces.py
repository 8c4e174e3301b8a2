"""Recognises a text inside another one, by its sentences and its names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from cm_core.text import naming, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# Punctuation and Markdown around a sentence, which a copy may have changed.
_TRIMMINGS = ".!?#-* "

# Anything shorter stands in many notes by chance. A whole text counts from a shorter length than a sentence.
_MIN_SENTENCE_LENGTH = 20
_MIN_WHOLE_TEXT_LENGTH = 8
_MIN_NAME_LENGTH = 12
# Only the longest versions of a text are looked for, and only their longest sentences.
_MAX_VERSIONS = 50
_MAX_SENTENCES = 200
# A text only quotes if it has more than this of its own, and more of its own than it repeats.
_MAX_OTHER_LENGTH = 200
# A text has nothing else if it repeats at least this many characters for each one of its own.
_REPEATED_PER_OTHER = 10
# The passage that is shown, and how much of it comes before the trace.
_PASSAGE_LENGTH = 200
_LEAD_IN_LENGTH = 50


@dataclass(frozen=True)
class Match:
    """How much of the traced text another one has, and how much it has besides."""

    has_most_of_it: bool
    has_little_else: bool
    has_nothing_else: bool
    # The place where it was found, to show to the user.
    passage: str


@dataclass(frozen=True)
class Traces:
    """What would give a text away."""

    # The sentences of each of its versions.
    bodies: set[frozenset[str]]
    # Its names, and the starts of wikilinks to it.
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
        """The traces of a text's versions and names. The sentences of `templates` are no traces."""
        longest = sorted(set(texts), key=len, reverse=True)[:_MAX_VERSIONS]
        boilerplate = _sentences_of_all(templates)
        bodies = {_sentences(text) - boilerplate for text in longest}
        bodies.discard(frozenset())
        name_traces = set()
        for name in map(terms.fold, names):
            name_traces.update([f"[[{name}]", f"[[{name}|", f"[[{name}#"])
            if len(name) >= _MIN_NAME_LENGTH:
                name_traces.add(name)
        return cls(bodies, name_traces, _sentences_of_all(beginnings))

    @cached_property
    def sentences(self) -> frozenset[str]:
        return frozenset().union(*self.bodies)

    def sentences_in(self, text: str) -> set[str]:
        return _contained(self.sentences, terms.fold(text))

    def match(self, text: str) -> Match | None:
        """Compares another text with the traces. None if it has neither a sentence nor a name."""
        folded = terms.fold(text)
        repeated = _contained(self.sentences, folded)
        traces = repeated or _contained(self.names, folded)
        if not traces:
            return None
        is_only_common = repeated <= self.common and not self.sentences <= self.common
        has_most = any(_length(body & repeated) > _length(body) / 2 for body in self.bodies)
        repeated_length = _length(repeated)
        other_length = len(folded) - repeated_length
        return Match(
            has_most_of_it=has_most and not is_only_common,
            has_little_else=other_length <= max(_MAX_OTHER_LENGTH, repeated_length),
            has_nothing_else=other_length <= repeated_length / _REPEATED_PER_OTHER and not is_only_common,
            passage=_passage(text, (traces - self.common) or traces),
        )


def as_written(text: str) -> list[str]:
    """The sentences of a text that are long enough to give it away, in their own spelling."""
    sentences = (sentence.strip().strip(_TRIMMINGS) for sentence in _SENTENCE_END.split(text))
    return [sentence for sentence in sentences if len(sentence) >= _MIN_SENTENCE_LENGTH]


def _contained(traces: Iterable[str], folded_text: str) -> set[str]:
    return {trace for trace in traces if trace in folded_text}


def _length(sentences: Iterable[str]) -> int:
    return sum(map(len, sentences))


def _passage(text: str, traces: Collection[str]) -> str:
    """The first sentence of the text that has one of the traces, shortened around it."""
    for sentence in _SENTENCE_END.split(text):
        folded = terms.fold(sentence)
        for trace in traces:
            if trace in folded:
                return _excerpt(" ".join(sentence.split()), folded.find(trace))
    # Someone may have wrapped the line, and then no sentence has all of it.
    return naming.shorten(max(traces, key=len), _PASSAGE_LENGTH)


def _excerpt(sentence: str, position: int) -> str:
    start = position - _LEAD_IN_LENGTH
    if start > 0:
        sentence = "…" + sentence[start:]
    return naming.shorten(sentence, _PASSAGE_LENGTH)


def _sentences_of_all(texts: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(_sentences, texts))


def _sentences(text: str) -> frozenset[str]:
    """The folded sentences by which a text is recognised. A text with only short ones counts as one sentence."""
    sentences = {terms.fold(sentence).strip(_TRIMMINGS) for sentence in _SENTENCE_END.split(text)}
    long_enough = [sentence for sentence in sentences if len(sentence) >= _MIN_SENTENCE_LENGTH]
    if not long_enough:
        whole = terms.fold(text).strip(_TRIMMINGS)
        return frozenset([whole]) if len(whole) >= _MIN_WHOLE_TEXT_LENGTH else frozenset()
    long_enough.sort(key=lambda sentence: (-len(sentence), sentence))
    return frozenset(long_enough[:_MAX_SENTENCES])
