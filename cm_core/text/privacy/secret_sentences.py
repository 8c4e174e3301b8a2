"""Finds secrets that an English or German sentence gives away, as in "I changed the password to x"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cm_core.text.privacy import secret_names, secret_values
from cm_core.text.privacy.secret_matching import CLUES, VALUE, Secret, compiled, matches, password_at, value_in
from cm_core.text.privacy.secret_names import Name
from cm_core.text.privacy.secret_values import Evidence, shows


class _Wording(NamedTuple):
    """`bridge` leads from a name such as "password" to the value. It is tried if the sentence has one of the `clues`.

    `before` is searched before the name, and `after` must follow the value.
    """

    clues: tuple[str, ...]
    bridge: str
    evidence: Evidence
    before: str = ""
    after: str = ""
    # Whether nothing but the secret can follow, so that even a plain word at the sentence's end is one.
    is_certain: bool = False


# Says which password is meant: "(admin)", "for the old NAS". Without a preposition, as in "password policy", none is.
_WHICH = (
    r"(?: \([^()\n]{1,40}\))?"
    r"(?: (?:for|of|on|in|at|to(?= the| my| our)|i|we|you|für|von|vom|zum|zur|des|der|bei|beim|im|am)"
    r"(?: (?!(?:if|when|and|but|that|which|is|wenn|und|aber|ist)\b)[\w.@/'-]{1,40}+(?<!\.)){1,7}?)??"
)
_ADVERBS = (
    r"(?: (?:now|still|just|simply|currently|always|again|back|today|yesterday|jetzt|nun|noch|immer|einfach|aktuell"
    r"|derzeit|weiterhin|wieder|übrigens|heute|gestern|gerade|eben)){0,3}"
)
_CHANGED = r"(?:changed|reset|updated|rotated|switched)"
_CHANGE = rf"(?:{_CHANGED}|set|setting|change|changing|update|rotate)"
_GEAENDERT = r"(?:geändert|gesetzt|zurückgesetzt|umgestellt)"
_IN_SENTENCE = r"(?:(?!\. )[^\n]){0,50}\Z"

_IS = r"(?:is|was|ist|war|remains|bleibt|(?:should|will|must) be)"
_FROM = rf"{_WHICH}(?: (?:was|has been))?(?: {_CHANGED})? (?:from|von) "
_TAKE = r"(?: (?:nimm|nimmst|nehmen|verwende|verwenden|nutze|du|sie|bitte)){1,3} "
_WITH = r"(?:, |\(|\b(?:with|using|use|and|new|mit|und|neue[ms]?)(?: the| dem| das)? )\Z"

_WORDINGS = (
    _Wording(("lautet", "heißt"), rf"{_WHICH} (?:lautete?|heißt){_ADVERBS}:? ", "unusual", is_certain=True),
    _Wording((" ",), rf"(?:'s|{_WHICH} {_IS}){_ADVERBS}:? ", "unusual"),
    _Wording((": ",), rf"(?= ){_WHICH}: ", "unusual"),
    _Wording((": ",), rf"(?= ){_WHICH}: ", "unusual", before=r"(?m)^\W*\Z", is_certain=True),
    _Wording(("-> ", "→", "–", "—", " - "), rf"{_WHICH} (?:->|[→–—-]) ", "coined"),
    _Wording(
        (" to",), rf"{_WHICH}{_ADVERBS} to:? ", "unusual", before=rf"\b{_CHANGED} {_IN_SENTENCE}", is_certain=True
    ),
    _Wording((" to",), rf"{_WHICH}{_ADVERBS} to:? ", "unusual", before=rf"\b{_CHANGE} {_IN_SENTENCE}"),
    _Wording((" to",), rf"{_WHICH}(?: (?:is|was|got|has been))?{_ADVERBS} {_CHANGE}{_ADVERBS} to:? ", "unusual"),
    _Wording((" from ", " von "), _FROM, "coined", after=r" (?:to|auf|zu) "),
    _Wording((" from ", " von "), rf"{_FROM}\S{{1,100}} (?:to|auf|zu) ", "coined"),
    _Wording(
        (":", ", it", ", es"),
        rf"{_WHICH} (?:{_CHANGED}|{_GEAENDERT})(?::|, (?:it is|it's|es ist){_ADVERBS}) ",
        "coined",
    ),
    _Wording((", it",), rf"{_WHICH}, (?:it is|it's){_ADVERBS} ", "coined"),
    _Wording((" = ",), rf"(?= (?:for|für) ){_WHICH} = ", "coined"),
    # "Auf" may also say on which machine it was changed.
    _Wording(("ge",), rf"{_WHICH}(?: wurde| ist)?{_ADVERBS} (?:auf|in|zu) ", "coined", after=rf" {_GEAENDERT}"),
    _Wording(("ge",), rf"{_WHICH}(?: wurde)?{_ADVERBS} {_GEAENDERT} (?:auf|in|zu):? ", "coined"),
    _Wording((" ",), _TAKE, "coined", before=r"\bals \Z"),
    _Wording((" ",), " ", "coined", before=_WITH),
    # A line of Gradle, and two cells that were copied from a sheet.
    _Wording((' "', " '", "\t"), r"(?: (?=[\"'])|\t)", "coined", before=r"(?m)^[ \t]*\Z", after=r";? *(?:[\r\n]|\Z)"),
    _Wording((" ",), " ", "mixed"),
)
_NOUN_IN_SENTENCE = rf"{secret_names.NOUN}[\"'`]?(?=[\s,!]|\.(?!\w)|(?<=')s |\Z)"
# "x is the admin password", "nimm x als Passwort"
_VALUE_IN_FRONT = (
    r"(?<!\S)[\"'`]?([^\s\"'`]++)[\"'`]? (?:is|as|ist|als)(?: (?:the|my|our|your|das|mein|dein)(?: \w+)?)? \Z"
)
_END_OF_SENTENCE = r"[.!]?(?: *[\r\n]| *\Z)|[.!] "
_END_OF_NAME = r"(?i)[.,;!)]|\s*\Z| *[\r\n]| (?:for|of|on|and|für|von|vom|und)\b"

_SENTENCE_LENGTH = 200
# Few sentences have anything that could be a secret, and the wordings need not be compiled for the others.
_MAYBE_PASSWORD = r"[\d!@#$%^&\"'`:]|[a-z][A-Z]"
_MAYBE_RANDOM = r"[A-Za-z0-9+]{12}"


def find(text: str, folded: str) -> Iterator[Secret]:
    for match in matches(_NOUN_IN_SENTENCE, CLUES, text, folded):
        name = secret_names.name_in(match)
        yield from _find_behind(match, name)
        if name.is_password and name.is_strong:
            yield from _find_in_front(match, name)


def _find_behind(match: re.Match[str], name: Name) -> Iterator[Secret]:
    text = match.string
    # The apostrophe of "password's" belongs to the bridge.
    position = match.end() - text.startswith("'s", match.end() - 1)
    for wording in _wordings_to_try(name, text[position : position + _SENTENCE_LENGTH].partition("\n")[0]):
        if not compiled(f"(?i){wording.before}").search(name.before):
            continue
        bridge = compiled(f"(?i){wording.bridge}").match(text, position)
        if not bridge:
            continue
        value_match = compiled(VALUE).match(text, bridge.end())
        if value_match and compiled(wording.after).match(text, value_match.end()):
            yield from _find_in_value(value_match, name, wording, bridge[0])


def _wordings_to_try(name: Name, sentence: str) -> list[_Wording]:
    if name.is_strong:
        has_candidate = name.noun == "passphrase" or compiled(_MAYBE_PASSWORD).search(sentence)
        wordings = [wording for wording in _WORDINGS if has_candidate or wording.is_certain]
    elif compiled(_MAYBE_RANDOM).search(sentence):
        wordings = list(_WORDINGS)
    else:
        return []
    return [wording for wording in wordings if any(clue in sentence for clue in wording.clues)]


def _find_in_value(match: re.Match[str], name: Name, wording: _Wording, bridge: str) -> Iterator[Secret]:
    start, value = value_in(match)
    is_announced = wording.is_certain or bridge.endswith(": ") or (name.noun == "passphrase" and bridge != " ")
    if is_announced and match["bare"] and (passphrase := secret_names.passphrase_at(name, match.string, start)):
        yield password_at(start, passphrase)
        return
    if len(value) < secret_values.MIN_LENGTH:
        return
    # After "key", a loosely linked value is mostly the id of a public key.
    if wording.evidence != "unusual" and name.text.lower() != "token" and not name.is_strong:
        return
    evidence = secret_names.evidence_needed(name, value, if_strong=_evidence_of_place(match, name, wording))
    if evidence and shows(value, evidence):
        yield password_at(start, value)


def _evidence_of_place(match: re.Match[str], name: Name, wording: _Wording) -> Evidence:
    start, value = value_in(match)
    is_in_quotes = match["quoted"] and not match["quote"].startswith("`")
    if is_in_quotes and wording.evidence == "unusual":
        return secret_names.evidence_for_quoted(name, value)
    if not name.is_password:
        return wording.evidence if wording.evidence == "unusual" else "random"
    if is_in_quotes and wording.evidence == "coined" and " " not in value:
        return "plain"
    ends_sentence = compiled(_END_OF_SENTENCE).match(match.string, start + len(value))
    if wording.is_certain and ends_sentence and value.isalpha():
        return "plain"
    return wording.evidence


def _find_in_front(match: re.Match[str], name: Name) -> Iterator[Secret]:
    if not compiled(_MAYBE_PASSWORD).search(name.before):
        return
    value = compiled(_VALUE_IN_FRONT).search(name.before)
    if value and compiled(_END_OF_NAME).match(match.string, match.end()) and shows(value[1], "coined"):
        yield password_at(name.start - len(name.before) + value.start(1), value[1])
