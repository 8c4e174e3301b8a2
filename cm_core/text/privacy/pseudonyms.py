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
# Titles and particles, which stand in a name and give nobody away.
_NOT_NAMES = frozenset(("dr", "prof", "mr", "mrs", "ms", "herr", "frau", "van", "de", "la", "le", "di", "jr", "user"))
# The words with which the title of a note about a person may start.
_OPENING_WORDS = frozenset(("met", "meet", "call", "ask", "talked", "spoke", "lunch", "dinner", "meeting", "treffen"))
_STROKED = str.maketrans("łøđı", "lodi")
_UNSPACED = re.compile("[\u3040-\u9fff\uac00-\ud7af]{2,}")

_HASH_LENGTH = 6
_MIN_PHONE_DIGITS = 7
_MAX_PHONE_DIGITS = 17
# More words than this are a sentence, and not one name.
_MAX_NAME_WORDS = 3


class Pseudonyms:
    """The pseudonyms of one call to a provider.

    Each part of a name has its own, so that "Ada" and "Ada Lovelace" stay related.
    """

    def __init__(self, key: bytes, names: Iterable[str]) -> None:
        self._key = key
        # What each pseudonym that was handed out stands for.
        self._originals: dict[str, str] = {}
        parts: set[str] = set()
        for name in names:
            parts |= _parts_of_name(unicodedata.normalize("NFC", name))
        # For each spelling of a name's part, the one from which its pseudonym is made.
        self._identities: dict[str, str] = {}
        for part in parts:
            if len(part) > 1:
                self._identities |= dict.fromkeys(_spellings(part), _folded(part))
        # Names in a script without spaces, the longest first.
        self._unspaced_names = sorted(filter(_UNSPACED.fullmatch, parts), key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = _CONTACT.sub(self._hide_contact, unicodedata.normalize("NFC", text))
        for name in self._unspaced_names:
            text = text.replace(name, self._pseudonym("NAME", name, name))
        # The letters of a pseudonym could spell a name, so only the text between pseudonyms is searched.
        pieces = []
        position = 0
        for pseudonym in _PSEUDONYM.finditer(text):
            pieces.append(_WORD.sub(self._hide_name, text[position : pseudonym.start()]))
            pieces.append(pseudonym[0])
            position = pseudonym.end()
        pieces.append(_WORD.sub(self._hide_name, text[position:]))
        return "".join(pieces)

    def restore(self, text: str) -> str:
        return _PSEUDONYM.sub(self._original, text)

    def _original(self, match: re.Match[str]) -> str:
        # A model may change the case, or escape the underscore for Markdown.
        pseudonym = match[0].upper().replace("\\", "")
        return self._originals.get(pseudonym, match[0])

    def _hide_contact(self, match: re.Match[str]) -> str:
        typed = match[0]
        if match["EMAIL"]:
            return self._pseudonym("EMAIL", typed.lower(), typed)
        digits = re.sub(r"\D", "", typed)
        if _MIN_PHONE_DIGITS <= len(digits) <= _MAX_PHONE_DIGITS and not _DATE_OR_TIME.fullmatch(typed):
            return self._pseudonym("PHONE", digits, typed)
        return typed

    def _hide_name(self, match: re.Match[str]) -> str:
        word = match[0]
        # "Will" is a name, and "will" is not.
        if word.lower() in _NOT_NAMES or word in STOP_WORDS:
            return word
        if identity := self._identities.get(_folded(word)):
            return self._pseudonym("NAME", identity, word)
        if word.endswith("s"):
            # A German genitive, as in "Adas Buch".
            name = word.removesuffix("s")
            if identity := self._identities.get(_folded(name)):
                return self._pseudonym("NAME", identity, name) + "s"
        return word

    def _pseudonym(self, kind: str, identity: str, typed: str) -> str:
        """Makes the pseudonym for an identity, and remembers how that was typed."""
        digest = hmac.digest(self._key, f"{kind} {identity}".encode(), "sha256")
        pseudonym = f"{kind}_{base64.b32encode(digest).decode()[:_HASH_LENGTH]}"
        # The first spelling with a capital is the one that goes back into a reply.
        earlier = self._originals.get(pseudonym)
        if earlier is None or earlier.islower():
            self._originals[pseudonym] = typed
        return pseudonym


def names_in(title: str) -> list[str]:
    """The names in the title of a note about a person, which is their name or a sentence about them.

    In doubt, a word counts as a name.
    """
    word_count = len(title.split())
    capitalised = [word for word in re.findall(r"[^\W\d_][\w'’]*", title) if not word[0].islower()]
    is_short_and_lower_case = not capitalised and word_count <= _MAX_NAME_WORDS
    if len(capitalised) == word_count or is_short_and_lower_case:
        return [title]
    ordinary_words = STOP_WORDS | _OPENING_WORDS
    return [" ".join(word for word in capitalised if word.lower() not in ordinary_words)]


def _parts_of_name(name: str) -> set[str]:
    """The words of a name, also as they are typed in one: mcdonald, OBrien and adalovelace."""
    words = [re.sub(r"[\W\d_]", "", word) for word in name.split()]
    parts = {*_WORD.findall(name), *words}
    if len(words) <= _MAX_NAME_WORDS:
        parts.add("".join(words))
    return parts


def _spellings(part: str) -> set[str]:
    """Müller is also typed as Mueller and as Muller."""
    return {_folded(part), _unaccented(part.lower())}


def _folded(word: str) -> str:
    return _unaccented(word.lower().translate(UMLAUTS))


def _unaccented(word: str) -> str:
    """The word in ASCII. One that would lose letters, as in another script, stays as it is."""
    plain = unicodedata.normalize("NFKD", word.translate(_STROKED)).encode("ascii", "ignore").decode()
    return plain if len(plain) >= len(word) else word
