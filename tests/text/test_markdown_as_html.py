"""The HTML that the web page shows for a note."""

from hypothesis import given
from hypothesis import strategies as st

from cm_core.text.markdown import html

PIECES = [
    "<script>x</script>",
    "[a](javascript:x)",
    "![a](http://x/y.png)",
    "[[a|<b>]]",
    '"',
    "<",
    "](",
    "[",
    "\n",
    "`",
    "|",
    "-|-",
]


@given(st.lists(st.sampled_from([*PIECES, '<http://a/"onclick=x>', "[a](data:x)", "[a](//evil)", "[b](a.md)", " "])))
def test_rendered_markdown_has_only_harmless_markup(pieces):
    from html.parser import HTMLParser

    def check(tag, attributes):
        given = dict(attributes)
        assert tag not in ("script", "img", "b")
        assert given.keys() <= {"href", "class", "target", "rel", "start"}
        assert given.get("href", "/note/").startswith(("/note/", "http://"))

    parser = HTMLParser()
    parser.handle_starttag = check
    parser.feed(html.render("".join(pieces), lambda target: "/note/a"))
