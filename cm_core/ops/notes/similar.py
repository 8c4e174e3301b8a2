"""Finds the notes that a new one may repeat, so that its writer can update one of them instead."""

from contextlib import suppress
from dataclasses import replace

from cm_core.client import protocol
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.note import Note, Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Filter
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.ops.search import filters
from cm_core.text import word_overlap

_MOST = 5
_DAEMON_SECONDS = 0.3
_SHARED_WORDS = 0.6
_CANDIDATES = 20


def to(caller: Caller, note: Note, warnings: list[Notice]) -> list[Reference]:
    """By wording from the files, and by meaning if the daemon is up. The note is saved, so this never raises."""
    wanted = filters.build(caller)
    found: list[Reference] = []
    with suppress(ContextMemoryError, OSError):
        scopes, others = caller.scopes(), False
        for workspace in scopes:
            with reading(caller, workspace) as reader:
                found += _by_wording(reader, note, wanted)
                others = others or any(other.id != note.id for other in reader.notes())
        try:
            names = [workspace.name for workspace in scopes]
            found += caller.daemon.ask(
                protocol.similar(workspaces=names, note=_opening(note), wanted=wanted), seconds=_DAEMON_SECONDS
            )
        except ContextMemoryError as error:
            if others:
                warnings.append(Notice(Code.SIMILAR_BY_WORDING, reason=reason(error)))
    return list(dict.fromkeys(found))[:_MOST]


def _opening(note: Note) -> Note:
    return replace(note, content=note.content[:3000])


def _by_wording(reader: Reader, note: Note, wanted: Filter) -> list[Reference]:
    words = word_overlap.words(note.content)
    scored = []
    candidates = reader.most_marked(word_overlap.sketch(words), _CANDIDATES)
    for other in reader.read(each for each in candidates if each.id != note.id):
        if wanted.admits(other):
            shared = word_overlap.overlap(words, word_overlap.words(other.content))
            if shared >= _SHARED_WORDS:
                scored.append((shared, Reference(other.id, other.title)))
    return [other for _, other in sorted(scored, key=lambda each: -each[0])]
