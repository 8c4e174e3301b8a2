"""What a page's styles change in its text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core import BadInput
from cm_core.formats import readers
from cm_core.formats.readers.web import page as web_page

LINK = "<link rel=stylesheet href=site.css>"
STRUCK = "text-decoration: line-through"


def page(body, sheet=""):
    return readers.read(f"<!doctype html><style>{sheet}</style>{body}".encode(), "page.html")


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("font-size: .58em; position: relative; top: -.33em; vertical-align: baseline", "10⁶"),
        ("font-size: .58em; position: relative; top: .08em", "10₆"),
        ("font-size: 75%; position: relative; bottom: -.25em", "10₆"),
        ("position: relative; top: -4pt", "10⁶"),
        ("font-size: 58%; vertical-align: 30%", "10⁶"),
        ("font: 9px serif; vertical-align: -.4em", "10₆"),
        ("font-size: smaller; vertical-align: top", "10⁶"),
        ("font-size: .7rem; display: inline-block; transform: translateY(-.5em)", "10⁶"),
        ("font-variant-position: super", "10⁶"),
        ("vertical-align: top", "106"),
        ("font-size: 80%; position: relative; top: -1px", "106"),
        ("font-size: 60%; top: -.5em", "106"),
    ],
)
def test_text_is_raised_and_lowered_in_many_ways(style, expected):
    assert page(f"10<span style='{style}'>6</span>").text == expected


@pytest.mark.parametrize(
    ("sheet", "body", "expected"),
    [
        ("sup {vertical-align: baseline; position: relative; top: -.5em}", "10<sup>6</sup>", "10⁶"),
        ("span {vertical-align: top; font-size: 9px}", "<span>Room </span><span>6</span>", "Room 6"),
        ("p {display: flex}", "<p><span>Quantity 3</span><span>40 EUR</span>", "Quantity 3 | 40 EUR"),
        ("p {display: grid}", "<p>12 <span>500</span><span>seats</span>", "12 | 500 seats"),
        ("p {display: flex} u {display: contents}", "<p><u><a>1</a><span>2</span></u>", "1 | 2"),
        ("p {display: flex}", "<p><span>1<span>2</span></span>", "12"),
        ("span {float: right}", "Room 1<span>2</span>", "Room 1 | 2"),
        ("span {float: left}", "<span>O</span>nce", "Once"),
        ("span {margin: 0 1em}", "1<span>2</span>a (<span>b</span>).", "1 | 2 a (b)."),
        ("span {margin-left: .25em}", "1<span>234</span>", "1 234"),
        ("mark {padding: 4px}", "pump<mark>ing</mark>", "pumping"),
        ("span {font-family: 'Symbol', serif}", "5 <span>m</span>m", "5 μm"),
        (":root {--d: line-through} u {--e: var(--d); text-decoration: var(--e)}", "<u>a</u>", "~~a~~"),
        ("u {--a: var(--b); --b: var(--a); text-decoration: var(--c, var(--a, line-through))}", "<u>a</u>", "~~a~~"),
        ("u {text-decoration: var(--d)}", "<p style='--d: line-through'><u>a</u><p><u>b</u>", "~~a~~\n\nb"),
        (f"h1, p {{ > u {{ &.x {{ @media screen {{ {STRUCK} }} }} }} }}", "<p><u class=x>a</u> <u>b</u>", "~~a~~ b"),
        (f"u {{{STRUCK}}} @layer base {{ #i {{text-decoration: none}} }}", "<u id=i>a</u>", "~~a~~"),
        ("u::before {content: '\\2212'} u:after {content: ' ' attr(lang)}", "<u lang=EUR>400</u>", "−400 EUR"),
        ("p::before {content: 'OLD:'; margin-right: 1em}", "<p>Use FTP", "OLD: Use FTP"),
        (f"u::before {{content: '40'; {STRUCK}}}", "<u> 35</u>", "~~40~~ 35"),
        ("p::after {content: '.'; visibility: hidden} p::before {content: 'Tip'; opacity: 0}", "<p>a", "a"),
        ("p::after {content: string(title)}", "<p>a", 'a [Left out: field "string(title)"]'),
        ("", "<q>a</q>", "“a”"),
        ("li::before {content: '– '}", "<ul><li>4</ul>", "- 4"),
        ("li::before {content: '–'}", "<ul><li>4</ul>", "- –4"),
        ("ol {list-style: none}", "<ol><li>(7) a</ol>", "- (7) a"),
        ("ol {counter-reset: list-item 4; list-style: inside lower-greek}", "<ol><li>a</ol>", "- ε. a"),
        ("li::marker {content: 'Q' counter(list-item)}", "<ol start=3><li hidden><li>a</ol>", "- Q3 a"),
        (
            "ol {list-style: none; counter-reset: n} li::before {counter-increment: n; content: counters(n, '.')}",
            "<ol><li>a<ol><li>b</ol><li>c</ol>",
            "1. a\n   - 1.1 b\n2. c",
        ),
        (
            """body {counter-reset: c 2} h1 {counter-increment: c; counter-reset: s}
            h2::before {counter-increment: s; content: counter(c) '.' counter(s, upper-roman) ' '}""",
            "<h1>a</h1><h2>b</h2><h2>c</h2><h1>d</h1><h2>e</h2>",
            "# a\n\n## 3.I b\n\n## 3.II c\n\n# d\n\n## 4.I e",
        ),
        (
            "tr {counter-increment: r} tr::before {content: counter(r)}",
            "<table><tr><th>a<tr><td>b</table>",
            "| 1 | a |\n| --- | --- |\n| 2 | b |",
        ),
        ("span::before {counter-increment: n; content: counter(n)}", "<pre><span>a</span></pre>", "```\na\n```"),
        ("", "<i aria-label=yes></i> SSO", '[Left out: symbol "yes"] SSO'),
        (".no::before {content: '\\f00d'}", "<i class=no></i> SSO", '[Left out: symbol "no"] SSO'),
        (".ok::before {content: '✓'}", "<i class=ok title=yes></i> SSO", "✓ SSO"),
        ("", "<button><i class='fa fa-bars'></i>Menu</button>", "Menu"),
    ],
    ids=lambda value: value[:30],
)
def test_a_styled_page_reads_as_a_browser_shows_it(sheet, body, expected):
    parsed = page(body, sheet)
    assert (parsed.text, parsed.gaps) == (expected, [])


def test_an_ornament_that_is_all_of_a_cell_is_marked():
    text = page("<table><tr><th>A<th>B<tr><td><i class=bi-x aria-hidden=true></i><td><!-- none --></table>").text
    assert text.endswith('| [Left out: symbol "bi-x"] |  |')


@pytest.mark.parametrize(
    ("sheet", "body", "example"),
    [
        ("ol {list-style: hebrew}", "<ol><li>a</ol>", "hebrew"),
        (f"@container (width > 9em) {{ u {{{STRUCK}}} }}", "<u>a</u>", "u"),
        ("u {position: relative; top: calc(1px - 1em)}", "10<u>6</u>", "6"),
        ("", f"{LINK}<p>10<span class=c4>6</span>", "106"),
        ("", f"{LINK}<p class=row><span>Room 12</span><span>5</span>", "Room 125"),
        ("@import url(site.css);", "<p><span class=price--old>40</span> 35", "40"),
    ],
)
def test_what_cannot_be_worked_out_brings_a_warning(sheet, body, example):
    [gap] = page(body, sheet).gaps
    assert f'"{example}"' in gap


def test_a_missing_style_sheet_alone_brings_no_warning():
    body = "<p class='lead bold'><!-- a -->Room <span class=n>12</span>, 10<sup class=sup>6</sup>"
    assert page(LINK + body).gaps == []


def test_a_sheet_takes_in_others():
    files = {"css/a.css": b"@import 'b.css';", "css/b.css": f"@import 'a.css'; u {{{STRUCK}}}".encode()}
    [paragraph] = web_page.read("<link rel=stylesheet href=css/a.css><u>a</u>", files.get).blocks
    assert paragraph.inlines[0].style.struck


def test_styles_that_multiply_come_to_an_end():
    doubling = "".join(f"--v{number + 1}: var(--v{number}) var(--v{number});" for number in range(40))
    assert page("<p>a", f"p::before {{--v0: 'x'; {doubling} content: var(--v40)}}").text == "a"
    with pytest.raises(BadInput, match="nested"):
        page("<p>a", "a, b {" * 40)


NAMES = ["content", "counter-reset", "list-style", "font", "font-size", "margin", "top", "vertical-align", "--a"]
VALUES = [
    "var(--a)",
    "var()",
    "counter(",
    "counters(a,",
    "attr(",
    ")",
    "'x'",
    '"',
    "a",
    "0",
    "-1em",
    "/",
    ",",
    "{",
    "\\",
]
DECLARATIONS = st.tuples(st.sampled_from(NAMES), st.lists(st.sampled_from(VALUES), max_size=4).map(" ".join))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(DECLARATIONS.map(": ".join), max_size=5).map("; ".join))
def test_no_word_is_lost_in_any_soup_of_styles(declarations):
    text = page(f"{LINK}<ol><li>one <u class=a>two</u></ol>", f"*, ::before, ::marker {{{declarations}}}").text
    assert "one" in text
    assert "two" in text
