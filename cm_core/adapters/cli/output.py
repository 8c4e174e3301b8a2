"""Prints for a person. Colour appears only on a terminal, and a note's text cannot steer that terminal."""

from __future__ import annotations

import io
import os
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from cm_core.adapters.cli.wording import WORDING
from cm_core.model.notice import code_of, worded
from cm_core.model.notice_codes import Code
from cm_core.text.control_characters import spelled_out

if TYPE_CHECKING:
    from cm_core.model.results.conversations import Message
    from cm_core.model.results.daemon import DaemonStatus
    from cm_core.model.results.exchange import Ingested, Skipped
    from cm_core.model.results.health import Initialised
    from cm_core.model.results.notes import Added
    from cm_core.model.results.search import Hit, Hits, Neighbor

_SHOWN = 20


class _Styled(str):
    __slots__ = ()


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def styled(text: str, **style: Any) -> str:
    return _Styled(click.style(spelled_out(text), **style) if text else "")


def dim(text: str) -> str:
    return styled(text, dim=True)


def note_id(text: str) -> str:
    return styled(text, fg="cyan")


def line(*parts: str, err: bool = False) -> None:
    """Prints the parts that are not empty, with a space between them. A notice appears in the terminal's words."""
    text = " ".join(_printable(part) for part in parts if part)
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def _printable(part: str) -> str:
    if isinstance(part, _Styled):
        return part
    return spelled_out(worded(part, WORDING))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(at: str, layout: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromisoformat(at).astimezone().strftime(layout)
    except (ValueError, OverflowError):
        return at


def redacted(kinds: list[str], *, hint: bool = True) -> None:
    if kinds:
        line(styled("Masked:", fg="yellow"), ", ".join(kinds), dim("(--allow-secrets keeps them)" * hint))


def daemon(status: DaemonStatus) -> None:
    if status.pid:
        line(f"The daemon runs as process {status.pid}. Postgres: {status.postgres}. Model: {status.embedder}.")
    else:
        line("The daemon is not running. The next search starts it.")


def hits(found: Hits) -> None:
    if not found.hits:
        line("Nothing found.")
    several = len({each.workspace for each in found}) > 1
    for position, each in enumerate(found):
        if position:
            line()
        hit(each, with_workspace=several)
        if each.explanation:
            line(
                " ",
                dim(
                    f"{each.score:.3f} = " + ", ".join(f"{name} {part:+.3f}" for name, part in each.explanation.items())
                ),
            )


def hit(found: Hit, *, with_workspace: bool) -> None:
    if found.kind == "message":
        line(note_id(found.id), dim(f"{found.score:.2f} by {', '.join(found.channels)}"))
        quotation(found.speaker or "", found.at or "", found.snippet)
        return
    line(note_id(found.id), mark(found.status), styled(found.title, bold=True))
    facts = [found.type, found.date, " ".join(f"#{tag}" for tag in found.tags[:8]), found.workspace * with_workspace]
    if found.channels:
        facts.append(f"{found.score:.2f} by {', '.join(found.channels)}")
    line(" ", dim(" · ".join(filter(None, facts))))
    if found.snippet.strip().rstrip(".") != found.title:
        for text in found.snippet.splitlines():
            line(" ", text)
    for other in found.relations:
        neighbor(other, "  ")


def message(said: Message, *, is_main: bool = True) -> None:
    line(note_id(said.id) if is_main else dim(said.id))
    quotation(said.speaker, said.at, said.text)


def quotation(speaker: str, at: str, text: str) -> None:
    line(" ", styled(f"{speaker} said on {local_time(at, '%Y-%m-%d at %H:%M')}:", bold=True))
    for each in text.splitlines():
        line("  >", each)


def neighbor(other: Neighbor, indent: str = "") -> None:
    about = [f"via {other.via}" * (other.depth > 1), f"weight {other.weight:g}" * (other.weight != 1), other.note]
    relation = styled(indent + other.relation, fg="magenta")
    line(
        relation,
        note_id(other.id),
        mark(other.status),
        other.title,
        dim(f"({', '.join(filter(None, about))})" * any(about)),
    )


def mark(status: str) -> str:
    return "" if status == "active" else styled(f"[{status}]", fg="red")


def added(note: Added) -> None:
    line("Saved" if note.created else "Already saved as", note_id(note.id), note.title)
    line(" ", dim(f"{note.type} · {note.path}"))
    redacted(note.redacted)
    for other in note.similar:
        line(styled("Similar:", fg="yellow"), note_id(other.id), other.title)


def ingested(result: Ingested) -> None:
    for note in result.nodes[:_SHOWN]:
        line("New    " if note.created else "Renewed", note_id(note.id), note.title)
    _more(len(result.nodes))
    for gone in result.removed:
        line("Removed", note_id(gone.id), gone.title)
    skipped([each for each in result.skipped if code_of(each.reason) is not Code.UNCHANGED])
    redacted(result.redacted, hint=False)
    unchanged = sum(code_of(each.reason) is Code.UNCHANGED for each in result.skipped)
    written = (
        f"{'Would write' if result.dry_run else 'Wrote'} {counted(len(result.nodes), 'note')} to {result.workspace}."
    )
    line(written, f"Unchanged: {unchanged:,}." * bool(unchanged))


def skipped(found: list[Skipped]) -> None:
    for each in found[:_SHOWN]:
        line(styled(f"Skipped {each.path}{f', position {each.line}' * bool(each.line)}:", fg="yellow"), each.reason)
    _more(len(found))


def _more(count: int) -> None:
    if count > _SHOWN:
        line(dim(f"And {count - _SHOWN:,} more, which --json lists."))


def initialised(result: Initialised) -> None:
    line("The workspace", note_id(result.workspace), f"is at {result.path}, with {counted(result.nodes, 'note')}.")
