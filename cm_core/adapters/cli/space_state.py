"""Prints how things stand in a space, for `cm space` and `cm get`."""

from cm_core.adapters.cli import output
from cm_core.model.results.spaces import SpaceEntry, SpaceState, SpaceThread
from cm_core.text import quoting


def show_state(state: SpaceState) -> None:
    if not state.threads and not state.changed:
        output.line("Nothing is in it yet. To put notes or threads in: cm space NAME --add ID")
        return
    if state.threads:
        output.line(output.styled("Threads", bold=True))
        for thread in state.threads:
            _show_thread(thread)
        _show_omitted(state.omitted.get("threads"))
    _show_entries("Due", state.due, state.omitted.get("due"))
    _show_entries("Changed lately", state.changed, state.omitted.get("changed"))


def _show_thread(thread: SpaceThread) -> None:
    output.line(" ", output.note_id(thread.id), thread.title, output.dim(thread.state))
    if not thread.summary_id:
        return
    output.line("   ", output.note_id(thread.summary_id), thread.summary or "")
    if thread.is_summary_behind:
        behind = output.styled("The summary is behind. To renew it:", fg="yellow")
        output.line("   ", behind, quoting.renewal(thread.summary_id))


def _show_entries(heading: str, entries: list[SpaceEntry], omitted: int | None) -> None:
    if entries:
        output.line(output.styled(heading, bold=True))
    for entry in entries:
        output.line(" ", output.dim(entry.date), output.note_id(quoting.short_id(entry.id)), entry.text)
    _show_omitted(omitted)


def _show_omitted(count: int | None) -> None:
    if count:
        output.line(" ", output.dim(f"and {count:,} more"))
