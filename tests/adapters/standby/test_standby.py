"""A command that a standby process runs must behave as if it had run by itself."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, ROOT, cm, eventually, git, is_alive, run, temporary_place
from support.claude_code import Conversation
from support.disk import copy_code

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.store import dialogue
from cm_core.store.local import hook_state
from cm_core.store.workspace import Workspace

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text(),
    reason="Only Linux has a standby process, and not in a sandbox.",
)

ALONE = {"CM_STANDBY": "off"}


def is_handed_over(**options):
    """Runs a command, and says whether it left the work to another process, and so had no need of click."""
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "recent"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, **options)
    return " click\n" not in done.stderr


def standby_processes(place):
    """The ids of the home's standby processes and of their forks."""
    pids = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            is_standby = b"standby.server" in (folder / "cmdline").read_bytes()
            if is_standby and bytes(place.state) in (folder / "environ").read_bytes():
                pids.append(int(folder.name))
        except OSError:
            continue
    return pids


def only_standby_process(place):
    """Waits until the forks of earlier commands have gone."""
    return eventually(lambda: _only_one(standby_processes(place)))


def _only_one(pids):
    return pids[0] if len(pids) == 1 else None


@pytest.fixture(scope="module")
def shared_place():
    with temporary_place() as place:
        place.use_small_models()
        yield place


@pytest.fixture
def ready(place, shared_place, monkeypatch):
    """A home with a daemon and a standby process, and a new workspace in it."""
    shared_place.enter(monkeypatch)
    monkeypatch.setenv("CM_WORKSPACE", f"w{os.urandom(4).hex()}")
    Memory().start_daemon()
    eventually(is_handed_over)
    return shared_place


def waiting_for_input(place, *arguments):
    """Starts a command that reads its input. Returns it and its fork, once that has begun to read."""
    server = only_standby_process(place)
    command = subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    # This is more than a pipe holds.
    command.stdin.write(b" " * 200_000)
    command.stdin.flush()
    (fork,) = set(standby_processes(place)) - {server}
    return command, fork


@pytest.mark.parametrize(
    "arguments",
    [
        ["search", "Größe"],
        ["search", "--help"],
        ["recent", "--json"],
        ["get", "dec-aaaaaa"],
        ["add", "Text", "--titel", "x"],
        ["add", "Die Größe ist 3 µm."],
        ["hook"],
    ],
)
def test_output_and_status_are_the_same(ready, arguments):
    Memory().add("Die Größe ist 3 µm.")
    Memory().index()
    forked = run(*arguments)
    alone = run(*arguments, env=ALONE)
    assert (forked.returncode, forked.stdout, forked.stderr) == (alone.returncode, alone.stdout, alone.stderr)


def test_a_fork_has_the_commands_input_folder_and_variables(ready, monkeypatch):
    monkeypatch.delenv("CM_WORKSPACE")
    repository = ready.folder / "shop"
    git(ready.folder, "init", repository)
    identity = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Ada"}
    added = cm("add", "-", stdin="Größe".encode("utf-16"), cwd=repository, env=identity)
    assert added["workspace"].startswith("shop-")
    assert added["title"] == "Größe"
    assert git(ready.home / added["workspace"], "log", "-1", "--format=%cn") == "Ada\n"


def test_a_fork_has_the_commands_time_zone(ready):
    message = cm("log", "Hello", "--conversation", "chat", "--at", "2026-03-01T12:00:00Z")
    assert "at 21:00" in run("get", message["id"], env={"TZ": "JST-9"}).stdout


def test_a_script_takes_the_earlier_flags_and_a_shells_descriptor(ready):
    code = "from cm_core.adapters import cli; cli.main(is_script=True)"
    script = [sys.executable, "-P", "-c", code, "add"]
    subprocess.run([*script, "--content", "From a flag"], check=True)
    subprocess.run(["bash", "-c", '"$@" --content-file <(echo From a pipe)', "bash", *script], check=True)
    assert {hit.title for hit in Memory().recent()} == {"From a flag", "From a pipe"}


def test_a_terminal_gets_colour(ready, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "add", "Text"], stdout=theirs, check=True)
    assert b"\x1b[36m" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("arguments", "number", "status"),
    [
        (["add", "-"], signal.SIGINT, 130),
        (["add", "-"], signal.SIGTERM, -signal.SIGTERM),
        (["add", "-"], signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_a_signal_to_the_command_ends_its_fork(ready, arguments, number, status):
    command, fork = waiting_for_input(ready, *arguments)
    with command:
        # The command passes signals on from just after it has sent its request.
        eventually(lambda: _catches_sigterm(command.pid))
        command.send_signal(number)
        assert command.wait() == status
        eventually(lambda: not is_alive(fork))


def test_a_signal_to_a_hook_ends_its_fork(ready, tmp_path):
    """A hook reads its input before it hands over, so this one waits for the lock of the conversations."""
    conversation = Conversation(tmp_path, tmp_path)
    conversation.turn("user", "Waiting")
    event = {"hook_event_name": "Stop", "session_id": conversation.id, "transcript_path": str(conversation.transcript)}
    server = only_standby_process(ready)
    with dialogue.lock(Workspace.open(Home.find(), Memory().workspace)):
        with subprocess.Popen([*COMMAND, "hook"], stdin=subprocess.PIPE) as command:
            command.stdin.write(json.dumps(event).encode())
            command.stdin.close()
            eventually(lambda: hook_state.beginning(Home.find(), conversation.id))
            (fork,) = set(standby_processes(ready)) - {server}
            command.terminate()
            assert command.wait() == 0
        eventually(lambda: not is_alive(fork))


def _catches_sigterm(pid):
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) & 1 << (signal.SIGTERM - 1)


def test_a_save_whose_fork_is_killed_fails_and_is_not_done_again(ready):
    command, fork = waiting_for_input(ready, "add", "-")
    os.kill(fork, signal.SIGKILL)
    output, _ = command.communicate(b"Text")
    assert command.returncode == -signal.SIGKILL
    assert output == b""
    assert not Memory().recent()


def test_a_save_works_once_while_the_standby_process_hangs(ready):
    server = only_standby_process(ready)
    os.kill(server, signal.SIGSTOP)
    try:
        cm("log", "Hello", "--conversation", "chat")
    finally:
        os.kill(server, signal.SIGCONT)
    assert is_handed_over()
    assert len(Memory().messages("chat").messages) == 1


def test_a_command_with_other_limits_gets_no_fork_even_at_the_right_address(ready):
    code = """
import json, resource, socket
from cm_core.adapters.standby import channel
address = channel.address(channel.rights_of("self"))
greetings = []
for _ in range(2):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        greetings.append(len(connection.recv(10)))
    resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))
print(json.dumps(greetings))
"""
    assert resource.getrlimit(resource.RLIMIT_NOFILE) != (99, 99)
    assert json.loads(subprocess.check_output([sys.executable, "-P", "-c", code])) == [4, 0]


def test_a_command_that_may_be_in_a_sandbox_is_never_handed_over():
    code = """
import ctypes
from cm_core.adapters.standby import channel
PR_SET_NO_NEW_PRIVS = 38
ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
channel.rights_of("self")
"""
    refused = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert "may be in a sandbox" in refused.stderr


def test_changed_code_is_used_at_once(ready, monkeypatch):
    code = copy_code(ready.folder / "copy")
    monkeypatch.setenv("PYTHONPATH", str(code))
    eventually(is_handed_over)
    output = Path("cm_core/adapters/cli/output.py")
    (code / output).write_text((ROOT / output).read_text().replace("Nothing found.", "Nothing at all."))
    assert run("recent").stdout == "Nothing at all.\n"
    Memory().stop_daemon()


def test_it_comes_and_goes_with_the_daemon(ready):
    Memory().stop_daemon()
    eventually(lambda: not standby_processes(ready))
    assert not is_handed_over()
    assert not standby_processes(ready)
