"""Cuts a text into the words that names are made of, and gives each the form in which spellings are compared."""

import re
import unicodedata
from functools import lru_cache

# "Node.js", "C++" and "O'Brien" are one word each. Any other mark is a word of its own.
WORD = re.compile(r"(?:[OD]['’](?=[A-Z]))?\w+(?:\.[a-z]\w+)*(?:\+\+|#)?|\S")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "ł": "l", "ı": "i"})
_NOT_COMPARED = re.compile(r"[^\w+#]")
_REMEMBERED_WORDS = 4096


@lru_cache(_REMEMBERED_WORDS)
def key(word: str) -> str:
    """The same for "Müller" and "MUELLER", or "Node.js" and "NodeJS". It is empty for a mark."""
    spelt_out = unicodedata.normalize("NFKC", word).casefold().translate(_UMLAUTS)
    return _NOT_COMPARED.sub("", unicodedata.normalize("NFD", spelt_out))


def keys(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(key, WORD.findall(unicodedata.normalize("NFC", text)))))
