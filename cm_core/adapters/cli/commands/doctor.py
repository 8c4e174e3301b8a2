import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Diagnosis

_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}


def show(result: Diagnosis) -> None:
    output.line(output.styled("# Context Memory", bold=True))
    output.line()
    for check in result.checks:
        state = output.styled(f"({check.state}):", fg=_COLOURS.get(check.state))
        output.line(f"- **{check.name}**", state, check.detail)
        if check.fixed:
            output.line(f"  - Fixed: {check.fixed}")
        if check.remedy:
            output.line(f"  - Remedy: {check.remedy}")
    output.line()
    output.line("Nothing is broken." if result.ok else "Something is broken.")


@listed(Section.RUNNING, 3)
@command(show)
@click.option("--fix", is_flag=True, help="Do what is safe: waiting commits, modes, downloads and the index.")
def doctor(memory: Memory, fix: bool) -> Diagnosis:
    """Check everything that the memory needs, and name the remedy for each finding.

    It exits with 1 only if something is broken.

    \b
    Examples:
      cm doctor --fix
    """
    return memory.doctor(fix=fix)
