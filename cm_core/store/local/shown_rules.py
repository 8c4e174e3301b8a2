"""Which sessions have had which proposed rule. The file holds only hashes.

Unlike the log of `work/budget.py`, it counts across sessions, and outlasts a compaction. The hook before a tool call
uses this, so it imports nothing that takes time.
"""

from cm_core.config.quick_paths import short_hash
from cm_core.store import quick_files
from cm_core.store.local.prepared_rules import Reminder, Statement

# A proposal stops after this many sessions, unless the user repeats it.
MOST_SESSIONS = 5
# In a workspace's `.cm/`, since a proposal that has stopped must not come back when the state folder is deleted.
_PROPOSALS_FILE = "shown-proposals"


class ShownProposals:
    """Which sessions have had the proposals of a workspace. A line names the session, the proposal and its repeat."""

    def __init__(self, local: str, session: str) -> None:
        self._file = f"{local}/{_PROPOSALS_FILE}"
        self._session = short_hash(session)
        self._recorded = quick_files.read_text(self._file)

    def was_shown(self, statement: Statement) -> bool:
        """Whether this is a proposal that the session has had."""
        return bool(statement.proposal) and f"{self._session} {statement.proposal}" in self._recorded

    def allows(self, reminder: Reminder) -> bool:
        """Whether a rule or a proposal may arrive now.

        A reversed rule needs its reversal. So it is withheld once the session has had that, and it brings that along
        even after the five sessions.
        """
        if any(self.was_shown(statement) for statement in reminder.statements):
            return False
        return not reminder.rule.proposal or self._recorded.count(reminder.rule.repeat) < MOST_SESSIONS

    def record(self, statements: list[Statement]) -> bool:
        """Records the proposals among these. Returns False if that fails, or if another hook has just done it."""
        proposals = [statement for statement in statements if statement.proposal]
        if not proposals:
            return True
        try:
            with quick_files.Appending(self._file) as file:
                self._recorded = quick_files.read_text(self._file)
                new = [proposal for proposal in proposals if not self.was_shown(proposal)]
                lines = "".join(f"{self._session} {proposal.proposal} {proposal.repeat}\n" for proposal in new)
                file.append(lines)
        except OSError:
            return False
        self._recorded += lines
        return len(new) == len(proposals)
