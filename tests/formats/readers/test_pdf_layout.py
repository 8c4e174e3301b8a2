"""What word processors, browsers and TeX draw, cut down to the operators that matter."""

import pytest
from support.documents.pdfs import cells, document, lines, rule, text

from cm_core.formats import readers

MERGED = "| Team | Service | Port |\n| --- | --- | --- |\n| Payments | billing | 8410 |\n| Payments | refunds | 8420 |"
PORTS = [["Team", "Service", "Port"], ["", "billing", "8410"], ["", "refunds", "8420"]]


def read(page, **options):
    return readers.read(document(page, **options), "a.pdf")


def level_rules(*heights, left=45, right=345):
    return "".join(rule(left, y, right, y) for y in heights)


def circle(x, y, radius, paint):
    near = 0.55 * radius
    arcs = [(radius, near, near, radius, 0, radius), (-near, radius, -radius, near, -radius, 0)]
    arcs += [tuple(-value for value in arc) for arc in arcs]
    curves = " ".join(" ".join(f"{value:.2f}" for value in arc) + " c" for arc in arcs)
    return f"q 1 0 0 1 {x} {y} cm {radius} 0 m {curves} {paint} Q\n"


def test_a_text_halfway_between_two_rows_belongs_to_both():
    assert read(cells(PORTS) + text(50, 670, "Payments")).text == MERGED


def test_a_cell_reaches_as_far_as_its_column_has_no_rule():
    page = cells([*PORTS, ["Search", "index", "9100"]]) + text(50, 680, "Payments")
    page += level_rules(694, 654) + level_rules(674, left=145)
    assert read(page).text == MERGED + "\n| Search | index | 9100 |"


def test_rules_between_groups_of_rows_do_not_join_those():
    rows = [["Model", "Score"], ["big one", "1.5"], ["small one", "2.5"], ["old one", "3.5"], ["new one", "4.5"]]
    assert read(cells(rows) + level_rules(694, 654)).text.splitlines()[2:] == [f"| {a} | {b} |" for a, b in rows[1:]]


def test_white_rules_between_shaded_cells_count():
    page = "0.8 g 45 655 300 60 re f 1 G " + "".join(rule(x, 655, x, 715) for x in (45, 145, 245, 345))
    page += level_rules(715, 695, 655) + level_rules(675, left=145)
    assert read(page + "0 g " + cells(PORTS) + text(50, 680, "Payments")).text == MERGED


def test_a_header_without_rules_between_its_cells_keeps_its_columns():
    page = rule(45, 655, 45, 715) + rule(345, 655, 345, 715) + rule(145, 655, 145, 695) + rule(245, 655, 245, 695)
    page += level_rules(715, 695, 655) + level_rules(675, left=145)
    assert read(page + cells(PORTS) + text(50, 680, "Payments")).text == MERGED


def test_a_long_text_may_begin_above_the_rest_of_its_row():
    page = cells([["Risk", "What happens"]], y=724) + lines("The service stops and no", "bills are sent", x=150)
    page += text(50, 688, "Outage") + cells([["Fire", "Nothing"]], y=664)
    assert "| Outage | The service stops and no bills are sent |\n| Fire |" in read(page).text


def test_numbers_at_the_right_stay_under_their_heading_although_a_text_juts_into_their_column():
    page = cells([["Item", "Q1", "Q2"]], width=60) + text(50, 686, "Rent") + text(150, 686, "10") + text(180, 686, "20")
    page += text(50, 672, "Heating and water") + text(155, 672, "5")
    assert read(page).text.splitlines()[2:] == ["| Rent | 10 | 20 |", "| Heating and water | 5 |  |"]


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (["1.1", "1.2"], ["1.1 ", "1.2 "]),
        (["3", "4"], ["3 ", "4 "]),
        (["IV.", "V."], ["IV. ", "V. "]),
        ("oo", ["", ""]),
    ],
)
def test_labels_before_a_tab_make_a_list_and_no_table(labels, shown):
    page = cells(zip(labels, ["Pay the rent.", "Keep it clean."], strict=True), width=36, height=14)
    assert read(page).text == f"- {shown[0]}Pay the rent.\n- {shown[1]}Keep it clean."


def test_the_bullets_of_libreoffice_and_of_browsers_make_a_list():
    page = text(50, 700, "A", font="Bullets") + text(68, 700, "One") + "50 688 3 3 re f " + text(68, 686, "Two")
    assert read(page).text == "- One\n- Two"


def test_stretched_lines_are_no_table():
    page = text(50, 700, "The value") + text(110, 700, "must be one of") + text(195, 700, "these")
    page += text(50, 688, "YYMMDDhhmm,") + text(140, 688, "or else") + text(195.5, 688, "a day")
    assert "|" not in read(page).text


def test_a_font_s_own_small_digits_are_raised_and_lowered():
    page = text(50, 700, "10") + text(61.1, 700, "A", font="Small") + text(68, 700, "l of H")
    assert read(page + text(92, 700, "B", font="Small") + text(96, 700, "O")).text == "10³ l of H₂O"


def test_an_equation_of_several_storeys_is_marked_in_its_sentence():
    page = text(50, 700, "So") + text(66, 700, "s =") + text(83, 700, "\xe5", font="Symbol")
    page += text(85, 711, "n", 7) + text(82, 690, "i=1", 7) + text(94, 700, "i") + text(101, 700, "holds")
    parsed = read(page)
    assert parsed.text == 'So [Left out: equation "s = ∑ n i=1 i"] holds'
    assert parsed.left_out == {"equation": 1}


def test_a_root_says_how_far_it_reaches():
    page = (
        text(50, 700, "Take")
        + text(76, 708, "\xd6", font="Symbol")
        + text(82, 700, "a + 1")
        + rule(81.5, 709, 105, 709)
    )
    assert read(page + text(108, 700, "of it")).text == "Take √(a + 1) of it"


@pytest.mark.parametrize("scale", [0.7, 1, 1.1])
def test_the_boxes_of_a_printed_form_show_what_is_ticked(scale):
    page = "50 699 9 9 re S 52 703 m 54 701 l 58 707 l S 110 699 9 9 re S " + cells([["Paid", "Sent"]], 63, width=60)
    page += circle(54, 663, 4.5, "S") + circle(54, 663, 2.5, "f") + circle(114, 663, 4.5, "S")
    parsed = read(f"{scale} 0 0 {scale} 0 0 cm " + page + cells([["Yes", "No"]], 63, 660, 60))
    assert parsed.text.split() == ["☒", "Paid", "☐", "Sent", "☒", "Yes", "☐", "No"]
    assert not parsed.left_out


def test_a_patch_of_colour_in_a_legend_is_no_ticked_box():
    assert read("1 0 0 rg 50 699 9 9 re f 0 g " + text(63, 700, "Rent")).text == "Rent"


@pytest.mark.parametrize(
    ("page", "annotations"),
    [
        ("71 697 28 12 re f " + text(50, 700, "Due 4 May 11 May"), []),
        (text(50, 700, "Due 4 May 11 May"), ["/Subtype /Square /Rect [70 696 100 710] /IC [0 0 0] /C [0 0 0]"]),
        (text(50, 700, "Due") + text(72, 700, "4 May", 0.5) + text(76, 700, "11 May"), []),
    ],
    ids=["black on black", "under an annotation", "tiny"],
)
def test_text_that_nobody_can_see_is_left_out(page, annotations):
    assert read(page, annotations=annotations).text == "Due [Left out: hidden passage] 11 May"


def test_a_dotted_line_strikes_too():
    dots = "".join(f"{71 + 1.5 * number} 702.5 0.75 1 re f " for number in range(19))
    assert read(text(50, 700, "Due 4 May 11 May") + dots).text == "Due ~~4 May~~ 11 May"


def test_a_drawn_underscore_is_part_of_the_name():
    assert read(text(50, 700, "Set max") + rule(88, 700.2, 91, 700.2) + text(92, 700, "age")).text == "Set max_age"


def test_a_word_that_is_spaced_out_stays_one():
    page = "".join(text(50 + 8.7 * number, 700, letter) for number, letter in enumerate("BASES"))
    assert read(page + text(110, 700, "A B C")).text == "BASES A B C"


def test_a_note_in_the_margin_follows_its_whole_line():
    page = "BT /F 10 Tf 50 700 Td (10) Tj /F 7 Tf 5 Ts (6) Tj /F 10 Tf 0 Ts ( rows fit) Tj ET"
    note = "/Subtype /Text /Rect [10 695 30 715] /Contents (Sure?)"
    assert read(page, annotations=[note]).text == "10⁶ rows fit [Comment: Sure?]"


def aligned(rows, head, body, y=700):
    """Columns of 120 points. An alignment is the share of a cell's free room that lies left of its text."""
    page = ""
    for down, row in enumerate(rows):
        for across, value in enumerate(row):
            x = 50 + 120 * across + (body if down else head) * (110 - 6 * len(value))
            page += text(x, y - 20 * down, value, font="Mono")
    return page


def rows_in(markdown):
    table = [line for line in markdown.splitlines() if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in table]


@pytest.mark.parametrize("head", [0, 0.5, 1])
@pytest.mark.parametrize("body", [0, 0.5, 1])
@pytest.mark.parametrize("corner", ["Item", ""])
@pytest.mark.parametrize("rules", ["", level_rules(694, 674, 654, right=405)], ids=["bare", "ruled"])
def test_values_stand_under_their_heading_however_both_are_aligned(head, body, corner, rules):
    rows = [[corner, "Debit", "Credit"], ["Tax", "9", ""], ["Insurance", "", "2500"], ["Food", "12000000", "7"]]
    shown = read(aligned(rows, head, body) + rules).text
    assert shown.startswith("|")
    assert rows_in(shown) == rows


def test_the_flush_side_of_values_tells_which_of_two_headings_has_none():
    rows = [["Item", "Debit", "Credit"], ["Tax", "", "9"], ["Rent", "", "250"]]
    assert rows_in(read(aligned(rows, 0.5, 0)).text) == rows


def test_values_that_may_belong_to_either_heading_get_neither_and_a_warning():
    page = cells([["Permission", "Guest", "Owner"]]) + cells([["Read", "yes"], ["Edit", "yes"]], 60, 680, 140)
    shown = read(page).text
    assert shown.startswith("[In this table, it is not clear")
    assert rows_in(shown)[:2] == [["Permission", "Guest", "", "Owner"], ["Read", "", "yes", ""]]


def test_an_empty_corner_does_not_take_the_heading_of_an_empty_column():
    rows = [["", "Debit", "Credit"], ["Tax", "", "9"], ["Insurance", "", "250"]]
    assert rows_in(read(aligned(rows, 0, 0)).text) == rows


def test_a_header_of_two_levels_keeps_its_groups_and_a_sparse_last_row_and_not_the_next_table():
    page = text(175, 720, "2024") + text(295, 720, "2025") + text(50, 709, "Team")
    page += cells([["H1", "H2", "H1", "H2"], ["1", "", "3", "4"], ["", "6", "7", ""]], 150, 698, 60, 22)
    page += text(50, 676, "Search") + text(50, 654, "Pay") + cells([["Name", "Port"], ["db", "80"]], y=616, width=190)
    first, second = read(page).text.split("\n\n")
    assert rows_in(first)[0] == ["Team", "2024", "2024", "2025", "2025"]
    assert rows_in(first)[-1] == ["Pay", "", "6", "7", ""]
    assert rows_in(second) == [["Name", "Port"], ["db", "80"]]


def test_the_last_line_of_a_cell_stays_in_the_table_and_the_next_sentence_does_not():
    page = cells([["Risk", "Owner"], ["Roof leaks", "Bo"], ["Power cut lasting more", "Cy"]], width=150)
    page += text(50, 648, "than one day") + text(50, 628, "Ask Bo.")
    assert read(page).text.endswith("| Power cut lasting more than one day | Cy |\n\nAsk Bo.")


@pytest.mark.parametrize(
    ("drawn", "shown"),
    [
        ("71 701 m " + "".join(f"{73 + 2 * n} {705 - 4 * (n % 2)} l " for n in range(14)) + "S", "~~4 May~~"),
        ("1 1 0 rg 71 701 28 4 re f", "4 May"),
    ],
    ids=["wave", "band of colour"],
)
def test_a_wavy_line_strikes_too(drawn, shown):
    assert read(f"q {drawn} Q " + text(50, 700, "Due 4 May 11 May")).text == f"Due {shown} 11 May"


def test_a_row_at_the_usual_distance_stays_although_it_is_the_first_to_fill_a_column():
    rows = [["Item", "Debit", "Credit"], ["Tax", "9", ""], ["Rent", "", "250"], ["Food", "", "7"]]
    page = text(220, 711, "Gross", font="Mono") + text(337, 711, "Annual", font="Mono") + aligned(rows, 0.5, 0)
    assert rows_in(read(page).text)[-3:] == rows[1:]


def test_a_cell_goes_on_with_a_capital_after_a_word_that_ends_no_sentence():
    rows = [["Task", "Owner"], ["Call before the first of", "Bo"], ["November"], ["Pay", "Cy"]]
    assert "| Call before the first of November | Bo |" in read(cells(rows, width=150, height=13)).text


def test_a_long_heading_may_begin_above_the_others():
    page = text(150, 712, "Amount that") + cells([["Item", "is still open"], ["Tax", "9"], ["Rent", "250"]])
    assert read(page).text.startswith("| Item | Amount that is still open |\n| --- | --- |\n| Tax | 9 |")


def test_a_wrapped_heading_over_an_empty_column_is_no_column_of_the_page():
    page = cells([["Item", "Paid"]]) + lines("Amount", "that is", "still open", x=250)
    page += cells([["Tax", "9"], ["Rent", "250"]], y=656)
    assert read(page).text.startswith("| Item | Paid | Amount that is still open |")


def test_a_value_in_the_first_row_alone_is_no_part_of_its_heading():
    rows = [["", "Guest", "Owner"], ["", "yes", "7"], ["Tax", "", "9"], ["Insurance", "", "250"]]
    assert rows_in(read(aligned(rows, 0.5, 0.5)).text) == rows
