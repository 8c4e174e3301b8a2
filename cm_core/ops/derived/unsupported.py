"""Says which sentences of a derived note its sources do not bear out.

The NLI model's verdicts are kept in `.cm/fidelity.json`, as the positions of sentences and with no text. Until it has
read a note, and on a machine that does not have it, the wording decides.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.model.vocab import CONJECTURES, RECORDS
from cm_core.ops.derived import grounding
from cm_core.ops.reader import Reader
from cm_core.store import answers, files
from cm_core.store.workspace import Workspace
from cm_core.text.fidelity import wording
from cm_core.text.privacy.private_spans import without_private

# The kind of the inbox's item.
UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Verdict:
    # The `state_of` the note when the model read it.
    state: str
    # Among the `claims_of` the note.
    positions: list[int]


def sentences_of(reader: Reader, note: Note, *, by_wording: bool = True) -> list[str]:
    """The note must have its text. There are none once someone has said in a review that the note is right.

    Without `by_wording`, only the model's verdict counts, which spares reading the sources.
    """
    if not _is_checked(note):
        return []
    doubted = _doubted_by_model(reader, note, verdicts(reader.workspace).get(note.id))
    if doubted is None:
        doubted = _doubted_by_wording(reader, note) if by_wording else []
    return _unless_dismissed(reader, note, doubted)


def _unless_dismissed(reader: Reader, note: Note, doubted: list[str]) -> list[str]:
    answer = answers.standing(reader.workspace, item_id(note)) if doubted else None
    if answer and answer.verdict == answers.DISMISSED:
        return []
    return doubted


def doubted_notes(reader: Reader) -> list[tuple[Note, list[str]]]:
    """The current notes in which the model has found such sentences, each with those."""
    doubted = []
    for note_id, verdict in verdicts(reader.workspace).items():
        listed = reader.note(note_id) if verdict.positions else None
        file = reader.file(listed) if listed and listed.status == "active" else None
        if file is None or not _is_checked(file.note):
            continue
        by_model = _doubted_by_model(reader, file.note, verdict) or []
        if sentences := _unless_dismissed(reader, file.note, by_model):
            doubted.append((file.note, sentences))
    return doubted


def item_id(note: Note) -> str:
    """Another text, as after a hand edit, is asked about again."""
    return answers.item_id(UNSUPPORTED, [note.id, f"text:{short_hash(repr(claims_of(note)))}"])


def claims_of(note: Note) -> list[str]:
    """The sentences that are checked. They are the same for every caller."""
    return wording.claims(without_private(note.content))[: grounding.MOST_CLAIMS]


def unchecked(reader: Reader) -> list[Note]:
    """The current derived notes that the model has not read as they are now, the latest first."""
    known = verdicts(reader.workspace)
    notes = reader.marked("derived")
    return [note for note in notes if note.id not in known or known[note.id].state != state_of(reader, note)]


def state_of(reader: Reader, note: Note) -> str:
    """It changes with the note and with the notes that it rests on. Messages never change."""
    sources = [reader.note(source_id) for source_id in note.source_ids if "#" not in source_id]
    return short_hash(" ".join([note.revision, *(source.revision for source in sources if source)]))


def verdicts(workspace: Workspace) -> dict[str, Verdict]:
    """By the note's id. A damaged file counts as empty, and is then made anew."""
    try:
        stored = json.loads(_file(workspace).read_bytes())
        return {note_id: Verdict(**verdict) for note_id, verdict in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def save_verdicts(workspace: Workspace, by_id: dict[str, Verdict]) -> None:
    if workspace.exists:
        files.write(_file(workspace), json.dumps(by_id, default=vars).encode())


def _is_checked(note: Note) -> bool:
    return note.derived and note.type not in RECORDS


def _doubted_by_model(reader: Reader, note: Note, verdict: Verdict | None) -> list[str] | None:
    """None if it has not read the note as it is now."""
    if verdict is None or verdict.state != state_of(reader, note):
        return None
    return [claim for position, claim in enumerate(claims_of(note)) if position in verdict.positions]


def _doubted_by_wording(reader: Reader, note: Note) -> list[str]:
    sources = reader.sources(note.source_ids)
    # What is gone may have borne it out. Such a note needs regrounding anyway.
    if sources.missing:
        return []
    source_wording = grounding.wording_of(sources, day_of(note.created))
    is_doubted = source_wording.is_reversed if note.type in CONJECTURES else source_wording.doubts
    return [claim for claim in claims_of(note) if is_doubted(claim)]


def _file(workspace: Workspace) -> Path:
    return workspace.local / "fidelity.json"
