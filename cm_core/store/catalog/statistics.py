"""What the catalog knows of a workspace's health: counts, ids, paths and problems, and no note's text."""

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Problem
from cm_core.store.catalog import topics
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.catalog.privacy import Privacy
from cm_core.store.git import hand_edits
from cm_core.store.history import merge_repairs


class Statistics:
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
        return list(self._catalog.edges.dangling())

    def unresolved_links(self) -> list[tuple[str, str]]:
        return self._catalog.edges.unresolved()

    def worded_alike(self) -> list[tuple[str, str]]:
        return self._catalog.worded_alike()

    def all_nearest(self) -> dict[str, list[tuple[str, float]]]:
        return {note_id: others for note_id, (_, others) in topics.all_nearest(self._catalog).items()}

    def has_current_topics(self) -> bool:
        return topics.are_current(self._catalog)

    def unreadable(self) -> list[Problem]:
        """Of the files that are no notes, or could not be read as notes."""
        workspace = self._catalog.workspace
        return [each for each in self._catalog.problems() if not self._catalog.at(workspace.relative(each.path))]

    def problems(self, *, with_private: bool) -> list[Problem]:
        catalog, privacy = self._catalog, Privacy(self._catalog)
        copies = [entry for entry in map(catalog.at, sorted(catalog.possible_copies())) if entry]
        conflicts = [entry.note for entry in copies if privacy.is_conflict_copy(entry.note)]
        paths = {note.path for note in conflicts}
        found = [problem for problem in catalog.problems() if problem.path not in paths]
        for note in conflicts:
            originals = [entry.note.id for entry in privacy.originals(note)]
            if originals:
                message = Notice(Code.CONFLICT_COPY, original=originals[0], id=note.id)
            else:
                message = Notice(Code.CONFLICT_COPY_WITHOUT_ORIGINAL, id=note.id)
            found.append(Problem(note.path, None, message))
        for note in merge_repairs.superseded_by_nothing(catalog):
            message = Notice(Code.SUCCESSOR_GONE, id=note.id)
            found.append(Problem(note.path, None, message))
        found += (Problem(str(catalog.workspace.path), None, each) for each in merge_repairs.succession_cycles(catalog))
        if with_private:
            return found
        hidden = [entry.note.path for entry in catalog.entries() if privacy.is_private(entry.note)]
        return [each for each in found if not any(path in f"{each.path} {each.message}" for path in hidden)]
