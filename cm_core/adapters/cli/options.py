"""The options that several commands have in common."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from cm_core.model import vocab
from cm_core.model.errors import BadInput

F = TypeVar("F", bound=Callable[..., Any])

# Enough to see that a text is too long for a note, even in UTF-32 with a byte order mark.
_MOST_INPUT_BYTES = 4 * vocab.MAX_NOTE_BYTES + 8


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def or_stdin(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """`-` stands for standard input."""
    if value != "-" or ctx.resilient_parsing:
        return value
    return decoded(sys.stdin.buffer.read(_MOST_INPUT_BYTES))


def decoded(data: bytes) -> str:
    from cm_core.text import encoding

    text = encoding.text_of(data)
    if "\0" in text:
        raise BadInput("This is binary data, and a note holds text.")
    return encoding.clean(text).removesuffix("\n")


def _types(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in vocab.TYPES if name.startswith(typed)]


def note_fields() -> Callable[[F], F]:
    return _together(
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
    return _together(
        click.option("--limit", type=int, default=10, show_default=True, help="At most this many."), narrowing()
    )


def narrowing() -> Callable[[F], F]:
    return _together(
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
