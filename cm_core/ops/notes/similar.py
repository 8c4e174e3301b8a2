"""Finds the notes that a new one may repeat or replace, so that its writer can update or supersede one of them."""

from contextlib import suppress
from dataclasses import replace

from cm_core.client import protocol
from cm_core.config.deadlines import stretched
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.note import Note, Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Filter
from cm_core.model.results.daemon import Compared
from cm_core.model.vocab import type_named
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.ops.search import filters
from cm_core.store.workspace import Workspace
from cm_core.text import word_overlap

_MOST_RESULTS = 5
_MOST_RIVALS = 3
# A save waits no longer than this for the daemon.
_DAEMON_SECONDS = 0.3
# Of that time, the daemon may spend this much on waiting for what it needs to find rivals.
_SECONDS_FOR_RIVALS = 0.1
# The daemon compares only the beginning of a long note.
_CHARACTERS_COMPARED = 3000
# This many candidates from the catalog are read and compared word by word.
_CANDIDATES = 20
# The overlap of words, from 0 to 1, from which two notes count as similar.
_LEAST_OVERLAP = 0.6


def compare(caller: Caller, note: Note, warnings: list[Notice]) -> Compared:
    """Compares a new note with the others by its words and, if the daemon is running, by its meaning.

    The note has been saved already, so a failure here is not raised. If the daemon does not answer, that is added to
    `warnings`.
    """
    note_filter = filters.build(caller)
    similar: list[Reference] = []
    rivals: list[Reference] = []
    with suppress(ContextMemoryError, OSError):
        scopes = caller.scopes()
        has_other_notes = False
        for workspace in scopes:
            with reading(caller, workspace) as reader:
                worded_alike = _by_wording(reader, note, note_filter)
                similar += [Reference(other.id, other.title) for other in worded_alike]
                rivals += [Reference(other.id, other.title) for other in worded_alike if _is_opposed(other, note)]
                if not has_other_notes:
                    has_other_notes = any(other.id != note.id for other in reader.notes())
        try:
            by_meaning = _by_meaning(caller, scopes, note, note_filter)
            similar += by_meaning.similar
            if by_meaning.rivals is not None:
                rivals = by_meaning.rivals
        except ContextMemoryError as error:
            if has_other_notes:
                warnings.append(Notice(Code.SIMILAR_BY_WORDING, reason=reason(error)))
    return Compared(list(dict.fromkeys(similar))[:_MOST_RESULTS], rivals[:_MOST_RIVALS])


def _is_opposed(other: Note, new: Note) -> bool:
    """Whether an earlier note in nearly the same words differs in a number or a negation."""
    if other.workspace != new.workspace or other.date > new.date or type_named(new.type).is_layer:
        return False
    return word_overlap.opposition(other.content, new.content) is not None


def _by_wording(reader: Reader, note: Note, note_filter: Filter) -> list[Note]:
    """Returns the notes that share most of their words with this one, the most similar first."""
    words = word_overlap.words(note.content)
    candidates = reader.most_marked(word_overlap.sketch(words), _CANDIDATES)
    others = [candidate for candidate in candidates if candidate.id != note.id]
    scored = []
    for other in reader.read(others):
        if not note_filter.admits(other):
            continue
        overlap = word_overlap.overlap(words, word_overlap.words(other.content))
        if overlap >= _LEAST_OVERLAP:
            scored.append((overlap, other))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    return [other for _, other in scored]


def _by_meaning(caller: Caller, scopes: list[Workspace], note: Note, note_filter: Filter) -> Compared:
    beginning = replace(note, content=note.content[:_CHARACTERS_COMPARED])
    names = [workspace.name for workspace in scopes]
    within = stretched(_SECONDS_FOR_RIVALS)
    request = protocol.compare_new(workspaces=names, note=beginning, wanted=note_filter, within=within)
    return caller.daemon.ask(request, seconds=_DAEMON_SECONDS)
