"""The exports for people and for language models: one Markdown document, and plain chunks."""

from collections import defaultdict
from collections.abc import Iterator

from cm_core.formats.exports.contents import Contents
from cm_core.model import relations
from cm_core.model.note import Note
from cm_core.text import chunks, control_characters, own_properties
from cm_core.text.markdown import plain_text, structure

_MAX_CHUNK_LENGTH = 1200
# A note's title is a heading of this level, and its own headings move below that.
_NOTE_HEADING_LEVEL = 3
_CHUNK_METADATA = ("title", "type", "tags", "date", "valid_until", "source")


def document(contents: Contents) -> Iterator[str]:
    """One Markdown document, with a section for each type of note."""
    return map(control_characters.spelled_out, _document(contents))


def chunk_lines(contents: Contents) -> Iterator[str]:
    """The current notes as JSON Lines of plain text. Each chunk has its date and title, so that it stands alone."""
    for note in contents.notes:
        if note.id not in contents.current:
            continue
        status = contents.status(note)
        metadata = {name: getattr(note, name) for name in _CHUNK_METADATA}
        metadata |= {"status": status, "workspace": contents.workspace}
        for position, text in enumerate(_chunk_texts(note, status)):
            chunk = {"id": f"{note.id}:{position}", "note_id": note.id, "text": text, "metadata": metadata}
            yield control_characters.json_text(chunk) + "\n"


def _document(contents: Contents) -> Iterator[str]:
    edge_lines = _edge_lines(contents)
    yield f"# {contents.workspace}\n\nExported on {contents.today}.\n"
    section = None
    for note in sorted(contents.notes, key=lambda note: (note.type, note.title.lower())):
        if note.type != section:
            section = note.type
            yield f"\n## {section.capitalize()}\n"
        yield f"\n### {_one_line(note.title)}\n\n{_facts(note, contents.status(note))}\n\n"
        if note.properties:
            for line in plain_text.properties(note.properties):
                yield f"{line}\n"
            yield "\n"
        yield structure.demoted(note.content, _NOTE_HEADING_LEVEL) + "\n"
        if edge_lines[note.id]:
            yield "\n"
            for line in dict.fromkeys(edge_lines[note.id]):
                yield f"- {line}\n"


def _edge_lines(contents: Contents) -> dict[str, list[str]]:
    """For each note, a line for each edge from it, and for each edge to it that has a name in that direction."""
    lines: dict[str, list[str]] = defaultdict(list)
    for source, relation, target in contents.edges:
        lines[source].append(f"{relation}: {_title_and_id(contents.knowledge[target].note)}")
        if relations.has_inverse(relation):
            lines[target].append(f"{relations.inverse(relation)}: {_title_and_id(contents.knowledge[source].note)}")
    return lines


def _facts(note: Note, status: str) -> str:
    """The line below a note's title."""
    facts = [f"`{note.id}`", note.date]
    if status != "active":
        facts.append(f"**{status}**")
    if note.private:
        facts.append("private")
    if note.valid_until:
        facts.append(f"until {note.valid_until}")
    facts += [", ".join(note.tags), note.source or ""]
    return " · ".join(fact for fact in facts if fact)


def _chunk_texts(note: Note, status: str) -> Iterator[str]:
    title = plain_text.of(_one_line(note.title))
    properties = "\n".join(plain_text.properties(own_properties.of(note)))
    text = plain_text.of(f"{properties}\n\n{note.content}")
    opening = f"As of {note.as_of or note.date}: "
    if status != "active":
        opening += f"({status}) "
    for position, piece in enumerate(_split_into_chunks(text) or [""]):
        starts_with_title = position == 0 and piece.startswith(title.rstrip("…"))
        if not starts_with_title:
            piece = f"{title.rstrip('.')}. {piece}"
        yield (opening + piece).strip()


def _split_into_chunks(text: str) -> list[str]:
    """Joins the index's small chunks into larger ones."""
    joined: list[str] = []
    for piece in chunks.split(text):
        if joined and len(joined[-1]) + len(piece) < _MAX_CHUNK_LENGTH:
            joined[-1] += f"\n{piece}"
        else:
            joined.append(piece)
    return joined


def _title_and_id(note: Note) -> str:
    return f"{_one_line(note.title)} (`{note.id}`)"


def _one_line(text: str) -> str:
    return " ".join(text.split())
