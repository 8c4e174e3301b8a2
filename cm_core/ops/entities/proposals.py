"""The names that recur in the notes which a caller may see, and have no entity yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from cm_core.model import vocab
from cm_core.model.note import Note
from cm_core.ops.entities import known
from cm_core.ops.reader import Reader
from cm_core.store import answers
from cm_core.text.markdown import links
from cm_core.text.names import spellings, things, words
from cm_core.text.names.directory import Directory
from cm_core.text.names.name import PERSON, Name
from cm_core.text.names.things import Thing, Things

ENTITY = "entity"

_FEWEST_NOTES = 3
# The inbox has no more at a time, however many names a vault brings. Each answer makes room for the next.
_MOST_PROPOSALS = 20
_LEAST_MEAN_SURENESS = 0.75
# Of the notes that have its word, this share must have it as a name. "Mail" is seldom one.
_LEAST_SHARE_AS_NAME = 0.5


@dataclass(frozen=True, kw_only=True)
class Proposal:
    # Its id in the inbox, and then one for each other spelling. An answer is stored under all of them.
    item_ids: list[str]
    name: str
    label: str
    aliases: list[str]
    # Those that mention it, the earliest first.
    notes: list[Note]
    # Whether its name stands only in private notes.
    is_private: bool


def are_possible(reader: Reader) -> bool:
    """Whether there are enough notes for a name to recur."""
    return len(list(islice(reader.knowledge(), _FEWEST_NOTES))) == _FEWEST_NOTES


def open_proposals(reader: Reader) -> list[Proposal]:
    """Those that are mentioned most come first."""
    found = reader.names.found()
    if len(found) < _FEWEST_NOTES:
        return []
    notes = {note.id: note for note in reader.knowledge() if note.status != vocab.CONFLICT_COPY}
    found = {note_id: names for note_id, names in found.items() if note_id in notes}
    joined = things.join(chain.from_iterable(found.values()), known.names(reader, found))
    tagged_in = _notes_by_thing(joined, found)
    recurring = _recurring(reader, tagged_in, notes)
    if not recurring:
        return []
    mentioned_in, notes_with_word = _look_through(reader, Directory(joined, recurring), recurring, notes)
    proposals = []
    for thing in recurring:
        if len(tagged_in[thing]) >= _LEAST_SHARE_AS_NAME * notes_with_word[_only_word(thing)]:
            proposals.append(_proposal(thing, mentioned_in[thing], found))
    return proposals[:_MOST_PROPOSALS]


def _notes_by_thing(joined: Things, found: Mapping[str, Sequence[Name]]) -> dict[Thing, set[str]]:
    """For each thing that has no entity, the ids of the notes in which the tagger has found it."""
    tagged_in = defaultdict(set)
    for note_id, names in found.items():
        for thing in joined.meant_by(names):
            if not thing.entity:
                tagged_in[thing].add(note_id)
    return tagged_in


def _recurring(reader: Reader, tagged_in: Mapping[Thing, set[str]], notes: Mapping[str, Note]) -> list[Thing]:
    answered = answers.answered(reader.workspace)
    counts = {thing: _count_origins(notes[note_id] for note_id in ids) for thing, ids in tagged_in.items()}
    recurring: list[Thing] = []
    for thing in sorted(counts, key=lambda thing: (-counts[thing], thing.name.text)):
        # Some of them may yet turn out to be ordinary words.
        if counts[thing] < _FEWEST_NOTES or len(recurring) == 2 * _MOST_PROPOSALS:
            break
        is_open = not any(item_id in answered for item_id in _item_ids(thing))
        if is_open and _is_surely_a_name(thing) and not reader.linked_as(links.fold(thing.name.text)):
            recurring.append(thing)
    return recurring


def _count_origins(notes: Iterable[Note]) -> int:
    """The parts of one document count once. What is outdated, or only says again what its sources say, does not."""
    current = [note for note in notes if note.status == "active" and not note.derived]
    return len({(note.source, note.parent) if note.source and note.parent else note.id for note in current})


def _is_surely_a_name(thing: Thing) -> bool:
    sureness = sum(name.sureness * count for name, count in thing.uses.items())
    return sureness >= _LEAST_MEAN_SURENESS * thing.uses.total()


def _look_through(
    reader: Reader, directory: Directory, wanted: Sequence[Thing], notes: Mapping[str, Note]
) -> tuple[dict[Thing, list[Note]], Counter[str]]:
    """Returns the notes that mention each thing, and how many notes have each name of one word."""
    single_words = {_only_word(thing) for thing in wanted}
    mentioned_in = defaultdict(list)
    notes_with_word: Counter[str] = Counter()
    for note_id, reading in reader.names.readings():
        if note := notes.get(note_id):
            notes_with_word.update(single_words.intersection(reading.words.lower().split()))
            for thing in directory.mentioned(reading):
                mentioned_in[thing].append(note)
    return mentioned_in, notes_with_word


def _only_word(thing: Thing) -> str:
    """Empty for a name of several words, or with a title."""
    keys = words.keys(_written(thing.name))
    return keys[0] if len(keys) == 1 else ""


def _proposal(thing: Thing, notes: list[Note], found: Mapping[str, Sequence[Name]]) -> Proposal:
    """An entity that agents will see gets no spelling from a private note."""
    public = {name for note in notes if not note.private for name in found.get(note.id, ()) if name in thing.uses}
    public_name = _public_name(thing, public)
    is_private = public_name is None
    name = public_name or thing.name
    title = _written(name._replace(label=thing.name.label))
    aliases = {title.casefold(): title}
    for other in sorted(thing.uses if is_private else public, key=lambda other: (-len(other.text), other)):
        text = other.text.removesuffix("s") if spellings.key(other) in thing.genitives else other.text
        alias = _written(other._replace(text=text, label=thing.name.label))
        aliases.setdefault(alias.casefold(), alias)
    return Proposal(
        item_ids=_item_ids(thing),
        name=title,
        label=thing.name.label,
        aliases=list(aliases.values())[1:],
        notes=sorted(notes, key=lambda note: (note.date, note.created, note.id)),
        is_private=is_private,
    )


def _public_name(thing: Thing, public: set[Name]) -> Name | None:
    """The thing's main name as a public note has it: in its usual spelling if there is one, or else in another."""
    main_key = spellings.key(thing.name)
    by_text = {name.text: name for name in sorted(public) if spellings.key(name) == main_key}
    any_spelling = next(iter(by_text.values()), None)
    return by_text.get(thing.name.text, any_spelling)


def _written(name: Name) -> str:
    """A surname alone keeps its title."""
    text = name.text.title() if name.label == PERSON and name.text.islower() else name.text
    return f"{name.title} {text}" if name.title and " " not in text else text


def _item_ids(thing: Thing) -> list[str]:
    main_key = spellings.key(thing.name)
    return [answers.item_id(ENTITY, [key]) for key in (main_key, *sorted(thing.keys - {main_key}))]
