"""Gathers what the web page shows of a note, and of the graph."""

from collections import defaultdict
from urllib.parse import quote

from cm_core.model import graph, vocab
from cm_core.model.note import Reference
from cm_core.model.query import is_current
from cm_core.model.results.graph import Step
from cm_core.model.results.notes import FullNote
from cm_core.model.results.web import Dot, Picture, Setting, View
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.notes import drafts, get
from cm_core.ops.reader import reading
from cm_core.store.workspace import Workspace, names
from cm_core.text import naming
from cm_core.text.markdown import html, plain_text
from cm_core.version import VERSION

_MOST_DOTS, _SIMILAR_EACH, _RENDERED = 2000, 2, 500_000


@internal_operation
def note_view(caller: Caller, id: str) -> View:
    note = get.get(caller, id)
    with reading(caller, Workspace.open(caller.home, note.workspace)) as reader:
        own = reader.workspace.relative(note.path)

        def resolve(target: str) -> str | None:
            linked = reader.linked_as(target, own)
            return f"/note/{quote(linked.id)}" if linked else None

        text = note.content[:_RENDERED] + "\n\n*The file has the rest.*" * (len(note.content) > _RENDERED)
        is_note = isinstance(note, FullNote)
        properties, ancestors = (note.properties, reader.ancestors(note)) if isinstance(note, FullNote) else ({}, [])
        children = reader.marked(f"parent:{note.id}") if is_note else []
        sources = reader.sources(getattr(note, "source_ids", ()))
        shown = {name: plain_text.flat(value) for name, value in properties.items()}
        return View(
            note=note,
            html=html.render(text, resolve),
            properties_html={name: html.render(value, resolve, inline=True) for name, value in shown.items() if value},
            ancestors=[Reference(each.id, each.title) for each in ancestors][::-1],
            children=sorted(
                (Reference(each.id, each.title) for each in children), key=lambda c: naming.natural(c.title)
            ),
            messages=sources.messages,
            notes=sources.notes,
            missing=sources.missing,
        )


@internal_operation
def graph_picture(caller: Caller, *, around: str | None = None, depth: int = 2) -> Picture:
    """The whole graph, or the notes within `depth` of one. Of more than 2,000, those nearest to the best connected."""
    drafts.number_between("depth", depth, 1, vocab.MAX_DEPTH)
    workspace, centre = lookup.find(caller, around) if around else (caller.workspace(), None)
    if not workspace.exists:
        return Picture(nodes=[], edges=[], total=0, centre=None)
    with reading(caller, workspace, refresh=True) as reader:
        shown = (note for note in reader.notes() if note.type not in vocab.RECORDS)
        notes = {note.id: note for note in shown if not reader.is_template(note) or note.id == around}
        # For more, renewing them takes seconds, and the daemon's last result will do.
        topic_of = graph.centres(reader.topics(renew=len(notes) <= _MOST_DOTS))
        steps = [Step(source, relation, target) for source, relation, target, _ in reader.edges()]
        steps += (Step(note.id, "parent", note.parent) for note in notes.values() if note.parent)
        steps += (Step(each, "similar", other) for each in notes for other, _ in reader.nearest(each)[:_SIMILAR_EACH])
    edges: dict[frozenset[str], Step] = {}
    adjacent: dict[str, list[str]] = defaultdict(list)
    for step in (each for each in steps if each.from_ in notes and each.to in notes and each.from_ != each.to):
        if edges.setdefault(frozenset((step.from_, step.to)), step) is step:
            adjacent[step.from_].append(step.to)
            adjacent[step.to].append(step.from_)
    start = centre.note.id if centre and centre.note.id in notes else None
    if not start and len(notes) > _MOST_DOTS:
        start, depth = max(notes, key=lambda each: len(adjacent[each])), vocab.MAX_DEPTH
    kept = _nearest(start, adjacent, depth) if start else set(notes)
    if not around:
        # A graph with few edges still fills the picture, with the latest notes.
        kept.update([each for each in notes if each not in kept][: _MOST_DOTS - len(kept)])
    dots = [
        Dot(id=n.id, title=n.title, type=n.type, current=is_current(n, caller.today), topic=topic_of.get(n.id))
        for n in notes.values()
        if n.id in kept
    ]
    return Picture(
        nodes=dots, edges=[step for ends, step in edges.items() if ends <= kept], total=len(notes), centre=start
    )


@internal_operation
def page_setting(caller: Caller) -> Setting:
    settings, own = caller.home.settings(), caller.workspace().name
    transcriber = settings.remote("transcriber")
    return Setting(
        workspace=own,
        workspaces=sorted({own, *names(caller.home)}),
        types=[name for name in vocab.TYPES if name not in vocab.RECORDS],
        roles=[role.name for role in settings.roles if role.provider != "local"],
        dictation=bool(transcriber and transcriber.send_audio),
        version=VERSION,
    )


def _nearest(start: str, adjacent: dict[str, list[str]], depth: int) -> set[str]:
    found, frontier = {start: None}, [start]
    for _ in range(depth):
        frontier = list(dict.fromkeys(other for each in frontier for other in adjacent[each] if other not in found))
        found |= dict.fromkeys(frontier[: _MOST_DOTS - len(found)])
        if len(found) >= _MOST_DOTS:
            break
    return set(found)
