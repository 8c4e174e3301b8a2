"""A slide's note says what the slide shows, or what was left out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples
from support.documents.ooxml import deck_members, line, shape, slide, xml

from cm_core.formats import readers

NUMBERED = '<a:buAutoNum type="arabicPeriod"/>'
TITLE = 'type="title"'


def read(*slides, **more):
    return readers.read(samples.zipped(deck_members(*slides, **more)), "a.pptx")


def text_of(*shapes, **more):
    return read(slide("".join(shapes)), **more).text


def frame(content):
    return f"<p:graphicFrame><a:graphic><a:graphicData>{content}</a:graphicData></a:graphic></p:graphicFrame>"


def picture(media=""):
    return f'<p:pic><p:nvPicPr><p:cNvPr descr="Demo"/><p:nvPr>{media}</p:nvPr></p:nvPicPr></p:pic>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (shape(line("4 May", look='strike="dblStrike"'), line("now", look='strike="noStrike"')), "~~4 May~~\n\nnow"),
        (shape(line("6", look='baseline="30000"'), line("2", look='baseline="-25%"')), "⁶\n\n₂"),
        (shape(line("2", look='baseline="0"')), "2"),
        (shape('<a:p><a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>a \uf0e0 b</a:t></a:r></a:p>'), "a → b"),
        (shape(line("Done", '<a:buFont typeface="Wingdings"/><a:buChar char="ü"/>')), "- ✓ Done"),
        (shape("<a:p><a14:m><m:oMath><m:r><a:rPr/><m:t>𝑥=1</m:t></m:r></m:oMath></a14:m></a:p>"), "$x=1$"),
        (shape("Secret", attributes='hidden="1"'), "[Left out: hidden passage]"),
        (shape("7", placeholder='type="sldNum"') + shape("Acme", placeholder='type="ftr"'), "[Footer: Acme]"),
        (
            shape("A") + shape() + shape(outline='<a:ln><a:tailEnd type="arrow"/></a:ln>') * 2,
            "A\n\n[Left out: drawing]",
        ),
        (picture(), '[Left out: picture "Demo"]'),
        (picture("<a:videoFile/>"), '[Left out: recording "Demo"]'),
        (frame('<p:oleObj progId="Excel.Sheet.12"/>'), '[Left out: embedded object "Excel.Sheet.12"]'),
        (frame('<c:chart r:id="gone"/>'), "[Left out: chart]"),
    ],
)
def test_a_shape_is_written_as_it_is_shown(content, expected):
    assert text_of(content) == expected


def test_numbers_go_on_past_deeper_and_empty_lines_and_restart_after_others():
    lettered = line("x", '<a:buAutoNum type="alphaLcParenR" startAt="3"/>', level=1)
    step = line("x", NUMBERED)
    lines = [step, lettered, lettered, line("", NUMBERED), step, lettered, line("Then"), step]
    assert text_of(shape(*lines)) == "1. x\n   - c) x\n   - d) x\n2. x\n   - c) x\n\nThen\n\n1. x"


def test_a_placeholder_inherits_its_place_numbers_and_look():
    struck = f'<a:lvl1pPr>{NUMBERED}<a:defRPr strike="sngStrike"/></a:lvl1pPr>'
    layout = shape(placeholder='idx="1"', at=(500, 0, 400, 400), styles=struck)
    layout += shape("Click to edit", placeholder='idx="2"', at=(0, 0, 400, 400))
    bullets = '<p:txStyles><p:bodyStyle><a:lvl1pPr><a:buChar char="•"/></a:lvl1pPr></p:bodyStyle></p:txStyles>'
    right, left = shape("a", "b", placeholder='idx="1"'), shape("c", placeholder='idx="2"')
    text = text_of(right, left, related={"slideLayout": slide(layout)}, master=xml("p:sldMaster", bullets))
    assert text == "- c\n1. ~~a~~\n2. ~~b~~"


COLUMNS = [(0, 0, 400, 50), (0, 60, 400, 400), (500, 2, 400, 50), (500, 60, 400, 400), (0, 500, 900, 50)]
ROWS = [(0, 5, 100, 50), (500, 0, 400, 50), (0, 65, 100, 50), (500, 60, 400, 50), (0, 500, 900, 50)]


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(st.sampled_from([COLUMNS, ROWS]), st.permutations(range(5)))
def test_shapes_are_read_by_their_place_in_whatever_order_they_were_drawn(places, order):
    group = "".join(shape(str(number), at=places[number]) for number in order)
    text = text_of(f"<p:grpSp>{group}</p:grpSp>", shape("Title", placeholder=TITLE, at=(0, 900, 9, 9)))
    assert text.split("\n\n") == ["# Title", *"01234"]


def test_a_merged_cell_stands_in_each_place_that_it_covers():
    def cell(text, attributes=""):
        return f"<a:tc {attributes}><a:txBody>{line(text)}</a:txBody></a:tc>"

    rows = [
        cell("Team") + cell("Ports", 'gridSpan="2"') + cell("", 'hMerge="1"'),
        cell("Pay", 'rowSpan="2"') + cell("1") + cell("2"),
        cell("", 'vMerge="1"') + cell("3") + cell("4"),
    ]
    table = frame("<a:tbl>" + "".join(f"<a:tr>{row}</a:tr>" for row in rows) + "</a:tbl>")
    assert text_of(table) == "| Team | Ports | Ports |\n| --- | --- | --- |\n| Pay | 1 | 2 |\n| Pay | 3 | 4 |"


def test_comments_of_both_kinds_and_the_notes_follow_the_slide():
    reply = (
        f'<p188:replyLst><p188:reply authorId="0"><p188:txBody>{line("Yes")}</p188:txBody></p188:reply></p188:replyLst>'
    )
    thread = f'<p188:cm authorId="B">{reply}<p188:txBody>{line("Net?")}</p188:txBody></p188:cm>'
    related = {
        "comments1": xml("p:cmLst", '<p:cm authorId="0"><p:text>Ends in June</p:text></p:cm>'),
        "comments2": xml("p188:cmLst", thread),
        "notesSlide": slide(shape("Smile", placeholder='type="body"') + shape("1", placeholder='type="sldNum"')),
    }
    authors = {
        "commentAuthors": xml("p:cmAuthorLst", '<p:cmAuthor id="0" name="Ada"/>'),
        "authors": xml("p188:authorLst", '<p188:author id="B" name="Bo"/>'),
    }
    assert text_of(shape("Rent"), related=related, of_deck=authors).split("\n\n") == [
        "Rent",
        "[Comment by Ada: Ends in June]",
        "[Comment by Bo: Net?]",
        "[Comment by Ada: Yes]",
        "### Notes:",
        "Smile",
    ]


def test_slides_keep_their_numbers_when_others_are_hidden_empty_or_damaged():
    first = slide(shape("Plan", "2025", placeholder=TITLE))
    parsed = read(first, slide(""), "<p:sld", slide(shape("Old", placeholder=TITLE), 'show="0"'))
    assert [(part.place, part.title) for part in parsed.parts] == [("1", "Plan 2025"), ("4", "Old")]
    assert parsed.parts[1].text == "# Old\n\n[Hidden slide]"
    assert parsed.gaps == ["These slides are damaged, and were left out: 3.", "These slides have no text: 2."]


def test_the_text_of_the_master_is_given_on_the_first_slide_that_shows_it():
    slides = [slide(shape("a"), 'showMasterSp="0"'), slide(shape("b")), slide(shape("c"))]
    parsed = read(*slides, related={"slideLayout": slide("")}, master=slide(shape("Confidential")))
    assert [part.text for part in parsed.parts] == ["a", "b\n\n[Slide template: Confidential]", "c"]
