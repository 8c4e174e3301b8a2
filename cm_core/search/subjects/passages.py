"""Cuts a document of the index into passages: stretches of a conversation that are short enough to have one subject.

A task of a coding conversation is one passage, and a chat is cut every few messages. A passage's vector is the mean of
its chunks' vectors, in which small talk counts for little.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from cm_core.search.documents import Document, Floats
from cm_core.search.meaning import Scale
from cm_core.search.ranking import unit
from cm_core.search.subjects import keywords

# Raise this when the passages of the same document would come out differently.
RECIPE = 1

_MESSAGES_PER_PASSAGE = 6
# Fewer messages at the end belong to the passage before them.
_LEAST_MESSAGES = 3
# A chunk counts as often as it has keywords, up to this many.
_MOST_WEIGHT = 10
# With fewer different keywords, a passage is only small talk.
_LEAST_KEYWORDS = 3
_MOST_KEYWORDS = 60
# The weights of a card's task, outcome and files.
_CARD_WEIGHTS = np.array([1.0, 1.0, 0.6], np.float32)
_CHUNKS_OF_CARD_IN_WORDS = 2
_CAPITALISED = re.compile(r"\b[A-ZÄÖÜ]\w{2,}")


@dataclass(frozen=True, kw_only=True)
class Passage:
    """The chunks from `start` up to `end` of the document at `path`. A thread's description has none."""

    vector: Floats
    # How often it has each of its most frequent keywords.
    keywords: dict[str, int]
    # The id of its first message, or the path of its card. Every machine gets the same.
    name: str = ""
    conversation: str = ""
    at: str = ""
    # Who speaks in its conversation. It is empty for a coding task.
    speakers: str = ""
    path: str = ""
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Said:
    """The text of one chunk. `id` is that of its message, or for a card that of the conversation."""

    id: str
    text: str
    # The speakers call each other by name whatever the subject is.
    without_names: str


def of_document(document: Document, texts: Sequence[str], vectors: Floats, scale: Scale) -> list[Passage]:
    """Takes the texts and the vectors of a chat's segment, or of a card."""
    words = [keywords.of(chunk.without_names) for chunk in _chunks(document, texts, 0, len(texts))]
    centred = scale.without_programming(scale.centred(vectors))
    if document.is_card:
        weighted = centred * _CARD_WEIGHTS[:, None]
        spans = [(0, len(texts))]
    else:
        weights = np.array([min(len(chunk_words), _MOST_WEIGHT) for chunk_words in words], np.float32)
        weighted = centred * weights[:, None]
        spans = _spans(document)

    passages = []
    for start, end in spans:
        counts = Counter(word for chunk_words in words[start:end] for word in chunk_words)
        if len(counts) < _LEAST_KEYWORDS:
            continue
        turn = document.turn_at(start)
        passage = Passage(
            vector=unit(weighted[start:end].sum(axis=0)),
            keywords=dict(counts.most_common(_MOST_KEYWORDS)),
            name=document.id_of(turn) if turn else document.path,
            conversation=document.note.title,
            at=turn.at if turn else document.note.created,
            speakers=" ".join(sorted({turn.speaker for turn in document.turns})),
            path=document.path,
            start=start,
            end=end,
        )
        passages.append(passage)
    return passages


def of_description(texts: Sequence[str], vectors: Floats, scale: Scale) -> Passage:
    """Takes the chunks of a thread's title, text and summary."""
    counts = Counter(keywords.of("\n".join(texts)))
    vector = unit(scale.without_programming(scale.centred(vectors)).sum(axis=0))
    return Passage(vector=vector, keywords=dict(counts.most_common(_MOST_KEYWORDS)))


def keywords_by_conversations(passages: Sequence[Passage]) -> Counter[str]:
    """For each keyword, the number of conversations that have it."""
    counts: Counter[str] = Counter()
    for _, own in groupby(sorted(passages, key=attrgetter("conversation")), key=attrgetter("conversation")):
        counts.update({word for passage in own for word in passage.keywords})
    return counts


def most_in(document: Document) -> int:
    """How many passages a document has, if none is small talk."""
    return 1 if document.is_card else len(_spans(document))


def said_in(passage: Passage, document: Document, texts: Sequence[str]) -> list[Said]:
    """What can be quoted from a passage. A card's list of files cannot."""
    return _chunks(document, texts, passage.start, _CHUNKS_OF_CARD_IN_WORDS if document.is_card else passage.end)


def _chunks(document: Document, texts: Sequence[str], start: int, end: int) -> list[Said]:
    names = {name for turn in document.turns for name in turn.speaker.split()}

    def unless_name(word: re.Match[str]) -> str:
        """The start of a name counts too, as Mel does for Melanie."""
        return "," if any(name.startswith(word[0]) for name in names) else word[0]

    chunks = []
    for position in range(start, end):
        turn = document.turn_at(position)
        text = texts[position].removeprefix(f"{turn.speaker}:").strip() if turn else texts[position]
        said_id = document.id_of(turn) if turn else document.note.title
        chunks.append(Said(said_id, text, _CAPITALISED.sub(unless_name, text)))
    return chunks


def _spans(document: Document) -> list[tuple[int, int]]:
    turns = document.turns
    first_turns = range(0, max(len(turns) - _LEAST_MESSAGES + 1, 1), _MESSAGES_PER_PASSAGE)
    starts = [turns[number].start for number in first_turns]
    return list(zip(starts, [*starts[1:], document.chunks], strict=True))
