"""What is read from Codex's transcripts.

`tests/data/codex/` has what two real versions wrote for one scripted session, less their instructions and token counts.
"""

import json
import random
from contextlib import suppress

import pytest
from support import ROOT
from support.samples import damaged

from cm_core.formats.messages import Said
from cm_core.formats.transcripts import reader_for
from cm_core.model.errors import BadInput

DATA = ROOT / "tests/data/codex"
VERSIONS = ["0.104", "0.177"]
CHECK = "python3 -B build.py"
SAID = [("user", "Mend the build."), ("assistant", "Let me look."), ("assistant", "The module lacked a region.")]


def records_of(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def read(records):
    reader = reader_for(records[0], "default")
    return [item for place, record in enumerate(records) for item in reader.read(record, place)]


def said_in(records):
    return [(item.speaker, item.text) for item in read(records) if isinstance(item, Said)]


def done_in(records):
    return [item for item in read(records) if not isinstance(item, Said)]


@pytest.mark.parametrize("version", VERSIONS)
def test_each_message_and_call_is_read_once_and_nothing_that_codex_has_added(version):
    records = records_of(version)
    assert "AGENTS.md instructions" in str(records)
    assert said_in(records) == SAID
    done = done_in(records)
    commands = [(did.step.command, did.step.exit_status, did.folder) for did in done if did.step.command]
    assert commands == [
        ("git switch -c region", 0, "/work/shop"),
        (CHECK, 1, "/work/shop"),
        (CHECK, 0, "/work/shop"),
        ("sleep 1; ls nothing", 2, "/work/shop/sub"),
    ]
    # A patch to b.py has failed.
    assert [did.step.path.removeprefix("/work/shop/") for did in done if did.step.path] == ["a.py", "docs/region.md"]
    assert {did.step.branch for did in done} == {"region"}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_file_without_events_still_gives_what_was_said(version):
    assert said_in([record for record in records_of(version) if record["type"] != "event_msg"]) == SAID


def test_what_is_left_of_a_plan_is_a_step():
    assert done_in(records_of("0.104"))[-1].step.open_items == ["Test it"]


def test_a_subagent_gives_its_steps_and_its_report_to_the_session_that_started_it():
    records = records_of("0.177-subagent")
    did, report = read(records)
    assert (report.speaker, report.text) == ("subagent", "Nothing else needs a region.")
    assert did.step.subagent == records[0]["payload"]["id"]
    assert did.conversation == report.conversation == records_of("0.177")[0]["payload"]["id"]


def test_neither_a_forks_copy_nor_a_thread_of_codexs_own_is_read():
    opening, *rest = records_of("0.104")
    fork = opening["payload"] | {"id": "01a2d000-0000-7000-8000-000000000000", "forked_from_id": "parent"}
    turn = {"type": "task_started", "turn_id": "01a2d000-0001-7000-8000-000000000000"}
    prompt = {"type": "user_message", "message": "Try it another way."}
    later = [opening | {"type": "event_msg", "payload": payload} for payload in (turn, prompt)]
    assert said_in([opening | {"payload": fork}, opening, *rest, *later]) == [("user", "Try it another way.")]

    reviewer = opening["payload"] | {"source": {"subagent": {"other": "guardian"}}}
    assert read([opening | {"payload": reviewer}, *rest]) == []


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("# Context from my IDE setup:\n\n## Active selection:\nKEY\n\n## My request for Codex:\nWhy?", ["Why?"]),
        ("# Plan\n\nFirst the tests.", ["# Plan\n\nFirst the tests."]),
        ("What is <environment_context> for?", ["What is <environment_context> for?"]),
        ("<environment_context>\n<cwd>/work</cwd>\n</environment_context>", []),
        ("<context-memory>\nRecalled.\n</context-memory>", []),
    ],
)
def test_only_what_was_typed_is_the_users(prompt, typed):
    opening = records_of("0.104")[0]
    event = opening | {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}}
    assert [text for _, text in said_in([opening, event])] == typed


@pytest.mark.parametrize("name", [*VERSIONS, "0.177-subagent"])
def test_a_new_reader_at_every_line_reads_the_same(name):
    records = records_of(name)
    items = []
    needed = []
    for place, record in enumerate(records):
        reader = reader_for(records[0], "default")
        for earlier in sorted({0, *needed} - {place}):
            list(reader.read(records[earlier], earlier))
        items += reader.read(record, place)
        needed = reader.needed_offsets()
    assert items == read(records)


def test_a_line_of_any_form_is_read_or_refused():
    chance = random.Random(16)
    transcripts = [records_of(version) for version in VERSIONS]
    count = 0
    for records in transcripts * 30:
        reader = reader_for(records[0], "default")
        for place, record in enumerate(records):
            with suppress(BadInput):
                odd_record = {key: damaged(value, chance, 0.04) for key, value in record.items()}
                count += len(list(reader.read(odd_record, place)))
    assert count > 200
