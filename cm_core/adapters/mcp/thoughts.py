"""Two tools, for people who just want to say something and find it again."""

from typing import Literal

from cm_core.adapters.mcp import replies
from cm_core.adapters.mcp.replies import Result, trimmed
from cm_core.adapters.mcp.server import Offer
from cm_core.memory import Memory

ADVICE = "Search with retrieve_thoughts. When the user wants something kept, pass their words to capture_thought."
# Older hits than this many notes keep their order of relevance.
_NEWEST_NOTES = 1000


def capture_thought(memory: Memory, content: str) -> Result:
    """Keep a thought as it is. It is classified as thought, task, idea, reference, date or person, and linked to the
    known people and things that it names."""
    saved = memory.thought(content)
    day = replies.without_empty(trimmed(saved, "due", "due_time"))
    return trimmed(saved, "id", "type", "created", "entities", "redacted", "warnings", **day)


def retrieve_thoughts(
    memory: Memory,
    query: str = "",
    order: Literal["relevance", "created_at"] = "relevance",
    type: str = "",
    limit: int = 10,
    open_tasks: bool = False,
) -> Result:
    """Find thoughts by their words and meaning. With no query, or with order=created_at, the newest come first.
    open_tasks lists instead the open tasks and the coming dates, the most pressing first."""
    if open_tasks:
        return _open_tasks(memory, type, replies.bounded_limit(limit))
    if not query:
        return replies.hits(memory.recent(limit=replies.bounded_limit(limit), type=type, order="created"))
    found = memory.search(query, limit=replies.bounded_limit(limit), kind="note", type=type)
    if order == "created_at":
        newest = memory.recent(limit=_NEWEST_NOTES, type=type, order="created")
        positions = {hit.id: position for position, hit in enumerate(newest)}
        found.hits.sort(key=lambda hit: positions.get(hit.id, _NEWEST_NOTES))
    return replies.hits(found)


def _open_tasks(memory: Memory, type_name: str, limit: int) -> Result:
    listed = memory.tasks()
    tasks = [task for task in listed.tasks if type_name in ("", task.type)]
    hits = [replies.without_empty(replies.whole(task)) for task in tasks[:limit]]
    return trimmed(listed, "warnings", hits=hits, total=len(tasks))


TOOLS = (Offer(capture_thought, "adds"), Offer(retrieve_thoughts, "reads"))
