"""The command `cm`: finds a command's module, and turns errors into messages and exit statuses."""

import json
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import NoReturn

import click

from cm_core.adapters.cli import command_table, output
from cm_core.adapters.cli.wording import WORDING
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.notice import worded_error
from cm_core.version import VERSION

# Exit statuses.
_FAILED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130

# These take the earlier skill's flags as `cm COMMAND` too. Elsewhere, `-n 5` or `-p 8080` is more likely a mistake.
_COMMANDS_OF_EARLIER_SKILL = (
    *("add", "search", "update", "delete", "relate", "tree", "cleanup"),
    *("ingest", "curate", "export", "import", "init", "stats"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names: list[str] = []
        for summaries in command_table.SECTIONS.values():
            names += summaries
        return names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_table.load(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(_no_such_command(args[0], names))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, summaries in command_table.SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(summaries.items()))


def _no_such_command(typed: str, names: list[str]) -> str:
    from difflib import get_close_matches

    message = f'There is no command "{typed}".'
    if close := get_close_matches(typed, names, n=1):
        message += f' Did you mean "{close[0]}"?'
    return message


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="Context Memory")
def cm() -> None:
    """Long-term memory for AI agents and the people who work with them.

    \b
    Examples:
      cm add "We chose Postgres, because one engine does keywords and vectors."
      cm search "Welche Datenbank nutzen wir?"
      cm search --help
    """


def main(arguments: Sequence[str] | None = None, *, is_script: bool = False) -> NoReturn:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    before_text = takewhile(lambda word: word != "--", arguments)
    as_json = "--json" in before_text
    output.use_utf8()
    try:
        if arguments and (is_script or arguments[0] in _COMMANDS_OF_EARLIER_SKILL):
            from cm_core.adapters.cli import earlier_flags

            arguments = earlier_flags.translate(arguments[0], arguments[1:])
        sys.exit(cm.main(arguments or ["--help"], "cm", standalone_mode=False) or 0)
    except click.UsageError as error:
        hint = f" See {error.ctx.command_path} --help." if error.ctx else ""
        fail(BadInput(error.format_message() + hint), as_json)
    except ContextMemoryError as error:
        fail(error, as_json)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if not as_json:
            raise
        fail(ContextMemoryError(f"This is a bug: {error!r}. Run the command without --json for details."), as_json)


def fail(error: ContextMemoryError, as_json: bool) -> NoReturn:
    message = worded_error(error, WORDING)
    if as_json:
        click.echo(json.dumps({"error": {"code": error.code, "message": message}}))
    else:
        output.line(output.styled("Error:", fg="red", bold=True), message, err=True)
    if sys.argv[1:2] == ["hook"]:
        # To Claude Code, 2 means "erase the user's prompt".
        sys.exit(0)
    sys.exit(_BAD_INPUT if isinstance(error, BadInput) else _FAILED)
