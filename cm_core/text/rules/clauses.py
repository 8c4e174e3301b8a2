"""Splits a rule into clauses, and says of each what part it plays. It knows English and German."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from cm_core.text.rules import choices


class Role(Enum):
    # "never pip"
    FORBIDDEN = auto()
    # "we use uv"
    WANTED = auto()
    # "before you commit"
    OCCASION = auto()
    # "without --dry-run"
    REQUIRED = auto()
    # "because it breaks the build"
    REASON = auto()


@dataclass(frozen=True)
class Clause:
    role: Role
    text: str


_INSTEAD = r"instead of|rather than|in place of|anstatt|anstelle(?: von)?|statt(?! ?dessen)"
_OCCASION = r"before|after|when|whenever|prior to|if|bevor|nachdem|wenn|beim|vor(?= \w)|nach(?= (?:jede|de[mr]))"
_REQUIRED = r"without|unless|until|except|ohne|außer"
_REASON = r"because|since|otherwise|so that|weil|sonst|denn|damit"
_NEGATION = re.compile(
    r"(?i)(?<![\w-])(?:never|not|no|nobody|none|nothing|dont|cannot|avoid\w*|stop|quit|forbidden|banned|prohibited"
    r"|off.limits|read.only|hands off|stay (?:away|out)|keep out|deprecated|frozen|alone|untouched|nie|niemals|nicht"
    r"|nichts|kein\w*|niemand|verboten|tabu|untersagt|vermeide\w*|finger weg|in ruhe|weder)(?![\w-])|n['’]t\b"
)
# "Don't forget to lint" forbids nothing.
_DOUBLE_NEGATION = re.compile(r"(?i)\b(?:(?:don['’]?t|do not|never) forget|vergiss (?:nicht|nie)|nicht vergessen)\b")
_AFFIRMATION = re.compile(
    r"(?i)\b(?:always|only|just|use|prefer|instead|please|is|are|does|it|that|we|i|run|ask"
    r"|immer|nur|nimm|nutze?|bitte|wir|ich|ist|das|stattdessen)\b"
)
_BOUNDARY = re.compile(
    r"(?i)(?<![\s.])[.!?]+(?:\s+|$)|[;\n]|[,:]\s|\s[-–—]+\s|—|\s\(|\)(?<!\(\))\s|\s(?:but|aber|sondern)\s"
    r"|\s(?:and|und)\s(?=never|not|no\b|don|do not|nie|nicht|kein|always|immer|use\b|(?:have )?(?:mov|switch)ed)"
    rf"|\s(?=(?:{_INSTEAD}|{_OCCASION}|{_REQUIRED}|{_REASON})\b)"
)
# "use uv not pip", "prefer rg over grep" and "wir nutzen uv nicht pip" lack the comma.
_CHOICE_WITHOUT_COMMA = re.compile(
    r"(?i)\b((?:use|using|prefer|only|nutzen?|benutzen?|verwenden?|nimm|immer|nur) \S+) (?:not|never|over|nicht|nie) "
    r"(?=[^\s.]+\s*(?:[.,;!]|$|here|for|in\b))"
)
# So does "Vor jedem Push bitte linten".
_OCCASION_WITHOUT_COMMA = re.compile(
    r"(?i)\b((?:before|after|vor|nach|beim) (?:(?:every|each|an?|you|jede[mr]|de[mr]) )?[\w-]+) "
    r"(?=always|please|run|make sure|never|bitte|immer|erst|nie|muss|müssen|die|`)"
)
_CODE_SPAN = re.compile(r"`[^`\n]*`")
# What follows a prohibition in so few words goes on with its list: "never npm, yarn or bun".
_LONGEST_LIST_ITEM = 3


def split(rule: str) -> list[Clause]:
    rule = choices.in_plain_form(rule)
    rule = _CHOICE_WITHOUT_COMMA.sub(r"\1, not ", _DOUBLE_NEGATION.sub("always", rule))
    rule = _OCCASION_WITHOUT_COMMA.sub(r"\1, ", rule)
    # No clause ends inside backticks.
    masked = _CODE_SPAN.sub(lambda span: "x" * len(span[0]), rule)
    clauses: list[Clause] = []
    start = 0
    continues_list = False
    for boundary in [*_BOUNDARY.finditer(masked), None]:
        end = boundary.start() if boundary else len(rule)
        if text := rule[start:end].strip():
            clauses.append(Clause(_role(masked[start:end].strip(), continues_list), text))
        if boundary and clauses:
            start = boundary.end()
            continues_list = clauses[-1].role is Role.FORBIDDEN and boundary[0].strip() in (",", ":", "(")
    return clauses


def _role(text: str, continues_list: bool) -> Role:
    openings = ((_INSTEAD, Role.FORBIDDEN), (_REQUIRED, Role.REQUIRED), (_REASON, Role.REASON))
    for opening, role in openings:
        if re.match(rf"(?i)(?:{opening})\b", text):
            return role
    # The "No" of "No, pnpm" forbids nothing that follows.
    if _NEGATION.search(text) and text.lower() != "no":
        return Role.FORBIDDEN
    if re.match(rf"(?i)(?:{_OCCASION})\b", text):
        return Role.OCCASION
    if continues_list and len(text.split()) <= _LONGEST_LIST_ITEM and not _AFFIRMATION.search(text):
        return Role.FORBIDDEN
    return Role.WANTED
