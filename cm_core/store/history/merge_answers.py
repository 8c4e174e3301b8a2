"""Makes the notes agree with the answer that counts, where two machines have answered one item differently."""

from cm_core.model.errors import Conflict
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import RIVAL
from cm_core.store import answer_changes, answers
from cm_core.store.answers import Answer
from cm_core.store.change import Change, changing
from cm_core.store.workspace import Workspace


def reconcile(workspace: Workspace, client: str) -> list[Notice]:
    """Undoes the changes of the answers that another answer overrules. Returns warnings."""
    warnings = []
    for item, paths in answers.answered(workspace).items():
        if len(paths) < 2:
            continue
        *others, standing = answers.to_item(workspace, item)
        overruled = [other for other in others if other.changed and _is_contrary(other, standing)]
        if not overruled:
            continue
        with changing(workspace, client) as change:
            change.catalog.refresh()
            _overrule(change, standing, overruled)
            change.message = f"Settle the different answers to {item}"
        warnings += change.warnings
    return warnings


def _is_contrary(first: Answer, second: Answer) -> bool:
    if first.verdict != second.verdict:
        return True
    # Of two notes of the same second, each machine may have taken another for the later.
    return first.kind == RIVAL and first.notes != second.notes


def _overrule(change: Change, standing: Answer, overruled: list[Answer]) -> None:
    if _undo_one_of(change, overruled):
        for answer in overruled:
            answer_changes.remove(change, answer)
        change.warnings.append(Notice(Code.ANSWER_OVERRULED, id=standing.item, verdict=standing.verdict))
    elif not standing.changed:
        # The notes stay as the other answer has left them, so that one has to count.
        for answer in answers.to_item(change.workspace, standing.item):
            if not answer.changed:
                answer_changes.remove(change, answer)
        change.warnings.append(Notice(Code.ANSWER_OUTDATED, id=standing.item))


def _undo_one_of(change: Change, alike: list[Answer]) -> bool:
    """Several machines may have made the same change, which is undone only once. Returns whether it could be."""
    for answer in reversed(alike):
        try:
            reversals = answer_changes.plan(change, answer)
        except Conflict:
            continue
        # Only a person's own word makes a note public again.
        if not answer_changes.made_public(change, reversals):
            answer_changes.apply(change, reversals)
            return True
    return False
