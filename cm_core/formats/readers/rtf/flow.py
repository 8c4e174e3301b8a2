"""A flow of paragraphs and tables, such as the body, a header or a footnote."""

from collections import Counter
from dataclasses import dataclass, field, replace

from cm_core.formats.readers.content import paragraphs, plain_text, text_document
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Text, comment
from cm_core.formats.readers.content.numbering import Numerals, bullet_label, numeral
from cm_core.formats.readers.content.paragraphs import Label
from cm_core.formats.readers.ooxml.word import fields
from cm_core.formats.readers.ooxml.word import lists as word_lists
from cm_core.formats.readers.rtf import drawings, equations, formatting, forms, lists, tables
from cm_core.formats.readers.rtf.formatting import Formatting
from cm_core.formats.readers.rtf.preamble import Preamble
from cm_core.formats.readers.rtf.syntax import Group, Word, decoded

# Groups that show nothing, or that repeat something for older programs.
_NOT_SHOWN = frozenset(
    [
        *("fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl", "filetbl", "pn"),
        *("ftnsep", "ftnsepc", "ftncn", "aftnsep", "aftnsepc", "aftncn", "xe", "tc", "template"),
        *("nonshppict", "nonesttables", "shprslt"),
    ]
)
# Optional groups whose content is read like any other.
_WRAPPERS = ("shppict", "nesttableprops", "ud")
_MARGINS = {
    f"{name}{pages}": label
    for name, label in (("header", text_document.HEADER), ("footer", text_document.FOOTER))
    for pages in ("", "l", "r", "f")
}
_COMPUTED = {"chdate": "DATE", "chdpl": "DATE", "chdpa": "DATE", "chtime": "TIME"}
_LINE_SEPARATORS = str.maketrans("\u2028\u2029", "\n\n")
# Word's bullet of the second level is this letter.
_HOLLOW_BULLET = "o"


@dataclass
class Shared:
    """What all the flows of a document use."""

    preamble: Preamble
    lists: word_lists.Lists
    margins: text_document.Margins = field(default_factory=text_document.Margins)
    # How many footnotes and endnotes there have been.
    notes: Counter[str] = field(default_factory=Counter)


class Flow:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._preamble = shared.preamble
        self._counter = word_lists.Counter(shared.lists)
        self._nesting = tables.Nesting()
        # The layouts of the current row in the outermost table, and of that in a table within it.
        self._layout = tables.RowLayout()
        self._inner_layout = tables.RowLayout()
        self._content: list[Inline | Block] = []
        self._stored_label: str | None = None
        self._comment_author = ""
        self._has_title_page = False
        # The formatting of the last text, since the last paragraph need not have a word that ends it.
        self._latest = Formatting()
        self.has_page_number = False

    def blocks(self, group: Group, *, is_deleted: bool = False) -> list[Block]:
        self._walk(group, Formatting(is_within_deleted=is_deleted))
        if self._content:
            self._end_paragraph(self._latest, self._latest.paragraph.table_depth)
        return self._nesting.blocks()

    def _walk(self, group: Group, current: Formatting) -> None:
        for item in group.items:
            if isinstance(item, Word):
                if item.name in formatting.WORDS:
                    current = formatting.after(current, item)
                elif item.name not in tables.WORDS:
                    self._word(item, current)
                elif group.name == "nesttableprops":
                    self._inner_layout = self._inner_layout.after(item)
                else:
                    self._layout = self._layout.after(item)
            elif isinstance(item, Group):
                self._group(item, current)
            elif isinstance(item, bytes | str):
                font = self._preamble.font(current.characters.font)
                text = decoded(item, font.codec).translate(_LINE_SEPARATORS)
                self._add(paragraphs.run(text, font.name, current.style), current)

    def _word(self, word: Word, current: Formatting) -> None:
        depth = current.paragraph.table_depth
        match word.name:
            case "par" if not self._runs_into_next(current):
                self._end_paragraph(current, depth)
            case "sect" if self._content:
                self._end_paragraph(current, depth)
            case "page" | "column":
                self._add([Text("\n")], current)
            case "cell":
                self._end_cell(current, 1)
            case "nestcell":
                self._end_cell(current, max(depth, 2))
            case "row":
                self._nesting.end_row(1, self._layout)
            case "nestrow":
                self._nesting.end_row(max(depth, 2), self._inner_layout)
            case "sectd" | "titlepg":
                self._has_title_page = word.name == "titlepg"
            case "chpgn":
                self.has_page_number = True
            case name if name in _COMPUTED:
                self._add([LeftOut(Kind.FIELD, _COMPUTED[name])], current)

    def _group(self, group: Group, current: Formatting) -> None:
        codec = self._preamble.codec
        match group.name:
            case "field":
                self._field(group, current)
            case "footnote":
                self._add([self._note(group, current)], current)
            case "atnauthor":
                self._comment_author = group.text(codec).strip()
            case "annotation":
                # Older versions of Word format every comment as hidden.
                self._content.append(comment(self._comment_author, Flow(self._shared).blocks(group)))
            case "listtext" | "pntext":
                self._stored_label = " ".join(plain_text.lines(Flow(self._shared).blocks(group)))
            case name if name in equations.GROUPS:
                self._add(equations.within(group, codec, is_struck=current.style.struck), current)
            case "upr":
                # The same twice: in the code page, and in Unicode.
                self._walk(group.group("ud"), current)
            case name if name in drawings.GROUPS:
                self._drawing(group, current)
            case name if name in _MARGINS:
                self._margin(group)
            case name if name in _WRAPPERS or not (group.is_optional or name in _NOT_SHOWN):
                self._walk(group, current)

    def _add(self, content: paragraphs.Content, current: Formatting) -> None:
        self._content += paragraphs.hidden(content) if current.characters.is_hidden else content
        self._latest = current

    def _runs_into_next(self, current: Formatting) -> bool:
        """A large first letter is a paragraph of its own. And a tracked change can join two paragraphs."""
        if current.paragraph.lines_of_first_letter:
            return True
        return current.characters.is_deleted and paragraphs.has_current_text(self._content)

    def _end_paragraph(self, current: Formatting, depth: int) -> None:
        style_name = self._preamble.style(current.paragraph.style).name
        blocks = paragraphs.blocks(self._content, style_name, self._heading_level(current), self._label(current))
        self._nesting.add(blocks, depth)
        self._content = []
        self._stored_label = None

    def _end_cell(self, current: Formatting, depth: int) -> None:
        self._end_paragraph(current, depth)
        self._nesting.end_cell(depth)

    def _heading_level(self, current: Formatting) -> int:
        style = self._preamble.style(current.paragraph.style)
        if level := paragraphs.level_of_style(style.name):
            return level
        own_level = current.paragraph.outline_level
        return paragraphs.level_of_outline(style.outline_level if own_level is None else own_level)

    def _label(self, current: Formatting) -> Label | None:
        """Most programs store the number that they show. If not, it is counted."""
        paragraph = current.paragraph
        if current.is_deleted:
            return None
        counted = self._counter.next_label(lists.as_in_word(paragraph)) if paragraph.list_id else None
        stored = self._stored_label
        if stored is None:
            return counted
        depth = counted.depth if counted else paragraph.indent + paragraph.list_level
        if stored != _HOLLOW_BULLET and any(map(str.isalnum, stored)):
            return Label(stored, depth)
        return Label(bullet_label(stored) or (counted.text if counted else ""), depth)

    def _field(self, group: Group, current: Formatting) -> None:
        codec = self._preamble.codec
        instruction = group.group("fldinst").text(codec)
        self.has_page_number |= "PAGE" in instruction.upper()
        as_in_word = fields.Fields()
        as_in_word.begin(forms.as_in_word(group, codec))
        as_in_word.instruct(instruction)
        result = group.group("fldrslt")
        if result.items:
            as_in_word.begin_result()
        if any(_is_content(item) for item in result.all_items()):
            self._walk(result, replace(current, link=as_in_word.link or current.link))
        else:
            self._add(as_in_word.end(current.style), current)
            # The end of a paragraph can lie in an empty result.
            self._walk(result, current)

    def _note(self, group: Group, current: Formatting) -> Aside:
        kind = "Endnote" if "ftnalt" in group.words() else "Footnote"
        is_counted = not current.is_deleted and Word("chftn") in group.all_items()
        label = f"{kind} {self._next_number(kind) if is_counted else ''}"
        return Aside(label.strip(), Flow(self._shared).blocks(group, is_deleted=current.is_deleted))

    def _next_number(self, kind: str) -> str:
        """There is none where the count starts anew on each page or in each section."""
        words = self._preamble.words
        prefix = "aftn" if kind == "Endnote" else "ftn"
        if f"{prefix}rstpg" in words or f"{prefix}restart" in words:
            return ""
        number = words.get(f"{prefix}start", 1) + self._shared.notes[kind]
        self._shared.notes[kind] += 1
        for suffix, numerals in (("nr", Numerals.ROMAN), ("na", Numerals.REPEATED_LETTERS)):
            for case in ("lc", "uc"):
                if f"{prefix}{suffix}{case}" in words:
                    return numeral(number, numerals, is_upper=case == "uc")
        return str(number)

    def _drawing(self, group: Group, current: Formatting) -> None:
        def read_text_box(box: Group) -> list[Block]:
            flow = Flow(self._shared)
            blocks = flow.blocks(box, is_deleted=current.is_deleted)
            self.has_page_number |= flow.has_page_number
            return blocks

        found = drawings.content(group, self._preamble.codec, read_text_box)
        self._add([paragraphs.deleted(found)] if current.is_deleted else found, current)

    def _margin(self, group: Group) -> None:
        """Word also stores those for the first page and for left pages when they are not used."""
        is_shown = {"f": self._has_title_page, "l": "facingp" in self._preamble.words}
        if is_shown.get(group.name[-1], True):
            flow = Flow(self._shared)
            blocks = flow.blocks(group)
            self._shared.margins.add(_MARGINS[group.name], blocks, has_page_number=flow.has_page_number)


def _is_content(item: object) -> bool:
    return isinstance(item, bytes | str) and bool(item.strip())
