"""Adding, updating and deleting notes."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, KEY, cm, folder_of, git, holders_of, ids, write

from cm_core import BadInput, Conflict, Memory, NotFound

HAND_WRITTEN = (
    "\ufeff---\r\n# Reviewed in March\r\nid: vpn\r\nversion: 1.10\r\ntags: [Netz, old]  # keep short\r\n"
    "updated: 2020-01-01T00:00:00Z\r\ncontent: 'other'\r\n---\r\nThe VPN needs a token.\r\n"
)


def test_only_the_text_is_required(memory):
    added = memory.add("We decided to ship on Tuesdays. Support is thin on Fridays.")
    note = memory.get(added.id)
    assert note.title == "We decided to ship on Tuesdays"
    assert note.type == "decision"
    assert note.status == "active"
    assert re.fullmatch(r"dec-[a-z2-7]{6}", note.id)
    assert Path(note.path).stat().st_mode & 0o077 == 0


def test_each_write_is_one_commit_that_names_its_client(memory):
    added = Memory("project", client="robot").add("First")
    cm("update", added.id, "--append", "Second", "-w", "project")
    memory.delete(added.id)
    log = git(folder_of(memory), "log", "--format=%an %s", "-3").splitlines()
    assert log == [f"{who} {added.id}: First" for who in ("python Delete", "cli Update", "robot Add")]
    assert git(folder_of(memory), "status", "--porcelain") == ""


def test_two_notes_with_one_title_are_two_files(memory):
    first, second = (memory.add(text, title="Deploy") for text in ("By script", "By hand"))
    assert first.path != second.path
    assert [memory.get(note.id).content for note in (first, second)] == ["By script", "By hand"]


def test_an_exact_repeat_is_no_new_note(memory):
    first = memory.add("Port 8080")
    again = memory.add("Port 8080", tags="web")
    assert again.id == first.id
    assert again.created is False
    assert memory.status().nodes == 1
    assert "not applied: tags" in again.warnings[0]


@pytest.mark.parametrize(
    "title", ["Fix: cache # 2", "../x", "CON", "long " * 79 + "title", "🚀🔥", "null", "007", "'a\""]
)
def test_any_title_comes_back_as_typed(memory, title):
    added = memory.add("Text", title=title)
    assert memory.get(added.id).title == title
    assert Path(added.path).parent == folder_of(memory) / "nodes"
    assert re.fullmatch(r"[a-z0-9-]{8,70}\.md", Path(added.path).name)


@pytest.mark.parametrize("text", ["---", "--- a rule", "---\nid: other\ntitle: Other\n---\nBody", "- item", "  a\n\n"])
def test_text_that_looks_like_a_header_or_a_flag_stays_the_body(text):
    assert cm("get", cm("add", text)["id"])["content"] == text


def test_tags_are_normalised(memory):
    note = memory.get(memory.add("Text", tags="Rolle:System, #Big Data,big-data,C++").id)
    assert note.tags == ["rolle/system", "big-data", "cpp"]


def test_changing_tags_changes_no_other_byte(memory):
    file = write(folder_of(memory) / "vpn.md", HAND_WRITTEN)
    memory.update("vpn", add_tags="new", remove_tags="old")
    updated = memory.get("vpn").updated
    assert file.read_bytes() == HAND_WRITTEN.replace("old]", "new]").replace("2020-01-01T00:00:00Z", updated).encode()


def test_a_persons_own_values_are_never_overwritten(memory):
    file = write(folder_of(memory) / "film.md", "---\nid: film\ntype: movie\nstatus: watched\n---\nText\n")
    memory.update("film", type="recipe", status="outdated")
    assert "type: movie\nstatus: watched\n" in file.read_text()
    note = memory.get("film")
    assert note.type == "recipe"
    assert note.status == "outdated"
    assert note.properties == {"type": "movie", "status": "watched"}


def test_a_type_of_ones_own_can_be_set_later(memory):
    added = memory.add("Text")
    for name in ("recipe", "lesson"):
        memory.update(added.id, type=name)
        assert memory.get(added.id).type == name


def test_an_empty_body_needs_a_flag(memory):
    added = memory.add("Text")
    memory.update(added.id, tags="a")
    with pytest.raises(BadInput, match="--allow-empty"):
        memory.update(added.id, content=" ")
    assert memory.get(added.id).content == "Text"
    memory.update(added.id, content="", allow_empty=True)
    assert memory.get(added.id).content == ""


def test_a_stale_revision_is_refused(memory):
    seen = memory.get(memory.add("Ours").id)
    write(Path(seen.path), Path(seen.path).read_text() + "Theirs\n")
    with pytest.raises(Conflict, match=memory.get(seen.id).revision):
        memory.update(seen.id, content="New", if_revision=seen.revision)
    assert memory.get(seen.id).content == "Ours\nTheirs"


@pytest.mark.parametrize("change", ["update", "delete"])
def test_a_hand_edit_is_committed_before_it_is_replaced(memory, change):
    added = memory.add("Ours")
    write(Path(added.path), Path(added.path).read_text() + "Typed by hand\n")
    if change == "update":
        memory.update(added.id, content="New")
    else:
        memory.delete(added.id)
    assert git(folder_of(memory), "log", "--format=%an", "-S", "Typed by hand").splitlines()[-1] == "hand edit"


@pytest.mark.parametrize(
    ("first", "second"),
    [("The timeout is 30 seconds", "The timeout is 60 seconds"), ("Retries are safe", "Retries are not safe")],
)
def test_near_twins_are_both_kept_and_reported(memory, first, second):
    memory.add("The coffee is cold")
    earlier = memory.add(first)
    later = memory.add(second)
    assert later.created
    assert ids(later.similar) == [earlier.id]


def test_a_translation_is_similar_when_the_daemon_is_up(live):
    english = live.add("Always run the tests before pushing.")
    live.index()
    assert ids(live.add("Vor dem Pushen immer die Tests laufen lassen.").similar) == [english.id]


def test_eight_processes_save_at_once(memory):
    writers = [
        subprocess.Popen([*COMMAND, "add", f"Note {n}", "-w", "project"], stdout=subprocess.PIPE) for n in range(8)
    ]
    assert all(b"Saved" in writer.communicate()[0] for writer in writers)
    assert len(git(folder_of(memory), "ls-tree", "HEAD", "nodes/").splitlines()) == 8
    assert memory.status().nodes == 8
    assert git(folder_of(memory), "rev-list", "--count", "HEAD") == "9\n"


def test_a_commit_that_git_refuses_is_made_later(memory):
    lock = write(folder_of(memory) / ".git/refs/heads/main.lock", "")
    added = memory.add("Saved anyway")
    assert "not committed yet" in added.warnings[0]
    assert memory.get(added.id).content == "Saved anyway"
    assert memory.status().uncommitted == 1
    lock.unlink()
    memory.add("Next")
    assert f"python Add {added.id}" in git(folder_of(memory), "log", "--format=%an %s")


def test_a_save_works_without_git():
    added = cm("add", "No git here", env={"PATH": "/nonexistent"})
    assert "git is not installed" in added["warnings"][0]
    assert cm("get", added["id"])["content"] == "No git here"


def test_the_users_git_settings_do_not_get_in_the_way(memory, place):
    hook = write(place.folder / "hooks/reference-transaction", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    write(Path.home() / ".gitconfig", f"[commit]\ngpgsign = true\n[core]\nhooksPath = {hook.parent}\nautocrlf = true\n")
    assert memory.add("Text").warnings == []


def test_commits_wait_for_a_merge(memory):
    write(folder_of(memory) / ".git/MERGE_HEAD", "0" * 40)
    assert "merge" in memory.add("Text").warnings[0]


def test_secrets_reach_no_file_commit_index_or_log(live, running):
    pem = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAu1SU1LfVLPHCozMx\n-----END RSA PRIVATE KEY-----"
    harmless = "3f786850e387550fdab836ed7e6dc881de23001b and 123e4567-e89b-12d3-a456-426614174000"
    added = live.add(f"export OPENAI_API_KEY={KEY}\npostgres://app:hunter2secret@db/app\n{harmless}", tags=[KEY])
    updated = live.update(added.id, append=pem, title=f"Key {KEY}", source=KEY)
    live.index()
    assert {*added.redacted, *updated.redacted} == {"openai-key", "url-password", "private-key"}
    assert harmless in live.get(added.id).content
    for secret in (KEY[-20:], "hunter2secret", "MIIEowIBAAKCAQEA"):
        assert holders_of(secret, running.folder) == []


def test_a_flag_keeps_a_secret(memory):
    added = memory.add(f"The test key is {KEY}", allow_secrets=True)
    assert KEY in memory.get(added.id).content
    assert memory.status().problems == []
    assert memory.status().uncommitted == 0


def test_a_typed_secret_stays_in_its_file_only(memory):
    file = write(folder_of(memory) / "key.md", f"---\nid: key\n---\nUse {KEY} here\n")
    shown = memory.get("key").content
    assert shown == "Use [REDACTED:openai-key] here"
    assert [(problem.path, problem.line) for problem in memory.status().problems] == [(str(file), 4)]
    with pytest.raises(Conflict, match="mask"):
        memory.update("key", content=shown + " and there")
    memory.update("key", append="More")
    assert holders_of(KEY, file.parent) == [file]


def test_bad_input_is_refused_by_name_and_writes_nothing(memory, place):
    cases = {
        "no text": {"content": " \n"},
        "10 MB": {"content": "x" * 10_000_001},
        "is no relevance": {"content": "x", "relevance": "huge"},
        "is not a date": {"content": "x", "valid_from": "soon"},
        "before it begins": {"content": "x", "valid_from": "2026", "valid_until": "2025"},
    }
    for message, arguments in cases.items():
        with pytest.raises(BadInput, match=message):
            memory.add(**arguments)
    assert not place.home.exists()


def test_unknown_ids_and_parent_cycles_are_refused(memory):
    top = memory.add("Top")
    below = memory.add("Below", parent=top.id)
    with pytest.raises(BadInput, match="ancestor"):
        memory.update(top.id, parent=below.id)
    for unknown in ("dec-aaaaaa", "../../config.toml"):
        with pytest.raises(NotFound):
            memory.get(unknown)
        with pytest.raises(NotFound):
            memory.add("Text", parent=unknown)


def test_a_save_works_with_broken_settings_and_no_state_folder(place, monkeypatch):
    place.configure("[embedder")
    monkeypatch.setenv("CM_STATE", os.path.join(os.devnull, "state"))
    memory = Memory("project")
    assert memory.get(memory.add("Text").id).content == "Text"


def test_recent_and_stats_follow_the_files(memory):
    first = memory.add("One", tags="a", type="bug")
    second = memory.add("Two", tags="a,b")
    assert ids(memory.recent()) == [second.id, first.id]
    assert ids(memory.recent(type="bug")) == [first.id]
    assert memory.stats().tags == {"a": 2, "b": 1}
    assert memory.stats().types == {"bug": 1, "thought": 1}


def test_a_title_that_was_taken_from_the_text_follows_it(memory):
    taken = memory.add("The port is 8080.")
    chosen = memory.add("The host is a.", title="Host")
    memory.update(taken.id, content="The port is 9090.")
    memory.update(chosen.id, content="The host is b.")
    assert [memory.get(note.id).title for note in (taken, chosen)] == ["The port is 9090", "Host"]


def test_bytes_that_are_not_valid_survive_an_update(memory):
    body = "Grüße, Köln ".encode() + b"\xe4 \x81\n"
    file = write(folder_of(memory) / "a.md", b"---\nid: a\n---\n" + body)
    memory.update("a", add_tags="new")
    assert file.read_bytes().endswith(body)


def test_a_note_that_git_cannot_have_is_not_deleted(memory):
    file = write(folder_of(memory) / "key.md", f"---\nid: key\n---\n{KEY}")
    with pytest.raises(Conflict, match="could not be undone"):
        memory.delete("key")
    assert file.exists()
