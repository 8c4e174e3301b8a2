"""What the model receives in the real Claude Code, over the course of several sessions."""

import pytest
from support import git, holders_of, write
from support.pasted import ERROR, NOTE_ABOUT_ERROR, NOTES_ABOUT_BOILERPLATE, ci_log
from support.real_claude import ClaudeCode, tool

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.store.local import hook_state

both_ways = pytest.mark.parametrize("install", [ClaudeCode.set_up, ClaudeCode.install_plugin])

ALLOWED = ["--allowedTools", "Bash", "Edit", "Write", "Read"]
FRIDAY = "Never release on a Friday."
BACKUPS = "Backups are kept for 35 days."
UV = "We use uv here, never pip."
CHECK = """\
import json
rates = json.load(open("rates.json"))
print("Checked", 100 * rates["reduced_vat"])
"""


@pytest.fixture(autouse=True)
def shop_and_no_failed_hook(live, claude, monkeypatch):
    """The project is a repository with a script that fails."""
    write(claude.project / "check.py", CHECK)
    write(claude.project / "rates.json", '{"vat": 0.19}\n')
    write(claude.project / "api/orders.py", "ORDERS = []\n")
    git(claude.project, "init", "--initial-branch=main")
    git(claude.project, "add", ".")
    git(claude.project, "commit", "--message", "Begin")
    claude.enter(monkeypatch)
    failures = hook_state.recent_failures(Home.find())
    yield
    new_failures = hook_state.recent_failures(Home.find())[len(failures) :]
    # Claude Code ends a plugin's SessionEnd after 1.5 seconds, however slow the machine is.
    assert [line for line in new_failures if "SessionEnd: OutOfTime" not in line] == []


def ready(memory):
    memory.index()
    # This loads the reranker, for which a prompt would not wait.
    memory.search("anything", deep=True)
    assert memory.status().daemon.reranker == "ready"


def mend_the_check(claude):
    rates = str(claude.project / "rates.json")
    return claude.say(
        "The price check is broken. Please get it to pass.",
        ["Let me run the check.", tool("Bash", command="python3 check.py")],
        tool("Read", file_path=rates),
        tool("Edit", file_path=rates, old_string="0.19", new_string='0.19, "reduced_vat": 0.07'),
        tool("Bash", command="python3 check.py"),
        "The check failed because rates.json had no reduced rate. I added it, and the check passes.",
        flags=ALLOWED,
    )


def arrivals_in(session):
    """For each request of the session, the blocks that are new in it."""
    known = []
    arrivals = []
    for request in session.requests:
        arrivals.append("\n".join(request.recalled[len(known) :]))
        known = request.recalled
    return arrivals


@pytest.mark.parametrize(
    "install", [ClaudeCode.install_plugin, pytest.param(ClaudeCode.set_up, marks=pytest.mark.thorough)]
)
def test_an_error_that_one_session_has_mended_brings_its_fix_to_the_next(live, claude, install):
    install(claude)
    first = mend_the_check(claude)
    assert "Checked 7" in str(first.requests[-1].tool_results[-1]["content"])
    # The error comes back in another file, and on another line.
    git(claude.project, "checkout", "rates.json")
    write(claude.project / "tools/report.py", f"\n\n{CHECK}")

    failing = tool("Bash", command="python3 tools/report.py")
    second = claude.say("Go ahead.", failing, failing, tool("Bash", command="ls nowhere"), "Done.", flags=ALLOWED)

    at_start, with_failure, with_repeat, with_other_failure = arrivals_in(second)
    assert "Where the last session left off" in at_start
    assert "had no reduced rate" in at_start
    assert "Let me run" not in at_start
    assert "KeyError: 'reduced_vat'" in str(second.requests[1].tool_results[0]["content"])
    assert first.id[:8] in with_failure
    assert "rates.json" in with_failure
    assert (with_repeat, with_other_failure) == ("", "")
    fix, briefing, _ = live.status(arrivals=True).arrivals
    assert (fix.why, briefing.why) == ("fix", "briefing")
    assert fix.items[0].title.startswith("The check failed because")
    assert holders_of("Checked 7", Home.find().path / live.status().workspace) == []


@pytest.mark.thorough
@both_ways
def test_a_session_has_one_briefing_and_gets_back_what_a_compaction_has_removed(live, claude, install):
    live.add(FRIDAY, relevance="critical")
    live.add(BACKUPS)
    install(claude)
    ready(live)
    question = "How long do we keep backups?"

    def counts(session):
        return [session.received.count(text) for text in (FRIDAY, BACKUPS)]

    first = claude.say(question, "I will look.")
    resume = ["--resume", first.id]
    assert counts(first) == [1, 1]
    assert counts(claude.say(question, "I will look.", flags=resume)) == [1, 1]
    assert counts(claude.say("Go ahead.", flags=[*resume, "--fork-session"])) == [1, 1]

    claude.say("/compact", "<summary>The user has asked a question.</summary>", flags=resume)
    assert counts(claude.say("Go ahead.", flags=resume)) == [1, 0]
    ready(live)
    assert counts(claude.say(question, flags=resume)) == [1, 1]
    # Claude Code has a subagent write the summary, which is no report.
    assert "subagent" not in {message.speaker for message in live.messages(first.id).messages}

    cleared = claude.say("/clear", flags=resume)
    assert counts(claude.say("Go ahead.", flags=["--resume", cleared.id])) == [1, 0]


@pytest.mark.thorough
def test_what_a_session_has_said_itself_comes_back_once_it_is_compacted(live, claude):
    claude.set_up()
    decision = "We decided to use RabbitMQ for the invoice jobs, because it retries failed deliveries."
    question = "Which message queue handles the invoice jobs?"
    first = claude.say("Which queue should we use for invoice jobs?", decision)
    resume = ["--resume", first.id]
    ready(live)
    assert claude.say(question, "See above.", flags=resume).requests[-1].recalled == []
    claude.say("/compact", "<summary>The user has asked a question.</summary>", flags=resume)
    ready(live)
    assert "RabbitMQ" in "".join(claude.say(question, flags=resume).requests[-1].recalled)


@pytest.mark.thorough
@both_ways
@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagent_gets_the_rules_and_its_report_is_kept(live, claude, install, in_background):
    live.add(FRIDAY, relevance="critical")
    live.add(UV, type="convention")
    live.keep_in_mind("The migration is half done.")
    install(claude)
    task = "Find out where orders are stored."
    report = "Orders live in a plain list in api/orders.py, so a restart loses them."
    subagents_requests = []

    def answer(request):
        if "Have the storage looked at" in request.text:
            return "That is all."
        subagents_requests.append(request)
        return report if request.tool_results else tool("Read", file_path=str(claude.project / "api/orders.py"))

    claude.model.usual = answer
    start = tool("Agent", description="Look", prompt=task, run_in_background=in_background)
    session = claude.say("Have the storage looked at.", start, flags=ALLOWED)

    (briefing,) = subagents_requests[0].recalled
    assert FRIDAY in briefing
    assert UV in briefing
    assert "half done" not in briefing
    messages = live.messages(session.id).messages
    assert [message.text for message in messages if message.speaker == "subagent"] == [report]
    assert [message.text for message in messages if message.speaker == "user"] == ["Have the storage looked at."]
    assert live.get(session.id).files == ["api/orders.py"]
    assert live.status().budget.used_by_subagents > 0


@pytest.mark.thorough
@both_ways
def test_a_rejected_call_is_neither_a_change_nor_an_error(live, claude, install):
    install(claude)
    first = claude.say(
        "Clean up the project's generated files.",
        tool("Bash", command="rm -r api"),
        tool("Write", file_path=str(claude.project / "notes.txt"), content="Unwanted"),
        "I was not allowed to remove anything, so the generated files are all still there.",
    )
    assert len(first.result["permission_denials"]) == 2
    card = live.get(first.id)
    assert (card.changed, card.fixes, card.open) == ([], [], [])

    second = claude.say("Go ahead.", tool("Bash", command="rm -r api"), "Done.")
    at_start, with_rejection = arrivals_in(second)
    assert "not allowed to remove anything" in at_start
    assert "notes.txt" not in at_start
    assert with_rejection == ""


@pytest.mark.thorough
@both_ways
def test_a_file_that_is_read_brings_its_notes_and_its_last_change_once_also_after_a_cd(live, claude, install):
    note = Memory(folder=claude.project).add("api/orders.py must stay importable without a database.")
    install(claude)
    first = mend_the_check(claude)
    claude.say("Why is the sky blue over the warehouse?", "Air scatters short waves more strongly than long ones.")

    def read(path):
        return tool("Read", file_path=str(claude.project / path))

    script = [tool("Bash", command="cd api"), read("api/orders.py"), read("rates.json"), read("api/orders.py")]
    session = claude.say("Go ahead.", *script, tool("Bash", command="cat ../check.py"), "Done.", flags=ALLOWED)

    _, with_cd, with_orders, with_rates, with_repeat, with_check = arrivals_in(session)
    assert note.id in with_orders
    assert first.id[:8] in with_rates
    assert "had no reduced rate" in with_rates
    assert (with_cd, with_repeat, with_check) == ("", "", "")
    assert set(live.get(session.id).files) == {"api/orders.py", "rates.json", "check.py"}


@pytest.mark.thorough
@both_ways
def test_a_session_stays_in_its_workspace_after_a_cd_into_another_repository(claude, install, place, monkeypatch):
    monkeypatch.delenv("CM_WORKSPACE")
    shop = Memory(folder=claude.project)
    shop.add(UV, type="convention")
    other = write(place.folder / "library/main.py", "").parent
    git(other, "init")
    Memory(folder=other).add("Never use pip with sudo.", type="convention")
    install(claude)

    script = [tool("Bash", command=f"cd {other}"), tool("Bash", command="pip install --help"), "It has a help text."]
    session = claude.say("Go ahead.", *script, flags=[*ALLOWED, "--add-dir", str(other)])

    assert UV in arrivals_in(session)[2]
    assert "sudo" not in "".join(session.requests[-1].recalled)
    assert shop.messages(session.id).messages[-1].text == "It has a help text."
    assert Memory(folder=other).conversations().conversations == []


@pytest.mark.thorough
@both_ways
def test_a_session_that_was_killed_in_the_middle_of_a_turn_is_handed_over(claude, install):
    install(claude)
    orders = str(claude.project / "api/orders.py")
    claude.killed_during(
        "Store the orders in SQLite instead of a list.",
        tool("Read", file_path=orders),
        tool("Edit", file_path=orders, old_string="[]", new_string="connect()"),
        tool("Bash", command="python3 api/orders.py"),
        flags=ALLOWED,
    )

    (briefing,) = claude.say("Go ahead.").requests[-1].recalled
    assert "Store the orders in SQLite" in briefing
    assert 'changed: "api/orders.py"' in briefing
    assert "Still fails: python3 api/orders.py" in briefing


@pytest.mark.thorough
@both_ways
def test_a_long_pasted_log_brings_the_note_about_its_error(live, claude, install):
    for text in NOTES_ABOUT_BOILERPLATE:
        live.add(text)
    note = live.add(NOTE_ABOUT_ERROR)
    install(claude)
    ready(live)

    (recalled,) = claude.say(f"Why does this fail?\n\n{ci_log(ERROR, 1500)}").requests[-1].recalled
    assert recalled.count("\n- [") == 1
    assert note.id in recalled


@pytest.mark.thorough
def test_a_failure_behind_a_pipe_brings_the_fix_too(live, claude):
    claude.set_up()
    mend_the_check(claude)
    git(claude.project, "checkout", "rates.json")
    session = claude.say("Go on.", tool("Bash", command="python3 check.py 2>&1 | tail -5"), "Seen.", flags=ALLOWED)
    assert 'mended by changing: "rates.json"' in arrivals_in(session)[-1]
