"""Decides what is relevant enough to arrive unasked with a prompt. Saying nothing is the default."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from cm_core.search import blending
from cm_core.search.scoring import Found
from cm_core.text import terms, word_overlap
from cm_core.text.stopwords import STOP_WORDS

# Takes pairs of a query and a passage.
Logits = Callable[[list[tuple[str, str]]], list[float]]

_MOST = 3
# Measured for the default embedder and cross-encoder, by bench/prompts.py.
_FIRST_STEP, _SECOND_STEP, _PER_LOGIT, _ALONE = 0.40, 0.44, 0.07, 0.60
_SENTENCES = 6
_ASKING = re.compile(r"(?i)(?:wh\w+|how|remind|tell|w(?:as|ie|o|er|ann|arum|elch)\w*)\b")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=[?!])\s+|\n+")


@dataclass(frozen=True)
class Candidate:
    id: str
    sentence: str
    found: Found


def sentences(prompt: str) -> list[str]:
    """A question inside other talk is found only half as often, so each sentence is asked by itself.

    Of a long prompt, the questions come first, then the sentences nearest to its two ends.
    """
    parts = [part.strip()[:600] for part in _SENTENCE_END.split(prompt) if len(terms.query_words(part[:600])) > 1]
    order = sorted(range(len(parts)), key=lambda n: (not parts[n].endswith("?"), min(n, len(parts) - 1 - n)))
    whole = [prompt.strip()[:600]] if not parts or (len(parts) > 1 and len(prompt) < 200) else []
    return list(dict.fromkeys([*(parts[n] for n in order[:_SENTENCES]), *whole]))


def may_arrive(found: Found, sentence: str, session: str) -> bool:
    """A message has to tell something: an earlier question does not, and neither does "Committed and pushed"."""
    if not found.turn:
        return True
    stated = " ".join(part for part in _SENTENCE_END.split(found.snippet) if not part.rstrip().endswith("?"))
    own, asked = ({word[:5] for word in word_overlap.words(text) - STOP_WORDS} for text in (stated, sentence))
    is_question = sentence.endswith("?") or _ASKING.match(sentence)
    # The agent has its own conversation before it.
    return found.document.note.title != session and len(own) > 1 and len(own - asked) >= (1 if is_question else 4)


def choose(candidates: list[Candidate], seen: Collection[str], logits: Logits | None) -> list[Candidate]:
    """At most three. Without the cross-encoder, the first step is stricter and the only one."""
    best: dict[str, Candidate] = {}
    for each in sorted(candidates, key=lambda each: -each.found.gate):
        if each.found.gate >= (_FIRST_STEP if logits else _ALONE) and not each.found.ranks_last:
            best.setdefault(each.id, each)
    notes = [each for each in best.values() if each.found.turn is None]
    # A note that was shown earlier still is the later word.
    shown = [each for each in notes if each.id in seen and each.found.gate >= _ALONE]
    fresh = [each for each in notes if each.id not in seen][:_MOST]
    chosen = _passing(fresh, logits)
    messages = (each for each in best.values() if each.found.turn and each.id not in seen)
    open_ = [each for each in messages if not any(_is_newer(note, each) for note in [*chosen, *shown])]
    return chosen + _passing(open_[: max(_MOST - len(fresh), not chosen)], logits)


def _passing(candidates: list[Candidate], logits: Logits | None) -> list[Candidate]:
    if not logits or not candidates:
        return candidates
    read = zip(candidates, logits([(each.sentence, each.found.passage) for each in candidates]), strict=True)
    return [each for each, logit in read if each.found.gate + _PER_LOGIT * logit >= _SECOND_STEP]


def _is_newer(note: Candidate, message: Candidate) -> bool:
    turn = message.found.turn
    return turn is not None and blending.is_later(note.found.document.note, turn.at)
