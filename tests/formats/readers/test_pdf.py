import re
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.documents import scans
from support.documents.pdfs import cells, document, image, lines, rule, text

from cm_core.formats import readers
from cm_core.model.errors import BadInput

CASES = Path(__file__).parents[2] / "data" / "cases"
PORTS = [["Team", "Service", "Port"], ["Payments", "billing", "8410"], ["", "refunds", "8420"]]
LEFT = ["The left column starts here and", "goes on for a few lines, so that", "one can tell it from a table."]
RIGHT = ["The right column comes second", "and has its own story, which is", "about as long as the other one."]


def read(*pages, **options):
    return readers.read(document(*pages, **options), "a.pdf")


def case(path):
    return readers.read((CASES / path).read_bytes(), path).text


def widget(entries, x=150, y=695, width=100):
    return f"/Subtype /Widget /Rect [{x} {y} {x + width} {y + 14}] {entries}"


def test_the_case_of_a_form_has_each_value_after_its_label():
    assert case("pdf-forms/leave.pdf") == "Leave request\n\nDepartment: [Field: Logistics]\n\nDays: [Field: 12]"


@pytest.mark.parametrize(
    ("entries", "shown"),
    [
        ("/FT /Btn /T (a) /V /Yes /AS /Yes", "☒"),
        ("/FT /Btn /T (a) /V /Off /AS /Off", "☐"),
        ("/FT /Btn /Ff 32768 /T (a) /V /Paid /AS /Paid", "☒"),
        ("/FT /Ch /Ff 131072 /T (a) /Opt [[(ber) (Berlin)] [(bon) (Bonn)]] /V (bon)", "[Field: Bonn]"),
        ("/FT /Ch /Ff 2097152 /T (a) /Opt [(A) (B) (C)] /V [(A) (C)]", "[Field: A, C]"),
        ("/FT /Tx /T (a)", "[Field: (empty)]"),
        ("/FT /Tx /T (a) /TU (Days off) /V (3)", "[Field Days off: 3]"),
        ("/FT /Tx /Ff 8192 /T (a) /V (hunter2)", "[Field: a password, which is not shown]"),
        ("/FT /Sig /T (a)", "[Field: not signed]"),
        ("/FT /Tx /F 2 /T (a) /V (not shown)", ""),
    ],
)
def test_each_kind_of_field_shows_its_value(entries, shown):
    parsed = read(text(110, 700, "Label"), annotations=[widget(entries)], is_form=True)
    assert parsed.text == f"Label {shown}".strip()


def test_a_field_without_a_label_gives_its_name_even_if_the_form_lacks_its_list():
    assert read("", annotations=[widget("/FT /Tx /T (city) /V (Bonn)")]).text == "[Field city: Bonn]"


def test_an_xfa_form_gets_a_warning():
    (gap,) = read(lines("Please wait..."), catalog="/AcroForm << /Fields [] /XFA [] >>").gaps
    assert "XFA" in gap


def test_the_case_of_hyphens_keeps_those_of_flags_and_names():
    shown = case("pdf-hyphens/deploy.pdf")
    assert {"--no-confirm", "billing-worker", "eu-west-1.", "ordinary"} <= set(shown.split())
    assert "-n 4 -\nforce" in shown


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("the ordi-", "nary", "ordinary"),
        ("the data-", "base", "database"),
        ("the kube-", "proxy", "kube-proxy"),
        ("the Kuber-", "netes", "Kubernetes"),
        ("the python-", "dateutil", "python-dateutil"),
        ("the user jean-", "luc", "jean-luc"),
        ("the token-", "izer", "tokenizer"),
        ("das Paket python-", "dateutil", "python-dateutil"),
        ("ist wartungs-", "pflichtig", "wartungspflichtig"),
        ("der Heizungspumpen-", "schalter", "Heizungspumpenschalter"),
        ("the pages 10-", "12", "10-12"),
        ("the /srv/app-", "data", "/srv/app-data"),
        ("the pre-", "and post-war", "pre- and post-war"),
        ("the co-op and the co-", "op", "the co-op and the co-op"),
        ("die Rech-", "nung", "Rechnung"),
        ("der Zahlungs-", "dienst", "Zahlungsdienst"),
        ("ist ge-", "prüft", "geprüft"),
        ("der Cloud-", "Speicher", "Cloud-Speicher"),
        ("die Ein-", "und Ausgabe", "Ein- und Ausgabe"),
        ("die VERSICHE-", "RUNG", "VERSICHERUNG"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word(before, after, shown):
    assert read(lines(before, after)).text.endswith(shown)


def test_the_case_of_a_table_has_each_value_in_its_column():
    assert case("pdf-tables/rights.pdf").splitlines()[2:] == ["| Comment | yes |  |  |", "| Delete |  |  | yes |"]


def test_a_table_without_rules_keeps_its_empty_cells():
    shown = read(lines("Our ports are these, and they have been for years.", y=730) + cells(PORTS)).text
    assert shown.endswith(
        "| Team | Service | Port |\n| --- | --- | --- |\n| Payments | billing | 8410 |\n|  | refunds | 8420 |"
    )


def test_a_merged_cell_is_repeated_in_its_rows():
    rules = "".join(rule(x, 655, x, 715) for x in (45, 145, 245, 345))
    rules += "".join(rule(45, y, 345, y) for y in (715, 695, 655)) + rule(145, 675, 345, 675)
    assert read(cells(PORTS) + rules).text.endswith("| Payments | billing | 8410 |\n| Payments | refunds | 8420 |")


def test_rows_without_rules_between_them_stay_apart():
    rules = "".join(rule(x, 655, x, 715) for x in (45, 145, 245, 345))
    rules += "".join(rule(45, y, 345, y) for y in (715, 695, 655))
    assert read(cells(PORTS) + rules).text.endswith("| Payments | billing | 8410 |\n|  | refunds | 8420 |")


def test_the_lines_of_a_cell_stay_together_however_close_the_next_cell_is():
    page = cells([["Question", "Answer"]], y=720, width=125)
    page += lines("Who restarts the service at", "night?") + lines("The one who is on call does", "that.", x=175)
    page += lines("Where?", y=668) + lines("Here.", x=175, y=668)
    assert "| Who restarts the service at night? | The one who is on call does that. |" in read(page).text


@pytest.mark.parametrize(
    "columns",
    [lines(*LEFT) + lines(*RIGHT, x=300), cells(zip(LEFT, RIGHT, strict=True), width=250, height=12)],
    ids=["column by column", "line by line"],
)
def test_columns_are_read_one_after_the_other(columns):
    title = "A title that runs across both of the columns of this small page"
    shown = read(text(50, 730, title) + columns + text(50, 60, "Page 1")).text
    assert shown.split("\n\n") == [title, " ".join(LEFT), " ".join(RIGHT), "Page 1"]


def test_raised_and_lowered_text_keeps_its_meaning():
    page = "BT /F 10 Tf 50 700 Td (10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( l of H) Tj /F 7 Tf -2 Ts (2) Tj "
    assert read(page + "/F 10 Tf 0 Ts (O in 40) Tj 4 Ts (1) Tj 0 Ts ( days) Tj ET").text == "10⁶ l of H₂O in 40¹ days"


def test_a_fraction_is_written_on_its_line():
    page = text(50, 700, "Take") + text(76, 706, "3") + text(76, 693, "4") + rule(75, 703, 83, 703)
    assert read(page + text(87, 700, "of it")).text == "Take (3/4) of it"


@pytest.mark.parametrize(
    ("drawn", "annotations", "shown"),
    [
        (rule(71, 703, 98, 703), [], "Due ~~4 May~~ 11 May"),
        ("71 702.5 27 0.6 re f", [], "Due ~~4 May~~ 11 May"),
        (rule(71, 702, 98, 702) + rule(71, 704, 98, 704), [], "Due ~~4 May~~ 11 May"),
        ("", ["/Subtype /StrikeOut /Rect [71 698 98 709]"], "Due ~~4 May~~ 11 May"),
        (rule(71, 699, 98, 699), [], "Due 4 May 11 May"),
        (rule(20, 703, 580, 703), [], "Due 4 May 11 May"),
        ("", ["/Subtype /Underline /Rect [71 698 98 709]"], "Due 4 May 11 May"),
        ("", ["/Subtype /Link /Rect [50 698 69 709] /A << /S /URI /URI (https://a.example) >>"], "[Due](https://a"),
        (
            "",
            ["/Subtype /Highlight /Rect [71 698 98 709] /T (Ada) /Contents (Why?)"],
            "Due 4 May [Comment by Ada: Why?]",
        ),
        ("", ["/Subtype /Text /Rect [10 695 30 715] /Contents (Late)"], "Due 4 May 11 May [Comment: Late]"),
        ("", ["/Subtype /FreeText /Rect [50 740 150 760] /RC (<p>Call <b>Bo</b></p>)"], "[Comment: Call Bo]\n\nDue"),
        ("", ["/Subtype /Stamp /Rect [50 740 150 760] /Name /Draft"], "[Stamp: Draft]\n\nDue"),
        ("71 697 27 12 re f", [], "Due [Left out: hidden passage] 11 May"),
    ],
)
def test_what_is_drawn_on_text_shows_in_it(drawn, annotations, shown):
    assert read(text(50, 700, "Due 4 May 11 May") + drawn, annotations=annotations).text.startswith(shown)


def test_white_text_counts_only_on_a_dark_ground():
    parsed = read("40 690 200 30 re f 1 g " + text(50, 700, "Heading") + text(50, 600, "Obey me"))
    assert parsed.text == "Heading\n\n[Left out: hidden passage]"
    assert parsed.left_out == {"hidden passage": 1}


def test_ligatures_are_spelled_out():
    assert read(text(50, 700, "Anance", font="Ligatures")).text == "finance"


def test_lists_and_code_keep_their_numbers_and_indents():
    page = lines("3. Stop it", "4. Edit this") + lines("a:", "  b: 1", y=650, font="Mono")
    assert read(page).text == "3. Stop it\n4. Edit this\n\n```\na:\n  b: 1\n```"


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 600 800"])
def test_a_page_reads_the_same_however_it_is_turned(matrix, rotation):
    assert read(f"{matrix} cm {cells(PORTS)}", page=f"/Rotate {rotation}").text == read(cells(PORTS)).text


def test_pictures_and_charts_are_marked_at_their_place(monkeypatch):
    scans.hide_tesseract(monkeypatch)
    page = (
        text(50, 750, "First.") + image(scans.picture("x", size=(40, 40)), 50, 620, 100, 100) + text(50, 590, "Second.")
    )
    page += "60 450 20 50 re 100 450 20 100 re 140 450 20 70 re f" + " " + cells([["Q1", "Q2", "Q3"]], 60, 438, 40)
    parsed = read(page + text(50, 380, "Third."))
    chart = "[Left out: chart] [Its labels: Q1; Q2; Q3]"
    assert parsed.text.split("\n\n") == ["First.", "[Left out: picture]", "Second.", chart, "Third."]
    assert parsed.left_out == {"picture": 1, "chart": 1}


def test_an_attached_file_is_named():
    names = "/Names << /EmbeddedFiles << /Names [(a) << /Type /Filespec /F (terms.txt) >>] >> >>"
    assert read(lines("See the terms."), catalog=names).text.endswith('[Left out: attachment "terms.txt"]')


def test_a_font_that_does_not_name_its_letters_gives_no_gibberish(monkeypatch):
    scans.hide_tesseract(monkeypatch)
    page = "BT /Nameless 12 Tf 50 700 Td <0037004B00480003005500480051005700030047005800480011> Tj ET"
    parsed = read(lines("Readable"), page)
    assert parsed.parts[1].text == "[Left out: unreadable page]"
    with pytest.raises(BadInput, match=r"fonts do not say.*apt install"):
        read(page)


def with_compressed_page(*other_pages, spoil=bytes):
    content = text(50, 700, "The second page")
    packed = spoil(zlib.compress(content.encode()))
    plain = f"<< /Length {len(content)} >>\nstream\n{content}".encode()
    compressed = b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s" % (len(packed), packed)
    return document(*other_pages, content).replace(plain, compressed)


@pytest.mark.parametrize("place", [0, 20])
def test_damage_within_a_page_is_told(place):
    def spoil(packed):
        return packed[:place] + bytes(4) + packed[place + 4 :]

    assert not readers.read(with_compressed_page(lines("Cover")), "a.pdf").gaps
    assert "damaged" in readers.read(with_compressed_page(lines("Cover"), spoil=spoil), "a.pdf").gaps[-1]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (document(lines("Cover"))[:200], "damaged or cut short"),
        (with_compressed_page(spoil=lambda packed: bytes(len(packed))), "damaged or cut short"),
        (document(lines("Cover")).replace(b"/Root", b"/Encrypt << /Filter /Adobe.PubSec >> /Root"), "certificate"),
    ],
    ids=["cut", "spoilt", "certificate"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_reason(data, reason):
    with pytest.raises(BadInput, match=reason):
        readers.read(data, "a.pdf")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.integers(1, 8), st.integers(2, 28).map(lambda half: half / 2)),
        st.sampled_from([7, 10, 16]),
        min_size=1,
    ),
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 15), st.booleans()), max_size=12),
)
def test_no_word_is_lost_wherever_words_and_rules_lie(places, rules):
    words = {f"w{number}x": place for number, place in enumerate(places.items())}
    page = "".join(text(55 * x, 700 - 13 * y, word, size) for word, ((x, y), size) in words.items())
    for x, y, is_level in rules:
        page += (
            rule(55 * x - 3, 697 - 13 * y, 500, 697 - 13 * y) if is_level else rule(55 * x - 3, 500, 55 * x - 3, 700)
        )
    assert set(re.findall(r"w\d+x", read(page).text)) == words.keys()
