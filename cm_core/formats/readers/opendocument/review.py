"""Tracked changes, and the comments that belong to a range of text."""

from collections.abc import Iterator

from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of


class Review:
    """What is deleted is stored apart, with a mark in its place. Or else it stays in the text, between two marks."""

    def __init__(self, *roots: Element) -> None:
        self._deletions: dict[str, list[Element]] = {}
        self._ended_changes: set[str] = set()
        self._open_deletions: set[str] = set()
        self._ended_comments: set[str] = set()
        self._open_comments: dict[str, Element] = {}
        for root in roots:
            for deletion in root.iterfind(".//{*}changed-region/{*}deletion"):
                self._deletions[attribute(deletion.getparent(), "id")] = list(_blocks(deletion))
            self._ended_changes.update(attribute(end, "change-id") for end in root.iter("{*}change-end"))
            self._ended_comments.update(attribute(end, "name") for end in root.iter("{*}annotation-end"))

    @property
    def is_deleting(self) -> bool:
        return bool(self._open_deletions)

    def pass_mark(self, mark: Element) -> None:
        """A deletion that never ends must not strike the rest of the document out."""
        change = attribute(mark, "change-id")
        if name_of(mark) == "change-end":
            self._open_deletions.discard(change)
        elif change in self._deletions and change in self._ended_changes:
            self._open_deletions.add(change)

    def deleted_at(self, mark: Element) -> list[Element]:
        """Its paragraphs and tables. They are given only once, so a deletion that refers to itself comes to an end."""
        return self._deletions.pop(attribute(mark, "change-id"), [])

    def deleted_before(self, paragraph: Element) -> list[Element]:
        """The whole paragraphs of a deletion at this one's start. Only its last one runs into this one."""
        if not self._deletions:
            return []
        for element in paragraph.iter():
            if name_of(element) == "change":
                change = attribute(element, "change-id")
                deleted = self._deletions.get(change, [])
                self._deletions[change] = deleted[-1:]
                return deleted[:-1]
            if element.text or (element is not paragraph and element.tail and not len(element)):
                break
        return []

    def comment_at(self, mark: Element) -> Element | None:
        """A comment on a range is stored at its start, and shown at its end."""
        name = attribute(mark, "name")
        if name_of(mark) == "annotation-end":
            self._ended_comments.discard(name)
            return self._open_comments.pop(name, None)
        if name in self._ended_comments and name not in self._open_comments:
            self._open_comments[name] = mark
            return None
        return mark

    def remaining_comments(self) -> list[Element]:
        """Those whose range ends in something that was not read."""
        return list(self._open_comments.values())


def _blocks(container: Element) -> Iterator[Element]:
    """Deleted items have no numbers, so their lists do not matter."""
    for child in container:
        if name_of(child) in ("p", "h", "table"):
            yield child
        elif name_of(child) != "change-info":
            yield from _blocks(child)
