"""`cm review` on a real terminal."""

import os
import pty
import select
import signal
import subprocess
import termios
from contextlib import contextmanager

import pytest
from support import COMMAND, PATIENCE_SECONDS, folder_of, run
from support.inbox import add_duplicates, add_rivals, block_daemon, note_files, write_old_note


@pytest.fixture(autouse=True)
def no_daemon(place):
    block_daemon(place.state)


class Terminal:
    def __init__(self, keyboard, process):
        self.keyboard = keyboard
        self.process = process

    def press(self, keys="", until="[q]uit: "):
        """Types the keys, and returns what appears up to the next question."""
        os.write(self.keyboard, keys.encode())
        shown = b""
        while until.encode() not in shown:
            readable, _, _ = select.select([self.keyboard], [], [], PATIENCE_SECONDS)
            assert readable, shown
            shown += os.read(self.keyboard, 10_000)
        return shown.decode()


@contextmanager
def reviewing(*flags):
    keyboard, screen = pty.openpty()
    settings = termios.tcgetattr(screen)
    command = [*COMMAND, "review", "-w", "project", *flags]
    variables = os.environ | {"NO_COLOR": "1"}
    # A shell's background job ignores interrupts, and its children would too.
    with_interrupts = ["env", "--default-signal=INT", *command]
    process = subprocess.Popen(with_interrupts, stdin=screen, stdout=screen, stderr=screen, env=variables)
    try:
        yield Terminal(keyboard, process)
        assert process.wait(PATIENCE_SECONDS) == 0
        assert termios.tcgetattr(screen) == settings
    finally:
        process.kill()
        os.close(keyboard)
        os.close(screen)


def verdicts(memory):
    return [answer.verdict for answer in reversed(memory.review_answers().answers)]


def test_one_key_answers_each_item_and_the_last_can_be_undone(memory):
    earlier, _ = add_rivals(memory)
    add_duplicates(memory)
    memory.thread("Evil \x1b]0;title\x07 thread", candidate=True)
    write_old_note(memory)
    with reviewing() as terminal:
        first = terminal.press()
        for expected in ("1 of 4", "not compared by meaning", "2024-01-10", "30 seconds", "2025-03-01", "60 seconds"):
            assert expected in first
        assert "Please run the linter" in terminal.press("a")
        assert memory.get(earlier).status == "superseded"
        assert "1 of 4" in terminal.press("u")
        assert memory.get(earlier).status == "active"
        terminal.press("e")
        assert "\x1b" not in terminal.press("d")
        assert "The fax is in the hall." in terminal.press("s")
        assert "That was the last one." in terminal.press("A")
        assert "Is this outdated?" in terminal.press("u")
        assert "Answered 2 items, and skipped 1." in terminal.press("q", until="skipped 1.")
    assert verdicts(memory) == ["reversed", "dismissed"]


def test_keys_typed_ahead_count_and_arrow_keys_do_not(memory):
    add_rivals(memory)
    add_duplicates(memory)
    with reviewing() as terminal:
        terminal.press()
        terminal.press("\x1b[A\x1bOA\x1b[1;5Dx\nü" + "ddq", until="Answered 2 items")
    assert verdicts(memory) == ["dismissed", "dismissed"]


def test_a_note_that_changes_while_it_is_shown_is_shown_again(memory):
    earlier, later = add_rivals(memory)
    with reviewing() as terminal:
        terminal.press()
        memory.update(later, append="In staging.")
        shown = terminal.press("a")
        assert "Not done:" in shown
        assert "In staging." in shown
        terminal.process.send_signal(signal.SIGINT)
        # Python misses a signal that comes just before a read, until that read returns. This key means nothing.
        terminal.press("0", until="")
    assert memory.get(earlier).status == "active"


def test_what_an_answer_has_settled_on_the_side_is_not_asked(memory):
    add_rivals(memory)
    memory.add("The request timeout of the gateway is 90 seconds.")
    with reviewing() as terminal:
        assert "1 of 3" in terminal.press()
        assert "2 of 2" in terminal.press("a")
        terminal.press("\x04", until="Answered 1 item")


def test_json_and_a_pipe_only_list(memory):
    add_rivals(memory)
    before = note_files(folder_of(memory))
    with reviewing("--json") as terminal:
        assert '"kind": "rival"' in terminal.press(until="warning_codes")
    assert "may replace" in run("review", "-w", "project", stdin="aaa").stdout
    assert note_files(folder_of(memory)) == before
    assert "No such command" in run("review", "acept", "x").stderr
