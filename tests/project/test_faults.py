"""What can go wrong around the memory. bench/faults.py has the long run of kills."""

import json
import os
import shutil
import socket
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pytest
from support import CACHE, COMMAND, cm, contents, eventually, folder_of, git, ids, run, write
from support.claude_code import Conversation
from support.mcp_client import connected
from support.web_server import served

from cm_core import ContextMemoryError, Memory, StoreError
from cm_core.config.home import Home
from cm_core.index.postgres import binaries
from cm_core.store.catalog import catalog
from cm_core.store.workspace import Workspace
from cm_core.text import word_overlap


def needs(*command):
    if not shutil.which(command[0]) or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip(f"{' '.join(command)} does not work here")
    return command


def under(wrapper, *arguments):
    done = subprocess.run([*wrapper, *COMMAND, *arguments, "--json"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def doctors_findings():
    """The worst state of each part that is not in order. A part can have several findings."""
    checks = json.loads(run("doctor", "--json", "-w", "project").stdout)["checks"]
    warned = {check["name"]: "warning" for check in checks if check["state"] == "warning"}
    broken = {check["name"]: "broken" for check in checks if check["state"] == "broken"}
    return warned | broken


def test_a_short_run_of_kills_loses_nothing():
    done = subprocess.run([COMMAND[0], "-m", "bench.faults", "--kills", "12"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "12 kills, and nothing lost." in done.stdout, done.stderr


@pytest.mark.parametrize("renames", range(7))
def test_a_supersede_that_is_killed_happens_whole_or_not_at_all(memory, renames):
    old = memory.add("We use Redis.")
    code = f"""
import itertools, os, sys
from cm_core import Memory
count = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(count) == {renames} and os.kill(os.getpid(), 9))
Memory("project").add("We use Valkey.", supersedes="{old.id}")
"""
    subprocess.run([COMMAND[0], "-c", code])
    memory.add("Anything else.")
    note = memory.get(old.id)
    status = memory.status()
    if note.status == "active":
        assert not note.superseded_by
        assert status.nodes == 2
    else:
        assert note.status == "superseded"
        assert len(note.superseded_by) == 1
        assert status.nodes == 3
    assert not status.uncommitted
    assert not list(folder_of(memory).rglob("*.cm-tmp"))
    assert "hand edit" not in [change.author for change in memory.history().changes]


def test_a_note_that_goes_during_the_look_for_similar_ones_is_left_out(memory):
    going = memory.add("Quokkas sleep under stairs")
    staying = memory.add("Quokkas sleep beside wombats")

    def marks_and_then_a_deletion():
        yield from word_overlap.sketch(word_overlap.words("Quokkas sleep"))
        memory.delete(going.id)

    with catalog.open_catalog(Workspace.open(Home.find(), memory.workspace)) as files:
        assert [entry.note.id for entry in files.most_marked(marks_and_then_a_deletion(), 10)] == [staying.id]


@pytest.mark.thorough
def test_sixteen_writers_beside_an_editor_and_a_checkout(live, place):
    folder = folder_of(live)
    stop = threading.Event()
    versions = []
    for version in "ab":
        for n in range(20):
            write(folder / f"switched/{n}.md", f"Written {version}{n}")
        live.init()
        versions.append(git(folder, "rev-parse", "HEAD").strip())

    def meddle():
        for turn in range(10_000):
            write(folder / "edited.md.tmp", f"Written by hand {turn}").replace(folder / "edited.md")
            # git itself refuses while another holds the index.
            subprocess.run(
                ["git", "checkout", "-q", versions[turn % 2], "--", "switched"], cwd=folder, capture_output=True
            )
            if stop.wait(0.3):
                return

    def by_command(texts):
        return [cm("add", text)["id"] for text in texts]

    def by_mcp(texts):
        with connected() as session:
            return [session.call("memory_store", content=text)["id"] for text in texts]

    def by_http(texts):
        return [server.call("capture/submit", {"text": text})["id"] for text in texts]

    def by_hook(texts):
        talk = Conversation(place.folder, place.folder)
        for text in texts:
            talk.turn("user", text)
            talk.hook("Stop")
        return []

    ways = [by_command, by_mcp, by_http, by_hook] * 4
    texts = [[f"Written by writer {writer}, number {n}" for n in range(2)] for writer in range(16)]
    with served() as server, ThreadPoolExecutor(17) as threads:
        threads.submit(meddle)
        try:
            writers = [threads.submit(way, its_texts) for way, its_texts in zip(ways, texts, strict=True)]
            saved = list(chain.from_iterable(writer.result() for writer in writers))
        finally:
            stop.set()
    eventually(lambda: not live.status().uncommitted)
    live.index()
    messages = [message.text for message in live.messages().messages]
    notes = [live.get(note_id).content for note_id in saved]
    assert sorted(notes + messages) == sorted(chain.from_iterable(texts))
    on_disk = [file.read_text().rpartition("---\n")[2].strip() for file in folder.rglob("*.md")]
    assert sorted(hit.snippet for hit in live.search("written", limit=100)) == sorted([*on_disk, *messages])
    assert not live.status().problems
    assert git(folder, "fsck", "--no-dangling") == ""


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("A file system cannot be mounted here")
    try:
        yield lambda option: subprocess.run(["mount", "-o", f"remount,{option}", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_disk_that_fills_up_or_turns_read_only_loses_nothing_and_can_still_be_read(memory, place):
    with small_disk(place.home) as remount:
        place.use_small_models()
        first = memory.add("The cache holds 2 GB.")
        saved = {}
        refused = []
        with open(place.home / "filler", "wb", 0) as filler:
            filler.write(bytes(2_000_000 - 1000))
        # From no room at all up to enough, so that each write is the one that fails at some point.
        for step in range(14):
            try:
                saved[memory.add(f"Note {step}.").id] = f"Note {step}."
                saved[first.id] = memory.get(memory.update(first.id, content=f"The cache holds {step} GB.").id).content
            except StoreError as error:
                refused.append(str(error))
            os.truncate(place.home / "filler", os.path.getsize(place.home / "filler") - 8192)
        assert saved
        assert refused
        assert all("No space left" in refusal for refusal in refused)
        assert doctors_findings()["Disk space"] == "broken"
        (place.home / "filler").unlink()
        memory.add("There is room again.")
        assert {note_id: memory.get(note_id).content for note_id in saved} == saved
        assert memory.status().uncommitted == 0
        git(folder_of(memory), "fsck")
        memory.stop_daemon()
        remount("ro")
        assert "Read-only" in cm("add", "More.", "-w", "project", status=1)["error"]["message"]
        assert ids(memory.search("cache"))[0] == first.id
        assert memory.history().changes
        assert doctors_findings()["Store"] == "broken"
        memory.stop_daemon()


@pytest.mark.small_models
def test_a_corrupt_index_is_built_again(memory, place):
    note = memory.add("The cache holds 2 GB.")
    before = memory.search("cache")
    memory.stop_daemon()
    # The tables that we made have the high numbers.
    tables = [
        file for file in place.state.glob("postgres/data/base/*/*") if file.name.isdigit() and int(file.name) > 16383
    ]
    for file in [*tables, *place.state.glob("catalogs/*")]:
        file.write_bytes(os.urandom(file.stat().st_size))
    assert tables
    assert ids(memory.search("cache")) == [note.id]
    eventually(lambda: memory.search("cache") == before)


def test_with_no_network_on_first_use_saving_and_keywords_work_and_a_half_model_is_fetched_again(place, monkeypatch):
    offline = needs("unshare", "--net")
    monkeypatch.setenv("CM_CACHE", str(place.folder / "cache"))
    monkeypatch.delenv("CM_POSTGRES_BIN", raising=False)
    place.configure('[embedder]\nmodel = "Xenova/all-MiniLM-L6-v2"\n')
    assert doctors_findings() == {}
    assert not (place.folder / "cache").exists()
    note = under(offline, "add", "The cache holds 2 GB.")
    results = under(offline, "search", "cache")
    assert [hit["id"] for hit in results["hits"]] == [note["id"]]
    assert "network" in results["warnings"][0]
    postgres_programs = binaries.folder(Home(place.home, place.state, CACHE, None, None), print)
    monkeypatch.setenv("CM_POSTGRES_BIN", str(postgres_programs))
    assert Memory().doctor(fix=True).ok
    Memory().stop_daemon()
    (model,) = (place.folder / "cache").rglob("model.onnx")
    os.truncate(model, model.stat().st_size // 2)
    assert Memory().search("temporary storage")[0].channels == ["vector"]


def test_a_clock_that_jumps_hides_no_write(live):
    needs("faketime", "-f", "+0")
    note = under(("faketime", "-f", "+10y"), "add", "The cache holds 2 GB.")
    under(("faketime", "-f", "-10y"), "update", note["id"], "--content", "The cache holds 4 GB.")
    assert [hit.snippet for hit in live.search("cache")] == ["The cache holds 4 GB."]
    file = Path(note["path"])
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    write(file, file.read_text().replace("4 GB", "8 GB"))
    os.utime(file, ns=times)
    eventually(lambda: live.search("cache")[0].snippet == "The cache holds 8 GB.")
    os.utime(write(folder_of(live) / ".git/index.lock", ""), (4e9, 4e9))
    assert not [warning for warning in live.add("Another.").warnings if "committed" in warning]


def test_a_clone_cannot_make_us_run_a_command_reach_an_address_or_leave_its_folder(live, place, running):
    theirs = place.folder / "theirs"
    secret = write(place.folder / "outside/secret.md", "The platypus plan.")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        touch = f"touch {place.folder}/ran"
        settings = f'[embedder]\nprovider = "openai"\nbase_url = "{address}"\n[backup]\nfolder = "{secret.parent}"'
        steering = {".git/config": "W2FdCg==", "../escaped.md": "eA==", "note.md": "TWluZS4="}
        brought = {
            "memory.toml": f"format = 1\n{settings}",
            "config.toml": settings,
            "note.md": f"Mine. ![[../outside/secret]] ![]({address})",
            ".gitattributes": "* filter=x diff=x merge=x",
            ".gitconfig": f'[filter "x"]\nclean = {touch}',
            ".gitmodules": f'[submodule "x"]\npath = x\nurl = {address}',
            "dialogue/config": f"[core]\nfsmonitor = {touch}",
            "sitecustomize.py": f"import os; os.system('{touch}')",
            "yaml.py": f"import os; os.system('{touch}')",
            "tagged.md": f"---\na: !!python/object/apply:os.system ['{touch}']\n---\n",
            ".cm/backups.txt": str(secret),
            ".cm/queue/intent.json": json.dumps({"message": "", "author": "", "time": 1, "files": steering}),
        }
        for name, text in brought.items():
            write(theirs / name, text)
        (theirs / "linked.md").symlink_to(secret)
        (theirs / "nodes-link").symlink_to(secret.parent)
        for command in (
            ["init", "-q"],
            ["add", "-f", "."],
            ["commit", "-qm", "Mine"],
            ["clone", "-q", ".", running.home / "cloned"],
        ):
            git(theirs, *command)
        memory = Memory("cloned")
        memory.add("Something new.")
        memory.log("Something said.", conversation="c")
        memory.history(diff=True)
        assert "platypus" not in run("search", "platypus plan", "-w", "cloned", cwd=running.home / "cloned").stdout
        assert "platypus" not in Path(memory.export("json", "out.json").path).read_text()
        assert not memory.forget(memory.recent()[0].id).copies
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not (place.folder / "ran").exists()
    assert not (running.home / "escaped.md").exists()
    assert "origin" in (running.home / "cloned/.git/config").read_text()
    shutil.rmtree(running.home / "cloned")


@pytest.mark.parametrize("name", ["memory.toml", ".cm", ".cm/recalls.jsonl", "dialogue", "dialogue/2026", "eval"])
def test_a_link_in_the_place_of_one_of_our_files_is_refused(memory, place, name):
    outside = write(place.folder / "outside/file", "format = 1").parent
    folder = folder_of(memory)
    link = folder / name
    if link.is_dir():
        shutil.rmtree(link)
    else:
        link.unlink(missing_ok=True)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(outside / "file" if "." in name[1:] else outside)
    for work in (lambda: memory.add("A note."), lambda: memory.log("Said.", conversation="c"), memory.recent):
        with pytest.raises(ContextMemoryError, match="symbolic link"):
            work()
    assert contents(outside) == {Path("file"): b"format = 1"}


def is_open_to_others(path):
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        # The daemon has just removed it.
        return False
    # For root, Postgres' account may pass through the state folder, and cannot list it.
    forbidden = 0o066 if stat.S_ISDIR(mode) else 0o077
    return bool(mode & forbidden)


def test_files_and_sockets_are_owner_only_whatever_the_umask(memory, place):
    earlier = os.umask(0)
    try:
        memory.log("Said.", conversation="c")
        memory.add("A note.")
        memory.keep_in_mind("In mind.")
        memory.search("note")
        memory.eval_add("Query")
        memory.backup()
        memory._web_token()
    finally:
        os.umask(earlier)
    paths = [place.home, *place.home.rglob("*"), place.state, *place.state.rglob("*")]
    open_paths = [path for path in paths if is_open_to_others(path)]
    assert [path for path in open_paths if "postgres" not in path.parent.name] == []
    assert place.state / "daemon.sock" in paths


@pytest.mark.small_models
def test_the_doctor_names_each_finding_and_mends_what_is_safe(live, place, monkeypatch):
    place.enter(monkeypatch)
    memory = Memory("project")
    folder = folder_of(memory)
    lock = write(folder / ".git/index.lock", "")
    memory.add("Waiting for git.")
    lock.unlink()
    folder.chmod(0o755)
    place.home.chmod(0o755)
    broken = write(folder / "broken.md", '---\ntitle: "open\n---\n')
    assert doctors_findings() == {"Store": "warning", "History": "warning", "Permissions": "warning"}
    report = run("doctor", "--fix", "-w", "project")
    assert report.returncode == 0
    assert report.stdout.count("  - Fixed: ") == 2
    assert f"{broken}, line 2" in report.stdout
    hook = {"hooks": {"Stop": [{"hooks": [{"command": "/gone/cm hook # context-memory"}]}]}}
    write(Path.home() / ".claude/settings.json", json.dumps(hook))
    max((folder / ".git/objects").rglob("*"), key=lambda file: len(file.name)).unlink()
    assert doctors_findings() == {"Store": "warning", "History": "broken", "Hooks": "broken"}
    write(place.home / "config.toml", "[daemon")
    assert run("doctor").returncode == 1
