"""The only way to read notes. A `Reader` returns only what its caller may see.

    with reading(caller, workspace) as reader:
        note = reader.note("dec-x1")

For an agent or a provider, a private note does not exist, and neither does text in <private> tags. For a person,
a note's `private` is also true if it is private only through another note, such as one of its sources.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from cm_core.model import relations
from cm_core.model.caveats import Caveats, Ties
from cm_core.model.graph import Edge
from cm_core.model.note import Note
from cm_core.model.pair import Pair
from cm_core.model.results.search import Hit
from cm_core.model.vocab import RECORDS
from cm_core.ops.caller import Caller
from cm_core.ops.visibility import Visibility
from cm_core.store import linking, scan
from cm_core.store.catalog import pairs, topics
from cm_core.store.catalog.catalog import Entry, open_catalog
from cm_core.store.catalog.sources import Grounding, Sources
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace

# These are imported where they are used, since saving a note needs neither.
if TYPE_CHECKING:
    from cm_core.model.task_messages import TaskMessages
    from cm_core.store.catalog.cards import Cards
    from cm_core.store.catalog.named_paths import NamedPaths
    from cm_core.store.catalog.names import Names
    from cm_core.store.catalog.segments import Segments
    from cm_core.store.catalog.statistics import Statistics
    from cm_core.store.catalog.subjects.proposals import ThreadProposals
    from cm_core.store.project.checkout import Checkout


class Reader(Visibility):
    """The notes of one workspace, as one caller may see them.

    Most methods answer from the catalog, so the notes that they return have no text and no properties. `read`, `load`
    and `file` open the files, and return whole notes.
    """

    def is_template(self, note: Note | Hit) -> bool:
        """Whether the note is a template, or is among the files that Obsidian is told to exclude."""
        return self._template_rule(note.path)

    def is_knowledge(self, note: Note) -> bool:
        """Whether the note is neither a template nor a bookkeeping record, such as a session."""
        return note.type not in RECORDS and not self.is_template(note)

    # One note. The result is None if there is no such note, or if the caller may not see it.

    def note(self, note_id: str | None) -> Note | None:
        if not note_id:
            return None
        return self._visible_note(self._catalog.entry(note_id))

    def exists(self, note_id: str) -> bool:
        """Whether there is such a note, even a hidden one, so that a private note is not reported as missing."""
        return self._catalog.entry(note_id) is not None

    def at(self, path: str) -> Note | None:
        """Returns the note at a path that is relative to the workspace."""
        return self._visible_note(self._catalog.at(path))

    def linked_as(self, target: str, source: str = "") -> Note | None:
        """Returns the note to which a wikilink leads. `target` must have been through `links.fold`."""
        path = self._catalog.edges.resolve(target, source)
        return self.at(path or "")

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """Reads the note as it is on disk now. Without `scan`, a file that is new or has moved is not looked for.

        Only the result's `note` may be shown to the caller. The rest is for editing, and has the private text too.
        """
        return self._visible_file(self._catalog.load(note_id, scan=scan))

    def file(self, note: Note) -> NoteFile | None:
        """Like `load`, for a note that this reader has listed."""
        return self._visible_file(self._catalog.read(self._entry_of(note)))

    def read(self, notes: Iterable[Note]) -> Iterator[Note]:
        """Yields the notes again, with their text and properties. Each file is opened only when its turn comes."""
        for note in notes:
            if file := self.file(note):
                yield file.note

    # Lists of notes, the most recently changed first.
    #
    # A mark is a label by which the catalog finds notes quickly, such as "critical" or "type:thread".
    # `store/catalog/rows.py` gives each note its marks.

    def notes(self) -> Iterator[Note]:
        return self._visible_notes(self._catalog.entries())

    def knowledge(self) -> Iterator[Note]:
        return filter(self.is_knowledge, self.notes())

    def marked(self, *marks: str, limit: int | None = None) -> list[Note]:
        """Returns the notes that have any of these marks. `limit` counts the hidden ones too."""
        self._catalog.ensure()
        return list(self._visible_notes(self._catalog.marked(*marks, limit=limit)))

    def marked_as(self, prefix: str) -> list[tuple[str, Note]]:
        """Finds the marks that start with a prefix, such as "person:". Returns the rest of each mark, and its note."""
        marked_notes = []
        for mark, entry in self._catalog.marked_as(prefix):
            if note := self._visible_note(entry):
                marked_notes.append((mark, note))
        return marked_notes

    def most_marked(self, marks: Collection[str], limit: int) -> list[Note]:
        """Returns the notes that have the most of these marks."""
        self._catalog.ensure()
        return list(self._visible_notes(self._catalog.most_marked(marks, limit)))

    def named_in(self, text: str) -> list[Note]:
        """Returns the entities and people whose name or alias is in the text."""
        return list(self._visible_notes(self._catalog.named_in(text)))

    def repeats(self, digest: str) -> list[Note]:
        """Returns the notes whose title and text have this `notefile.digest`."""
        self._catalog.ensure()
        return list(self._visible_notes(self._catalog.repeats(digest)))

    def copies_of(self, note: Note) -> list[Note]:
        """Returns the note's conflict notes, a sync service's conflict copies, and other files that have its id."""
        candidates: list[Entry | None] = list(self._catalog.marked(f"conflict:{note.id}"))
        for path in sorted(self._catalog.possible_copies()):
            candidates.append(self._catalog.at(path))
        visible_candidates = list(self._visible_notes(candidates))
        copies = []
        for candidate in visible_candidates:
            originals = self._privacy.originals(candidate)
            if any(original.note.id == note.id for original in originals):
                copies.append(candidate)
        return copies

    def parts_of(self, note: Note) -> list[Note]:
        """Returns the notes into which an ingested document was split, at any depth."""
        generated_paths = self._catalog.paths_marked("generated")
        if self.workspace.relative(note.path) not in generated_paths:
            return []
        family = [note]
        # The list grows during the loop, so the parts of parts are visited too.
        for parent in family:
            for child in self.marked(f"parent:{parent.id}"):
                if child not in family and self.workspace.relative(child.path) in generated_paths:
                    family.append(child)
        return family[1:]

    def ancestors(self, note: Note) -> list[Note]:
        """Returns the note's parent, then that note's parent, and so on."""
        visible_ancestors = []
        for ancestor in self._catalog.ancestors(note):
            if visible := self.note(ancestor.id):
                visible_ancestors.append(visible)
        return visible_ancestors

    # The caller's code repository. A path is relative to its top.

    def about(self, path: str) -> list[Note]:
        """Returns the notes that name a file, or a folder or anything in it, also by an earlier name."""
        return list(self._visible_notes(self._named_paths.about(path)))

    def naming_missing_paths(self) -> list[Note]:
        """Returns the notes that name a path which has left the repository."""
        return list(self._visible_notes(self._named_paths.naming_missing_paths()))

    @cached_property
    def checkout(self) -> "Checkout | None":
        """None if the caller is in no repository, or if the workspace is `global` or another project's."""
        from cm_core.store.project.checkout import Checkout

        return Checkout.of(self.workspace, self.caller.folder, is_hurried=self.caller.is_hook)

    @cached_property
    def _named_paths(self) -> "NamedPaths":
        from cm_core.store.catalog.named_paths import NamedPaths

        return NamedPaths(self._catalog, self.checkout)

    def caveats(self, note: Note | Hit) -> Caveats:
        """Says which of a note's paths have left or moved, and names its branch if that is not merged."""
        ties = self.ties(note)
        if ties is None or self.checkout is None:
            return Caveats()
        return self.checkout.caveats(ties.paths, ties.branch, ties.commit)

    def ties(self, note: Note | Hit) -> Ties | None:
        """Returns the paths that a note names and the branch on which it was saved, or None if it has neither."""
        from cm_core.store.catalog.named_paths import ties_of

        return ties_of(self._catalog, self.workspace.relative(note.path))

    # The graph.

    def visible_edges_of(self, note_id: str) -> list[Edge]:
        """Returns the note's edges, in both directions, without those that lead to a hidden note."""
        edges = self._catalog.edges.around(note_id)
        if not self.caller.is_agent:
            return edges
        return [edge for edge in edges if self.note(edge.other)]

    def freshen_relations(self, note_id: str) -> None:
        """Reads the file with the note's relations again, if it has changed."""
        self._catalog.freshen([relations.path_of(note_id)])

    def edges(self) -> list[tuple[str, str, str, float]]:
        """Returns the source, relation, target and weight of every edge. An agent gets those between visible notes."""
        edges = list(self._catalog.edges.everything())
        if not self.caller.is_agent:
            return edges
        visible_ids = {note.id for note in self.notes()}
        visible_edges = []
        for edge in edges:
            source, _, target, _ = edge
            if source in visible_ids and target in visible_ids:
                visible_edges.append(edge)
        return visible_edges

    # The methods of this group hide nothing. They are for working out a status, an order or a count. Before showing
    # an id that they return, pass it to `note`, which says whether the caller may see it.

    def nearest(self, note_id: str) -> list[tuple[str, float]]:
        """Returns the ids of the notes that are closest in meaning, each with its similarity."""
        return topics.nearest(self._catalog, note_id)

    def unsettled_pairs(self) -> list[Pair]:
        """Returns the rivals and duplicates that the daemon has found and nobody has answered, the surest first."""
        return pairs.everything(self._catalog)

    def unsettled_rivals(self, note_id: str) -> list[Pair]:
        """Returns those of them in which something later may have replaced this note."""
        return pairs.rivals_of(self._catalog, note_id)

    def linked(self, note_id: str) -> list[Edge]:
        """Returns all of the note's edges, in both directions."""
        return self._catalog.edges.around(note_id)

    def has_more_edges(self, note_id: str, count: int) -> bool:
        return self._catalog.edges.are_more_than(note_id, count)

    def related(self, note_id: str, relation: str) -> list[str]:
        """Returns the ids of the notes to which this relation leads."""
        return self._catalog.edges.related(note_id, relation)

    def succession(self, note_id: str, relation: str) -> list[str]:
        """Follows `supersedes` or `superseded_by` step by step, and returns the ids on the way."""
        return linking.succession(self._catalog, note_id, relation)

    def in_succession(self) -> set[str]:
        """Returns the ids of the notes that supersede another or are superseded."""
        return self._catalog.edges.in_succession()

    def salience(self) -> Callable[[str], float]:
        """Returns a function that says, from 0 to 1, how much the note with an id has been recalled lately."""
        from cm_core.store.local import usage

        return usage.load(self.workspace).relative_salience

    def topic_centre(self, note_id: str) -> str | None:
        """Returns the id of the most central note of this note's topic."""
        return topics.centre_of(self._catalog, note_id)

    def topics(self, *, renew: bool) -> list[list[str]]:
        """Returns the ids of each topic's notes, the most central first. `renew` updates the topics beforehand."""
        if renew:
            topics.refresh(self._catalog)
        return topics.members(self._catalog)

    @cached_property
    def names(self) -> "Names":
        """The names in each note, private ones too. Use only those of the notes that the caller may see."""
        from cm_core.store.catalog.names import Names

        return Names(self._catalog)

    @cached_property
    def statistics(self) -> "Statistics":
        """Counts and problems of the whole workspace."""
        from cm_core.store.catalog.statistics import Statistics

        return Statistics(self._catalog)

    # Sources and conversations.

    def sources(self, ids: Iterable[str]) -> Sources:
        """Follows these ids down to the original messages and notes.

        The result is marked as private if any note on the way is, even one that is hidden from the caller.
        """
        sources = self._grounding.sources(ids)
        sources.is_private = any(self.is_private(note) for note in sources.notes + sources.derived)
        sources.notes = [self._as_shown(note) for note in sources.notes if self.sees(note)]
        sources.derived = []
        return sources

    def reason_to_reground(self, file: NoteFile) -> str | None:
        """Says why a derived note should be written again from its sources. None means that it still holds."""
        return self._grounding.objection(file)

    def joined_since(self, summary: Note) -> list[str]:
        """Returns the conversations that have joined a thread since this summary of it was written."""
        return self._grounding.joined_since(summary)

    def other_versions(self, derived: Note) -> list[str]:
        """Returns the ids of other current versions of a derived note, which a sync has brought."""
        return self._grounding.rivals(derived)

    @cached_property
    def dialogue(self) -> "Segments":
        """The stored conversations. Messages are stored without private text, so every caller sees the same."""
        from cm_core.store.catalog.segments import Segments

        return Segments(self._catalog)

    @cached_property
    def cards(self) -> "Cards":
        """The cards of coding conversations, as of the last `dialogue.refresh`. Every caller sees the same."""
        from cm_core.store.catalog.cards import Cards

        return Cards(self._catalog)

    @cached_property
    def thread_proposals(self) -> "ThreadProposals":
        """What the daemon has found in the conversations. Pass the id of a thread in it to `note` before showing it."""
        from cm_core.store.catalog.subjects.proposals import ThreadProposals

        return ThreadProposals(self._catalog)

    def tasks_of(self, conversation: str) -> list["TaskMessages"]:
        return self.cards.tasks_of(conversation)

    @cached_property
    def _grounding(self) -> Grounding:
        return Grounding(self._catalog)

    @cached_property
    def _template_rule(self) -> Callable[[str], bool]:
        return scan.template_rule(self.workspace)


@contextmanager
def reading(caller: Caller, workspace: Workspace, *, refresh: bool = False) -> Iterator[Reader]:
    """Opens a reader. `refresh` first checks every file for changes, which is slow in a large workspace.

    Without it, a file that is new or has moved may be missing from the lists. A note that has just been made private
    is hidden from an agent either way.
    """
    with open_catalog(workspace) as catalog:
        reader = Reader(caller, catalog)
        if refresh:
            reader.refresh()
        yield reader


def reading_in(caller: Caller, change: Change) -> Reader:
    """Returns a reader for use while a change holds the lock. It does not see what that change has written so far."""
    return Reader(caller, change.catalog)
