"""Days are the user's, and a note keeps the day on which it began."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest
from support import cm, run, write

# At any moment, one of the two is on another day than UTC.
ZONES = {"<+14>-14": 14, "<-12>12": -12}


@pytest.mark.parametrize("zone", ZONES)
def test_what_is_saved_now_is_of_today(zone):
    def today():
        return f"{datetime.now(UTC) + timedelta(hours=ZONES[zone]):%F}"

    before = today()
    away = {"TZ": zone}
    note = cm("get", cm("add", "Text", env=away)["id"], env=away)
    cm("log", "Said just now", "--conversation", "chat", env=away)
    assert before <= note["date"]
    assert note["date"] <= today()
    for command, field in (("recent", "hits"), ("log", "messages")):
        assert len(cm(command, "--since", before, "--until", today(), env=away)[field]) == 1


@pytest.mark.small_models
def test_a_message_is_of_the_day_on_which_the_user_said_it(place):
    message = {
        "conversation": "k",
        "id": "1",
        "speaker": "Ada",
        "at": "2026-03-02T19:30:00-08:00",
        "text": "It cracked.",
    }
    cm("import", write(place.folder / "m.jsonl", json.dumps(message)))
    for zone, day, time in (("America/Los_Angeles", "2026-03-02", "19:30"), ("Europe/Berlin", "2026-03-03", "04:30")):
        days = ("--since", day, "--until", day)
        assert f"said on {day} at {time}" in run("log", *days, env={"TZ": zone}).stdout
        hits = cm("search", "cracked", "--kind", "message", *days, env={"TZ": zone})["hits"]
        assert [hit["date"] for hit in hits] == [day]


@pytest.mark.parametrize("is_by_hand", [False, True])
def test_a_note_with_no_date_keeps_its_day_when_it_is_edited(memory, place, is_by_hand):
    file = write(place.folder / "vault/Old.md", "Written long ago\n")
    moment = datetime(2020, 5, 17, 12).timestamp()
    os.utime(file, (moment, moment))
    memory.init(path=file.parent)
    (note,) = memory.recent()
    if is_by_hand:
        write(file, "Written long ago, and mended today\n")
    else:
        memory.update(note.id, append="Mended today")
    assert memory.get(note.id).date == "2020-05-17"
    assert memory.recent()[0].date == "2020-05-17"
