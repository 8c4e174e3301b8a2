"""What a running process has used, as Linux tells it."""

import os
from contextlib import suppress
from pathlib import Path


def processor_seconds(pid: int) -> float:
    """The time of a process and of all its children, whether those still run or not."""
    seconds = 0.0
    # A child may end at any moment.
    with suppress(OSError):
        # Fields 14 to 17 are the user and system time of the process, and of its finished children.
        fields = Path(f"/proc/{pid}/stat").read_text().split()
        seconds += sum(int(ticks) for ticks in fields[13:17]) / os.sysconf("SC_CLK_TCK")
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            seconds += sum(processor_seconds(int(child)) for child in file.read_text().split())
    return seconds


def megabytes(pid: int, field: str) -> int:
    """`field` is VmRSS for the memory that the process has now, and VmHWM for the most that it has had."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) // 1024
