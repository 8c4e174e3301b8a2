"""Works out which versions of a history some tombstones mean. A preview, a forget and a sync all ask here."""

from collections import defaultdict
from dataclasses import dataclass, field

from cm_core.model.errors import StoreError
from cm_core.store import scan
from cm_core.store.git import repository
from cm_core.store.history.tombstones import KnownWhenForgotten, Tombstones, legacy_name
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version, ancestors, descendants, is_unique
from cm_core.text import encoding
from cm_core.text.privacy.text_traces import Traces


@dataclass
class ErasurePlan:
    """What a forget does to the versions of one repository."""

    graph: VersionGraph
    erased: set[Version] = field(default_factory=set)
    # The edited copies of an erased note. They stay, with these bytes, which lack the forgotten id.
    losing_their_id: dict[Version, bytes] = field(default_factory=dict)
    # These may belong to a forgotten note. They stay, and the user is told.
    doubtful: set[Version] = field(default_factory=set)
    # Versions of other notes that happen to have a forgotten id.
    namesakes: set[Version] = field(default_factory=set)
    # The ids of the erased notes, without those that another note has too.
    ids: set[str] = field(default_factory=set)

    @property
    def changed(self) -> set[Version]:
        """The versions that the history will no longer have as they are."""
        return self.erased | self.losing_their_id.keys()

    def changed_commits(self) -> set[str]:
        """The hashes of the commits that wrote the changed versions."""
        hashes = set()
        for version in self.changed:
            for commit in version.commits:
                hashes.add(commit.hash)
        return hashes

    def commits_touching_erased(self) -> set[CommitNode]:
        """The commits that wrote or deleted an erased version."""
        commits: set[CommitNode] = set()
        for version in self.erased:
            commits.update(version.touching_commits)
        return commits

    def erased_files(self) -> list[str]:
        """The paths, within the workspace, of the present files that are erased."""
        return self._present_files(self.erased)

    def files_losing_their_id(self) -> list[str]:
        """The paths, within the workspace, of the present files that only lose their id."""
        return self._present_files(set(self.losing_their_id))

    def doubtful_in_history(self) -> dict[str, Version]:
        """The last versions of the doubtful notes that have no file, by the keys that they have after the rewrite."""
        by_key = {}
        for version in self.doubtful:
            has_ended = not version.is_last and self.erased.issuperset(version.later)
            if has_ended and not version.is_blank:
                by_key[self._key_afterwards(version)] = version
        return by_key

    def _present_files(self, versions: set[Version]) -> list[str]:
        return sorted(self.graph.path_of(version) for version in versions if self.graph.is_live(version))

    def _key_afterwards(self, version: Version) -> str:
        if version in self.losing_their_id:
            return version.key_with(repository.object_name(self.losing_their_id[version]))
        return version.key


def plan_erasure(graphs: list[VersionGraph], tombstone_names: set[str]) -> list[ErasurePlan]:
    """A plan for each graph. The first graph is that of the repository which holds the tombstones."""
    tombstones = Tombstones.parse(tombstone_names)
    known = KnownWhenForgotten(graphs[0])
    return [_Planner(graph, tombstones, known).make_plan() for graph in graphs]


class _Planner:
    """Fills in the plan for one graph. It changes neither the files nor the history."""

    def __init__(self, graph: VersionGraph, tombstones: Tombstones, known: KnownWhenForgotten) -> None:
        self._graph = graph
        self._tombstones = tombstones
        self._known = known
        self._plan = ErasurePlan(graph)
        self._erased = self._plan.erased
        # The erased versions that another machine may have edited further, each with the id of its tombstone.
        self._to_follow: list[tuple[Version, str]] = []

    def make_plan(self) -> ErasurePlan:
        self._erase_by_key()
        self._erase_by_id()
        self._erase_by_legacy_tombstones()
        for version, note_id in self._to_follow:
            self._erase_later_edits(version, note_id)
        self._erase_conflict_notes()
        self._erase_copies_or_their_ids()
        self._doubt_notes_that_repeat_the_text()
        self._plan.doubtful -= self._erased
        self._plan.namesakes -= self._erased
        self._plan.ids = self._erased_ids()
        return self._plan

    def _erase_and_follow(self, version: Version, note_id: str) -> None:
        self._erased.add(version)
        self._to_follow.append((version, note_id))

    def _doubt_from(self, version: Version) -> None:
        self._plan.doubtful |= descendants([version])

    def _was_known(self, version: Version, tombstone: str) -> bool:
        """Whether the machine that wrote the tombstone had this version."""
        return self._known.includes(self._graph, version, tombstone)

    def _erase_by_key(self) -> None:
        by_key = self._tombstones.by_key
        if not by_key:
            return
        for version in self._graph.versions:
            for key in sorted(self._graph.keys(version) & by_key.keys()):
                tombstone = by_key[key]
                if tombstone.is_only_this:
                    self._erased.add(version)
                    if version.is_copy:
                        self._doubt_from(version)
                else:
                    self._erase_and_follow(version, tombstone.note_id)

    def _erase_by_id(self) -> None:
        for note_id in sorted(self._tombstones.ids):
            if not is_unique(note_id):
                continue
            for version in self._graph.versions_with_id(note_id):
                # Release 0.1 showed every file with that id as erased, copies too.
                was_shown = note_id in self._tombstones.legacy_ids and self._was_known(version, note_id)
                if was_shown or version.has_random_id(note_id):
                    self._erase_and_follow(version, note_id)
                elif not version.is_copy:
                    self._plan.namesakes.add(version)

    def _erase_by_legacy_tombstones(self) -> None:
        """Erases the notes that release 0.1 meant, but not the others that its tombstones name.

        It named each path with its bytes, and followed them into every other note that had begun alike.
        """
        if not self._tombstones.legacy_ids:
            return
        named_by_note: dict[frozenset[Version], list[Version]] = defaultdict(list)
        for version in self._graph.versions:
            if not version.is_blank and self._has_legacy_tombstone(version):
                named_by_note[version.roots].append(version)
        matched_ids: set[str] = set()
        # Of the notes that have had one path, the last is the one that answered to its id. So the newest comes first.
        for named in sorted(named_by_note.values(), key=lambda versions: -versions[-1].order):
            last = named[-1]
            ids = {note_id for note_id in self._tombstones.legacy_ids if self._graph.answers_to(last, note_id)}
            if ids - matched_ids:
                matched_ids |= ids
                for version in named:
                    self._erase_and_follow(version, min(ids))
            elif not ids and self._is_meant_without_the_id(named):
                self._erased.update(named)
            else:
                self._doubt_from(last)
                continue
            self._erased.update(version for version in ancestors(named) if version.is_blank)

    def _has_legacy_tombstone(self, version: Version) -> bool:
        if not scan.is_note(version.path):
            return False
        if version.claims.id in self._tombstones.legacy_ids and not is_unique(version.claims.id):
            return self._was_known(version, version.claims.id or "")
        name = legacy_name(version)
        return name in self._tombstones.legacy_versions and self._was_known(version, name)

    def _is_meant_without_the_id(self, named: list[Version]) -> bool:
        """Whether release 0.1 meant a note that did not have the forgotten id, as one that was renamed later."""
        last = named[-1]
        successors: list[Version | None] = list(last.later)
        for commit in last.removed_in:
            for _, written in commit.changes.values():
                successors.append(written)
        if not self._erased.isdisjoint(successors):
            return True
        # A note is mistaken for another only at a path that it has left.
        paths = {version.path for version in ancestors(named)}
        has_moved = len(paths) > 1
        return not has_moved and not last.later and not self._graph.may_be_template(last)

    def _erase_later_edits(self, start: Version, note_id: str) -> None:
        """Follows an erased version into those that the machine which forgot the note has never seen."""
        if start.is_blank:
            return
        waiting = [start]
        while waiting:
            version = waiting.pop()
            for later in version.later:
                if later in self._erased:
                    continue
                if self._is_still_the_note(start, version, later, note_id):
                    self._erased.add(later)
                    waiting.append(later)
                else:
                    self._doubt_from(later)

    def _is_still_the_note(self, start: Version, version: Version, later: Version, note_id: str) -> bool:
        """Whether `later`, which comes from the erased `version`, is the note that was forgotten as `start`."""
        graph = self._graph
        claimed_id = later.claims.id
        if later.blob == version.blob:
            return True
        if claimed_id and claimed_id in (note_id, version.claims.id):
            return True
        if is_unique(claimed_id) or not graph.keeps_text(version, later):
            return False
        ends = [descendant for descendant in descendants([later]) if not descendant.later]
        if all(graph.answers_to(end, note_id) for end in ends):
            return True
        if graph.may_be_template(version):
            return False
        is_renamed_twice = not graph.answers_to(start, note_id) and any(end.path != start.path for end in ends)
        return not (version.is_unedited and is_renamed_twice)

    def _erase_conflict_notes(self) -> None:
        """Erases the notes whose `conflict_of` names an erased note, and then those that name one of them."""
        remaining = [version for version in self._graph.versions if version.claims.conflict_of]
        while remaining:
            gone_ids = self._all_gone_ids()
            orphans = [version for version in remaining if version.claims.conflict_of in gone_ids]
            if not orphans:
                return
            self._erased.update(orphans)
            remaining = [version for version in remaining if version not in self._erased]

    def _erase_copies_or_their_ids(self) -> None:
        """Erases the unchanged copies of an erased note, and takes its id out of the edited ones.

        A copy that someone has edited is a note of its own. With the id in it, it would be the next to be erased.
        """
        erased_blobs = {version.blob for version in self._erased}
        for note_id in self._all_gone_ids():
            for copy in self._graph.versions_with_id(note_id):
                if not copy.is_copy or copy in self._erased:
                    continue
                data = None if copy.blob in erased_blobs else self._without_id(copy)
                if data is None:
                    self._erased.add(copy)
                else:
                    self._plan.losing_their_id[copy] = data
                if not self._was_known(copy, note_id):
                    self._doubt_from(copy)

    def _without_id(self, copy: Version) -> bytes | None:
        """The copy's bytes without its id. None for an earlier version whose header is broken."""
        try:
            return self._graph.without_id(copy)
        except StoreError:
            # A file can be mended, and an earlier version cannot.
            if self._graph.is_live(copy):
                raise
            return None

    def _doubt_notes_that_repeat_the_text(self) -> None:
        """Finds the copies, merges and renames with an edit that the forget's preview cannot have listed."""
        graph = self._graph
        ids = {note_id for _, note_id in self._to_follow}
        if not ids:
            return
        kept = [version for version in graph.versions if scan.is_note(version.path) and version not in self._erased]
        unseen = set()
        for version in kept:
            if not all(self._was_known(version, note_id) for note_id in ids):
                unseen.add(version)
        if not unseen:
            return
        traces = Traces.of([graph.note(version).body for version in self._erased if scan.is_note(version.path)])
        repeated = self._sentences_in([version for version in unseen if version.is_last], traces)
        if not repeated:
            return
        # What the notes that stayed on the forgetting machine have too, such as a template's lines, gives nothing away.
        last_seen = [version for version in kept if version not in unseen and unseen.issuperset(version.later)]
        harmless: set[str] = set()
        for sentences in self._sentences_in(last_seen, traces).values():
            harmless |= sentences
        for version, sentences in repeated.items():
            if sentences - harmless:
                self._plan.doubtful.add(version)

    def _sentences_in(self, versions: list[Version], traces: Traces) -> dict[Version, set[str]]:
        """The forgotten sentences in each of the versions that has any."""
        by_version = {}
        for version, data in self._graph.contents(versions):
            if sentences := traces.sentences_in(encoding.text_of(data)):
                by_version[version] = sentences
        return by_version

    def _erased_ids(self) -> set[str]:
        """The ids in the erased versions that no remaining note has."""
        ids = set()
        for version in self._erased:
            if not version.is_copy or version.claims.id in self._tombstones.ids:
                ids.add(version.claims.id)
        return {note_id for note_id in ids if note_id and not self._is_still_used(note_id)}

    def _all_gone_ids(self) -> set[str]:
        """The erased ids, and those of the notes that were erased earlier."""
        ids = self._erased_ids()
        for note_id in self._tombstones.ids:
            if is_unique(note_id) and not self._is_still_used(note_id):
                ids.add(note_id)
        return ids

    def _is_still_used(self, note_id: str) -> bool:
        """Whether a note that is neither erased nor a copy has this id in its last version."""
        for version in self._graph.versions_with_id(note_id):
            if version not in self._erased and not version.later and not version.is_copy:
                return True
        return False
