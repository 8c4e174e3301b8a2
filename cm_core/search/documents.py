"""A note as the search sees it: a document of chunks, and the postings of their terms.

A chunk's key is `document << 20 | position`, so the chunks around it have the keys around it. A posting is
one 64-bit number: the key, a bit for "in the title or tags", the term's count, and the chunk's words.
"""

import hashlib
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cm_core.model.note import Note
from cm_core.model.results.conversations import Message
from cm_core.text import chunks, date_mentions, terms

# Raise this when chunks, terms or postings come out differently. Keywords are then indexed again.
RECIPE = 5
# Ends the path of a note's second document, which has the text in <private> tags too.
WITH_SPANS = "#private"

POSITION_BITS = 20
_KEY_SHIFT, _HEAD_SHIFT, _COUNT_SHIFT = 18, 17, 10
_MOST_COUNT, _MOST_WORDS = 127, 1023
# So that a segment of the longest messages still fits its keys.
_CHUNKS_PER_MESSAGE = 16_000

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]


class Turn(NamedTuple):
    """A message within a document. Its chunks begin at `start`."""

    start: int
    id: str
    speaker: str
    at: str


@dataclass(frozen=True, slots=True)
class Document:
    """A note without its text and properties, or a run of messages. The body starts at the chunk `body`."""

    number: int
    path: str
    note: Note
    chunks: int
    words: int
    body: int
    longest: int
    # The day that its opening names, as in minutes and journals, else the note's.
    day: str
    # Who speaks in it, if it is written as a dialogue.
    speakers: tuple[str, ...] = ()
    turns: tuple[Turn, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Document":
        stored |= {"note": Note(**stored["note"]), "speakers": tuple(stored["speakers"])}
        stored["turns"] = tuple(Turn(*turn) for turn in stored["turns"])
        return cls(**stored)

    @property
    def labels(self) -> set[str]:
        """What a filter can look it up by."""
        return {
            f"type:{self.note.type}",
            f"status:{self.note.status}",
            *(f"tag:{t.partition('/')[0]}" for t in self.note.tags),
        }

    def turn_at(self, position: int) -> Turn:
        return self.turns[bisect(self.turns, position, key=lambda turn: turn.start) - 1]


@dataclass(frozen=True)
class Analysis:
    document: Document
    texts: list[str]
    postings: dict[str, list[int]]


@dataclass(frozen=True)
class Chunks:
    """In the order of their keys. A chunk that is not embedded yet has a vector of zeros."""

    keys: Integers
    texts: list[str]
    vectors: Floats


@dataclass(frozen=True)
class Postings:
    """One term's postings, unpacked, in the order of their keys."""

    keys: Integers
    in_head: Integers
    counts: Integers
    words: Integers

    @classmethod
    def unpack(cls, packed: Integers) -> "Postings":
        return cls(
            packed >> _KEY_SHIFT, packed >> _HEAD_SHIFT & 1, packed >> _COUNT_SHIFT & _MOST_COUNT, packed & _MOST_WORDS
        )


def analyse(number: int, path: str, note: Note) -> Analysis:
    opening = _opening(note)
    body = chunks.split(note.content)
    texts = [*opening, *body][: (1 << POSITION_BITS) - 3] or [note.title]
    head = terms.count("\n".join([_name(note), *note.tags, *_values(note.properties.get("aliases", []))]))[0]
    head[terms.as_typed(note.id)] = 1
    postings, words = _postings(number, texts, head)
    named = [] if note.source_date or note.valid_from else date_mentions.stated(f"{note.title}\n{note.content[:100]}")
    day = next((period.first for period in named if period.first == period.last), note.date)
    spoken = Counter(filter(None, map(chunks.speaker, body)))
    speakers = tuple(name for name, times in spoken.items() if times > 2)
    bare = replace(note, content="", properties={})
    document = Document(number, path, bare, len(texts), words, len(opening), max(map(len, texts)), day, speakers)
    return Analysis(document, texts, postings)


def analyse_messages(number: int, path: str, about: Note, messages: Sequence[Message]) -> Analysis:
    texts: list[str] = []
    turns = []
    for message in messages:
        turns.append(Turn(len(texts), message.message_id, message.speaker, message.at))
        said = f"{message.speaker}: {message.text.strip()}"
        texts += ([said] if len(said.encode()) <= chunks.LONGEST else chunks.split(said))[:_CHUNKS_PER_MESSAGE]
    postings, words = _postings(number, texts, Counter())
    # Any message can be long, so a short one always counts as short.
    document = Document(number, path, about, len(texts), words, 0, chunks.LONGEST, about.date, turns=tuple(turns))
    return Analysis(document, texts, postings)


def key(number: int, position: int) -> int:
    return number << POSITION_BITS | position


def position_of(chunk: int) -> int:
    return chunk & ((1 << POSITION_BITS) - 1)


def owner(posting: int) -> int:
    """The number of the document that a posting belongs to."""
    return posting >> (_KEY_SHIFT + POSITION_BITS)


def text_hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _postings(number: int, texts: list[str], head: Counter[str]) -> tuple[dict[str, list[int]], int]:
    postings: dict[str, list[int]] = defaultdict(list)
    total = 0
    for position, text in enumerate(texts):
        counts, words = terms.count(text)
        total += words
        base = key(number, position) << _KEY_SHIFT | min(words, _MOST_WORDS)
        if position == 0:
            counts |= head
        for term, count in counts.items():
            in_head = position == 0 and term in head
            postings[term].append(base | in_head << _HEAD_SHIFT | min(count, _MOST_COUNT) << _COUNT_SHIFT)
    return postings, total


def _name(note: Note) -> str:
    """The title, and the file's name where a person chose another. In Obsidian, that is the note's name."""
    stem = note.path.rpartition("/")[2][:-3]
    is_known = stem.startswith(note.id) or terms.fold(stem) in terms.fold(note.title)
    return note.title if is_known else f"{note.title}, {stem}"


def _opening(note: Note) -> list[str]:
    """The chunks before the body: title and tags, then the note's own properties."""
    start, name = terms.fold(note.content[:1000]), _name(note)
    repeats_body = terms.fold(name).rstrip("…") in start[: len(name) + 10]
    head = [] if repeats_body else chunks.split(f"{name} ({', '.join(note.tags)})" if note.tags else name)
    properties = note.properties | ({"source": note.source} if note.source else {})
    lines = (f"- {name}: {text}" for name, value in properties.items() if (text := ", ".join(_values(value))))
    return head + chunks.split("\n".join(lines))


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if text := " ".join(re.sub(r"\[\[|\]\]", "", value).split()):
            yield text
    else:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
