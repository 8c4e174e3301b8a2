"""For readers and for language models: one Markdown document, and plain chunks."""

from collections import defaultdict
from collections.abc import Iterator

from cm_core.formats.exports.contents import Contents
from cm_core.model import relations
from cm_core.model.note import Note
from cm_core.text import chunks as chunking
from cm_core.text import control_characters
from cm_core.text.markdown import plain_text, structure

_CHARACTERS = 1200


def document(contents: Contents) -> Iterator[str]:
    return map(control_characters.spelled_out, _document(contents))


def _document(contents: Contents) -> Iterator[str]:
    around: dict[str, list[str]] = defaultdict(list)
    for source, relation, target in contents.edges:
        around[source].append(f"{relation}: {_named(contents.knowledge[target].note)}")
        if relations.has_inverse(relation):
            around[target].append(f"{relations.inverse(relation)}: {_named(contents.knowledge[source].note)}")
    yield f"# {contents.workspace}\n\nExported on {contents.today}.\n"
    kind = None
    for note in sorted((page.note for page in contents.knowledge.values()), key=lambda n: (n.type, n.title.lower())):
        if note.type != kind:
            yield f"\n## {(kind := note.type).capitalize()}\n"
        status = contents.status(note)
        facts = [f"`{note.id}`", note.date, f"**{status}**" * (status != "active"), "private" * note.private]
        facts += [f"until {note.valid_until}" * bool(note.valid_until), ", ".join(note.tags), note.source or ""]
        yield f"\n### {_line(note.title)}\n\n{' · '.join(filter(None, facts))}\n\n"
        yield "".join(f"{line}\n" for line in plain_text.properties(note.properties)) + "\n" * bool(note.properties)
        yield structure.demoted(note.content, 3) + "\n" + "\n" * bool(around[note.id])
        yield from (f"- {line}\n" for line in dict.fromkeys(around[note.id]))


def chunks(contents: Contents) -> Iterator[str]:
    """Each stands on its own, with its date and its note's title."""
    for note in (page.note for page in contents.knowledge.values()):
        if note.id not in contents.current:
            continue
        status, title = contents.status(note), plain_text.of(_line(note.title))
        text = plain_text.of("\n".join(plain_text.properties(note.properties)) + "\n\n" + note.content)
        about = {name: getattr(note, name) for name in ("title", "type", "tags", "date", "valid_until", "source")}
        for position, piece in enumerate(_packed(text) or [""]):
            named = "" if position == 0 and piece.startswith(title.rstrip("…")) else f"{title.rstrip('.')}. "
            opening = f"As of {note.as_of or note.date}: {f'({status}) ' * (status != 'active')}{named}"
            metadata = about | {"status": status, "workspace": contents.workspace}
            chunk = {"id": f"{note.id}:{position}", "note_id": note.id, "text": (opening + piece).strip()}
            yield control_characters.json_text(chunk | {"metadata": metadata}) + "\n"


def _packed(text: str) -> list[str]:
    packed: list[str] = []
    for piece in chunking.split(text):
        if packed and len(packed[-1]) + len(piece) < _CHARACTERS:
            packed[-1] += f"\n{piece}"
        else:
            packed.append(piece)
    return packed


def _named(note: Note) -> str:
    return f"{_line(note.title)} (`{note.id}`)"


def _line(text: str) -> str:
    return " ".join(text.split())
