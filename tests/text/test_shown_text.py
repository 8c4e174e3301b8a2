"""What is shown of a note means what the note means: in plain text, HTML, chunks, titles and quotations."""

import base64
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.text import chunks, naming, passages, quoting, terms
from cm_core.text.markdown import html, marked_spans, plain_text, shown

ENCODED = base64.b64encode(random.Random(1).randbytes(3000)).decode()
WRAPPED = "\n".join(re.findall(".{1,80}", ENCODED))


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("Due ~~3 May~~ 9 May", "Due ~~3 May~~ 9 May"),
        ('<del class="x">3 May </del><s>a</s> <STRIKE>b</STRIKE>', "~~3 May~~ ~~a~~ ~~b~~"),
        ("<del>One\n\n- two\n3. three</del>", "~~One~~\n\n~~two~~\n\n3. ~~three~~"),
        ("10<sup>6</sup> of H<sub>2</sub>O", "10⁶ of H₂O"),
        ("3. Drain\n7. Fill\n   1) Slowly", "3. Drain\n\n7. Fill\n\n1) Slowly"),
        ("1. a\n1. b", "1. a\n\n2. b"),
        ("- [x] Paid\n- [ ] Sent", "[x] Paid\n\n[ ] Sent"),
        ("|a|b|c|\n|-|-|-|\n||✓|✗|\n|🐈||1<br>2|", "a; b; c\n\n; ✓; ✗\n\n🐈; ; 1 2"),
        ("<table><tr><td>1</td><td></td><td>2</td></tr></table>", "1; ; 2"),
        ("☐ Vegan ☑ Fish 🎉", "☐ Vegan ☑ Fish"),
        (r"\<b\> \[\[a\]\] 1\. \*", "<b> [[a]] 1. *"),
        (r"$a*b*c_1 \{x^2\}$ and 2*3*4", r"$a*b*c_1 \{x^2\}$ and 2*3*4"),
        ("**$5** or **$6**", "$5 or $6"),
        ("[Left out: chart] [Comment by Ann: No]", "[Left out: chart] [Comment by Ann: No]"),
        ("So.[^1]\n\n[^1]: Ibid.", "So.[^1]\n\n[^1]: Ibid."),
        ("> [!danger] Mains\n> Off first", "Danger: Mains Off first"),
        ("`[[ -f x ]]` and [[Plan|the plan]]", "[[ -f x ]] and the plan"),
    ],
)
def test_plain_text_keeps_the_meaning(markdown, plain):
    assert plain_text.of(markdown) == plain


@pytest.mark.parametrize(
    ("markdown", "part"),
    [
        ("1. a\n3. [x] b\n4. c", '<li>a</li>\n<li value="3">☑ b</li>\n<li>c</li>'),
        ("<del>3 May</del> 10<sup>6</sup>", "<s>3 May</s> 10⁶"),
        ("$a*b*c<d$", "$a*b*c&lt;d$"),
    ],
)
def test_html_keeps_the_meaning(markdown, part):
    assert part in html.render(shown.of(markdown), lambda target: None)


@pytest.mark.parametrize(
    ("markdown", "seen"),
    [
        ("a %% b %% c%%d%%", "a c"),
        ("a\n%%\n# b\n\n```\nc\n```\n%%\nd", "a\nd"),
        ("a %%b\n\nc%%\nd", "a \nd"),
        ('- a\n\n%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%', "- a\n\n"),
        (f"a ![tap](data:image/png;base64,{ENCODED}) b", 'a [Left out: picture "tap"] b'),
        (f'<img alt="" src="data:image/png;base64,{ENCODED}">', "[Left out: picture]"),
        (f"[1]: <data:image/png;base64,{ENCODED}>", "[1]: <[Left out: encoded file]>"),
        (f"```\n{WRAPPED}\n```", "```\n[Left out: encoded file]\n```"),
        ('<svg><path d="M0 0"/>\n<text x="1">Shed</text></svg>', '[Left out: picture "Shed"]'),
        (
            "%%\n# Excalidraw Data\n## Text Elements\nPond ^aB3dE9fG\n\n## Drawing\n```json\n{}\n```\n%%",
            "Pond\n\n[Left out: drawing]",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_comments_and_encoded_data_are_not_shown(markdown, seen):
    assert shown.of(markdown) == seen


@pytest.mark.parametrize(
    "markdown",
    [
        "`%% a %%` and ``<s>b</s>``",
        "- Step\n  ```mermaid\n  %% a\n  %% b\n  ```",
        "> ```\n> %% a %%\n> ```",
        "Code:\n\n    %% a %%",
        r"\%% a \%% \<s>b\</s>",
        'printf("%d%% of %.1f%%") gives 100%% or 50%%',
        "for %%i in (*) do echo %%i",
        "One %% alone\n\nand %% another one",
        "The <s> tag",
        "ACGT" * 400,
    ],
    ids=lambda text: text[:20],
)
def test_code_and_what_only_looks_like_markup_is_shown(markdown):
    assert shown.of(markdown) == markdown


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("%% Ask Ann\n\nfirst %%\nThe roof %%maybe%% leaks", "The roof leaks"),
        ("<s>Ship on Monday. Tell Ann.</s> Wait.", "~~Ship on Monday~~"),
        ("- [x] Pay 10<sup>3</sup> euros", "[x] Pay 10³ euros"),
    ],
)
def test_a_title_keeps_the_meaning(text, title):
    assert naming.default_title(text) == title


def test_a_heading_in_a_comment_is_no_title():
    assert naming.first_heading("%%\n# Draft\n%%\n# Price \\*net\\* %%check%%", deepest=1) == "Price *net*"


def test_a_power_is_not_found_as_another_number_and_a_formula_is_found_as_typed():
    held, _ = terms.count("10⁶ of H₂O on 3 m², 1½ in retry\\_after")
    assert {"106", "11"}.isdisjoint(held)
    assert all(terms.query_words(word)[0].stems[0] in held for word in ("H2O", "m2", "10⁶", "retry_after"))


def test_a_step_keeps_its_number_wherever_it_is_cut():
    steps = "\n".join(f"{number}. Turn valve{number} {'slowly ' * 9}" for number in range(10, 40))
    assert all(re.match(r"\d+\. Turn", chunk) for chunk in chunks.split(steps))
    assert passages.closest(steps, "valve25", 100).startswith("25. Turn valve25")


def test_each_chunk_of_a_long_comment_says_whose_it_is():
    first, *others = chunks.split(f"Paid. [Comment by Ann: {'This is wrong. ' * 50}Really]")
    assert first.endswith("]")
    assert {chunk[:17] for chunk in others} == {"[Comment by Ann: "}


def _words(word):
    gaps = st.lists(st.sampled_from([" ", " ", ". ", "\n", ": ", " " + f"{word} " * 40]), max_size=12)
    return gaps.map(lambda gaps: word + "".join(gap + word for gap in gaps))


@given(st.lists(st.one_of(_words("New"), _words("Old").map("~~{}~~".format)), min_size=1, max_size=4), st.data())
def test_struck_text_stays_struck_wherever_it_is_cut(spans, data):
    text = " ".join(spans)
    start = data.draw(st.integers(0, len(text)))
    length = data.draw(st.integers(8, 300))
    shortened = naming.shorten(text, length)
    cuts = [
        *chunks.split(text),
        shortened,
        marked_spans.part(text, start, start + length),
        naming.default_title(text),
        passages.closest(text, "Old", length),
        quoting.quoted_after("", text, length // 4),
    ]
    assert len(shortened) <= length
    for cut in cuts:
        parts = cut.split("~~")
        assert len(parts) % 2 == 1
        assert "Old" not in "".join(parts[::2])
        assert "New" not in "".join(parts[1::2])
