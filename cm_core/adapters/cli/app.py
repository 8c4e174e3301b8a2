"""The command `cm`: finds the module for a verb, and turns errors into messages and exit statuses."""

import importlib
import json
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from cm_core.adapters.cli import output
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.version import VERSION

# In the order of the help page. Each name has its module in `commands`.
SECTIONS = {
    "Every day": ("add", "search", "get", "update", "recent"),
    "Conversations": ("log", "context", "session", "intent", "capture"),
    "In and out": ("ingest", "curate", "import", "export", "validate"),
    "Layers": ("insight", "reground", "working", "episode", "lessons", "thread", "space", "handoff", "thought"),
    "Relations": ("relate", "unrelate", "entity", "neighbors", "path", "tree", "topics"),
    "History and upkeep": (
        "history",
        "delete",
        "restore",
        "forget",
        "cleanup",
        "merge",
        "consolidate",
        "sync",
        "backup",
    ),
    "Quality and language models": ("eval", "ask", "reflect", "distill", "costs"),
    "Workspaces": ("init", "link", "status", "stats"),
    "Running it": ("serve", "setup", "doctor", "mcp", "hook", "index", "daemon", "completion"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{__package__}.commands.{cmd_name}".replace(".import", ".import_"))
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], self.list_commands(ctx), 1)
            ctx.fail(f'There is no command "{args[0]}".' + "".join(f' Did you mean "{name}"?' for name in close))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(90)) for name, command in commands if command])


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


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    output.use_utf8()
    try:
        sys.exit(cm.main(arguments or ["--help"], "cm", standalone_mode=False) or 0)
    except click.UsageError as error:
        hint = f" See {error.ctx.command_path} --help." if error.ctx else ""
        fail(BadInput(error.format_message() + hint), as_json)
    except ContextMemoryError as error:
        fail(error, as_json)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        if not as_json:
            raise
        fail(ContextMemoryError(f"This is a bug: {error!r}. Run the command without --json for details."), as_json)


def fail(error: ContextMemoryError, as_json: bool) -> NoReturn:
    if as_json:
        click.echo(json.dumps({"error": {"code": error.code, "message": str(error)}}))
    else:
        output.line(output.styled("Error:", fg="red", bold=True), str(error), err=True)
    # To Claude Code, 2 means "erase the user's prompt".
    sys.exit(0 if sys.argv[1:2] == ["hook"] else 2 if isinstance(error, BadInput) else 1)
