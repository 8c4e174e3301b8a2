"""Prepares a call to a remote provider: opens the gateway, and turns hits into the passages that are sent."""

from collections.abc import Iterable, Iterator
from functools import partial

from cm_core.config.home import Home
from cm_core.model import speakers
from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.providers.gateway import Gateway, Passage
from cm_core.store.workspace import Workspace
from cm_core.text import naming, own_properties, quoting
from cm_core.text.markdown import marked_spans, plain_text, shown
from cm_core.text.privacy import secrets

# This many characters of a snippet are enough to find its place in the whole text.
_SNIPPET_START = 60


def gateway(home: Home, workspace: str, role: str, *, in_background: bool = False) -> Gateway | None:
    """Returns the gateway for a role, such as "answerer", or None if the user has not given it to a provider."""
    role_settings = home.settings().remote(role)
    if not role_settings:
        return None
    people = partial(_names_of_people, home, workspace)
    return Gateway(home, role_settings, workspace, people, in_background=in_background)


def passages(caller: Caller, hits: Iterable[Hit], characters: int) -> list[Passage]:
    """Returns one passage for each hit: the text around its snippet, of about this many characters.

    The text is read from the files, since the index may lag behind them. A note that an agent may not see gives a
    passage that is marked as private.
    """
    return [_passage(caller, hit, characters) for hit in hits]


def _passage(caller: Caller, hit: Hit, characters: int) -> Passage:
    workspace = Workspace.open(caller.home, hit.workspace)
    with reading(caller.as_agent(), workspace) as reader:
        if hit.kind == "message":
            text = shown.of_message("".join(message.text for message in reader.sources([hit.id]).messages))
            heading = ", ".join([hit.title, *quoting.caveat_marks(hit)])
            return Passage(hit.id, f"{heading}: {_excerpt(text, hit.snippet, characters)}", private=False)
        if file := reader.load(hit.id, scan=False):
            return _note_passage(file.note, hit, characters)
        return Passage(hit.id, f"{hit.title}\n{hit.snippet}", private=True)


def _note_passage(note: Note, hit: Hit, characters: int) -> Passage:
    content = shown.of(note.content)
    text = "\n".join([*plain_text.properties(own_properties.of(note)), content])
    # Secrets are masked before the text is cut, since half a secret is not recognised.
    text, _ = secrets.mask(text)
    # A title that was taken from the text is left out for the same reason: it may have been cut anywhere.
    is_title_from_text = naming.without_cut(note.title) in naming.one_line(content)
    title = "" if is_title_from_text else note.title
    facts = [hit.type, hit.date]
    if hit.status != "active":
        facts.append(hit.status)
    if schedule_mark := quoting.schedule_mark(hit):
        facts.append(schedule_mark)
    facts += quoting.caveat_marks(hit)
    heading = f"{title} ({', '.join(facts)})".lstrip()
    return Passage(hit.id, f"{heading}\n{_excerpt(text, hit.snippet, characters)}", private=False)


def _excerpt(text: str, snippet: str, characters: int) -> str:
    """Cuts a long text down to the part around the snippet. A quarter of the excerpt comes before the snippet."""
    one_line = " ".join(text.split())
    if len(one_line) <= characters:
        return text
    snippet_start = naming.one_line(snippet).removeprefix("~~")[:_SNIPPET_START]
    start = max(one_line.find(snippet_start) - characters // 4, 0)
    if start > 0:
        start = naming.last_gap(one_line, start) + 1
    return naming.shorten(marked_spans.part(one_line, start, len(one_line)), characters)


def _names_of_people(home: Home, workspace_name: str) -> Iterator[str]:
    """Yields the names that the gateway replaces with pseudonyms."""
    yield from home.settings().privacy_names
    # This caller is no agent, so the names in private notes are replaced too.
    owner = Caller.of_task(home, workspace_name, "gateway")
    for workspace in (Workspace.open(home, workspace_name), Workspace.open(home, GLOBAL)):
        if not workspace.exists:
            continue
        with reading(owner, workspace, refresh=True) as reader:
            reader.dialogue.refresh()
            for name, _ in reader.marked_as("person:"):
                yield name
            for speaker in reader.dialogue.speakers():
                if not speakers.names_nobody(speaker):
                    yield speaker
