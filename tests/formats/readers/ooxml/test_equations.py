"""An equation becomes TeX, or a marker, and never another formula."""

import pytest
from support.documents.ooxml import paragraph, word

from cm_core.formats import readers


def m(tag, *content, **settings):
    """What is not XML becomes a run."""
    properties = "".join(f'<m:{name} m:val="{setting}"/>' for name, setting in settings.items())
    inside = "".join(piece if piece.startswith("<") else f"<m:r><m:t>{piece}</m:t></m:r>" for piece in content)
    return f"<m:{tag}><m:{tag}Pr>{properties}</m:{tag}Pr>{inside}</m:{tag}>"


def text_of(equation):
    return readers.read(word(paragraph(m("oMathPara", m("oMath", equation)))), "a.docx").text


X = m("e", "x")


@pytest.mark.parametrize(
    ("equation", "tex"),
    [
        (m("f", m("num", "a+1"), m("den", "2")), r"\frac{a+1}{2}"),
        (m("d", m("e", m("f", m("num", "n"), m("den", "k"), type="noBar"))), r"(\genfrac{}{}{0pt}{}{n}{k})"),
        (m("sSup", m("e", "10"), m("sup", "−6")), "10^{-6}"),
        (m("sSubSup", X, m("sub", "i"), m("sup", "2")), "x_{i}^{2}"),
        (m("sPre", m("sub", "6"), m("sup", "14"), m("e", "C")), "{}_{6}^{14}C"),
        (m("rad", m("deg", "3"), X), r"\sqrt[3]{x}"),
        (m("rad", m("deg", "3"), X, degHide=1), r"\sqrt{x}"),
        (m("nary", m("sub", "i=1"), m("sup", "n"), X, chr="∑"), r"\sum_{i=1}^{n} x"),
        (m("d", X, m("e", "y"), begChr="{", sepChr=";", endChr=""), r"\{x;y"),
        (m("func", m("fName", "sin"), X), r"\sin {x}"),
        (m("func", m("fName", m("limLow", m("e", "lim"), m("lim", "n→∞"))), X), r"\lim_{n→∞}{x}"),
        (m("acc", X) + m("acc", X, chr="\u20d7") + m("bar", X, pos="top"), r"\hat{x}\vec{x}\overline{x}"),
        (m("m", m("mr", X, m("e", "0")), m("mr", m("e", "0"), X)), r"\begin{matrix} x & 0 \\ 0 & x \end{matrix}"),
        (m("eqArr", m("e", "a&amp;=1"), m("e", "b&amp;=2")), r"\begin{aligned} a&=1 \\ b&=2 \end{aligned}"),
        (m("groupChr", X) + m("phant", X, show=0), r"\underbrace{x}"),
        (m("borderBox", X, strikeBLTR=1), r"\cancel{x}"),
        ("<w:del><m:r><m:t>2</m:t></m:r></w:del><w:ins><m:r><m:t>3</m:t></m:r></w:ins>", r"\cancel{2}3"),
        ("<m:r><w:del><w:rPr/><m:t>2</m:t></w:del></m:r>", r"\cancel{2}"),
        ("𝑥=5%", r"x=5\%"),
    ],
)
def test_an_equation_is_written_as_tex(equation, tex):
    assert text_of(equation) == f"${tex}$"


@pytest.mark.parametrize("unknown", [m("future", X), m("acc", X, chr="?"), "<m:r><w:drawing/></m:r>"])
def test_an_equation_with_an_unknown_part_is_left_out_as_a_whole(unknown):
    assert text_of(m("f", m("num", "1+", unknown), m("den", "2"))) == "[Left out: equation]"
