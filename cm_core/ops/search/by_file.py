"""Finds the notes and the conversations that are about a file or a folder. It needs only the catalog."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from cm_core.model.errors import NotFound
from cm_core.model.note import Note
from cm_core.model.pair import rivals_first
from cm_core.model.query import Filter, hit_of_card
from cm_core.model.results.search import Hit
from cm_core.model.results.work import Card
from cm_core.ops.caller import Caller
from cm_core.ops.notes import recent
from cm_core.ops.project import caveats
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import pairs
from cm_core.ops.rules import reversals
from cm_core.ops.thoughts import due
from cm_core.store.project.work_tree import WorkTree
from cm_core.store.workspace import Workspace
from cm_core.text.paths import parts

CHANNEL = "file"
# A line or a test after the path, as editors and test runners print it.
_PLACE_IN_FILE = r"(:\d+){1,2}:?$|::.+$"


@dataclass(frozen=True)
class Subject:
    """What the memory has about one path, as far as a filter admits it. The most useful come first."""

    notes: list[Note] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    # The ids of the later notes and messages that may have replaced each note, by its id.
    rivals: dict[str, list[str]] = field(default_factory=dict)


def find(caller: Caller, workspace: Workspace, scopes: list[Workspace], typed: str, wanted: Filter) -> Subject:
    """Looks for a path as the caller has typed it. A note of `global` counts only if it spells the whole path."""
    subject = Subject()
    paths: list[str] = []
    for scope in scopes:
        with reading(caller, scope, refresh=True) as reader:
            paths = paths or _paths_meant(reader, typed)
            if wanted.kind != "message":
                notes = _notes_about(reader, paths, wanted)
                subject.notes.extend(notes)
                subject.rivals.update({note.id: pairs.rivals_of(reader, note.id) for note in notes})
            if wanted.wants_messages and scope.name == workspace.name:
                subject.cards.extend(_cards_about(reader, paths, wanted))
    return subject


def narrowed(wanted: Filter, subject: Subject) -> Filter:
    """Returns the filter for a query among what was found. A later note need not name the path to come along."""
    note_ids = [note.id for note in subject.notes]
    for rival_ids in subject.rivals.values():
        note_ids.extend(rival_ids)
    conversations = dict.fromkeys(card.id for card in subject.cards)
    return replace(wanted, note_ids=tuple(note_ids), conversations=tuple(conversations))


def listed(caller: Caller, scopes: list[Workspace], subject: Subject, wanted: Filter, limit: int) -> list[Hit]:
    """Returns the hits of a search without a query: the notes, and then the cards, which keep up to half the places."""
    note_count = max(limit - len(subject.cards), limit - limit // 2)
    hits = []
    for scope in scopes:
        notes = [note for note in subject.notes[:note_count] if note.workspace == scope.name]
        if notes:
            with reading(caller, scope) as reader:
                hits += _hits_after_rivals(reader, notes, subject.rivals, wanted)
    listed_ids = {hit.id for hit in hits}
    for card in subject.cards[:limit]:
        hit = hit_of_card(card, scopes[0].name)
        if hit.id not in listed_ids:
            hits.append(replace(hit, channels=[CHANNEL]))
    return caveats.on_hits_of_search(caller, due.on_hits(caller, hits[:limit]))


def _paths_meant(reader: Reader, typed: str) -> list[str]:
    """Returns the names under which to look: from the top of the repository, and absolute for what lies outside it."""
    folder = reader.caller.folder
    if not os.path.lexists(folder / typed):
        typed = re.sub(_PLACE_IN_FILE, "", typed) or typed
    absolute = os.path.normpath(folder / os.path.expanduser(typed))
    # Without a repository, the caller's folder stands in for its top.
    tree = WorkTree.around(folder) or WorkTree(str(folder), "", "")
    from_folder = tree.relative(absolute)
    if from_folder is None:
        return [absolute, _with_tilde(absolute)]
    from_top = os.path.normpath(typed)
    is_anchored = typed.startswith(("/", "~", "./", "../")) or from_top in (".", "..")
    spellings = [from_folder] if is_anchored else [from_folder, from_top]
    for spelling in spellings:
        if not spelling or tree.has(spelling):
            return [spelling]
    if reader.checkout is None:
        return spellings
    # It may be an earlier name, a file that has left, or only the end of a path.
    for spelling in spellings:
        paths = []
        for place in reader.checkout.places(spelling if not is_anchored else f"{tree.top}/{spelling}"):
            paths += [place.now or place.path, place.path]
        if paths:
            return list(dict.fromkeys(paths))
    return spellings


def _with_tilde(path: str) -> str:
    home = str(Path.home())
    return f"~{path.removeprefix(home)}" if parts.is_within(path, home) else path


def _notes_about(reader: Reader, paths: list[str], wanted: Filter) -> list[Note]:
    """Returns the critical notes first, and then the latest."""
    notes: dict[str, Note] = {}
    for path in paths:
        for note in reader.about(path):
            if wanted.admits(note) and not reader.is_template(note):
                notes.setdefault(note.id, note)
    return sorted(notes.values(), key=lambda note: note.relevance != "critical")


def _cards_about(reader: Reader, paths: list[str], wanted: Filter) -> list[Card]:
    """Returns the tasks that changed the file first, and then those that only read it. Of each, the latest first."""
    reader.dialogue.refresh()
    names = dict.fromkeys(paths)
    if reader.checkout:
        for path in paths:
            names.update(dict.fromkeys(reader.checkout.earlier_names(path)))
    cards: dict[tuple[str, str], Card] = {}
    for name in names:
        for card in reader.cards.about(name) if name else reader.cards.of_tasks():
            if card.files and wanted.admits_time(card.at):
                cards[card.id, card.message_id] = card

    def usefulness(card: Card) -> tuple[bool, str]:
        has_changed_it = any(not names.keys().isdisjoint(parts.with_folders(file)) for file in card.changed)
        return has_changed_it, card.at

    return sorted(cards.values(), key=usefulness, reverse=True)


def _hits_after_rivals(reader: Reader, notes: list[Note], rivals: dict[str, list[str]], wanted: Filter) -> list[Hit]:
    """Returns a hit for each note, after those of its rivals that the filter admits."""
    hits = []
    for statement_id in rivals_first([note.id for note in notes], lambda note_id: rivals.get(note_id, [])):
        if hit := _hit_on(reader, statement_id, wanted):
            channel = CHANNEL if statement_id in rivals else "rival"
            hits.append(replace(hit, rivals=rivals.get(statement_id, []), channels=[channel]))
    return hits


def _hit_on(reader: Reader, statement_id: str, wanted: Filter) -> Hit | None:
    if "#" not in statement_id:
        file = reader.load(statement_id, scan=False)
        return recent.listed_hit(file.note, wanted.today) if file and wanted.admits(file.note) else None
    try:
        hit = reversals.hit_on_message(reader.caller, statement_id)
    except NotFound:
        return None
    return hit if wanted.wants_messages and wanted.admits_time(hit.at or "") else None
