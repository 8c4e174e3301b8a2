"""A title, a description and a limit for a document's notes, and reading it by force."""

import pytest
from support import write

from cm_core import BadInput
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.formats.readers.splitting import split_up
from cm_core.model.notice_codes import Code

GUIDE = "## One\n\nFirst\n\n## Two\n\nSecond\n\n## Three\n\nThird\n"


@pytest.mark.parametrize("most", range(1, 7))
def test_a_limit_on_the_notes_loses_no_page(most):
    parsed = Parsed([Part(f"Text {page}", str(page)) for page in range(1, 5)], unit="page")
    body, pieces = split_up(parsed, "pages", str, most)
    assert 1 + len(pieces) == min(most, 5)
    whole = body + "".join(piece.text for piece in pieces)
    assert [whole.count(part.text) for part in parsed.parts] == [1, 1, 1, 1]
    assert ("## Page 4" in whole) == (most < 5)


def test_the_choices_hold_when_the_file_changes_and_force_keeps_an_edit(memory, place):
    file = write(place.folder / "guide.md", GUIDE)
    first = memory.ingest(file, split="sections", max_nodes=3, title="Manual", description="Our shop")
    assert [warning.code for warning in first.warnings] == [Code.PARTS_JOINED]
    main, one, rest = (note.id for note in first.nodes)

    memory.update(one, content="My own words")
    write(file, GUIDE.replace("First", "Changed") + "\n## Four\n\nFourth\n")
    assert "has been edited" in memory.ingest(file, force=True).skipped[0].reason
    assert memory.get(one).content == "My own words"
    assert memory.get(main).title == "Manual"
    assert memory.get(main).content.startswith("Description, not from the file: Our shop\n\nIts 4 sections")
    assert memory.get(rest).content.split() == ["##", "Two", "Second", "##", "Three", "Third", "##", "Four", "Fourth"]

    memory.ingest(file, description="")
    assert "Our shop" not in repr(memory.get(main))


def test_one_title_cannot_be_for_several_files(memory, place):
    files = [write(place.folder / name, name) for name in ("a.txt", "b.txt")]
    with pytest.raises(BadInput, match="for one file"):
        memory.ingest(files, title="Both")
