"""The members of an Office file, and the links between them."""

import io
import posixpath
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote
from xml.parsers.expat import ExpatError

from cm_core.formats import zips
from cm_core.formats.readers.ooxml import tree
from cm_core.formats.readers.ooxml.tree import MISSING, Node
from cm_core.model.errors import BadInput, reason


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zips.opened(io.BytesIO(data))
        self._entries = {_comparable(entry.filename): entry for entry in self._archive.infolist()}
        self._members: dict[str, Member] = {}

    def member(self, name: str) -> "Member":
        """One that is not in the file is false, and empty."""
        name = _comparable(name)
        if name not in self._members:
            self._members[name] = Member(self, name)
        return self._members[name]

    def main(self, usual_name: str) -> "Member":
        """The member at which the document begins."""
        main = self.member("").first_related("officeDocument") or self.member(usual_name)
        if not main:
            raise BadInput(f"It is damaged: {usual_name} is missing.")
        return main

    @cached_property
    def content_types(self) -> dict[str, str]:
        """By a member's name, or by a suffix."""
        types = {}
        for node in self.member("[Content_Types].xml").root.children:
            types[_comparable(node.get("PartName") or f".{node.get('Extension')}")] = node.get("ContentType")
        return types

    def has(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str) -> bytes:
        try:
            return self._archive.read(self._entries[name])
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise _damaged(name, error) from error


@dataclass(frozen=True)
class _Relationship:
    # The last word of its type, such as "chart".
    kind: str
    target: str
    is_external: bool


class Member:
    """One file in the archive. Its `data` and `root` raise BadInput if it is damaged."""

    def __init__(self, package: Package, name: str) -> None:
        self.package = package
        self.name = name

    def __bool__(self) -> bool:
        return self.package.has(self.name)

    @cached_property
    def data(self) -> bytes:
        return self.package.read(self.name) if self else b""

    @cached_property
    def root(self) -> Node:
        try:
            return tree.parse(self.package.read(self.name)) if self else MISSING
        except ExpatError as error:
            raise _damaged(self.name, error) from error

    @property
    def content_type(self) -> str:
        return self.package.content_types.get(self.name) or self.package.content_types.get(
            posixpath.splitext(self.name)[1], ""
        )

    def release(self) -> None:
        """Frees the tree, which the garbage collector would otherwise go through again and again."""
        self.__dict__.pop("root", None)

    def target(self, relationship_id: str) -> "Member":
        return self._member_at(self._relationships.get(relationship_id))

    def related(self, kind: str) -> list["Member"]:
        return [self._member_at(link) for link in self._relationships.values() if link.kind == kind]

    def first_related(self, kind: str) -> "Member":
        return next(iter(self.related(kind)), self._member_at(None))

    def address(self, relationship_id: str) -> str:
        """Where a link leads, or "" if that is within the file."""
        link = self._relationships.get(relationship_id)
        return link.target if link and link.is_external else ""

    @cached_property
    def _relationships(self) -> dict[str, _Relationship]:
        folder, name = posixpath.split(self.name)
        links = {}
        for node in self.package.member(f"{folder}/_rels/{name}.rels").root.children:
            kind = node.get("Type").rpartition("/")[2]
            links[node.get("Id")] = _Relationship(kind, node.get("Target"), node.get("TargetMode") == "External")
        return links

    def _member_at(self, link: _Relationship | None) -> "Member":
        if not link or link.is_external:
            return self.package.member("nowhere")
        return self.package.member(posixpath.join(posixpath.dirname(self.name), link.target))


def _comparable(name: str) -> str:
    """Names are the same whatever their case, and programs on Windows may write backslashes."""
    return posixpath.normpath("/" + unquote(name).replace("\\", "/").lower()).lstrip("/")


def _damaged(name: str, error: Exception) -> BadInput:
    return BadInput(f"It is damaged: {name} cannot be read ({reason(error)}).")
