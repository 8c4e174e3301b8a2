"""For the tests of what keeps a daemon from leaving when it is idle."""

from support.commands import cm
from support.places import temporary_place
from support.waiting import eventually, is_alive

SHORT_IDLE_TIME = "[daemon]\nidle_minutes = 0.1\n"


def wait_until_an_unused_daemon_has_left():
    """Starts a daemon in another home and waits for its end. By then the test's older one has been idle for longer."""
    with temporary_place() as other_place:
        other_place.use_small_models()
        other_place.configure(SHORT_IDLE_TIME)
        pid = cm("daemon", "start", env=other_place.variables)["pid"]
        eventually(lambda: not is_alive(pid))
