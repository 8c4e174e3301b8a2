"""Footnotes, endnotes and comments."""

from collections import Counter
from collections.abc import Callable

from cm_core.formats.readers.content.blocks import Aside, Block, comment
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import MISSING, Node
from cm_core.formats.readers.ooxml.word import number_formats

KIND_OF_REFERENCE = {f"w:{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
_DEFAULT_FORMATS = {"endnote": Node("w:numFmt", {"w:val": "lowerRoman"})}


class Notes:
    def __init__(self, document: Member, read: Callable[[Node, Member, bool], list[Block]]) -> None:
        """`read` gets a note, its member, and whether a tracked change deletes it."""
        self._read = read
        self._members = {kind: document.first_related(f"{kind}s") for kind in KIND_OF_REFERENCE.values()}
        self._unread: dict[tuple[str, str], Node] = {}
        self._rules: dict[str, dict[str, Node]] = {}
        self._counts: Counter[str] = Counter()
        self._sections = list(document.root.below("w:sectPr"))
        sources = [document.first_related("settings").root, *self._sections]
        for kind, member in self._members.items():
            self._unread |= {(kind, note.get("w:id")): note for note in member.root.children}
            settings = [setting for source in sources for setting in source.all(f"w:{kind}Pr")]
            self._rules[kind] = {rule.tag: rule for setting in settings for rule in setting.children}
        states = document.first_related("commentsExtended").root.children
        self._resolved = {state.get("w15:paraId") for state in states if state.flag("w15:done")}

    def aside(self, reference: Node, *, is_deleted: bool) -> Aside:
        """A note is given only once, so one that refers to itself comes to an end."""
        kind = KIND_OF_REFERENCE[reference.tag]
        if kind == "comment":
            return self._comment(reference.get("w:id"))
        note = self._unread.pop((kind, reference.get("w:id")), MISSING)
        is_counted = not is_deleted and not reference.flag("w:customMarkFollows")
        label = f"{kind.title()} {self._next_number(kind) if is_counted else ''}"
        return Aside(label.strip(), self._read(note, self._members[kind], is_deleted))

    def remaining_comments(self) -> list[Aside]:
        """Those that nothing has referred to. Some programs write replies in this way."""
        return [self._comment(note_id) for kind, note_id in list(self._unread) if kind == "comment"]

    def _comment(self, note_id: str) -> Aside:
        note = self._unread.pop(("comment", note_id), MISSING)
        is_resolved = any(paragraph.get("w14:paraId") in self._resolved for paragraph in note.all("w:p"))
        blocks = self._read(note, self._members["comment"], False)
        return comment(note.get("w:author"), blocks, is_resolved=is_resolved)

    def _next_number(self, kind: str) -> str:
        """There is none where the count starts anew on each page or in each section."""
        rules = self._rules[kind]
        restart = rules.get("w:numRestart", MISSING).value
        if restart == "eachPage" or (restart == "eachSect" and len(self._sections) > 1):
            return ""
        number = rules.get("w:numStart", MISSING).number("w:val", 1) + self._counts[kind]
        self._counts[kind] += 1
        return number_formats.spelled(number, rules.get("w:numFmt", _DEFAULT_FORMATS.get(kind, MISSING)))
