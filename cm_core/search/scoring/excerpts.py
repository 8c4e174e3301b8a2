"""Chooses the text that stands for a result: a snippet for the reader, and a passage for the cross-encoder."""

import numpy as np

from cm_core.search.documents import Chunks, Document, Floats, Integers, Turn, chunk_key, position_of
from cm_core.search.scored import Excerpt, Passage

# A snippet takes in the next chunk too, if both together have fewer characters than this.
_SNIPPET_LENGTH = 300
# A passage starts with up to this many characters of the title, or of what was said before.
_CONTEXT_LENGTH = 200
# A chunk is the title's if it starts with this many characters of it. A long title is cut into several chunks.
_TITLE_START = 50


class Excerpts:
    """Makes excerpts from `chunks`, which are the candidates, their neighbours, and the start of each note's text.

    Where a method takes `keys` and `fits`, those are one result's candidates, and how well each matches by itself.
    """

    def __init__(self, chunks: Chunks) -> None:
        self.texts: dict[int, str] = dict(zip(chunks.keys.tolist(), chunks.texts, strict=True))

    def of_message(self, turn: Turn, keys: Integers, fits: Floats) -> Excerpt:
        key = int(keys[fits.argmax()])
        text = self.texts[key]
        snippet = text.removeprefix(f"{turn.speaker}: ")
        return Excerpt(snippet, _joined(self._said_before(key), text), key)

    def of_note(self, document: Document, keys: Integers, fits: Floats) -> Excerpt:
        key = self._key_to_show(document, keys, fits)
        snippet = self.texts[key]
        following = self.texts.get(key + 1, "")
        if following and len(snippet) + len(following) < _SNIPPET_LENGTH:
            snippet = f"{snippet}\n{following}"
        return Excerpt(snippet, _joined(self._context(document, key), snippet), key)

    def best_passages(self, document: Document, keys: Integers, scores: Floats, most: int) -> tuple[Passage, ...]:
        passages = []
        for row in np.argsort(-scores, kind="stable")[:most]:
            behind = float(scores.max() - scores[row])
            passages.append(Passage(behind, self._passage(document, int(keys[row]))))
        return tuple(passages)

    def _passage(self, document: Document, key: int) -> str:
        """One chunk of a note with its context. The title or a property is followed by the start of the text."""
        text = self.texts[key]
        if not document.speakers and position_of(key) < document.body:
            start_of_text = self.texts.get(chunk_key(document.number, document.body), "")
            return _joined(text, start_of_text)
        return _joined(self._context(document, key), text)

    def _key_to_show(self, document: Document, keys: Integers, fits: Floats) -> int:
        """The chunk that matches best. A hit shows the title anyway, so that gives way to the text."""
        key = int(keys[fits.argmax()])
        is_before_text = position_of(key) < document.body < document.chunks
        if not is_before_text or not self.texts[key].startswith(document.note.title[:_TITLE_START]):
            return key
        first_of_text = chunk_key(document.number, document.body)
        in_text = keys >= first_of_text
        if not in_text.any():
            return first_of_text
        return int(keys[in_text][fits[in_text].argmax()])

    def _context(self, document: Document, key: int) -> str:
        """What is needed to understand a chunk: in a dialogue what was said before it, and otherwise the title."""
        if document.speakers:
            return self._said_before(key)
        if document.body:
            return document.note.title[:_CONTEXT_LENGTH]
        # No chunk stands before the text, so that begins with the title.
        return ""

    def _said_before(self, key: int) -> str:
        return self.texts.get(key - 1, "")[-_CONTEXT_LENGTH:]


def _joined(first: str, second: str) -> str:
    return f"{first}\n{second}".strip()
