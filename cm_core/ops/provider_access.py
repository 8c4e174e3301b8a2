"""What operations need to ask a provider: a gateway that knows the people, and hits as passages."""

from collections.abc import Iterable, Iterator
from functools import partial

from cm_core.config.home import Home
from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.providers.gateway import Gateway, Passage
from cm_core.store.workspace import Workspace
from cm_core.text import naming
from cm_core.text.markdown import plain_text
from cm_core.text.privacy import secrets

_ROLES = ("user", "assistant", "system", "human", "tool", "ai", "bot", "claude", "agent")


def gateway(home: Home, workspace: str, role: str) -> Gateway | None:
    """None unless the user has given this role to a provider."""
    found = home.settings().remote(role)
    return Gateway(home, found, workspace, partial(_people, home, workspace)) if found else None


def passages(caller: Caller, hits: Iterable[Hit], characters: int) -> list[Passage]:
    """The text around each snippet. It is read from the files, which the index may lag behind."""
    found = []
    for hit in hits:
        with reading(caller.as_agent(), Workspace.open(caller.home, hit.workspace)) as reader:
            if hit.kind == "message":
                said = "".join(message.text for message in reader.sources([hit.id]).messages)
                found.append(Passage(hit.id, f"{hit.title}: {_around(said, hit.snippet, characters)}", private=False))
            elif file := reader.load(hit.id, scan=False):
                found.append(Passage(hit.id, _of_note(file.note, hit, characters), private=False))
            else:
                found.append(Passage(hit.id, f"{hit.title}\n{hit.snippet}", private=True))
    return found


def _of_note(note: Note, hit: Hit, characters: int) -> str:
    # Before it is cut, since half a secret is not recognised.
    text = secrets.mask("\n".join([*plain_text.properties(note.properties), note.content]))[0]
    # A title that was taken from the text may have been cut anywhere.
    title = "" if note.title.removesuffix("…") in " ".join(note.content.split()) else note.title
    about = ", ".join([hit.type, hit.date, *[hit.status] * (hit.status != "active")])
    return f"{title} ({about})\n{_around(text, hit.snippet, characters)}".lstrip()


def _around(text: str, snippet: str, characters: int) -> str:
    flat = " ".join(text.split())
    if len(flat) <= characters:
        return text
    start = max(flat.find(" ".join(snippet.split())[:60]) - characters // 4, 0)
    start = naming.last_gap(flat, start) + 1 if start else 0
    return naming.shorten(flat[start:], characters)


def _people(home: Home, name: str) -> Iterator[str]:
    yield from home.settings().privacy_names
    for workspace in (each for each in (Workspace.open(home, name), Workspace.open(home, GLOBAL)) if each.exists):
        # The names of private people are replaced too.
        with reading(Caller.of_task(home, name, "gateway"), workspace, refresh=True) as reader:
            reader.dialogue.refresh()
            yield from (person for person, _ in reader.marked_as("person:"))
            yield from (speaker for speaker in reader.dialogue.speakers() if speaker.lower() not in _ROLES)
