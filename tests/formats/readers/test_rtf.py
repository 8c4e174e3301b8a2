"""An RTF file's note says what the document shows, or what was left out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.formats import readers
from cm_core.model.errors import BadInput

FONTS = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Cyr;}{\f3\fcharset128 Mincho;}}"
STYLES = r"{\stylesheet{\ql Normal;}{\s1\b heading 1;}{\*\cs2 heading 2;}{\s3\outlinelevel1 Chapter;}}"
LISTS = (
    r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat3{\leveltext\'02\'00.;}}"
    r"{\listlevel\levelnfc4{\leveltext\leveltemplateid7\'04\'00.\'01);}}\listid9}}"
    r"{\*\listoverridetable{\listoverride\listid9\ls1}"
    r"{\listoverride\listid9{\lfolevel\listoverridestartat\levelstartat1}\ls2}}"
)


def read(body, head=r"\ansi\ansicpg1252\deff0" + FONTS + STYLES):
    return readers.read(rf"{{\rtf1{head}{body}}}".encode("latin-1"), "a.rtf")


def shape(*content, **properties):
    stated = "".join(rf"{{\sp{{\sn {name}}}{{\sv {value}}}}}" for name, value in properties.items())
    return rf"{{\shp{{\*\shpinst{stated}{''.join(content)}}}{{\shprslt older copy\par}}}}"


def field(instruction, result=""):
    return rf"{{\field{{\*\fldinst{instruction}}}{{\fldrslt {result}}}}}"


def row(cells, layout):
    return rf"\trowd{layout}\pard\intbl " + "".join(rf"{cell}\cell " for cell in cells) + r"\row"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"Due {\strike 4 May} \striked1 6 May\striked0  9 May", "Due ~~4 May~~ ~~6 May~~ 9 May"),
        (r"{\deleted\revauthdel1 30} {\revised 35} {\mvf there}", "~~30~~ 35 ~~there~~"),
        (r"{\deleted old\par}new", "~~old~~\n\nnew"),
        (r"The {\deleted\par}end", "The end"),
        (r"10\super 6\nosupersub  H{\sub 2}O m{\up6 3} {\up1 x}", "10⁶ H₂O m³ x"),
        (r"\b bold\plain  and {\i so}", "**bold** and *so*"),
        (r"Shown {\v secret}{\v  too}", "Shown [Left out: hidden passage]"),
        (r"Gr\'fc\'dfe {\f2 \'e4\'e0} {\f3 \'94\'4c\'95\\} 5 {\f1 m}m", "Grüße да 猫表 5 μm"),
        (r"\u8364\'80 \u-10179?\u-8704? {\uc2\u29483\'94\'4c}\uc0\u228 x\u8232 y", "€ 😀 猫äx\ny"),
        ("Sil\\-be a\\_b \\{c\\}\\emdash\\\nnext\r\n line", "Silbe a-b {c}—\n\nnext line"),
        ("Grüße".encode().decode("latin-1") + r" \'fc", "Grüße ü"),
        ("Grüße", "Grüße"),
        (r"{\upr{?}{\*\ud\u955?}}{\*\unknown skipped}{\*\bkmkstart b}{\xe index}", "λ"),
        (r"\s1 Plan\par\pard\s3 Goals\par\pard\outlinelevel2 Cost", "# Plan\n\n## Goals\n\n### Cost"),
        (field(' HYPERLINK "https://example.org/a"', "the plan"), "[the plan](https://example.org/a)"),
        (field(" DOCPROPERTY Client", "Northwind") + field(" MERGEFIELD Name").replace(r"{\fldrslt }", ""),
         'Northwind [Left out: field "MERGEFIELD Name"]'),
        (field(r" FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}") + " paid", "☒ paid"),
        (field(r" FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl S}{\*\ffl XL}}}"), "XL"),
        (r"40{\super\chftn{\*\footnote{\super\chftn} Net.}} euros", "40 [Footnote 1: Net.] euros"),
        (r"\aftnnrlc 40\chftn{\footnote\ftnalt\chftn Late.}", "40 [Endnote i: Late.]"),
        (r"900{\v{\*\atnid A}{\*\atnauthor Ada}\chatn{\*\annotation\pard Too high}}", "900 [Comment by Ada: Too high]"),
        (r"{\mmath{\*\moMath{\mf{\mfPr}{\mnum{\i{\mr a}}}{\mden{\mr 2}}}}{\mmathPict x}}", r"$\frac{a}{2}$"),
        (r"{\mmath{\*\moMath{\md{\mdPr{\mbegChr [}{\mendChr ]}}{\me{\mr x}}}}}", "$[x]$"),
        (r"{\mmath{\*\moMath{\mr 1}{\strike{\mr +2}}}}", "[Left out: equation]"),
        (r"{\object\objemb{\*\objclass Equation.3}{\*\objdata 01}{\result x}}", "[Left out: equation]"),
        ("Be" + shape(r"{\shptxt Boxed\par}", shapeType=202) + r"fore\par After", "Before\n\nBoxed\n\nAfter"),
        ("A" + shape(shapeType=20) + shape(shapeType=3, wzDescription="Ring"), 'A [Left out: drawing "Ring"]'),
        (r"{\*\shppict{\pict{\*\picprop{\sp{\sn wzDescription}{\sv Map}}}\pngblip 89}}{\nonshppict{\pict 01}}",
         '[Left out: picture "Map"]'),
        (r"{\pict\bin3 }\{} after", "[Left out: picture] after"),
    ],
)  # fmt: skip
def test_a_paragraph_is_written_as_it_is_shown(body, expected):
    assert read(body).text == expected


def test_numbers_are_those_that_the_file_stores_or_else_are_counted():
    stored = r"{\listtext\f0 3.\tab}\pard\ls5 Drop\par{\pntext\f1\'b7\tab}{\*\pn\pnlvlblt}\pard\li720 Check\par"
    assert read(stored).text == "3. Drop\n   - Check"
    counted = r"\ls1 a\par\ilvl1 b\par\pard Wait\par\ls1 c\par\ls2 d\par"
    assert read(LISTS + counted).text == "3. a\n   - 3.a) b\n\nWait\n\n4. c\n1. d"


def test_a_column_of_steps_keeps_its_numbers():
    rows = [row([rf"{{\listtext {number}.\tab}}", action], r"\cellx9\cellx900") for number, action in enumerate("AB")]
    assert read("".join(rows)).text.endswith("| 1. | B |")


def test_each_value_stands_under_its_heading():
    rows = [
        row("ABC", r"\cellx1000\cellx2000\cellx3000"),
        row(["ab", "1"], r"\clvmgf\cellx2010\cellx3000"),
        row(["", "2"], r"\clvmrg\cellx2000\cellx3000"),
        row(["x", "yz", ""], r"\cellx1000\clmgf\cellx2000\clmrg\cellx3000"),
        row("3", r"\trleft2000\cellx3000"),
    ]
    assert read("".join(rows) + r"\pard After").text.splitlines()[2:] == [
        *("| ab | ab | 1 |", "| ab | ab | 2 |", "| x | yz | yz |", "|  |  | 3 |"),
        *("", "After"),
    ]


def test_a_table_within_a_cell_stays_in_it():
    inner = r"\itap2 k\nestcell v\nestcell{\*\nesttableprops\trowd\cellx5\cellx9\nestrow}{\nonesttables\par}\itap1 "
    assert read(row(["a", inner], r"\cellx1000\cellx2000")).text == "| a | k, v |\n| --- | --- |"


def test_the_margins_that_are_shown_the_title_and_the_day_are_given():
    info = r"{\info{\title Gr\'fc\'dfe}{\creatim\yr2013\mo1\dy2}{\revtim\yr2025\mo3\dy4}}"
    watermark = shape(shapeType=136, gtextUNICODE="DRAFT", wzName="PowerPlusWaterMarkObject1")
    margins = rf"{{\headerf Unused}}{{\headerr{watermark}Acme}}{{\footer Page {field(' PAGE', '2')}}}"
    parsed = read(info + margins + "Body")
    assert parsed.text == "[Watermark: DRAFT]\n\nBody\n\n[Page header: Acme]"
    assert (parsed.title, parsed.day) == ("Grüße", "2025-03-04")


def test_a_file_from_a_mac_has_its_fonts_in_one_group():
    assert read(r"\f0 \'8a\f1 \'e4", r"\mac{\fonttbl\f0\fcharset77 Geneva;\f1\fcharset204 Cyr;}").text == "äд"


def test_a_fonts_character_set_comes_before_the_documents_code_page():
    assert read(r"\f0 Gr\'fc\'dfe \f9 \'e4\'e0", r"\ansi\ansicpg1251" + FONTS).text == "Grüße да"
    assert "not be decoded" in read(r"Gr\'fcn", r"\ansi\ansicpg1200").gaps[0]


def test_outlooks_page_is_taken_out_of_its_wrapping():
    body = r"{\*\htmltag <ol start=3><li><s>}\htmlrtf{\b 1.\htmlrtf0 a<5\htmlrtf}\htmlrtf0{\*\htmltag </s></ol>}"
    assert read(body, r"\ansi\fromhtml1" + FONTS).text == "3. ~~a<5~~"


@pytest.mark.parametrize(("data", "gap"), [(rb"{\rtf1 a{\b", "ends too early"), (rb"{\rtf1 a} b}", "goes on after")])
def test_braces_that_do_not_match_bring_a_warning(data, gap):
    parsed = readers.read(b"\xef\xbb\xbf" + data, "a.rtf")
    assert parsed.text == "a"
    assert gap in parsed.gaps[0]


@pytest.mark.parametrize(
    ("body", "cause"), [("{" * 5000, "nested too deeply"), (r"\itap999999999 a\par", "nested too deeply")]
)
def test_endless_nesting_is_refused(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body)


PIECES = r"\par \cell \row \trowd \cellx900 \clvmrg \clmrg \intbl \itap2 \nestcell \nestrow \pard \ls1 \strike \sect"


@given(st.lists(st.sampled_from([*PIECES.split(), "word"]), max_size=30))
def test_no_order_of_control_words_loses_text_outside_merged_cells(pieces):
    pieces = [f"w{number}x" if piece == "word" else piece for number, piece in enumerate(["word", *pieces])]
    text = read(LISTS + " ".join(pieces)).text
    if not any("mrg" in piece for piece in pieces):
        assert all(piece in text for piece in pieces if piece.startswith("w"))
