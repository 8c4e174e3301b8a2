import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Capture


def show(result: Capture) -> None:
    state = "on" if result.capture else "off"
    output.line(f"Capture is {state} for", output.note_id(result.workspace), "on this machine.")


@listed(Section.CONVERSATIONS, 5)
@command(show)
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
def capture(memory: Memory, state: str | None) -> Capture:
    """Switch the keeping of conversations on or off.

    What is said while it is off is never captured later.

    \b
    Examples:
      cm capture off
    """
    return memory.capture(None if state is None else state == "on")
