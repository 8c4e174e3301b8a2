"""A note as search sees it: a document of chunks, and the postings that say which chunk holds which term.

A chunk's key is `document number << 20 | position`, so the chunks around it have the keys around it.

A posting is one 64-bit number. From its highest bits to its lowest, it holds:

    the chunk's key | whether the term is in the head (1 bit) | the term's count (7 bits) | the chunk's words (10 bits)

The head of a note is its name, tags, aliases and id. Their terms are counted with the first chunk.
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
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Message
from cm_core.model.vocab import CARD, CODING
from cm_core.text import chunks, date_mentions, own_properties, terms
from cm_core.text.markdown import marked_spans, shown

# Raise this when chunks, terms or postings come out differently. Keywords are then indexed again.
RECIPE = 8
# Ends the path of a note's second document, which has the text in <private> tags too.
WITH_SPANS = "#private"

POSITION_BITS = 20
POSITION_MASK = (1 << POSITION_BITS) - 1

_KEY_SHIFT = 18
_IN_HEAD_SHIFT = 17
_COUNT_SHIFT = 10
# The largest values that a posting has room for. They also serve as masks.
_LARGEST_COUNT = 127
_MOST_WORDS = 1023

# Some keys stay free, so that a window of chunks never reaches into the next document.
_MOST_CHUNKS_PER_NOTE = (1 << POSITION_BITS) - 3
# So that a segment of the longest messages still fits its keys.
_MOST_CHUNKS_PER_MESSAGE = 16_000

# A date within this many characters of a note's start is taken for the day that the note is about.
_DATE_WITHIN = 100
# Someone speaks in a note if this many chunks begin with their name. Fewer may be a label, such as "Note:".
_LEAST_CHUNKS_PER_SPEAKER = 3
# To see whether a text starts with its title, this many characters are folded. The title may come a few
# characters in, such as after a heading's "#".
_START_LENGTH = 1000
_TITLE_OFFSET = 10

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]


class Turn(NamedTuple):
    """A message within a document. Its chunks begin at the position `start`."""

    start: int
    id: str
    speaker: str
    at: str


@dataclass(frozen=True, slots=True)
class Document:
    """One note, one run of messages, or one card. The index stores it as JSON, under the names of these fields."""

    number: int
    path: str
    # Without its text and properties. For messages, a stand-in whose title is the conversation's name.
    note: Note
    # How many chunks and words it has.
    chunks: int
    words: int
    # The position of the first chunk of the note's text. The title and the properties come before it.
    body: int
    # The length of its longest chunk, in characters.
    longest: int
    # The day that its opening names, as in minutes and journals, or else the note's date.
    day: str
    # Who speaks in it, if it is a note that is written as a dialogue.
    speakers: tuple[str, ...] = ()
    # Empty for a note.
    turns: tuple[Turn, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Document":
        stored["note"] = Note(**stored["note"])
        stored["speakers"] = tuple(stored["speakers"])
        stored["turns"] = tuple(Turn(*turn) for turn in stored["turns"])
        return cls(**stored)

    @property
    def is_card(self) -> bool:
        """Whether it is a task of a coding conversation, which lies among the messages. `search/work/` reads those."""
        return self.note.type == CARD and self.note.source == CODING

    @property
    def is_coding(self) -> bool:
        """Whether it is a run of messages from a coding conversation."""
        return bool(self.turns) and self.note.source == CODING

    @property
    def labels(self) -> set[str]:
        """What a filter can look the document up by: its type, its status and its tags."""
        labels = {tag_label(tag) for tag in self.note.tags}
        labels.add(type_label(self.note.type))
        labels.add(status_label(self.note.status))
        return labels

    @property
    def days(self) -> set[str]:
        """The user's days on which it is found. A run of messages can end on a later day than it began."""
        if self.turns:
            return {day_of(self.day), day_of(self.turns[-1].at)}
        return {day_of(self.day)}

    def id_of(self, turn: Turn | None) -> str:
        """The id of the note, or of one of the messages."""
        if turn is None:
            return self.note.id
        return f"{self.note.title}#{turn.id}"

    def turn_at(self, position: int) -> Turn | None:
        """The message to which the chunk at this position belongs, or None in a note."""
        if not self.turns:
            return None
        following = bisect(self.turns, position, key=lambda turn: turn.start)
        return self.turns[following - 1]


@dataclass(frozen=True)
class Analysis:
    """What goes into the index for one document: the texts of its chunks, and its postings by term."""

    document: Document
    texts: list[str]
    postings: dict[str, list[int]]


@dataclass(frozen=True)
class Chunks:
    """Some chunks, in the order of their keys. One that is not embedded yet has a vector of zeros."""

    keys: Integers
    texts: list[str]
    vectors: Floats


@dataclass(frozen=True, slots=True)
class Postings:
    """Postings as they are stored. Those of one term are sorted, and so are in the order of their chunks' keys."""

    packed: Integers

    @classmethod
    def joined(cls, several: Sequence["Postings"]) -> "Postings":
        return cls(np.concatenate([np.zeros(0, np.int64), *[postings.packed for postings in several]]))

    def __len__(self) -> int:
        return len(self.packed)

    @property
    def keys(self) -> Integers:
        return self.packed >> _KEY_SHIFT

    @property
    def head_counts(self) -> Integers:
        """The head counts a term once at most, so these are 1 or 0."""
        return (self.packed >> _IN_HEAD_SHIFT) & 1

    @property
    def counts(self) -> Integers:
        return (self.packed >> _COUNT_SHIFT) & _LARGEST_COUNT

    @property
    def words(self) -> Integers:
        return self.packed & _MOST_WORDS

    def within(self, numbers: Integers) -> "Postings":
        """Those of one term's postings that belong to the documents with these numbers. It reads no others."""
        starts = self.packed.searchsorted(numbers << (_KEY_SHIFT + POSITION_BITS))
        ends = self.packed.searchsorted((numbers + 1) << (_KEY_SHIFT + POSITION_BITS))
        return Postings(self.packed[joined_ranges(starts, ends - starts)])


def joined_ranges(starts: Integers, sizes: Integers) -> Integers:
    """The numbers of several ranges in a row: the starts 3 and 10 with the sizes 2 and 1 give 3, 4, 10."""
    places_in_result = sizes.cumsum() - sizes
    offsets = np.repeat(starts - places_in_result, sizes)
    numbers: Integers = offsets + np.arange(len(offsets))
    return numbers


def analyse(number: int, path: str, note: Note) -> Analysis:
    """Cuts a note into chunks, and counts their terms."""
    note = replace(note, content=shown.of(note.content))
    opening = _title_chunks(note) + _property_chunks(note)
    body = chunks.split(note.content)
    texts = (opening + body)[:_MOST_CHUNKS_PER_NOTE] or [note.title]
    postings, words = _postings(number, texts, _head_terms(note))
    document = Document(
        number=number,
        path=path,
        note=replace(note, content="", properties={}),
        chunks=len(texts),
        words=words,
        body=len(opening),
        longest=max(len(text) for text in texts),
        day=_day_it_is_about(note),
        speakers=_speakers(body),
    )
    return Analysis(document, texts, postings)


def analyse_messages(number: int, path: str, about: Note, messages: Sequence[Message]) -> Analysis:
    """Makes one document of a run of messages. `about` stands in for its note."""
    texts: list[str] = []
    turns = []
    for message in messages:
        turns.append(Turn(len(texts), message.message_id, message.speaker, message.at))
        texts += _message_chunks(message)
    postings, words = _postings(number, texts, head=Counter())
    document = Document(
        number=number,
        path=path,
        note=about,
        chunks=len(texts),
        words=words,
        body=0,
        # Any message can be long, so a short one always counts as short.
        longest=chunks.LONGEST,
        day=about.date,
        turns=tuple(turns),
    )
    return Analysis(document, texts, postings)


def chunk_key(number: int, position: int) -> int:
    return (number << POSITION_BITS) | position


def posting(key: int, count: int, words: int, *, is_in_head: bool) -> int:
    """Packs the facts about one term in one chunk. Numbers that are too large are stored as the largest that fit."""
    packed = (key << _KEY_SHIFT) | (min(count, _LARGEST_COUNT) << _COUNT_SHIFT) | min(words, _MOST_WORDS)
    return packed | (1 << _IN_HEAD_SHIFT) if is_in_head else packed


def number_of(key: int) -> int:
    """The number of the document that a chunk belongs to."""
    return key >> POSITION_BITS


def position_of(key: int) -> int:
    return key & POSITION_MASK


def number_of_posting(posting: int) -> int:
    """The number of the document that a posting belongs to."""
    return posting >> (_KEY_SHIFT + POSITION_BITS)


def text_hash(text: str) -> bytes:
    """The key of a chunk's vector. The same text has the same vector, wherever it stands."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def type_label(note_type: str) -> str:
    return f"type:{note_type}"


def status_label(status: str) -> str:
    return f"status:{status}"


def tag_label(tag: str) -> str:
    """A nested tag has the label of its first part, because a filter for `role` also finds `role/system`."""
    return f"tag:{tag.partition('/')[0]}"


def file_stem(path: str) -> str:
    """The name of a note's file, without its folder and ".md"."""
    file_name = path.rpartition("/")[2]
    return file_name[: -len(".md")]


def _postings(number: int, texts: list[str], head: Counter[str]) -> tuple[dict[str, list[int]], int]:
    """Returns a document's postings by term, and its number of words."""
    postings: dict[str, list[int]] = defaultdict(list)
    total_words = 0
    for position, text in enumerate(texts):
        counts, words = terms.count(text)
        total_words += words
        key = chunk_key(number, position)
        if position == 0:
            counts |= head
        for term, count in counts.items():
            postings[term].append(posting(key, count, words, is_in_head=position == 0 and term in head))
    return postings, total_words


def _head_terms(note: Note) -> Counter[str]:
    aliases = _texts_in(note.properties.get("aliases", []))
    counts, _ = terms.count("\n".join([_name(note), *note.tags, *aliases]))
    counts[terms.as_typed(note.id)] = 1
    return counts


def _name(note: Note) -> str:
    """The title, and the file's name where a person chose another. In Obsidian, that is the note's name."""
    stem = file_stem(note.path)
    if stem.startswith(note.id) or terms.fold(stem) in terms.fold(note.title):
        return note.title
    return f"{note.title}, {stem}"


def _title_chunks(note: Note) -> list[str]:
    """The note's name and tags as chunks. There are none if its text begins with that name anyway."""
    name = _name(note)
    start = terms.fold(note.content[:_START_LENGTH])
    # A title that was cut from the text ends in an ellipsis.
    if terms.fold(name).removesuffix("~~").rstrip("…") in start[: len(name) + _TITLE_OFFSET]:
        return []
    if note.tags:
        return chunks.split(f"{name} ({', '.join(note.tags)})")
    return chunks.split(name)


def _property_chunks(note: Note) -> list[str]:
    """The properties that a person gave the note, and its source, as the chunks of a list."""
    properties = own_properties.of(note)
    if note.source:
        properties["source"] = note.source
    lines = []
    for name, value in properties.items():
        if text := ", ".join(_texts_in(value)):
            lines.append(f"- {name}: {text}")
    return chunks.split("\n".join(lines))


def _texts_in(value: Any) -> Iterator[str]:
    """The texts in a property's value, however deeply nested, without the brackets of wikilinks."""
    if isinstance(value, str):
        words = re.sub(r"\[\[|\]\]", "", value).split()
        if words:
            yield " ".join(words)
        return
    items = value.values() if isinstance(value, dict) else value
    for item in items:
        yield from _texts_in(item)


def _day_it_is_about(note: Note) -> str:
    if note.source_date or note.valid_from:
        return note.date
    opening = f"{note.title}\n{marked_spans.part(note.content, 0, _DATE_WITHIN)}"
    for period in date_mentions.stated(marked_spans.without_struck(opening)):
        if period.first == period.last:
            return period.first
    return note.date


def _speakers(body: list[str]) -> tuple[str, ...]:
    counts = Counter(chunks.speaker(text) for text in body)
    return tuple(name for name, count in counts.items() if name and count >= _LEAST_CHUNKS_PER_SPEAKER)


def _message_chunks(message: Message) -> list[str]:
    text = f"{message.speaker}: {shown.of_message(message.text).strip()}"
    if len(text.encode()) <= chunks.LONGEST:
        return [text]
    return chunks.split(text)[:_MOST_CHUNKS_PER_MESSAGE]
