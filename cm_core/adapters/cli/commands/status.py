import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Arrival, SessionBudget, Status
from cm_core.text import quoting
from cm_core.text.plural import counted

_REASONS = {
    "briefing": "the briefing",
    "prompt": "it fits the prompt",
    "rule": "a rule applies",
    "guard": "a guard refused a call",
    "fix": "the error was met before",
    "file": "it is about the file",
}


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
    if status.budget:
        _show_budget(status.budget)
    output.daemon(status.daemon)
    for problem in status.problems:
        place = f"{problem.path}, line {problem.line}:" if problem.line else f"{problem.path}:"
        output.line(output.styled(place, fg="yellow"), problem.message)
    if status.arrivals == []:
        output.line("The hooks have told no agent anything in the last 30 days.")
    for arrival in reversed(status.arrivals or []):
        _show_arrival(arrival)


def _show_budget(budget: SessionBudget) -> None:
    sentences = [f"The hooks' budget is {counted(budget.tokens, 'token')} a session."]
    if budget.session:
        sentences.append(f"The latest has used {budget.used:,}.")
    if budget.used_by_subagents:
        sentences.append(f"Its subagents got {budget.used_by_subagents:,}.")
    if budget.held_back:
        sentences.append(f"{counted(budget.held_back, 'arrival')} did not fit.")
    output.line(*sentences)


def _show_arrival(arrival: Arrival) -> None:
    facts = [_REASONS.get(arrival.why, arrival.why), counted(arrival.tokens, "token")]
    if arrival.for_subagent:
        facts.append("for a subagent")
    if arrival.held_back:
        facts.append("held back by the budget")
    when_and_where = f"{output.local_time(arrival.at)} {quoting.short_id(arrival.session)}"
    output.line(output.dim(when_and_where), f"{arrival.event}: {', '.join(facts)}")
    for item in arrival.items:
        output.line(" ", output.note_id(quoting.short_id(item.id)), item.title)


@listed(Section.WORKSPACES, 3)
@command(show)
@click.option("--arrivals", is_flag=True, help="Also show what the hooks have told agents lately, and why.")
def status(memory: Memory, arrivals: bool) -> Status:
    """Show what is waiting, and which files need a look.

    \b
    Examples:
      cm status
      cm status --arrivals
    """
    return memory.status(arrivals=arrivals)
