"""All that the hooks inject has one budget, which `cm status` reports. `cm doctor` says whether they are called."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import cm, holders_of, run, write
from support.transcripts import Transcript

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.ops.caller import Caller
from cm_core.ops.health import doctor_checks
from cm_core.store.local.work.budget import (
    BRIEFING,
    DEFAULT_TOKENS,
    FILE,
    FIX,
    GUARD,
    PROMPT,
    RULE,
    Budget,
    rough_tokens,
)
from cm_core.text import quoting


def fill(budget, why, tokens=100):
    """Spends until it is refused, and returns how much has arrived."""
    total = 0
    while budget.spend("Event", why, [f"{why}-{total}"], tokens):
        total += tokens
    return total


def test_what_matters_less_leaves_room_for_what_matters_more(tmp_path):
    budget = Budget(str(tmp_path), "session")
    assert budget.limit == Settings().hooks_session_tokens == DEFAULT_TOKENS
    assert [fill(budget, why) for why in (FILE, PROMPT, FIX, RULE)] == [3000, 5500, 1500, 0]
    assert budget.spend("Event", GUARD, ["con-1"], 100)
    assert budget.spend("Event", GUARD, ["con-1"], 100)
    assert budget.has_had("file-0")

    subagent = Budget(str(tmp_path), "session", "subagent")
    assert not subagent.has_had("file-0")
    assert fill(subagent, RULE) == 3000
    budget.start_over()
    assert not budget.has_had("file-0")
    assert fill(budget, RULE) == DEFAULT_TOKENS
    assert Budget(str(tmp_path), "session", "subagent").tokens_left(RULE) == 0


def test_hooks_that_run_at_once_send_nothing_twice_and_keep_the_limit(tmp_path):
    generator = random.Random(16)
    offers = [(generator.choice([FILE, PROMPT, FIX]), f"id\t{generator.randrange(60)}") for _ in range(200)]

    def offer(why_and_id):
        why, note_id = why_and_id
        return note_id if Budget(str(tmp_path), "session").spend("Event", why, [note_id], 250) else None

    with ThreadPoolExecutor(8) as pool:
        sent = [note_id for note_id in pool.map(offer, offers) if note_id]
    assert len(sent) == len(set(sent)) == DEFAULT_TOKENS // 250


def test_a_damaged_or_unwritable_log_stops_nothing(tmp_path):
    Budget(str(tmp_path), "session").spend("Event", BRIEFING, ["les-1"], 100)
    (log,) = (tmp_path / "hooks").iterdir()
    log.write_bytes(b"\xff\narrived\tx\ncompacted\t\tsoon\n" + log.read_bytes() + b"arrived\t\t1\tEvent\tfix\t99")
    budget = Budget(str(tmp_path), "session")
    assert budget.has_had("les-1")
    assert budget.tokens_left(FIX) == DEFAULT_TOKENS - 100
    assert Budget(str(log), "session").spend("Event", FIX, ["les-2"], 100)


def test_every_hook_keeps_the_setting_and_the_status_says_what_has_arrived(shop, new_session, place, no_daemon):
    tools = ["pip", "npm", "yarn", "conda", "poetry", "docker"]
    rules = [shop.add(f"Never use {tool} in this project.", type="convention") for tool in tools]
    guarded = shop.add("Never use touch.", type="convention")
    shop.guard(guarded.id, commands=["touch"])
    assert shop.status().budget.session is None
    write(place.home / "config.toml", "[hooks]\nsession_tokens = 600\n")

    session = new_session()
    texts = [session.start(), session.prompt("Install httpx with pip.")]
    texts += [session.before_command(f"{tool} install httpx") for tool in tools]
    assert all(texts[:3])
    assert texts[-1] == ""
    budget = shop.status().budget
    assert (budget.tokens, budget.session) == (600, session.id)
    # The hooks at a tool call have a quicker estimate, which can be a token below the other.
    assert sum(min(quoting.tokens(text), rough_tokens(text)) for text in texts) <= budget.used <= 600
    assert budget.held_back > 0
    assert "Never use touch" in session.refusal_of("touch file")

    latest, *_, with_prompt, briefing = cm("status", "--arrivals", cwd=session.cwd)["arrivals"]
    assert (latest["event"], latest["why"]) == ("PreToolUse", "guard")
    assert (briefing["event"], briefing["tokens"]) == ("SessionStart", quoting.tokens(texts[0]))
    assert with_prompt["items"][0] == {"id": rules[0].id, "title": rules[0].title}
    shown = run("status", "--arrivals", cwd=session.cwd).stdout
    assert "The hooks' budget is 600 tokens a session. The latest has used" in shown
    assert f"{rules[0].id} {rules[0].title}" in shown
    assert "held back by the budget" in shown
    assert holders_of("Never use", place.state / "hooks") == []
    shop.update(rules[0].id, private=True)
    assert rules[0].id not in repr(Memory(folder=session.cwd, agent=True).status(arrivals=True))
    assert Memory("another").status(arrivals=True).arrivals == []

    session.start("compact")
    assert "docker" in session.before_command("docker install httpx")
    write(place.home / "config.toml", "[hooks]\nsession_tokens = 0\n")
    silent = new_session()
    assert shop._briefing(silent.id, is_new=True)[0] == ""
    assert silent.before_command("pip install httpx") == ""
    assert silent.refusal_of("touch file")


def hook_calls():
    caller = Caller.of_task(Home.find(), "shop", "test")
    (part,) = [part for part in doctor_checks.PARTS if part.name == "Hook calls"]
    return [(finding.state, finding.detail) for finding in part.check(caller)]


@pytest.mark.usefixtures("no_daemon")
def test_the_doctor_warns_only_if_claude_code_has_run_without_calling_the_hooks(new_session, project):
    def claude_runs(session_id=None, seconds_from_now=0):
        file = Transcript(Path.home() / ".claude/projects/shop", project, id=session_id).user("Hello").file
        os.utime(file, (time.time() + seconds_from_now,) * 2)

    claude_runs(seconds_from_now=-100)
    assert hook_calls() == []
    Memory().setup("claude-code")
    assert hook_calls() == [("optional", "The hooks have not been called yet.")]
    claude_runs(seconds_from_now=1)
    ((state, detail),) = hook_calls()
    assert state == "warning"
    assert detail.endswith("that session never called our hooks.")

    session = new_session()
    session.start()
    # A long turn calls only the hooks at a tool call.
    claude_runs(session.id, seconds_from_now=3600)
    ((state, detail),) = hook_calls()
    assert state == "ok"
    assert detail.endswith("for SessionStart.")
    claude_runs(seconds_from_now=7200)
    assert hook_calls()[0][0] == "warning"

    file = Path.home() / ".claude/settings.json"
    write(file, json.dumps(json.loads(file.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in hook_calls()[0][1]
