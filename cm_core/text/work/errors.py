"""Picks the lines of a failed command's output that say what went wrong."""

from cm_core.text.pasted import log_lines

_MOST_LINES = 4


def telling_lines(output: str) -> str:
    """The few lines that say what went wrong. It is empty if the output names no error."""
    return "\n".join(log_lines.worst_errors(output)[:_MOST_LINES])
