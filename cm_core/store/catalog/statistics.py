"""What the catalog knows of a workspace's health: counts, ids, paths and problems, and no note's text."""

from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.store.catalog import topics
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.git import hand_edits
from cm_core.store.history import merge_repairs


class Statistics:
    """The part of the catalog that operations may use directly. `Catalog` and `Edges` explain most of the methods."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def count(self) -> int:
        return self._catalog.count()

    def pending(self) -> int:
        return self._catalog.pending()

    def uncommitted(self) -> list[str]:
        return hand_edits.uncommitted(self._catalog)

    def revisions(self) -> dict[str, str]:
        return self._catalog.revisions()

    def touched(self) -> dict[str, str]:
        return self._catalog.touched()

    def dangling(self) -> list[tuple[str, str, str]]:
        return self._catalog.edges.dangling()

    def unresolved_links(self) -> list[tuple[str, str]]:
        return self._catalog.edges.unresolved()

    def worded_alike(self) -> list[tuple[str, str]]:
        return self._catalog.worded_alike()

    def all_nearest(self) -> dict[str, list[tuple[str, float]]]:
        return {note_id: others for note_id, (_, others) in topics.all_nearest(self._catalog).items()}

    def has_current_topics(self) -> bool:
        return topics.are_current(self._catalog)

    def unreadable(self) -> list[Problem]:
        """The problems of the files that are no notes, or could not be read as notes."""
        workspace = self._catalog.workspace
        problems = self._catalog.problems()
        return [problem for problem in problems if not self._catalog.at(workspace.relative(problem.path))]

    def problems(self, *, with_private: bool) -> list[Problem]:
        """Every problem of the workspace's files. Without `with_private`, none that names a private note's file."""
        privacy = Privacy(self._catalog)
        copies = self._conflict_copies(privacy)
        copy_paths = {copy.path for copy in copies}
        # Of a conflict copy, it is only reported that it is one.
        problems = [problem for problem in self._catalog.problems() if problem.path not in copy_paths]
        problems += [_problem_of_copy(copy, privacy) for copy in copies]
        problems += self._problems_of_succession()
        if with_private:
            return problems
        private_paths = [entry.note.path for entry in self._catalog.entries() if privacy.is_private(entry.note)]
        return [problem for problem in problems if not _names_any(problem, private_paths)]

    def _conflict_copies(self, privacy: Privacy) -> list[Note]:
        entries = [self._catalog.at(path) for path in sorted(self._catalog.possible_copies())]
        return [entry.note for entry in entries if entry and privacy.is_conflict_copy(entry.note)]

    def _problems_of_succession(self) -> list[Problem]:
        problems = []
        for note in merge_repairs.superseded_by_nothing(self._catalog):
            problems.append(Problem(note.path, None, Notice(Code.SUCCESSOR_GONE, id=note.id)))
        for notice in merge_repairs.succession_cycles(self._catalog):
            problems.append(Problem(str(self._catalog.workspace.path), None, notice))
        return problems


def _problem_of_copy(copy: Note, privacy: Privacy) -> Problem:
    if originals := privacy.originals(copy):
        notice = Notice(Code.CONFLICT_COPY, original=originals[0].note.id, id=copy.id)
    else:
        notice = Notice(Code.CONFLICT_COPY_WITHOUT_ORIGINAL, id=copy.id)
    return Problem(copy.path, None, notice)


def _names_any(problem: Problem, paths: list[str]) -> bool:
    shown = f"{problem.path} {problem.message}"
    return any(path in shown for path in paths)
