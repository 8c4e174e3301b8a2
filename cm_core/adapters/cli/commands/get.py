import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.space_state import show_state
from cm_core.memory import Memory
from cm_core.model.results.conversations import FullMessage
from cm_core.model.results.notes import FullNote
from cm_core.model.results.work import Card
from cm_core.text import quoting

_FIELDS = ("type", "relevance", "date", "valid_from", "valid_until", "parent", "source", "revision", "path")


def show(note: FullNote | FullMessage | Card) -> None:
    if isinstance(note, Card):
        _show_card(note)
        return
    if isinstance(note, FullMessage):
        for message in (*note.before, note, *note.after):
            output.message(message, is_main=message is note)
        if note.rivals:
            output.line(output.dim("may be replaced by:"), ", ".join(note.rivals))
        return
    output.line(output.note_id(note.id), output.mark(note.status), output.styled(note.title, bold=True))
    _show_facts(note)
    output.caveats(note)
    output.line()
    if note.content or not note.present_state:
        output.line(note.content)
    if note.present_state:
        show_state(note.present_state)
    if note.unsupported:
        output.line()
    for sentence in note.unsupported:
        output.line(output.styled("Not borne out by its sources:", fg="yellow"), sentence)
    _show_other_notes(note)


def _show_card(card: Card) -> None:
    output.line(output.note_id(card.id), output.dim(output.local_time(card.at)))
    facts = {
        "task": card.task,
        "outcome": card.outcome,
        "changed": ", ".join(card.changed),
        "read": ", ".join(path for path in card.files if path not in card.changed),
        "open": "; ".join(card.open),
        "branch": f"{card.branch} (not merged)" if card.unmerged_branch else card.branch,
        "commit": card.commit,
    }
    for name, text in facts.items():
        if text:
            output.line(output.dim(f"{name}:"), text)
    for fix in card.fixes:
        output.line()
        output.line(output.styled("Failed:", fg="red"), fix.command)
        for error_line in fix.error.splitlines():
            output.line("  >", error_line)
        for step in fix.steps:
            output.line(" ", output.dim("ran" if step.command else "changed"), step.command or step.path or "")


def _show_facts(note: FullNote) -> None:
    facts = {name.replace("_", " "): getattr(note, name) for name in _FIELDS}
    facts["tags"] = note.tags
    facts["private"] = "yes" if note.private else None
    facts |= note.properties
    facts["due"] = facts.get("due") or note.due
    if note.done:
        facts["done"] = "true"
    facts["derived, as of"] = note.as_of if note.derived else None
    facts["sources"] = note.source_ids
    facts["may be replaced by"] = note.rivals
    facts["needs regrounding"] = note.needs_regrounding
    facts["to renew it"] = quoting.renewal(note.id) if note.needs_regrounding else None
    for name, value in facts.items():
        if value:
            items = value if isinstance(value, list) else [value]
            output.line(output.dim(f"{name}:"), ", ".join(str(item) for item in items))


def _show_other_notes(note: FullNote) -> None:
    topics = [note.topic] if note.topic else []
    groups = {"similar": note.similar, "recalled with": note.recalled_with, "topic": topics}
    if note.relations or any(groups.values()):
        output.line()
    for neighbor in note.relations:
        output.neighbor(neighbor)
    for name, others in groups.items():
        for other in others:
            output.line(output.dim(name), output.note_id(other.id), other.title)


@listed(Section.EVERY_DAY, 3)
@command(show)
@click.argument("id")
def get(memory: Memory, id: str) -> FullNote | FullMessage | Card:
    """Print one note in full, a message with its neighbours, or the card of a conversation.

    \b
    Examples:
      cm get dec-7k3m9q
      cm get 'standup#3'
      cm get 5f0c9a2e
    """
    return memory.get(id)
