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
from cm_core.model.vocab import NEEDS_REGROUNDING
from cm_core.text import quoting
from cm_core.text.control_characters import spelled_out
from cm_core.text.plural import counted

if TYPE_CHECKING:
    from cm_core.model.results.conversations import Message
    from cm_core.model.results.daemon import DaemonStatus
    from cm_core.model.results.exchange import Ingested, Skipped
    from cm_core.model.results.health import Initialised
    from cm_core.model.results.notes import Added, FullNote
    from cm_core.model.results.search import Hit, Hits, Neighbor

_SHOWN = 20
_TAGS_SHOWN = 8


class _Styled(str):
    """Text whose escape sequences are our own."""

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


def warning(notice: str) -> None:
    line(styled("Note:", fg="yellow"), notice, err=True)


def local_time(at: str, layout: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromisoformat(at).astimezone().strftime(layout)
    except (ValueError, OverflowError):
        return at


def redacted(kinds: list[str], *, hint: bool = True) -> None:
    if kinds:
        way_out = "(--allow-secrets keeps them)" if hint else ""
        line(styled("Masked:", fg="yellow"), ", ".join(kinds), dim(way_out))


def daemon(status: DaemonStatus) -> None:
    if status.pid:
        line(f"The daemon runs as process {status.pid}. Postgres: {status.postgres}. Model: {status.embedder}.")
        for change in status.model_changes:
            line(change)
    else:
        line("The daemon is not running. The next search starts it.")


def hits(result: Hits) -> None:
    if not result.hits:
        line("Nothing found.")
    has_several_workspaces = len({hit.workspace for hit in result}) > 1
    for position, hit in enumerate(result):
        if position:
            line()
        if hit.kind == "message":
            _message_hit(hit)
        else:
            _note_hit(hit, with_workspace=has_several_workspaces)
        if replaced := quoting.replaced_by(hit, result.hits):
            line(" ", styled("May replace", fg="yellow"), ", ".join(replaced))
        if hit.rivals:
            line(" ", styled("May be replaced by", fg="yellow"), ", ".join(hit.rivals))
        caveats(hit, indent=" ")
        if hit.explanation:
            parts = ", ".join(f"{name} {part:+.3f}" for name, part in hit.explanation.items())
            line(" ", dim(f"{hit.score:.3f} = {parts}"))


def caveats(shown: Hit | FullNote, indent: str = "") -> None:
    """Says which paths have left the repository or moved, and names a branch that is not merged."""
    if shown.missing_paths:
        line(indent, styled("No longer in the repository:", fg="yellow"), ", ".join(shown.missing_paths))
    for path, new_path in shown.moved_paths.items():
        line(indent, styled("Moved:", fg="yellow"), f"{path} is now {new_path}")
    if shown.unmerged_branch:
        line(indent, styled("From a branch that is not merged:", fg="yellow"), shown.unmerged_branch)


def _message_hit(hit: Hit) -> None:
    line(note_id(hit.id), dim(_score(hit)))
    if hit.card and hit.card.outcome:
        line(" ", dim("task:"), hit.card.task)
    quotation(hit.speaker or "", hit.at or "", hit.snippet)
    if hit.card and hit.card.changed:
        line(" ", dim("changed:"), ", ".join(hit.card.changed))


def _note_hit(hit: Hit, *, with_workspace: bool) -> None:
    line(note_id(hit.id), mark(hit.status), styled(hit.title, bold=True))
    tags = " ".join(f"#{tag}" for tag in hit.tags[:_TAGS_SHOWN])
    facts = [hit.type, hit.date, quoting.schedule_mark(hit), tags]
    if with_workspace:
        facts.append(hit.workspace)
    if hit.channels:
        facts.append(_score(hit))
    line(" ", dim(" · ".join(fact for fact in facts if fact)))
    repeats_title = hit.snippet.strip().rstrip(".") == hit.title
    if not repeats_title:
        for text in hit.snippet.splitlines():
            line(" ", text)
    if hit.status == NEEDS_REGROUNDING:
        line(" ", styled("Behind its sources. To renew it:", fg="yellow"), quoting.renewal(hit.id))
    for other in hit.relations:
        neighbor(other, "  ")


def _score(hit: Hit) -> str:
    """A hit that no query has found has no score."""
    channels = ", ".join(hit.channels)
    return f"{hit.score:.2f} by {channels}" if hit.score else f"by {channels}"


def message(original: Message, *, is_main: bool = True) -> None:
    line(note_id(original.id) if is_main else dim(original.id))
    quotation(original.speaker, original.at, original.text)


def quotation(speaker: str, at: str, text: str) -> None:
    line(" ", styled(f"{speaker} said on {local_time(at, '%Y-%m-%d at %H:%M')}:", bold=True))
    for quoted_line in text.splitlines():
        line("  >", quoted_line)


def neighbor(other: Neighbor, indent: str = "") -> None:
    details = []
    if other.depth > 1:
        details.append(f"via {other.via}")
    if other.weight != 1:
        details.append(f"weight {other.weight:g}")
    if other.note:
        details.append(other.note)
    in_brackets = f"({', '.join(details)})" if details else ""
    relation = styled(indent + other.relation, fg="magenta")
    line(relation, note_id(other.id), mark(other.status), other.title, dim(in_brackets))


def mark(status: str) -> str:
    return "" if status == "active" else styled(f"[{status}]", fg="red")


def added(note: Added, mark: str = "") -> None:
    line("Saved" if note.created else "Already saved as", note_id(note.id), note.title)
    line(" ", dim(f"{note.type} · {note.path}"))
    if mark:
        line(" ", mark)
    redacted(note.redacted)
    for other in note.similar:
        if other not in note.rivals:
            line(styled("Similar:", fg="yellow"), note_id(other.id), other.title)
    for other in note.rivals:
        line(styled("May replace:", fg="yellow"), note_id(other.id), other.title)
    if note.rivals:
        old_id = note.rivals[0].id if len(note.rivals) == 1 else "ID"
        line(f"If it does, run: cm update {note.id} --supersedes {old_id}. If both are true, do nothing.")


def ingested(result: Ingested) -> None:
    for note in result.nodes[:_SHOWN]:
        line("New    " if note.created else "Renewed", note_id(note.id), note.title)
    _more(len(result.nodes))
    for gone in result.removed:
        line("Removed", note_id(gone.id), gone.title)
    refused = [file for file in result.skipped if code_of(file.reason) is not Code.UNCHANGED]
    skipped(refused)
    redacted(result.redacted, hint=False)
    verb = "Would write" if result.dry_run else "Wrote"
    unchanged = len(result.skipped) - len(refused)
    remark = f"Unchanged: {unchanged:,}." if unchanged else ""
    line(f"{verb} {counted(len(result.nodes), 'note')} to {result.workspace}.", remark)


def skipped(items: list[Skipped]) -> None:
    for item in items[:_SHOWN]:
        place = f"{item.path}, position {item.line}" if item.line else item.path
        line(styled(f"Skipped {place}:", fg="yellow"), item.reason)
    _more(len(items))


def _more(count: int) -> None:
    if count > _SHOWN:
        line(dim(f"And {count - _SHOWN:,} more, which --json lists."))


def initialised(result: Initialised) -> None:
    line("The workspace", note_id(result.workspace), f"is at {result.path}, with {counted(result.nodes, 'note')}.")
