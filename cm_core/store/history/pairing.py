"""Says which file on one side of a sync is which on the other, by their histories and never by their likeness."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cm_core.store import scan
from cm_core.store.git import ignored_notes
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Snapshot, Version, ancestors, descendants, is_unique
from cm_core.text import word_overlap

# A file with this share of a deleted note's lines has taken over its text.
_LEAST_SHARE_OF_LINES_IN_AN_HEIR = 0.8


class Blobs(NamedTuple):
    """The blobs of one file in a three-way merge. None where there is no such file."""

    base: str | None
    ours: str | None
    theirs: str | None

    @property
    def is_contested(self) -> bool:
        """Whether both sides changed the file, each in its own way."""
        return self.base != self.ours and self.base != self.theirs and self.ours != self.theirs

    @property
    def preferred(self) -> str | None:
        """Our blob if we changed the file, and else theirs."""
        return self.theirs if self.ours == self.base else self.ours


@dataclass
class MergePlan:
    """What a merge does with the notes. It cannot be carried out while one of ours is in the way of one of theirs."""

    # The blob that each path is to get, or None to delete the file.
    wanted: dict[str, str | None] = field(default_factory=dict)
    # The notes that both sides changed, by the path that they are to get.
    contested: dict[str, Blobs] = field(default_factory=dict)
    # Our files whose path, or whose id, another note has on the other side.
    needing_a_path: list[str] = field(default_factory=list)
    needing_an_id: list[str] = field(default_factory=list)
    # For a note that one side deleted and the other changed: the files into which the first has put its text.
    heirs: dict[str, list[str]] = field(default_factory=dict)
    # Files that only one side has, with text that the other side has made private.
    to_make_private: list[str] = field(default_factory=list)

    @property
    def paths_in_the_way(self) -> list[str]:
        return self.needing_a_path + self.needing_an_id


@dataclass(frozen=True)
class _PairedNote:
    """One note's version on each side, and the version that both come from."""

    base: Version | None
    ours: Version | None
    theirs: Version | None

    @property
    def blobs(self) -> Blobs:
        return Blobs(
            base=self.base.blob if self.base else None,
            ours=self.ours.blob if self.ours else None,
            theirs=self.theirs.blob if self.theirs else None,
        )

    @property
    def stays(self) -> bool:
        """Whether the note exists after the merge. A deletion wins over no change, and loses to an edit."""
        blobs = self.blobs
        if blobs.ours and blobs.theirs:
            return True
        remaining = blobs.ours or blobs.theirs
        return remaining != blobs.base

    @property
    def path(self) -> str:
        """Its path after the merge. A rename counts whichever side made it. Of two renames, ours counts."""
        if self.ours is None:
            assert self.theirs is not None
            return self.theirs.path
        if self.theirs and self.base and self.ours.path == self.base.path:
            return self.theirs.path
        return self.ours.path


def plan_merge(graph: VersionGraph, ours: Snapshot, theirs: Snapshot) -> MergePlan:
    """Decides what becomes of each note that differs between two commits."""
    plan = MergePlan()
    notes = list(_differing_notes(graph, ours, theirs))
    # Each of our files is deleted, unless a note that stays is given its path below.
    for note in notes:
        if note.ours:
            plan.wanted[note.ours.path] = None
    staying = [note for note in notes if note.stays]
    notes_by_path: dict[str, list[_PairedNote]] = defaultdict(list)
    for note in staying:
        notes_by_path[note.path].append(note)
        if note.blobs.is_contested:
            plan.contested[note.path] = note.blobs
            plan.wanted.pop(note.path, None)
        else:
            plan.wanted[note.path] = note.blobs.preferred
        if note.ours and not note.theirs:
            _plan_one_sided(plan, graph, note.ours, note.base, its_side=ours, other_side=theirs)
        elif note.theirs and not note.ours:
            _plan_one_sided(plan, graph, note.theirs, note.base, its_side=theirs, other_side=ours)
    plan.needing_a_path = [path for path, at_path in notes_by_path.items() if len(at_path) > 1]
    plan.needing_an_id = _paths_with_a_taken_id(staying)
    return plan


def _plan_one_sided(
    plan: MergePlan,
    graph: VersionGraph,
    kept: Version,
    base: Version | None,
    *,
    its_side: Snapshot,
    other_side: Snapshot,
) -> None:
    """Adds to the plan what keeps private text private, for a note that only one side has."""
    if base:
        plan.heirs[kept.path] = _heirs(graph, base, other_side)
    if _is_private_on_other_side(graph, kept, its_side, other_side):
        plan.to_make_private.append(kept.path)


def _differing_notes(graph: VersionGraph, ours: Snapshot, theirs: Snapshot) -> Iterator[_PairedNote]:
    """Each note that is not the same on both sides."""
    our_versions = _notes_only_in(ours, other_side=theirs)
    their_versions = _notes_only_in(theirs, other_side=ours)
    # The surest evidence comes first.
    candidates = [
        *_pairs_by_history(graph, our_versions, their_versions),
        *_pairs_by_id(our_versions, their_versions),
        *_pairs_by_path_and_bytes(our_versions, their_versions),
    ]
    paired: set[Version | None] = set()
    for note in candidates:
        if note.ours not in paired and note.theirs not in paired:
            yield note
            paired.update([note.ours, note.theirs])
    for version in our_versions:
        if version not in paired:
            yield _PairedNote(_deleted_base(version, deleted_by=theirs, kept_by=ours), version, None)
    for version in their_versions:
        if version not in paired:
            yield _PairedNote(_deleted_base(version, deleted_by=ours, kept_by=theirs), None, version)


def _notes_only_in(side: Snapshot, other_side: Snapshot) -> list[Version]:
    return [version for version in side.files.values() if scan.is_note(version.path) and not other_side.holds(version)]


def _pairs_by_history(graph: VersionGraph, ours: list[Version], theirs: list[Version]) -> list[_PairedNote]:
    """The pairs that come from one version. Those with the latest base come first, and then those with one path."""
    theirs_by_ancestor: dict[Version, list[Version]] = defaultdict(list)
    for their_version in theirs:
        for ancestor in ancestors([their_version]):
            theirs_by_ancestor[ancestor].append(their_version)
    rank_by_pair: dict[_PairedNote, tuple[int, bool]] = {}
    for our_version in ours:
        common = ancestors([our_version]) & theirs_by_ancestor.keys()
        if not common:
            continue
        base = max(common, key=lambda version: version.order)
        for their_version in theirs_by_ancestor[base]:
            if graph.is_one_note(base, our_version, their_version):
                pair = _PairedNote(base, our_version, their_version)
                rank_by_pair[pair] = (-base.order, our_version.path != their_version.path)
    return sorted(rank_by_pair, key=lambda pair: rank_by_pair[pair])


def _pairs_by_id(ours: list[Version], theirs: list[Version]) -> Iterator[_PairedNote]:
    theirs_by_id = {}
    for version in theirs:
        if is_unique(version.claims.id) and not version.is_copy:
            theirs_by_id[version.claims.id] = version
    for version in ours:
        if version.claims.id in theirs_by_id and not version.is_copy:
            yield _PairedNote(None, version, theirs_by_id[version.claims.id])


def _pairs_by_path_and_bytes(ours: list[Version], theirs: list[Version]) -> Iterator[_PairedNote]:
    theirs_by_file = {(version.path, version.blob): version for version in theirs}
    for version in ours:
        if same := theirs_by_file.get((version.path, version.blob)):
            yield _PairedNote(None, version, same)


def _deleted_base(version: Version, *, deleted_by: Snapshot, kept_by: Snapshot) -> Version | None:
    """For a file that only one side has: the version of it that the other side has deleted. None if it is new."""
    if deleted_by.knows(version):
        return version
    known = [ancestor for ancestor in ancestors([version]) if deleted_by.knows(ancestor)]
    base = max(known, key=lambda ancestor: ancestor.order, default=None)
    if base is None or base.is_blank:
        return None
    for commit in _deletions_after(base):
        if version.path != base.path and commit.subject == ignored_notes.MADE_LOCAL_SUBJECT:
            # They ignore it under its old name, which says nothing about the new one.
            continue
        if deleted_by.reaches_any([commit]) and not kept_by.reaches_any([commit]):
            return base
    return None


def _deletions_after(base: Version) -> set[CommitNode]:
    """The commits that deleted this version, or one that came from it."""
    commits: set[CommitNode] = set()
    for version in descendants([base]):
        commits.update(version.removed_in)
    return commits


def _is_private_on_other_side(graph: VersionGraph, kept: Version, its_side: Snapshot, other_side: Snapshot) -> bool:
    """Whether the other side has made private a text that this file comes from.

    That also holds where the two count as two notes, since they share the text. A template is not such a text.
    """
    for base in ancestors([kept]):
        if base.is_blank or not other_side.knows(base):
            continue
        for edited in descendants([base]):
            if not other_side.knows(edited) or its_side.knows(edited):
                continue
            is_last = other_side.holds(edited) or other_side.reaches_any(edited.removed_in)
            if not is_last:
                continue
            if graph.starts_several_notes(base) and not graph.is_one_note(base, kept, edited):
                continue
            file = graph.note(edited)
            if file.note.private or (file.has_spans and not graph.note(kept).has_spans):
                return True
    return False


def _heirs(graph: VersionGraph, base: Version, side: Snapshot) -> list[str]:
    """The paths of the files that took over a note's text when this side deleted it.

    A merge of two notes, or a rename with an edit, deletes one file and writes its text into another.
    """
    text = graph.note(base).body
    if not text.strip():
        return []
    heirs = []
    for commit in _deletions_after(base):
        for _, written in commit.changes.values():
            if written is None or not scan.is_note(written.path):
                continue
            if word_overlap.lines_kept(text, graph.text(written)) >= _LEAST_SHARE_OF_LINES_IN_AN_HEIR:
                heirs.append(written)
    return sorted(version.path for version in descendants(heirs) if side.holds(version))


def _paths_with_a_taken_id(notes: list[_PairedNote]) -> list[str]:
    """The paths of our notes whose id another note has on the other side.

    Two machines that each have a file at one path make the same id of it, and may both have written that in.
    """
    by_their_id = {note.theirs.claims.id: note for note in notes if note.theirs and not note.theirs.is_copy}
    paths = []
    for note in notes:
        if note.ours is None or note.ours.is_copy:
            continue
        note_id = note.ours.claims.id
        if not note_id or is_unique(note_id):
            continue
        if note_id in by_their_id and by_their_id[note_id] is not note:
            paths.append(note.ours.path)
    return paths
