"""Describes a sentence by the features that the fitted weights refer to.

A rule directs somebody (an imperative, "we use", "is banned"), and holds beyond the task: it is habitual ("always",
"whenever you"), has a wide scope ("in this repo"), or speaks of things in general ("commit messages", not "that
file"). Most look-alikes have such words too, but tell how the product behaves ("the upload always fails") or how it
should ("the button must always be visible"). So what counts is which cues meet, and which of them opens a clause.
"""

from dataclasses import dataclass
from itertools import pairwise

# One of these says by itself that something is meant to last.
_LASTING = frozenset(("FUTURE", "GENERAL", "RULE", "SCOPE", "FORBIDDEN"))
_HABITUAL = frozenset(("ALWAYS", "NEVER", "EVER", "WHENEVER", "WHENEVER_YOU"))
_ATTITUDES = frozenset(("LIKE", "DISLIKE", "UNWANTED", "STOP", "REPEATED", "REMEMBER"))
_OWNING = frozenset(("WE", "OUR", "HERE", "PROJECT", "YOUR", "FOR_ME"))
_WEAK_SIGNS = _OWNING | {"WHEN_YOU", "EVERY", "DO_NOT", "CHANGED", "ALLOWED", "USE", "USES", "PREFER", "RULE_WORD"}
_SIGNS = _LASTING | _HABITUAL | _ATTITUDES | _WEAK_SIGNS
_STRONG_SIGNS = _LASTING | _HABITUAL | _ATTITUDES

_SUBJECT_MATTER = frozenset(("CRAFT", "TOOL", "CODE"))
_WORK = _SUBJECT_MATTER | {"CONDUCT", "USE", "USES", "PREFER"}
_ADDRESSING = frozenset(("YOU", "YOUR", "WHEN_YOU", "WHENEVER_YOU", "FOR_ME", "YOURSELF"))
# These widen a plain sentence beyond one case.
_GENERALISING = frozenset(("HERE", "PROJECT", "PLACED", "WHEN_YOU", "CHANGED", "YOUR"))
# Without any of these, "X is Y" only states a fact.
_BEYOND_A_FACT = _GENERALISING | {"MUST", "NOT", "DO_NOT", "ONLY", "EVERY", "PARTICIPLE", "CONDUCT", "USE", "INSTEAD"}
# The moods in which users tell of themselves.
_STATING = frozenset(("self", "lasting-self", "tells", "lasting-tells"))
# These make a sentence about what is to be done.
_NORMATIVE = frozenset(("USE", "CONDUCT", "MUST", "OUR", "HERE", "REMEMBER", "PREFER"))
_VERBS = frozenset(("USE", "CONDUCT", "TASK", "REMIND", "DO", "PREFER"))
_COMMANDING = _VERBS | {"DO_NOT", "STOP", "PLEASE"}
_EPISODIC = frozenset(("LIMITED", "NOW", "THAT", "PAST", "NUMBER"))
_ABOUT_PRODUCT = frozenset(("PRODUCT", "BEHAVES", "FAILS", "JUDGED"))
_UNCOMMITTED = frozenset(("HEDGE", "REPORTED", "IDIOM", "ASKING", "LIFE"))
_CLAUSE_ENDS = frozenset(("BREAK", "COLON", "AND"))
# These may stand before the word that shows a clause's mood.
_ADVERBIALS = frozenset(("FUTURE", "GENERAL", "SCOPE", "REMEMBER", "HERE", "NOW", "LIMITED"))
# After "always" or "never", these show that something is told and not ordered: "always fails", "never seen it".
_TELLING = frozenset(
    ("THE", "THAT", "A", "PAST", "BEHAVES", "FAILS", "PARTICIPLE", "WHEN", "NUMBER", "USES", "PREPOSITION")
)
_GENERIC_SUBJECTS = frozenset(("CRAFT", "PLURAL", "EVERY", "TOOL", "OUR"))
_PARTICULAR_SUBJECTS = frozenset(("THE", "THAT", "IT", "PRODUCT", "A"))

# In cues, and in sentences.
_SHORT_SENTENCE = 3
_LONG_SENTENCE = 18
_SEVERAL_SENTENCES = 3
_LONG_MESSAGE = 7


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What the rest of the message says about a sentence."""

    sentence_count: int
    # The cues of the line that introduces its list.
    heading: frozenset[str]
    # Whether another sentence has words such as "for now".
    is_task_limited: bool
    # Whether any sentence speaks of life outside work.
    is_small_talk: bool

    @property
    def is_listed_as_rule(self) -> bool:
        return is_lasting(self.heading) or "RULE_WORD" in self.heading


def may_be_rule(cues: list[str], surroundings: Surroundings, *, is_question: bool) -> bool:
    """Whether a sentence has the form of a rule at all.

    Weights only add up. Without this test, a long sentence could pass by many cues that each mean little.
    """
    present = frozenset(cues)
    if is_question:
        is_request = "PLEASE" in present and present.isdisjoint(("HEDGE", "ASKING"))
        return is_request and not present.isdisjoint(("ALWAYS", "NEVER", "FUTURE", "WHENEVER_YOU", "STOP"))
    if surroundings.is_listed_as_rule:
        return True
    cues = [cue for cue in cues if cue != "FILLER"]
    if present.isdisjoint(_STRONG_SIGNS):
        return not surroundings.is_small_talk and _may_be_implicit_rule(cues)
    return not present.isdisjoint(_SUBJECT_MATTER) or _may_direct_the_agent(cues, surroundings)


def _may_be_implicit_rule(cues: list[str]) -> bool:
    """For a sentence with no word that says that it is meant to last, such as "We indent with tabs"."""
    present = frozenset(cues)
    if present.isdisjoint(_WORK) or len(cues) >= _LONG_SENTENCE:
        return False
    if not present.isdisjoint(("HEDGE", "REPORTED", "IDIOM", "LIMITED")):
        return False
    if present.isdisjoint(_SUBJECT_MATTER) and cues[0] != "PREFER":
        return "CONDUCT" in present and "PAST" not in present and not present.isdisjoint(("WHEN_YOU", "INSTEAD"))
    if "IS" in present and present.isdisjoint(_BEYOND_A_FACT):
        return False
    return bool(_moods(_clauses(cues)) & {"commands", "we", "kind"}) or not present.isdisjoint(_GENERALISING)


def _may_direct_the_agent(cues: list[str], surroundings: Surroundings) -> bool:
    """For a sentence that is meant to last, but names nothing of the work. Most of these tell of the user's life."""
    present = frozenset(cues)
    moods = _moods(_clauses(cues))
    if surroundings.is_small_talk or "IDIOM" in present:
        return "commands" in moods and not present.isdisjoint(("FUTURE", "FOR_ME", "ME"))
    if moods <= _STATING and present.isdisjoint(_ADDRESSING | _NORMATIVE):
        return False
    is_taste = not present.isdisjoint(("WANT", "LIKE", "DISLIKE"))
    if is_taste and present.isdisjoint(_WORK | _ADDRESSING | {"SCOPE"}):
        return False
    return bool(moods & {"commands", "tasks", "we"}) or not present.isdisjoint(_ADDRESSING | _LASTING | _NORMATIVE)


def is_lasting(cues: frozenset[str]) -> bool:
    """Whether these cues say that something holds beyond the task."""
    return bool(cues & (_LASTING | _HABITUAL))


def of_sentence(cues: list[str], surroundings: Surroundings, *, is_question: bool) -> set[str]:
    """Returns the names of a sentence's features. `A B` means that B follows A, and `A+B` that it has both."""
    cues = [cue for cue in cues if cue != "FILLER"]
    present = set(cues) - _CLAUSE_ENDS
    present |= surroundings.heading & (_LASTING | {"LIMITED", "REMEMBER", "ALWAYS", "NEVER"})
    clauses = _clauses(cues)
    traits = _traits(present) | _moods(clauses) | _setting(cues, surroundings)
    if is_question:
        traits.add("request")

    features = {"bias"} | present | traits
    signs = (present & _SIGNS) | (traits & {"lasting", "habitual", "attitude", "commands", "implicit", "we"})
    for sign in signs:
        features.update(f"{sign}+{trait}" for trait in traits if trait != sign)
    for first, second in pairwise(cues):
        if first in _SIGNS or second in _SIGNS or first in _VERBS:
            features.add(f"{first} {second}")
    for clause in clauses:
        features.add(f"clause:{clause[0]}")
        features.add(f"clause:{' '.join(clause[:2])}")
        features.add(f"end:{clause[-1]}")
    if clauses:
        features.add(f"first:{clauses[0][0]}")
    return features


def _clauses(cues: list[str]) -> list[list[str]]:
    clauses: list[list[str]] = [[]]
    for cue in cues:
        if cue in _CLAUSE_ENDS:
            clauses.append([])
        else:
            clauses[-1].append(cue)
    return [clause for clause in clauses if clause]


def _traits(present: set[str]) -> set[str]:
    """The families of cues that a sentence has. They let a rare cue gain from what is known of its like."""
    families = {
        "lasting": _LASTING,
        "habitual": _HABITUAL,
        "attitude": _ATTITUDES,
        "episodic": _EPISODIC,
        "product": _ABOUT_PRODUCT,
        "uncommitted": _UNCOMMITTED,
        "limited": {"LIMITED"},
        "craft": {"CRAFT", "TOOL"},
        "you": _ADDRESSING | {"ME"},
        "negative": {"NOT", "DO_NOT", "NEVER", "FORBIDDEN", "INSTEAD", "ONLY"},
        "definite": {"THE", "THAT"},
        "modal": {"MUST"},
        "number": {"NUMBER"},
        "copula": {"IS"},
    }
    traits = {name for name, members in families.items() if not present.isdisjoint(members)}
    if present.isdisjoint(_WORK):
        traits.add("no-work")
    if present.isdisjoint(_EPISODIC | {"THE", "IT", "A"}):
        traits.add("generic")
    if present.isdisjoint(_STRONG_SIGNS):
        traits.add("implicit")
    if len(present & _STRONG_SIGNS) > 1:
        traits.add("several-signs")
    return traits


def _moods(clauses: list[list[str]]) -> set[str]:
    """Whom or what the clauses speak of, and of whom or what something is said to hold always."""
    moods = set()
    for clause in clauses:
        mood = _mood(clause)
        moods.add(mood)
        if is_lasting(frozenset(clause)):
            moods.add(f"lasting-{mood}")
    return moods


def _mood(clause: list[str]) -> str:
    words = [cue for cue in clause if cue not in _ADVERBIALS] or clause
    first = words[0]
    if first in ("ALWAYS", "NEVER"):
        return "tells" if not _TELLING.isdisjoint(words[1:2]) else "commands"
    if first == "YOU":
        return "commands" if {"PAST", "PARTICIPLE", "CAN"}.isdisjoint(words) else "tells"
    if first == "TASK" or words[:2] == ["PLEASE", "TASK"]:
        return "tasks"
    if first in _COMMANDING:
        return "we" if words[1:2] == ["WE"] else "commands"
    if first in ("WHENEVER", "WHENEVER_YOU", "WHEN_YOU", "WHEN"):
        return "condition"
    if "WE" in words:
        return "we" if {"PAST", "ING", "CAN", "FAILS"}.isdisjoint(words[:4]) else "tells"
    if words[:2] == ["NOT", "CRAFT"]:
        return "commands"
    # German puts an instruction's verb last: "Tests immer zuerst schreiben".
    if "PLEASE" in words or (words[-1] in ("CONDUCT", "USE") and {"MUST", "IS", "I", "IT"}.isdisjoint(words)):
        return "commands"
    if first in ("I", "MY") or words[1:2] == ["I"]:
        return "self"
    if first in _GENERIC_SUBJECTS:
        return "kind"
    if first in _PARTICULAR_SUBJECTS:
        return "thing"
    return "other"


def _setting(cues: list[str], surroundings: Surroundings) -> set[str]:
    setting = set()
    if len(cues) <= _SHORT_SENTENCE:
        setting.add("short")
    if len(cues) >= _LONG_SENTENCE:
        setting.add("long")
    if surroundings.is_small_talk:
        setting.add("small-talk")
    if surroundings.sentence_count >= _SEVERAL_SENTENCES:
        setting.add("several-sentences")
    if surroundings.sentence_count >= _LONG_MESSAGE:
        setting.add("long-message")
    if surroundings.heading:
        setting.add("listed-as-rule" if surroundings.is_listed_as_rule else "listed")
    if surroundings.is_task_limited:
        setting.add("limited-elsewhere")
    return setting
