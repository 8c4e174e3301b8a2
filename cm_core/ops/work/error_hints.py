"""Chooses what an agent is told when a command fails: what mended that error before, and the notes that quote it.

Most errors are new. So the output's words are looked up first, and the patterns that read it closely are imported only
if some known error has no other words.
"""

from cm_core.ops.work.prepared_work import PreparedWork
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.budget import Budget
from cm_core.store.local.work.tool_index import Hint

_MOST_NOTES = 2
# Of the known errors whose words are in the output, and of the hints for each.
_MOST_ERRORS = 40
_MOST_CANDIDATES = 5


def candidates(work: PreparedWork, words: set[str], *, with_fixes: bool) -> list[Hint]:
    """The fixes, the latest first, and then the notes."""
    if not work.seal.has_hints:
        return []
    fixes = _with_words(work, tool_index.MENDED, words) if with_fixes else []
    fixes.sort(key=lambda fix: fix.at, reverse=True)
    return fixes + _with_words(work, tool_index.QUOTED, words)


def chosen(
    candidate_hints: list[tuple[PreparedWork, Hint]], output: str, budget: Budget, subagent: str
) -> list[tuple[PreparedWork, Hint]]:
    """The latest fix of this error and the notes about it, unless the agent knows them."""
    if all(_is_known(hint, budget, subagent) for _, hint in candidate_hints):
        return []
    from cm_core.text.work import errors, fingerprints

    error = fingerprints.of_error(errors.telling_lines(output))
    fixes = []
    for work, hint in candidate_hints:
        if hint.conversation and fingerprints.are_same(fingerprints.of_error(hint.error), error):
            # An agent that knows the latest fix needs no earlier one.
            if not _is_known(hint, budget, subagent) and work.holds(hint):
                fixes.append((work, hint))
            break
    notes: dict[str, tuple[PreparedWork, Hint]] = {}
    for work, hint in candidate_hints:
        if hint.conversation or len(notes) == _MOST_NOTES or _is_known(hint, budget, subagent):
            continue
        if fingerprints.is_quoted(error, hint.error) and work.holds(hint):
            notes.setdefault(hint.id, (work, hint))
    return [*fixes, *notes.values()]


def _with_words(work: PreparedWork, kind: str, words: set[str]) -> list[Hint]:
    errors = work.index.errors_with(kind, words)
    # One with more words is less likely to be there by chance.
    errors.sort(key=lambda error: len(error[1]), reverse=True)
    hints = []
    for term, needed_words in errors[:_MOST_ERRORS]:
        hints += work.index.hints(kind, [term], _MOST_CANDIDATES, needed_words)
    return hints


def _is_known(hint: Hint, budget: Budget, subagent: str) -> bool:
    """Whether the agent has been told this, or has done it itself and can still see that."""
    if any(budget.has_had(key) for key in hint.keys):
        return True
    is_own_work = hint.conversation == budget.session and hint.subagent == subagent
    return is_own_work and hint.at > (budget.compacted_at or 0)
