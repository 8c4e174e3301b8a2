"""How rules and proposals reach an agent: in the briefing, with a prompt, and before a tool call."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest
from support import COMMAND, eventually, folder_of, holders_of, run, write
from support.background import as_rivals
from support.claude_code import Conversation
from support.machines import sync_all

from cm_core import Memory
from cm_core.config import quick_paths
from cm_core.config.home import Home, short_hash
from cm_core.ops.agent.prompt_rules import SUGGESTION
from cm_core.store.local import hook_state, prepared_rules
from cm_core.text import quoting

UV = "We use uv here, never pip."
PIP = "From now on we use pip again, never uv."


def add_rule(memory, text=UV, **options):
    return memory.add(text, type="convention", **options)


def say(memory, text, conversation="earlier", at="2026-01-05"):
    return memory.log(text, conversation=conversation, at=at)


def prepare(conversation, memory):
    """Runs the hook until it has saved the rules, so that the next call is answered from that file."""

    def is_prepared():
        conversation.before_command("ls")
        return prepared_rules.load(str(Home.find().state), memory.workspace)

    eventually(is_prepared)


# Before a tool call


def test_a_rule_arrives_once_with_a_call_that_it_concerns_and_again_after_a_compaction(shop, new_session, no_daemon):
    rule = add_rule(shop)
    add_rule(Memory("global"), "Never edit files in migrations/.")
    session = new_session()
    assert session.before_command("cat pipeline.py && uv add httpx") == ""
    assert session.before_edit("main.py") == ""
    reminder = session.before_command("cd api && pip3 install httpx")
    assert re.findall(r"(?m)^- \[(\S+),", reminder) == [rule.id]
    assert UV in reminder
    assert session.before_command("pip install rich") == ""
    assert UV in session.before_command("pip install rich", agent_id="a subagent")
    assert "migrations/" in session.before_edit("app/migrations/0001.py")
    session.start("compact")
    assert UV in session.before_command("pip install rich")
    assert hook_state.recent_failures(Home.find()) == []


@pytest.mark.parametrize("is_known_session", [True, False])
def test_the_hook_imports_nothing_slow_once_the_rules_are_prepared(shop, new_session, project, is_known_session):
    add_rule(shop)
    session = new_session()
    prepare(session, shop)
    event = {"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": "Bash"}
    event |= {"session_id": session.id if is_known_session else "new", "tool_input": {"command": "pip install x"}}
    code = "import sys; sys.argv = ['cm', 'hook']; from cm_core.adapters.cli import main; main()"
    command = [sys.executable, "-P", "-X", "importtime", "-c", code]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    assert UV in done.stdout
    ours = done.stderr.partition("| site\n")[2]
    imported = {line.rpartition("|")[2].strip() for line in ours.splitlines()}
    assert "cm_core.ops.rules.tool_calls" in imported
    assert imported.isdisjoint({"re", "json", "enum", "typing", "pathlib", "hashlib", "sqlite3", "collections"})


def test_the_quick_paths_are_those_of_the_home(monkeypatch):
    assert quick_paths.state_folder() == str(Home.find().state)
    assert quick_paths.short_hash("Grüße") == short_hash("Grüße")
    monkeypatch.delenv("CM_STATE")
    assert quick_paths.state_folder() == str(Home.find().state)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    assert quick_paths.state_folder() == str(Home.find().state)


def edit_by_hand(note, old, new):
    file = Path(note.path)
    write(file, file.read_text().replace(old, new))


ENDINGS = {
    "made private": lambda memory, rule, source: memory.update(rule.id, private=True),
    "made private by hand": lambda memory, rule, source: edit_by_hand(rule, "type:", "private: true\ntype:"),
    "put in private tags": lambda memory, rule, source: edit_by_hand(rule, UV, f"<private>{UV}</private>"),
    "private through its source": lambda memory, rule, source: edit_by_hand(source, "type:", "private: true\ntype:"),
    "edited by hand": lambda memory, rule, source: edit_by_hand(rule, UV, "Be kind."),
    "superseded": lambda memory, rule, source: memory.add("Anything goes.", supersedes=rule.id),
    "deleted": lambda memory, rule, source: memory.delete(rule.id),
    "deleted by hand": lambda memory, rule, source: Path(rule.path).unlink(),
    "ignored": lambda memory, rule, source: write(Path(rule.path).parents[1] / ".cmignore", "nodes/\n"),
    "forgotten": lambda memory, rule, source: memory.forget(rule.id, yes=True),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_rule_stops_at_once_and_leaves_no_text_behind(shop, new_session, no_daemon, place, ending):
    source = shop.add("Minutes of the meeting on tools.")
    rule = add_rule(shop, title="Tools")
    edit_by_hand(rule, "type:", f"source_ids: [{source.id}]\ntype:")
    session = new_session()
    prepare(session, shop)
    assert holders_of("never pip", place.state / "rules")
    ENDINGS[ending](shop, rule, source)
    if ending in ("made private", "forgotten"):
        assert holders_of("never pip", place.state / "rules") == []
    assert session.before_command("pip install httpx") == ""
    assert holders_of("never pip", place.state / "rules", place.state / "hooks") == []


def test_a_new_rule_arrives_at_once_however_it_was_written(shop, new_session):
    session = new_session()
    prepare(session, shop)
    add_rule(shop)
    assert UV in session.before_command("pip install httpx")
    folder = folder_of(shop) / "team/rules"
    folder.mkdir(parents=True)
    prepare(session, shop)
    write(folder / "git.md", "---\ntype: convention\n---\nKein Force-Push.")
    assert "Kein Force-Push." in session.before_command("git push -f")
    prepare(session, shop)
    write(folder / "git.md", "---\ntype: convention\n---\nKein Force-Push, kein git stash.")
    assert "kein git stash" in session.before_command("git stash")


def test_a_sync_brings_and_ends_a_rule(machines, new_session, monkeypatch):
    here, there = machines
    for name, value in (here.variables | {"CM_WORKSPACE": "project"}).items():
        monkeypatch.setenv(name, value)
    prepare(new_session(), here.memory)
    rule = add_rule(there.memory)
    sync_all(there, here)
    assert UV in new_session().before_command("pip install httpx")
    prepare(new_session(), here.memory)
    there.memory.forget(rule.id, yes=True)
    there.sync(yes=True)
    here.sync()
    assert holders_of("never pip", here.root / "state") == []
    assert new_session().before_command("pip install httpx") == ""


@pytest.mark.skipif(not shutil.which("faketime"), reason="It needs faketime")
def test_a_rule_ends_with_its_last_day(shop, new_session, project):
    add_rule(shop, valid_until=(date.today() + timedelta(days=1)).isoformat())
    session = new_session()
    prepare(session, shop)
    event = {"hook_event_name": "PreToolUse", "session_id": session.id, "cwd": str(project), "tool_name": "Bash"}
    event["tool_input"] = {"command": "pip install httpx"}
    later = ["faketime", "-f", "+3d", *COMMAND, "hook"]
    done = subprocess.run(later, input=json.dumps(event), capture_output=True, text=True, check=True)
    assert done.stdout == ""
    assert UV in session.before_command("pip install httpx")


def test_a_long_note_arrives_with_the_passage_that_the_call_concerns(shop, new_session):
    add_rule(shop, "- Write short functions, and give them plain names.\n" * 20 + "- Never force push.", title="Style")
    assert '"- Never force push."' in new_session().before_command("git push --force")


@pytest.mark.thorough
def test_a_damaged_file_and_odd_events_do_no_harm(shop, new_session, place):
    add_rule(shop)
    session = new_session()
    prepare(session, shop)
    for arguments in (None, [], {"command": 5}, {"command": "echo 'open \ud800 $(("}, {"file_path": "\0"}):
        for tool in ("Bash", "Edit", "Read"):
            assert session.hook("PreToolUse", tool_name=tool, tool_input=arguments) == ""
    write(Path(prepared_rules.file_of(str(place.state), shop.workspace)), b"\xdb\x00rubbish")
    assert UV in session.before_command("pip install httpx")
    assert hook_state.recent_failures(Home.find()) == []


def test_hooks_can_be_switched_off_by_a_variable(shop, project, place):
    add_rule(shop)
    event = {"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(project)}
    done = run("hook", stdin=json.dumps(event), env={"CM_HOOKS": "off"})
    assert (done.returncode, done.stdout) == (0, "")
    assert not (place.state / "hooks").exists()


# In the briefing and with a prompt


def test_the_briefing_has_the_rules_and_three_proposals_within_its_budget(shop, new_session, no_daemon):
    folder = folder_of(shop)
    for number in range(120):
        write(folder / f"{number}.md", f"---\ntype: convention\n---\nService {number} keeps its own queue.")
    add_rule(Memory("global"), "Answer in German.", relevance="critical")
    add_rule(shop, "Ask Mallory first.", private=True)
    stated = [UV, "Never force push.", "Always write tests first.", "Never use emojis in commit messages."]
    for text in stated:
        say(shop, text)
    briefing = new_session().start()
    assert 1200 < quoting.tokens(briefing) <= 1500
    assert "Answer in German." in briefing
    assert briefing.count("keeps its own queue") > 10
    assert "Mallory" not in briefing
    assert len(re.findall(r'(?m)^- \[earlier#\S+, 2026-01-05\] unconfirmed rule, user said: "', briefing)) == 3
    assert "keeps its own queue" in shop.context().text
    assert "unconfirmed" not in shop.context().text


def test_a_rule_arrives_with_a_prompt_although_the_daemon_is_down(shop, new_session, no_daemon):
    add_rule(shop)
    session = new_session()
    assert UV in session.start()
    assert session.prompt("Why is the total off by one cent?") == ""
    assert UV in session.prompt("Add httpx as a dependency.")
    assert session.prompt("Install rich too.") == ""
    assert shop.status().hook_misses == 3


def test_rules_and_hits_share_the_prompts_budget_and_nothing_comes_twice(live, place, project):
    add_rule(live, "Invoices are archived as PDF files, never as images.")
    for number in range(4):
        live.add(f"Invoices of region {number} are archived as PDF files in cold storage. " + "More on that. " * 200)
    say(live, UV)
    session = Conversation(place.folder, project)
    session.hook("SessionStart", source="startup", session_id="another")
    live.index()
    eventually(lambda: live.status().daemon.reranker == "ready")
    injected = session.prompt("Where are invoices archived as PDF files?")
    assert injected.count("never as images") == 1
    assert injected.count("\n- [") == 3
    assert quoting.tokens(injected) <= 600
    injected = session.prompt("Do we use pip or uv here?")
    assert injected.count(UV) == 1
    assert "unconfirmed rule" in injected
    assert UV not in session.prompt("Should I use uv, or is pip what we use?")


def test_a_prompt_that_lays_down_a_rule_brings_a_suggestion_that_is_not_captured(shop, new_session, no_daemon):
    session = new_session()
    assert session.prompt("Fix the typo in the README.") == ""
    assert session.prompt(f"Fix the typo. <private>{UV}</private>") == ""
    assert SUGGESTION in session.prompt(UV)
    session.answer("Understood.")
    assert SUGGESTION not in " ".join(message.text for message in shop.messages().messages)
    add_rule(shop)
    assert SUGGESTION not in new_session().prompt(UV)


def test_saving_is_not_suggested_for_a_saved_rule_in_other_words(shop, new_session, no_daemon):
    add_rule(shop)
    assert SUGGESTION not in new_session().prompt("Never use pip in this repo.")
    assert SUGGESTION not in new_session().prompt("Wir nutzen hier uv, kein pip.")
    assert SUGGESTION in new_session().prompt(PIP)
    assert SUGGESTION in new_session().prompt("Always pass --frozen to uv sync.")


def test_of_a_long_message_that_may_replace_a_rule_that_passage_is_quoted(memory, new_session, no_daemon, monkeypatch):
    monkeypatch.setenv("CM_WORKSPACE", "project")
    rule = add_rule(memory, "Deploys go through Capistrano.", source_date="2024")
    chatter = "The weather was fine and the lunch was long. " * 40
    message = memory.log(f"{chatter}Deploys went over to Kamal. {chatter}", conversation="standup", speaker="Ada")
    as_rivals(rule.id, message.id)
    assert "Kamal" in new_session().start()


def test_the_briefing_mentions_the_inbox_once_a_day(shop, new_session, no_daemon, place):
    shop.init()
    assert "cm review" not in new_session().start()
    say(shop, UV)
    assert new_session().start().count("cm review") == 1
    assert "cm review" not in new_session().start()
    (day_file,) = place.state.glob("hooks/*.inbox")
    write(day_file, f"{date.today() - timedelta(days=1)}\n")
    assert "cm review" in new_session().start()


# Proposals

WAYS = {
    "briefing": lambda session: session.start(),
    "prompt": lambda session: session.prompt("Install httpx."),
    "call": lambda session: session.before_command("pip install httpx"),
}


@pytest.mark.parametrize("first", WAYS)
def test_a_proposal_arrives_once_a_session_over_all_three_ways(shop, new_session, no_daemon, first):
    say(shop, UV)
    session = new_session()
    assert f'2026-01-05] unconfirmed rule, user said: "{UV}"' in WAYS[first](session)
    for way in WAYS.values():
        assert UV not in way(session)
    assert UV not in session.start("compact")


def test_a_proposal_stops_after_five_sessions_unless_it_is_repeated(shop, new_session, place):
    say(shop, UV)
    for _ in range(5):
        assert UV in WAYS["call"](new_session())
    shutil.rmtree(place.state)
    assert WAYS["call"](new_session()) == ""
    say(shop, UV, conversation="later", at="2026-02-01")
    assert "2026-02-01] unconfirmed rule, stated 2 times" in WAYS["call"](new_session())


def test_calls_at_the_same_moment_bring_a_proposal_once(shop, new_session):
    say(shop, UV)
    session = new_session()
    prepare(session, shop)
    with ThreadPoolExecutor(4) as threads:
        reminders = list(threads.map(session.before_command, ["pip install httpx"] * 4))
    assert "".join(reminders).count(UV) == 1


def test_a_proposal_stops_when_it_is_forgotten_or_global_states_it(shop, new_session, place):
    say(shop, UV)
    say(shop, "Never force push.", conversation="other")
    prepare(new_session(), shop)
    add_rule(Memory("global"))
    assert "unconfirmed" not in WAYS["call"](new_session())
    prepare(new_session(), shop)
    shop.forget("other", yes=True)
    assert holders_of("force push", place.state, place.home) == []
    assert new_session().before_command("git push -f") == ""


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("relevance", ["medium", "critical"])
def test_a_reversed_rule_arrives_only_after_its_reversal(shop, new_session, no_daemon, way, relevance):
    add_rule(shop, source_date="2025-06-01", relevance=relevance)
    say(shop, PIP)
    session = new_session()
    for text in (WAYS[way](session), shop.context().text):
        assert text.count(PIP) == 1
        assert text.index(PIP) < text.index(UV)
    for other_way in WAYS.values():
        assert not re.search(f"{UV}|{PIP}", other_way(session))


@pytest.mark.parametrize("way", WAYS)
def test_a_rule_brings_its_rivals_first_until_they_are_private(memory, new_session, no_daemon, monkeypatch, way):
    monkeypatch.setenv("CM_WORKSPACE", "project")
    rule = add_rule(memory, source_date="2025-06-01")
    rival = memory.add("The team has moved to Hatch.", source_date="2025-07-01")
    latest = memory.add("Hatch went out last week, and Rye came in.", source_date="2025-08-01")
    as_rivals(rule.id, rival.id)
    as_rivals(rival.id, latest.id)
    text = WAYS[way](new_session())
    assert text.index("Rye came in") < text.index("moved to Hatch") < text.index(UV)
    prepare(new_session(), memory)
    edit_by_hand(rival, "type:", "private: true\ntype:")
    text = WAYS[way](new_session())
    assert UV in text
    assert "Hatch" not in text


def test_a_reversal_goes_on_with_its_rule_after_five_sessions(shop, new_session):
    add_rule(shop, source_date="2025-06-01")
    say(shop, PIP)
    for _ in range(6):
        reminder = WAYS["call"](new_session())
        assert reminder.index(PIP) < reminder.index(UV)
    assert new_session().before_command("uv add httpx").count(PIP) == 0


def test_a_search_does_not_bring_a_reversed_proposal_alone(live, place, project):
    say(live, "For the Python packages we always use uv, never pip.")
    say(live, PIP, conversation="later", at="2026-02-01")
    session = Conversation(place.folder, project)
    session.hook("SessionStart", source="startup", session_id="another")
    live.index()
    eventually(lambda: live.status().daemon.reranker == "ready")
    injected = session.prompt("What do we always use for the Python packages?")
    assert PIP in injected
    assert "never pip" not in injected.partition(PIP)[0]
