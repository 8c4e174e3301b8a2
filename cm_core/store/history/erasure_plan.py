"""Works out which versions of a history some tombstones mean. A preview, a forget and a sync all ask here."""

from collections import defaultdict
from dataclasses import dataclass, field

from cm_core.model.errors import StoreError
from cm_core.store import scan
from cm_core.store.git import repository
from cm_core.store.history import tombstones
from cm_core.store.history.tombstones import Horizon, Tombstones
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Version, ancestors, descendants, is_unique
from cm_core.text import encoding
from cm_core.text.privacy.text_traces import Traces


@dataclass
class ErasurePlan:
    """`renamed` has the bytes of kept copies without the forgotten id. `doubtful` may be forgotten, and is kept."""

    graph: VersionGraph
    erased: set[Version] = field(default_factory=set)
    renamed: dict[Version, bytes] = field(default_factory=dict)
    doubtful: set[Version] = field(default_factory=set)
    # Other notes, that have got a forgotten id by themselves.
    namesakes: set[Version] = field(default_factory=set)
    # The ids of the erased notes, without those that another note has too.
    ids: set[str] = field(default_factory=set)

    @property
    def changed(self) -> set[Version]:
        return self.erased | self.renamed.keys()

    def files(self, versions: set[Version]) -> list[str]:
        """The paths, within the workspace, of those among the versions that are in the files."""
        return sorted(self.graph.path_of(each) for each in versions if self.graph.is_live(each))

    def doubtful_in_history(self) -> dict[str, Version]:
        """The last versions of the doubtful notes that have no file, by the keys that they have after the rewrite."""
        ended = (each for each in self.doubtful if not each.is_last and self.erased.issuperset(each.later))
        return {self._key_afterwards(each): each for each in ended if not each.is_blank}

    def _key_afterwards(self, version: Version) -> str:
        return (
            version.key_with(repository.object_name(self.renamed[version])) if version in self.renamed else version.key
        )


def plan_erasure(graphs: list[VersionGraph], names: set[str]) -> list[ErasurePlan]:
    """The first of the histories is the one that holds the tombstones."""
    buried, horizon = Tombstones.named(names), Horizon(graphs[0])
    return [_Judge(graph, buried, horizon).decide() for graph in graphs]


class _Judge:
    def __init__(self, graph: VersionGraph, buried: Tombstones, horizon: Horizon) -> None:
        self._past, self._buried, self._horizon = graph, buried, horizon
        self._verdict = ErasurePlan(graph)
        self._erased = self._verdict.erased
        # The versions from which the note may have gone on elsewhere, each with the id of its tombstone.
        self._open_ends: list[tuple[Version, str]] = []

    def decide(self) -> ErasurePlan:
        self._take_named_versions()
        self._take_carriers()
        self._take_what_release_one_meant()
        for version, note_id in self._open_ends:
            self._follow(version, note_id)
        self._take_conflict_notes()
        self._part_from_copies()
        self._doubt_what_repeats_it()
        self._verdict.doubtful -= self._erased
        self._verdict.namesakes -= self._erased
        self._verdict.ids = self._gone_ids()
        return self._verdict

    def _take(self, version: Version, note_id: str) -> None:
        self._erased.add(version)
        self._open_ends.append((version, note_id))

    def _take_named_versions(self) -> None:
        for version in self._past.versions if self._buried.keys else ():
            for key in sorted(self._past.keys(version) & self._buried.keys.keys()):
                note_id, is_only_this = self._buried.keys[key]
                self._erased.add(version)
                if not is_only_this:
                    self._open_ends.append((version, note_id))
                elif version.is_copy:
                    self._verdict.doubtful |= descendants([version])

    def _take_carriers(self) -> None:
        for note_id in filter(is_unique, sorted(self._buried.ids)):
            for version in self._past.versions_with_id(note_id):
                # Release 0.1 showed every file with that id as erased, copies too.
                is_shown = note_id in self._buried.old_ids and self._was_known(version, note_id)
                if is_shown or version.has_random_id(note_id):
                    self._take(version, note_id)
                elif not version.is_copy:
                    self._verdict.namesakes.add(version)

    def _take_what_release_one_meant(self) -> None:
        """It named each path with its bytes, and followed them into every other note that had begun alike."""
        notes: dict[frozenset[Version], list[Version]] = defaultdict(list)
        for version in self._past.versions if self._buried.old_ids else ():
            if not version.is_blank and self._has_old_tombstone(version):
                notes[version.roots].append(version)
        called: set[str] = set()
        for marked in sorted(notes.values(), key=lambda versions: -versions[-1].order):
            last = marked[-1]
            ids = {each for each in self._buried.old_ids if self._past.answers_to(last, each)}
            if ids - called:
                # Of the notes that have had one path, the last is the one that answered to its id.
                called |= ids
                for version in marked:
                    self._take(version, min(ids))
            elif not ids and self._is_meant_anyway(marked):
                self._erased.update(marked)
            else:
                self._verdict.doubtful |= descendants([last])
                continue
            self._erased.update(each for each in ancestors(marked) if each.is_blank)

    def _has_old_tombstone(self, version: Version) -> bool:
        if not scan.is_note(version.path):
            return False
        if version.claims.id in self._buried.old_ids and not is_unique(version.claims.id):
            return self._was_known(version, version.claims.id or "")
        name = tombstones.old_name(version)
        return name in self._buried.old_versions and self._was_known(version, name)

    def _is_meant_anyway(self, marked: list[Version]) -> bool:
        """For a note that did not have the forgotten id: it may have been renamed before it was forgotten."""
        last = marked[-1]
        successors = [after for step in last.removed_in for _, after in step.changes.values()]
        if not self._erased.isdisjoint([*last.later, *successors]):
            return True
        # A note is mistaken for another only at a path that it has left.
        has_moved = len({version.path for version in ancestors(marked)}) > 1
        return not has_moved and not last.later and not self._past.may_be_template(last)

    def _was_known(self, version: Version, name: str) -> bool:
        return self._horizon.includes(self._past, version, name)

    def _follow(self, start: Version, note_id: str) -> None:
        """Into the versions that the machine which forgot the note has never seen."""
        waiting = [] if start.is_blank else [start]
        while waiting:
            version = waiting.pop()
            for later in (each for each in version.later if each not in self._erased):
                if self._is_still_it(start, version, later, note_id):
                    self._erased.add(later)
                    waiting.append(later)
                else:
                    self._verdict.doubtful |= descendants([later])

    def _is_still_it(self, start: Version, version: Version, later: Version, note_id: str) -> bool:
        graph, claimed = self._past, later.claims.id
        if later.blob == version.blob or (claimed and claimed in (note_id, version.claims.id)):
            return True
        if is_unique(claimed) or not graph.keeps_text(version, later):
            return False
        ends = [each for each in descendants([later]) if not each.later]
        if all(graph.answers_to(end, note_id) for end in ends):
            return True
        is_renamed_twice = not graph.answers_to(start, note_id) and any(end.path != start.path for end in ends)
        return not graph.may_be_template(version) and not (version.is_unedited and is_renamed_twice)

    def _take_conflict_notes(self) -> None:
        conflicts = [version for version in self._past.versions if version.claims.conflict_of]
        while conflicts:
            gone = self._ids_of_nobody()
            due = [version for version in conflicts if version.claims.conflict_of in gone]
            if not due:
                return
            self._erased.update(due)
            conflicts = [version for version in conflicts if version not in self._erased]

    def _part_from_copies(self) -> None:
        """A copy that someone has edited is a note of its own. With the id in it, it would be the next to go."""
        blobs = {version.blob for version in self._erased}
        for note_id in self._ids_of_nobody():
            for copy in (
                each for each in self._past.versions_with_id(note_id) if each.is_copy and each not in self._erased
            ):
                data = None if copy.blob in blobs else self._without_id(copy)
                if data is None:
                    self._erased.add(copy)
                else:
                    self._verdict.renamed[copy] = data
                if not self._was_known(copy, note_id):
                    self._verdict.doubtful |= descendants([copy])

    def _doubt_what_repeats_it(self) -> None:
        """A copy, a merge or a rename with an edit that the forget's preview cannot have listed."""
        graph, ids = self._past, {note_id for _, note_id in self._open_ends}
        kept = [each for each in graph.versions if scan.is_note(each.path) and each not in self._erased] if ids else []
        unseen = {each for each in kept if not all(self._was_known(each, note_id) for note_id in ids)}
        if not unseen:
            return
        traces = Traces.of([graph.note(each).body for each in self._erased if scan.is_note(each.path)])
        repeated = self._sentences_in([each for each in unseen if each.is_last], traces)
        # What the notes that stayed have too, such as a template's lines, gives nothing away.
        shown = [each for each in kept if repeated and each not in unseen and unseen.issuperset(each.later)]
        common = set[str]().union(*self._sentences_in(shown, traces).values())
        self._verdict.doubtful.update(each for each, sentences in repeated.items() if sentences - common)

    def _sentences_in(self, versions: list[Version], traces: Traces) -> dict[Version, set[str]]:
        found = ((each, traces.sentences_in(encoding.text_of(data))) for each, data in self._past.contents(versions))
        return {version: sentences for version, sentences in found if sentences}

    def _without_id(self, copy: Version) -> bytes | None:
        try:
            return self._past.without_id(copy)
        except StoreError:
            # Its header is broken. A file can be mended, and an earlier version cannot.
            if self._past.is_live(copy):
                raise
            return None

    def _gone_ids(self) -> set[str]:
        ids = {each.claims.id for each in self._erased if not each.is_copy or each.claims.id in self._buried.ids}
        return {note_id for note_id in ids if note_id and not self._lives_on(note_id)}

    def _ids_of_nobody(self) -> set[str]:
        """With those whose notes were erased earlier."""
        return self._gone_ids() | {each for each in self._buried.ids if is_unique(each) and not self._lives_on(each)}

    def _lives_on(self, note_id: str) -> bool:
        kept = (version for version in self._past.versions_with_id(note_id) if version not in self._erased)
        return any(not version.later and not version.is_copy for version in kept)
