"""HTML in a page, an e-book, a mail and a notebook."""

import json
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples
from support.locations import ROOT

from cm_core import BadInput
from cm_core.formats import readers

MATH = "<math><msup><mn>10</mn><mn>6</mn></msup></math>"
HIDDEN = "[Left out: hidden passage]"


def page(source):
    return readers.read(source.encode(), "page.html")


def book(chapter, **members):
    package = """<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
        <dc:title>Hedges</dc:title><dc:creator>A. Thorn</dc:creator><dc:date>2021-04-05</dc:date></metadata>
        <manifest><item id="b" href="text/b.xhtml"/><item id="a" href="text/a%201.xhtml"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/></spine></package>"""
    container = '<container><rootfiles><rootfile full-path="O/book.opf"/></rootfiles></container>'
    files = {"META-INF/container.xml": container, "O/book.opf": package, "O/text/a 1.xhtml": chapter}
    return readers.read(samples.zipped(files | members), "book.epub")


def test_each_way_to_strike_text_is_marked():
    text = page((ROOT / "tests/data/cases/struck-text/plan.html").read_text()).text
    assert text == "The release is on ~~4 May~~ 18 May. The room is ~~Oak~~ Elm. The fee is ~~30~~ ~~35~~ 45."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<style>.c3, p > .x {text-decoration: red line-through}</style><span class=c3>a</span> b", "~~a~~ b"),
        ("<style>#i {text-decoration: none} .c {text-decoration: line-through}</style><p id=i class=c>a", "a"),
        ("<style>@media print {p {display: none}} p::after {display: none}</style><p>a", "a"),
        ("<del><p>a</p><ul><li>b</ul></del>", "~~a~~\n\n- ~~b~~"),
        ('10<sup>6</sup> CO<span style="vertical-align: sub">2</span>', "10⁶ CO₂"),
        ("<ol start=3><li>a<ol type=i><li>b</ol><li value=9>c<li>d</ol>", "3. a\n   - i. b\n9. c\n10. d"),
        ('<ol reversed style="list-style: upper-alpha"><li>a<li>b</ol>', "- B. a\n- A. b"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<label>Days<input value=12></label><input type=checkbox checked>Paid", "Days 12 ☒ Paid"),
        ("To <select><option>A<option selected>B</select><input type=password value=x>", "To B"),
        ("a<p hidden>b</p><p style='display:none'>c</p>d", f"a {HIDDEN} d"),
        ("<div role=tabpanel hidden>a</div>", "a"),
        (MATH, "$10^{6}$"),
        ("<math><mlongdiv><mn>1</mn></mlongdiv></math>", "[Left out: equation]"),
        ('<img src=a alt="A map"><img src=b width=1><img alt="✓">', '[Left out: picture "A map"] ✓'),
        ("<svg><text>Sales</text></svg><video></video>", '[Left out: drawing "Sales"] [Left out: recording]'),
        ("<pre><code class=language-py>\nif a:\n    <del>b</del>\n</code></pre>", "```py\nif a:\n    ~~b~~\n```"),
        ('<h2>Title<a href="#t">¶</a></h2><a href="https://example.com">x</a>', "## Title\n\n[x](https://example.com)"),
        ('<a href="/docs">Docs</a><a href="Plan.md">Plan</a>', "Docs Plan"),
        ("<table><tr><td><h1>a</h1><tr><td>b<td>c</table>", "# a\n\nb\n\nc"),
        ("<font>a" * 2000, "a" * 2000),
    ],
    ids=lambda value: value[:40],
)
def test_a_page_reads_as_a_browser_shows_it(source, expected):
    assert page(source).text == expected


def test_merged_hidden_and_struck_cells():
    text = page("""<table><tfoot><tr><td colspan=2>All<td>3</tfoot><thead><tr><th>Team<th>Job<th>Port</thead>
        <tr><td rowspan=0>Pay<td>cards<td>1<tr hidden><td>x<tr style="text-decoration: line-through"><td>refunds<td>2
        </table>""").text
    rows = ["| Pay | cards | 1 |", "| Pay | ~~refunds~~ | ~~2~~ |", "| All | All | 3 |", "", HIDDEN]
    assert text.split("\n")[2:] == rows


def test_a_page_that_is_nested_without_end_is_refused():
    with pytest.raises(BadInput, match="nested"):
        page("<div>" * 200_000)


TAGS = ["p", "div", "b", "s", "li", "ol", "ul", "table", "tr", "td", "th", "pre", "h1", "blockquote", "a", "caption"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["", "/"]), st.sampled_from(TAGS)), min_size=1, max_size=25))
def test_no_word_is_lost_in_any_soup_of_tags(tags):
    text = page("".join(f"<{slash}{tag}> w{number}w " for number, (slash, tag) in enumerate(tags))).text
    assert [number for number in range(len(tags)) if f"w{number}w" not in text] == []


def test_a_book_has_its_own_styles_and_says_what_is_missing():
    head = '<head><title/><link rel="stylesheet" href="../s.css"/></head>'
    chapter = f'<html>{head}<body><p>Plant <span class="o">400</span> 40 <img src="x.png"/></p></body></html>'
    parsed = book(chapter, **{"O/s.css": ".o {text-decoration: line-through}"})
    assert parsed.text == "- Author: A. Thorn\n\nPlant ~~400~~ 40 [Left out: picture]"
    assert (parsed.title, parsed.day, parsed.left_out) == ("Hedges", "2021-04-05", {"picture": 1})
    assert parsed.gaps == ["The chapter O/text/b.xhtml is missing from the book."]


def test_a_book_warns_once_of_what_its_chapters_share():
    chapter = '<ol style="list-style: hebrew"><li>a</li></ol>'
    [gap] = book(chapter, **{"O/text/b.xhtml": chapter}).gaps
    assert gap.startswith("O/text/a 1.xhtml: Plain numbers")


def test_an_encrypted_book_is_refused():
    listing = '<encryption><CipherReference URI="O/text/a%201.xhtml"/></encryption>'
    with pytest.raises(BadInput, match="DRM"):
        book(b"\x00\x9f", **{"META-INF/encryption.xml": listing})


def test_a_mail_is_read_in_the_form_that_shows_what_is_struck():
    mail = EmailMessage()
    mail.set_content("On 4 May 18 May")
    mail.add_alternative('On <s>4 May</s> 18 May <img src="cid:map">', subtype="html")
    mail.get_body(("html",)).add_related(b"picture", "image", "png", cid="<map>")
    mail.add_attachment(bytes(100), maintype="application", subtype="octet-stream", filename="a.bin")
    parsed = readers.read(bytes(mail), "a.eml")
    assert parsed.text == 'On ~~4 May~~ 18 May [Left out: picture]\n\n[Left out: attachment "a.bin"]'
    assert parsed.left_out == {"picture": 1, "attachment": 1}


def test_parts_of_a_mail_that_follow_one_another_are_all_read():
    mail = EmailMessage()
    mail.set_content("<p>The news</p>", subtype="html")
    mail.add_attachment("The list's footer", disposition="inline")
    text = readers.read(bytes(mail), "a.eml").text
    assert "The news" in text
    assert "The list's footer" in text


def test_a_mail_passes_on_what_its_styles_leave_in_doubt():
    mail = EmailMessage()
    mail.set_content('<p>10<span style="vertical-align: calc(1em - 5px)">6</span>', subtype="html")
    assert readers.read(bytes(mail), "a.eml").gaps


def test_an_attachment_is_read_in_the_charset_that_it_declares():
    mail = EmailMessage()
    mail.set_content("See attached")
    mail.add_attachment("Miasto,Ilość\nŁódź,5\n", subtype="csv", charset="iso-8859-2", filename="a.csv")
    parsed = readers.read(bytes(mail), "a.eml")
    assert parsed.text.endswith("| Miasto | Ilość |\n| --- | --- |\n| Łódź | 5 |")
    assert parsed.gaps == []


def test_an_encrypted_mail_is_refused():
    with pytest.raises(BadInput, match="encrypted"):
        readers.read(b"From: a@example.com\nContent-Type: application/pkcs7-mime\n\nMIAGCS", "a.eml")


def test_a_notebook_shows_its_outputs_or_marks_them():
    outputs = [
        {"data": {"image/png": "AAAA", "text/plain": "<Figure size 640x480>"}},
        {"data": {"text/html": ["10<sup>6</sup>"], "text/plain": "<HTML object>"}},
        {"ename": "KeyError", "evalue": "'port'"},
    ]
    cells = [
        {"cell_type": "markdown", "source": "![Plan](attachment:a.png)"},
        {"cell_type": "code", "source": "", "outputs": outputs},
    ]
    parsed = readers.read(json.dumps({"cells": cells}).encode(), "a.ipynb")
    assert parsed.text == "[Left out: picture \"Plan\"]\n\n[Left out: picture]\n\n10⁶\n\n```text\nKeyError: 'port'\n```"
    assert parsed.left_out == {"picture": 2}
