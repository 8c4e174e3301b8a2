"""Messages, insights, episodes and the graph, under the names that clients of cognitive-memory know."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from cm_core.adapters.mcp import replies
from cm_core.adapters.mcp.replies import Result, trimmed
from cm_core.adapters.mcp.server import Offer
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, NotFound
from cm_core.model.results.as_json import warning_codes
from cm_core.text.naming import shorten

ADVICE = (
    "Search with hybrid_search, and read memory://episode-memory for lessons before you answer. After a failure, "
    "call store_episode. Save what follows from a dialogue with compress_to_l2_insight, naming its messages."
)

_SOURCE_TYPES = {"l0_raw": "message", "l2_insight": "insight", "episode_memory": "episode", "graph": "entity"}
# The position of each in a query's mix.
_CHANNELS = {"semantic": 0, "vector": 0, "keyword": 1, "graph": 2}
_DIRECTIONS = {"outgoing": "out", "incoming": "in"}
_DEEPEST = 5
_MOST_ITEMS = 50
_TEXT_CHARACTERS = 1_000
# Between the two ends of a range: two dots, a comma, or a colon that is not part of a time.
_RANGE_SEPARATOR = re.compile(r"\.\.|,|(?<=\d):(?=\d{4}|$)|^:")


def store_raw_dialogue(
    memory: Memory, session_id: str, speaker: str, content: str, metadata: dict[str, Any] | None = None
) -> Result:
    """Append one original message to a conversation. Its id can be a source of an insight."""
    logged = memory.log(content, conversation=session_id, speaker=speaker, metadata=metadata)
    return trimmed(logged, "id", "at", "created", "redacted", session_id=logged.conversation)


def compress_to_l2_insight(
    memory: Memory,
    content: str,
    source_ids: list[str],
    memory_strength: float | None = None,
    tags: list[str] | None = None,
) -> Result:
    """Save an insight with the ids of the messages that it rests on. It is kept even if a warning doubts it."""
    added = memory.insight(content, source_ids, tags=tags, strength=memory_strength)
    return trimmed(added, "id", "created", "redacted", "warnings")


def hybrid_search(
    memory: Memory,
    query_text: str,
    top_k: int = 5,
    weights: Annotated[dict[str, float] | None, Field(description="Shares of semantic, keyword and graph")] = None,
    tags_filter: list[str] | None = None,
    date_from: str = "",
    date_to: str = "",
    source_type_filter: Annotated[
        list[str] | None, Field(description="l0_raw, l2_insight, episode_memory, graph, or a type")
    ] = None,
    query_embedding: list[float] | None = None,
) -> Result:
    """Search all layers by words, meaning and relations."""
    mix = _mix(weights) if weights else []
    found = memory.search(
        query_text,
        limit=replies.bounded_limit(top_k),
        type=[_SOURCE_TYPES.get(name, name) for name in source_type_filter or ()],
        tag=tags_filter,
        since=date_from,
        until=date_to,
        _mix=mix,
        _vector=query_embedding or (),
    )
    return replies.hits(found)


def update_working_memory(memory: Memory, content: str, importance: float = 0.5) -> Result:
    """Keep something in mind. Of ten items, the least recently used goes to the archive; those above 0.8 go last."""
    return replies.whole(memory.keep_in_mind(content, importance=importance))


def store_episode(memory: Memory, query: str, reward: float, reflection: str) -> Result:
    """Save how a task went, with a reward from -1 to 1, and the lesson in it."""
    return trimmed(memory.episode(query, reward=reward, reflection=reflection), "id", "created", "redacted", "warnings")


def reflect_on_answer(memory: Memory, query: str, answer: str, context: str = "") -> Result:
    """Have an answer rated from -1 to 1. A poor one becomes an episode. If a rubric comes back, apply it."""
    reflection = replies.whole(memory.reflect(query, answer, context=context))
    return {name: value for name, value in reflection.items() if value is not None}


class Doc(BaseModel):
    id: str | int
    content: str


def store_dual_judge_scores(memory: Memory, query_id: str | int, query: str, docs: list[Doc]) -> Result:
    """Have two independent judges score how relevant each text is to a query, and keep the scores."""
    judged = memory._judge_texts(str(query_id), query, {str(doc.id): doc.content for doc in docs})
    return trimmed(
        judged, "judges", "scores", "kappa", "pairs", "mode", "warnings", warning_codes=warning_codes(judged)
    )


def get_golden_test_results(memory: Memory) -> Result:
    """Run the golden set: precision@5 and more, and whether search has got worse over the last seven days."""
    drift = memory.eval_drift()
    return replies.whole(drift) | {"warning_codes": warning_codes(drift)}


def graph_add_node(
    memory: Memory, label: str, name: str, properties: dict[str, Any] | None = None, vector_id: str = ""
) -> Result:
    """Create an entity, or find the one with this label and name. vector_id is the id of a note about it."""
    about = memory.get(vector_id).id if vector_id else None
    added = memory.entity(name, label=label, properties=properties)
    if about:
        memory.relate(added.id, "documented_by", about)
    return trimmed(added, "id", "created", "redacted", label=label, name=added.title)


def graph_add_edge(
    memory: Memory,
    source_name: str,
    target_name: str,
    relation: str,
    source_label: str = "",
    target_label: str = "",
    weight: float | None = None,
    properties: dict[str, Any] | None = None,
) -> Result:
    """Relate two entities by their names. One that is missing is created."""
    source = memory.entity(source_name, label=source_label or None).id
    target = memory.entity(target_name, label=target_label or None).id
    return replies.whole(memory.relate(source, relation, target, weight=weight, properties=properties))


def graph_query_neighbors(
    memory: Memory,
    node_name: str,
    relation_type: str = "",
    depth: int = 1,
    direction: Literal["both", "outgoing", "incoming", "out", "in"] = "both",
) -> Result:
    """List an entity's neighbours within depth steps, at most 5."""
    if not 1 <= depth <= _DEEPEST:
        raise BadInput(f"The depth must be from 1 to {_DEEPEST}, and is {depth}.")
    found = memory.neighbors(
        node_name,
        depth=depth,
        relation=relation_type,
        direction=_DIRECTIONS.get(direction, direction),
        limit=_MOST_ITEMS,
    )
    shown = ("id", "relation", "direction", "depth", "weight", "status")
    return {
        "neighbors": [trimmed(other, *shown, name=replies.short_title(other.title)) for other in found.neighbors],
        "total": found.total,
    }


def graph_find_path(memory: Memory, start_node: str, end_node: str, max_depth: int = 5) -> Result:
    """Find the shortest path between two entities, by their names."""
    route = memory.path(start_node, end_node, depth=max_depth)
    names = [replies.short_title(title) for title in route.titles]
    return trimmed(route, "path", "steps", names=names, path_found=bool(route.path))


def l2_insights(memory: Memory, query: str = "", top_k: str = "5") -> Result:
    """The insights that fit a query, or the latest."""
    limit = replies.bounded_limit(int(_number("top_k", top_k)))
    if query:
        return replies.hits(memory.search(query, type="insight", limit=limit))
    return replies.hits(memory.recent(type="insight", limit=limit))


def episode_memory(memory: Memory, query: str = "", min_similarity: str = "") -> Result:
    """The lessons of the three most similar episodes."""
    least = {"min_similarity": _number("min_similarity", min_similarity)} if min_similarity else {}
    found = memory.lessons(query, **least)
    lessons = []
    for lesson in found.lessons:
        task = shorten(lesson.query, _TEXT_CHARACTERS)
        lessons.append(trimmed(lesson, "id", "date", "reward", "similarity", "lesson", query=task))
    return {"lessons": lessons}


def working_memory(memory: Memory) -> Result:
    """The items in mind, the most recently used first."""
    return replies.whole(memory.working_memory())


def l0_raw(memory: Memory, session_id: str = "", date_range: str = "") -> Result:
    """The last 50 original messages of a conversation, or of a range such as 2026-03-01:2026-03-31."""
    ends = _RANGE_SEPARATOR.split(date_range, maxsplit=1)
    # A single day, month or year is both ends.
    since = ends[0]
    until = ends[-1]
    try:
        found = memory.messages(session_id or None, since=since, until=until, limit=_MOST_ITEMS)
    except NotFound:
        return {"messages": [], "total": 0}
    return {
        "messages": [replies.quotation(message, _TEXT_CHARACTERS) for message in found.messages],
        "total": found.total,
    }


def stale_memory(memory: Memory, importance_min: str = "0") -> Result:
    """What has left the working memory."""
    items = memory.working_memory(archive=True, min_importance=_number("importance_min", importance_min)).items
    shown = []
    for item in items[:_MOST_ITEMS]:
        content = shorten(item.content, _TEXT_CHARACTERS)
        shown.append(trimmed(item, "id", "importance", "used", content=content))
    return {"items": shown, "total": len(items)}


def _mix(weights: dict[str, float]) -> list[float]:
    mix = [0.0, 0.0, 0.0]
    for name, share in weights.items():
        if name not in _CHANNELS:
            raise BadInput(f'There is no weight "{name}". Use semantic, keyword and graph.')
        mix[_CHANNELS[name]] = share
    return mix


def _number(name: str, typed: str) -> float:
    if not re.fullmatch(r"-?\d{0,6}\.?\d+", typed):
        raise BadInput(f'{name} must be a number, and is "{typed[:40]}".')
    return float(typed)


TOOLS = (
    Offer(store_raw_dialogue, "adds"),
    Offer(compress_to_l2_insight, "adds"),
    Offer(hybrid_search, "reads"),
    Offer(update_working_memory, "adds"),
    Offer(store_episode, "adds"),
    Offer(reflect_on_answer, "adds"),
    Offer(store_dual_judge_scores, "adds"),
    Offer(get_golden_test_results, "adds"),
    Offer(graph_add_node, "adds"),
    Offer(graph_add_edge, "adds"),
    Offer(graph_query_neighbors, "reads"),
    Offer(graph_find_path, "reads"),
)
RESOURCES: dict[str, Any] = {
    "memory://l2-insights{?query,top_k}": l2_insights,
    "memory://episode-memory{?query,min_similarity}": episode_memory,
    "memory://working-memory": working_memory,
    "memory://l0-raw{?session_id,date_range}": l0_raw,
    "memory://stale-memory{?importance_min}": stale_memory,
}
