"""Describes a sentence by the features that the fitted weights refer to.

A rule directs somebody (an imperative, "we use", "is banned"), and holds beyond the task: it is habitual ("always",
"whenever you"), has a wide scope ("in this repo"), or speaks of things in general ("commit messages", not "that
file"). Most look-alikes have such words too, but tell how the product behaves ("the upload always fails") or how it
should ("the button must always be visible"). So what counts is which cues meet, and which of them opens a clause.
"""

from dataclasses import dataclass
from itertools import pairwise

from cm_core.text.rules import grammar
from cm_core.text.rules.cues import Cue
from cm_core.text.rules.grammar import HABITUAL, LASTING

_ATTITUDES = frozenset(("LIKE", "DISLIKE", "UNWANTED", "STOP", "REPEATED", "REMEMBER"))
_STRONG_SIGNS = LASTING | HABITUAL | _ATTITUDES
_OWNING = frozenset(("WE", "OUR", "HERE", "PROJECT", "YOUR", "FOR_ME", "OWNED", "ABOUT_ME"))
_WEAK_SIGNS = _OWNING | {"WHEN_YOU", "EVERY", "DO_NOT", "CHANGED", "ALLOWED", "USE", "USES", "PREFER", "RULE_WORD"}
_SIGNS = _STRONG_SIGNS | _WEAK_SIGNS

_SUBJECT_MATTER = frozenset(("CRAFT", "TOOL", "CODE"))
_WORK = _SUBJECT_MATTER | {"CONDUCT", "USE", "USES", "PREFER"}
_ADDRESSING = frozenset(("YOU", "YOUR", "WHEN_YOU", "WHENEVER_YOU", "FOR_ME", "YOURSELF", "OWNED"))
_RESTRICTING = frozenset(("NOT", "DO_NOT", "NEVER", "FORBIDDEN", "INSTEAD", "ONLY"))
_MODALS = frozenset(("MUST", "SHOULD"))
# These widen a plain sentence beyond one case.
_GENERALISING = _WEAK_SIGNS | _RESTRICTING | _MODALS | {"PLACED"}
# They let a rare cue gain from what is known of its like.
_FAMILIES = {
    "lasting": LASTING,
    "habitual": HABITUAL,
    "attitude": _ATTITUDES,
    "episodic": frozenset(("LIMITED", "NOW", "THAT", "PAST", "NUMBER")),
    "product": frozenset(("PRODUCT", "BEHAVES")),
    "symptom": frozenset(("FAILS", "JUDGED")),
    "uncommitted": frozenset(("HEDGE", "REPORTED", "IDIOM", "ASKING", "LIFE", "THEY")),
    "limited": frozenset(("LIMITED", "THIS_TASK")),
    "craft": frozenset(("CRAFT", "TOOL")),
    "you": _ADDRESSING | {"ME"},
    "restricts": _RESTRICTING,
    "modal": _MODALS,
}
# Each of these is also paired with every other trait.
_CHIEF_TRAITS = frozenset(("lasting", "habitual", "attitude", "implicit", "commands", "we", "kind"))

# In cues.
_SHORT_SENTENCE = 3
_LONG_SENTENCE = 20
# In sentences.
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
    # Whether an earlier sentence has said that what follows is about one task.
    is_in_brief: bool
    # Whether the message speaks more of life outside work than of the work.
    is_small_talk: bool
    # The cues of the few sentences before it.
    earlier: frozenset[str]

    @property
    def is_listed_as_rule(self) -> bool:
        is_announced = not self.heading.isdisjoint(LASTING | HABITUAL | {"RULE_WORD", "REMEMBER", "LIKE"})
        return is_announced and self.heading.isdisjoint(("LIMITED", "THIS_TASK", "PRODUCT"))


def may_be_rule(cues: list[Cue], surroundings: Surroundings, *, is_question: bool) -> bool:
    """Whether a sentence is worth weighing.

    Weights only add up. Without this test, a long sentence could pass by many cues that each mean little.
    """
    present = {cue.name for cue in cues}
    if is_question:
        is_request = "PLEASE" in present and present.isdisjoint(("HEDGE", "ASKING"))
        return is_request and not present.isdisjoint(("ALWAYS", "NEVER", "FUTURE", "WHENEVER_YOU", "STOP"))
    if not _outlasts_the_task(present, surroundings):
        return False
    if surroundings.is_listed_as_rule:
        return True
    if surroundings.heading and present.isdisjoint(LASTING | {"WE"}):
        # The items of any other list are the steps or the requirements of one task.
        return False
    if present.isdisjoint(_STRONG_SIGNS):
        is_chat = surroundings.is_small_talk or "IDIOM" in present
        return not is_chat and _may_be_implicit_rule(cues, present)
    if not present.isdisjoint(_SUBJECT_MATTER):
        return not present.isdisjoint(LASTING | _ATTITUDES) or not _only_tells_of_habit(cues)
    if surroundings.is_small_talk or "IDIOM" in present:
        is_directing = not grammar.moods(cues).isdisjoint(("commands", "we"))
        return is_directing and not present.isdisjoint(("FUTURE", "SCOPE", "FOR_ME", "ME"))
    if not present.isdisjoint(LASTING | _ATTITUDES):
        return True
    is_directed = cues[0].name in HABITUAL or not present.isdisjoint(_WORK | _MODALS | _OWNING | {"PLEASE", "IS"})
    return is_directed and not _only_tells_of_habit(cues)


def _outlasts_the_task(present: set[str], surroundings: Surroundings) -> bool:
    """After words such as "for this refactor", a sentence has to say that it means more."""
    if not present.isdisjoint(("FUTURE", "GENERAL", "SCOPE", "EVER")):
        return True
    if "THIS_TASK" in present:
        return False
    if surroundings.is_in_brief:
        return not present.isdisjoint(_ATTITUDES | {"WE", "HERE", "RULE"})
    return True


def _may_be_implicit_rule(cues: list[Cue], present: set[str]) -> bool:
    """For a sentence with no word that says that it is meant to last, such as "We indent with tabs"."""
    if len(cues) > _LONG_SENTENCE:
        return False
    if not present.isdisjoint(_SUBJECT_MATTER):
        return not present.isdisjoint(_GENERALISING) or "bare-plural" in grammar.forms(cues)
    is_about_a_kind = cues[0].name == "EVERY" or ("PLACED" in present and "bare-subject" in grammar.forms(cues))
    if is_about_a_kind and not present.isdisjoint(_MODALS | {"IS", "PLACED"}):
        return present.isdisjoint(("PAST", "HEDGE", "I"))
    if not present.isdisjoint(("CONDUCT", "USE", "OWNED")):
        return not present.isdisjoint(_GENERALISING | {"ME"})
    return not present.isdisjoint(("WE", "OUR", "HERE")) and not present.isdisjoint(_RESTRICTING | _MODALS)


def _only_tells_of_habit(cues: list[Cue]) -> bool:
    """As in "it starts, but never gets ready"."""
    lasting_moods = [mood for mood in grammar.moods(cues) if mood.startswith("lasting-")]
    return lasting_moods == ["lasting-tells"]


def of_sentence(cues: list[Cue], surroundings: Surroundings, *, is_question: bool) -> set[str]:
    """Returns the names of a sentence's features.

    `A B` means that B follows A, `A+B` that the sentence has both, and `"word` that it has this very word.
    """
    cues = [cue for cue in cues if cue.name != "FILLER"]
    names = [cue.name for cue in cues]
    present = set(names) - grammar.CLAUSE_ENDS
    present |= surroundings.heading & (LASTING | {"LIMITED", "REMEMBER", "ALWAYS", "NEVER"})
    traits = _traits(present) | grammar.moods(cues) | grammar.forms(cues) | _setting(len(cues), surroundings)
    if is_question:
        traits.add("request")

    features = {"bias"} | present | traits
    for sign in (present & _SIGNS) | (traits & _CHIEF_TRAITS):
        features.update(f"{sign}+{trait}" for trait in traits if trait != sign)
    for first, second in pairwise(names):
        if first in _SIGNS or second in _SIGNS or first in grammar.VERBS:
            features.add(f"{first} {second}")
    for position, clause in enumerate(grammar.clauses(names)):
        features.add(f"clause:{clause[0]}")
        features.add(f"clause:{' '.join(clause[:2])}")
        features.add(f"end:{clause[-1]}")
        if position == 0:
            features.add(f"first:{clause[0]}")
    features.update(f'"{cue.words[0]}' for cue in cues if len(cue.words) == 1 and cue.words[0].isalpha())
    return features


def _traits(present: set[str]) -> set[str]:
    traits = {name for name, members in _FAMILIES.items() if not present.isdisjoint(members)}
    if present.isdisjoint(_WORK):
        traits.add("no-work")
    if present.isdisjoint(_STRONG_SIGNS):
        traits.add("implicit")
    if len(present & _STRONG_SIGNS) > 1:
        traits.add("several-signs")
    return traits


def _setting(length: int, surroundings: Surroundings) -> set[str]:
    setting = set()
    if length <= _SHORT_SENTENCE:
        setting.add("short")
    if length >= _LONG_SENTENCE:
        setting.add("long")
    if not surroundings.earlier.isdisjoint(("PRODUCT", "BEHAVES")):
        setting.add("after-product")
    if not surroundings.earlier.isdisjoint(_MODALS | {"ALWAYS", "NEVER", "DO_NOT"}):
        setting.add("after-demand")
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
