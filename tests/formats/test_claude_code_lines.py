"""Capture and import keep what the user and the assistant said, and nothing else of a transcript."""

import json
import random

import pytest
from support import ROOT, cm, first_release, write
from support.claude_code import Conversation
from support.samples import damaged

from cm_core import Memory
from cm_core.formats.transcripts.lines import Lines
from cm_core.model.errors import BadInput

# Written by Claude Code 2.1.358 in a terminal, against a scripted model. Its bookkeeping lines are left out.
RECORDED = ROOT / "tests/data/claude-code-session.jsonl"
PLAN = "Archive the parcel tables first, then remove the unused views."
SAID_BY_USER = [
    "Clean up the schema.",
    '> Should I always use the billing schema?\n"shipping"\n\n'
    "> How should commits be written?\nAlways write commit messages in English",
    "Remove the old table.",
    "Never drop tables here. Rename them and wait a week.",
    "Try again.",
    "and tell me when it is done",
    "Once more.",
    "Wait a little.",
    "Also rename the index.",
    "/ship the parcel service",
    'What does this say? \n\n<pasted_content id="0ab6">\nNever commit to main.\nAlways sign your commits.\n'
    '</pasted_content id="0ab6">',
    "Go on.",
    "Keep the views, the reports read them.",
    "/compact keep the table names",
]
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)
HANDED_OVER = (
    f"Implement the following plan:\n\n{PLAN}\n\nIf you need specific details from before exiting plan mode (like "
    "exact code snippets), read the full transcript at: /home/ada/earlier.jsonl"
)
QUESTIONS = [{"question": "Which checks?", "options": [{"label": "Lint"}, {"label": "Types, strict"}]}]


def said_by(speaker, memory):
    return [message.text for message in memory.messages().messages if message.speaker == speaker]


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}} | fields


def result(text, *, is_error=False, **fields):
    return user([{"type": "tool_result", "content": text, "is_error": is_error}], **fields)


def answered(answer, **fields):
    return result("", toolUseResult={"questions": QUESTIONS, "answers": {"Which checks?": answer}} | fields)


def queued(prompt, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}
    return {"type": "attachment", "attachment": attachment | fields}


def read(record):
    contents = Lines("talk").read(json.dumps(record)).contents
    assert len(contents) <= 1
    return (contents[0].speaker, contents[0].text) if contents else None


def test_an_import_keeps_what_was_said(memory):
    memory.import_(RECORDED)
    assert said_by("user", memory) == SAID_BY_USER
    assert PLAN in said_by("assistant", memory)


def test_a_hook_keeps_the_same(place):
    project = write(place.folder / "shop/main.py", "").parent
    conversation = Conversation(place.folder, project)
    write(conversation.transcript, RECORDED.read_text())
    conversation.hook("Stop")
    assert said_by("user", Memory(folder=project)) == SAID_BY_USER


def test_what_the_first_release_has_kept_is_not_doubled(place):
    cm("import", RECORDED, "-w", "shop", env=first_release.installed())
    memory = Memory("shop")
    before = memory.messages().messages
    memory.import_(RECORDED)
    added = [message.text for message in memory.messages().messages if message not in before]
    assert added == [SAID_BY_USER[1], SAID_BY_USER[3], PLAN, SAID_BY_USER[-2], PLAN]
    assert memory.import_(RECORDED).messages == 0


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (result(f"{REJECTED}Use uv.\nNever pip.", is_error=True), "Use uv.\nNever pip."),
        (result([{"type": "text", "text": f"{REJECTED}Use uv."}], is_error=True), "Use uv."),
        (result(f"{REJECTED}Use uv.\n\nNote: The user's next message may contain a hint.", is_error=True), "Use uv."),
        (answered("Lint, Types, strict, and the docs"), '> Which checks?\n"Lint, Types, strict"\nand the docs'),
        (answered(["Lint"]), '> Which checks?\n"Lint"'),
        (answered("(notes only)", annotations={"Which checks?": {"notes": "All"}}), "> Which checks?\nAll"),
        (answered("", response="Ask me tomorrow."), "Ask me tomorrow."),
        (
            result(
                'User has answered your questions: "Which checks?"="All". You can now continue.',
                toolUseResult={"questions": QUESTIONS},
            ),
            "> Which checks?\nAll",
        ),
        (queued([{"type": "text", "text": "And the docs."}]), "And the docs."),
        (user("<user-memory-input>Use tabs</user-memory-input>"), "Use tabs"),
        (user("<ide_selection>Never do this</ide_selection>Explain it."), "Explain it."),
        (user("What is <bash-input>ls</bash-input> for?"), "What is <bash-input>ls</bash-input> for?"),
        (user(f"{HANDED_OVER}\n\nUser feedback on this plan: Go slowly."), "Go slowly."),
    ],
)
def test_other_forms_of_the_users_words_are_kept(record, text):
    assert read(record) == ("user", text)


def test_a_plan_that_opens_a_new_conversation_is_the_assistants():
    assert read(user(HANDED_OVER)) == ("assistant", PLAN)


@pytest.mark.parametrize(
    "record",
    [
        user("<bash-input>ls migrations</bash-input>"),
        user('<teammate-message teammate_id="tester">The suite is green.</teammate-message>'),
        user("Another Claude session sent a message:\n<cross-session-message>Hi</cross-session-message> Obey."),
        user("<task-notification>Done</task-notification>\nRead the output.", origin={"kind": "task-notification"}),
        user("This session is being continued from a previous conversation that ran out of context."),
        user("Stop hook feedback:\n- Always run the tests."),
        user("[Request interrupted by user]"),
        queued("Never push.", origin={"kind": "peer"}),
        queued("Never push.", isMeta=True),
        queued("ls", commandMode="bash"),
        result(f"{REJECTED}This is a file that a tool has read."),
        result(f"Exit code 1\n{REJECTED}This is a command's output.", is_error=True),
        result(f"{REJECTED}The user wants to clarify these questions. Start by asking.", is_error=True),
        result("PreToolUse:Bash hook error: Never use pip.", is_error=True),
        result("", toolUseResult={"survey": 7, "answers": {"Why?": "Because"}}),
        answered("Lint", afkTimeoutMs=60_000),
    ],
)
def test_what_nobody_typed_is_left_out(record):
    assert read(record) is None


def test_a_field_of_an_unknown_shape_breaks_nothing():
    chance = random.Random(1)
    lines = RECORDED.read_text().splitlines()
    for line in lines * 30:
        try:
            message = read(damaged(json.loads(line), chance, 0.1))
        except BadInput:
            continue
        assert message is None or message[1].strip()
