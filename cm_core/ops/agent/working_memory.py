"""Working memory: the ten things that matter right now. What drops out goes to the archive."""

from datetime import UTC, datetime

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.results.agent import Item, Items, Kept
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add, drafts
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store import notefile
from cm_core.store.change import changing
from cm_core.store.local import working_memory_file
from cm_core.store.workspace import Workspace
from cm_core.text import dates, naming
from cm_core.text.privacy.private_spans import without_private

_CAPACITY, _IMPORTANT, _LONGEST = 10, 0.8, 4_000


@operation
def keep_in_mind(caller: Caller, content: str, *, importance: float = 0.5) -> Kept:
    """Add an item, or use it again. The least recently used one leaves, and those above 0.8 leave last."""
    draft, weight = Draft(caller.today), drafts.number_between("importance", importance, 0, 1)
    if not 0 < len(text := draft.body(without_private(content)).strip()) <= _LONGEST:
        raise BadInput(f"An item of working memory has 1 to {_LONGEST:,} characters. Save anything longer as a note.")
    with changing(workspace := caller.workspace(), caller.client):
        pass
    item = Item(notefile.stable_id("wm", text), text, weight, dates.stamp(datetime.now(UTC)))
    with working_memory_file.lock(workspace):
        others = [each for each in working_memory_file.load(workspace) if each.id != item.id]
        evicted = (
            min(reversed(others), key=lambda each: each.importance > _IMPORTANT) if len(others) >= _CAPACITY else None
        )
        # The archive comes first, so that a crash in between loses nothing. `.cm/` is not in git.
        archived = _archive(caller, workspace, evicted) if evicted else None
        if weight > _IMPORTANT:
            _archive(caller, workspace, item)
        working_memory_file.save(workspace, [item, *(each for each in others if each is not evicted)])
    return Kept(
        added_id=item.id, evicted_id=evicted.id if evicted else None, archived_id=archived, redacted=draft.redacted
    )


def import_items(caller: Caller, items: list[Item]) -> None:
    """Imported items. Those that find no room go to the archive."""
    with working_memory_file.lock(workspace := caller.workspace()):
        own = working_memory_file.load(workspace)
        merged = [*own, *(item for item in items if item.id not in {each.id for each in own})]
        for item in merged[_CAPACITY:]:
            _archive(caller, workspace, item)
        working_memory_file.save(workspace, merged[:_CAPACITY])


@operation
def let_go(caller: Caller, id: str) -> Kept:
    """Move an item to the archive now."""
    workspace = caller.workspace()
    with working_memory_file.lock(workspace):
        items = working_memory_file.load(workspace)
        if not (item := next((each for each in items if each.id == id), None)):
            raise NotFound(f'The working memory has no item "{naming.shorten(id, 60)}". cm working lists them.')
        archived = _archive(caller, workspace, item)
        working_memory_file.save(workspace, [each for each in items if each is not item])
    return Kept(added_id=None, evicted_id=id, archived_id=archived, redacted=[])


@operation
def working_memory(caller: Caller, *, archive: bool = False, min_importance: float = 0) -> Items:
    """The items, the most recently used first. With `archive`, those that have left."""
    items = working_memory_file.load(workspace := caller.workspace())
    if archive and workspace.exists:
        present = {each.content for each in items}
        with reading(caller, workspace, refresh=True) as reader:
            notes = list(reader.read(reader.marked("type:archived")))
        items = [
            Item(n.id, n.content, _number(n.properties.get("importance")), n.updated)
            for n in notes
            if n.content not in present
        ]
    return Items([each for each in items if each.importance >= min_importance])


def _archive(caller: Caller, workspace: Workspace, item: Item) -> str:
    with changing(workspace, caller.client) as change:
        given = {"title": naming.default_title(item.content), "type": "archived"}
        repeats = reading_in(caller, change).repeats(notefile.digest(given["title"], item.content))
        if known := next((note.id for note in repeats if note.type == "archived"), None):
            return known
        return add.create(caller, change, {**given, "importance": item.importance}, item.content).note.id


def _number(typed: object) -> float:
    try:
        return float(str(typed))
    except ValueError:
        return 0.5
