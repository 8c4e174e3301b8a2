"""The graph as a picture: Mermaid, and an Obsidian canvas."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count

from cm_core.formats.exports.contents import Contents
from cm_core.text import control_characters, naming

# A column and a row of the canvas.
Cell = tuple[int, int]

_MAX_TITLE_LENGTH = 80
# In pixels.
_CARD_WIDTH = 400
_CARD_HEIGHT = 240
_CARD_GAP = 160
# The number of a colour in Obsidian.
_RED = "1"
# Whatever Mermaid could take for syntax, Markdown or HTML. An underscore is harmless after a letter or a digit.
_SPECIAL_IN_MERMAID = re.compile(r"[^\w ,.?!'/()\-\x80-\U0010ffff]|(?<![^\W_])_")


def mermaid(contents: Contents) -> Iterator[str]:
    # An id such as `end` would be read as a keyword.
    names = {note_id: f"n{number}" for number, note_id in enumerate(contents.knowledge, 1)}
    yield "flowchart LR\n"
    for note in contents.notes:
        title = naming.shorten(note.title, _MAX_TITLE_LENGTH)
        status = contents.status(note)
        if status != "active":
            title += f" ({status})"
        yield f'    {names[note.id]}["{_mermaid_label(title)}<br>{_mermaid_label(note.id)}"]\n'
    for source, relation, target in contents.edges:
        arrow = "-.->" if relation in ("parent", "links_to", "mentions") else "-->"
        yield f'    {names[source]} {arrow}|"{_mermaid_label(relation)}"| {names[target]}\n'


def canvas(contents: Contents) -> Iterator[str]:
    """An Obsidian canvas. Its cards show the notes' own files, so it belongs in the workspace's folder."""
    cells = _lay_out(contents)
    cards = [_card(contents, note_id, cell) for note_id, cell in cells.items()]
    arrows = []
    for number, (source, relation, target) in enumerate(contents.edges):
        from_side, to_side = _facing_sides(cells[source], cells[target])
        arrow = {
            "id": f"edge:{number}",
            "fromNode": source,
            "fromSide": from_side,
            "toNode": target,
            "toSide": to_side,
            "label": relation,
        }
        arrows.append(arrow)
    yield control_characters.json_text({"nodes": cards, "edges": arrows}, indent="\t") + "\n"


def _card(contents: Contents, note_id: str, cell: Cell) -> dict[str, object]:
    column, row = cell
    card = {
        "id": note_id,
        "type": "file",
        "file": contents.knowledge[note_id].file,
        "width": _CARD_WIDTH,
        "height": _CARD_HEIGHT,
        "x": column * (_CARD_WIDTH + _CARD_GAP),
        "y": row * (_CARD_HEIGHT + _CARD_GAP),
    }
    if note_id not in contents.current:
        card["color"] = _RED
    return card


def _facing_sides(source: Cell, target: Cell) -> tuple[str, str]:
    """The side of its card at which an arrow starts, and the side at which it ends."""
    source_column, source_row = source
    target_column, target_row = target
    if source_column < target_column:
        return "right", "left"
    if source_column > target_column:
        return "left", "right"
    if source_row < target_row:
        return "bottom", "top"
    return "top", "bottom"


def _lay_out(contents: Contents) -> dict[str, Cell]:
    """Puts the notes on a grid, so that no card covers another.

    It starts from the note with the most edges. Each note gets the free cell nearest to the one it was reached from.
    """
    neighbors: dict[str, list[str]] = defaultdict(list)
    for source, _, target in contents.edges:
        neighbors[source].append(target)
        neighbors[target].append(source)
    cells: dict[str, Cell] = {}
    taken: set[Cell] = set()

    def place(note_id: str, candidates: Iterator[Cell]) -> None:
        cells[note_id] = next(cell for cell in candidates if cell not in taken)
        taken.add(cells[note_id])

    around_centre = _spiral((0, 0))
    for root in sorted(contents.knowledge, key=lambda note_id: -len(neighbors[note_id])):
        if root in cells:
            continue
        place(root, around_centre)
        queue = deque([root])
        while queue:
            note_id = queue.popleft()
            around_note = _spiral(cells[note_id])
            for neighbor in neighbors[note_id]:
                if neighbor not in cells:
                    place(neighbor, around_note)
                    queue.append(neighbor)
    return cells


def _spiral(centre: Cell) -> Iterator[Cell]:
    """Yields all cells, ring by ring around the centre, and within a ring the nearest first."""
    column, row = centre
    for radius in count():
        ring: set[Cell] = set()
        for step in range(-radius, radius + 1):
            ring.update([(step, -radius), (step, radius), (-radius, step), (radius, step)])
        for right, down in sorted(ring, key=lambda offset: (math.hypot(*offset), offset)):
            yield column + right, row + down


def _mermaid_label(text: str) -> str:
    """The text in one line, with special characters written as Mermaid's entities."""
    without_controls = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    one_line = " ".join(without_controls.split())
    return _SPECIAL_IN_MERMAID.sub(lambda match: f"#{ord(match[0])};", one_line)
