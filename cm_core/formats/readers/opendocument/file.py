"""An OpenDocument file, which is a zip archive, or else "flat": a single XML file with its pictures inside."""

import base64
from functools import cached_property

from cm_core.formats import zips
from cm_core.formats.readers.content.blocks import Picture
from cm_core.formats.readers.ooxml import graphics
from cm_core.formats.readers.ooxml.package import Package
from cm_core.formats.readers.parsed import latest_day
from cm_core.formats.readers.sheets.xml_elements import Element, attribute
from cm_core.model.errors import BadInput, reason

_NOTHING = b"<nothing/>"


class File:
    def __init__(self, data: bytes) -> None:
        """Raises BadInput if it has a password."""
        self._data = data
        self._package = Package(data) if data.startswith(zips.MAGIC) else None
        if b"encryption-data" in self.member("META-INF/manifest.xml"):
            raise BadInput(zips.HAS_PASSWORD)
        if self._package and not self._package.member("content.xml"):
            raise BadInput("It is damaged: content.xml is missing.")

    def member(self, name: str) -> bytes:
        """One that is not in the file is empty."""
        return self._package.member(name).data if self._package else b""

    def xml(self, name: str) -> bytes:
        """The member, or all of a flat file."""
        return self.member(name) if self._package else self._data

    @cached_property
    def content(self) -> Element:
        return self._root("content.xml") if self._package else _parsed(self._data, "its XML")

    @cached_property
    def styles(self) -> Element:
        """The root that has the named styles and the master pages."""
        return self._root("styles.xml") if self._package else self.content

    def title_and_day(self) -> tuple[str, str]:
        try:
            root = self._root("meta.xml") if self._package else self.content
        except BadInput:
            return "", ""
        days = [root.findtext(f"{{*}}meta/{{*}}{name}", "") for name in ("date", "creation-date")]
        return root.findtext("{*}meta/{*}title", ""), latest_day(days)

    def picture(self, image: Element, description: str) -> Picture:
        """One that is only linked is never fetched."""
        if self._package and attribute(image, "href"):
            return graphics.picture_of(self._package.member(attribute(image, "href")), description)
        try:
            return Picture(description, base64.b64decode(image.findtext("{*}binary-data", "")))
        except ValueError:
            return Picture(description)

    def embedded(self, placeholder: Element) -> Element:
        """The root of a chart, an equation or another document within this one. It is empty if it cannot be read."""
        for inner in placeholder.iterchildren("{*}document", "{*}math"):
            return inner
        folder = attribute(placeholder, "href").strip("#./")
        try:
            return self._root(f"{folder}/content.xml") if folder else _parsed(_NOTHING, "")
        except BadInput:
            return _parsed(_NOTHING, "")

    def _root(self, name: str) -> Element:
        return _parsed(self.member(name) or _NOTHING, name)


def _parsed(xml: bytes, name: str) -> Element:
    from lxml import etree

    class NoOtherFiles(etree.Resolver):  # type: ignore[misc]
        """Without `collect_ids`, lxml would open the file that a document type names."""

        def resolve(self, address: str, public_id: str, context: object) -> object:
            return self.resolve_string("", context)

    # A picture in a flat file can be longer than a text may usually be. And a script that copies a list copies its id.
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    parser.resolvers.add(NoOtherFiles())
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise BadInput(f"It is damaged: {name} cannot be read ({reason(error)}).") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise BadInput("Its XML declares entities, which OpenDocument never does and which are not expanded.")
    return root
