"""The steps and the subagents' reports that an import finds in Claude Code's transcripts."""

import json
import random
from contextlib import suppress

import pytest
from support import KEY, ROOT, folder_of, git, holders_of, write
from support.samples import damaged
from support.transcripts import Transcript, stored_steps

from cm_core import BadInput, Memory
from cm_core.formats.transcripts.lines import Lines
from cm_core.store.project.step_paths import StepPaths

# What Claude Code 2.1 wrote with a scripted model, less some fields. `fork` was forked from `first`.
RECORDED = ROOT / "tests/data/claude-code-work"


def facts(step):
    return (step.kind, step.path or step.command or step.open_items, step.exit_status)


def reports(memory):
    return [message.text for message in memory.messages().messages if message.speaker == "subagent"]


def test_a_recorded_session_and_its_fork(memory):
    memory.import_(RECORDED / "first.jsonl")
    memory.import_(RECORDED / "fork.jsonl")

    steps = stored_steps(memory, "first")
    # An edit that failed, and commands that a hook and a rule refused, are missing.
    assert [facts(step) for step in steps] == [
        ("read", "a.py", None),
        ("change", "a.py", None),
        ("command", "python3 -c …", 1),
        ("command", "grep zzz a.py", 0),
        ("command", "sleep 2", None),
        ("command", "exit 3", None),
        ("command", "cd sub && ls", 0),
        ("command", "git -c user.name=a -c user.email=a@b commit -am fix", 0),
        ("plan", ["One"], None),
        ("plan", [], None),
        ("command", "ls", 0),
    ]
    assert [step.error for step in steps if step.error] == ["ModuleNotFoundError: No module named 'nope'"]
    assert [step.commit for step in steps if step.commit] == ["3e51dcc"]
    assert {step.branch for step in steps} == {"main"}
    assert [step.command for step in steps if step.subagent] == ["ls"]
    assert [step.command for step in stored_steps(memory, "fork")] == ["pwd"]
    assert reports(memory) == ["Report <one> & more.", "Background <b>report</b> & so."]
    assert [message.text for message in memory.messages().messages if message.speaker == "user"] == ["go", "again"]
    again = memory.import_(RECORDED / "fork.jsonl")
    assert (again.messages, again.steps, again.skipped) == (0, 0, [])


def test_a_trimmed_transcript_gives_the_same(memory, place):
    memory.import_(RECORDED / "first.jsonl")
    lines = []
    for line in (RECORDED / "first.jsonl").read_text().replace("/home/ada/shop", "/testbed").splitlines():
        record = json.loads(line)
        for name in ("toolUseResult", "toolDenialKind", "cwd", "gitBranch"):
            record.pop(name, None)
        lines.append(json.dumps(record))
    trimmed = Memory("trimmed")
    trimmed.import_(write(place.folder / "trimmed.jsonl", "\n".join(lines)))

    whole = [facts(step) for step in stored_steps(memory, "first") if not step.subagent]
    assert [facts(step) for step in stored_steps(trimmed, "first")] == whole
    assert [(said.id, said.text) for said in trimmed.messages().messages] == [
        (said.id, said.text) for said in memory.messages().messages
    ]


def test_failures_in_the_words_of_earlier_versions(memory, place):
    work = Transcript(place.folder).user("Go")
    error = "ValueError: no rate"
    work.result(work.call("Bash", command="bare"), error, is_error=True)
    work.result(work.call("Bash", command="details"), "", is_error=True, details={"stdout": "", "stderr": error})
    work.result(work.call("Bash", command="own"), "sh: 1: ./run: Permission denied", is_error=True)
    work.result(work.call("Bash", command="stopped"), "Exit code 137\n[Request interrupted by user]", is_error=True)
    work.result(work.call("Bash", command="slow"), "Command timed out after 2m 0.0s", is_error=True)
    work.result(work.call("Bash", command="unasked"), "This command requires approval", is_error=True)
    work.rejected("Bash", command="rejected").rejected("Edit", file_path="/testbed/a.py")
    for fields in ({"userFeedback": "Never."}, {"version": "2.1.0"}):
        refusal = {"type": "tool_result", "tool_use_id": work.call("Bash", command="refused"), "is_error": True}
        work.line("user", [refusal | {"content": "Never."}], **fields)
    work.call("Bash", command="unanswered")
    memory.import_(work.file)

    assert [(step.command, step.exit_status, step.error) for step in stored_steps(memory, work.id)] == [
        ("bare", 1, error),
        ("details", 1, error),
        ("own", 1, "sh: 1: ./run: Permission denied"),
        ("stopped", None, None),
        ("slow", None, None),
    ]


def test_a_sidechain_in_the_sessions_own_file_is_a_subagents(memory, place):
    work = Transcript(place.folder).user("Go")
    agent = work.subagent("We never use pip here.")
    agent.file = work.file
    agent.user("We never use pip here.").edit("cart.py")
    work.report(agent, "From now on, always use uv and never pip.")
    memory.import_(work.file)

    assert [(step.path, step.subagent) for step in stored_steps(memory, work.id)] == [("cart.py", agent.agent_id)]
    assert [message.speaker for message in memory.messages().messages] == ["user", "subagent"]
    assert memory.review().items == []


def test_no_contents_secrets_or_home_paths_are_stored(memory, place):
    work = Transcript(place.folder, "/Users/adalove/shop", branch=f"try/{KEY}").user("Go")
    work.read("a.py", "CONTENTS").write(f"{KEY}.txt", "CONTENTS").edit("a.py", "CONTENTS", "CONTENTS")
    work.command("cat a.py", "Error: CONTENTS").read("/Users/adalove/diary.md").edit("/Users/adalove/.zshrc")
    work.command(f"/Users/adalove/bin/up --token {KEY}", f"Error: /Users/adalove/x refused {KEY}", exit_status=2)
    work.todos(open=[f"Rotate {KEY}", "Ask <private>CONTENTS</private> Bo"], done=["Look"])
    imported = memory.import_(work.assistant("It is refused.").file)

    steps = stored_steps(memory, work.id)
    assert "~/.zshrc" in [step.path for step in steps]
    assert steps[-1].open_items[1:] == ["Ask Bo"]
    assert imported.redacted
    for text in ("CONTENTS", KEY, "adalove", "diary"):
        assert holders_of(text, place.home, place.state) == []


@pytest.mark.parametrize(
    ("first_folder", "folder", "path", "stored"),
    [
        ("/srv/shop", "/srv/shop/src", "cart.py", "src/cart.py"),
        ("/srv/shop", "/srv/shop", "/srv/shop/.claude/worktrees/fix/src/cart.py", "src/cart.py"),
        ("/srv/shop/.claude/worktrees/fix/src", "", "/srv/shop/docs/a.md", "docs/a.md"),
        ("/srv/shop", "/srv/shop-fix", "/srv/shop-fix/cart.py", "cart.py"),
        ("/srv/shop/src", "/srv/shop", "/srv/shop/src/cart.py", "src/cart.py"),
        ("/testbed/src", "", "../setup.py", "setup.py"),
        ("", "", "/testbed/src/cart.py", "src/cart.py"),
        ("", "", "/workspace/src/cart.py", "src/cart.py"),
        ("/app/shop", "", "/app/shop/src/cart.py", "src/cart.py"),
        ("", "", "src/cart.py", "src/cart.py"),
        ("/home/ada/shop", "", "~/shop/cart.py", "cart.py"),
        ("/home/ada/shop", "", "/home/ada/shopping/list.md", "~/shopping/list.md"),
        ("/home/ada", "", "/home/ada/.zshrc", "~/.zshrc"),
        ("c:\\Users\\Ada\\shop", "", "C:\\Users\\Ada\\shop\\src\\cart.py", "src/cart.py"),
        ("C:\\Users\\Ada\\shop", "", "C:\\Users\\Ada\\notes.md", "~/notes.md"),
        ("/srv/shop", "", "/tmp/try.py", None),
        ("/home/ada/shop", "", "/home/ada/.claude/plans/a.md", None),
    ],
)
def test_paths_from_another_machine(tmp_path, first_folder, folder, path, stored):
    paths = StepPaths(first_folder, tmp_path)
    paths.learn(folder)
    assert paths.of(path, folder) == stored


def test_without_a_working_folder_a_command_tells_where_the_repository_begins(memory, place):
    work = Transcript(place.folder, cwd="").user("Go").read("/srv/shop/src/cart.py")
    memory.import_(work.command("cd /srv/shop/src && ls").command("cd /srv/shop && pytest").file)
    assert stored_steps(memory, work.id)[0].path == "src/cart.py"


def test_the_disk_tells_where_the_repository_begins(tmp_path):
    top = write(tmp_path / "shop/src/cart.py", "").parent.parent
    git(top, "init")
    git(top, "commit", "--allow-empty", "-m", "Begin")
    git(top, "worktree", "add", tmp_path / "fix")
    paths = StepPaths(f"{top}/src", tmp_path)
    assert paths.of("cart.py", "") == "src/cart.py"
    assert paths.of(f"{tmp_path}/fix/src/new.py", "") == "src/new.py"
    assert StepPaths("/Users/bo/shop/src", top).of("cart.py", "") == "src/cart.py"


def test_a_damaged_line_of_steps_is_reported_and_the_others_are_read(memory, place):
    work = Transcript(place.folder).user("Go").edit("a.py")
    memory.import_(work.file)
    (file,) = folder_of(memory).glob("dialogue/steps/*/*/*.jsonl")
    write(file, file.read_text() + 'oops\n{"conversation": "torn')
    memory.import_(work.edit("b.py").file)

    assert [step.path for step in stored_steps(memory, work.id)] == ["a.py", "b.py"]
    assert [(problem.path, problem.line) for problem in memory.status().problems if problem.line] == [(str(file), 2)]


def test_a_field_of_an_unknown_shape_breaks_nothing():
    chance = random.Random(1)
    records = [json.loads(line) for line in (RECORDED / "fork.jsonl").read_text().splitlines()]
    count = 0
    for _ in range(100):
        lines = Lines("talk")
        for record in records:
            with suppress(BadInput):
                count += len(lines.read(json.dumps(damaged(record, chance, 0.05))).contents)
    assert count > 100
