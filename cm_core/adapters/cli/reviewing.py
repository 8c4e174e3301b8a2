"""Shows the inbox to a person, and takes their answers with one key each."""

import sys
import termios
import tty
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.wording import WORDING
from cm_core.memory import Memory
from cm_core.model.errors import ContextMemoryError
from cm_core.model.notice import Notice, worded_error
from cm_core.model.results.review import Inbox, InboxAnswer, InboxItem
from cm_core.text.plural import counted

_NOTHING_TO_REVIEW = "There is nothing to review."
_QUESTIONS = {
    "rival": "Does the later replace the earlier?",
    "duplicate": "Do these say the same?",
    "unsupported": "Its sources do not seem to bear this out. Is it wrong?",
    "rule": "Is this a rule?",
    "thread": "Is this a thread?",
    "type": "Is this more than a thought?",
    "entity": "Is this one person, organisation, place or system?",
    "stale": "Is this outdated?",
}
_LINES_SHOWN = 8
_IDS_SHOWN = 5
_ESCAPE = "\x1b"
_END_OF_INPUT = ("", "\x04")


def notes_of(answer: InboxAnswer) -> str:
    """An entity may have hundreds. The last is the one that accepting has made."""
    ids = answer.notes
    if len(ids) > _IDS_SHOWN:
        ids = [*ids[: _IDS_SHOWN - 1], "…", ids[-1]]
    return output.dim(" ".join(ids))


def show_inbox(inbox: Inbox) -> None:
    if not inbox.items:
        output.line(_NOTHING_TO_REVIEW)
        return
    for item in inbox.items:
        output.line(output.note_id(item.id), item.text)
    output.line(output.dim("Answer with: cm review accept ITEM, or cm review dismiss ITEM"))


def show_answer(answer: InboxAnswer) -> None:
    done = "Kept the earlier of" if answer.verdict == "reversed" else answer.verdict.capitalize()
    output.line(done, output.note_id(answer.id), notes_of(answer))


def show_undone(answer: InboxAnswer) -> None:
    output.line("Undid the answer to", output.note_id(answer.id))


def interview(memory: Memory) -> None:
    """Asks about each item, until the person quits."""
    inbox = memory.review()
    _warn(inbox.warnings)
    if not inbox.items:
        output.line(_NOTHING_TO_REVIEW)
        return
    session = _Session(memory, inbox.items)
    with _single_keys(), suppress(KeyboardInterrupt):
        session.run()
    output.line(f"\nAnswered {counted(len(session.answered), 'item')}, and skipped {len(session.skipped):,}.")


class _Session:
    """One sitting at the terminal."""

    def __init__(self, memory: Memory, items: list[InboxItem]) -> None:
        self._memory = memory
        self._waiting = items
        # The ids of items. Undo goes back through those that were answered in this sitting, and no further.
        self.answered: list[str] = []
        self.skipped: set[str] = set()

    def run(self) -> None:
        # After the last answer, there is still the chance to undo it.
        while self._waiting or self.answered:
            key = self._ask()
            if key == "q":
                return
            try:
                self._act_on(key)
            except ContextMemoryError as error:
                output.line(output.styled("Not done:", fg="red"), worded_error(error, WORDING))
                self._reload()

    def _ask(self) -> str:
        choices = {}
        if self._waiting:
            item = self._waiting[0]
            done = len(self.answered) + len(self.skipped)
            _show_item(item, done + 1, done + len(self._waiting))
            choices["a"] = "[a]ccept"
            if item.kind == "rival":
                choices["e"] = "the [e]arlier is right"
            choices["d"] = "[d]ismiss"
            choices["s"] = "[s]kip"
        else:
            output.line("\nThat was the last one.")
        if self.answered:
            choices["u"] = "[u]ndo"
        choices["q"] = "[q]uit"
        click.echo(f"{', '.join(choices.values())}: ", nl=False)
        key = _read_one_of(choices)
        click.echo(key)
        return key

    def _act_on(self, key: str) -> None:
        if key == "u":
            self._undo()
        elif key == "s":
            self.skipped.add(self._waiting.pop(0).id)
        else:
            self._answer(self._waiting[0], key)

    def _answer(self, item: InboxItem, key: str) -> None:
        if key == "d":
            answer = self._memory.review_dismiss(item.id, if_revision=item.revision)
        else:
            answer = self._memory.review_accept(item.id, keep_earlier=key == "e", if_revision=item.revision)
        show_answer(answer)
        _warn(answer.warnings)
        self.answered.append(item.id)
        self._waiting.remove(item)
        changed_ids = set() if key == "d" else set(item.ids)
        if any(changed_ids.intersection(other.ids) for other in self._waiting):
            # Those may have been settled along with this one.
            self._reload()

    def _undo(self) -> None:
        item_id = self.answered.pop()
        answer = self._memory.review_undo(item_id)
        show_undone(answer)
        _warn(answer.warnings)
        self._reload()
        self._waiting.sort(key=lambda item: item.id != item_id)

    def _reload(self) -> None:
        self._waiting = [item for item in self._memory.review().items if item.id not in self.skipped]


def _show_item(item: InboxItem, position: int, total: int) -> None:
    output.line()
    question = output.styled(_QUESTIONS[item.kind], bold=True)
    output.line(output.dim(f"{position:,} of {total:,}"), question, output.dim(item.id))
    for statement in item.statements:
        output.line(" ", statement.date, output.note_id(statement.id))
        lines = [line for line in statement.text.splitlines() if line.strip()]
        for line in lines[:_LINES_SHOWN]:
            output.line("   ", line)
        if len(lines) > _LINES_SHOWN:
            output.line("   ", output.dim("…"))
    output.line(output.dim("If you accept:"), item.effect)


def _warn(warnings: list[Notice]) -> None:
    for warning in warnings:
        output.line(output.styled("Note:", fg="yellow"), warning, err=True)


@contextmanager
def _single_keys() -> Iterator[None]:
    """Has the terminal hand over each key at once, and not echo it.

    `click.getchar` switches for each key, which drops what was typed while the last answer was being saved.
    """
    settings = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)


def _read_one_of(keys: Iterable[str]) -> str:
    """Waits for one of these keys. The end of the input counts as quitting."""
    while True:
        key = sys.stdin.read(1)
        if key in _END_OF_INPUT:
            return "q"
        if key == _ESCAPE:
            _skip_escape_sequence()
        elif key.lower() in keys:
            return key.lower()


def _skip_escape_sequence() -> None:
    """An arrow key sends a letter too, such as the A of ESC [ A, which must not accept anything."""
    if sys.stdin.read(1) not in ("[", "O"):
        return
    while character := sys.stdin.read(1):
        if character.isalpha() or character == "~":
            return
