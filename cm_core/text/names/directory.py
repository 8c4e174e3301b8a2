"""Says which things a note mentions: by the names that the tagger has found in it, and by its very words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cm_core.text.names import spellings, words
from cm_core.text.names.name import PERSON, Name
from cm_core.text.names.things import IsOlder, Thing, Things
from cm_core.text.stopwords import STOP_WORDS

# Stands in a reading's words where a name cannot go on.
_BREAK = "."
_ENDS_A_NAME = frozenset(",;:!?()…")


class Reading(NamedTuple):
    """What has been made of one note."""

    # The keys of its words, with spaces between them. Those of words with a capital have one too.
    words: str
    names: list[Name]


def words_of(passages: Iterable[Sequence[str]]) -> str:
    """Makes `Reading.words`."""
    keys = []
    for passage in passages:
        for word in passage:
            if key := words.key(word):
                keys.append(key if word == word.lower() else key.capitalize())
            elif word in _ENDS_A_NAME:
                keys.append(_BREAK)
        keys.append(_BREAK)
    return " ".join(keys)


class _Spelling(NamedTuple):
    keys: tuple[str, ...]
    thing: Thing
    # One word in lower case, such as "notion", may be no name.
    needs_capital: bool


class Directory:
    def __init__(self, things: Things, wanted: Iterable[Thing]) -> None:
        """It looks only for the `wanted` things. The others are known so as not to mistake them for these."""
        self._things = things
        self._wanted = set(wanted)
        self._by_first_word: dict[str, set[_Spelling]] = defaultdict(set)
        for thing in self._wanted:
            for spelling in _literal_spellings(thing):
                self._by_first_word[spelling.keys[0]].add(spelling)

    def fingerprint(self) -> str:
        """For a directory of entities: a text that changes whenever `mentioned` may answer differently."""
        lines = []
        longer = self._things.longer
        for thing in self._wanted:
            keys = sorted(thing.keys | spellings.shorter_keys(thing.name))
            meanings = [(key, key in thing.keys, [other.entity for other in longer.get(key, [])]) for key in keys]
            literal = sorted({(spelling.keys, spelling.needs_capital) for spelling in _literal_spellings(thing)})
            lines.append(f"{thing.entity} {thing.name.label} {meanings} {literal}")
        return "\n".join(sorted(lines))

    def mentioned(self, reading: Reading, is_older: IsOlder = lambda entity: True) -> set[Thing]:
        return self._wanted.intersection([*self._things.meant_by(reading.names, is_older), *self._spelt_out(reading)])

    def _spelt_out(self, reading: Reading) -> Iterator[Thing]:
        keys = reading.words.lower().split()
        if self._by_first_word.keys().isdisjoint(keys):
            return
        as_written = reading.words.split()
        has_capitals = as_written != keys
        for position, key in enumerate(keys):
            for spelling in self._by_first_word.get(key, ()):
                if tuple(keys[position : position + len(spelling.keys)]) != spelling.keys:
                    continue
                lacks_capital = spelling.needs_capital and has_capitals and as_written[position] == key
                if not lacks_capital and not self._is_other_name(spelling, reading):
                    yield spelling.thing

    def _is_other_name(self, spelling: _Spelling, reading: Reading) -> bool:
        """Whether the word is part of a name that the tagger has found, which then decides who is meant."""
        if len(spelling.keys) > 1:
            return False
        for name in reading.names:
            is_of_person = PERSON in (name.label, spelling.thing.name.label)
            is_known = spellings.key(name) in self._things.owners
            if (is_of_person or is_known) and spelling.keys[0] in words.keys(name.text):
                return True
        return False


def _literal_spellings(thing: Thing) -> Iterator[_Spelling]:
    """A part of a person's name, such as "Koch", counts only where the tagger has taken it for a name."""
    is_person = thing.name.label == PERSON
    for name in thing.uses:
        keys = words.keys(name.text)
        if not keys or STOP_WORDS.issuperset(keys):
            continue
        if len(keys) > 1:
            yield _Spelling(keys, thing, needs_capital=False)
            yield _Spelling((*keys[:-1], f"{keys[-1]}s"), thing, needs_capital=False)
        elif not is_person or (spellings.key(name) == spellings.key(thing.name) and not name.gender):
            yield _Spelling(keys, thing, needs_capital=not thing.name.text.islower())
