"""Gathers what the web page shows: a note, the graph, and the page's own settings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from cm_core.model import graph, vocab
from cm_core.model.note import Note, Reference
from cm_core.model.query import is_current
from cm_core.model.results.graph import Step
from cm_core.model.results.notes import FullNote
from cm_core.model.results.web import Dot, Picture, Setting, View
from cm_core.model.results.work import Card
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import internal_operation
from cm_core.ops.notes import drafts, get
from cm_core.ops.reader import Reader, reading
from cm_core.store.workspace import Workspace, names
from cm_core.text import naming
from cm_core.text.markdown import html, marked_spans, plain_text, shown
from cm_core.version import VERSION

_MAX_DOTS = 2000
# The picture joins each note to this many of the notes that are most like it.
_SIMILAR_PER_NOTE = 2
_MAX_RENDERED_CHARACTERS = 500_000


@internal_operation
def note_view(caller: Caller, id: str) -> View:
    """Return a note or message with its text as HTML, and with its ancestors, children and sources."""
    note = get.get(caller, id)
    if isinstance(note, Card):
        note = messages.get(caller, f"{note.id}#{note.message_id}")
    with reading(caller, Workspace.open(caller.home, note.workspace)) as reader:
        note_path = reader.workspace.relative(note.path)

        def address_of(link_target: str) -> str | None:
            linked = reader.linked_as(link_target, note_path)
            return f"/note/{quote(linked.id)}" if linked else None

        text = shown.of(note.content) if isinstance(note, FullNote) else shown.of_message(note.content)
        if len(text) > _MAX_RENDERED_CHARACTERS:
            text = marked_spans.part(text, 0, _MAX_RENDERED_CHARACTERS) + "\n\n*The file has the rest.*"

        # A message has none of these.
        ancestors = []
        children = []
        source_ids = []
        properties_html = {}
        if isinstance(note, FullNote):
            ancestors = [Reference(ancestor.id, ancestor.title) for ancestor in reversed(reader.ancestors(note))]
            children = [Reference(child.id, child.title) for child in reader.marked(f"parent:{note.id}")]
            source_ids = note.source_ids
            for name, value in note.properties.items():
                if value_text := plain_text.flat(value):
                    properties_html[name] = html.render(value_text, address_of, inline=True)
        sources = reader.sources(source_ids)

        return View(
            note=note,
            html=html.render(text, address_of),
            properties_html=properties_html,
            ancestors=ancestors,
            children=sorted(children, key=lambda child: naming.natural(child.title)),
            messages=sources.messages,
            notes=sources.notes,
            missing=sources.missing,
        )


@internal_operation
def graph_picture(caller: Caller, *, around: str | None = None, depth: int = 2) -> Picture:
    """Return the whole graph, or the notes within `depth` steps of the note `around`.

    A picture holds 2,000 notes at most. Of a larger graph, it has those nearest to the best connected note.
    """
    drafts.number_between("depth", depth, 1, vocab.MAX_DEPTH)
    centre_id = None
    if around:
        workspace, centre_file = lookup.find(caller, around)
        centre_id = centre_file.note.id
    else:
        workspace = caller.workspace()
    if not workspace.exists:
        return Picture(nodes=[], edges=[], total=0, centre=None)

    with reading(caller, workspace, refresh=True) as reader:
        notes = _drawable_notes(reader, around)
        # For more notes, updating the topics takes seconds, and the daemon's last result will do.
        topic_of = graph.centres(reader.topics(renew=len(notes) <= _MAX_DOTS))
        edges = _one_edge_per_pair(_all_edges(reader, notes), notes)
    adjacent = _adjacency(edges)

    if centre_id not in notes:
        centre_id = None
    if not centre_id and len(notes) > _MAX_DOTS:
        centre_id = max(notes, key=lambda note_id: len(adjacent[note_id]))
        depth = vocab.MAX_DEPTH
    shown_ids = _nearest_ids(centre_id, adjacent, depth) if centre_id else set(notes)
    if not around:
        # A graph with few edges still fills the picture, with the latest notes.
        other_ids = [note_id for note_id in notes if note_id not in shown_ids]
        room = _MAX_DOTS - len(shown_ids)
        shown_ids.update(other_ids[:room])

    dots = []
    for note in notes.values():
        if note.id in shown_ids:
            current = is_current(note, caller.today)
            dots.append(Dot(id=note.id, title=note.title, type=note.type, current=current, topic=topic_of.get(note.id)))
    shown_edges = [edge for edge in edges if edge.from_ in shown_ids and edge.to in shown_ids]
    return Picture(nodes=dots, edges=shown_edges, total=len(notes), centre=centre_id)


@internal_operation
def page_setting(caller: Caller) -> Setting:
    """Return what the page needs for its menus and forms."""
    settings = caller.home.settings()
    workspace_name = caller.workspace().name
    transcriber = settings.remote("transcriber")
    return Setting(
        workspace=workspace_name,
        workspaces=sorted({workspace_name, *names(caller.home)}),
        types=[name for name in vocab.TYPES if name not in vocab.RECORDS],
        roles=[role.name for role in settings.roles if role.provider != "local"],
        dictation=bool(transcriber and transcriber.send_audio),
        version=VERSION,
    )


def _drawable_notes(reader: Reader, around: str | None) -> dict[str, Note]:
    """By id, the latest first. Bookkeeping is left out, and so are templates, except one that was asked for."""
    notes = {}
    for note in reader.notes():
        if note.type in vocab.RECORDS:
            continue
        if not reader.is_template(note) or note.id == around:
            notes[note.id] = note
    return notes


def _all_edges(reader: Reader, notes: dict[str, Note]) -> Iterator[Step]:
    """Relations and links first, then parents, and last the edges between notes that are merely alike."""
    for source, relation, target, _ in reader.edges():
        yield Step(source, relation, target)
    for note in notes.values():
        if note.parent:
            yield Step(note.id, "parent", note.parent)
    for note_id in notes:
        for similar_id, _ in reader.nearest(note_id)[:_SIMILAR_PER_NOTE]:
            yield Step(note_id, "similar", similar_id)


def _one_edge_per_pair(edges: Iterable[Step], notes: dict[str, Note]) -> list[Step]:
    """Keeps the first edge between each two of the notes, whichever way it points."""
    edge_by_ends: dict[frozenset[str], Step] = {}
    for edge in edges:
        if edge.from_ in notes and edge.to in notes and edge.from_ != edge.to:
            edge_by_ends.setdefault(frozenset((edge.from_, edge.to)), edge)
    return list(edge_by_ends.values())


def _adjacency(edges: list[Step]) -> defaultdict[str, list[str]]:
    """For each note, the notes at the other ends of its edges."""
    adjacent = defaultdict(list)
    for edge in edges:
        adjacent[edge.from_].append(edge.to)
        adjacent[edge.to].append(edge.from_)
    return adjacent


def _nearest_ids(start: str, adjacent: defaultdict[str, list[str]], depth: int) -> set[str]:
    """The notes within `depth` steps of `start`, or the nearest of them that fit into a picture."""
    reached = {start}
    frontier = [start]
    for _ in range(depth):
        next_frontier = []
        for note_id in frontier:
            for other_id in adjacent[note_id]:
                if len(reached) >= _MAX_DOTS:
                    return reached
                if other_id not in reached:
                    reached.add(other_id)
                    next_frontier.append(other_id)
        frontier = next_frontier
    return reached
