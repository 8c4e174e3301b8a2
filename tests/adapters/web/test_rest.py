"""The HTTP routes, and who may call them."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import KEY, cm, holders_of
from support.inbox import add_rivals
from support.web_server import TOKEN, served

from cm_core import Memory


@pytest.fixture(scope="module")
def server(running):
    with served("-w", "web", "--allow-host", "memory.test", env=running.variables) as shared_server:
        yield shared_server


def test_a_task_that_is_delivered_late_is_due_until_it_is_ticked_off(server, live):
    path = f"?workspace={live.workspace}"
    saved = server.call(f"capture/submit{path}", {"text": "Call Ada tomorrow", "said_at": "2025-03-03T23:30-08:00"})
    assert [task["due"] for task in server.call(f"tasks{path}&due=true")["tasks"]] == ["2025-03-04"]
    server.call(f"notes/update{path}", {"id": saved["id"], "done": True})
    assert server.call(f"tasks{path}")["tasks"] == []


def test_capture_and_search_answer_as_the_commands_do(server, live):
    path = f"?workspace={live.workspace}"
    saved = server.call(f"capture/submit{path}", {"text": f"Wir nutzen Valkey als Cache. {KEY}"})
    assert saved.keys() >= cm("add", "Something else.").keys()
    assert saved["redacted"]
    assert not holders_of(KEY, Path(saved["path"]).parent)
    live.index()
    results = server.call(f"retrieval/search{path}", {"query": "Which cache?", "limit": 1})
    assert results == cm("search", "Which cache?", "--limit", "1")
    assert results["hits"][0]["id"] == saved["id"]
    # The daemon may have retyped it since.
    assert live.history(saved["id"]).changes[-1].author == "web"


def test_a_key_saves_a_thought_once_however_often_it_is_sent(server, live):
    def send(text="Once.", status=200):
        return server.call(f"capture/submit?workspace={live.workspace}", {"text": text}, status, Idempotency_Key="k 1")

    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(send, ["Once."] * 6))
    assert sum(reply["created"] for reply in replies) == 1
    assert len({reply["id"] for reply in replies}) == 1
    live.update(replies[0]["id"], content="Edited since.")
    assert not send()["created"]
    assert live.status().nodes == 1
    assert "another text" in send("Other.", 409)["error"]["message"]
    live.delete(replies[0]["id"])
    assert not send()["created"]
    assert live.status().nodes == 0


def test_a_thought_with_private_text_is_kept_whole_as_a_private_note(server, live):
    text = "Support a <private> tag, then ship."
    saved = server.call(f"capture/submit?workspace={live.workspace}", {"text": text})
    assert live.get(saved["id"]).content == text
    assert live.get(saved["id"]).private is True


def test_every_route_refuses_no_token_a_foreign_origin_and_a_foreign_host(server):
    described = server.request("GET", "/openapi.json").body["paths"]
    routes = []
    for path, methods in described.items():
        routes += [(method.upper(), path) for method in methods]
    routes += [
        ("POST", "/mcp"),
        ("GET", "/mcp"),
        ("POST", "/api/session"),
        ("GET", "/"),
        ("GET", "/note/x"),
        ("GET", "/nothing"),
    ]
    for method, path in routes:
        for authorization in (None, "Bearer ä", "Bearer"):
            assert server.request(method, path, Authorization=authorization).status == 401, path
    for method, path in [*routes, ("GET", "/static/app.js"), ("GET", "/sw.js"), ("GET", "/openapi.json")]:
        foreign = [{"Host": host} for host in ("evil.test", "localhost.evil.test", "evil.test@localhost", "10.0.0.1")]
        foreign += [{"Origin": origin} for origin in ("http://evil.test", "null", "http://127.0.0.1:1")]
        for headers in foreign:
            assert server.request(method, path, **headers).status == 403, path
    status, headers, _ = server.request("GET", "/", Host="memory.test", Origin="https://memory.test")
    assert status == 200
    assert "default-src 'none'" in headers["content-security-policy"]


@pytest.mark.small_models
def test_the_link_is_exchanged_for_a_cookie_and_other_addresses_need_a_token(place):
    for flags in (["--host", "0.0.0.0"], ["--allow-host", "memory.test"]):
        assert "CM_TOKEN" in cm("serve", *flags, status=2)["error"]["message"]
    with served(token=None) as server:
        status, headers, _ = server.request("GET", f"/?token={server.token}", Authorization=None)
        cookie = headers["set-cookie"]
        assert status == 303
        assert headers["location"] == "/"
        assert "HttpOnly" in cookie
        assert "SameSite=strict" in cookie
        assert server.token not in cookie
        server.call("setting", Authorization=None, Cookie=cookie.partition(";")[0])
        server.call(
            "setting", status=401, Authorization=None, Cookie=cookie.partition(";")[0], Sec_Fetch_Site="same-site"
        )
        assert server.request("GET", "/?token=wrong", Authorization=None).status == 401
        assert "--port" in cm("serve", "--port", server.port, status=1)["error"]["message"]
    assert (place.home / ".serve-token").stat().st_mode & 0o077 == 0


def test_a_bad_request_gets_a_4xx_that_names_the_cause(server):
    for body, why in (
        ("{", "JSON"),
        ("[" * 99_999, "JSON"),
        ({"txt": "a"}, "txt"),
        ({"text": 5}, "text"),
        ({"text": " "}, "no text"),
    ):
        assert why in server.call("capture/submit", body, 400)["error"]["message"]
    assert "25 MB" in server.call("capture/submit", "", 413, Content_Length="25000001")["error"]["message"]
    server.call("capture/submit", (b"x" * 1_000_001 for _ in range(25)), 413)
    assert "transcriber" in server.call("capture/transcribe", b"x", 409, Content_Type="audio/webm")["error"]["message"]
    for name in ("../../config.toml", "..%2F..%2Fconfig.toml%23x", "%00"):
        server.call(f"notes/view?id={name}", status=404)
    server.call("setting?workspace=../x", status=400)
    assert server.request("GET", "/static/../pyproject.toml").status == 404


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_mcp_client_works_over_http_and_sees_no_private_note(server, running, mode):
    Memory("web", home=running.home).add("The deploy day is a secret.", private=True)

    async def session():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=None, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}mcp", http_client=http), mode=mode) as client,
        ):
            saved = await client.call_tool("memory_store", {"content": "We deploy on Tuesdays."})
            results = await client.call_tool("memory_search", {"query": "deploy day"})
            return saved.structured_content["id"], [hit["id"] for hit in results.structured_content["hits"]]

    saved, results = asyncio.run(session())
    assert results == [saved]


@pytest.mark.thorough
def test_schemathesis_finds_no_server_error(running, live, place):
    live.add("Something to find.", supersedes=live.add("Something older.").id)
    live.log("Something said.", conversation="0")
    # Not in other workspaces, of which each would be indexed.
    (place.folder / "schemathesis.toml").write_text(f'[parameters]\n"query.workspace" = "{live.workspace}"\n')
    checks = "not_a_server_error,response_schema_conformance"
    options = ["--checks", checks, "--seed", "1", "--max-examples", os.environ.get("CM_TEST_EXAMPLES", "10")]
    # It cannot make audio.
    options += ["--phases", "fuzzing", "--exclude-operation-id", "transcribe"]
    with served() as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}openapi.json", *options]
        done = subprocess.run(
            [*command, "-H", f"Authorization: Bearer {TOKEN}"], cwd=place.folder, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout


def test_the_inbox_is_listed_answered_and_undone(server, live):
    def call(route, *body_and_status):
        return server.call(f"{route}?workspace={live.workspace}", *body_and_status)

    earlier, later = add_rivals(live)
    (item,) = call("review")["items"]
    assert [item] == cm("review")["items"]
    assert "items" not in call("health/review")
    call("review/accept", {"id": item["id"], "if_revision": "other"}, 409)
    for route in ("review/accept", "review/dismiss"):
        assert call(route, {"id": item["id"]})["id"] == item["id"]
        assert call("review")["items"] == []
        assert [answer["by"] for answer in call("review/answers")["answers"]] == ["person"]
        assert call("review/undo", {})["id"] == item["id"]
    call("notes/update", {"id": later, "supersedes": earlier})
    assert live.get(earlier).status == "superseded"
    call("review/accept", {"id": item["id"]}, 404)


def test_a_note_gets_a_source_and_goes_into_a_space(server, live):
    note = live.add("Deploys run on Tuesdays.")
    server.call(f"notes/update?workspace={live.workspace}", {"id": note.id, "source": "The runbook"})
    assert live.get(note.id).source == "The runbook"
    space = server.call(f"spaces?workspace={live.workspace}", {"name": "Platform", "add": [note.id]})
    viewed = server.call(f"notes/view?workspace={live.workspace}&id={space['id']}")["note"]
    assert [entry["id"] for entry in viewed["present_state"]["changed"]] == [note.id]


def test_the_background_models_actions_are_listed_and_undone(server, live):
    assert server.call(f"background?workspace={live.workspace}") == cm("background")
    server.call(f"background/undo?workspace={live.workspace}", {"id": "rival-unknown"}, 404)
    assert server.call(f"background/undo?workspace={live.workspace}", {"everything": True})["actions"] == []
