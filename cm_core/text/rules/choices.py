"""Rewrites a choice between two programs, such as "we moved from npm to pnpm", as "use pnpm, not npm"."""

import re

from cm_core.text.rules.activities import PROGRAMS

_OLD = r"`?(?P<old>[\w-]+)`?"
_NEW = r"`?(?P<new>[\w-]+)`?"
# These name both programs, and have no word that forbids the old one.
_COMPARISONS = (
    rf"(?:from|von) {_OLD} (?:to|auf|zu) {_NEW}",
    rf"(?:replac|ersetz)\w+ {_OLD} (?:with|by|durch) {_NEW}",
    rf"prefer {_NEW} to {_OLD}",
    rf"lieber {_NEW} als {_OLD}",
)
_NEGATION = re.compile(r"(?i)\b(?:never|not|no|dont|nie|niemals|nicht|kein\w*)\b|n['’]t\b")
# "dont use npm use pnpm" lacks the comma at which the prohibition ends.
_RUN_ON = re.compile(rf"(?i)\b{_OLD}(?= (?:use|always|only|nur|immer|nimm) {_NEW})")


def in_plain_form(rule: str) -> str:
    if _NEGATION.search(rule):
        # "Never move from uv to pip" chooses the first, so a comparison is left as it is.
        return _RUN_ON.sub(_with_comma, rule)
    for comparison in _COMPARISONS:
        rule = re.sub(rf"(?i)\b{comparison}", _as_use_and_not, rule)
    return rule


def _with_comma(choice: re.Match[str]) -> str:
    if not _names_two_programs(choice):
        return choice[0]
    return f"{choice[0]},"


def _as_use_and_not(choice: re.Match[str]) -> str:
    if not _names_two_programs(choice):
        return choice[0]
    return f"use {choice['new']}, not {choice['old']}"


def _names_two_programs(choice: re.Match[str]) -> bool:
    return choice["old"].lower() in PROGRAMS and choice["new"].lower() in PROGRAMS
