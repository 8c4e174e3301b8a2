"""The entities that a workspace has, with their names."""

from collections.abc import Iterator, Mapping, Sequence

from cm_core.model.note import Note
from cm_core.ops.reader import Reader
from cm_core.store import notefile
from cm_core.store.catalog import rows
from cm_core.text import word_overlap
from cm_core.text.names import spellings, words
from cm_core.text.names.name import ORGANISATION, PERSON, PLACE, SYSTEM, Name

# The labels that people give, which say by which shorter forms a name may go.
_LABELS = {
    PERSON: "person people mensch contact kontakt colleague kollege kollegin",
    ORGANISATION: "organisation organization org company firma unternehmen vendor supplier lieferant",
    PLACE: "place location city ort stadt",
    SYSTEM: "system service tool software database datenbank technology",
}
_LABEL_OF_WORD = {word: label for label, listed in _LABELS.items() for word in listed.split()}


def notes(reader: Reader) -> list[Note]:
    listed = reader.marked("type:entity", "type:person")
    return [note for note in listed if note.status == "active" and not reader.is_template(note)]


def names(reader: Reader, found: Mapping[str, Sequence[Name]]) -> dict[str, list[Name]]:
    """The names of each entity by its id, the title first. `found` has the names in each note."""
    entities = [note for note in notes(reader) if note.type == "entity" or _has_name_as_title(note, found)]
    return {note.id: list(_names_of(notefile.without_spans(note))) for note in reader.read(entities)}


def named_in_thought(reader: Reader, text: str) -> list[Note]:
    """Like `Reader.named_in`, but not Anna Berger for "Anna Schmidt". What is in doubt is left to the daemon."""
    return [note for note in reader.read(reader.named_in(text)) if not _may_be_namesake(reader, note, text)]


def _has_name_as_title(note: Note, found: Mapping[str, Sequence[Name]]) -> bool:
    """A note of the type `person` may as well be a remark, such as "Anna likes tea"."""
    title = spellings.core(spellings.parse(note.title, PERSON).text)
    return any(spellings.core(name.text) == title for name in found.get(note.id, ()))


def _label_of(note: Note) -> str:
    return _LABEL_OF_WORD.get(str(note.properties.get("label") or note.type).lower(), "")


def _names_of(note: Note) -> Iterator[Name]:
    for text in (note.title, *rows.aliases(note)):
        yield spellings.parse(text, _label_of(note))


def _may_be_namesake(reader: Reader, note: Note, text: str) -> bool:
    """Whether the text has only a part of a person's name, and that may be someone else's.

    It may be if a capitalised word stands in the place of the rest, or if another entity's name has that part too.
    """
    title = word_overlap.sequence(note.title)
    if _label_of(note) != PERSON or len(title) < 2:
        return False
    said = f" {' '.join(word_overlap.sequence(text))} "
    for name in (note.title, *rows.aliases(note)):
        parts = word_overlap.sequence(name)
        if parts not in ([title[0]], [title[-1]]) and f" {' '.join(parts)} " in said:
            return False
    others = [other for other in reader.marked("type:entity") if other.id != note.id]
    shared = {word for other in others for word in word_overlap.sequence(other.title)}
    written = ["", *words.WORD.findall(text), ""]
    for before, word, after in zip(written, written[1:], written[2:], strict=False):
        is_first_name_alone = word.casefold() == title[0] and not after.istitle()
        is_surname_alone = word.casefold() == title[-1] and not before.istitle()
        if (is_first_name_alone or is_surname_alone) and word.casefold() not in shared:
            return False
    return True
