"""Judges whether a value looks like a secret, or like a word, a placeholder or code."""

from typing import Literal

from cm_core.text.privacy import secret_words
from cm_core.text.privacy.secret_matching import compiled

# What a value has to show to be masked:
#   format    nothing, the pattern is proof enough
#   literal   that it is no placeholder, since it stands where only a credential can
#   plain     also that it is no remark, such as "never" or "see the vault"
#   unusual   a digit or a symbol, since it could be a word or code
#   coined    also that it is no name of a host, a file or a ticket, since only a sentence points to it
#   mixed     the mix of characters that password policies ask for
#   random    that a machine made it
Evidence = Literal["format", "literal", "plain", "unusual", "coined", "mixed", "random"]

# Below this length, a value is more often a word than a secret.
MIN_LENGTH = 6
# How many characters of a value are judged.
_SAMPLE_LENGTH = 300

# What password policies ask for.
_MIN_MIXED_LENGTH = 8
_CHARACTER_CLASSES = ("[a-z]", "[A-Z]", r"\d", "[!@#$%^&*]")
_MIN_CHARACTER_CLASSES = 3

# A random value has this length, and this many of its characters stand in long runs of letters and digits.
_MIN_RANDOM_LENGTH = 16
_MIN_RUN_CHARACTERS = 12
# Cut wherever the kind of character changes, those runs fall into many short pieces, of which few are words.
_MIN_PIECES = 4
_MAX_MEAN_PIECE_LENGTH = 6
_MAX_SHARE_IN_WORDS = 0.55
_MIN_WORD_LENGTH = 3
# Letters of one case form syllables by chance, but no name has this many numbers between them.
_MIN_NUMBERS = 4
_MIN_SCRAMBLED_LENGTH = 10
_MAX_SCRAMBLED_SHARE_IN_WORDS = 0.35
_PRONOUNCEABLE = r"(?:[^aeiouy\d]{0,3}[aeiouy]{1,2}+)++[^aeiouy\d]{0,3}"

_PLACEHOLDER = (
    r"\$[({].*|\$\$?(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+\d?|[a-z\d]+_\w+|env:\w+|\d)(?:[./\[{].*|->.*)?|%(?:\w+%|\(.*|s)"
    r"|[<(\[{].*[>)\]}]|[<(\[{]+[^\W\d]*|\{.*\}.*|\{[{%].*|<[%?].*|#\{.*|@[A-Za-z_.]+@|@[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|@[A-Z]+|__\w+__|'?`.*`'?"
    # An escaped tag, and a regular expression.
    r"|&(?:lt|#x3[Cc]|#60);.*|/\^.*|\\[sdw][*+].*"
    r"|.*(?:\.\.\.|…|\*\*\*|xxxx|XXXX).*|(.)\1*|[\W_]+"
    r"|(?i:(?:your|deine?|ihr|example|insert|enter|replace)(?:[_ -].*|[a-z]*(?:key|token|secret|passwor[dt]|here)))"
    r"|(?i:[a-z_-]+[_-]here|change[_-]?(?:me|this)(?:[_-][a-z_-]*)?)"
)
_POINTER = (
    r"[A-Za-z][a-z0-9+.-]*://.*|(?:arn|urn|vault|env|file|ssm|keychain):.*|![A-Za-z][A-Za-z_]*(?: .*)?|[*&][a-z_-]+"
    r"|(?![A-Z]+_\d{4}\Z)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
    r"|[a-z][a-z\d._+-]*@[a-z0-9-]+(?:\.[a-z]+)+|--?[a-z][a-z-]*"
    r"|(?:projects/[\w-]+/secrets|secrets?|kv)/[\w/#.-]+|@Microsoft\.KeyVault\(.*|ENC[\[(].*|[:@](?:[a-z]+_)*p[a-z]*\d?"
    # The name of a secret, as opposed to the secret.
    r"|(?i:(?:[a-z][a-z0-9]*[_./-]+)*(?:my|api|access)?(?:pass(?:word|wort|wd)?|pwd?|secret|token|key|credentials"
    r"|schlüssel|kennwort|auth)(?:[_-](?:value|name))?)"
    r"|[a-z]{2,6}:(?:password|[a-z]+(?:Key|Token))"
    r"|\w*(?:Private|Public)Key\w*|id_(?:[rd]sa|ecdsa|ed25519)[\w.-]*"
    r"|(?:[a-z][a-z0-9]*_)+(?:password|secret|token|key)\d|[a-z]+\d{0,2}(?:[A-Z][a-z]+)*(?:Password|Token|Key)\d?"
)
_PATH = r"(?:~|\.\.?)?/[\w./@-]*|[A-Z]:\\.*|[\w./-]+\.(?:pem|key|txt|json|ya?ml|env|md|p12|kdbx|gpg)"
CODE = (
    # `Abc(123)xyz` is no call, because a word follows the bracket. Nor is `Ab(c#1`, with its stray symbol.
    r"(?!.*(?:[)\]>]\w|[@#%^]|\w[!&$]\w))[A-Za-z_][\w.:?]*[(\[<].*"
    # `Summer.Time99` is no attribute, because names seldom end in a number.
    r"|(?!.*\d\d\Z)[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?|(?:self|this)\..*"
    # Generated JavaScript, and a debugger's addresses and flags.
    r"|![01][,}].*|_[\w$]+\[\d+\]|(?:\w+@entry=)?0x[0-9a-f]{1,12}"
)
_NUMBER = r"[~<>≥≤+-]?v?\d[\d.,_:/TZ+–-]*%?|\d{1,5}(?:[kKMsmhd]|ms)"
_SIZE = r"(?:[1-58]|12|16|20|32|58|64|96|128|160|192|224|256|384|448|509|512|521|768|1024|1305|2048|3072|4096|25519)"
_COLUMN_TYPE = r"(?:n?varchar2?|n?char|(?:var)?binary|string|text|raw) ?\((?:\d{1,4}|max)(?: char| byte)?\)"
_ALGORITHM = (
    r"(?:sha|md|aes|rsa|hs|rs|es|ps|ed|base|utf|u?int|float|bytes|pbkdf|argon|blake|oauth|pkcs|erc|rfc|iso|wpa|x\.?"
    r"|x?chacha|x?salsa|poly|curve|sec[pt]|prime|nistp|brainpoolp|p(?=-?(?:256|384|521))|rc|crc|gcm|ripemd|camellia"
    rf"|fido|uuidv?|n?varchar)[#_-]?{_SIZE}(?:[krv]1|id|[bdis](?![a-z]))?(?:[_/-]{_SIZE})?"
)
_LICENCE = (
    r"(?:apache|[al]?gpl|[em]pl|eupl|bsd|cc0|cc-by[a-z-]{0,6}|cddl|bu?sl|sspl|elastic|artistic|ofl)[- ]?v?\d(?:\.\d)?"
)
_PRODUCT = r"2fa|3des|v\d|1password|keepass2|yubikey\d|(?:nist|fips)[\d-]{3,8}[a-d]?"
_QUANTITY = (
    r"\d{1,4}(?:-\d{1,4})?[+-]?(?:bits?|bytes?|char(?:acter)?s?|digits?|days?|hours?|min(?:ute)?s?|weeks?|months?"
    r"|years?|zeichen|stellig(?:e[nrs]?)?|tagen?|stunden?|minuten?|monaten?)(?![a-z])"
)
# The digits of these are no sign of a password.
_TERM = rf"(?i)(?<![a-z\d])(?:{_COLUMN_TYPE}|{_ALGORITHM}|{_LICENCE}|{_PRODUCT}|{_QUANTITY})(?!\d)"
# As in `db01`, `prod-eu-1`, `notes_2.txt`, `JIRA-4821`, `#1234`, `Ubuntu22.04` and `size=12`.
_NAME = (
    r"[a-z]{1,8}0\d|[a-z]{1,4}\d{1,3}|[a-z\d]+(?:[_./:-][a-z\d]+)+|[A-Z]+(?:-\d+)+|\W?[A-Za-z]*#\d+\W?"
    r"|[A-Za-z-]+\d+(?:\.\d+)+|[a-z_-]+=.*|[(\[<].*|[#%&*@$][A-Za-z_]+"
)
_WORD = r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])"


def fits(pattern: str, value: str) -> bool:
    """Whether the whole of the value matches, as far as it is judged."""
    return bool(compiled(pattern).fullmatch(value[:_SAMPLE_LENGTH]))


def words_of(text: str) -> list[str]:
    """The words of a phrase or a name, in lower case: two each in "API key", `api_key` and `apiKey`."""
    return [word.lower() for word in compiled(_WORD).findall(text[:_SAMPLE_LENGTH])]


def shows(value: str, evidence: Evidence) -> bool:
    """Whether the value shows this much evidence of being a secret."""
    if evidence == "format":
        return True
    if not value or "[REDACTED:" in value:
        return False
    value = value[:_SAMPLE_LENGTH]
    # Most values fail here, before the long patterns of the stand-ins are compiled.
    return _has_the_characters(value, evidence) and not _is_stand_in(value)


def is_passphrase(value: str, min_words: int) -> bool:
    """Whether it is a row of unrelated words, as opposed to a sentence or a description."""
    if not fits(r"[^\W\d_]{3,}(?:[ -][^\W\d_]{3,})+", value):
        return False
    words = value[:_SAMPLE_LENGTH].lower().replace("-", " ").split()
    if len(words) < min_words or not secret_words.FUNCTION_WORDS.isdisjoint(words):
        return False
    # Among many words drawn by chance, one may be a "correct" or a "long".
    remarks = [word for word in words if word in secret_words.REMARKS]
    return len(remarks) <= len(words) // 4 and secret_words.TRANSLATIONS.isdisjoint(words)


def _has_the_characters(value: str, evidence: Evidence) -> bool:
    if evidence == "literal" or _looks_random(value):
        return True
    if evidence == "random":
        return False
    if evidence == "plain":
        return not _is_remark(value)
    if not any(_is_unusual(word) for word in value.split()) or fits(CODE, value):
        return False
    if evidence == "coined":
        return not fits(_NAME, value)
    return evidence == "unusual" or (_is_mixed(value) and not fits(_NAME, value))


def _is_stand_in(value: str) -> bool:
    """Whether it is a placeholder, a description or a pointer to where the secret is kept."""
    if value.lower().rstrip("*") in secret_words.STAND_INS or fits(_PLACEHOLDER, value) or fits(_POINTER, value):
        return True
    if _is_technical_name(value):
        return True
    if not fits(_PATH, value):
        return False
    # Base64 can start with a slash too.
    is_base64 = "." not in value and _looks_random(value.replace("/", ""))
    return not is_base64


def _is_technical_name(value: str) -> bool:
    """As in `AES-256-GCM`, `BSD-3-Clause` and `VARCHAR(255)`."""
    rest = compiled(_TERM).sub(" ", value)
    return secret_words.TECHNICAL.issuperset(compiled(r"[^\s_/+-]+").findall(rest.lower()))


def _is_remark(value: str) -> bool:
    """Whether it is what a form or a policy says in the place of a secret: "n/a", "every 90 days", "ask Ann"."""
    if fits(r"\d{4,}", value):
        return False
    if fits(_NUMBER, value):
        return True
    if " " not in value:
        if _is_unusual(value):
            return False
        words = compiled(r"[^\W_]+").findall(value.lower())
        return all(len(word) == 1 or word in secret_words.REMARKS for word in words)
    if is_passphrase(value, min_words=4):
        return False
    words = words_of(value)
    is_list_or_amount = compiled(r", |\A\d{1,3} ").search(value)
    if is_list_or_amount or not secret_words.POINTING.isdisjoint(words[:1]):
        return True
    return not secret_words.REMARKS.isdisjoint(set(words) - secret_words.FUNCTION_WORDS)


def _is_unusual(word: str) -> bool:
    """Tells `hunter22` from `required`, `SHA-256` and `2026-01-31`."""
    if len(word) < MIN_LENGTH:
        return False
    digit_or_symbol = compiled(r"\d|[!@#$%^&]\w|[@#$%^&]\Z")
    if not digit_or_symbol.search(word):
        return _looks_random(word) or _is_scrambled(word)
    if fits(_NUMBER, word):
        # Digits alone may be a PIN. With punctuation they are a date, a version or an amount.
        return word.isdigit()
    return bool(digit_or_symbol.search(compiled(_TERM).sub("", word))) or _looks_random(word)


def _is_scrambled(word: str) -> bool:
    """One generated password in ten happens to have no digit. Its case changes at places where no word begins."""
    if len(word) < _MIN_SCRAMBLED_LENGTH or not fits(r"(?=.*[a-z][A-Z])[A-Za-z]+", word):
        return False
    if fits(r"[a-z]*(?:[A-Z][a-z]{2,})+", word):
        # A name in code, with an abbreviation such as `Gpg` in it.
        return False
    in_words = sum(len(piece) for piece in compiled(_WORD).findall(word) if _is_word(piece) and not piece.isupper())
    return in_words < _MAX_SCRAMBLED_SHARE_IN_WORDS * len(word)


def _is_mixed(value: str) -> bool:
    """Whether it is one word with the mix of characters that password policies ask for."""
    if len(value) < _MIN_MIXED_LENGTH or compiled(r"[ _.-]").search(value):
        return False
    classes = [pattern for pattern in _CHARACTER_CLASSES if compiled(pattern).search(value)]
    return len(classes) >= _MIN_CHARACTER_CLASSES


def _looks_random(value: str) -> bool:
    """Generated text switches between digits, upper and lower case every few characters, and holds few words."""
    if len(value) < _MIN_RANDOM_LENGTH:
        return False
    runs = compiled(r"[A-Za-z0-9+]{8,}").findall(value)
    in_runs = "".join(runs)
    if len(in_runs) < max(_MIN_RUN_CHARACTERS, len(value) / 2):
        return False
    is_prose_or_code = compiled(r"[ (\[]|[a-z]{4}=\w").search(value)
    if is_prose_or_code:
        return False
    if fits(r"[0-9a-f]{16,}|[0-9A-F]{16,}", in_runs):
        return not in_runs.isdigit()
    if fits(r"[a-z\d]+|[A-Z\d]+", value) and len(compiled(r"\d+").findall(value)) >= _MIN_NUMBERS:
        return True
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(" ".join(runs))
    if len(pieces) < _MIN_PIECES or len(in_runs) > _MAX_MEAN_PIECE_LENGTH * len(pieces):
        return False
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return in_words < _MAX_SHARE_IN_WORDS * len(in_runs)


def _is_word(piece: str) -> bool:
    return len(piece) >= _MIN_WORD_LENGTH and fits(_PRONOUNCEABLE, piece.lower())
