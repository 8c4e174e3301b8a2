"""Logging, importing and searching messages."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KEY, cm, eventually, folder_of, git, holders_of, ids, write

from cm_core import BadInput, Conflict, Memory, NotFound
from cm_core.formats.transcripts.lines import Lines
from cm_core.store import dialogue
from cm_core.text.privacy.private_spans import without_private


def line(number, text, **more):
    return json.dumps(
        {"conversation": "chat", "id": number, "speaker": "Jörg", "text": text, "at": "2026-03-02T09:00:00+01:00"}
        | more,
        ensure_ascii=False,
    )


def test_messages_keep_their_order_and_details_and_are_stored_once(memory):
    first = memory.log("Yes", conversation="Stand-up: Mo/Di", speaker="Ada", metadata={"room": 4})
    assert not memory.log("Yes", conversation="Stand-up: Mo/Di", speaker="Ada").created
    for text, speaker in (("Sure?", "Bo"), ("Yes", "Ada")):
        assert memory.log(text, conversation="Stand-up: Mo/Di", speaker=speaker).created
    messages = memory.messages("Stand-up: Mo/Di").messages
    assert [(message.speaker, message.text) for message in messages] == [
        ("Ada", "Yes"),
        ("Bo", "Sure?"),
        ("Ada", "Yes"),
    ]
    assert messages[0].id == first.id
    assert messages[0].metadata == {"room": 4}
    middle = cm("get", messages[1].id, "-w", "project")
    assert [message["id"] for message in middle["before"] + middle["after"]] == [messages[0].id, messages[2].id]
    with pytest.raises(Conflict, match="never changed"):
        memory.log("No", conversation="Stand-up: Mo/Di", id=first.message_id)
    with pytest.raises(NotFound):
        memory.get("../x#1")


def test_log_reads_by_conversation_and_date():
    for name, day in (("a", "2026-01-31"), ("a", "2026-02-01"), ("b", "2026-02-02")):
        cm("log", f"On {day}", "--conversation", name, "--at", day)
    assert [m["text"] for m in cm("log", "--since", "February 2026")["messages"]] == ["On 2026-02-01", "On 2026-02-02"]
    assert cm("log", "--conversation", "a", "--until", "31.1.2026")["total"] == 1
    assert [conversation["conversation"] for conversation in cm("log", "--list")["conversations"]] == ["b", "a"]
    assert cm("status")["messages"] == 3


def test_a_torn_last_line_loses_nothing_else(memory):
    for text in ("One", "Two"):
        memory.log(text, conversation="chat")
    file = Path(memory.messages().messages[0].path)
    file.write_bytes(file.read_bytes()[:-25])
    memory.log("Three", conversation="chat")
    assert [message.text for message in memory.messages().messages] == ["One", "Three"]
    assert memory.status().problems == []


@pytest.mark.parametrize(
    ("codec", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_import_reads_files_as_people_save_them_and_names_bad_lines(memory, place, codec, end):
    lines = [
        line(1, f"Grüße {KEY}"),
        "",
        "{torn",
        line(2, "Two", at="soon"),
        line(1, "Other"),
        line(3, "Three"),
        line(3, "Three"),
    ]
    result = memory.import_(write(place.folder / "chat.jsonl", end.join(lines).encode(codec)))
    assert result.messages == 2
    assert result.repeated == 1
    assert sorted(skipped.line for skipped in result.skipped) == [3, 4, 5]
    first = memory.get("chat#1")
    assert first.speaker == "Jörg"
    assert first.text == "Grüße [REDACTED:openai-key]"
    assert first.at == "2026-03-02T08:00:00Z"
    assert holders_of(KEY, place.home) == []


def test_a_file_of_another_kind_is_refused(memory, place):
    with pytest.raises(BadInput, match="no format"):
        memory.import_(write(place.folder / "notes.txt", "Just text"))


def test_messages_are_searched_with_notes_and_do_not_drown_them(live, place):
    note = live.add("Sessions are cached in Valkey.")
    chatter = [line(n, f"Where are sessions cached? Sessions are cached in Redis, I think ({n}).") for n in range(150)]
    live.import_(write(place.folder / "chat.jsonl", "\n".join(chatter)))
    results = live.search("Where are sessions cached?", limit=5)
    assert results[0].id == note.id
    assert [hit.kind for hit in results[1:]] == ["message"] * 4
    hit = results[1]
    assert hit.id == f"chat#{hit.message_id}"
    assert hit.speaker == "Jörg"
    assert hit.at == "2026-03-02T08:00:00Z"
    assert hit.date == "2026-03-02"
    assert ids(live.search("sessions", kind="note")) == [note.id]
    assert ids(live.search("sessions", since="2026-04")) == [note.id]
    assert len(live.search("sessions", kind="message", limit=140)) == 140
    live.log("The zeppelin has landed.", conversation="chat", id="last")
    assert live.search("zeppelin")[0].id == "chat#last"
    eventually(
        lambda: (folder_of(live) / "dialogue/.git").exists() and not git(folder_of(live) / "dialogue", "status", "-s")
    )
    assert "dialogue" not in git(folder_of(live), "ls-tree", "HEAD")


def test_a_named_speaker_and_a_named_time_count(live):
    for speaker, day in (("Ada", "2025-03-10"), ("Bo", "2025-03-10"), ("Ada", "2025-07-10")):
        live.log(
            f"I went hiking in the hills ({speaker[0]}{day[6]}).",
            conversation=f"{speaker}{day}",
            speaker=speaker,
            at=day,
            id="1",
        )
    asked = {
        "Where did Bo hike?": "Bo2025-03-10#1",
        "Ada hiking in July": "Ada2025-07-10#1",
        "Ada Wandern im März 2025": "Ada2025-03-10#1",
    }
    assert {query: live.search(query)[0].id for query in asked} == asked


@pytest.mark.small_models
def test_the_messages_of_global_stay_there_and_are_found_without_postgres(monkeypatch):
    monkeypatch.setenv("CM_POSTGRES_BIN", "/nonexistent")
    message = Memory("global").log("The zeppelin has landed.", conversation="chat")
    assert ids(Memory("global").search("zeppelin")) == [message.id]
    assert ids(Memory("project").search("zeppelin")) == []


@given(st.lists(st.sampled_from(["a", "b", "<private>", "</PRIVATE>"])))
def test_nothing_between_private_tags_is_kept(pieces):
    depth = 0
    expected = ""
    for piece in pieces:
        if piece == "<private>":
            depth += 1
        elif piece == "</PRIVATE>":
            depth = max(0, depth - 1)
        elif depth == 0:
            expected += piece
    assert without_private("".join(pieces)) == expected


anything = st.recursive(
    st.one_of(st.none(), st.text(max_size=5), st.integers(), st.sampled_from(["user", "text"])),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(
            st.sampled_from(["type", "message", "content", "text", "speaker", "conversation", "at", "id"]), inner
        )
    ),
)


@given(anything)
def test_any_json_line_is_a_message_nothing_or_a_clear_error(value):
    try:
        messages = Lines("chat").read(json.dumps(value)).contents
    except BadInput:
        messages = []
    assert all(isinstance(message.text, str) for message in messages)
    assert len(list(dialogue.parse(json.dumps(value).encode()))) == 1


def test_lines_with_no_id_and_no_time_are_imported_once_and_in_order(memory, place):
    file = write(place.folder / "chat.jsonl", "\n".join(line(None, text, at=None) for text in ("Yes", "Sure?", "Yes")))
    assert [memory.import_(file).messages for _ in range(2)] == [3, 0]
    assert [message.text for message in memory.messages().messages] == ["Yes", "Sure?", "Yes"]


def test_a_list_of_messages_is_read_though_its_name_promises_lines(memory, place):
    file = write(place.folder / "chat.jsonl", f"[\n{line(1, 'Yes')},\n{line(2, 'No')}\n]")
    assert memory.import_(file).messages == 2
