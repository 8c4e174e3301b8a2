"""Judges the name that a value is given: `DB_PASSWORD` needs little evidence from its value, and `key` needs a lot."""

import re
from typing import NamedTuple

from cm_core.text.privacy import secret_words
from cm_core.text.privacy.secret_matching import compiled, text_before
from cm_core.text.privacy.secret_values import Evidence, fits, is_passphrase, words_of

# A name ends in one of these nouns.
NOUN = (
    r"(?i:(?P<noun>pass(?:word|wort|wd|phrase|code)?|pwd?|kennwort|secret|geheimnis|token|key|schl(?:ü|ue)ssel|auth"
    r"|psk|credentials?)(?:[_-]?(?:base|data|value|prod|dev|staging|live|test|old|new|\d\d?))?)"
)

# How many characters before a noun may belong to its name.
_NAME_CONTEXT_LENGTH = 30

# The next four are searched in `Name.squeezed`.
_SERVICE = (
    r"(?:db|database|sql|pg|postgres|redis|mongo|smtp|mail|imap|ftp|ssh|ldap|proxy|admin|root|user|wifi|wlan|vpn|mqtt"
    r"|rabbitmq|auth|sudo|become|vault|keystore)"
)
_SERVICE_PASSWORD = rf"{_SERVICE}(?:pass(?:word|wd)?|pwd?)\Z"
_STRONG = (
    rf"(?:pass(?:word|wort|wd|phrase|code)|kennwort|pwd?|psk|{_SERVICE}pass"
    r"|(?:api|access|secret|private|auth|account|encryption|master|licen[cs]e|lizenz|zugangs|geheim|shared|wifi|wlan"
    r"|netzwerk|recovery)(?:key|schl(?:ü|ue)ssel)"
    r"|(?:api|app|client|consumer|jwt|session|signing|webhook|shared|otp)secret"
    r"|(?:api|access|auth|bearer|bot|refresh|secret|zugangs|zugriffs)token)\Z"
)
# Keys and tokens that look random but open nothing.
_HARMLESS = (
    r"(?:(?:pub|public|publishable|site|host|gpg|pgp|gnupg|cache|primary|foreign|partition|sort|row|object|idempotency"
    r"|dedup|routing|mon|hot|primär|fremd|öffentlicher?)(?:key|schl(?:ü|ue)ssel)"
    r"|(?:page|next|continuation|cursor|sync|design|publickey)token|(?:by|com)pass|oldpwd)\Z"
)
_ACCOUNT = r"(?i)\b(?:user(?:name)?|login|benutzer(?:name)?)[\"'*]{0,3} ?[:=]"

_RESOURCE = r"[a-z]+(?:-[a-z]+)+-?\d{0,3}"
# As in `gpt-4o-mini` and `cl100k_base`.
_SHORT_NAME = r"[a-z][a-z\d]{0,6}(?:[_.-][a-z\d]{1,7})+"
_AMOUNT = r"\d{1,11}(?:\.\d+)?(?:[eE][+-]?\d{1,2})?|0x[0-9A-Fa-f]{1,8}"
# An algorithm with its size or a licence with its version, as in `Kyber768` and `PSF-2.0`.
_KIND_OF_KEY = r"(?:[A-Za-z]{1,12}-){0,2}[A-Za-z]{1,12}-?(?:128|192|256|384|512|768|1024|2048|4096|\d\.\d(?:\.\d)?)"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_GIT_HASH_OR_KEY_ID = r"[0-9a-f]{40}|0x[0-9A-Fa-f]{16}|[0-9A-F]{16}|[0-9A-F]{40}"
# A question, a prompt, or a word in another script.
_CAPTION = r"[^\d!@#$%^&*]*[?:] ?|[^\x00-\x7f][^A-Za-z0-9]*"


class Name(NamedTuple):
    # In lower case.
    noun: str
    # The whole name, such as `DB_PASSWORD` for the noun `password`.
    text: str
    start: int
    before: str
    # The name and the words before it, in lower case and without separators, so that "API key" ends in "apikey".
    squeezed: str

    @property
    def is_constant(self) -> bool:
        return self.text.isupper()

    @property
    def is_password(self) -> bool:
        """Whether a person chooses the value, so that it may be a word, several, or a number."""
        return self.noun.startswith(("pass", "pw", "kennwort", "psk"))

    @property
    def is_password_of_service(self) -> bool:
        return bool(compiled(_SERVICE_PASSWORD).search(self.squeezed))

    @property
    def follows_account(self) -> bool:
        return bool(compiled(_ACCOUNT).search(self.before))

    @property
    def is_strong(self) -> bool:
        """Whether the name means a secret and nothing else. `pass` does only beside an account's name."""
        if self.text.lower() == "pass":
            return self.follows_account
        return self.text.endswith("_SECRET") or bool(compiled(_STRONG).search(self.squeezed))

    @property
    def is_verdict(self) -> bool:
        """As in the `--- PASS: TestHTTP2Server` of a test run."""
        begins_line = not self.before.rpartition("\n")[2].strip(" -")
        return self.text == "PASS" and begins_line and not self.follows_account

    @property
    def is_in_resource_name(self) -> bool:
        """As in `arn:aws:secretsmanager:eu-west-1:1:secret:shop`."""
        return self.before.endswith(":") and bool(compiled(r"\b[au]rn:[\w:.-]*\Z").search(self.before))

    @property
    def is_about_a_secret(self) -> bool:
        """As in `forgotPassword`."""
        return not secret_words.ABOUT_A_SECRET.isdisjoint(words_of(self.text)[:1])


def name_in(match: re.Match[str]) -> Name:
    """The name whose `NOUN` begins this match."""
    before = text_before(match)
    length = _name_length(before)
    words = before[-_NAME_CONTEXT_LENGTH:] + match["noun"]
    return Name(
        noun=match["noun"].lower(),
        text=before[len(before) - length :] + match["noun"],
        start=match.start() - length,
        before=before[: len(before) - length],
        squeezed=compiled(r"[_. -]").sub("", words).lower(),
    )


def _name_length(before: str) -> int:
    """How much of the end of `before` belongs to the name. The dashes of a flag do not."""
    backwards = compiled(r"[\w.-]*").match(before[::-1])
    return len(backwards[0].rstrip("-")) if backwards else 0


def evidence_needed(name: Name, value: str, *, if_strong: Evidence) -> Evidence | None:
    """The evidence that this name needs from this value, or None if the value is no secret in any case."""
    if name.before.endswith("[REDACTED:"):
        # The kind in a mask would otherwise be the label of the next word, and that word's mask of the one after it.
        return None
    if name.is_in_resource_name or compiled(_HARMLESS).search(name.squeezed):
        return None
    if not name.is_password and fits(_AMOUNT, value):
        return None
    if name.noun in ("key", "schlüssel") and fits(_KIND_OF_KEY, value):
        return None
    # Keys and secrets have names, such as `kms-prod-01`. A password could look like that.
    if not name.is_password and not name.is_constant and fits(_RESOURCE, value):
        return None
    if name.is_strong:
        is_wording = if_strong in ("literal", "plain") and (name.is_about_a_secret or fits(_CAPTION, value))
        return "unusual" if is_wording else if_strong
    if name.text.endswith("_TOKEN"):
        return None if fits(_SHORT_NAME, value) else "unusual"
    if compiled(_UUID).search(value):
        return None
    if name.noun == "key" and not name.is_constant and fits(_GIT_HASH_OR_KEY_ID, value):
        return None
    return "random"


def evidence_for_quoted(name: Name, value: str) -> Evidence:
    """What a strong name needs from a value that quotes or tags set off. Several words there are mostly a message."""
    if " " not in value:
        # Nobody chooses a word such as "Schlüssel" for a key, but a translator does.
        return "unusual" if value.istitle() and not name.is_password else "literal"
    # A message begins with a capital, or gives itself away by its words.
    is_no_message = name.is_constant or name.noun == "passphrase" or value.islower()
    if is_no_message and (name.is_password or name.noun == "secret"):
        return "plain"
    if not secret_words.FUNCTION_WORDS.isdisjoint(words_of(value)):
        return "mixed"
    is_chosen = is_passphrase(value.rstrip("!"), min_words=3) or compiled(r"\d").search(value)
    return "plain" if name.is_password and is_chosen else "unusual"


def passphrase_at(name: Name, text: str, start: int) -> str:
    """The words from `start` to the end of the line or sentence, if they are the passphrase for this name."""
    if not name.is_password or not name.is_strong or name.is_about_a_secret:
        return ""
    words = compiled(r"[^\W\d_]{3,20}+(?:[ -][^\W\d_]{3,20}+){2,23}+(?=[.;]? *(?:[\r\n]|\Z)|\. | #)").match(text, start)
    # A description begins with a word such as "used" or "protects".
    if not words or compiled(r"[a-zA-Z]+(?:ed|ing|ly|[^su]s)\b").match(words[0]):
        return ""
    is_expected = name.noun == "passphrase" or (name.is_password_of_service and "_" in name.text)
    return words[0] if is_passphrase(words[0], min_words=3 if is_expected else 4) else ""
