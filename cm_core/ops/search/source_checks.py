"""Checks whether the derived notes among some hits still match their sources. The index does not know that."""

from collections.abc import Iterator

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.derived import grounding
from cm_core.ops.reader import Reader, reading
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace


def find_stale(caller: Caller, scopes: list[Workspace], derived_hits: list[Hit]) -> list[Hit]:
    """Returns the hits on notes that should be written again from their sources."""
    return [hit for reader, hit, file in _opened(caller, scopes, derived_hits) if reader.reason_to_reground(file)]


def warn_of_unsupported(caller: Caller, scopes: list[Workspace], derived_hits: list[Hit]) -> list[Notice]:
    """Names the first sentence of each note that the NLI model has found its sources not to bear out."""
    from cm_core.ops.derived import unsupported

    warnings = []
    for reader, hit, file in _opened(caller, scopes, derived_hits):
        if sentences := unsupported.sentences_of(reader, file.note, by_wording=False):
            warnings.append(Notice(Code.HIT_IS_UNSUPPORTED, id=hit.id, sentence=grounding.shortened(sentences[0])))
    return warnings


def _opened(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> Iterator[tuple[Reader, Hit, NoteFile]]:
    for workspace in scopes:
        with reading(caller, workspace) as reader:
            for hit in hits:
                file = reader.load(hit.id, scan=False) if hit.workspace == workspace.name else None
                if file:
                    yield reader, hit, file
