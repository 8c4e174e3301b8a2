"""The formats that hold at one place in the text. A control word changes them until its group ends."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from cm_core.formats.readers.content.blocks import Style
from cm_core.formats.readers.content.paragraphs import index_shift
from cm_core.formats.readers.rtf.syntax import Word

# By control word, the field that it switches on or off, or that gets its number.
_CHARACTER_SWITCHES = {
    "b": "is_bold",
    "i": "is_italic",
    "strike": "is_struck",
    "striked": "is_struck_twice",
    "deleted": "is_deleted",
    "mvf": "is_deleted",
    "v": "is_hidden",
}
_CHARACTER_NUMBERS = {"f": "font", "fs": "size"}
_PARAGRAPH_NUMBERS = {
    "s": "style",
    "li": "indent",
    "ls": "list_id",
    "ilvl": "list_level",
    "itap": "table_depth",
    "outlinelevel": "outline_level",
    "dropcapli": "lines_of_first_letter",
}
_POSITIONS = {"super": 1, "sub": -1, "nosupersub": 0}
_SHIFTS = {"up": 1, "dn": -1}
_USUAL_SHIFT = 6
WORDS = frozenset(
    [*_CHARACTER_SWITCHES, *_CHARACTER_NUMBERS, *_PARAGRAPH_NUMBERS, *_POSITIONS, *_SHIFTS, "plain", "pard", "intbl"]
)


@dataclass(frozen=True)
class CharacterFormat:
    is_bold: bool = False
    is_italic: bool = False
    is_struck: bool = False
    is_struck_twice: bool = False
    is_deleted: bool = False
    is_hidden: bool = False
    font: int | None = None
    # 1 for raised text, and -1 for lowered.
    position: int = 0
    # Both are in half points.
    size: int = 24
    shift: int = 0


@dataclass(frozen=True)
class ParagraphFormat:
    style: int = 0
    indent: int = 0
    list_id: int = 0
    list_level: int = 0
    table_depth: int = 0
    outline_level: int | None = None
    lines_of_first_letter: int = 0


@dataclass(frozen=True)
class Formatting:
    characters: CharacterFormat = CharacterFormat()
    paragraph: ParagraphFormat = ParagraphFormat()
    link: str = ""
    # Such as a footnote or a text box in a passage that a tracked change deletes.
    is_within_deleted: bool = False

    @property
    def is_deleted(self) -> bool:
        return self.characters.is_deleted or self.is_within_deleted

    @cached_property
    def style(self) -> Style:
        characters = self.characters
        position = characters.position or index_shift(characters.shift, characters.size)
        return Style(
            bold=characters.is_bold,
            italic=characters.is_italic,
            struck=characters.is_struck or characters.is_struck_twice or self.is_deleted,
            raised=position > 0,
            lowered=position < 0,
            link=self.link,
        )


@lru_cache(maxsize=4096)
def after(formatting: Formatting, word: Word) -> Formatting:
    """The word is one of `WORDS`."""
    characters = _characters_after(formatting.characters, word)
    return replace(formatting, characters=characters, paragraph=_paragraph_after(formatting.paragraph, word))


def _characters_after(characters: CharacterFormat, word: Word) -> CharacterFormat:
    if word.name == "plain":
        return CharacterFormat()
    if word.name in _CHARACTER_SWITCHES:
        return replace(characters, **{_CHARACTER_SWITCHES[word.name]: word.is_on})
    if word.name in _CHARACTER_NUMBERS and word.number is not None:
        return replace(characters, **{_CHARACTER_NUMBERS[word.name]: word.number})  # type: ignore[arg-type]
    if word.name in _POSITIONS:
        return replace(characters, position=_POSITIONS[word.name] if word.is_on else 0)
    if word.name in _SHIFTS:
        return replace(characters, shift=_SHIFTS[word.name] * (_USUAL_SHIFT if word.number is None else word.number))
    return characters


def _paragraph_after(paragraph: ParagraphFormat, word: Word) -> ParagraphFormat:
    if word.name == "pard":
        return ParagraphFormat()
    if word.name == "intbl":
        return replace(paragraph, table_depth=max(paragraph.table_depth, 1))
    if word.name in _PARAGRAPH_NUMBERS:
        return replace(paragraph, **{_PARAGRAPH_NUMBERS[word.name]: word.number or 0})
    return paragraph
