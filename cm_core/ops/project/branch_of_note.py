"""Decides whether a new note records the branch on which it is saved."""

from cm_core.model.vocab import BRANCH_KEY, COMMIT_KEY, RULE_TYPE
from cm_core.ops.caller import Caller
from cm_core.store.project.checkout import Checkout
from cm_core.store.workspace import Workspace
from cm_core.text.paths import mentions

# What a person lays down, and what is true of people and days, holds on every branch.
_GENERAL_TYPES = (RULE_TYPE, "rule", "preference", "person", "date")
# Enough to be unique in any repository, and too short to be taken for a secret.
_COMMIT_CHARACTERS = 12


def properties(caller: Caller, workspace: Workspace, note_type: str, text: str) -> dict[str, str]:
    """Returns the branch and the commit that are checked out. On the default branch, the result is empty.

    So it is for a general note, such as a rule, unless that names a path.
    """
    checkout = Checkout.of(workspace, caller.folder)
    branch = checkout.side_branch() if checkout else None
    if checkout is None or branch is None:
        return {}
    if note_type in _GENERAL_TYPES and not mentions.paths_in(text):
        return {}
    if commit := checkout.refs.head:
        return {BRANCH_KEY: branch, COMMIT_KEY: commit[:_COMMIT_CHARACTERS]}
    return {BRANCH_KEY: branch}
