"""MathML gives the TeX that the same equation gives in Word, or else a marker."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core.formats.readers.content import mathml
from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut

X, N, ONE = "<mi>x</mi>", "<mi>n</mi>", "<mn>1</mn>"
ROW = f"<mtr><mtd>{X}</mtd><mtd>{ONE}</mtd></mtr>"


def equation(content):
    return mathml.equation(f'<math xmlns="http://www.w3.org/1998/Math/MathML">{content}</math>')


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"<mi>d</mi><mo>=</mo><mn>250</mn>{N}<mo>−</mo><mn>40</mn>", "d=250n-40"),
        (f"<mo>∫</mo>{X}<mi>dx</mi>", r"\int x dx"),
        ("<mn>2</mn><mo>&#x2062;</mo><mn>3</mn><mo>%</mo>", r"2 3\%"),
        (f"<munderover><mo>∑</mo>{ONE}{N}</munderover><msubsup>{X}{N}{ONE}</msubsup>", r"\sum_{1}^{n} x_{n}^{1}"),
        (f"<msup><mrow>{X}<mo>+</mo>{ONE}</mrow>{N}</msup>", "{x+1}^{n}"),
        (f"<munder><mi>lim</mi>{N}</munder><mi>sin</mi>{X}", r"\lim_{n} \sin x"),
        (f"<mfrac><msqrt>{X}</msqrt><mroot>{X}{N}</mroot></mfrac>", r"\frac{\sqrt{x}}{\sqrt[n]{x}}"),
        (f'<mfrac linethickness="0pt">{N}{X}</mfrac>', r"\genfrac{}{}{0pt}{}{n}{x}"),
        (f"<mo>{{</mo><mtable>{ROW}{ROW}</mtable>", r"\{\begin{matrix} x & 1 \\ x & 1 \end{matrix}"),
        (f'<mfenced open="[" separators=";">{X}{N}{ONE}</mfenced>', "[x;n;1)"),
        (f"<mover>{X}<mo>¯</mo></mover><munder>{X}{N}</munder>", r"\bar{x}\underset{n}{x}"),
        (f"<mmultiscripts>{X}{N}<none/><mprescripts/><none/>{ONE}</mmultiscripts>", "{}^{1}x_{n}"),
        (f'<menclose notation="horizontalstrike">{ONE}</menclose>', r"\cancel{1}"),
        ('<mtext>net rate</mtext><mi mathvariant="double-struck">R</mi>', r"\text{net rate}\mathbb{R}"),
        (f'<semantics>{X}<annotation encoding="StarMath 5.0">y</annotation></semantics>', "x"),
        (f'<semantics>{X}<annotation encoding="application/x-tex">\\chi</annotation></semantics>', r"\chi"),
    ],
)
def test_an_equation_is_written_as_tex(content, expected):
    assert equation(content) == Equation(expected)


@pytest.mark.parametrize(
    "content", ["", "<mi>", f"{X}<mlongdiv/>", f"<mfrac>{X}</mfrac>", f"<msub>{X}</msub>", f"{X}<mi><mglyph/></mi>"]
)
def test_an_equation_with_an_unknown_or_missing_part_is_left_out(content):
    assert equation(content) == LeftOut(Kind.EQUATION)


_NAMES = "mrow mfrac mroot msup munderover mmultiscripts mtable mtr mtd mfenced mprescripts"
_TAGS = st.sampled_from(_NAMES.split())
_ELEMENTS = st.recursive(
    st.sampled_from([X, ONE, "<mo>{</mo>", "<mo>∑</mo>", "<mi/>"]),
    lambda inner: st.builds(lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>", _TAGS, st.lists(inner, max_size=3)),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(_ELEMENTS)
def test_any_equation_has_balanced_braces_or_is_left_out(content):
    result = equation(content)
    if result != LeftOut(Kind.EQUATION):
        assert result.tex.replace(r"\{", "").count("{") == result.tex.count("}")
