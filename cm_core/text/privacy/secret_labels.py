"""Finds secrets that are assigned to a name, in code, in a settings file or in a line such as "Password: x"."""

import re
from collections.abc import Iterator

from cm_core.text.privacy import secret_names, secret_values
from cm_core.text.privacy.secret_matching import (
    CLUES,
    VALUE,
    Secret,
    compiled,
    matches,
    password_at,
    text_before,
    value_in,
)
from cm_core.text.privacy.secret_names import NOUN, Name
from cm_core.text.privacy.secret_values import Evidence, fits, shows

# A label is a name, one of these links, and a value.
_LINKS = (
    # The value has a line of its own, as in YAML's `name: |`.
    r"(?P<below>:(?: [|>][+-]?)? {0,8}(?:\r?\n){1,2} {0,40})",
    # `name: X`, `env["name"] = X`, `name: str = X`, `${name:-X}`
    r"(?P<assigned>\\?[\"'`*]{0,3}(?:\[\d{0,3})?\]?(?:: ?(?:str|string|String)(?= ?=))?[ \t]{0,40}"
    r"(?:=>|[:?]=|:-|<-(?= [\"'])|:(?![:?])|=(?![:=]))[ \t]{0,40}(?:b(?=[\"']))?)",
    # Kubernetes, ECS, .NET and Terraform put the name and the value in two fields.
    r"(?P<field>[\"']?,?\s{1,80}[\"']?[Vv]alue[\"']? ?[:=] ?|\" \{[^{}]{0,300}?\sdefault {1,20}= )",
    r"(?P<argument>[\"'], ?(?=[\"'])|\((?=[\"']))",
    r"(?P<flag> {1,8}(?!-))",
)
_LABEL = rf"{NOUN}(?P<purpose>_[A-Z\d]{{2,20}})?\b(?:{'|'.join(_LINKS)}){VALUE}"
# What must stand before the name for a link to count: `("a_key", "b_key")` is a list and `key value` is prose.
_BEFORE_ARGUMENT = r"(?i:define|(?:set|put)\w{0,20}|env(?:iron)?(?:\.get)?)\( ?[\"']\Z"
_BEFORE_FLAG = r"(?:--|(?m:^)ENV |(?:config|configure) set )\Z"
# `API_KEY_WEATHER` holds a key, and `API_KEY_ID` does not.
_PROPERTY = r"_(?:U?U?ID|NAME|FILE|PATH|UR[LI]|ARN|HASH|SALT|SHA\d*|DIGEST|FINGERPRINT|VERSION|REGEXP?|PATTERN|CHARS)"

_ELEMENT = (
    rf"{NOUN}(?:(?P<own>(?: [^<>\n]{{1,100}})?>)|(?P<attribute>\">)"
    r"|:?</(?:name|key|(?P<cell>td|th|dt))>\s{0,80}<(?:value|string|td|dd)>)"
    r"\s{0,80}+(?:<!\[CDATA\[)?(?P<text>[^<\n]{1,500}?)(?:\]\]>)?\s{0,80}+</"
)

_END_OF_LINE = r"[ \t]*(?:#|\r?\n|\Z)"
# How far above a setting its section's heading is looked for.
_SECTION_LENGTH = 300


def find(text: str, folded: str) -> Iterator[Secret]:
    for match in matches(_LABEL, CLUES, text, folded):
        yield from _find_after_label(match)
    if "</" in text:
        for match in matches(_ELEMENT, CLUES, text, folded):
            yield from _find_in_element(match)


def _find_after_label(match: re.Match[str]) -> Iterator[Secret]:
    start, value = value_in(match)
    name = secret_names.name_in(match)
    if _lacks_opener(match, name):
        return
    if match["assigned"] and match["bare"] and (passphrase := secret_names.passphrase_at(name, match.string, start)):
        yield password_at(start, passphrase)
    elif len(value) >= secret_values.MIN_LENGTH and _is_secret(match, name, value):
        yield password_at(start, value)
        yield from _find_successor(match, name)


def _lacks_opener(match: re.Match[str], name: Name) -> bool:
    """Whether the link between the name and the value counts only after something that does not stand there."""
    if match["flag"]:
        is_text_of_macro = match["quoted"] and name.before.endswith("#define ")
        return not is_text_of_macro and not compiled(_BEFORE_FLAG).search(name.before)
    if match["argument"] == "(":
        # Of several arguments, the first is mostly a service or a user.
        is_only_argument = match.string.startswith((")", ".to", ".get", ".encode"), match.end())
        return not is_only_argument or not fits(r"(?:.*\.)?(?:set|with)_?\w+", name.text)
    return bool(match["argument"]) and not compiled(_BEFORE_ARGUMENT).search(name.before)


def _is_secret(match: re.Match[str], name: Name, value: str) -> bool:
    # As in `exports.MD5Password = MD5Password`.
    if match["bare"] and name.text.endswith(f".{value}"):
        return False
    if name.is_verdict and match["assigned"] == ": " and fits(r"[\w/.:#-]+", value):
        return False
    if match["purpose"]:
        return name.is_strong and not fits(_PROPERTY, match["purpose"]) and shows(value, "mixed")
    if match["below"] and not _ends_line(match, value):
        return False
    evidence = secret_names.evidence_needed(name, value, if_strong=_evidence_of_place(match, name, value))
    if evidence == "random" and fits(r"(?i:pass|secret|geheimnis)|\w+_PASS", name.text):
        evidence = "mixed"
    return evidence is not None and shows(value, evidence)


def _evidence_of_place(match: re.Match[str], name: Name, value: str) -> Evidence:
    """Whether even a plain word is the secret here. After `password:` it could be prose or a variable."""
    if match["below"]:
        is_yaml_block = "|" in match["below"] or ">" in match["below"]
        return "plain" if is_yaml_block else "coined"
    if match["quoted"]:
        # Backticks set off names as often as values.
        is_maybe_name = match["quote"].startswith("`") and " " not in value
        return "unusual" if is_maybe_name else secret_names.evidence_for_quoted(name, value)
    if fits(secret_values.CODE, value):
        return "unusual"
    if match["field"]:
        # With spaces around the sign and no quotes, it is the next line of a program.
        return "unusual" if match["field"].endswith(" = ") else "literal"
    link = match["assigned"] or ""
    # An environment variable, a field of a connection string, or a flag.
    if link in ("=", ":-") and (name.is_constant or name.before.endswith((";", "--"))):
        return "literal"
    if ":" in link and _is_variable_in_yaml(match, name, value):
        return "literal"
    if name.is_password and fits(r"[^\W\d_][^\W\d_A-Z]+", value) and _is_setting(match, name, value):
        return "plain"
    return "unusual"


def _is_variable_in_yaml(match: re.Match[str], name: Name, value: str) -> bool:
    """As in the whole line `DB_PASSWORD: word`."""
    return "_" in name.text and (name.is_constant or name.is_password_of_service) and _ends_line(match, value)


def _is_setting(match: re.Match[str], name: Name, value: str) -> bool:
    """Whether the text around the label shows that it is no code, in which the word would be a variable."""
    link = match["assigned"] or ""
    line = name.before.rpartition("\n")[2]
    if link == "=" and compiled(r"(?:[?&]|; |\b(?:user|dbname|host)=[^\s,]+ )\Z").search(line):
        return True
    if not _ends_line(match, value):
        return False
    if ":" in link:
        return name.follows_account or match["noun"].istitle()
    is_in_section = compiled(r"(?m)^\[[\w .:-]+\]\s*$").search(text_before(match, _SECTION_LENGTH))
    return not line and (link == "=" or bool(is_in_section))


def _ends_line(match: re.Match[str], value: str) -> bool:
    is_cut_short = match["bare"] not in (None, value)
    return not is_cut_short and bool(compiled(_END_OF_LINE).match(match.string, match.end()))


def _find_successor(match: re.Match[str], name: Name) -> Iterator[Secret]:
    """Finds the new password after one that is struck out, or that an arrow follows."""
    successor = compiled(r" (?:(?:->|→) )?(\S{1,100}+)(?= *(?:[\r\n]|\Z))").match(match.string, match.end())
    is_typed_label = name.is_password and ": " in (match["assigned"] or "")
    if successor and is_typed_label and shows(successor[1], "coined"):
        yield password_at(successor.start(1), successor[1])


def _find_in_element(match: re.Match[str]) -> Iterator[Secret]:
    name = secret_names.name_in(match)
    start, value = value_in(match)
    if len(value) < secret_values.MIN_LENGTH:
        return
    if match["own"] and not compiled(r"<(?:\w+:)?\Z").search(name.before):
        return
    # Other attributes, and Android's `<string name="password">`, stand on the wording of a form.
    is_setting = compiled(r"<(?!string )\w+ (?:name|key)=\"\Z").search(name.before)
    may_be_wording = match["cell"] or (match["attribute"] and not is_setting)
    if_strong = "unusual" if may_be_wording else secret_names.evidence_for_quoted(name, value)
    evidence = secret_names.evidence_needed(name, value, if_strong=if_strong)
    if evidence and shows(value, evidence):
        yield password_at(start, value)
