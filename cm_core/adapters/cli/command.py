"""What all commands share: `-w`, `--json`, `--agent`, progress, and text that looks like an option."""

import json
import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.progress import showing_progress
from cm_core.adapters.cli.wording import WORDING
from cm_core.memory import Memory
from cm_core.model.results.as_json import as_reply

R = TypeVar("R")

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else self._text_last(ctx, args))

    def _text_last(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Move the arguments behind `--`, so that "- buy milk" and "--- a rule" are text."""
        value_counts = count_values(self.get_params(ctx))
        options: list[str] = []
        texts: list[str] = []
        rest = args.copy()
        while rest:
            word = rest.pop(0)
            if word == "--":
                texts += rest
                break
            if word not in value_counts and not _OPTION.fullmatch(word):
                texts.append(word)
                continue
            count = value_counts.get(word, 0)
            if len(rest) < count:
                ctx.fail(f"Option {word} needs a value.")
            options += [word, *rest[:count]]
            del rest[:count]
        unknown = [word for word in options if _OPTION.fullmatch(word) and word.partition("=")[0] not in value_counts]
        if self.name == "search" and not texts and len(unknown) == 1:
            # With no other query, `--no-verify` is what is being looked for.
            options.remove(unknown[0])
            texts = unknown
        return [*options, "--", *texts]


def count_values(parameters: Iterable[click.Parameter]) -> dict[str, int]:
    """How many values follow each flag."""
    counts = {}
    for parameter in parameters:
        if isinstance(parameter, click.Option):
            for flag in parameter.opts + parameter.secondary_opts:
                counts[flag] = 0 if parameter.is_flag else parameter.nargs
    return counts


class CommandGroup(click.Group):
    """A command with subcommands. `-w` and `--json` may stand before the subcommand too."""

    def __init__(self, *arguments: Any, default: str | None = None, **options: Any) -> None:
        """`default` is the subcommand that runs if none is named. Without one, the help is shown."""
        super().__init__(*arguments, **options)
        self._default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = self._subcommand_first(args)
        has_only_options = not args or args[0].startswith("-")
        wants_help = any(word in ctx.help_option_names for word in args)
        if self._default and has_only_options and not wants_help and not ctx.resilient_parsing:
            args = [self._default, *args]
        return super().parse_args(ctx, args or ["--help"])

    def _subcommand_first(self, args: list[str]) -> list[str]:
        for position, word in enumerate(args):
            is_workspace = position > 0 and args[position - 1] in ("-w", "--workspace")
            if word in self.commands and not is_workspace:
                return [word, *args[:position], *args[position + 1 :]]
        return args


def command(show: Callable[[R], None], name: str | None = None) -> Callable[[Callable[..., R]], click.Command]:
    """Make a command of a function that takes a `Memory` first. `show` presents its result to a person."""

    def decorate(function: Callable[..., R]) -> click.Command:
        @wraps(function)
        def run(workspace: str | None, print_json: bool, as_agent: bool, **options: Any) -> int:
            workspace = options.pop("workspace_name", None) or workspace
            with showing_progress() as progress:
                memory = Memory(workspace, client="cli", agent=as_agent, progress=progress)
                result = function(memory, **options)
            if print_json:
                click.echo(json.dumps(as_reply(result, WORDING), ensure_ascii=False))
            else:
                show(result)
                for warning in getattr(result, "warnings", ()):
                    output.warning(warning)
            return 0 if getattr(result, "ok", True) else 1

        command = click.command(name, cls=_Command)(run)
        command.params += [
            click.Option(["-w", "--workspace"], metavar="NAME", help="Use this workspace.", shell_complete=_workspaces),
            click.Option(["--json", "print_json"], is_flag=True, help="Print one JSON object."),
            click.Option(["--agent", "as_agent"], is_flag=True, help="Leave out what is private, as MCP does."),
        ]
        return command

    return decorate


def _workspaces(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    locations = Memory().workspaces().workspaces
    return [location.workspace for location in locations if location.workspace.startswith(typed)]
