"""What arrives when a command fails, and when the agent opens a file."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import eventually, folder_of, holders_of, write
from support.background import as_rivals
from support.claude_code import Conversation
from support.code_project import Project
from support.mcp_client import connected
from support.transcripts import Transcript, stored_steps

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.ops.rules.tool_calls import Request
from cm_core.ops.work import tool_hooks
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.budget import Budget

pytestmark = pytest.mark.usefixtures("no_daemon")

CART = "src/cart.py"
ROUNDING = "In src/cart.py, prices are rounded only at the end."


def traceback(module="yaml", file="/home/ada/shop/load.py", line=3):
    return (
        f'Traceback (most recent call last):\n  File "{file}", line {line}, in <module>\n    import {module}\n'
        f"ModuleNotFoundError: No module named '{module}'"
    )


@pytest.fixture
def code(place):
    return Project(place.folder / "shop", CART, "src/tax.py", "src/index.ts", "web/index.ts")


@pytest.fixture
def project(code):
    return code.folder


class Agent:
    """Takes the hook's two ways in this process: from what is prepared, and else through the memory."""

    def __init__(self, folder, session="now", subagent=""):
        self.folder = folder
        self.fields = {"session_id": session, "agent_id": subagent, "cwd": str(folder)}
        self.had_to_prepare = False

    def hook(self, name, tool, arguments, **more):
        event = self.fields | {"hook_event_name": name, "tool_name": tool, "tool_input": arguments} | more
        verdict = tool_hooks.answer_if_prepared(Request(event))
        self.had_to_prepare = verdict is None
        if verdict:
            return verdict.refusal or verdict.reminder
        return "".join(Memory(folder=self.folder, client="hook", agent=True)._check_tool_call(event))

    def opens(self, path, tool="Read"):
        return self.hook("PreToolUse", tool, {"file_path": str(self.folder / path)})

    def runs(self, command):
        return self.hook("PreToolUse", "Bash", {"command": command})

    def fails(self, output, **more):
        return self.hook("PostToolUseFailure", "Bash", {"command": "make"}, error=f"Exit code 1\n{output}", **more)


@pytest.fixture
def agent(project, shop, monkeypatch):
    """Makes an agent, by default of a session that has had nothing yet."""
    # This binds the workspace to the repository, as a first note does.
    shop.add("The shop sells tea.")
    monkeypatch.setenv("CM_WORKSPACE", shop.workspace)
    sessions = (f"session-{number}" for number in range(1000))
    return lambda session=None, subagent="", folder=project: Agent(folder, session or next(sessions), subagent)


def mend(shop, project, remedy="uv add pyyaml", *, start="2026-03-04T09:00", branch="main", file=CART):
    work = Transcript(project.parent, project, start=start, branch=branch).user("Load the prices from a file")
    work.command("python load.py", traceback(), exit_status=1).command("ls").command(remedy).edit(file)
    work.command("python load.py", "12 prices")
    work.assistant("The prices load now. It failed because the package is called pyyaml.")
    shop.import_(work.file)
    return work


def ids_in(text):
    return re.findall(r"(?m)^- \[([^#,]+)", text)


def edit_by_hand(note, old, new):
    file = Path(note.path)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_next_session_is_handed_the_fix_by_hooks_that_import_nothing_slow(place, project):
    first = Conversation(place.folder, project)
    work = Transcript.of(first).user("Load the prices from a file")
    work.command("python load.py", traceback(), exit_status=1).command("uv add pyyaml").edit(CART)
    work.command("python load.py").assistant("It failed because the package is called pyyaml.")
    first.hook("Stop")

    def hook(name, tool, arguments, **more):
        event = {"hook_event_name": name, "session_id": "next", "cwd": str(project), "tool_name": tool}
        program = "import sys; sys.argv = ['cm', 'hook']; from cm_core.adapters.cli import main; main()"
        command = [sys.executable, "-P", "-X", "importtime", "-c", program]
        stdin = json.dumps(event | {"tool_input": arguments} | more)
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.partition("| site\n")[2].splitlines()}
        return done.stdout, imported & {"re", "json", "pathlib", "dataclasses", "sqlite3"}

    assert hook("PreToolUse", "Read", {"file_path": f"{project}/src/tax.py"}) == ("", set())
    assert hook("PostToolUseFailure", "Bash", {}, error=traceback("toml")) == ("", set())
    output, slow_modules = hook("PreToolUse", "Read", {"file_path": f"{project}/{CART}"})
    assert first.id[:8] in output
    assert slow_modules == set()
    output, slow_modules = hook("PostToolUseFailure", "Bash", {}, error=traceback(file="/srv/other.py", line=80))
    assert json.loads(output)["hookSpecificOutput"]["hookEventName"] == "PostToolUseFailure"
    assert "uv add pyyaml" in output
    assert slow_modules <= {"re"}


def test_the_latest_fix_arrives_once_for_each_agent(shop, project, agent):
    mend(shop, project, "pip install pyyaml", start="2026-02-01T09:00")
    work = mend(shop, project)
    main = agent("now")
    assert main.fails(traceback("toml")) == ""
    assert main.fails("") == ""
    assert main.fails(traceback(), is_interrupt=True) == ""
    (line,) = [line for line in main.fails(traceback(file="b.py", line=9)).splitlines() if line.startswith("- ")]
    assert line.startswith(f"- [{work.id[:8]}#")
    assert line.partition(", ")[2] == (
        "2026-03-04] error: \"ModuleNotFoundError: No module named 'yaml'\" "
        'mended by changing: "src/cart.py" and running: "uv add pyyaml" '
        'outcome: "It failed because the package is called pyyaml."'
    )
    assert main.fails(traceback()) == ""
    assert "uv add pyyaml" in agent("now", "a subagent").fails(traceback())


def test_a_session_gets_its_own_fix_only_after_a_compaction_and_never_its_own_task(shop, project, agent):
    session = mend(shop, project).id
    assert agent(session).fails(traceback()) == ""
    assert "uv add pyyaml" in agent(session, "a subagent").fails(traceback())
    Budget(str(Home.find().state), session).start_over()
    assert "uv add pyyaml" in agent(session).fails(traceback())
    assert agent(session).opens(CART) == ""


def test_a_failure_behind_a_pipe_gets_the_fix_and_a_log_that_is_read_does_not(shop, project, agent):
    mend(shop, project)

    def after(command):
        return agent().hook("PostToolUse", "Bash", {"command": command}, tool_response={"stdout": traceback()})

    assert "uv add pyyaml" in after("python load.py 2>&1 | tail -5")
    assert after("cat old.log | tail -5") == ""


def test_a_note_that_quotes_the_error_arrives(shop, agent):
    ours = shop.add("If you see `ModuleNotFoundError: No module named 'yaml'`, run uv sync.")
    everywhere = Memory("global").add("ModuleNotFoundError: No module named 'yaml' means that pyyaml is missing.")
    shop.add("If you see `ModuleNotFoundError: No module named 'toml'`, use Python 3.11.")
    assert ids_in(agent().fails(traceback())) == [ours.id, everywhere.id]


@pytest.mark.parametrize(
    ("note", "error", "other_error"),
    [
        ('If you see "ECONNREFUSED 127.0.0.1:6379", start Redis.', "connect ECONNREFUSED 127.0.0.1:6379", "6380"),
        ("ECONNREFUSED 127.0.0.1:6379 means that Redis is down.", "connect ECONNREFUSED 127.0.0.1:6379", "6380"),
        ('"database is locked" comes from xdist.', "database is locked", "closed"),
        ("If it says `database is locked`, run `pytest -p no:xdist`.", "the database is locked", "closed"),
    ],
)
def test_a_note_that_quotes_the_telling_part_arrives(shop, agent, note, error, other_error):
    added = shop.add(note)
    assert ids_in(agent().fails(f"Error: {error}")) == [added.id]
    assert agent().fails(f"Error: {re.sub(r'[a-z0-9]+$', other_error, error)}") == ""


def remedy_for(error, shop, work, agent):
    """What the next session is told was done."""
    shop.import_(work.assistant("It works now.").file)
    assert len(shop.get(work.id).fixes) <= 1
    return agent().fails(error).partition(" mended by ")[2].partition(" outcome: ")[0].partition("\n")[0]


@pytest.mark.parametrize("prompt", ["Load the prices from a file", "Run it"])
def test_a_fix_has_nothing_of_another_request(shop, project, agent, prompt):
    work = Transcript(project.parent, project).user(prompt)
    work.command("python load.py", traceback(), exit_status=1).assistant("Missing.")
    work.user("Now rename the Basket class to Cart").edit(CART).assistant("Renamed.")
    work.user("Write docs for shipping").write("docs/shipping.md").assistant("Written")
    work.user("ok install that module").command("uv add pyyaml").command("python load.py")
    assert remedy_for(traceback(), shop, work, agent) == 'running: "uv add pyyaml"'
    assert [step.path for step in shop.get(work.id).fixes[0].steps] == [None, None]


def test_a_fix_can_be_made_at_a_prompt_of_its_own(shop, project, agent):
    work = Transcript(project.parent, project).user("Load the prices from a file")
    work.command("python load.py", traceback(), exit_status=1).assistant("A module is missing.")
    work.user("Then fix it").edit(CART).assistant("It reads JSON instead.")
    work.user("Run it again").command("uv sync").command("python load.py")
    assert remedy_for(traceback(), shop, work, agent) == 'changing: "src/cart.py" and running: "uv sync"'


def test_a_fix_has_no_scratch_file_and_no_removed_folder(shop, project, agent):
    work = Transcript(project.parent, project).user("Load the prices from a file")
    work.command("npm test", traceback(), exit_status=1).write("debug.py").command("python debug.py")
    work.write("probe_1.py").command("python /tmp/look.py").command("rm debug.py").edit(CART)
    work.command("rm -rf node_modules generated && npm ci").command("npm test").command("rm probe_*.py")
    assert remedy_for(traceback(), shop, work, agent) == (
        'changing: "src/cart.py" and running: "rm -rf node_modules generated && npm ci"'
    )
    assert "node_modules" not in shop.get(work.id).changed


def test_a_script_that_prints_a_traceback_and_ends_with_0_is_neither_kept_nor_a_pass(shop, project, agent):
    work = Transcript(project.parent, project).user("Load the prices from a file")
    work.command("python load.py", traceback(), exit_status=1).edit(CART)
    work.command("python load.py; echo done", traceback("canary"))
    assert remedy_for(traceback(), shop, work, agent) == ""
    assert "canary" not in repr(stored_steps(shop, work.id))


def test_the_mcp_server_prepares_the_hints_after_a_write(shop, project, agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    shop._prepare_rules_and_hints()

    def prepared_answer():
        event = {"session_id": "now", "cwd": str(project), "hook_event_name": "PreToolUse", "tool_name": "Read"}
        return tool_hooks.answer_if_prepared(Request(event | {"tool_input": {"file_path": str(project / CART)}}))

    assert agent("now").opens(CART) == ""
    with connected() as session:
        note = session.call("memory_store", content=ROUNDING)
        assert ids_in(eventually(prepared_answer).reminder) == [note["id"]]
        session.call("memory_delete", id=note["id"])
        assert agent().opens(CART) == ""


def test_a_file_brings_its_notes_and_last_tasks_once(shop, project, agent):
    note = shop.add(f"{ROUNDING} So is src/tax.py.")
    shop.add("Everything in src/ is formatted with ruff, and each index.ts only exports.")
    works = [mend(shop, project, start=f"2026-03-0{day}T09:00") for day in (1, 2, 3)]
    main = agent()
    assert ids_in(main.opens(CART)) == [note.id, works[2].id[:8], works[1].id[:8]]
    assert main.opens(CART, "Edit") == ""
    assert main.opens("src/tax.py") == ""
    assert not main.had_to_prepare
    assert agent().opens("src/index.ts") == ""
    assert note.id in agent(folder=project / "src").runs("sed -n 1,80p tax.py")
    shop.add("src/cart.py is too long.")
    assert main.opens(CART) == ""


def test_a_rule_and_a_hint_share_a_block_and_a_guard_refuses_no_read(shop, agent):
    rule = shop.add("Never edit src/tax.py by hand.", type="convention")
    note = shop.add("src/tax.py is made by the generator.")
    text = agent().opens("src/tax.py", "Edit")
    assert ids_in(text) == [rule.id, note.id]
    assert text.count("Recalled from") == 1
    main = agent()
    assert rule.id in main.opens("src/tax.py")
    assert main.opens("src/tax.py", "Edit") == ""
    shop.guard(rule.id)
    assert "refused" in agent().opens("src/tax.py", "Edit")
    assert "refused" not in agent().opens("src/tax.py")


def test_a_note_brings_its_rival_along(agent, monkeypatch):
    monkeypatch.setenv("CM_WORKSPACE", "project")
    shop = Memory()
    earlier = shop.add(ROUNDING)
    later = shop.add("Each price is now rounded by itself.")
    as_rivals(earlier.id, later.id)
    assert ids_in(agent().opens(CART)) == [later.id, earlier.id]


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda shop, note, source: edit_by_hand(note, "\ntype:", "\nprivate: true\ntype:"),
        lambda shop, note, source: edit_by_hand(source, "\ntype:", "\nprivate: true\ntype:"),
        lambda shop, note, source: Path(note.path).unlink(),
        lambda shop, note, source: shop.add("Prices are whole cents.", supersedes=note.id),
        lambda shop, note, source: shop.forget(note.id, yes=True),
    ],
)
def test_a_note_that_is_withdrawn_stops_at_once_and_leaves_the_index(shop, agent, withdraw):
    source = shop.add("The auditor has asked about cents.")
    note = shop.add(ROUNDING, source_ids=[source.id])
    assert note.id in agent().opens(CART)
    assert holders_of("only at the end", Home.find().state / "work")
    withdraw(shop, note, source)
    assert agent().opens(CART) == ""
    assert not holders_of("only at the end", Home.find().state / "work")


def test_a_forgotten_conversation_leaves_the_index_at_once(shop, project, agent):
    work = mend(shop, project)
    assert "pyyaml" in agent().fails(traceback())
    shop.forget(work.id, yes=True)
    assert not holders_of("pyyaml", Home.find().state)
    assert agent().fails(traceback()) == ""


def test_a_note_written_by_hand_arrives_and_a_damaged_index_is_made_anew(shop, agent):
    folder = Path(shop.add("src/tax.py is made by the generator.").path).parent
    assert agent().opens(CART) == ""
    write(folder / "rounding.md", ROUNDING)
    assert ROUNDING in agent().opens(CART)
    Path(tool_index.file_of(str(Home.find().state), shop.workspace)).write_text("damaged " * 1000)
    assert ROUNDING in agent().opens(CART)


def test_a_large_index_is_made_over_several_calls(shop, agent, monkeypatch):
    monkeypatch.setattr("cm_core.ops.agent.before_tool._SECONDS_AT_TOOL_CALL", 0)
    folder = Path(shop.add(ROUNDING).path).parent
    for number in range(120):
        write(folder / f"{number}.md", f"Shelf {number} is full.")
    main = agent()
    preparations = []
    for _ in range(3):
        main.opens("src/tax.py")
        preparations.append(main.had_to_prepare)
    assert preparations == [True, True, False]
    assert ROUNDING in main.opens(CART)


def test_a_step_that_is_edited_by_hand_counts_at_once(shop, project, agent):
    mend(shop, project)
    assert "uv add pyyaml" in agent().fails(traceback())
    (file,) = folder_of(shop).glob("dialogue/steps/*/*/*.jsonl")
    file.write_text(file.read_text().replace("uv add pyyaml", "uv sync"))
    assert '"uv sync"' in agent().fails(traceback())


def test_files_that_are_opened_at_once_bring_a_shared_note_once(shop, agent):
    note = shop.add(f"{ROUNDING} So is src/tax.py.")
    agent().opens(CART)
    with ThreadPoolExecutor() as pool:
        texts = pool.map(lambda path: agent("now").opens(path), [CART, "src/tax.py"] * 4)
    assert ids_in("\n".join(texts)) == [note.id]


def test_hints_follow_a_rename_and_say_what_has_left(shop, code, agent):
    note = shop.add(f"{ROUNDING} Compare src/tax.py.")
    rule = shop.add("Never use pip. The reason is in src/tax.py.", type="convention")
    work = mend(shop, code.folder)
    assert "no longer" not in agent().opens(CART)
    code.move(CART, "basket/totals.py")
    code.remove("src/tax.py")
    code.commit()
    text = agent().opens("basket/totals.py")
    assert ids_in(text) == [note.id, work.id[:8]]
    assert "src/tax.py no longer in the repository, src/cart.py is now basket/totals.py" in text
    assert re.search(rf"{rule.id}.*src/tax.py no longer", agent().runs("pip install rich"))


def test_a_branch_is_named_until_it_is_merged(shop, code, agent):
    code.switch("-b", "prices")
    code.change(CART, 0, "import yaml")
    code.commit()
    mend(shop, code.folder, branch="prices")
    code.switch("main")
    assert "from unmerged branch prices" in agent().fails(traceback())
    main = agent()
    assert "from unmerged branch prices" in main.opens(CART)
    assert not main.had_to_prepare
    code.git("merge", "--quiet", "prices")
    text = agent().fails(traceback())
    assert "pyyaml" in text
    assert "unmerged" not in text


def test_a_worktree_is_the_project_and_another_repository_is_not(place, shop, code, agent):
    note = shop.add(ROUNDING)
    worktree = place.folder / "second"
    code.git("worktree", "add", "--quiet", str(worktree))
    other = Project(place.folder / "other", CART)
    assert note.id in agent(folder=worktree / "src").opens("cart.py")
    assert note.id in agent().opens(worktree / CART)
    assert agent().opens(other.folder / CART) == ""
    assert agent(folder=other.folder).opens(CART) == ""
