"""The one scheduler of the daemon's background work."""

import threading

import pytest
from support import eventually

from cm_core.daemon.scheduler import Job, Lane, Scheduler

HOUR = 3600


@pytest.fixture
def scheduler():
    stopped = threading.Event()
    yield Scheduler(stopped)
    stopped.set()


def test_a_job_runs_once_for_each_value(scheduler):
    runs = []
    for version in (1, 1, 2, 2):
        scheduler.run_if_due(Job("nearest", lambda version=version: runs.append(version), once_for=version))
    assert runs == [1, 2]


def test_a_job_waits_out_its_pause_and_others_do_not(scheduler):
    runs = []
    for name in ("topics", "topics", "backup"):
        scheduler.run_if_due(Job(name, lambda name=name: runs.append(name), pause=HOUR))
    assert runs == ["topics", "backup"]


def test_a_failure_is_logged_and_puts_the_job_off(scheduler, caplog):
    def fail():
        raise OSError(28, "No space left on device")

    for _ in range(2):
        scheduler.run_if_due(Job("shop, backup", fail, pause_after_failure=HOUR))
    assert caplog.messages == ["shop, backup: No space left on device"]


def test_a_lane_goes_on_after_a_failure(scheduler):
    runs = []
    jobs = [Job("broken", lambda: 1 / 0, once_for=1), Job("sound", lambda: runs.append("sound"))]
    scheduler.start([Lane(lambda: jobs, interval=0.01)])
    eventually(lambda: len(runs) > 1)


def test_a_job_that_hangs_holds_up_only_its_own_lane(scheduler):
    is_hanging = threading.Event()
    released = threading.Event()
    committed = threading.Event()

    def hang():
        is_hanging.set()
        released.wait()

    def commit():
        if is_hanging.is_set():
            committed.set()

    scheduler.start([Lane(lambda: [Job("slow", hang)], 0.01), Lane(lambda: [Job("commit", commit)], 0.01)])
    eventually(committed.is_set)
    released.set()


def test_a_lane_can_be_woken_before_its_time(scheduler):
    wake = threading.Event()
    ran = threading.Event()
    scheduler.start([Lane(lambda: [Job("embed", ran.set)], interval=HOUR, wake=wake)])
    wake.set()
    eventually(ran.is_set)
