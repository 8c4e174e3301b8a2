"""Puts a fix into one line: the error, what was done, and the part of the task's conclusion that explains it."""

import re

from cm_core.model.query import day_of
from cm_core.model.results.work import CHANGE, Card, Fix
from cm_core.text import quoting
from cm_core.text.pasted import sentences
from cm_core.text.stopwords import STOP_WORDS
from cm_core.text.work import cues, errors, fingerprints, fixes
from cm_core.text.work.words import words_in

_MOST_COMMANDS = 3
# The error, the files and each command take at most this share of the line.
_SHARE_OF_ERROR = 0.18
_SHARE_OF_FILES = 0.15
_SHARE_OF_COMMAND = 0.14
_SHORTEST_LINKING_WORD = 4
_MENDING = re.compile(r"(?i)\b(?:fix(?:ed|es)?|mended|(?:re)?solved|needs?|needed|had to|behoben|gelöst|musste?)\b")


def line(fix: Fix, card: Card, most: int) -> str:
    """One line of about `most` tokens, in the form of `quoting.line`."""
    *remedies, passed = fix.steps
    error = " ".join(line for line in fix.error.splitlines() if not line.startswith(errors.PLACE))
    written = quoting.line(
        f"{card.id}#{card.message_id}", day_of(passed.at), error, int(most * _SHARE_OF_ERROR) + 20, "error:"
    )
    if changed := [step.path for step in remedies if step.kind == CHANGE and step.path]:
        written += f" mended by changing: {quoting.listed(changed, int(most * _SHARE_OF_FILES))}"
    commands = [step.command for step in remedies if step.kind != CHANGE and step.command]
    for position, command in enumerate(commands[:_MOST_COMMANDS]):
        label = "and running:" if changed or position else "mended by running:"
        written += f" {_quoted(label, command, most)}"
    if fixes.is_changed_command(fix.command, passed.command or "", fix.error):
        label = "then passed as:" if remedies else "mended by running it as:"
        written += f" {_quoted(label, passed.command or '', most)}"
    if reason := explanation(fix, card):
        # Where the commands have taken much room, the line may be a third longer.
        written = quoting.quoted_after(f"{written} outcome:", reason, max(most, quoting.tokens(written) + most // 3))
    return written


def explanation(fix: Fix, card: Card) -> str:
    """The sentence of the outcome that has most in common with the fix, and a neighbour that goes on about it."""
    told = [sentence for sentence in sentences.split(card.outcome) if sentence.strip()]
    linking_words = _linking_words(fix)
    is_only_fix = len(card.fixes) <= 1
    scores = []
    for sentence in told:
        score = 2 * len(linking_words & words_in(sentence))
        if (score or is_only_fix) and (cues.CAUSE.search(sentence) or _MENDING.search(sentence)):
            score += 1
        scores.append(score)
    if not any(scores):
        return ""
    best = scores.index(max(scores))
    if best + 1 < len(told) and scores[best + 1]:
        return " ".join(told[best : best + 2])
    if best and scores[best - 1]:
        return " ".join(told[best - 1 : best + 1])
    return " ".join(told[best : best + 2]) if is_only_fix else told[best]


def _linking_words(fix: Fix) -> set[str]:
    """The words of the error, of the changed files' names, and those that the commands have added."""
    words = words_in(fix.error)
    for step in fix.steps:
        if step.kind == CHANGE:
            words |= words_in((step.path or "").rpartition("/")[2])
        else:
            words |= words_in(step.command or "") - words_in(fix.command)
    telling = {word for word in words - STOP_WORDS if len(word) >= _SHORTEST_LINKING_WORD}
    return {word for word in telling if not fingerprints.is_common(word)}


def _quoted(label: str, command: str, most: int) -> str:
    return quoting.quoted_after(label, command, int(most * _SHARE_OF_COMMAND) + quoting.tokens(label))
