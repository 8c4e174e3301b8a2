"""What all commands share: `-w`, `--json`, `--agent`, progress, and text that looks like an option."""

import json
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.progress import showing_progress
from cm_core.adapters.cli.wording import WORDING
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.results.as_json import as_reply

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else self._text_last(ctx, args))

    def _text_last(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Move the arguments behind `--`, so that "- buy milk" and "--- a rule" are text."""
        known = {
            name: 0 if option.is_flag else option.nargs
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in (*option.opts, *option.secondary_opts)
        }
        options: list[str] = []
        texts: list[str] = []
        rest = args.copy()
        while rest:
            if (word := rest.pop(0)) == "--":
                texts, rest = texts + rest, []
            elif word in known or _OPTION.fullmatch(word):
                if len(rest) < (values := known.get(word, 0)):
                    ctx.fail(f"Option {word} needs a value.")
                options, rest = [*options, word, *rest[:values]], rest[values:]
            else:
                texts.append(word)
        unknown = [word for word in options if _OPTION.fullmatch(word) and word.partition("=")[0] not in known]
        if self.name == "search" and not texts and len(unknown) == 1:
            # With no other query, `--no-verify` is what is being looked for.
            options.remove(unknown[0])
            texts = unknown
        return [*options, "--", *texts]


class CommandGroup(click.Group):
    """A command with verbs of its own. `-w` and `--json` may stand before the verb too."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        verbs = (
            n
            for n, word in enumerate(args)
            if word in self.commands and args[n - 1 : n] not in (["-w"], ["--workspace"])
        )
        at = next(verbs, 0)
        return super().parse_args(ctx, [*args[at : at + 1], *args[:at], *args[at + 1 :]] or ["--help"])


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
                    output.line(output.styled("Note:", fg="yellow"), warning, err=True)
            return 0 if getattr(result, "ok", True) else 1

        command = click.command(name, cls=_Command)(run)
        command.params += [
            click.Option(["-w", "--workspace"], metavar="NAME", help="Use this workspace.", shell_complete=_workspaces),
            click.Option(["--json", "print_json"], is_flag=True, help="Print one JSON object."),
            click.Option(["--agent", "as_agent"], is_flag=True, help="Leave out what is private, as MCP does."),
        ]
        return command

    return decorate


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def or_stdin(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """`-` stands for standard input."""
    if value != "-" or ctx.resilient_parsing:
        return value
    return decoded(sys.stdin.buffer.read(4 * vocab.MAX_NOTE_BYTES + 8))


def decoded(data: bytes) -> str:
    from cm_core.text import encoding

    text = encoding.text_of(data)
    if "\0" in text:
        raise BadInput("This is binary data, and a note holds text.")
    return encoding.clean(text).removesuffix("\n")


def _workspaces(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    found = Memory().workspaces().workspaces
    return [each.workspace for each in found if each.workspace.startswith(typed)]


def _types(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in vocab.TYPES if name.startswith(typed)]


def note_fields() -> Callable[[F], F]:
    return options(
        click.option("--title", help="Default: the first sentence."),
        click.option(
            "--type", metavar="TYPE", shell_complete=_types, help="decision, lesson, bug, config, or your own."
        ),
        click.option("--tags", metavar="A,B", multiple=True, callback=joined, help="Tags, separated by commas."),
        click.option("--relevance", metavar="|".join(vocab.RELEVANCES), help="Default: medium."),
        click.option("--confidence", metavar="|".join(vocab.CONFIDENCES), help="How sure the writer is."),
        click.option("--parent", metavar="ID", help="The note above this one in the tree."),
        click.option("--source", help="Where the knowledge comes from."),
        click.option("--source-date", metavar="DATE", help="When the source said it."),
        click.option("--valid-from", metavar="DATE", help="The first day on which it is true."),
        click.option("--valid-until", metavar="DATE", help="The last day on which it is true."),
        click.option("--temporal-confidence", metavar="TEXT", help="How sure these dates are, such as inferred."),
        click.option("--allow-secrets", is_flag=True, help="Store what looks like a secret, unmasked."),
    )


def filters() -> Callable[[F], F]:
    return options(
        click.option("--limit", type=int, default=10, show_default=True, help="At most this many."), narrowing()
    )


def narrowing() -> Callable[[F], F]:
    return options(
        click.option("--type", metavar="TYPE", multiple=True, shell_complete=_types, help="Only this type."),
        click.option("--tag", metavar="TAG", multiple=True, help="Only with this tag. Repeat it to ask for several."),
        click.option("--since", metavar="DATE", help="Only from this day, month or year on."),
        click.option("--until", metavar="DATE", help="Only up to this day, month or year."),
        click.option("--all", is_flag=True, help="Also what is outdated, superseded or expired."),
    )


def joined(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) if values else None


def properties() -> Callable[[F], F]:
    def pairs(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
        if wrong := [value for value in values if "=" not in value[1:]]:
            raise click.BadParameter(f'"{wrong[0]}" must have the form KEY=VALUE.')
        return dict(value.split("=", 1) for value in values)

    return click.option(
        "--property", "properties", metavar="KEY=VALUE", multiple=True, callback=pairs, help="Can be repeated."
    )


def sources() -> Callable[[F], F]:
    about = "The messages or notes that it rests on."
    return click.option(
        "--source-ids", "--sources", "source_ids", metavar="A,B", multiple=True, callback=joined, help=about
    )
