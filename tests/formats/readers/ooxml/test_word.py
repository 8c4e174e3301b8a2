"""A Word document's note says what the document shows, or what was left out."""

import pytest
from support import samples
from support.documents.ooxml import paragraph, run, style, value, word, word_members, xml
from support.locations import ROOT

from cm_core.formats import readers
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private

STRUCK = "<w:strike/>"


def read(*body, **related):
    return readers.read(word("".join(body), **related), "a.docx")


def field(instruction, result=None, form=""):
    def mark(kind, content=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{content}</w:fldChar></w:r>'

    code = instruction if instruction.startswith("<") else f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    shown = "" if result is None else mark("separate") + run(result)
    return mark("begin", f"<w:ffData>{form}</w:ffData>") + code + shown + mark("end")


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows) + "</w:tbl>"


def cell(content="", settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content if content.startswith('<') else paragraph(content)}</w:tc>"


def drawing(content, properties=""):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f"<w:drawing><wp:anchor><wp:docPr {properties}/>{graphic}</wp:anchor></w:drawing>"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("superscript/limits.docx", "The queue holds 10⁶ entries. The fee is 40¹ euros."),
        ("merged-rows/ports.docx", "| Payments | ledger | 8410 |\n| Payments | refunds | 8420 |\n| Search |"),
        ("word-losses/delay.docx", "$d=250n+40$ milliseconds.\n\nThe load is $\\int 7t dt$."),
        ("word-losses/delay.docx", "The contract is with Northwind until May."),
        ("word-numbering/steps.docx", "Wait until it says done.\n\n3. Drop the old table."),
    ],
)
def test_files_that_were_once_misread(file, expected):
    assert expected in readers.read((ROOT / "tests/data/cases" / file).read_bytes(), file).text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("4 May", STRUCK) + run(" ") + run("Oak", "<w:dstrike/>"), "~~4 May~~ ~~Oak~~"),
        (run("now", value("strike", "false")), "now"),
        ("<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>" + run(" 35") + "</w:ins>", "~~30~~ 35"),
        (f"<w:moveFrom>{run('here')}</w:moveFrom><w:moveTo>{run(' there')}</w:moveTo>", "~~here~~ there"),
        (run("now", f"<w:rPrChange><w:rPr>{STRUCK}</w:rPr></w:rPrChange>"), "now"),
        (run("CO") + run("2", value("vertAlign", "subscript")), "CO₂"),
        (run("10") + run("6", value("position", 8)) + run(" m", value("position", 1)), "10⁶ m"),
        (run("a ") + run("b", "<w:vanish/>") * 2 + run(" c"), "a [Left out: hidden passage] c"),
        ("<w:r><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t><w:softHyphen/><w:t>in\u00adg</w:t></w:r>", "e-mailing"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("s"), "5 μs"),
        (
            '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Mine" w:char="F041"/></w:r>',
            "☑ [Left out: symbol]",
        ),
        (f'<w:hyperlink r:id="link" w:anchor="b">{run("docs")}</w:hyperlink>', "[docs](https://example.com/a#b)"),
        (field('HYPERLINK "https://example.com"', "docs") + run(" end"), "[docs](https://example.com) end"),
        (field(r'HYPERLINK \l "_Toc1"', "Goals"), "Goals"),
        (field("<w:r><w:instrText>IF </w:instrText></w:r>" + field("REF a", "inner"), "outer"), "outer"),
        (field("FORMTEXT", "Ada"), "Ada"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{value('default', 0)}<w:checked/></w:checkBox>"), "☒"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{value('default', 1)}{value('checked', 0)}</w:checkBox>"), "☐"),
        (
            field(
                "FORMDROPDOWN",
                form=f"<w:ddList>{value('result', 1)}{value('listEntry', 'a')}{value('listEntry', 'b')}</w:ddList>",
            ),
            "b",
        ),
        (field(r'SYMBOL 179 \f "Symbol"') + field('XE "index"'), "≥"),
        (field("LISTNUM") + field(r"EQ \f(1,2)"), '[Left out: field "LISTNUM"] [Left out: equation]'),
        ('<w:fldSimple w:instr="DOCPROPERTY Client"/>', '[Left out: field "DOCPROPERTY Client"]'),
        (f"<w:sdt><w:sdtPr/><w:sdtContent><w:smartTag>{run('Berlin')}</w:smartTag></w:sdtContent></w:sdt>", "Berlin"),
        (f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('Pick one')}</w:sdt>", "[Not filled in: Pick one]"),
        (f"<w:r><w:ruby><w:rt>{run('ねこ')}</w:rt><w:rubyBase>{run('猫')}</w:rubyBase></w:ruby></w:r>", "猫(ねこ)"),
        ('<w:r><w:object><o:OLEObject ProgID="Visio.1"/></w:object></w:r>', '[Left out: embedded object "Visio.1"]'),
        ('<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>', "[Left out: equation]"),
        ('<w:r><w:pict><v:shape alt="Map"><v:imagedata/></v:shape></w:pict></w:r>', '[Left out: picture "Map"]'),
        ("<w:r>" + drawing("<pic:pic/>", 'descr="Rack"') + "</w:r>", '[Left out: picture "Rack"]'),
        ("<w:r>" + drawing("<c:chart/>", 'title="Churn"') + "</w:r>", '[Left out: chart "Churn"]'),
        ("<w:del><w:r>" + drawing("<pic:pic/>") + "</w:r></w:del>", "[Deleted: [Left out: picture]]"),
        ("<w:r>" + drawing("<future:model/>") + "</w:r>", "[Left out: drawing]"),
    ],
)
def test_a_paragraph_is_written_as_it_is_shown(content, expected):
    assert read(paragraph(content), link="https://example.com/a").text == expected


@pytest.mark.parametrize(
    ("of_paragraph", "look", "expected"),
    [
        ("Heir", "", "~~x~~"),
        ("", value("rStyle", "Heir"), "~~x~~"),
        ("Heir", value("rStyle", "Old"), "x"),
        ("Heir", value("rStyle", "Old") + STRUCK, "~~x~~"),
        ("Heir", value("strike", 0), "x"),
        ("Circle", "", "x"),
    ],
)
def test_a_look_is_inherited_and_two_styles_cancel_each_other(of_paragraph, look, expected):
    styles = style("Old", f"<w:rPr>{STRUCK}</w:rPr>") + style("Heir", based_on="Old") + style("Circle", "", "Circle")
    assert read(paragraph(run("x", look), settings=value("pStyle", of_paragraph)), styles=styles).text == expected


def test_headings_go_by_name_or_outline_level_in_any_language():
    styles = style("Titel", value("name", "Title")) + style("berschrift2", value("name", "heading 2"))
    styles += style("Kapitel", f"<w:pPr>{value('outlineLvl', 2)}</w:pPr>")
    styles += style("Inhalt", f"<w:pPr>{value('outlineLvl', 9)}</w:pPr>", based_on="Kapitel")
    names = ("Titel", "berschrift2", "Kapitel", "Inhalt")
    parsed = read(*(paragraph("Plan", settings=value("pStyle", name)) for name in names), styles=styles)
    assert parsed.text == "# Plan\n\n## Plan\n\n### Plan\n\nPlan"
    assert parsed.title == "Plan"


def test_a_title_has_no_struck_text():
    assert (
        read(paragraph("Launch ", run("4 May ", STRUCK), "11 May", settings=value("pStyle", "Title"))).title
        == "Launch 11 May"
    )


def test_a_comment_with_no_place_stands_at_the_end():
    comments = f'<w:comment w:id="0" w:author="Ada">{paragraph("Agreed")}</w:comment>'
    assert read(paragraph("Rent"), comments=comments).text == "Rent\n\n[Comment by Ada: Agreed]"


def test_an_included_file_is_read_by_its_stated_type():
    members = word_members('<w:altChunk r:id="chunk"/>', {"chunk.dat": "<p><s>4 May</s></p>"})
    members["[Content_Types].xml"] = '<Types><Default Extension="dat" ContentType="text/html"/></Types>'
    assert readers.read(samples.zipped(members), "a.docx").text == "~~4 May~~"


def test_a_listing_keeps_its_indents():
    lines = [paragraph(text, settings=value("pStyle", "SourceCode")) for text in ("pool:", "  size: 5")]
    assert read(*lines).text == "```\npool:\n  size: 5\n```"


def test_a_large_first_letter_and_a_deleted_break_join_their_paragraphs():
    letter = paragraph("T", settings='<w:framePr w:dropCap="drop"/>')
    assert read(letter, paragraph("he ", settings="<w:rPr><w:del/></w:rPr>"), paragraph("end")).text == "The end"


def test_a_field_that_never_ends_hides_nothing():
    unended = '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
    assert read(paragraph(unended, "One"), paragraph(field("REF a", "Two"))).text == "One\n\nTwo"


def test_each_value_stands_under_its_heading():
    wide = value("gridSpan", 2)
    rows = table(
        [cell("A"), cell("B"), cell("C")],
        [cell("ab", wide + value("vMerge", "restart")), cell("1")],
        [cell("", wide + "<w:vMerge/>"), f"<w:sdt><w:sdtContent>{cell('2')}</w:sdtContent></w:sdt>"],
        [f"<w:trPr>{value('gridBefore', 2)}</w:trPr>", cell("3")],
        [cell("h", value("hMerge", "restart")), cell("", "<w:hMerge/>"), cell(table([cell("k"), cell("v")]))],
        ["<w:trPr><w:del/></w:trPr>", cell("x"), cell("y"), cell("4")],
    )
    assert read(rows).text.splitlines()[2:] == [
        "| ab | ab | 1 |",
        "| ab | ab | 2 |",
        "|  |  | 3 |",
        "| h | h | k, v |",
        "| ~~x~~ | ~~y~~ | ~~4~~ |",
    ]


def test_notes_and_comments_stand_at_their_place_but_not_in_a_heading():
    def reference(kind, number):
        return f'<w:r><w:{kind}Reference w:id="{number}"/></w:r>'

    parsed = read(
        paragraph("Rent", reference("comment", 0), settings=value("pStyle", "Heading1")),
        paragraph("40", reference("footnote", 5), " euros", reference("endnote", 5), reference("comment", 1)),
        footnotes=f'<w:footnote w:id="5">{paragraph("Net.", reference("footnote", 5))}</w:footnote>',
        endnotes=f'<w:endnote w:id="5">{paragraph("In 2024.")}</w:endnote>',
        comments=f'<w:comment w:id="0" w:author="Ada">{paragraph("Ends in June")}</w:comment>'
        f'<w:comment w:id="1" w:author="Bo"><w:p w14:paraId="A1">{run("Too high")}</w:p></w:comment>',
        commentsExtended='<w15:commentEx w15:paraId="A1" w15:done="1"/>',
    )
    assert parsed.text.split("\n\n") == [
        "# Rent",
        "[Comment by Ada: Ends in June]",
        "40 [Footnote 1: Net.] euros [Endnote i: In 2024.] [Resolved comment by Bo: Too high]",
    ]


@pytest.mark.parametrize(("requires", "expected"), [("wps", "new"), ("future", "old")])
def test_a_text_box_is_given_once_after_its_paragraph(requires, expected):
    new = drawing(f"<wps:wsp><wps:txbx><w:txbxContent>{paragraph('new')}</w:txbxContent></wps:txbx></wps:wsp>")
    old = (
        f"<w:pict><v:shape><v:textbox><w:txbxContent>{paragraph('old')}</w:txbxContent></v:textbox></v:shape></w:pict>"
    )
    forms = f'<mc:Choice Requires="{requires}">{new}</mc:Choice><mc:Fallback>{old}</mc:Fallback>'
    box = f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>"
    assert read(paragraph("Be", box, "fore")).text == f"Before\n\n{expected}"


def test_the_headers_and_footers_that_are_shown_are_given_once():
    watermark = (
        '<w:r><w:pict><v:shape id="PowerPlusWaterMarkObject1"><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>'
    )
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header1"/>'
        '<w:headerReference w:type="first" r:id="header2"/>'
        '<w:footerReference w:type="default" r:id="footer"/></w:sectPr>'
    )
    parsed = read(
        paragraph("Body", settings=section),
        section,
        header1=paragraph(watermark, "Acme ", run("old", STRUCK)),
        header2=paragraph("Switched off"),
        footer=paragraph("Page ", field("PAGE", "2"), " of 9") + paragraph("030 123456"),
    )
    assert parsed.text == "[Watermark: DRAFT]\n\nBody\n\n[Page header: Acme ~~old~~]\n\n[Page footer: 030 123456]"
    assert parsed.description == "Acme · 030 123456"


def test_a_document_within_the_document_is_read_or_marked():
    files = {
        "page.html": "<html><p>From the <b>web</b></p></html>",
        "inner.docx": word(paragraph("Inside", f"<w:r>{drawing('<pic:pic/>')}</w:r>")),
        "broken.docx": samples.docx("Cut")[:100],
    }
    parsed = read(*(f'<w:altChunk r:id="{name}"/>' for name in ("page", "inner", "broken")), files=files)
    assert parsed.text == 'From the **web**\n\nInside [Left out: picture]\n\n[Left out: embedded object "broken.docx"]'
    assert parsed.left_out == {"picture": 1, "embedded object": 1}


def test_smart_art_gives_its_outline():
    points = '<dgm:pt modelId="0" type="doc"/>'
    for number, text in ((3, "Unit"), (2, "Ship"), (1, "Test")):
        points += f'<dgm:pt modelId="{number}"><dgm:t><a:p><a:r><a:t>{text}</a:t></a:r></a:p></dgm:t></dgm:pt>'
    links = "".join(f'<dgm:cxn srcId="{a}" destId="{b}" srcOrd="{b}"/>' for a, b in ((0, 2), (0, 1), (1, 3), (3, 1)))
    model = xml("dgm:dataModel", f"<dgm:ptLst>{points}</dgm:ptLst><dgm:cxnLst>{links}</dgm:cxnLst>")
    body = paragraph("<w:r>" + drawing('<dgm:relIds r:dm="model"/>') + "</w:r>")
    assert read(body, files={"model.xml": model}).text == "[Left out: drawing]\n\n- Test\n  - Unit\n- Ship"


COMMENT = '<w:r><w:commentReference w:id="1"/></w:r>'
COMMENTS = f'<w:comment w:id="1">{paragraph("quokka")}</w:comment>'
OPENING, CLOSING = "&lt;private&gt;", "&lt;/private&gt;"


@pytest.mark.parametrize(
    "body",
    [
        paragraph(run(OPENING, "<w:vanish/>"), "quokka", run(CLOSING, "<w:vanish/>")),
        paragraph(f"Plan {OPENING}B", COMMENT, CLOSING, settings=value("outlineLvl", "0")),
        paragraph(f"2*3{OPENING}4*quokka{CLOSING}"),
    ],
)
def test_a_private_span_stays_one(body):
    text = read(body, comments=COMMENTS if COMMENT in body else "").text
    assert "quokka" in text
    assert "quokka" not in without_private(text)


def test_a_comment_on_a_heading_or_a_password_leaves_that_masked():
    for heading, password in ((COMMENT, ""), ("", COMMENT)):
        rows = [cell("User"), cell(paragraph("Password", heading))], [cell("ben"), cell(paragraph("otter", password))]
        assert "otter" not in secrets.mask(read(table(*rows), comments=COMMENTS).text)[0]
