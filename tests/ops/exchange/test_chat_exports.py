"""The exports of ChatGPT and Claude.ai: their containers, and all that a conversation can hold."""

import io
import json
import random
import zipfile
from pathlib import Path

import pytest
from support import samples, write

from cm_core.formats.imports import chats, claude_projects
from cm_core.formats.imports.records import NoteRecord, Remark, Source
from cm_core.formats.messages import Said

CASES = Path(__file__).parents[2] / "data/cases"


def texts_of(memory):
    return [message.text for message in memory.messages().messages]


def records_of(stored, importer=chats.export):
    data = json.dumps(stored).encode()
    source = Source("in.json", "in.json", lambda: io.BytesIO(data), len(data), "2026-01-01T00:00:00Z")
    return [record for _, _, record in importer(source)]


def read(stored, kind=Said):
    return [record.text for record in records_of(stored) if isinstance(record, kind)]


def chatgpt(*messages):
    mapping = {str(n): {"parent": str(n - 1), "message": message} for n, message in enumerate(messages)}
    return {"id": "c", "create_time": 1.7e9, "mapping": mapping}


def said(*parts, role="assistant", recipient="all", **metadata):
    return {"author": {"role": role}, "recipient": recipient, "content": {"parts": parts}, "metadata": metadata}


def marker(*fields):
    return "\ue200" + "\ue202".join(fields) + "\ue201"


def canvas(name, content):
    return said(json.dumps({"name": name, "content": content}), recipient="canmore.create_textdoc")


def update(pattern, replacement):
    call = {"updates": [{"pattern": pattern, "replacement": replacement}]}
    return said(json.dumps(call), recipient="canmore.update_textdoc")


@pytest.mark.parametrize("name", ["portal.zip", "one.json", "wrapped.json"])
def test_chatgpts_containers_are_opened(memory, name):
    assert memory.import_(CASES / "chatgpt-containers" / name).skipped == []
    assert texts_of(memory) == ["The kiln is fired on Sundays.", "Noted."]


def test_messages_may_stand_under_another_key(memory):
    memory.import_(CASES / "chat-exports/conversations.json")
    assert texts_of(memory) == ["How much salt?"]


def test_chatgpts_links_memory_and_canvas_are_kept(memory):
    memory.import_(CASES / "chatgpt-content/conversations.json")
    assert texts_of(memory)[1:] == [
        "[Saved to ChatGPT's memory]\nThe user does not eat fish.",
        "Go to Wismar and read the ferry times (https://example.org/ferry).",
        "[Packing]\nTake a raincoat.",
        "Add boots.",
        "[Packing]\nTake a raincoat and rubber boots.",
    ]


@pytest.mark.parametrize("is_split", [False, True])
def test_claudes_last_branch_memories_and_projects_arrive_once(memory, place, is_split):
    export = CASES / "claude-ai/export.zip"
    if is_split:
        with zipfile.ZipFile(export) as archive:
            for number, name in enumerate(archive.namelist()):
                write(place.folder / f"in/{number}.zip", samples.zipped({name: archive.read(name)}))
        export = place.folder / "in"
    assert memory.import_(export).warnings == ["Left out of conversations.json: 2 edited or regenerated messages."]
    assert memory.import_(export).repeated == 6
    assert texts_of(memory) == ["Order 40 beech saplings.", "40 it is."]
    assert {hit.title: hit.snippet for hit in memory.recent()} == {
        "Claude's memory": "The user keeps an allotment with clay soil.",
        "Allotment: Claude's memory": "The hedge has to stay under two metres.",
        "Allotment: instructions": "Answer in metric units.",
        "Allotment: rules.md": "No bonfires before October.",
    }


def test_claude_codes_answers_plans_and_refusals_are_kept(memory):
    memory.import_(CASES / "claude-code-lines/session.jsonl")
    by_user = " ".join(message.text for message in memory.messages().messages if message.speaker == "user")
    assert all(words in by_user for words in ("Which schema?", "shipping", "Never drop tables"))
    assert not any(words in by_user for words in ("ls migrations", "The suite is green"))
    assert any("Archive the parcel tables" in text for text in texts_of(memory))


def test_what_the_first_release_imported_is_not_doubled(memory, place):
    photo = {"sender": "human", "files": [{"file_name": "roof.jpg"}]}
    stored = {
        "uuid": "c",
        "chat_messages": [photo, photo | {"text": "And this?"}, {"sender": "assistant", "text": "Moss."}],
    }
    memory.log("And this?", conversation="c", speaker="user", id="0")
    memory.log("Moss.", conversation="c", speaker="assistant", id="1")
    result = memory.import_(write(place.folder / "conversations.json", json.dumps([stored])))
    assert (result.messages, result.repeated, result.skipped) == (1, 2, [])


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (
            said(
                "So." + marker("cite", "turn0search1"),
                content_references=[
                    {"matched_text": marker("cite", "turn0search1"), "items": [{"url": "https://a.org"}]}
                ],
            ),
            "So. (https://a.org)",
        ),
        (said("So【3†source】:contentReference[oaicite:0]{index=0}.\ue200cite\ue202tur"), "So."),
        (said(marker("products", '{"selections": [["turn0product1", "Kettle"]]}')), "Kettle"),
        (
            said(marker("image_group", "{}"), marker("forecast", "turn0forecast0")),
            "[Left out: picture]\n\n[Left out: widget]",
        ),
        (
            said(
                {"content_type": "image_asset_pointer", "asset_pointer": "sediment://f1"},
                attachments=[{"id": "f1", "name": "roof.jpg"}, {"id": "f2", "name": "bill.pdf"}],
            ),
            '[Left out: picture "roof.jpg"]\n\n[Left out: file "bill.pdf"]',
        ),
        (said({"content_type": "audio_transcription", "text": "Hi"}, {"content_type": "audio_asset_pointer"}), "Hi"),
        (said({"content_type": "audio_asset_pointer"}), "[Left out: recording]"),
        (
            said({"content_type": "image_asset_pointer", "metadata": {"dalle": {"prompt": "A fox"}}}, role="tool"),
            '[Left out: picture "A fox"]',
        ),
    ],
)
def test_a_message_of_chatgpt_says_what_it_showed(message, text):
    assert read(chatgpt(message)) == [text]


def test_an_edit_goes_to_its_canvas_and_the_last_one_shows_all():
    first, second = (said("Done", role="tool", canvas={"textdoc_id": name}) for name in "ab")
    edits = [update(r"(\d) eggs", r"\1 figs"), first, update("milk.*", "C:\\new")]
    texts = read(chatgpt(canvas("List", "2 eggs, milk\nand tea"), first, canvas("Other", "x"), second, *edits))
    assert texts[-1] == "[List]\n2 figs, C:\\new"


@pytest.mark.parametrize("pattern", ["(a+)+b", "(", "missing"])
def test_an_edit_that_cannot_be_repeated_shows_its_part(pattern):
    assert read(chatgpt(canvas("A", "a" * 99), update(pattern, "New")))[-1] == "[A, changed part]\nNew"


def test_a_later_edit_does_not_bring_back_a_forgotten_canvas(memory, place):
    created = canvas("Notes", "It is lupus. See Ada.")
    file = write(place.folder / "conversations.json", json.dumps([chatgpt(said("Write", role="user"), created)]))
    memory.import_(file)
    memory.forget("c#1", yes=True)
    memory.import_(write(file, json.dumps([chatgpt(said("Write", role="user"), created, update("Ada", "Bo"))])))
    assert texts_of(memory) == ["Write", "[Changed part of a document]\nBo"]


def test_the_latest_custom_instructions_become_one_note():
    def told(text, time):
        hidden = said(role="system", user_context_message_data={"about_user_message": text})
        return chatgpt(hidden, said("Hi")) | {"create_time": time}

    (note,) = read([told("I live in Kiel.", 1.8e9), told("I live in Bonn.", 1.7e9)], NoteRecord)
    assert "I live in Kiel." in note


def claude_with_artifact():
    stored = samples.claude("c", "Write", "Here")
    for arguments in ({"title": "Plan", "content": "Buy 4 pots."}, {"old_str": "4", "new_str": "6"}):
        block = {"type": "tool_use", "name": "artifacts", "input": {"id": "plan", **arguments}}
        stored["chat_messages"][1]["content"].append(block)
    return stored


def test_an_artifact_ends_in_its_last_state_and_thinking_is_counted():
    assert read(claude_with_artifact())[-1].endswith("[Plan]\nBuy 6 pots.")
    assert read(claude_with_artifact(), Remark) == ["Left out of in.json: 2 thinking steps."]


def test_a_missing_parent_does_not_lose_what_came_before():
    stored = samples.claude("c", "One", "Two", "Three")
    for message, parent in zip(stored["chat_messages"], ["root", "c-0", "gone"], strict=True):
        message["parent_message_uuid"] = parent
    assert read(stored) == ["One", "Two", "Three"]


def test_a_damaged_record_costs_only_itself():
    chance = random.Random(1)
    picture = {"content_type": "image_asset_pointer", "metadata": {"dalle": {"prompt": "A fox"}}}
    rich = said(picture, marker("url", "a", "turn0search0"), attachments=[{"id": "f"}], citations=[{"end_ix": 2}])
    conversations = [json.loads(json.dumps(chatgpt(canvas("A", "b"), update("b", "c"), rich))), claude_with_artifact()]
    project = {"uuid": "p", "name": "P", "docs": [{"filename": "a", "content": "b"}]}
    for _ in range(300):
        damaged = [samples.damaged(stored, chance, 0.04) for stored in conversations]
        assert "Last" in read([*damaged, samples.claude("z", "Last")])
        projects = records_of([samples.damaged(project, chance, 0.2), project], claude_projects.projects)
        assert isinstance(projects[-1], NoteRecord)
