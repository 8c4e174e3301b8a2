"""The prose of a note, without its code, addresses and markup."""

import re
import unicodedata
from collections.abc import Iterator

from cm_core.text.markdown import shown, structure
from cm_core.text.names import words

_WIKILINK = re.compile(r"\[\[(?:[^\[\]|\n]{0,400}[|/])?([^\[\]|\n]{0,400})\]\]")
_LINK_TARGET = re.compile(r"\]\([^()\n]{0,2000}\)|</?[a-z][^<>\n]{0,400}>")
_MARKUP = re.compile(r"(?m)^[ \t>#+-]+(?:\[.\])?|[*`\[\]]|~~|==")
_UNSPACED = re.compile(r"\S+")
# Of an address, a path or an identifier. One slash alone may stand between two names.
_SIGN_OF_CODE = re.compile(r"[\\@={}]|::|\w_\w|\w\(\)|/[^/]*/|/[^/.]*\.\w")
_LONGEST_WORD = 60
# A passage ends with its line, with the first sentence that ends after so many words, or at the most.
_FEWEST_WORDS = 12
_MOST_WORDS = 60
# A full stop after a word this short may end an abbreviation, such as "Dr.".
_LONGEST_ABBREVIATION = 4


def of(markdown: str, *, keep_spans: bool = False) -> Iterator[list[str]]:
    """Yields the words of each passage. With `keep_spans`, what stands in backticks within a line counts as prose."""
    prose = structure.prose_only(shown.of(unicodedata.normalize("NFC", markdown)), keep_spans=keep_spans)
    prose = _LINK_TARGET.sub(" ", _WIKILINK.sub(r"\1", prose))
    prose = _UNSPACED.sub(_unless_code, _MARKUP.sub(" ", prose))
    for line in prose.splitlines():
        passage: list[str] = []
        for word in words.WORD.findall(line):
            passage.append(word)
            if _is_complete(passage):
                yield passage
                passage = []
        if passage:
            yield passage


def _unless_code(match: re.Match[str]) -> str:
    is_code = len(match[0]) > _LONGEST_WORD or _SIGN_OF_CODE.search(match[0])
    return "…" if is_code else match[0]


def _is_complete(passage: list[str]) -> bool:
    if len(passage) < _FEWEST_WORDS:
        return False
    before_last, last = passage[-2:]
    may_be_abbreviated = before_last.istitle() and len(before_last) <= _LONGEST_ABBREVIATION
    return (last in ".!?" and not may_be_abbreviated) or len(passage) == _MOST_WORDS
