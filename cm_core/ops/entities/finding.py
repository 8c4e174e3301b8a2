"""Has the tagger read the notes that are new or have changed."""

from collections.abc import Callable, Sequence

from cm_core.model.note import Note
from cm_core.model.progress import Progress
from cm_core.ops.reader import Reader
from cm_core.text import naming
from cm_core.text.names import directory, passages
from cm_core.text.names.directory import Reading
from cm_core.text.names.name import Name
from cm_core.text.privacy.private_spans import without_private

TASK = "Finding names"

# Returns the names among the words of a passage.
Tagger = Callable[[Sequence[str]], list[Name]]

_NOTES_PER_TRANSACTION = 50
# The tagger reads this much of a note, since it is slow. The names of entities are looked for in far more.
_TAGGED_CHARACTERS = 6_000
_SEARCHED_CHARACTERS = 200_000


def read_notes(reader: Reader, note_ids: list[str], tagger: Tagger) -> None:
    """Stores a reading of each. Text in <private> tags is not read."""
    for done in range(0, len(note_ids), _NOTES_PER_TRANSACTION):
        reader.caller.report(Progress(TASK, done, len(note_ids)))
        listed = filter(None, map(reader.note, note_ids[done : done + _NOTES_PER_TRANSACTION]))
        readings = {}
        for note in reader.read(listed):
            reading = read(_text_of(note), tagger) if reader.is_knowledge(note) else Reading("", [])
            readings[reader.workspace.relative(note.path), note.revision] = reading
        reader.names.store(readings)


def read(text: str, tagger: Tagger) -> Reading:
    names = [name for passage in passages.of(text[:_TAGGED_CHARACTERS]) for name in tagger(passage)]
    words = directory.words_of(passages.of(text[:_SEARCHED_CHARACTERS], keep_spans=True))
    return Reading(words, list(dict.fromkeys(names)))


def _text_of(note: Note) -> str:
    """A title that only repeats the text's beginning is left out, since it may end in the middle of a name."""
    text = without_private(note.content)
    return text if note.title == naming.default_title(text) else f"{note.title}\n\n{text}"
