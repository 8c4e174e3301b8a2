"""Joins the spellings that stand for one thing.

A shorter form joins a longer one only if there is no other that it may be short for. So "Anna" joins "Anna Berger"
unless there is an "Anna Schmidt" too, and two full names never become one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cm_core.text.names import spellings
from cm_core.text.names.name import ORGANISATION, PERSON, PLACE, SYSTEM, Name

# A key that ends in s is a genitive if at least this share of its uses stand like one.
_SHARE_OWNING = 0.5
_TIMES_AS_COMMON = 10

# Says whether the entity with an id was there when a certain note was written.
IsOlder = Callable[[str], bool]


@dataclass(eq=False)
class Thing:
    # Its fullest name.
    name: Name
    # How often each spelling was found. Those that only an entity's note gives count 0.
    uses: Counter[Name] = field(default_factory=Counter)
    keys: set[str] = field(default_factory=set)
    # Those of the keys that are genitives of another.
    genitives: set[str] = field(default_factory=set)
    # The id of its note, if it has one.
    entity: str | None = None


@dataclass(frozen=True)
class Things:
    all: list[Thing]
    # By each key, the things that have it. There are several only if entities share a name.
    owners: Mapping[str, list[Thing]]
    # By each key, the things for whose names it may be short.
    longer: Mapping[str, list[Thing]]

    def meant_by(self, names_in_note: Iterable[Name], is_older: IsOlder = lambda entity: True) -> set[Thing]:
        """The alias "Anna" of Anna Berger does not hold where Anna Schmidt may be meant.

        That is in a note which names her, or which was written after she became an entity.
        """
        keys = {spellings.key(name) for name in names_in_note}
        meant = set()
        for key in keys:
            owners = self.owners.get(key, [])
            if len(owners) != 1:
                continue
            base = key.removesuffix("s") if key in owners[0].genitives else key
            others = [thing for thing in self.longer.get(base, []) if thing is not owners[0]]
            is_alias = base != spellings.key(owners[0].name)
            is_named = any(spellings.key(other.name) in keys for other in others)
            if not is_named and not (is_alias and any(other.entity and is_older(other.entity) for other in others)):
                meant.add(owners[0])
        return meant


def join(found: Iterable[Name], entities: Mapping[str, Sequence[Name]]) -> Things:
    """`entities` has the names of each entity by its id, the title first."""
    uses_by_key: dict[str, Counter[Name]] = defaultdict(Counter)
    for name, count in Counter(found).items():
        uses_by_key[spellings.key(name)][name] = count
    uses_by_key.pop("", None)
    known = [_of_entity(entity, names, uses_by_key) for entity, names in sorted(entities.items())]
    known_keys = {key for thing in known for key in thing.keys}
    new = [Thing(_usual(uses), uses, {key}) for key, uses in sorted(uses_by_key.items()) if key not in known_keys]

    kept: list[Thing] = []
    longer: dict[str, list[Thing]] = defaultdict(list)
    for thing in sorted(_without_genitives(known + new, {}), key=_fullest_first):
        candidates = [other for other in longer.get(spellings.key(thing.name), []) if _may_be(thing, other)]
        if len(candidates) == 1 and not (thing.entity and candidates[0].entity):
            _absorb(candidates[0], thing)
        elif thing.entity or not candidates:
            kept.append(thing)
            for key in spellings.shorter_keys(thing.name):
                longer[key].append(thing)
    # Only now is it known that "Annas" may be Anna Berger's.
    kept = _without_genitives(kept, longer)
    return Things(kept, _owners(kept), longer)


def _of_entity(entity: str, names: Sequence[Name], uses_by_key: Mapping[str, Counter[Name]]) -> Thing:
    keys = {spellings.key(name) for name in names} - {""}
    uses = Counter(dict.fromkeys(names, 0))
    for key in sorted(keys):
        uses.update(uses_by_key.get(key, {}))
    title = names[0]
    found = uses_by_key.get(spellings.key(title))
    usual = _usual(found) if found else title
    gender = next((name.gender for name in names if name.gender), usual.gender)
    return Thing(title._replace(label=title.label or usual.label, gender=gender), uses, keys, entity=entity)


def _usual(uses: Counter[Name]) -> Name:
    """The best spelling of one key, with the label that most uses have."""
    labels: Counter[str] = Counter()
    texts: Counter[str] = Counter()
    for name, count in sorted(uses.items()):
        labels[name.label] += count
        texts[name.text] += count

    def merit(name: Name) -> tuple[bool, bool, int, Name]:
        # "Müller" is the name, and "mueller" a way to type it.
        return not name.text.islower(), not name.text.isascii(), texts[name.text], name

    ((label, _),) = labels.most_common(1)
    return max(uses, key=merit)._replace(label=label)


def _fullest_first(thing: Thing) -> tuple[int, int]:
    return -len(spellings.core(thing.name.text)), -len(spellings.key(thing.name))


def _may_be(short: Thing, long: Thing) -> bool:
    """The label of one word is less sure than that of a whole name. But a town is not the club that has its name."""
    if long.name.label != SYSTEM and _is_word_before(short, long):
        return False
    if short.name.gender and long.name.gender and short.name.gender != long.name.gender:
        return False
    if long.name.label == PERSON:
        return short.name.label == PERSON or (short.name.label == ORGANISATION and not short.entity)
    if long.name.label == ORGANISATION:
        is_titled = any(name.title for name in short.uses)
        return short.name.label != PLACE and not is_titled and not (short.entity and short.name.label == PERSON)
    return short.name.label not in (PERSON, PLACE)


def _is_word_before(short: Thing, long: Thing) -> bool:
    """Whether the longer is more likely a slip of the tagger, as "Woohoo Melanie" is among many a "Melanie"."""
    is_rare = not long.entity and _TIMES_AS_COMMON * long.uses.total() <= short.uses.total()
    return is_rare and not short.name.title and spellings.key(long.name).endswith(spellings.key(short.name))


def _absorb(kept: Thing, other: Thing) -> None:
    kept.uses.update(other.uses)
    kept.keys |= other.keys
    kept.genitives |= other.genitives
    kept.entity = kept.entity or other.entity
    kept.name = kept.name._replace(gender=kept.name.gender or other.name.gender)


def _without_genitives(things: list[Thing], longer: Mapping[str, list[Thing]]) -> list[Thing]:
    """Joins "Annas" to "Anna", but not an "Andreas" who owns nothing to "Andrea"."""
    owners = _owners(things)
    kept = []
    for thing in things:
        key = spellings.key(thing.name)
        base = spellings.key(thing.name._replace(text=thing.name.text.removesuffix("s")))
        bases = owners.get(base) or longer.get(base, [])
        if thing.entity or base == key or not bases or not _is_genitive(thing, bases[0]):
            kept.append(thing)
        elif len(bases) == 1:
            _absorb(bases[0], thing)
            bases[0].genitives.add(key)
    return kept


def _is_genitive(thing: Thing, base: Thing) -> bool:
    if thing.name.label == PLACE or (thing.name.label == PERSON and " " in thing.name.text):
        return True
    # "Windows" often stands before a noun too.
    if base.name.label != PERSON and not base.entity and thing.uses.total() > base.uses.total():
        return False
    owning = sum(count for name, count in thing.uses.items() if name.may_own)
    return owning >= _SHARE_OWNING * thing.uses.total()


def _owners(things: list[Thing]) -> dict[str, list[Thing]]:
    owners = defaultdict(list)
    for thing in things:
        for key in thing.keys:
            owners[key].append(thing)
    return owners
