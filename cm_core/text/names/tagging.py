"""Makes names of the words that the tagger has marked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cm_core.text.names import spellings, words
from cm_core.text.names.name import LABELS, MAN, PERSON, WOMAN, Name
from cm_core.text.stopwords import STOP_WORDS

_MOST_WORDS = 7
# A first name counts as a woman's or a man's only if the tagger is this sure.
_SURE_OF_GENDER = 0.9
_JOINING_MARKS = ("-", "&", ".")
_ADJECTIVE_ENDINGS = ("e", "em", "en", "er", "es")


class Tag(NamedTuple):
    """What the tagger says of one word. Each number is a probability."""

    # For each of the `LABELS`. The rest to 1 is for a word that is no part of a name.
    labels: Sequence[float]
    # If it is a part of a name: that it is the first.
    begins: float
    # If it is a first name: that it is a woman's.
    woman: float


def names(passage: Sequence[str], tags: Sequence[Tag]) -> Iterator[Name]:
    for start, end in _runs(tags):
        while start < end and (not words.key(passage[start]) or words.key(passage[start]) in spellings.TITLES):
            start += 1
        while start < end and not words.key(passage[end - 1]):
            end -= 1
        if _may_be_name(passage[start:end]):
            yield _name(passage, tags, start, end)


def _runs(tags: Sequence[Tag]) -> Iterator[tuple[int, int]]:
    """The start and the end of each run of words that make one name."""
    start = None
    for position, tag in enumerate(tags):
        is_inside = sum(tag.labels) > 0.5
        if start is not None and (not is_inside or tag.begins > 0.5):
            yield start, position
            start = None
        if is_inside and start is None:
            start = position
    if start is not None:
        yield start, len(tags)


def _may_be_name(run: Sequence[str]) -> bool:
    text = "".join(run)
    if len(run) > _MOST_WORDS or sum(map(str.isalpha, text)) < 2 or text.lower() in STOP_WORDS:
        return False
    if words.key(text) in spellings.KINDS:
        return False
    return all(words.key(word) or word in _JOINING_MARKS for word in run)


def _name(passage: Sequence[str], tags: Sequence[Tag], start: int, end: int) -> Name:
    own_tags = tags[start:end]
    label = max(LABELS, key=lambda label: sum(tag.labels[LABELS.index(label)] for tag in own_tags))
    text = " ".join(passage[start:end]).replace(" - ", "-").replace(" .", ".")
    title = _title_before(passage, start)
    gender = spellings.gender_of_title(title)
    if title:
        label = PERSON
    if label == PERSON and not gender and " " in text and len(passage[start]) > 1:
        gender = _gender_of_first_name(tags[start])
    sureness = min(sum(tag.labels) for tag in own_tags)
    return Name(text, label, round(sureness, 2), title, gender, _may_own(text, passage[end : end + 2]))


def _title_before(passage: Sequence[str], start: int) -> str:
    first = start
    for position in reversed(range(start)):
        word = words.key(passage[position])
        word_before = words.key(passage[position - 1]) if position > 0 else ""
        # In "seine Frau Anna", it is no title.
        is_owned = word_before in spellings.POSSESSIVES
        ends_short_title = passage[position] == "." and word_before in spellings.SHORT_TITLES
        if word in spellings.TITLES and not (is_owned and word == "frau"):
            first = position
        elif not ends_short_title:
            break
    return " ".join(passage[first:start]).replace(" .", ".").title().replace("Herrn", "Herr")


def _gender_of_first_name(tag: Tag) -> str:
    if tag.woman > _SURE_OF_GENDER:
        return WOMAN
    return MAN if 1 - tag.woman > _SURE_OF_GENDER else ""


def _may_own(text: str, following: Sequence[str]) -> bool:
    """Whether it ends in s before a noun, or before an adjective and a noun. In lower case, any word may be a noun."""
    if not text.endswith("s") or not following or not following[0].isalpha() or following[0] in STOP_WORDS:
        return False
    if text.islower() or following[0][0].isupper():
        return True
    return following[0].endswith(_ADJECTIVE_ENDINGS) and following[-1][0].isupper()
