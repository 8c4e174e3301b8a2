"""Office files as other programs write them, and damaged ones."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples
from support.documents.ooxml import paragraph, run, word, word_members

from cm_core import BadInput
from cm_core.formats import readers
from cm_core.formats.readers.ooxml.word import document

BODY = paragraph(run("Größe", "<w:strike/>"))


def as_strict(xml):
    return re.sub(r"schemas.openxmlformats.org/(\w+ml|officeDocument)/2006", r"purl.oclc.org/ooxml/\1", xml)


@pytest.mark.parametrize(
    "rewrite",
    [
        as_strict,
        lambda xml: re.sub(r"\bw(?=[:=])", "ns0", xml),
        lambda xml: f'<?xml version="1.0" encoding="UTF-16"?>{xml}'.encode("utf-16"),
        lambda xml: xml.replace("><", ">\r\n  <").encode("utf-8-sig"),
    ],
)
def test_the_spelling_of_the_xml_makes_no_difference(rewrite):
    members = {name: rewrite(xml) for name, xml in word_members(BODY).items()}
    assert readers.read(samples.zipped(members), "a.docx").text == "~~Größe~~"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"word/document.xml": '<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>'}, "document type"),
        ({"word/document.xml": "<a><b></a>"}, "damaged: word/document.xml"),
        # Without its styles, struck text would read as current.
        ({"word/styles.xml": "<a"}, "damaged: word/styles.xml"),
        (word_members("<w:sdt>" * 5000 + BODY + "</w:sdt>" * 5000), "nested too deeply"),
    ],
)
def test_a_damaged_document_is_refused_with_the_cause(change, reason):
    with pytest.raises(BadInput, match=reason):
        readers.read(samples.zipped(word_members(BODY, styles="") | change), "a.docx")


TAGS = st.sampled_from(
    [
        f"w:{tag}"
        for tag in [
            "p",
            "r",
            "pPr",
            "rPr",
            "tbl",
            "tr",
            "tc",
            "tcPr",
            "vMerge",
            "hMerge",
            "gridSpan",
            "sdt",
            "del",
            "fldChar",
            "fldSimple",
            "sym",
        ]
    ]
    + ["w:drawing", "w:pict", "w:footnoteReference", "w:altChunk", "m:oMath", "m:f", "m:r", "v:shape", "pic:pic"]
)
VALUES = st.sampled_from(["", "-1", "2", "D800", "begin", "separate", "end", "restart", "SYMBOL 0"])


def element(tag, setting, children):
    attributes = " ".join(f'w:{name}="{setting}"' for name in ("val", "char", "fldCharType", "instr"))
    return f"<{tag} {attributes}>{''.join(children)}</{tag}>"


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.recursive(st.just(run("x")), lambda inner: st.builds(element, TAGS, VALUES, st.lists(inner, max_size=4))))
def test_no_arrangement_of_elements_costs_the_text_after_it(markup):
    parsed = document.read(word(markup + paragraph(markup) + paragraph("Last")), "a.docx", readers.read)
    assert parsed.text.endswith("Last")
