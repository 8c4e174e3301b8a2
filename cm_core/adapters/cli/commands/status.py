from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Status
from cm_core.text.plural import counted


def show(status: Status) -> None:
    output.line(output.note_id(status.workspace), output.dim(status.path))
    counts = [counted(status.nodes, "note"), counted(status.messages, "message")]
    if status.pending:
        counts.append(f"{status.pending:,} to index")
    if status.uncommitted:
        counts.append(f"{status.uncommitted:,} to commit")
    output.line(", ".join(counts))
    if not status.capture:
        output.line("Capture is off.")
    if status.hook_misses:
        output.line(f"The prompt hook got no answer in time for {counted(status.hook_misses, 'prompt')} in 30 days.")
    output.daemon(status.daemon)
    for problem in status.problems:
        place = f"{problem.path}, line {problem.line}:" if problem.line else f"{problem.path}:"
        output.line(output.styled(place, fg="yellow"), problem.message)


@listed(Section.WORKSPACES, 3)
@command(show)
def status(memory: Memory) -> Status:
    """Show what is waiting, and which files need a look.

    \b
    Examples:
      cm status
    """
    return memory.status()
