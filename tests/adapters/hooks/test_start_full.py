"""A session offers the client's history once, follows its auto memory, and is not told what it has loaded itself."""

import json
import re
import subprocess

import pytest
from support import first_release, run, write
from support.claude_history import remember, repository, said_in, topic
from support.real_claude import tool
from support.transcripts import Transcript

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import history_offer
from cm_core.store.local.work import loaded_notes
from cm_core.store.workspace import Workspace

OFFER = re.compile(r"To bring in this project's (.*) from Claude Code, run: (.*)")


def offer_in(project, session="new"):
    caller = Caller(home=Home.find(), name=None, folder=project, client="hook", is_agent=True, report=lambda step: None)
    offers = history_offer.at_session_start(caller, session, "claude-code")
    return offers[0].facts["what"] if offers else None


def test_the_offer_comes_once_and_its_command_works_as_printed(
    no_daemon, place, project, shop, new_session, monkeypatch
):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(place.folder / "my claude"))
    said_in(project / "src", "Prices are in cents.")
    cache = remember(project, "cache.md", topic("Cache", "It is in Redis."))
    write(project / "claude-code/tips.md", "A folder that has the client's name.")
    first = new_session()
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": first.id, "cwd": str(project)}
    answer = json.loads(run("hook", stdin=json.dumps(event)).stdout)
    offer = OFFER.search(answer["systemMessage"])
    assert offer[1] == "earlier conversations and auto memory"
    assert offer[0] in answer["hookSpecificOutput"]["additionalContext"]
    assert offer_in(project) is None

    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    subprocess.run(offer[2], shell=True, cwd=project, check=True, capture_output=True)
    assert [message.text for message in shop.messages().messages] == ["Prices are in cents."]
    write(cache, topic("Cache", "It is in Valkey."))
    with Workspace.open(Home.find(), shop.capture().workspace).lock():
        assert offer_in(project) is None
    new_session().start()
    assert [shop.get(hit.id).content.strip() for hit in shop.recent()] == ["It is in Valkey."]


def test_nothing_is_offered_that_an_import_would_not_bring(place, project, shop):
    current = said_in(project, "This very session.")
    said_in(repository(place.folder / "shop-other"), "Another project's.")
    said_in(project, "<command-name>/exit</command-name>")
    shop.import_(said_in(project, "We have this one.").file)
    remember(project, "MEMORY.md", "# Memory\n")
    assert offer_in(project, current.id) is None
    remember(project, "cache.md", "It is in Redis.")
    assert offer_in(project) == "auto memory"

    quiet = repository(place.folder / "quiet")
    Memory(folder=quiet).capture(False)
    said_in(quiet, "Off the record.")
    assert offer_in(quiet) is None
    Memory(folder=quiet).capture(True)
    assert offer_in(quiet) is None


def test_the_steps_of_a_conversation_that_the_first_release_kept_are_offered(project):
    earlier = said_in(project, "Fix the cart.").edit("main.py").assistant("Done.")
    assert run("import", earlier.file, cwd=project, env=first_release.installed()).returncode == 0
    assert offer_in(project) == "earlier conversations"


@pytest.mark.thorough
def test_no_hook_repeats_an_instruction_file_to_the_client_that_loads_it(no_daemon, project, shop, new_session):
    write(project / "CLAUDE.md", "Never use pip here. See @docs/git.md")
    write(project / "docs/git.md", "Never use git push --force.")
    write(project / "AGENTS.md", "Never use npm here.")
    session = new_session()
    session.start()
    shop.curate()
    assert session.before_command("pip install httpx && git push --force") == ""
    assert "Never use npm" in session.before_command("npm install")

    state = str(Home.find().state)
    loaded_by_codex = loaded_notes.loaded_ids(state, shop.capture().workspace, "codex")
    assert [shop.get(note_id).title for note_id in loaded_by_codex] == ["shop: AGENTS.md"]

    fresh = new_session()
    told = [fresh.start(), fresh.hook("SubagentStart", agent_id="a1", agent_type="Explore")]
    assert all("Never use npm" in text for text in told)
    told.append(fresh.prompt("Install httpx with pip, and git push --force"))
    assert not re.search("Never use (pip|git)", "".join(told))


def test_a_topic_counts_as_loaded_from_when_it_is_read_or_recalled_until_a_compaction(place, project, shop):
    remember(project, "MEMORY.md", "".join(f"Fact {number}.\n" for number in range(210)))
    files = [remember(project, f"{name}.md", f"About the {name}.") for name in ("read", "recalled", "listed")]
    workspace = shop.import_("claude-code").workspace
    titles = {hit.id: hit.title for hit in shop.recent()}
    transcript = Transcript(place.folder, project).user("Hello")

    def loaded(client="claude-code"):
        ids = loaded_notes.loaded_ids(str(Home.find().state), workspace, client, str(transcript.file))
        return {titles[note_id] for note_id in ids}

    index = {"type": "instructions", "files": [{"path": str(files[0].with_name("MEMORY.md"))}]}
    transcript.line("attachment", "", attachment=index)
    assert (loaded(), loaded("codex")) == ({"Auto memory"}, set())
    transcript.read(str(files[0])).command("ls", str(files[2]))
    transcript.line("attachment", "", attachment={"type": "relevant_memories", "memories": [{"path": str(files[1])}]})
    assert loaded() == {"Auto memory", "read", "recalled"}
    transcript.line("system", "", subtype="compact_boundary")
    assert loaded() == {"Auto memory"}


def test_a_subagent_is_told_of_a_topic_that_only_its_session_has_read(no_daemon, project, shop, new_session):
    write(project / "src/cart.py", "")
    file = remember(project, "rounding.md", "In src/cart.py, prices are rounded last.")
    shop.import_("claude-code")
    session = new_session()
    session.start()
    Transcript.of(session).user("Hello").read(str(file))
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(project / "src/cart.py")}}
    assert session.hook("PreToolUse", **reading) == ""
    assert "rounded last" in session.hook("PreToolUse", agent_id="a1", **reading)


def test_a_topic_is_not_quoted_to_an_agent_that_is_about_to_read_its_file(no_daemon, project, shop, new_session):
    file = remember(project, "ballast.md", "The tank holds 900 litres.")
    shop.import_("claude-code")
    session = new_session()
    session.start()
    # Claude Code may not have written the call to the transcript yet.
    assert session.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(file)}) == ""


def test_the_name_of_a_forgotten_topic_is_not_left_in_the_state_folder(no_daemon, project, shop):
    remember(project, "zeppelin-takeover.md", "We are buying the company.")
    shop.import_("claude-code")

    def files_with_name():
        files = [file for file in Home.find().state.rglob("*") if file.is_file()]
        return [file for file in files if b"zeppelin" in file.read_bytes()]

    assert files_with_name()
    (note,) = shop.recent()
    shop.forget(note.id, yes=True)
    assert files_with_name() == []


@pytest.mark.thorough
def test_in_the_real_client_each_text_arrives_once(live, claude, monkeypatch):
    project = repository(claude.project)
    claude.enter(monkeypatch).say("The zeppelin is moored at pier nine.", "Noted.")
    write(project / "CLAUDE.md", "Never release the zeppelin on a Friday.")
    remember(project, "MEMORY.md", "The zeppelin's hydrogen valve must be checked weekly.")
    ballast = remember(
        project, "ballast.md", topic("Zeppelin ballast", "The zeppelin's ballast tank holds 900 litres.")
    )
    claude.install_plugin()
    assert OFFER.search(claude.say("Hello.").received)[1] == "earlier conversations and auto memory"

    memory = Memory(folder=project)
    assert memory.import_("claude-code").nodes == 2
    memory.curate()
    remember(project, "crew.md", "The zeppelin has a crew of four.")
    memory.index()
    assert "crew of four" in memory.search("How large is the zeppelin's crew?", kind="note").hits[0].snippet
    assert "weekly" in memory.search("hydrogen valve", kind="note").hits[0].snippet
    assert memory.search("pier nine", kind="message").hits

    asked = (
        claude.say("When is the zeppelin's hydrogen valve checked, and may we release on a Friday?").requests[0].text
    )
    assert (asked.count("checked weekly"), asked.count("Never release"), bool(OFFER.search(asked))) == (1, 1, False)
    question = "How many litres does the zeppelin's ballast tank hold?"
    assert claude.say(question).received.count("holds 900") == 1
    reader = claude.say("Hello.", tool("Read", file_path=str(ballast)), "Read.")
    assert claude.say(question, flags=["--resume", reader.id]).received.count("holds 900") == 1


@pytest.mark.thorough
def test_the_first_releases_note_on_conventions_is_not_repeated_either(no_daemon, project, shop, new_session):
    write(project / "CLAUDE.md", "Never use pip here.")
    write(project / ".editorconfig", "indent_size = 4")
    assert run("curate", cwd=project, env=first_release.installed()).returncode == 0
    assert "Never use pip" not in new_session().start()
    shop.curate()
    briefing = new_session().start()
    assert ("indent_size" in briefing, "Never use pip" in briefing) == (True, False)


@pytest.mark.thorough
def test_a_topic_about_a_file_comes_with_that_file_unless_it_has_been_read(no_daemon, project, shop, new_session):
    file = remember(project, "start.md", topic("Start", "Keep `main.py` free of heavy imports."))
    shop.import_("claude-code")
    unaware = new_session()
    unaware.start()
    assert "heavy imports" in unaware.before_edit("main.py")
    aware = new_session()
    aware.start()
    Transcript.of(aware).read(str(file))
    assert aware.before_edit("main.py") == ""
