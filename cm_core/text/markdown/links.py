"""Finds the links in a note, and picks their targets as Obsidian does."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from cm_core.text.markdown.structure import prose_only

_WIKILINK = re.compile(r"\[\[([^\[\]\n]{1,400})\]\]")
_MARKDOWN_LINK = re.compile(r"\]\((?:<([^<>\n:]{1,400}\.md)(?:#[^<>\n]*)?>|([^\s():]{1,400}\.md)(?:#[^\s()]*)?)\)")


def find(content: str, properties: Mapping[str, Any]) -> dict[str, str]:
    """Each target, with the property that links to it, or "" for the text."""
    found = {target: name for name, value in properties.items() for text in _texts(value) for target in _targets(text)}
    return dict.fromkeys(_targets(prose_only(content)) if "[" in content else (), "") | found


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def means_a_note(target: str) -> bool:
    """And not a picture or another attachment."""
    return not re.search(r"\.(png|jpe?g|gif|svg|webp|avif|pdf|mp[34]|m4a|wav|mov|webm|canvas|base|excalidraw)$", target)


def name_of(path: str) -> str:
    """What a link has to end in to mean this file."""
    return _bare(path).rpartition("/")[2]


def pick(target: str, source: str, candidates: Sequence[str]) -> str | None:
    """Of the files that have the target's name: the exact path, else the one beside the source, else the shortest."""
    folder = posixpath.dirname(_bare(source))
    relative = posixpath.normpath(posixpath.join(folder, target))
    exact = [relative] if target.startswith(("./", "../")) else [target.lstrip("/"), relative]
    by_path = {_bare(path): path for path in sorted(candidates, reverse=True)}
    if found := next((by_path[path] for path in exact if path in by_path), None):
        return found
    ending = [path for path in by_path if path.endswith(f"/{target}")]
    best = min(ending, key=lambda path: (not path.startswith(f"{folder}/"), len(path), path), default=None)
    return by_path[best] if best else None


def _bare(path: str) -> str:
    return fold(path).removeprefix(".vault/").removesuffix(".md")


def _targets(text: str) -> Iterator[str]:
    # In a table, the bar before an alias is written `\|`.
    typed = [re.split(r"\\?\||[#^]", inner)[0] for inner in _WIKILINK.findall(text)]
    typed += (unquote(spaced or plain) for spaced, plain in _MARKDOWN_LINK.findall(text))
    return filter(None, (fold(target).removesuffix(".md") for target in typed))


def _texts(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case [[str() as unquoted]]:
            # Without quotes, YAML reads `[[Name]]` as a list in a list.
            yield f"[[{unquoted}]]"
        case _:
            for inner in value.values() if isinstance(value, dict) else value:
                yield from _texts(inner)
