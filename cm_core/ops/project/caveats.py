"""Says of a note or a card that its paths have left or moved, or that its branch is not merged.

`quoting.caveat_marks` puts the result into words. Outside a code repository, and for `global`, there is nothing to say.
"""

from dataclasses import replace

from cm_core.model.caveats import Caveats
from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.model.results.work import Card
from cm_core.ops.reader import Reader


def of_note(reader: Reader, note: Note | Hit) -> Caveats:
    """Returns the caveats of a note. One of another workspace than the reader's has none."""
    if note.workspace != reader.workspace.name or reader.checkout is None:
        return Caveats()
    return reader.caveats(note)


def of_card(reader: Reader, card: Card) -> Caveats:
    """Returns the caveats of a card and of its fixes. A card tells what was done, so only its branch matters."""
    if not card.branch or reader.checkout is None:
        return Caveats()
    return reader.checkout.caveats(branch=card.branch, commit=card.commit)


def on_hits(reader: Reader, hits: list[Hit]) -> list[Hit]:
    """Returns the hits, with the caveats filled in for those of the reader's workspace."""
    marked_hits = []
    for hit in hits:
        caveats = Caveats()
        if hit.kind == "note":
            caveats = of_note(reader, hit)
        elif hit.card:
            caveats = of_card(reader, hit.card)
        marked_hits.append(hit if caveats == Caveats() else replace(hit, **vars(caveats)))
    return marked_hits
