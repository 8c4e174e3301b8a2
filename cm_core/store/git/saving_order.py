"""Which of two notes was saved first, where their headers name the same second. Only git still knows that."""

from datetime import datetime, timedelta

from cm_core.model.note import Note
from cm_core.store.git import log
from cm_core.store.git.repository import repositories
from cm_core.store.workspace import Workspace

# A note's commit follows it at once, unless it has to wait for a lock.
_LONGEST_WAIT = timedelta(seconds=30)


class SavingOrder:
    """It asks git once for each second."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ranks_by_second: dict[str, dict[str, int]] = {}

    def is_before(self, first: Note, second: Note) -> bool:
        """False if the two came in one commit, as in an import, or if either has been renamed since."""
        if first.created not in self._ranks_by_second:
            self._ranks_by_second[first.created] = self._ranks(first.created)
        ranks = self._ranks_by_second[first.created]
        first_rank = ranks.get(self._workspace.relative(first.path))
        second_rank = ranks.get(self._workspace.relative(second.path))
        return first_rank is not None and second_rank is not None and first_rank < second_rank

    def _ranks(self, created: str) -> dict[str, int]:
        """For each file that was added at that time, the rank of its commit."""
        start = datetime.fromisoformat(created)
        period = (f"--since={start.isoformat()}", f"--until={(start + _LONGEST_WAIT).isoformat()}")
        commits = log.log(repositories(self._workspace)[""], *period, "--no-renames", "--diff-filter=A")
        ranks: dict[str, int] = {}
        for rank, commit in enumerate(reversed(commits)):
            for edit in commit.edits:
                for path, _ in edit.sides:
                    ranks.setdefault(path, rank)
        return ranks
