"""The default tools of the MCP server, through a real client."""

import json

import pytest
from support import eventually, folder_of, git, is_alive, write
from support.mcp_client import connected
from support.places import SHORT_IDLE_TIME, wait_until_an_unused_daemon_has_left

from cm_core import Memory


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_stores_finds_mends_and_deletes_a_note(live, mode):
    with connected(mode=mode) as session:
        assert session.client.instructions.startswith("Search memory first")
        stored = session.call("memory_store", content="We chose Postgres as our database.", title="null", tags=["db"])
        (hit,) = session.call("memory_search", query="Welche Datenbank nutzen wir?")["hits"]
        assert hit["id"] == stored["id"]
        assert hit["title"] == "null"
        assert hit["snippet"] == "We chose Postgres as our database."
        session.call("memory_update", id=stored["id"], content='{"port": 5432}', title=None)
        assert session.call("memory_get", id=stored["id"])["content"] == '{"port": 5432}'
        session.call("memory_update", id=stored["id"], source="ADR 7")
        assert session.call("memory_get", id=stored["id"])["source"] == "ADR 7"
        assert [hit["id"] for hit in session.call("memory_recent")["hits"]] == [stored["id"]]
        session.call("memory_delete", id=stored["id"])
        assert session.call("memory_status")["nodes"] == 0
    assert git(folder_of(live), "log", "-1", "--format=%an") == "mcp (test-agent)\n"


def test_a_client_supersedes_relates_and_walks(live):
    old = live.add("We use Redis", valid_from="2024")
    with connected() as session:
        new = session.call("memory_store", content="We use Valkey", supersedes=old.id, tags="a, b", relevance="High")
        assert session.call("memory_search", query="Redis")["hits"][0]["instead_of"] == old.id
        assert session.call("memory_search", query="Redis", as_of="2024")["hits"][0]["status"] == "superseded"
        other = session.call("memory_store", content="Sessions need a cache")
        session.call("memory_relate", source=other["id"], relation="depends_on", target=new["id"])
        assert {n["relation"] for n in session.call("memory_graph", id=new["id"])["neighbors"]} == {
            "required_by",
            "supersedes",
        }
        assert session.call("memory_graph", id=other["id"], to=old.id)["path"] == [other["id"], new["id"], old.id]


def test_the_tools_are_few_small_and_annotated(live):
    with connected() as session:
        tools = session.tools()
    assert len(tools) <= 10
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()])) <= 9000
    assert tools["memory_search"].annotations.read_only_hint
    assert tools["memory_delete"].annotations.destructive_hint
    assert tools["memory_store"].annotations.destructive_hint is False


def test_a_long_note_is_paged_and_mistakes_are_named(live):
    text = "".join(f"Line {number}\n" for number in range(2500))
    long = live.add(text)
    hidden = live.add("Diary", private=True)
    with connected() as session:
        pages = [session.call("memory_get", id=long.id)]
        while "next_offset" in pages[-1]:
            pages.append(session.call("memory_get", id=long.id, offset=pages[-1]["next_offset"]))
        assert len(pages) == 3
        assert "".join(page["content"] for page in pages) == text
        assert "longer than one page" in session.refusal("memory_update", id=long.id, content=pages[0]["content"])
        assert "no note" in session.refusal("memory_get", id=hidden.id)
        assert "no note" in session.refusal("memory_delete", id=hidden.id)
        assert "no argument tags" in session.refusal("memory_search", query="x", tags=["a"])


@pytest.mark.small_models
def test_the_project_comes_from_claude_code_and_the_session_keeps_the_daemon_up(place, monkeypatch):
    place.configure(SHORT_IDLE_TIME)
    project = write(place.folder / "shop/x", "").parent
    git(project, "init")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    with connected() as session:
        workspace = session.call("memory_store", content="Ours")["workspace"]
        assert workspace == Memory(folder=project).workspace
        assert workspace != "global"
        assert session.call("memory_store", content="Mine", scope="global")["workspace"] == "global"
        pid = Memory().start_daemon().pid
        wait_until_an_unused_daemon_has_left()
        assert is_alive(pid)
    eventually(lambda: not is_alive(pid))
