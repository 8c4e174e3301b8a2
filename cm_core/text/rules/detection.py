"""Finds the sentences in which a user lays down a rule.

Each typed sentence is weighed by a logistic model, whose weights `devtools/fit_rules.py` writes to `weights.txt`.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from cm_core.model.vocab import MAX_QUERY_CHARACTERS
from cm_core.text.pasted import outline
from cm_core.text.pasted.outline import Kind
from cm_core.text.rules import cues, features, grammar, typed
from cm_core.text.rules.cues import Cue
from cm_core.text.rules.features import Surroundings
from cm_core.text.rules.typed import Sentence

WEIGHTS_FILE = Path(__file__).with_name("weights.txt")
# The log-odds from which a sentence is proposed. It is above 0, since rules are rarer in use than in the tuning data.
THRESHOLD = 0.3
# A message with more rules than this is a pasted document, unless its author has announced them.
_MOST_RULES = 4
# A bug report says what a program should do, in the words of a rule. So there a sentence needs these log-odds.
_THRESHOLD_IN_REPORT = 2.5
_LEAST_LINES_OF_REPORT = 3
_UNMISTAKABLE = frozenset(("ALWAYS", "NEVER", "FUTURE", "REMEMBER", "REPEATED", "STOP"))
# So many sentences before one count as its context.
_SENTENCES_BEFORE = 3

# In cues, without the punctuation.
_LONGEST_FRAGMENT = 3
_LONGEST_AFTERTHOUGHT = 9
_SHORTEST_RULE = 2
_BACK_REFERENCES = frozenset(("that", "that's", "thats", "this", "it", "them", "das", "so", "gilt", "daran", "dran"))
_INSISTING = grammar.LASTING | grammar.HABITUAL | {"STOP", "REMEMBER", "REPEATED"}
_PROHIBITING = frozenset(("NEVER", "DO_NOT", "FORBIDDEN", "STOP", "NOT"))
_SAME_THING = frozenset(("them", "it", "one", "instead", "sie", "es", "stattdessen"))
_MOVING_ON = frozenset(("NOW", "LIMITED", "THIS_TASK", "THE"))
_EXPLAIN = re.compile(r"(?i)(?:please |bitte )?(?:explain|erklär)")
_ABOUT_THE_AGENT = re.compile(r"(?i)\b(?:your?|before|after|when\w*|du|dein\w*|bevor|wenn|vorher)\b")


@dataclass(frozen=True)
class Passage:
    """A sentence, with any afterthought that belongs to it, such as "Every time." or "That's policy."."""

    sentence: Sentence
    text: str
    cues: list[Cue]

    @cached_property
    def names(self) -> list[str]:
        return [cue.name for cue in self.cues]

    @cached_property
    def words(self) -> list[str]:
        return list(chain.from_iterable(cue.words for cue in self.cues))


def stated_rules(prompt: str) -> list[str]:
    """Returns the sentences of a user's message that lay down a rule, as they were typed."""
    passages = passages_of(prompt)
    scores = {position: score(names) for position, names in weighed_features(passages).items()}
    positions = [position for position in scores if scores[position] >= THRESHOLD]
    positions = [position for position in positions if not _asks_for_explanation(passages[position])]
    if positions and _is_report(prompt):
        positions = [position for position in positions if _is_own_in_report(passages, position, scores[position])]
    unannounced = [position for position in positions if not passages[position].sentence.heading]
    if len(unannounced) > _MOST_RULES and len(passages) > 2 * _MOST_RULES:
        return []
    rules = []
    last_taken = -1
    for position in positions:
        if position <= last_taken:
            continue
        rule = passages[position]
        following = passages[position + 1 : position + 2]
        if following and _completes(rule, following[0], is_rule=position + 1 in positions):
            rules.append(f"{rule.text} {following[0].text}")
            last_taken = position + 1
        else:
            rules.append(rule.text)
    return list(dict.fromkeys(rules))


def score(feature_names: set[str]) -> float:
    """The log-odds that a sentence with these features is a rule."""
    weights = _weights()
    # The weights are whole hundredths, so that the order of a set cannot change the sum.
    return sum(weights.get(name, 0) for name in feature_names) / 100


def passages_of(prompt: str) -> list[Passage]:
    passages: list[Passage] = []
    for sentence in typed.sentences_of(prompt):
        passage = Passage(sentence, sentence.text, cues.read(sentence.unquoted))
        if passages and _is_afterthought(passages[-1], passage):
            earlier = passages.pop()
            text = f"{earlier.text} {passage.text}"
            passage = Passage(earlier.sentence, text, earlier.cues + passage.cues)
        passages.append(passage)
    return passages


def weighed_features(passages: list[Passage]) -> dict[int, set[str]]:
    """The features of each passage that could be a rule, by its position."""
    features_by_position = {}
    is_limited = ["LIMITED" in passage.names for passage in passages]
    is_small_talk = _is_small_talk(passages)
    for position, passage in enumerate(passages):
        if not _could_be_rule(passage):
            continue
        surroundings = Surroundings(
            sentence_count=len(passages),
            heading=_cues_of_heading(passage.sentence.heading),
            is_task_limited=any(is_limited[:position] + is_limited[position + 1 :]),
            is_in_brief="THIS_TASK" in _names(passages[:position]),
            is_small_talk=is_small_talk,
            earlier=frozenset(_names(passages[max(position - _SENTENCES_BEFORE, 0) : position])),
        )
        is_question = _is_question(passage)
        if features.may_be_rule(passage.cues, surroundings, is_question=is_question):
            features_by_position[position] = features.of_sentence(passage.cues, surroundings, is_question=is_question)
    return features_by_position


def _is_report(prompt: str) -> bool:
    """Whether it has several lines, with a title above them or with code or a program's output among them."""
    pasted = outline.of(prompt[:MAX_QUERY_CHARACTERS])
    if pasted is None or len(pasted.lines) < _LEAST_LINES_OF_REPORT:
        return False
    return bool(pasted.texts(Kind.TITLE)) or not pasted.is_all_written


def _is_own_in_report(passages: list[Passage], position: int, log_odds: float) -> bool:
    """People add their own words before a report or after it. Without those, its first line is its title."""
    passage = passages[position]
    if passage.sentence.heading:
        return True
    is_first = passage.sentence.line == passages[0].sentence.line
    is_last = passage.sentence.line == passages[-1].sentence.line
    if not _UNMISTAKABLE.isdisjoint(passage.names):
        return is_first or is_last
    return is_last and not is_first and log_odds >= _THRESHOLD_IN_REPORT


def _could_be_rule(passage: Passage) -> bool:
    return not passage.text.endswith(":") and len(_content(passage)) >= _SHORTEST_RULE


def _names(passages: list[Passage]) -> list[str]:
    return list(chain.from_iterable(passage.names for passage in passages))


def _is_small_talk(passages: list[Passage]) -> bool:
    names = _names(passages)
    return "LIFE" in names and names.count("LIFE") >= names.count("CRAFT") + names.count("TOOL")


def _is_question(passage: Passage) -> bool:
    """People leave the question mark out. "How many times do I have to say it" is read as one cue, and is none."""
    if passage.text.endswith("?"):
        return True
    return passage.names[0] == "ASKING" and "?" not in passage.text and not passage.text.endswith((".", "!"))


def _cues_of_heading(heading: str) -> frozenset[str]:
    if not heading:
        return frozenset()
    return frozenset(cue.name for cue in cues.read(heading))


def _content(passage: Passage) -> list[str]:
    return [name for name in passage.names if name not in ("BREAK", "FILLER", "AND", "PLEASE")]


def _is_afterthought(earlier: Passage, passage: Passage) -> bool:
    """Whether a sentence says no more than that the one before it is meant to last."""
    if earlier.sentence.line != passage.sentence.line or passage.text.endswith(("?", ":")):
        return False
    content = _content(passage)
    if _INSISTING.isdisjoint(content):
        return False
    if not {"CRAFT", "TOOL", "CODE", "COLON", "LIFE", "PAST"}.isdisjoint(content):
        return False
    if len(content) < _LONGEST_FRAGMENT:
        return True
    return len(content) <= _LONGEST_AFTERTHOUGHT and not _BACK_REFERENCES.isdisjoint(passage.words[:3])


def _completes(rule: Passage, following: Passage, *, is_rule: bool) -> bool:
    """Whether a sentence is the other half of a rule: "We use uv. Never pip.", "Never drop tables. Rename them."."""
    if rule.sentence.line != following.sentence.line or following.text.endswith(("?", ":")):
        return False
    content = _content(following)
    if not content:
        return False
    is_fragment = len(content) <= _LONGEST_FRAGMENT and {"CONDUCT", "TASK"}.isdisjoint(content)
    if is_fragment and content[0] in _PROHIBITING:
        return _PROHIBITING.isdisjoint(rule.names)
    if _PROHIBITING.isdisjoint(rule.names) or not _MOVING_ON.isdisjoint(content):
        return False
    if content[0] == "USE":
        return True
    return not is_rule and content[0] in ("CONDUCT", "TASK") and not _SAME_THING.isdisjoint(following.words)


@cache
def _weights() -> dict[str, int]:
    weights = {}
    for line in WEIGHTS_FILE.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            weight, _, name = line.partition(" ")
            weights[name] = int(weight)
    return weights


def _asks_for_explanation(passage: Passage) -> bool:
    """In "Explain closures with an example", the plural is the topic of one question, and no habit."""
    if not _EXPLAIN.match(passage.text) or _ABOUT_THE_AGENT.search(passage.text):
        return False
    return _INSISTING.isdisjoint(passage.names)
