"""Finds the names in notes, and links each note to the entities that it mentions."""

from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.ops.entities import finding, known, mentions, proposals
from cm_core.ops.reader import reading
from cm_core.providers.local.name_tagger import NameTagger
from cm_core.text.names import words


def _work(place: Workplace) -> None:
    with reading(place.caller, place.workspace) as reader:
        if not proposals.are_possible(reader) and not known.notes(reader):
            return
        if unread := reader.names.unread():
            # It is loaded anew each time, which is quick, so that it takes no memory while the daemon rests.
            tagger = NameTagger(place.embedder.model)
            threads = place.models.background_threads
            finding.read_notes(reader, unread, lambda passage: threads.submit(tagger.names, passage).result())
        reader.names.drop_outdated()
        mentions.link(reader)
    # So that no word of a note stays in memory after it has been forgotten.
    words.key.cache_clear()


CHORE = Chore(
    name="entities",
    task=finding.TASK,
    without_it="No entities are proposed, and only thoughts are linked to those that they name",
    work=_work,
)
