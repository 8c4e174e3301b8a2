"""An equation in MathML, as web pages, e-books and OpenDocument files have it."""

from xml.etree import ElementTree

from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut

# The converter drops any other element without a word, which would give a wrong formula.
_CONVERTED = {
    *("math", "semantics", "mrow", "mstyle", "mpadded", "mphantom", "mspace", "mi", "mn", "mo", "mtext"),
    *("mfrac", "msqrt", "mroot", "mfenced", "menclose", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts", "none"),
}
_ANNOTATIONS = ("annotation", "annotation-xml")


def equation(source: str | bytes) -> Equation | LeftOut:
    """The TeX that the equation was made from, if it says so, or else its translation."""
    try:
        tex = _tex(ElementTree.fromstring(source))
    except Exception:
        # One equation that cannot be read must not cost the document.
        tex = ""
    return Equation(tex) if tex.strip() else LeftOut(Kind.EQUATION)


def _tex(root: ElementTree.Element) -> str:
    from mathml_to_latex.converter import MathMLToLaTeX

    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if original := root.findtext("semantics/annotation[@encoding='application/x-tex']"):
        return original
    for element in root.iter():
        element[:] = [child for child in element if child.tag not in _ANNOTATIONS]
    if any(element.tag not in _CONVERTED for element in root.iter()):
        return ""
    return str(MathMLToLaTeX().convert(ElementTree.tostring(root, encoding="unicode")))
