"""Finds credentials in text and masks them.

A secret gives itself away by its format (from detect-secrets and `secret_rules`), by its place, as in a URL, or by a
label. A strong label such as `password` needs little evidence from the value, and a weak one such as `token` needs a
lot. Randomness alone is never a reason, so hashes and UUIDs stay. Masking cannot be undone, so doubt keeps the text.
"""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from cm_core.text.privacy import secret_rules as rules
from cm_core.text.privacy.secret_rules import Evidence

MASK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")

_CONTEXT = 80  # characters around a match that are read
_SAMPLE = 300  # characters of a value that are judged
_SHORTEST = 6  # below this, a labelled value is more often a word than a secret
_ROUNDS = 4


@dataclass(frozen=True)
class Secret:
    kind: str
    start: int
    end: int


def find(text: str) -> list[Secret]:
    """The secrets in order, none overlapping. Where two rules meet, the more specific one names the kind."""
    # Unlike `str.lower`, this keeps every character at its offset.
    folded = text.encode("ascii", "replace").lower().decode()
    found = [*_by_vendor(text), *_by_rule(text, folded), *_by_label(text, folded)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            last = merged.pop()
            secret = Secret(last.kind, last.start, max(last.end, secret.end))
        merged.append(secret)
    return merged


def mask(text: str, keep: str = "") -> tuple[str, list[str]]:
    """The masked text and the kinds that were masked. A secret that also stands in `keep` stays."""
    kinds: list[str] = []
    # A mask changes the context of its neighbours, and what is stored must not hold a secret when it is read again.
    for _ in range(_ROUNDS):
        found = [secret for secret in find(text) if text[secret.start : secret.end] not in keep]
        if not found:
            break
        text = _replace(text, found)
        kinds += [secret.kind for secret in found]
    return text, list(dict.fromkeys(kinds))


def mask_values(value: Any, key: str = "") -> tuple[Any, list[str]]:
    """The same for the texts inside lists and dictionaries. Their key is what gives `password: hunter22` away."""
    if isinstance(value, dict):
        named = ((mask(str(name))[0], inner) for name, inner in value.items())
        masked = {name: mask_values(inner, name) for name, inner in named}
        return {name: each[0] for name, each in masked.items()}, [kind for each in masked.values() for kind in each[1]]
    if isinstance(value, list):
        items = [mask_values(inner, key) for inner in value]
        return [item for item, _ in items], [kind for _, kinds in items for kind in kinds]
    if not isinstance(value, str):
        return value, []
    text, kinds = mask(value)
    with_key, more = mask(f'{key}: "{text}"')
    return with_key.removeprefix(f'{key}: "').removesuffix('"') if more else text, kinds + more


def _replace(text: str, found: list[Secret]) -> str:
    pieces, position = [], 0
    for secret in found:
        pieces += [text[position : secret.start], f"[REDACTED:{secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]


@cache
def _re(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _matches(pattern: str, clues: tuple[str, ...], text: str, folded: str) -> Iterator[re.Match[str]]:
    """Tries the pattern only at its clues: `str.find` is many times faster than a regular expression."""
    for clue in clues:
        at = folded.find(clue)
        while at >= 0:
            if found := _re(pattern).match(text, at):
                yield found
                # A value may hold the next label, as in `auth: password=X`. Rereading all of it would be quadratic.
                at = max(at, found.end() - _CONTEXT)
            at = folded.find(clue, at + 1)


def _value(found: re.Match[str]) -> tuple[int, str]:
    """Where the value starts, and the value without the punctuation of the text around it."""
    group = found.lastgroup or 0
    value = found[group]
    if group == "bare":
        value = value.rstrip(".,;:|\\").removesuffix("**")
        while value[-1:] in (")", "]", "}") and not _re(r"[(\[{]").search(value):
            value = value.rstrip(".,;)]}")
    return found.start(group), value


def _by_rule(text: str, folded: str) -> Iterator[Secret]:
    for rule in rules.RULES:
        for found in _matches(rule.pattern, rule.clues, text, folded):
            start, value = _value(found)
            if _shows(value, rule.evidence):
                yield Secret(rule.kind, start, start + len(value))


def _by_label(text: str, folded: str) -> Iterator[Secret]:
    for found in _matches(rules.LABEL, rules.LABEL_CLUES, text, folded):
        start, value = _value(found)
        if len(value) >= _SHORTEST and (evidence := _needed(found, value)) and _shows(value, evidence):
            yield Secret("password", start, start + len(value))


def _needed(label: re.Match[str], value: str) -> Evidence | None:
    """The evidence that this label needs from its value, or None if it is no label of a secret."""
    before = label.string[max(0, label.start() - _CONTEXT) : label.start()]
    outside = before[: len(before) - _name_length(before)]
    name = before[len(outside) :] + label["noun"]
    if any(label[link] and not _re(opener).search(outside) for link, opener in rules.OPENERS.items()):
        return None
    # The word before counts too, for "API key" and "public key".
    squeezed = _re(r"[_. -]").sub("", before[-30:] + label["noun"]).lower()
    if _re(rules.HARMLESS_NAME).search(squeezed):
        return None
    noun = label["noun"].lower()
    # Keys and secrets have names, such as `kms-prod-01`. A password could look like that.
    if noun in ("key", "secret", "token") and not name.isupper() and _is(rules.RESOURCE, value):
        return None
    if _is_strong(name, squeezed, outside):
        return "literal" if _is_literal(label, name, squeezed, value) else "unusual"
    if _re(rules.UUID).search(value) or (noun == "key" and not name.isupper() and _is(rules.GIT_HASH, value)):
        return None
    if name.endswith("_TOKEN"):
        return "unusual"
    return "mixed" if name.lower() in ("pass", "secret", "geheimnis") and not label["said"] else "random"


def _name_length(before: str) -> int:
    """How much of the end of `before` belongs to the name. The dashes of a flag do not."""
    backwards = _re(r"[\w.-]*").match(before[::-1])
    return len(backwards[0].rstrip("-")) if backwards else 0


def _is_strong(name: str, squeezed: str, outside: str) -> bool:
    if name.lower() == "pass":
        return bool(_re(rules.ACCOUNT).search(outside))
    return name.endswith("_SECRET") or bool(_re(rules.STRONG_NAME).search(squeezed))


def _is_literal(label: re.Match[str], name: str, squeezed: str, value: str) -> bool:
    """Whether even a plain word is the secret here. After `password:` it could be prose or a variable."""
    if label["cell"]:
        return False
    if label["quoted"]:
        # Backticks set off names as often as values, and words in quotes are mostly a message or a prompt.
        return label["quote"] != "`" and (" " not in value or name.lower().endswith("passphrase"))
    if label["element"] or label["field"]:
        return True
    if _is(rules.CODE, value):
        return False
    link = label["assigned"] or ""
    if link == "=" and (name.isupper() or label.string.endswith((";", "--"), 0, label.end("noun") - len(name))):
        return True
    is_setting = "_" in name and (name.isupper() or bool(_re(rules.SERVICE_PASSWORD).search(squeezed)))
    return is_setting and ":" in link and bool(_re(r"[ \t]*(?:#|\r?\n|\Z)").match(label.string, label.end()))


def _shows(value: str, evidence: Evidence) -> bool:
    if evidence == "format":
        return True
    if not value or "[REDACTED:" in value:
        return False
    value = value[:_SAMPLE]
    if _is_stand_in(value):
        return False
    if evidence == "literal":
        return True
    if _is(rules.CODE, value) and not _looks_random(value):
        return False
    if evidence == "unusual":
        return any(_is_unusual(word) for word in value.split())
    return _looks_random(value) or (evidence == "mixed" and _is_mixed(value))


def _is(pattern: str, value: str) -> bool:
    return bool(_re(pattern).fullmatch(value[:_SAMPLE]))


def _is_stand_in(value: str) -> bool:
    """A placeholder, a description or a pointer to where the secret is kept."""
    if _is(rules.PLACEHOLDER, value) or _is(rules.DESCRIPTION, value) or _is(rules.POINTER, value):
        return True
    # Base64 can start with a slash too.
    return _is(rules.PATH, value) and not ("." not in value and _looks_random(value.replace("/", "")))


def _is_unusual(word: str) -> bool:
    """Tells `hunter22` from `required`, `SHA-256` and `2026-01-31`."""
    if len(word) < _SHORTEST or _is(rules.NUMBER, word):
        return len(word) >= _SHORTEST and word.isdigit()
    return bool(_re(r"\d|[!@#$%^&]\w|[@#$%^&]\Z").search(_re(rules.TERM).sub("", word))) or _looks_random(word)


def _is_mixed(value: str) -> bool:
    classes = sum(bool(_re(each).search(value)) for each in ("[a-z]", "[A-Z]", r"\d", "[!@#$%^&*]"))
    return len(value) >= 8 and classes >= 3 and not _re(r"[ _.-]").search(value) and _is_unusual(value)


def _looks_random(value: str) -> bool:
    """Generated text switches between digits, upper and lower case every few characters, and holds few words."""
    runs = _re(r"[A-Za-z0-9+]{8,}").findall(value)
    core = "".join(runs)
    if len(value) < 16 or len(core) < 12 or len(core) * 2 < len(value) or _re(r"[ (\[]|[a-z]{4}=\w").search(value):
        return False
    if _is(r"[0-9a-f]{16,}|[0-9A-F]{16,}", core):
        return not core.isdigit()
    pieces = _re(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(" ".join(runs))
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return len(pieces) >= 4 and len(core) <= 6 * len(pieces) and in_words < 0.55 * len(core)


def _is_word(piece: str) -> bool:
    return len(piece) >= 3 and _is(r"(?:[^aeiouy\d]{0,3}[aeiouy]{1,2}+)++[^aeiouy\d]{0,3}", piece.lower())


def _by_vendor(text: str) -> Iterator[Secret]:
    for word in _re(r"(?<![\w+/=.:-])[\w+/=.:-]{20,}").finditer(text):
        # Loading detect-secrets takes longer than a whole save, and most notes hold nothing like a token.
        if not _is_token_like(token := word.group()[:2000]):
            continue
        for kind, pattern in _vendor_rules():
            if (found := pattern.search(token)) and not token[found.start() - 1 : found.start()].isalnum():
                # Tokens have grown longer than some of these rules expect.
                rest = _re(r"[\w-]*").match(text, word.start() + found.end())
                assert rest is not None
                yield Secret(kind, word.start() + found.start(), rest.end())


def _is_token_like(word: str) -> bool:
    """Dates, versions and most paths are not: their digits stand in short runs."""
    runs = _re(r"[A-Za-z0-9]{8,}").findall(word)
    return any(_re(r"\d|[A-Z]{4}|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]").search(run) for run in runs)


@cache
def _vendor_rules() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (kind, pattern)
        for kind, module, name in rules.DETECTORS
        for pattern in getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), name).denylist
    ]
