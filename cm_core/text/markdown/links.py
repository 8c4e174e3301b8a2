"""Finds the links in a note, and picks their targets as Obsidian does."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from cm_core.text.markdown.structure import prose_only

_WIKILINK = re.compile(r"\[\[([^\[\]\n]{1,400})\]\]")
# In angle brackets, or with no spaces and only pairs of parentheses.
_ADDRESS = r"(?:<([^<>\n]{1,400})>|((?:[^\s()<>]|\([^\s()]{0,400}\)){1,400}+))"
_TITLE = r"""(?:[ \t]+(?:"[^"\n]{0,400}"|'[^'\n]{0,400}'|\([^()\n]{0,400}\)))?[ \t]*"""
_MARKDOWN_LINK = re.compile(rf"\]\([ \t]*{_ADDRESS}{_TITLE}\)")
# What `[text][label]` refers to.
_DEFINITION = re.compile(rf"(?m)^ {{0,3}}\[(?!\^)[^\[\]\n]{{1,400}}\]:[ \t]+{_ADDRESS}{_TITLE}\r?$")
# Obsidian finds `[text](Roof)` without the suffix. After a letter it would be code, as in `handlers[kind](event)`.
_NAME = r"(?:<(\w[^<>\n.:?#]{0,400})(?:#[^<>\n]{0,400})?>|(\w[^\s().:?#]{0,400}+)(?:#[^\s()]{0,400})?)"
_LINK_WITHOUT_SUFFIX = re.compile(rf"(?<![\w\])!])\[[^\[\]\n]{{0,400}}\]\({_NAME}{_TITLE}\)")
_OBSIDIAN_ADDRESS = re.compile(r"obsidian://open\?(?:[^&]*&)*?file=([^&]+)")
_ESCAPED_BRACKET = re.compile(r"\\[\\\[\]]")


def find(content: str, properties: Mapping[str, Any]) -> dict[str, str]:
    """Each target, with the property that links to it, or "" for the text."""
    targets = {}
    if "[" in content:
        targets = dict.fromkeys(_targets_in(prose_only(content)), "")
    for name, value in properties.items():
        for text in _texts_in(value):
            targets |= dict.fromkeys(_targets_in(text), name)
    return targets


def fold(name: str) -> str:
    """The form in which a link and a name are compared."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def means_a_note(target: str) -> bool:
    """Whether a link leads to a note, and not to a picture or another attachment."""
    return not re.search(r"\.(png|jpe?g|gif|svg|webp|avif|pdf|mp[34]|m4a|wav|mov|webm|canvas|base|excalidraw)$", target)


def name_of(path: str) -> str:
    """What a link has to end in to mean this file."""
    return _as_target(path).rpartition("/")[2]


def pick(target: str, source: str, candidates: Sequence[str]) -> str | None:
    """Chooses the file that a link in `source` means, among those that have the target's name.

    The exact path wins, else one in the source's folder, else the shortest.
    """
    folder = posixpath.dirname(_as_target(source))
    # Of two files whose paths differ only in case, the first in sorted order wins.
    files = {_as_target(path): path for path in sorted(candidates, reverse=True)}

    from_top = target.lstrip("/")
    if from_top in files and not target.startswith(("./", "../")):
        return files[from_top]
    from_source = posixpath.normpath(posixpath.join(folder, target))
    if from_source in files:
        return files[from_source]

    def rank(path: str) -> tuple[bool, int, str]:
        is_elsewhere = not path.startswith(f"{folder}/")
        return is_elsewhere, len(path), path

    ending_in_target = [path for path in files if path.endswith(f"/{target}")]
    if not ending_in_target:
        return None
    return files[min(ending_in_target, key=rank)]


def _as_target(path: str) -> str:
    """A file's path as a link would give it."""
    return fold(path).removeprefix(".vault/").removesuffix(".md")


def _targets_in(text: str) -> list[str]:
    text = _ESCAPED_BRACKET.sub("_", text)
    # An alias, a heading or a block may follow the name. In a table, the bar before an alias is written `\|`.
    typed = [re.split(r"\\?\||[#^]", inner)[0] for inner in _WIKILINK.findall(text)]
    for in_brackets, plain in _MARKDOWN_LINK.findall(text) + _DEFINITION.findall(text):
        typed.append(_note_at(in_brackets or plain))
    for in_brackets, plain in _LINK_WITHOUT_SUFFIX.findall(text):
        name = unquote(in_brackets or plain)
        if not name.endswith("/"):
            typed.append(name)
    targets = [fold(target).removesuffix(".md") for target in typed]
    return [target for target in targets if target]


def _note_at(address: str) -> str:
    """The path of the note that an address leads to, or "" if it leads to something else."""
    if in_obsidian := _OBSIDIAN_ADDRESS.match(address):
        return unquote(in_obsidian[1]).partition("#")[0]
    path = re.sub(r"\\(?=[()_])", "", address.partition("#")[0])
    return unquote(path) if path.lower().endswith(".md") and ":" not in path else ""


def _texts_in(value: Any) -> Iterator[str]:
    """The strings in a property's value, however deeply they are nested."""
    match value:
        case str():
            yield value
        case [[str() as unquoted]]:
            # Without quotes, YAML reads `[[Name]]` as a list in a list.
            yield f"[[{unquoted}]]"
        case _:
            items = value.values() if isinstance(value, dict) else value
            for item in items:
                yield from _texts_in(item)
