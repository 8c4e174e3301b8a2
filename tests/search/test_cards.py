"""Coding conversations are found as cards, by a search and with a prompt."""

import json

import pytest
from support import run
from support.transcripts import Transcript

from cm_core import BadInput, Conflict, NotFound
from cm_core.model.query import Query
from cm_core.ops.search import file_search, filters
from cm_core.search.work import file_names

CONCLUSION = "The expiry of a session was compared in local time, so it ended early. `is_expired` uses UTC now."


def write_sessions(folder):
    logout = Transcript(folder, start="2026-03-02T09:00:00").user("Users get logged out after about an hour")
    logout.assistant("Let me look at that.").read("auth/session.py")
    logout.assistant("This is probably Redis evicting the keys when its memory is full.").user("No, Redis is idle.")
    logout.assistant("Let me check the tests.").command("pytest", "AssertionError: expired early", exit_status=1)
    logout.edit("auth/session.py").command("pytest", "3 passed").assistant(CONCLUSION)
    logout.user("commit and push").assistant("Committed as 3f2a1bc, and pushed to origin with the two new fixtures.")
    photos = Transcript(folder, start="2026-03-03T09:00:00")
    photos.user("Portrait photos show up sideways. Our staging database listens on port 5544, if you need it.")
    photos.assistant("Let me look at that.").edit("media/thumbnails.py")
    photos.assistant("Resizing dropped the EXIF orientation. `make_thumbnail` applies it before it scales the image.")
    return logout, photos


def imported(memory, folder):
    sessions = write_sessions(folder)
    for session in sessions:
        memory.import_(session.file)
    return sessions


def test_a_task_comes_back_as_its_conclusion(live, tmp_path):
    logout, photos = imported(live, tmp_path)
    assert live.index().messages == live.status().messages
    assert live.status().pending == 0

    for query in ("people are signed out too early", "Redis evicting keys"):
        best = live.search(query)[0]
        assert (best.kind, best.conversation, best.snippet) == ("message", logout.id, CONCLUSION)
        assert best.card.changed == ["auth/session.py"]
        assert live.get(best.id).text == CONCLUSION
    for query in ("Let me look at that", "Redis evicting keys"):
        assert not any("Let me" in hit.snippet or "evicting" in hit.snippet for hit in live.search(query))
    assert "5544" in live.search("Which port does the staging database use?")[0].snippet
    assert not any(hit.conversation == logout.id for hit in live.search("signed out", since="2026-03-03"))

    assert 'changed: "auth/session.py" outcome:' in live.context("signed out too early").text

    arrived = live._recall_for_prompt("next", "Admins are logged out too soon, maybe Redis evicts their sessions", 30)
    assert f"[{logout.id[:8]}#" in arrived
    assert CONCLUSION in arrived
    assert 'changed: "auth/session.py"' in arrived
    assert "probably" not in arrived
    assert photos.id[:8] not in arrived
    assert live._recall_for_prompt("next", "Users still get logged out after an hour", 30) == ""
    assert live._recall_for_prompt(logout.id, "Users still get logged out after an hour", 30) == ""
    for prompt in ("commit and push", "Write a limerick about my cat"):
        assert live._recall_for_prompt("other", prompt, 30) == ""

    arrived = live._recall_for_prompt("asking", "Why are users logged out so early?", 30)
    assert [line[3:11] for line in arrived.splitlines() if line.startswith("- [")] == [logout.id[:8]]

    live.forget(logout.id, yes=True)
    assert not any(hit.conversation == logout.id for hit in live.search("session expiry in auth/session.py"))


def test_cards_are_found_without_the_index(memory, tmp_path):
    logout, _ = imported(memory, tmp_path)
    with memory._calling() as caller:
        query = Query(text="logged out", limit=5, filter=filters.build(caller))
        hits = file_search.search(caller, query, notes_of=[], messages_of=[caller.workspace()])
    assert (hits[0].conversation, hits[0].card.outcome) == (logout.id, CONCLUSION)


def test_get_gives_the_card_and_takes_a_prefix(memory, tmp_path):
    logout, _ = imported(memory, tmp_path)
    card = json.loads(run("get", logout.id[:8], "-w", "project", "--json").stdout)
    assert (card["id"], card["kind"], card["outcome"]) == (logout.id, "conversation", CONCLUSION)
    assert (card["files"], card["branch"]) == (["auth/session.py"], "main")
    assert (card["fixes"][0]["command"], card["fixes"][0]["steps"][0]["path"]) == ("pytest", "auth/session.py")
    assert "Failed: pytest" in run("get", logout.id, "-w", "project").stdout

    conclusion_id = f"{logout.id}#{card['message_id']}"
    short_id = f"{logout.id[:8]}#{card['message_id'][:8]}"
    assert memory.get(short_id).id == memory.get(card["message_id"][:8]).id == conclusion_id
    for source in (short_id, logout.id[:8]):
        insight = memory.insight(f"Sessions ended early, as {source} says.", source_ids=[source])
        assert memory.get(insight.id).source_ids == [conclusion_id]
    guess = next(message for message in memory.messages(logout.id).messages if "probably" in message.text)
    assert memory.get(guess.id).rivals == [conclusion_id]

    for too_short in (logout.id[:7], f"{logout.id}#{card['message_id'][:7]}"):
        with pytest.raises(NotFound):
            memory.get(too_short)
    for prefix in (logout.id[:8], short_id):
        with pytest.raises(NotFound):
            memory.forget(prefix, yes=True)


def test_a_prefix_never_leads_to_the_wrong_conversation(memory):
    for name in ("standup-1", "standup-12", "standup-13"):
        memory.log(f"Notes of {name}", conversation=name, id="1")
    assert memory.get("standup-1").id == "standup-1"
    with pytest.raises(BadInput, match="3 ids begin with"):
        memory.get("standup-")
    memory.forget("standup-13", yes=True)
    memory.forget("standup-1", yes=True)
    with pytest.raises(NotFound):
        memory.get("standup-1")
    with pytest.raises(Conflict):
        memory.log("Again", conversation="standup-1")


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ('File "/home/ada/venv/lib/shop/cart_item.py", line 12, in total', True),
        (r"at total (C:\app\shop\cart_item.py:12)", True),
        ("from shop.cart_item import total", True),
        ("see cart_item.py", True),
        ("the cart item in the shop", False),
        ("vendor/utils.py", False),
    ],
)
def test_a_file_is_named_by_its_path_its_module_or_its_name(text, is_named):
    changed = file_names.of_paths(["src/shop/cart_item.py", "src/shop/utils.py"])
    assert bool(changed & file_names.named_in(text)) == is_named
