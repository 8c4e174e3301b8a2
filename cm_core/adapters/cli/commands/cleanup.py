from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.history import Finding, Review
from cm_core.text.plural import counted

_KINDS = ("contradictions", "duplicates", "expired", "dangling", "stale", "orphaned")
_SHOWN = 20


def show(review: Review) -> None:
    if not any(getattr(review, kind) for kind in _KINDS):
        output.line("There is nothing to review.")
    for kind in _KINDS:
        if findings := getattr(review, kind):
            _show_kind(kind, findings)
    if review.marked:
        output.line(f"Marked {counted(len(review.marked), 'note')} as outdated.")


def _show_kind(kind: str, findings: list[Finding]) -> None:
    heading = output.styled(f"{kind.capitalize()} ({len(findings):,})", bold=True)
    hint = f"the first {_SHOWN}; --json has all" if len(findings) > _SHOWN else ""
    output.line(heading, output.dim(hint))
    for finding in findings[:_SHOWN]:
        reason = output.dim(f"({finding.reason})")
        output.line(" ", output.note_id(finding.id), finding.title, reason, output.note_id(finding.other or ""))


@listed(Section.HISTORY, 5)
@command(show)
@click.option("--older-than", metavar="AGE", default="90", show_default=True, help="Days, 12w, 6m, 1y, or a date.")
@click.option("--status", metavar="|".join(vocab.STATUSES), help="Only the notes with this status.")
@click.option("--auto-mark", is_flag=True, help="Mark the stale notes as outdated.")
def cleanup(memory: Memory, **options: Any) -> Review:
    """List stale, expired, orphaned, repeated and contradicting notes.

    Nothing is deleted.

    \b
    Examples:
      cm cleanup
      cm cleanup --older-than 1y --auto-mark
    """
    return memory.cleanup(**options)
