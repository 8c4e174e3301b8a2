"""Replaces people's names, e-mail addresses and phone numbers, and puts them back into a reply.

A pseudonym is a keyed hash of what it stands for. So it is the same in every call, and no list of names is stored.
"""

import base64
import hmac
import re
import unicodedata
from collections.abc import Iterable

from cm_core.text.naming import UMLAUTS
from cm_core.text.stopwords import STOP_WORDS

_EMAIL = r"(?<![\w.+%'-])[\w.+%'-]{1,64}@(?:[\w-]{1,63}\.){1,6}[^\W\d_]{2,24}"
_GAP = "[ \xa0\u202f\u2009.\u2010-\u2015-]"
_PHONE = (
    # With a country code or a leading 0. A slash can only follow the area code, and another one starts the next number.
    rf"(?<![^\W_])(?<!\d[.+-])(?:(?:\+|00)\(?[1-9]|\(?0[1-9])(?:(?:{_GAP}|\(){{0,3}}[\d)]){{0,7}}(?: ?/ ?(?=[1-9]))?"
    rf"(?:(?:{_GAP}|\(){{0,3}}[\d)]){{3,12}}(?![^\W_]|-\w)"
    # North American.
    rf"|(?<![^\W_])(?<!\d[.-])(?:1{_GAP})?(?:\(\d{{3}}\){_GAP}?|[2-9]\d\d{_GAP}?)\d{{3}}{_GAP}?\d{{4}}(?![^\W_]|-\w)"
)
_DATE_OR_TIME = re.compile(r"\d\d[./-]\d\d?[./-](?:\d\d|\d{4})(?:\s.*)?")
# A name's part also stands in ada_lovelace and AdaLovelace.
_WORD = re.compile(r"[A-ZÄÖÜ][a-zäöüß]+(?=[A-ZÄÖÜ])|[^\W\d_]+")
_CONTACT = re.compile(rf"(?P<EMAIL>{_EMAIL})|(?P<PHONE>{_PHONE})")
_PSEUDONYM = re.compile(r"(?i)(?:NAME|EMAIL|PHONE)\\?_[A-Z2-7]{6}")
_NO_NAMES = frozenset(("dr", "prof", "mr", "mrs", "ms", "herr", "frau", "van", "de", "la", "le", "di", "jr", "user"))
_OPENERS = frozenset(("met", "meet", "call", "ask", "talked", "spoke", "lunch", "dinner", "meeting", "treffen"))
_STROKED = str.maketrans("łøđı", "lodi")
_UNSPACED = re.compile("[\u3040-\u9fff\uac00-\ud7af]{2,}")


class Pseudonyms:
    """For one call. Each part of a name has its own, so that "Ada" and "Ada Lovelace" stay related."""

    def __init__(self, key: bytes, names: Iterable[str]) -> None:
        self._key, self._originals = key, dict[str, str]()
        parts = {part for name in names for part in _parts(unicodedata.normalize("NFC", name))}
        self._names = {form: _folded(part) for part in parts if len(part) > 1 for form in _spellings(part)}
        self._unspaced = sorted(filter(_UNSPACED.fullmatch, parts), key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = _CONTACT.sub(self._contact, unicodedata.normalize("NFC", text))
        for name in self._unspaced:
            text = text.replace(name, self._pseudonym("NAME", name, name))
        kept = _PSEUDONYM.findall(text)
        return "".join(
            _WORD.sub(self._name, prose) + own for prose, own in zip(_PSEUDONYM.split(text), [*kept, ""], strict=True)
        )

    def restore(self, text: str) -> str:
        return _PSEUDONYM.sub(lambda found: self._originals.get(found[0].upper().replace("\\", ""), found[0]), text)

    def _contact(self, found: re.Match[str]) -> str:
        if found["EMAIL"]:
            return self._pseudonym("EMAIL", found[0].lower(), found[0])
        digits = re.sub(r"\D", "", found[0])
        is_number = 7 <= len(digits) <= 17 and not _DATE_OR_TIME.fullmatch(found[0])
        return self._pseudonym("PHONE", digits, found[0]) if is_number else found[0]

    def _name(self, found: re.Match[str]) -> str:
        word = found[0]
        # "Will" is a name, and "will" is not.
        if word.lower() in _NO_NAMES or word in STOP_WORDS:
            return word
        for name, ending in ((word, ""), (word[:-1], "s" * word.endswith("s"))):
            if name + ending == word and (known := self._names.get(_folded(name))):
                return self._pseudonym("NAME", known, name) + ending
        return word

    def _pseudonym(self, kind: str, identity: str, typed: str) -> str:
        digest = hmac.digest(self._key, f"{kind} {identity}".encode(), "sha256")
        pseudonym = f"{kind}_{base64.b32encode(digest).decode()[:6]}"
        if self._originals.get(pseudonym, "a").islower():
            self._originals[pseudonym] = typed
        return pseudonym


def names_in(title: str) -> list[str]:
    """A person's note is titled with their name, or with a sentence about them. In doubt, a word counts as a name."""
    capitalised = [word for word in re.findall(r"[^\W\d_][\w'’]*", title) if not word[0].islower()]
    if len(capitalised) == len(title.split()) or (not capitalised and len(title.split()) <= 3):
        return [title]
    return [" ".join(word for word in capitalised if word.lower() not in STOP_WORDS and word.lower() not in _OPENERS)]


def _parts(name: str) -> set[str]:
    """Also as it is typed in one word: mcdonald, OBrien and adalovelace."""
    words = [re.sub(r"[\W\d_]", "", word) for word in name.split()]
    return {*_WORD.findall(name), *words, *["".join(words)] * (len(words) <= 3)}


def _folded(word: str) -> str:
    return _bare(word.lower().translate(UMLAUTS))


def _bare(word: str) -> str:
    plain = unicodedata.normalize("NFKD", word.translate(_STROKED)).encode("ascii", "ignore").decode()
    return plain if len(plain) >= len(word) else word


def _spellings(part: str) -> set[str]:
    """Müller is also typed as Mueller and as Muller."""
    return {_folded(part), _bare(part.lower())}
