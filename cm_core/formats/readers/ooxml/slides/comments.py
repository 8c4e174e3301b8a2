"""The comments on a slide."""

from collections.abc import Iterator

from cm_core.formats.readers.content.blocks import Block, Paragraph, comment, paragraph
from cm_core.formats.readers.ooxml import shape_text
from cm_core.formats.readers.ooxml.package import Member


def authors(presentation: Member) -> dict[str, str]:
    """Their names by their ids."""
    lists = presentation.related("commentAuthors") + presentation.related("authors")
    return {author.get("id"): author.get("name") for member in lists for author in member.root.children}


def blocks(slide: Member, names: dict[str, str]) -> Iterator[Block]:
    for member in slide.related("comments"):
        for old in member.root.all("p:cm"):
            yield Paragraph([comment(names.get(old.get("authorId"), ""), [paragraph(old.child("p:text").text)])])
        for thread in member.root.all("p188:cm"):
            is_resolved = thread.get("status") in ("resolved", "closed")
            for node in (thread, *thread.child("p188:replyLst").children):
                text = shape_text.blocks(node.child("p188:txBody"), member)
                yield Paragraph([comment(names.get(node.get("authorId"), ""), text, is_resolved=is_resolved)])
