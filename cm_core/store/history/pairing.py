"""Says which file on one side of a sync is which on the other, by their histories and never by their likeness."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from cm_core.store import scan
from cm_core.store.git import ignored_notes
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Snapshot, Version, ancestors, descendants, is_unique
from cm_core.text import word_overlap

# The blobs of the base, of ours and of theirs.
Blobs = tuple[str | None, str | None, str | None]

_MOST_OF_IT = 0.8


@dataclass
class MergePlan:
    """What a merge does with the notes. It cannot be carried out while one of ours is in the way of one of theirs."""

    # The blob that each path is to get.
    wanted: dict[str, str | None] = field(default_factory=dict)
    contested: dict[str, Blobs] = field(default_factory=dict)
    # Our files whose path, or whose id, another note has on the other side.
    needing_a_path: list[str] = field(default_factory=list)
    needing_an_id: list[str] = field(default_factory=list)
    # For a note that one side deleted and the other changed: the files into which the first has put its text.
    heirs: dict[str, list[str]] = field(default_factory=dict)
    # Files that only one side has, with text that the other side has made private.
    to_hide: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Note:
    base: Version | None
    ours: Version | None
    theirs: Version | None

    @property
    def blobs(self) -> Blobs:
        base, ours, theirs = (each.blob if each else None for each in (self.base, self.ours, self.theirs))
        return base, ours, theirs

    @property
    def stays(self) -> bool:
        """A deletion wins over no change, and loses to an edit."""
        base, ours, theirs = self.blobs
        return bool(ours and theirs) or (ours or theirs) != base

    @property
    def path(self) -> str:
        """A rename counts whichever side made it. Of two, ours does."""
        if self.ours and not (self.theirs and self.base and self.ours.path == self.base.path):
            return self.ours.path
        assert self.theirs is not None
        return self.theirs.path


def plan_merge(graph: VersionGraph, ours: Snapshot, theirs: Snapshot) -> MergePlan:
    result, notes = MergePlan(), list(_notes(graph, ours, theirs))
    result.wanted = {note.ours.path: None for note in notes if note.ours}
    staying = [note for note in notes if note.stays]
    at_path: dict[str, list[_Note]] = defaultdict(list)
    for note in staying:
        at_path[note.path].append(note)
        base, first, second = note.blobs
        if len(set(note.blobs)) == 3:
            result.contested[note.path] = note.blobs
            result.wanted.pop(note.path, None)
        else:
            result.wanted[note.path] = second if first == base else first
        if not (note.ours and note.theirs):
            other_side, kept = (theirs, note.ours) if note.ours else (ours, note.theirs)
            if note.base:
                result.heirs[note.path] = _heirs(graph, note.base, other_side)
            if kept and _was_hidden(graph, kept, other_side, ours if note.ours else theirs):
                result.to_hide.append(note.path)
    result.needing_a_path = [path for path, meeting in at_path.items() if len(meeting) > 1]
    result.needing_an_id = _sharing_an_id(staying)
    return result


def _notes(graph: VersionGraph, ours: Snapshot, theirs: Snapshot) -> Iterator[_Note]:
    """Each note that is not the same on both sides."""
    here = {each: None for each in ours.files.values() if scan.is_note(each.path) and not theirs.holds(each)}
    there = {each: None for each in theirs.files.values() if scan.is_note(each.path) and not ours.holds(each)}
    for note in _matches(graph, list(here), list(there)):
        if note.ours in here and note.theirs in there:
            yield note
            del here[note.ours], there[note.theirs]
    for version in here:
        yield _Note(_as_deleted(version, by=theirs, unknown_to=ours), version, None)
    for version in there:
        yield _Note(_as_deleted(version, by=ours, unknown_to=theirs), None, version)


def _matches(graph: VersionGraph, here: list[Version], there: list[Version]) -> Iterator[_Note]:
    """The surest first."""
    coming_from: dict[Version, list[Version]] = defaultdict(list)
    for other in there:
        for earlier in ancestors([other]):
            coming_from[earlier].append(other)
    related: list[tuple[Version, Version, Version]] = []
    for own in here:
        if common := ancestors([own]) & coming_from.keys():
            base = max(common, key=lambda version: version.order)
            related += ((base, own, other) for other in coming_from[base] if graph.is_one_note(base, own, other))
    related.sort(key=lambda match: (-match[0].order, match[1].path != match[2].path))
    yield from (_Note(*match) for match in related)
    by_id = {each.claims.id: each for each in there if is_unique(each.claims.id) and not each.is_copy}
    yield from (_Note(None, own, by_id[own.claims.id]) for own in here if own.claims.id in by_id and not own.is_copy)
    by_bytes = {(each.path, each.blob): each for each in there}
    yield from (_Note(None, own, by_bytes[own.path, own.blob]) for own in here if (own.path, own.blob) in by_bytes)


def _as_deleted(version: Version, *, by: Snapshot, unknown_to: Snapshot) -> Version | None:
    """For a file that only one side has: the version of it that the other side has deleted. None if it is new."""
    if by.knows(version):
        return version
    earlier = sorted(ancestors([version]), key=lambda each: -each.order)
    base = next((each for each in earlier if by.knows(each)), None)
    if base is None or base.is_blank:
        return None
    removals = [step for each in descendants([base]) for step in each.removed_in]
    if version.path != base.path:
        # They ignore it under its old name, which says nothing about the new one.
        removals = [step for step in removals if step.subject != ignored_notes.KEEPING]
    return base if any(by.has_any([step]) and not unknown_to.has_any([step]) for step in removals) else None


def _was_hidden(graph: VersionGraph, kept: Version, other_side: Snapshot, own_side: Snapshot) -> bool:
    """Also where the two count as two notes, since they share a text. A template is not such a text."""
    for base in (each for each in ancestors([kept]) if not each.is_blank and other_side.knows(each)):
        for end in (each for each in descendants([base]) if other_side.knows(each) and not own_side.knows(each)):
            is_last = other_side.holds(end) or other_side.has_any(end.removed_in)
            if is_last and (not graph.starts_several_notes(base) or graph.is_one_note(base, kept, end)):
                file = graph.note(end)
                if file.note.private or (file.has_spans and not graph.note(kept).has_spans):
                    return True
    return False


def _heirs(graph: VersionGraph, base: Version, side: Snapshot) -> list[str]:
    """A merge of two notes, or a rename with an edit, deletes one file and writes its text into another."""
    text = graph.note(base).body
    removals = {step for each in descendants([base]) for step in each.removed_in}
    written = [after for step in removals for _, after in step.changes.values() if after and scan.is_note(after.path)]
    holding = [
        each for each in written if text.strip() and word_overlap.lines_kept(text, graph.text(each)) >= _MOST_OF_IT
    ]
    return sorted(each.path for each in descendants(holding) if side.holds(each))


def _sharing_an_id(notes: list[_Note]) -> list[str]:
    """Two machines that each have a file at one path make the same id of it, and may both have written that in."""
    there = {note.theirs.claims.id: note for note in notes if note.theirs and not note.theirs.is_copy}
    return [
        note.ours.path
        for note in notes
        if note.ours
        and note.ours.claims.id
        and not note.ours.is_copy
        and not is_unique(note.ours.claims.id)
        and there.get(note.ours.claims.id, note) is not note
    ]
