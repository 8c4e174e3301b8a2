"""A statement is one chunk of a note or a message. Statements are what is compared, since a note can hold many."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cm_core.model import speakers, vocab
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.search.corpus import Corpus
from cm_core.search.documents import WITH_SPANS, Document, Floats, Turn, chunk_key, number_of, position_of
from cm_core.search.meaning import Scale

_TITLE_LENGTH = 100
_WORDS_OF_A_FACT = 3


@dataclass(frozen=True, eq=False)
class Place:
    """Where a statement stands."""

    document: Document
    position: int

    @classmethod
    def of(cls, corpus: Corpus, key: int) -> "Place":
        return cls(corpus.documents[number_of(key)], position_of(key))

    @property
    def key(self) -> int:
        return chunk_key(self.document.number, self.position)

    @property
    def turn(self) -> Turn | None:
        return self.document.turn_at(self.position)

    @property
    def id(self) -> str:
        """That of its note or message."""
        return self.document.id_of(self.turn)

    @property
    def moment(self) -> tuple[str, str]:
        """Sorts by time: by the day that it speaks of, and then by when it was written."""
        if turn := self.turn:
            return day_of(turn.at), turn.at
        return self.document.note.date, self.document.note.created

    @property
    def is_by_person(self) -> bool:
        """Whether it is in a message that a person wrote."""
        turn = self.turn
        # What a machine says is often a guess, an example or an echo.
        return turn is not None and not speakers.is_machine(turn.speaker)


@dataclass(frozen=True, eq=False)
class Statement:
    place: Place
    # What the cross-encoder reads.
    text: str
    # Centred, so that its product with another is their similarity.
    vector: Floats
    # That of its note, if the text does not begin with it.
    title: str = ""
    # Whether its vector is that of a title such as "Notes" or "March". Such are close, and state nothing.
    is_bare_name: bool = False

    @property
    def with_title(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text

    def similarity(self, other: "Statement") -> float:
        return float(self.vector @ other.vector)


def states_facts(document: Document) -> bool:
    """Whether a note can be in a pair. Threads, episodes and summaries have their own ways of being renewed.

    Of a note with text in <private> tags, only the document without that text is compared. An entity
    without text is only a name.
    """
    if document.note.type == "entity" and document.chunks <= max(document.body, 1):
        return False
    return not vocab.type_named(document.note.type).is_layer and not document.path.endswith(WITH_SPANS)


def is_in_force(note: Note) -> bool:
    """Whether nobody has ended the note yet, so that it can still have rivals."""
    return note.status == "active"


def read(corpus: Corpus, places: Collection[Place], scale: Scale) -> list[Statement]:
    """The statements at these places, in their order."""
    if not places:
        return []
    keys = {place.key for place in places}
    keys.update(_in_text(place).key for place in places)
    chunks = corpus.chunks(keys)
    sorted_keys = chunks.keys.tolist()
    texts = dict(zip(sorted_keys, chunks.texts, strict=True))
    vectors = dict(zip(sorted_keys, scale.centred(chunks.vectors), strict=True))
    return [statement_at(place, texts, vectors[place.key]) for place in places]


def statement_at(place: Place, texts: Mapping[int, str], vector: Floats) -> Statement:
    """`texts` has the chunks by their keys."""
    in_text = _in_text(place)
    text = texts[in_text.key]
    if turn := place.turn:
        return Statement(place, text.removeprefix(f"{turn.speaker}: "), vector)
    title = place.document.note.title[:_TITLE_LENGTH]
    if in_text.position == 0 or text.startswith(title.removesuffix("…")):
        return Statement(in_text, text, vector)
    if in_text is not place:
        # It is the title that is close to the other statement, so the title may be what states the fact.
        return Statement(in_text, f"{title}. {text}", vector, is_bare_name=len(title.split()) < _WORDS_OF_A_FACT)
    return Statement(place, text, vector, title)


def _in_text(place: Place) -> Place:
    """A title or a property is read together with the start of the note's text."""
    document = place.document
    if place.position < document.body < document.chunks:
        return Place(document, document.body)
    return place
