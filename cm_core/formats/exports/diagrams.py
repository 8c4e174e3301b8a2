"""The graph as a picture: Mermaid, and an Obsidian canvas."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from cm_core.formats.exports.contents import Contents
from cm_core.text import control_characters, naming

_WIDTH, _HEIGHT, _GAP = 400, 240, 160


def mermaid(contents: Contents) -> Iterator[str]:
    # An id such as `end` would be read as a keyword.
    names = {note_id: f"n{number}" for number, note_id in enumerate(contents.knowledge, 1)}
    yield "flowchart LR\n"
    for note in (page.note for page in contents.knowledge.values()):
        status = contents.status(note)
        label = _label(naming.shorten(note.title, 80) + f" ({status})" * (status != "active"))
        yield f'    {names[note.id]}["{label}<br>{_label(note.id)}"]\n'
    for source, relation, target in contents.edges:
        arrow = "-.->" if relation in ("parent", "links_to") else "-->"
        yield f'    {names[source]} {arrow}|"{_label(relation)}"| {names[target]}\n'


def canvas(contents: Contents) -> Iterator[str]:
    """Its cards show the notes themselves, so it belongs in the workspace's folder."""
    places = _places(contents)
    cards = [
        {"id": note_id, "type": "file", "file": contents.knowledge[note_id].file, "width": _WIDTH, "height": _HEIGHT}
        | {"x": column * (_WIDTH + _GAP), "y": row * (_HEIGHT + _GAP)}
        | ({} if note_id in contents.current else {"color": "1"})
        for note_id, (column, row) in places.items()
    ]
    arrows = []
    for number, (source, relation, target) in enumerate(contents.edges):
        (x, y), (to_x, to_y) = places[source], places[target]
        sides = ("right", "left") if x != to_x else ("bottom", "top")
        start, end = sides if (x, y) < (to_x, to_y) else sides[::-1]
        ends = {"fromNode": source, "fromSide": start, "toNode": target, "toSide": end}
        arrows.append({"id": f"edge:{number}", **ends, "label": relation})
    yield control_characters.json_text({"nodes": cards, "edges": arrows}, indent="\t") + "\n"


def _places(contents: Contents) -> dict[str, tuple[int, int]]:
    """On a grid, so that no card covers another. Each gets the free cell nearest to the one it was reached from."""
    around: dict[str, list[str]] = defaultdict(list)
    for source, _, target in contents.edges:
        around[source].append(target)
        around[target].append(source)
    places: dict[str, tuple[int, int]] = {}
    taken: set[tuple[int, int]] = set()
    outwards = _spiral((0, 0))
    for root in sorted(contents.knowledge, key=lambda note_id: -len(around[note_id])):
        if root in places:
            continue
        places[root] = next(cell for cell in outwards if cell not in taken)
        taken.add(places[root])
        for note_id in (queue := [root]):
            free = (cell for cell in _spiral(places[note_id]) if cell not in taken)
            for other in dict.fromkeys(other for other in around[note_id] if other not in places):
                places[other] = next(free)
                taken.add(places[other])
                queue.append(other)
    return places


def _spiral(centre: tuple[int, int]) -> Iterator[tuple[int, int]]:
    radius = 0
    while True:
        span = range(-radius, radius + 1)
        ring = {cell for n in span for cell in ((n, -radius), (n, radius), (-radius, n), (radius, n))}
        yield from ((centre[0] + x, centre[1] + y) for x, y in sorted(ring, key=lambda c: (math.hypot(*c), c)))
        radius += 1


def _label(text: str) -> str:
    """Whatever Mermaid could take for syntax, Markdown or HTML becomes one of its entities."""
    flat = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
    return re.sub(r"[^\w ,.?!'/()\-\x80-\U0010ffff]|(?<![^\W_])_", lambda found: f"#{ord(found[0])};", flat)
