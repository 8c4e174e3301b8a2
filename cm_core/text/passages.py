"""Picks the part of a long text that is about another text."""

import re

from cm_core.text import naming, sentences, word_overlap
from cm_core.text.markdown import marked_spans

_STEP_NUMBER = re.compile(r"\s*\d+[.)]\s+")


def closest(text: str, about: str, most_characters: int) -> str:
    """Returns a short text whole. Of a long one, the sentence with most of the words of `about`, and the next."""
    text = text.strip()
    pieces = sentences.split(text)
    if len(text) > most_characters and pieces:
        shares = [word_overlap.share_kept(about, sentence) for sentence in pieces]
        best = shares.index(max(shares))
        start, end = _place_of(pieces[: best + 2], best, text)
        text = naming.one_line(marked_spans.part(text, start, end))
    return naming.shorten(text, most_characters)


def _place_of(pieces: list[str], first: int, text: str) -> tuple[int, int]:
    """Where the sentences from the one at `first` on stand in the text. A step begins with its number."""
    starts = []
    end = 0
    for sentence in pieces:
        starts.append(text.index(sentence, end))
        end = starts[-1] + len(sentence)
    line_start = text.rfind("\n", 0, starts[first]) + 1
    is_step = _STEP_NUMBER.fullmatch(text, line_start, starts[first])
    return line_start if is_step else starts[first], end
