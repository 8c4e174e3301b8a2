"""Puts together the words that a file draws in parts, so that a search finds them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from cm_core.formats.readers.layout.items import Box, Nearby, Word, around

# In multiples of the font's size. A space is wider in any common font.
_WIDEST_LETTER_GAP = 0.22
_LEAST_SPACED_LETTERS = 3


def with_underscores(words: Sequence[Word], rules: Nearby[Box]) -> list[Word]:
    """TeX draws the underscore in a name as a short rule."""
    joined = list(words[:1])
    for before, word in pairwise(words):
        if count := _underscores_between(before, word, rules):
            joined[-1] = _as_one([joined[-1], word], "_" * count)
        else:
            joined.append(word)
    return joined


def without_letter_spacing(words: Sequence[Word]) -> Iterator[Word]:
    """pdfium sees a space between the letters of a word that is S P A C E D out."""
    groups = [[word] for word in words[:1]]
    for before, word in pairwise(words):
        if not _is_next_letter(before, word):
            groups.append([])
        groups[-1].append(word)
    for group in groups:
        letters = sum(len(word.text) == 1 for word in group)
        yield from [_as_one(group, "")] if letters >= _LEAST_SPACED_LETTERS else group


def _underscores_between(before: Word, word: Word, rules: Nearby[Box]) -> int:
    size = word.size
    if not 0.3 * size < word.box.left - before.box.right < 1.5 * size or not _are_alike(before, word):
        return 0
    gap = Box(before.box.right, word.baseline - 0.1 * size, word.box.left, word.baseline + 0.15 * size)
    return sum(gap.left - 0.5 < rule.left and rule.right < gap.right + 0.5 for rule in rules.touching(gap))


def _is_next_letter(before: Word, word: Word) -> bool:
    text = before.text + word.text
    if len(text) > 3 or not text.isalpha() or word.is_mathematical or not _are_alike(before, word):
        return False
    return 0 < word.box.left - before.box.right < _WIDEST_LETTER_GAP * word.size


def _are_alike(before: Word, word: Word) -> bool:
    return before.baseline == word.baseline and before.style == word.style and not (before.extras or word.extras)


def _as_one(parts: Sequence[Word], joint: str) -> Word:
    return replace(parts[0], text=joint.join(part.text for part in parts), box=around(part.box for part in parts))
