"""XLM-R's tokenizer in a fraction of the memory, with the same ids.

The `tokenizers` library takes 290 MB and a second to load the 250,000 pieces of that vocabulary, for each model.
Here it still normalises the text and adds the special tokens, but with a vocabulary that spells everything else in
bytes. We then cut each word into its pieces, with a plain dictionary that the models share.
"""

import hashlib
import json
import math
import re
from array import array
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tokenizers import Tokenizer

SPELLER_FILE = "speller.json"
PIECES_FILE = "pieces.json"

# The normalised text has this sign before each word, and no piece has it further in.
_WORD = re.compile("▁[^▁]*|[^▁]+")
# As in SentencePiece, a character that is no piece scores this much less than the rarest piece.
_UNKNOWN_PENALTY = 10.0
_REMEMBERED_WORDS = 16_384
_LONGEST_REMEMBERED_WORD = 40


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    # Which text of a pair each token belongs to. XLM-R makes no difference between them.
    type_ids: list[int]


def files_for(tokenizer: dict[str, Any]) -> dict[str, bytes]:
    """Splits the contents of a tokenizer.json into the two files that `LeanTokenizer` reads."""
    vocabulary = tokenizer["model"]["vocab"]
    pieces = {
        "pieces": [piece for piece, _ in vocabulary],
        "scores": [score for _, score in vocabulary],
        "unknown": tokenizer["model"]["unk_id"],
    }
    # The special tokens keep their ids, and those of the bytes begin after the last piece.
    spelling = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    spelling |= {f"<0x{byte:02X}>": len(vocabulary) + byte for byte in range(256)}
    speller = tokenizer | {"model": {"type": "BPE", "vocab": spelling, "merges": [], "byte_fallback": True}}
    return {SPELLER_FILE: json.dumps(speller).encode(), PIECES_FILE: json.dumps(pieces, ensure_ascii=False).encode()}


class LeanTokenizer:
    def __init__(self, folder: Path) -> None:
        self._speller = Tokenizer.from_file(folder / SPELLER_FILE).compile()
        self._pieces = _shared_pieces((folder / PIECES_FILE).read_bytes())
        self._cut_short_word = lru_cache(_REMEMBERED_WORDS)(self._pieces.cut)

    def encode(self, text: str | list[str]) -> Tokens:
        """The tokens of a text, or of a pair of texts."""
        first_byte = len(self._pieces.scores)
        spelt = self._speller.encode(text, padding=None, truncation=None).ids
        ids: list[int] = []
        for are_bytes, run in groupby(spelt, key=lambda token: token >= first_byte):
            if are_bytes:
                ids += self._cut(bytes(token - first_byte for token in run).decode())
            else:
                ids += run
        return Tokens(ids, [0] * len(ids))

    def _cut(self, normalised: str) -> list[int]:
        ids: list[int] = []
        for word in _WORD.findall(normalised):
            if len(word) <= _LONGEST_REMEMBERED_WORD:
                ids += self._cut_short_word(word)
            else:
                ids += self._pieces.cut(word)
        return ids


class _Pieces:
    """A unigram model: each piece has a score, and a word is cut so that the sum of its pieces' scores is highest."""

    def __init__(self, data: bytes) -> None:
        stored = json.loads(data)
        self.scores = array("d", stored["scores"])
        self._ids: dict[str, int] = {piece: number for number, piece in enumerate(stored["pieces"])}
        self._longest = max(map(len, self._ids))
        self._unknown: int = stored["unknown"]
        self._unknown_score = min(self.scores) - _UNKNOWN_PENALTY

    def cut(self, word: str) -> tuple[int, ...]:
        """The ids of the word's pieces. Unknown characters in a row become one token."""
        last_pieces = self._best_last_pieces(word)
        backwards: list[int] = []
        end = len(word)
        while end:
            end, piece = last_pieces[end]
            if piece != self._unknown or backwards[-1:] != [piece]:
                backwards.append(piece)
        return tuple(reversed(backwards))

    def _best_last_pieces(self, word: str) -> list[tuple[int, int]]:
        """For each beginning of the word, by its length: the start and the id of the last piece of its best cut."""
        best_scores = [0.0] + [-math.inf] * len(word)
        last_pieces = [(0, self._unknown)] * (len(word) + 1)
        for start in range(len(word)):
            for end in range(start + 1, min(start + self._longest, len(word)) + 1):
                piece = self._ids.get(word[start:end])
                if piece is not None:
                    score = best_scores[start] + self.scores[piece]
                elif end == start + 1:
                    piece = self._unknown
                    score = best_scores[start] + self._unknown_score
                else:
                    continue
                if score > best_scores[end]:
                    best_scores[end] = score
                    last_pieces[end] = (start, piece)
        return last_pieces


# By the hash of their file.
_loaded_pieces: WeakValueDictionary[bytes, _Pieces] = WeakValueDictionary()


def _shared_pieces(data: bytes) -> _Pieces:
    key = hashlib.sha256(data).digest()
    return _loaded_pieces.get(key) or _loaded_pieces.setdefault(key, _Pieces(data))
