"""Tells a sentence's form from its cues: whether it orders or tells, and whether it speaks of kinds or of cases.

This needs few words to be known, so it also holds for trades whose terms are in no list.
"""

from itertools import pairwise

from cm_core.text.rules.cues import Cue

# One of these says by itself that something is meant to last.
LASTING = frozenset(("FUTURE", "GENERAL", "RULE", "SCOPE", "FORBIDDEN"))
HABITUAL = frozenset(("ALWAYS", "NEVER", "EVER", "WHENEVER", "WHENEVER_YOU"))
VERBS = frozenset(("USE", "CONDUCT", "TASK", "REMIND", "DO", "PREFER"))
CLAUSE_ENDS = frozenset(("BREAK", "COLON", "AND"))

_COMMANDING = VERBS | {"DO_NOT", "STOP", "PLEASE"}
# These may stand before the word that shows a clause's mood.
_ADVERBIALS = frozenset(("FUTURE", "GENERAL", "SCOPE", "REMEMBER", "HERE", "NOW", "LIMITED", "FILLER"))
# After "always" or "never", these show that something is told and not ordered: "always fails", "never seen it".
_TELLING = frozenset(
    ("THE", "THAT", "A", "PAST", "BEHAVES", "FAILS", "PARTICIPLE", "WHEN", "NUMBER", "USES", "PREPOSITION")
) | {"PLACED", "PLURAL"}
_GENERIC_SUBJECTS = frozenset(("CRAFT", "PLURAL", "EVERY", "TOOL", "OUR", "ING"))
_PARTICULAR_SUBJECTS = frozenset(("THE", "THAT", "IT", "PRODUCT", "A", "THEY"))
_NOUNS = frozenset(("CRAFT", "PLURAL", "PRODUCT", "WORD", "TOOL"))
_POINTING = frozenset(("THE", "THAT", "NUMBER"))
# How many cues before a noun its article may stand, and after an auxiliary its participle.
_NEAR = 2
# The German participle ends its clause.
_NEAR_IN_PASSIVE = 6


def clauses(names: list[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for name in names:
        if name in CLAUSE_ENDS:
            parts.append([])
        else:
            parts[-1].append(name)
    return [part for part in parts if part]


def moods(cues: list[Cue]) -> set[str]:
    """What the clauses do, such as "commands" or "tells". One that holds always gives "lasting-commands" too."""
    found_moods = set()
    for clause in clauses([cue.name for cue in cues]):
        mood = _mood(clause)
        found_moods.add(mood)
        if not (LASTING | HABITUAL).isdisjoint(clause):
            found_moods.add(f"lasting-{mood}")
    return found_moods


def forms(cues: list[Cue]) -> set[str]:
    """The marks of a general statement, such as a plural with no article, and those of a particular one."""
    names = [cue.name for cue in cues]
    pointing = [name for name in names if name in ("THE", "THAT", "IT")]
    tests = {
        "bare-plural": any(_is_bare_plural(cues, position) for position in range(len(cues))),
        "bare-subject": any(_is_bare_plural(cues, position) for position in range(min(_NEAR, len(cues)))),
        "generic": not pointing and {"NUMBER", "PAST", "NOW", "LIMITED"}.isdisjoint(names),
        "definite": bool(pointing),
        "very-definite": len(pointing) > 1,
        "contrast": "INSTEAD" in names or any(_is_contrast(*pair) for pair in pairwise(names)),
        "task-verb": "TASK" in names[:_NEAR],
        "passive": any(_is_passive(clause) for clause in clauses(names)),
    }
    return {form for form, holds in tests.items() if holds}


def _mood(clause: list[str]) -> str:
    words = [name for name in clause if name not in _ADVERBIALS] or clause
    first = words[0]
    if first in ("ALWAYS", "NEVER"):
        return "commands" if _TELLING.isdisjoint(words[1:2]) else "tells"
    if "YOU" in words[:2] and first not in ("WHEN", "ASKING"):
        return "commands" if {"PAST", "PARTICIPLE", "CAN"}.isdisjoint(words) else "tells"
    if first == "TASK" or words[:2] == ["PLEASE", "TASK"]:
        return "tasks"
    if first in _COMMANDING:
        return "we" if words[1:2] == ["WE"] else "commands"
    if first in ("WHENEVER", "WHENEVER_YOU", "WHEN_YOU", "WHEN"):
        return "condition"
    if "WE" in words:
        return "tells" if _is_about_what_happens(words) else "we"
    if first == "NOT" and not _NOUNS.isdisjoint(words[1:2]):
        return "bans"
    # German puts an instruction's verb last: "Tests immer zuerst schreiben".
    if "PLEASE" in words or (words[-1] in ("CONDUCT", "USE") and {"MUST", "SHOULD", "IS", "I", "IT"}.isdisjoint(words)):
        return "commands"
    if first == "MY" or "I" in words[:2]:
        return "self"
    if first in _GENERIC_SUBJECTS or (first == "WORD" and not _GENERIC_SUBJECTS.isdisjoint(words[1:2])):
        return "kind"
    if first in _PARTICULAR_SUBJECTS:
        return "thing"
    return "other"


def _is_about_what_happens(clause: list[str]) -> bool:
    """ "We always assumed it" and "we can do that" state no practice. "We don't commit generated files" does."""
    verb_position = clause.index("WE") + 1
    if not HABITUAL.isdisjoint(clause[verb_position : verb_position + 1]):
        verb_position += 1
    if clause[verb_position : verb_position + 1] == ["PARTICIPLE"]:
        return True
    return not {"PAST", "ING", "CAN", "FAILS"}.isdisjoint(clause[:4])


def _is_bare_plural(cues: list[Cue], position: int) -> bool:
    cue = cues[position]
    is_plural = cue.name == "PLURAL" or (cue.name == "CRAFT" and cue.words[-1].endswith(("s", "en", "e")))
    before = cues[max(position - _NEAR, 0) : position]
    return is_plural and not any(earlier.name in _POINTING for earlier in before)


def _is_contrast(first: str, second: str) -> bool:
    """As in "tabs, not spaces"."""
    return first in CLAUSE_ENDS and second in ("NOT", "NEVER", "DO_NOT")


def _is_passive(clause: list[str]) -> bool:
    for position, name in enumerate(clause):
        if name in ("IS", "PLACED") and "PARTICIPLE" in clause[position + 1 : position + _NEAR_IN_PASSIVE]:
            return True
    return False
