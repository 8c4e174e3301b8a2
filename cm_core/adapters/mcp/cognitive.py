"""The layers under the names that cognitive-memory clients know."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from cm_core.adapters.mcp import core
from cm_core.adapters.mcp.server import Offer, Result, trimmed
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, NotFound
from cm_core.model.results.as_json import as_json
from cm_core.text.naming import shorten

ADVICE = (
    "Search with hybrid_search, and read memory://episode-memory for lessons before you answer. After a failure, "
    "call store_episode. Save what follows from a dialogue with compress_to_l2_insight, naming its messages."
)

_SOURCE_TYPES = {"l0_raw": "message", "l2_insight": "insight", "episode_memory": "episode", "graph": "entity"}
_CHANNELS = {"semantic": 0, "vector": 0, "keyword": 1, "graph": 2}
_DIRECTIONS = {"outgoing": "out", "incoming": "in"}
_DEEPEST, _MOST, _TEXT = 5, 50, 1_000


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
    return trimmed(
        memory.insight(content, source_ids, tags=tags, strength=memory_strength),
        "id",
        "created",
        "redacted",
        "warnings",
    )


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
    mix = [0.0, 0.0, 0.0] if weights else []
    for name, share in (weights or {}).items():
        if name not in _CHANNELS:
            raise BadInput(f'There is no weight "{name}". Use semantic, keyword and graph.')
        mix[_CHANNELS[name]] = share
    types = [_SOURCE_TYPES.get(name, name) for name in source_type_filter or ()]
    narrowed: Result = {"type": types, "tag": tags_filter, "since": date_from, "until": date_to}
    return core.hits(
        memory.search(query_text, limit=core.bounded(top_k), _mix=mix, _vector=query_embedding or (), **narrowed)
    )


def update_working_memory(memory: Memory, content: str, importance: float = 0.5) -> Result:
    """Keep something in mind. Of ten items, the least recently used goes to the archive; those above 0.8 go last."""
    return dict(as_json(memory.keep_in_mind(content, importance=importance)))


def store_episode(memory: Memory, query: str, reward: float, reflection: str) -> Result:
    """Save how a task went, with a reward from -1 to 1, and the lesson in it."""
    return trimmed(memory.episode(query, reward=reward, reflection=reflection), "id", "created", "redacted", "warnings")


def reflect_on_answer(memory: Memory, query: str, answer: str, context: str = "") -> Result:
    """Have an answer rated from -1 to 1. A poor one becomes an episode. If a rubric comes back, apply it."""
    return {
        name: value
        for name, value in as_json(memory.reflect(query, answer, context=context)).items()
        if value is not None
    }


class Doc(BaseModel):
    id: str | int
    content: str


def store_dual_judge_scores(memory: Memory, query_id: str | int, query: str, docs: list[Doc]) -> Result:
    """Have two independent judges score how relevant each text is to a query, and keep the scores."""
    judged = memory._judge_texts(str(query_id), query, {str(doc.id): doc.content for doc in docs})
    return trimmed(judged, "judges", "scores", "kappa", "pairs", "mode", "warnings")


def get_golden_test_results(memory: Memory) -> Result:
    """Run the golden set: precision@5 and more, and whether search has got worse over the last seven days."""
    return dict(as_json(memory.eval_drift()))


def graph_add_node(
    memory: Memory, label: str, name: str, properties: dict[str, Any] | None = None, vector_id: str = ""
) -> Result:
    """Create an entity, or find the one with this label and name. vector_id is the id of a note about it."""
    about = vector_id and memory.get(vector_id).id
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
    source, target = (
        memory.entity(name, label=label or None).id
        for name, label in ((source_name, source_label), (target_name, target_label))
    )
    return dict(as_json(memory.relate(source, relation, target, weight=weight, properties=properties)))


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
        node_name, depth=depth, relation=relation_type, direction=_DIRECTIONS.get(direction, direction), limit=_MOST
    )
    shown = ("id", "relation", "direction", "depth", "weight", "status")
    return {
        "neighbors": [trimmed(each, *shown, name=shorten(each.title, 200)) for each in found.neighbors],
        "total": found.total,
    }


def graph_find_path(memory: Memory, start_node: str, end_node: str, max_depth: int = 5) -> Result:
    """Find the shortest path between two entities, by their names."""
    route = memory.path(start_node, end_node, depth=max_depth)
    return trimmed(
        route, "path", "steps", names=[shorten(title, 200) for title in route.titles], path_found=bool(route.path)
    )


def l2_insights(memory: Memory, query: str = "", top_k: str = "5") -> Result:
    """The insights that fit a query, or the latest."""
    limit = core.bounded(int(_number("top_k", top_k)))
    return core.hits(
        memory.search(query, type="insight", limit=limit) if query else memory.recent(type="insight", limit=limit)
    )


def episode_memory(memory: Memory, query: str = "", min_similarity: str = "") -> Result:
    """The lessons of the three most similar episodes."""
    least = {"min_similarity": _number("min_similarity", min_similarity)} if min_similarity else {}
    found = memory.lessons(query, **least)
    return {
        "lessons": [
            trimmed(e, "id", "date", "reward", "similarity", "lesson", query=shorten(e.query, _TEXT))
            for e in found.lessons
        ]
    }


def working_memory(memory: Memory) -> Result:
    """The items in mind, the most recently used first."""
    return dict(as_json(memory.working_memory()))


def l0_raw(memory: Memory, session_id: str = "", date_range: str = "") -> Result:
    """The last 50 original messages of a conversation, or of a range such as 2026-03-01:2026-03-31."""
    since, until = [*re.split(r"\.\.|,|(?<=\d):(?=\d{4}|$)|^:", date_range, maxsplit=1), date_range][:2]
    try:
        found = memory.messages(session_id or None, since=since, until=until, limit=_MOST)
    except NotFound:
        return {"messages": [], "total": 0}
    return {"messages": [core.quoted(message, _TEXT) for message in found.messages], "total": found.total}


def stale_memory(memory: Memory, importance_min: str = "0") -> Result:
    """What has left the working memory."""
    items = memory.working_memory(archive=True, min_importance=_number("importance_min", importance_min)).items
    return {
        "items": [trimmed(i, "id", "importance", "used", content=shorten(i.content, _TEXT)) for i in items[:_MOST]],
        "total": len(items),
    }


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
