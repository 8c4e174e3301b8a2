"""Words the hints of the notes that name a file or quote an error."""

import time
from collections.abc import Iterator

from cm_core.config.home import short_hash
from cm_core.model import vocab
from cm_core.model.caveats import Ties
from cm_core.model.note import Note
from cm_core.model.query import is_current
from cm_core.ops.reader import Reader
from cm_core.ops.rules import reminders, tool_calls
from cm_core.store.local import file_stamps
from cm_core.store.local.prepared_rules import Statement
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.tool_index import Hint
from cm_core.store.local.work.tool_index_writer import Lookup, Source, Writer
from cm_core.text import passages, quoting
from cm_core.text.markdown import marked_spans, shown

_PREFIX = "note "
_TOKENS_PER_LINE = 110
# Of a longer note, the passage about the file or the error is quoted.
_LONGEST_WHOLE_NOTE = 380
_LONGEST_NOTE = 20_000
# A note that names more paths is a list of them, and not about each.
_MOST_PATHS = 30
# One that names no more than these comes before those that name more.
_FEW_PATHS = 4


class NoteSources:
    """Compares the notes that an agent may see today with those in the index. The reader has just been refreshed."""

    def __init__(self, reader: Reader, writer: Writer) -> None:
        self._reader = reader
        self._collector = reminders.Collector(reader)
        self._notes = {f"{_PREFIX}{note.id}": note for note in reader.knowledge() if self._is_current(note)}
        contested = self._collector.contested_ids()
        self._versions = {name: self._version_of(note, contested) for name, note in self._notes.items()}
        indexed = writer.versions(_PREFIX)
        outdated = {name for name, version in indexed.items() if self._versions.get(name) != version}
        for name, stamps in writer.stamps(_PREFIX).items():
            if not file_stamps.are_unchanged(stamps):
                outdated.add(name)
        self.outdated = outdated
        self._wanted = [name for name in self._notes if name in outdated or name not in indexed]

    def missing(self) -> Iterator[Source]:
        """Yields those that the index lacks once the outdated ones are removed, the most recently changed first."""
        for name in self._wanted:
            yield self._source_of(name)

    def _is_current(self, note: Note) -> bool:
        return note.status != vocab.CONFLICT_COPY and is_current(note, self._reader.caller.today)

    def _version_of(self, note: Note, contested: set[str]) -> str:
        later = self._collector.later_than(note.id) if note.id in contested else []
        if not later:
            return note.revision
        return short_hash(" ".join([note.revision, *(statement.line for statement in later)]))

    def _source_of(self, name: str) -> Source:
        listed = self._notes[name]
        source = Source(name, self._versions[name], at=listed.date)
        # The file's stamp comes before its text, so that a change in between shows.
        stamp = file_stamps.stamp_of(listed.path)
        note = next(self._reader.read([listed]), None)
        if note is None or note.revision != listed.revision:
            return Source(name, "")
        text = reminders.text_of(note)[:_LONGEST_NOTE]
        lookups = self._lookups_of(note, text)
        ties = self._ties_of(note)
        if not lookups and not ties.branch:
            return source
        began = time.time_ns()
        later, files = self._collector.later_and_files(note)
        source.stamps = {file: file_stamps.stamp_of(file) for file in files} | {listed.path: stamp}
        other_stamps = [stamp for file, stamp in source.stamps.items() if file != listed.path]
        if any(file_stamps.changed_at(stamp) > began - file_stamps.CLOCK_TICK_NANOSECONDS for stamp in other_stamps):
            # Such a stamp may be newer than what was read, so the next update reads the note again.
            source.version = ""
        for lookup, subject, error in lookups:
            source.hints.append((self._hint_of(note, _passage(note, text, subject), later, error), [lookup]))
        if ties.paths or ties.branch:
            # The note may also arrive as a rule, or as another's rival.
            caveats = Hint(id=note.id, named_paths=ties.paths, branch=ties.branch, commit=ties.commit)
            source.hints.append((caveats, [Lookup(tool_index.NOTE, note.id, "", "")]))
        return source

    def _ties_of(self, note: Note) -> Ties:
        ties = self._reader.ties(note) or Ties([], "", "")
        return ties if len(ties.paths) <= _MOST_PATHS else ties._replace(paths=[])

    def _lookups_of(self, note: Note, text: str) -> list[tuple[Lookup, str, str]]:
        """Each comes with the words that the note should be quoted around, and the fingerprint of an error."""
        from cm_core.text.work import fingerprints

        ties = self._ties_of(note)
        relevance = note.relevance if note.relevance in vocab.RELEVANCES else "medium"
        importance = len(vocab.RELEVANCES) - vocab.RELEVANCES.index(relevance)
        breadth = "narrow" if len(ties.paths) <= _FEW_PATHS else "broad"
        # Ranks are compared as texts, the highest first, so "narrow" comes before "broad".
        rank = f"{breadth} {importance} {note.date} {note.created}"
        paths = ties.paths
        if note.properties.get("followed_on"):
            # The note repeats a file of the auto memory, so an agent that opens that file needs no hint.
            paths = [path for path in paths if path != note.source]
        lookups = [(Lookup(tool_index.NAMED, path, "", rank), path, "") for path in paths]
        for quotation in fingerprints.quoted_in(text):
            if words := fingerprints.beginning_of(quotation).needed_words():
                lookup = Lookup(tool_index.QUOTED, words[0], " ".join(words), rank)
                lookups.append((lookup, quotation.text, quotation.key))
        return lookups

    def _hint_of(self, note: Note, passage: str, later: list[Statement], error: str) -> Hint:
        return Hint(
            id=note.id,
            line=quoting.line(note.id, note.date, passage, _TOKENS_PER_LINE, reminders.label_of(note, later)),
            keys=[note.id, tool_calls.key_of_reminded(note.id)],
            later=[(statement.id, statement.line) for statement in later],
            error=error,
        )


def _passage(note: Note, text: str, subject: str) -> str:
    """A short note whole. Of a long one, the title, and the text from the sentence that has the subject on."""
    if len(text) <= _LONGEST_WHOLE_NOTE:
        return text
    content = marked_spans.part(shown.of(note.content), 0, _LONGEST_NOTE)
    position = content.find(subject)
    if position < 0:
        return quoting.joined(note.title, passages.closest(content, subject, _LONGEST_WHOLE_NOTE))
    start = max(content.rfind(ending, 0, position) for ending in (". ", "\n")) + 1
    start = max(start, position - _LONGEST_WHOLE_NOTE // 2)
    return quoting.joined(note.title, marked_spans.part(content, start, start + 2 * _LONGEST_WHOLE_NOTE))
