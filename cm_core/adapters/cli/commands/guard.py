from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.guards import Guard, Guards
from cm_core.text.plural import counted

_MATCHES_SHOWN = 10


def show(result: Guards) -> None:
    options = click.get_current_context().params
    if not result.guards:
        output.line("No guard is on. To make one of a rule: cm guard RULE")
    for listed_guard in result.guards:
        _show_patterns(listed_guard)
        if options["trying"] is not None:
            output.line("  It refuses that." if listed_guard.matches else "  It lets that pass.")
        elif not options["off"] and (options["rule"] or options["dry_run"]):
            _show_matches(listed_guard, result.calls_checked)
    if options["dry_run"] or (options["rule"] and options["trying"] is not None):
        output.line("Nothing was changed.")
    elif options["rule"] and not options["off"]:
        output.line(f"It is on, for this machine. To switch it off: cm guard {result.guards[0].id} --off")


def _show_patterns(listed_guard: Guard) -> None:
    state = "on" if listed_guard.on else "off"
    title = listed_guard.rule or "(its rule is gone)"
    output.line(output.note_id(listed_guard.id), title, output.dim(f"{state} · {listed_guard.workspace}"))
    for pattern in listed_guard.commands:
        output.line("  command", output.styled(pattern, bold=True))
    for pattern in listed_guard.paths:
        output.line("  path", output.styled(pattern, bold=True))


def _show_matches(listed_guard: Guard, calls_checked: int) -> None:
    if not calls_checked:
        output.line("  Claude Code has no recent calls of this project to try it on.")
        return
    output.line(f"  Of {counted(calls_checked, 'recent call')}, it would have refused {len(listed_guard.matches)}.")
    for match in listed_guard.matches[:_MATCHES_SHOWN]:
        output.line("   ", output.dim(f"{match.date} {match.tool}"), match.text)


@listed(Section.RUNNING)
@command(show)
@click.argument("rule", required=False)
@click.option("--command", "commands", metavar="PATTERN", multiple=True, help='Refuse this, such as "pip install".')
@click.option("--path", "paths", metavar="PATTERN", multiple=True, help="Refuse changes here, such as migrations/.")
@click.option("--off", is_flag=True, help="Switch the guard off.")
@click.option("--dry-run", is_flag=True, help="Only show the recent calls that it would have refused.")
@click.option("--try", "trying", metavar="COMMAND|PATH", help="Only say whether it refuses this.")
def guard(memory: Memory, rule: str | None, **options: Any) -> Guards:
    """Make a rule refuse an agent's tool calls, or list the guards.

    RULE is the id of a convention note. Without a pattern, the rule's words suggest one. A guard holds on this machine
    only, and only a person can switch it on or off.

    \b
    Examples:
      cm guard conv-k3v9qa --dry-run
      cm guard conv-k3v9qa --command "git push --force|-f"
      cm guard conv-k3v9qa --off
    """
    return memory.guard(rule, **options)
