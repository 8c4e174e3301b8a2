"""The hooks keep steps and subagents' reports, and leave a long transcript to the background."""

import random
from datetime import UTC, datetime

from support import ROOT, eventually, first_release, folder_of, git, holders_of, run
from support.transcripts import Transcript, stored_steps

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.ops.conversations import transcripts
from cm_core.store.local.work import capture_jobs
from cm_core.store.local.work.capture_jobs import CaptureJob


def commands(memory, work):
    return [step.command for step in stored_steps(memory, work.id)]


def test_a_transcript_gives_the_same_in_whatever_pieces_it_is_captured(place):
    data = (ROOT / "tests/data/claude-code-work/fork.jsonl").read_bytes()
    file = place.folder / "fork.jsonl"
    in_pieces = Memory("pieces")
    for end in [*sorted(random.Random(1).sample(range(len(data)), 40)), len(data)]:
        file.write_bytes(data[:end])
        in_pieces._capture_transcript("fork", file)
    at_once = Memory("once")
    at_once.import_(file)

    assert len(stored_steps(at_once, "fork")) == 10
    assert stored_steps(in_pieces, "fork") == stored_steps(at_once, "fork")
    assert in_pieces.messages().total == at_once.messages().total


def test_a_subagents_report_and_steps_are_kept_once(shop, project, new_session, no_daemon):
    git(project, "commit", "--allow-empty", "-m", "Begin")
    conversation = new_session()
    work = Transcript.of(conversation, branch=git(project, "branch", "--show-current").strip()).user("Why no tax?")
    agent = work.subagent("Look into the tax.").read("main.py")
    report = "The rate has no default."
    stop = {"agent_id": agent.agent_id, "agent_transcript_path": str(agent.file)}

    conversation.hook("SubagentStop", **stop, agent_type="Explore", last_assistant_message=report)
    conversation.hook("SubagentStop", **stop, agent_type="", last_assistant_message="The summary of a compaction.")
    assert [(said.speaker, said.text) for said in shop.messages().messages][1:] == [("subagent", report)]
    work.report(agent, report).edit("main.py").assistant("The rate now defaults to zero.")
    conversation.hook("Stop")

    assert [said.speaker for said in shop.messages().messages] == ["user", "subagent", "assistant"]
    steps = stored_steps(shop, work.id)
    assert [(step.kind, step.subagent) for step in steps] == [("read", agent.agent_id), ("change", None)]
    assert steps[-1].commit == git(project, "rev-parse", "HEAD").strip()
    again = shop.import_(work.file)
    assert (again.messages, again.steps) == (0, 0)


def reports(memory):
    return [said.text for said in memory.messages().messages if said.speaker == "subagent"]


def test_a_report_that_only_the_subagents_transcript_has_is_kept_once(shop, new_session, no_daemon):
    conversation = new_session()
    work = Transcript.of(conversation).user("Why no tax?")
    report = "The rate has no default."
    agent = work.subagent("Look into the tax.").assistant("Let me look.").read("main.py").assistant(report)
    work.subagent("Look into the cart.").read("main.py").assistant("Let me check the cart.")
    work.subagent("Look into the mail.").assistant("The mail has no subject.").read("main.py")
    imported = Memory("imported")
    imported.import_(work.file)
    from_history = Memory("history")
    transcripts.bring_in(from_history._caller, work.file)
    conversation.hook("SubagentStop", agent_id=agent.agent_id, agent_type="Explore")
    assert reports(shop) == reports(imported) == reports(from_history) == [report]

    # This result does not name the subagent.
    work.result(agent.call_id, report)
    conversation.hook("Stop")
    for memory in (shop, imported, Memory("fresh")):
        memory.import_(work.file)
        assert reports(memory) == [report]


def test_nothing_is_kept_of_a_call_that_touches_a_pause(memory, place):
    work = Transcript(place.folder).user("Go").command("before")
    memory._capture_transcript(work.id, work.file)
    into_the_pause = work.call("Bash", command="OFF-RECORD 1")
    memory.capture(on=False)
    work.result(into_the_pause, "").command("OFF-RECORD 2")
    agent = work.subagent("Look").command("OFF-RECORD 3")
    work.report(agent, "OFF-RECORD 4")
    memory._capture_report(work.id, agent.agent_id, "OFF-RECORD 4")
    work.result(work.call("TaskCreate", subject="OFF-RECORD 6"), "Task #1 created successfully")
    out_of_the_pause = work.call("Bash", command="OFF-RECORD 5")
    memory.capture(on=True)
    # A line's time is cut to the millisecond, so one that is written at once may seem to fall into the pause.
    work.time = datetime.now(UTC)
    work.result(out_of_the_pause, "").command("after")
    work.result(work.call("TaskCreate", subject="Test it"), "Task #2 created successfully")
    memory._capture_transcript(work.id, work.file)

    steps = stored_steps(memory, work.id)
    assert [step.command or step.open_items for step in steps] == [
        "before",
        "after",
        ["Test it"],
    ]
    assert holders_of("OFF-RECORD", place.home, place.state) == []


def test_a_session_that_the_first_release_has_captured_gets_its_steps(shop, new_session, no_daemon):
    shop.init()
    conversation = new_session()
    work = Transcript.of(conversation).user("Go").command("before").assistant("It works.")
    fields = f'"session_id": "{work.id}", "transcript_path": "{work.file}", "cwd": "{work.cwd}"'
    run("hook", stdin=f'{{"hook_event_name": "Stop", {fields}}}', env=first_release.installed())
    assert shop.messages().total == 2

    work.command("after")
    conversation.hook("Stop")

    assert commands(shop, work) == ["before", "after"]
    assert shop.messages().total == 2


def test_a_long_transcript_is_read_in_the_background_and_its_checkpoint_follows(shop, new_session, no_daemon):
    conversation = new_session()
    work = Transcript.of(conversation).user("Go").read("main.py", "x" * 600_000).assistant("It is long.")
    home = Home.find()
    # While the lock is held, a hook that read the transcript itself would not return.
    with capture_jobs.lock(home, work.id):
        conversation.end()
        assert len(capture_jobs.waiting(home)) == 1

    eventually(lambda: not capture_jobs.waiting(home))
    assert [step.path for step in stored_steps(shop, work.id)] == ["main.py"]
    assert len(shop.recent(type="checkpoint")) == 1


def test_index_finishes_what_a_background_process_has_left(live, place):
    work = Transcript(place.folder).user("Is the zeppelin ready?").command("moor").assistant("It has landed.")
    workspace = live.init().workspace
    job = CaptureJob(workspace=workspace, session=work.id, transcript=str(work.file), folder=str(place.folder))
    capture_jobs.add(Home.find(), job)

    live.index()

    assert commands(live, work) == ["moor"]
    assert live.search("zeppelin", kind="message").hits
    folder = folder_of(live) / "dialogue/steps"
    eventually(lambda: (folder / ".git/index").exists() and not git(folder, "status", "-s"))
