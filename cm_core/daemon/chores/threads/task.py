"""Finds the proposals and stores them. The daemon runs `main` in a process of its own."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from cm_core.client import protocol
from cm_core.config import process
from cm_core.config.home import Home
from cm_core.daemon.chores.threads import packing
from cm_core.daemon.chores.threads.handover import IndexedDocument, IndexedThread, Order
from cm_core.model.progress import Report
from cm_core.model.subjects import Fit, Subject
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.search import documents
from cm_core.search.documents import Floats
from cm_core.search.meaning import Scale
from cm_core.search.subjects import passages
from cm_core.search.subjects.finding import Finder, KnownThread
from cm_core.search.subjects.passages import Passage, Said
from cm_core.store.catalog.subjects.passages import Packed

_MOST_CHUNKS_OF_NOTE = 8


def main() -> None:
    process.serve_task(_propose)


def _propose(report: Report) -> None:
    order, *handed = process.given_to_task()
    by_path = {indexed.document.path: indexed for indexed in handed}
    # The daemon has ended before it had handed all over.
    if by_path.keys() != order.revisions.keys():
        return
    caller = Caller.of_task(Home.find(), order.workspace, "daemon")
    with reading(caller, caller.workspace()) as reader:
        stored = reader.thread_proposals
        packed = stored.passages.by_path()
        new = _newly_cut(order, by_path, packed)
        packed |= new
        loaded = [passage for path in by_path for passage in packing.unpack(packed[path])]
        changed = {by_path[path].document.note.title for path in new}
        earlier = [old for old in stored.subjects() if changed.isdisjoint(one.conversation for one in old.mentions)]
        proposals = _find(caller, order, by_path, loaded, earlier) if loaded else []
        stored.replace(order.basis, proposals, order.revisions, new)


def _newly_cut(order: Order, by_path: Mapping[str, IndexedDocument], stored: Mapping[str, Packed]) -> dict[str, Packed]:
    """The passages of the documents that the catalog does not have as they are now."""
    new = {}
    for path, indexed in by_path.items():
        basis = f"{indexed.document.note.revision}:{order.model}:{documents.RECIPE}:{passages.RECIPE}"
        if path not in stored or stored[path].basis != basis:
            cut = passages.of_document(indexed.document, indexed.texts, indexed.vectors, order.scale)
            new[path] = packing.pack(basis, cut)
    return new


def _find(
    caller: Caller, order: Order, by_path: Mapping[str, IndexedDocument], loaded: list[Passage], earlier: list[Subject]
) -> list[Subject | Fit]:
    def said_in(passage: Passage) -> list[Said]:
        indexed = by_path[passage.path]
        return passages.said_in(passage, indexed.document, indexed.texts)

    oldest_first = sorted(loaded, key=lambda passage: (passage.at, passage.path, passage.start))
    threads = [_as_known(thread, order.scale) for thread in order.threads]
    finder = Finder(oldest_first, threads, said_in, partial(_embed, caller, order.scale))
    return [*finder.subjects(earlier), *finder.fits()]


def _embed(caller: Caller, scale: Scale, words: str) -> Floats:
    vector = caller.daemon.ask(protocol.vector(text=words), seconds=None)
    centred: Floats = scale.centred(np.array([vector], np.float32))[0]
    return centred


def _as_known(thread: IndexedThread, scale: Scale) -> KnownThread:
    texts = []
    vectors = []
    for note in thread.notes:
        # Before the text come the title and then the list of properties, which say nothing of the subject.
        positions = [at for at, text in enumerate(note.texts) if at >= note.document.body or not text.startswith("- ")]
        texts += [note.texts[at] for at in positions[:_MOST_CHUNKS_OF_NOTE]]
        vectors.append(note.vectors[positions[:_MOST_CHUNKS_OF_NOTE]])
    description = passages.of_description(texts, np.concatenate(vectors), scale)
    return KnownThread(
        id=thread.id, conversations=thread.conversations, is_open=thread.is_open, description=description
    )
