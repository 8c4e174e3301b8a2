"""Makes sentences whose names are tagged. They share no name with the held-out notes.

The slots in `sentences.txt`:

{P}  a person, in any form     {F}  a full name        {V}  a first name      {N}  a surname
{T}  Frau or Herr and a name   {E}  Ms or Mr and one   {G}  a German genitive
{O}  an organisation           {L}  a place            {S}  a system          {thing}, {Ding}  no name
"""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cm_core.text.names import words
from cm_core.text.names.name import ORGANISATION, PERSON, PLACE, SYSTEM

_FOLDER = Path(__file__).parent
_BENCH = _FOLDER.parents[1] / "bench"
_FILLINGS_OF_A_SENTENCE = 32
_FILLINGS_OF_A_STATEMENT = 1
_SHARE_OF_NAMELESS_STATEMENTS = 0.7
_SHARE_MADE_UP = 0.3
_SHARE_IN_LOWER_CASE = 0.1
_SHARE_IN_TITLE_CASE = 0.02
# Words that say what kind of thing a name stands for, and which the held-out names may share.
_GENERIC_WORDS = {"gmbh", "ltd", "verlag"}
_SLOT = re.compile(r"\{(\w+)\}")
_SLOT_OF_LIST = {
    "women": "V",
    "men": "V",
    "others": "V",
    "surnames": "N",
    "organisations": "O",
    "places": "L",
    "systems": "S",
}


class Part(NamedTuple):
    """A piece of a sentence. Only a name has a label."""

    text: str
    label: str | None = None
    # Of a name that begins with a first name which tells.
    is_woman: bool | None = None


class Lists:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        stored = tomllib.loads((_FOLDER / "names.toml").read_text(encoding="utf-8"))
        self.whole = {key: [" ".join(item.split()) for item in text.split(",")] for key, text in stored.items()}
        self._held_out = _held_out_words()
        self._usable = {key: list(filter(self.is_usable, items)) for key, items in self.whole.items()}

    def is_usable(self, name: str) -> bool:
        return self._held_out.isdisjoint(words.keys(name))

    def fill(self, slot: str) -> list[Part]:
        match slot:
            case "P":
                return self.fill(self._chance.choice("FFFFVVVVNTE"))
            case "V":
                return [self._first_name()]
            case "N":
                return [Part(self._surname(), PERSON)]
            case "F":
                first = self._first_name()
                text = first.text if self._chance.random() < 0.93 else f"{first.text[0]}."
                return [Part(f"{text} {self._surname()}", PERSON, first.is_woman if text == first.text else None)]
            case "T":
                title = self._chance.choice(["Frau ", "Herr ", "Herrn ", "Dr. ", "Frau Dr. "])
                return [Part(title), *self.fill("N")]
            case "E":
                return [Part(self._chance.choice(["Ms ", "Mr ", "Mrs. ", "Mr. ", "Dr ", "Prof. "])), *self.fill("N")]
            case "G":
                (name,) = self.fill(self._chance.choice("VVVFN"))
                return [name._replace(text=name.text + ("'" if name.text[-1] in "sxz" else "s"))]
            case "O":
                return [Part(self._organisation(), ORGANISATION)]
            case "L":
                return [Part(self._real_or_made_up("places"), PLACE)]
            case "S":
                return [Part(self._real_or_made_up("systems"), SYSTEM)]
        return [Part(self._any({"thing": "things", "Ding": "dinge"}[slot]))]

    def _any(self, key: str) -> str:
        return self._chance.choice(self._usable[key])

    def _first_name(self) -> Part:
        (key,) = self._chance.choices(["women", "men", "others"], [10, 10, 1])
        return Part(self._any(key), PERSON, {"women": True, "men": False}.get(key))

    def _surname(self) -> str:
        return self._any("wordlike_surnames") if self._chance.random() < 0.05 else self._real_or_made_up("surnames")

    def _organisation(self) -> str:
        (form,) = self._chance.choices(["listed", "ending", "beginning", "partners"], [12, 6, 1, 1])
        if form == "listed":
            return self._real_or_made_up("organisations")
        if form == "beginning":
            return f"{self._any('organisation_beginnings')} {self._surname()}"
        if form == "partners":
            return f"{self._surname()} & {self._surname()}"
        core = self._made_up(self._chance.choice(["surnames", "organisations", "places"]))
        return f"{core} {self._any('organisation_endings')}"

    def _real_or_made_up(self, key: str) -> str:
        return self._made_up(key) if self._chance.random() < _SHARE_MADE_UP else self._any(key)

    def _made_up(self, key: str) -> str:
        """The start of one name and the end of another, so that the tagger cannot learn the lists by heart."""
        while True:
            start = self._any(key).split()[0]
            end = self._any(key).split()[0]
            name = start[: len(start) // 2 + 1] + end[len(end) // 2 :]
            if self.is_usable(name):
                return name


def draw(chance: random.Random) -> list[list[Part]]:
    lists = Lists(chance)
    sentences = []
    for line in (_FOLDER / "sentences.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            fillings = _FILLINGS_OF_A_SENTENCE if "{" in line else _FILLINGS_OF_A_SENTENCE // 9
            sentences += [_filled(line, lists) for _ in range(fillings)]
    for parts, pattern in _labelled_statements(lists):
        if len(parts) == 1:
            if chance.random() < _SHARE_OF_NAMELESS_STATEMENTS:
                sentences.append(parts)
            continue
        if all(lists.is_usable(part.text) for part in parts if part.label):
            sentences.append(parts)
        sentences += [_filled(pattern, lists) for _ in range(_FILLINGS_OF_A_STATEMENT)]
    return [_in_any_case(sentence, chance) for sentence in sentences]


def _filled(pattern: str, lists: Lists) -> list[Part]:
    parts = []
    for position, piece in enumerate(_SLOT.split(pattern)):
        parts += lists.fill(piece) if position % 2 else [Part(piece)]
    return parts


def _in_any_case(sentence: list[Part], chance: random.Random) -> list[Part]:
    drawn = chance.random()
    if drawn < _SHARE_IN_LOWER_CASE:
        return [part._replace(text=part.text.lower()) for part in sentence]
    if drawn < _SHARE_IN_LOWER_CASE + _SHARE_IN_TITLE_CASE:
        return [part if part.label else Part(part.text.title()) for part in sentence]
    return sentence


def _labelled_statements(lists: Lists) -> Iterator[tuple[list[Part], str]]:
    """Each statement as it stands, and with slots in the place of its names."""
    slots = {name: slot for key, slot in _SLOT_OF_LIST.items() for name in lists.whole[key]}
    slots |= {f"{name}s": "G" for name, slot in slots.items() if slot in "VN" and f"{name}s" not in slots}
    labels = {"V": PERSON, "N": PERSON, "G": PERSON, "O": ORGANISATION, "L": PLACE, "S": SYSTEM}
    any_name = re.compile(rf"\b({'|'.join(map(re.escape, sorted(slots, key=len, reverse=True)))})\b")
    # A name in lower case may as well be a word.
    unclear = set(lists.whole["unclear"]) | {name.lower() for name in slots if len(name) > 4}
    any_unclear = re.compile(rf"[{{}}]|\b(?:{'|'.join(map(re.escape, sorted(unclear)))})\b")
    for statement in _statements():
        pieces = any_name.split(statement)
        texts = pieces[::2]
        names = pieces[1::2]
        # Two names side by side may be one.
        if any(any_unclear.search(text) for text in texts) or " " in texts[1:-1]:
            continue
        parts = [Part(texts[0])]
        pattern = texts[0]
        for name, text in zip(names, texts[1:], strict=True):
            parts += [Part(name, labels[slots[name]]), Part(text)]
            pattern += f"{{{slots[name]}}}{text}"
        yield parts, pattern


def _statements() -> Iterator[str]:
    for file in sorted(_BENCH.glob("changes/families-*.toml")):
        for family in tomllib.loads(file.read_text(encoding="utf-8"))["families"]:
            yield from (family["fact"], *family["ends"], *family["other"], *family["same"])
    for file in sorted(_BENCH.glob("changes/notes-training-*.toml")):
        for pair in tomllib.loads(file.read_text(encoding="utf-8"))["pairs"]:
            yield from (pair["earlier"], pair["later"])


def _held_out_words() -> set[str]:
    found: set[str] = set()
    for file in _BENCH.glob("layers/entity_sets/held-out-*.toml"):
        for name in re.findall(r"\[([^\[\]|]+)\|", file.read_text(encoding="utf-8")):
            found.update(words.keys(name))
    return found - _GENERIC_WORDS
