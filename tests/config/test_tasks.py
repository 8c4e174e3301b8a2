"""A task runs in a process of its own, and can be given values."""

import pytest

from cm_core import Unavailable
from cm_core.config import process

TASK = """
from cm_core.config import process
from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress
import sys

def work(report):
    if "refuse" in sys.argv:
        raise Unavailable("not today")
    report(Progress("Counted", sum(map(len, process.given_to_task())), 0))

def main():
    process.serve_task(work)
"""
# More than a pipe holds.
VALUES = [b"x" * 100_000] * 3


@pytest.fixture(autouse=True)
def counting_task(tmp_path, monkeypatch):
    (tmp_path / "counting.py").write_text(TASK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_a_task_reads_all_that_it_is_given():
    steps = []
    process.run_task("counting", report=steps.append, given=iter(VALUES))
    assert [step.done for step in steps] == [300_000]


def test_one_that_fails_before_it_has_read_them_says_why():
    with pytest.raises(Unavailable, match="not today"):
        process.run_task("counting", "refuse", report=print, given=VALUES)


def test_one_whose_values_break_off_does_not_go_on_with_a_part():
    def breaking_off():
        yield from VALUES
        raise LookupError

    steps = []
    with pytest.raises(LookupError):
        process.run_task("counting", report=steps.append, given=breaking_off())
    assert steps == []
