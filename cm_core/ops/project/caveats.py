"""Says of a note or a card that its paths have left or moved, or that its branch is not merged.

`quoting.caveat_marks` puts the result into words. Outside a code repository, and for `global`, there is nothing to say.
"""

from copy import copy
from dataclasses import replace

from cm_core.model.caveats import Caveats
from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.model.results.work import Card
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.store.local.prepared_rules import Reminder, Statement
from cm_core.store.project.checkout import Checkout
from cm_core.store.project.work_tree import WorkTree
from cm_core.store.workspace import Workspace
from cm_core.text import quoting


def checkout_of(caller: Caller, workspace: Workspace) -> Checkout | None:
    """Returns what `Reader.checkout` would, for those who need no reader."""
    return Checkout.of(workspace, caller.folder, is_hurried=caller.is_hook)


def of_note(reader: Reader, note: Note | Hit) -> Caveats:
    """Returns the caveats of a note. One of another workspace than the reader's has none."""
    if note.workspace != reader.workspace.name:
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


def on_hits_of_search(caller: Caller, hits: list[Hit]) -> list[Hit]:
    """Like `on_hits`, for those of one workspace and of `global`. It opens a reader only if one may have a caveat."""
    own_hits = [hit for hit in hits if hit.workspace != GLOBAL and (hit.kind == "note" or hit.card)]
    if not own_hits or WorkTree.around(caller.folder) is None:
        return hits
    with reading(caller, Workspace.open(caller.home, own_hits[0].workspace)) as reader:
        return on_hits(reader, hits)


def on_statements(checkout: Checkout | None, statements: list[Statement]) -> list[Statement]:
    """Returns the statements of a rule, with the caveats put into their labels and their lines."""
    if checkout is None:
        return statements
    return [_on_statement(checkout, statement) for statement in statements]


def on_reminder(checkout: Checkout | None, reminder: Reminder) -> Reminder:
    """Like `on_statements`. The reminder keeps its key."""
    marked = copy(reminder)
    marked.statements = on_statements(checkout, reminder.statements)
    return marked


def _on_statement(checkout: Checkout, statement: Statement) -> Statement:
    if not statement.paths and not statement.branch:
        return statement
    marks = quoting.caveat_marks(checkout.caveats(statement.paths, statement.branch, statement.commit))
    if not marks:
        return statement
    marked = copy(statement)
    marked.label = quoting.with_marks(statement.label, marks)
    # The quotation stays as long as it was.
    most_tokens = quoting.tokens(statement.line) + quoting.tokens(marked.label)
    marked.line = quoting.line(statement.id, statement.date, statement.text, most_tokens, marked.label)
    return marked
