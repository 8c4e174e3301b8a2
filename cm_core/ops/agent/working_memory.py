"""Working memory: the ten things that matter right now.

The items are kept in `.cm/`, which is not in git. One that drops out is archived: it becomes a note of the type
`archived`.
"""

from datetime import UTC, datetime

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.note import Note
from cm_core.model.results.agent import Item, Items, Kept
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add, drafts
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store import note_ids, notefile
from cm_core.store.change import changing
from cm_core.store.local import working_memory_file
from cm_core.store.workspace import Workspace
from cm_core.text import dates, naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import without_private

_CAPACITY = 10
_MOST_CHARACTERS = 4_000
# An item with a higher importance than this is the last to drop out.
_IMPORTANT = 0.8
# For an archived note whose importance is missing or is no number.
_DEFAULT_IMPORTANCE = 0.5
_ID_CHARACTERS_SHOWN = 60


@operation
def keep_in_mind(caller: Caller, content: str, *, importance: float = 0.5) -> Kept:
    """Add an item to the working memory. If it is there already, it counts as used again.

    When the working memory is full, the least recently used item moves to the archive. Those with an importance above
    0.8 move last.
    """
    draft = Draft(caller.today)
    importance = drafts.number_between("importance", importance, 0, 1)
    text = draft.body(without_private(content)).strip()
    if not 0 < len(text) <= _MOST_CHARACTERS:
        raise BadInput(
            f"An item of working memory has 1 to {_MOST_CHARACTERS:,} characters. Save anything longer as a note."
        )
    workspace = caller.workspace()
    # An empty change creates the workspace, if it is new.
    with changing(workspace, caller.client):
        pass

    new_item = Item(note_ids.stable_id("wm", text), text, importance, dates.stamp(datetime.now(UTC)))
    with working_memory_file.lock(workspace):
        others = [item for item in working_memory_file.load(workspace) if item.id != new_item.id]
        evicted_id = None
        archived_id = None
        if len(others) >= _CAPACITY:
            evicted = _first_to_leave(others)
            evicted_id = evicted.id
            # It is archived before it is removed, so that a crash in between loses nothing.
            archived_id = _archive(caller, workspace, evicted)
            others = [item for item in others if item is not evicted]
        if importance > _IMPORTANT:
            # The working memory is not in git, so an important item gets its copy in the archive at once.
            _archive(caller, workspace, new_item)
        working_memory_file.save(workspace, [new_item, *others])
    return Kept(added_id=new_item.id, evicted_id=evicted_id, archived_id=archived_id, redacted=draft.redacted)


@operation
def let_go(caller: Caller, id: str) -> Kept:
    """Move an item from the working memory to the archive."""
    workspace = caller.workspace()
    with working_memory_file.lock(workspace):
        items = working_memory_file.load(workspace)
        leaving = next((item for item in items if item.id == id), None)
        if leaving is None:
            shown = naming.shorten(id, _ID_CHARACTERS_SHOWN)
            raise NotFound(f'The working memory has no item "{shown}". cm working lists them.')
        archived_id = _archive(caller, workspace, leaving)
        working_memory_file.save(workspace, [item for item in items if item is not leaving])
    return Kept(added_id=None, evicted_id=id, archived_id=archived_id, redacted=[])


@operation
def working_memory(caller: Caller, *, archive: bool = False, min_importance: float = 0) -> Items:
    """List the items of the working memory, the most recently used first. With `archive`, list those that have left."""
    workspace = caller.workspace()
    items = working_memory_file.load(workspace)
    if archive and workspace.exists:
        present_texts = {item.content for item in items}
        items = [item for item in _archived_items(caller, workspace) if item.content not in present_texts]
    return Items([item for item in items if item.importance >= min_importance])


def import_items(caller: Caller, imported: list[Item]) -> None:
    """Adds imported items after those that are there. Those that find no room go to the archive."""
    workspace = caller.workspace()
    with working_memory_file.lock(workspace):
        present = working_memory_file.load(workspace)
        present_ids = {item.id for item in present}
        items = present + [item for item in imported if item.id not in present_ids]
        for item in items[_CAPACITY:]:
            _archive(caller, workspace, item)
        working_memory_file.save(workspace, items[:_CAPACITY])


def _first_to_leave(items: list[Item]) -> Item:
    """Returns the least recently used item that is not important. If all are important, it is the last of all."""
    for item in reversed(items):
        is_important = item.importance > _IMPORTANT
        if not is_important:
            return item
    return items[-1]


def _archive(caller: Caller, workspace: Workspace, item: Item) -> str:
    """Saves the item as a note, unless it has been archived before. Returns the note's id."""
    with changing(workspace, caller.client) as change:
        title = naming.default_title(item.content)
        for note in reading_in(caller, change).repeats(notefile.digest(title, item.content)):
            if note.type == "archived":
                return note.id
        header: dict[str, Value] = {"title": title, "type": "archived", "importance": item.importance}
        return add.create(caller, change, header, item.content).note.id


def _archived_items(caller: Caller, workspace: Workspace) -> list[Item]:
    with reading(caller, workspace, refresh=True) as reader:
        notes = list(reader.read(reader.marked("type:archived")))
    return [Item(note.id, note.content, _importance_of(note), note.updated) for note in notes]


def _importance_of(note: Note) -> float:
    try:
        return float(str(note.properties.get("importance")))
    except ValueError:
        return _DEFAULT_IMPORTANCE
