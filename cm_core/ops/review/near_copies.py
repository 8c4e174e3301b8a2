"""Finds the notes that are nearly the same. Comparing their words needs no daemon."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cm_core.model.note import Note
from cm_core.model.pair import DUPLICATE, RIVAL
from cm_core.model.query import is_current
from cm_core.ops.reader import Reader
from cm_core.store import answers
from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

# The overlap of words, from 0 to 1, from which two notes count as nearly the same.
_SAME_WORDS = 0.75
# The similarity of their vectors from which two notes count as nearly the same.
_SAME_MEANING = 0.9
# The similarity of their vectors from which two notes are read, to compare their words.
_WORTH_READING = 0.7

# The similarity of two notes' vectors, or 0 if it is not known, by their ids in order.
Candidates = dict[tuple[str, str], float]


@dataclass(frozen=True)
class NearCopy:
    """Two current notes. They are rivals if they differ in a number or a negation, and otherwise duplicates."""

    kind: str
    # The one whose id comes first.
    first: Note
    second: Note
    reason: str
    # Otherwise only their vectors are alike.
    has_same_words: bool = True

    @property
    def swaps_a_word(self) -> bool:
        """Whether each has a keyword that the other lacks, as "staging" and "production".

        The wording cannot tell whether that is a synonym, a new value or another subject.
        """
        first_words = _keywords(self.first.content)
        second_words = _keywords(self.second.content)
        return bool(first_words - second_words and second_words - first_words)


def candidates(reader: Reader) -> Candidates:
    """Returns the pairs that are worth comparing, and that nobody has answered."""
    similarities = dict.fromkeys(reader.statistics.worded_alike(), 0.0)
    for note_id, neighbours in reader.statistics.all_nearest().items():
        for other_id, similarity in neighbours:
            if similarity >= _WORTH_READING:
                pair = (min(note_id, other_id), max(note_id, other_id))
                similarities[pair] = similarity
    answered = answers.answered(reader.workspace)
    if not answered:
        return similarities
    return {pair: value for pair, value in similarities.items() if not answers.is_pair_answered(answered, *pair)}


def among(reader: Reader, pairs: Candidates) -> Iterator[NearCopy]:
    """Reads the notes of each pair, and yields those that are nearly the same."""
    for pair, similarity in sorted(pairs.items()):
        notes = list(reader.read(_current_knowledge(reader, pair)))
        if len(notes) < 2 or not all(note.content.strip() for note in notes):
            continue
        first, second = notes
        overlap = word_overlap.overlap(word_overlap.words(first.content), word_overlap.words(second.content))
        if overlap >= _SAME_WORDS:
            if difference := word_overlap.opposition(first.content, second.content):
                yield NearCopy(RIVAL, first, second, f"nearly the same, but for {difference}")
            else:
                yield NearCopy(DUPLICATE, first, second, "nearly the same words")
        elif similarity >= _SAME_MEANING:
            yield NearCopy(DUPLICATE, first, second, "nearly the same meaning", has_same_words=False)


def _keywords(text: str) -> set[str]:
    """The words of a text, without stop words and numbers."""
    return {word for word in word_overlap.words(text) - STOP_WORDS if not word[0].isdigit()}


def _current_knowledge(reader: Reader, ids: Iterable[str]) -> Iterator[Note]:
    for note_id in ids:
        note = reader.note(note_id)
        if note is None or not reader.is_knowledge(note):
            continue
        if is_current(note, reader.caller.today):
            yield note
