"""The further toolsets of the MCP server."""

import json
import subprocess

import pytest
from support import COMMAND, write
from support.mcp_client import connected
from support.offline.npm import from_npm

MODES = pytest.mark.parametrize("mode", ["auto", "legacy"])


@MODES
def test_the_cognitive_tools_and_resources(live, mode):
    with connected("--toolset", "cognitive", mode=mode) as session:
        call = session.call
        read = session.read
        assert len(session.tools()) == 12
        raw = call(
            "store_raw_dialogue", session_id="s1", speaker="user", content="We ship on Tuesdays.", metadata={"a": 1}
        )
        insight = call(
            "compress_to_l2_insight",
            content="We ship on Tuesdays.",
            source_ids=[raw["id"]],
            memory_strength=0.7,
            tags=["release"],
        )
        results = call(
            "hybrid_search", query_text="ship", weights={"semantic": 0.7, "keyword": 0.3}, query_embedding=[0.1]
        )
        assert [hit["id"] for hit in results["hits"]] == [insight["id"], raw["id"]]
        assert "does not fit" in results["warnings"][0]
        only_messages = call("hybrid_search", query_text="ship", source_type_filter=["l0_raw"])
        assert [hit["id"] for hit in only_messages["hits"]] == [raw["id"]]
        assert call("update_working_memory", content="Half done", importance=0.9)["evicted_id"] is None
        call("store_episode", query="Ship the release", reward=-1, reflection="Not on Fridays.")
        node = call(
            "graph_add_node", label="Service", name="Billing", properties={"team": "pay"}, vector_id=insight["id"]
        )
        edge = call("graph_add_edge", source_name="Billing", target_name="Postgres", relation="USES")
        assert edge["from"] == node["id"]
        incoming = call("graph_query_neighbors", node_name="Postgres", relation_type="USES", direction="incoming")
        (user,) = incoming["neighbors"]
        assert user["name"] == "Billing"
        assert call("graph_find_path", start_node="Postgres", end_node="Billing")["names"] == ["Postgres", "Billing"]
        assert "1 to 5" in session.refusal("graph_query_neighbors", node_name="Billing", depth=6)
        assert read("memory://l2-insights?query=ship%20..%2Fday&top_k=1")["hits"][0]["id"] == insight["id"]
        lessons = read("memory://episode-memory?query=Ship%20a%20release")["lessons"]
        assert lessons[0]["lesson"] == "Lesson learned: Not on Fridays."
        assert read("memory://working-memory")["items"][0]["content"] == "Half done"
        assert read("memory://l0-raw?session_id=s1&date_range=2020-01-01:2999-01-01")["total"] == 1
        assert read("memory://l0-raw?session_id=s1&date_range=2020")["total"] == 0
        assert read("memory://stale-memory")["items"] == []


@MODES
def test_the_thought_tools(live, mode):
    with connected("--toolset", "thoughts", mode=mode) as session:
        assert set(session.tools()) == {"capture_thought", "retrieve_thoughts"}
        task = session.call("capture_thought", content="Buy oat milk")
        idea = session.call("capture_thought", content="What if bikes had sails?")
        assert task["type"] == "task"
        assert idea["type"] == "idea"
        assert session.call("retrieve_thoughts", query="groceries, milk")["hits"][0]["id"] == task["id"]
        newest_first = session.call("retrieve_thoughts", order="created_at")["hits"]
        assert [hit["id"] for hit in newest_first] == [idea["id"], task["id"]]
        assert [hit["id"] for hit in session.call("retrieve_thoughts", open_tasks=True)["hits"]] == [task["id"]]


def test_all_has_every_tool_and_core_gives_context_and_messages(live):
    live.add("Never release on a Friday.", relevance="critical")
    first, second = (live.log(text, conversation="chat").id for text in ("The zeppelin has landed.", "Good."))
    with connected("--toolset", "all") as session:
        assert len(session.tools()) == 24
        task = live.add("Renew the lease", type="task")
        session.call("memory_update", id=task.id, due="2025-03-04", done=True)
        assert session.call("memory_get", id=task.id).items() >= {"due": "2025-03-04", "done": True}.items()
        assert "Never release" in session.call("memory_context")["text"]
        hit = session.call("memory_search", query="zeppelin", kind="message")["hits"][0]
        assert hit["id"] == first
        assert hit["title"] == f"user said on {hit['date']}"
        assert session.call("memory_get", id=first)["after"][0]["id"] == second


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("toolset", "tool", "argument"),
    [
        ("core", "memory_store", "content"),
        ("cognitive", "update_working_memory", "content"),
        ("thoughts", "capture_thought", "content"),
    ],
)
def test_mcp_inspector_lists_and_calls_each_toolset(live, place, toolset, tool, argument):
    inspector = from_npm("@modelcontextprotocol/inspector@0.15.0", "mcp-inspector")
    server = write(place.folder / "server", f"#!/bin/sh\nexec {' '.join(COMMAND)} mcp --toolset {toolset}\n")
    server.chmod(0o755)

    def inspect(*arguments):
        return json.loads(
            subprocess.run([inspector, "--cli", server, "--method", *arguments], capture_output=True, check=True).stdout
        )

    assert tool in [listed["name"] for listed in inspect("tools/list")["tools"]]
    assert not inspect("tools/call", "--tool-name", tool, "--tool-arg", f"{argument}=From the inspector").get("isError")
    assert live.status().nodes + len(live.working_memory().items) == 1
