import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.derived import Thought
from cm_core.model.results.thoughts import Tasks
from cm_core.text import quoting


def show(result: Thought | Tasks) -> None:
    if isinstance(result, Tasks):
        _show_tasks(result)
        return
    output.added(result, quoting.schedule_mark(result))
    if result.entities:
        output.line("Related to", *map(output.note_id, result.entities))


def _show_tasks(result: Tasks) -> None:
    if not result.tasks:
        output.line("There is no such task or date.")
    for task in result.tasks:
        when = f"{task.due or 'no day':10} {task.due_time or '':5}"
        shown_when = output.styled(when, fg="yellow") if task.is_due else output.dim(when)
        output.line(shown_when, output.note_id(task.id), task.title, output.dim(f"· {task.type}"))


@listed(Section.LAYERS, 9)
@command(show)
@click.argument("text", required=False, callback=or_stdin)
@click.option("--open", "lists_open", is_flag=True, help="List the open tasks and the coming dates.")
@click.option("--due", is_flag=True, help="List only those that are due.")
def thought(memory: Memory, text: str | None, lists_open: bool, due: bool) -> Thought | Tasks:
    """Save a loose thought, which is sorted and linked for you.

    It becomes a thought, task, idea, reference, date or person. A task or a date gets the day that it names.

    \b
    Examples:
      cm thought "Call Ada about the licence"
      cm thought "Zahnarzt Dienstag 14 Uhr"
      cm thought --due
    """
    if (text is None) != (lists_open or due):
        raise click.UsageError("Give either a thought's text, or --open or --due for a list.")
    return memory.tasks(due=due) if text is None else memory.thought(text)
