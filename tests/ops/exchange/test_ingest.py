"""Turning documents into notes, and following their changes."""

import os
import socket
from pathlib import Path

import pytest
from support import KEY, cm, data, first_release, folder_of, git, holders_of, samples, write

from cm_core import BadInput
from cm_core.formats.readers import ocr


def reasons(result):
    return {Path(skipped.path).name: skipped.reason for skipped in result.skipped}


@pytest.mark.thorough
def test_every_real_document_is_found_by_a_phrase_from_inside_it(live):
    result = live.ingest(data("documents"))
    assert ["scan" in skipped.reason for skipped in result.skipped] == ([] if ocr.is_available() else [True])
    phrases = {
        "REPAIR-2022-INV-001_multipage.pdf": "preliminary estimate for the visible damage",
        "test.docx": "314b0a30-5b04-470b-b9f7-eed2c2bec74a",
        "test.epub": "This is a blockquote for testing",
        "test.jpg": "AutoGen enables diverse LLM-based applications",
        "test.json": "9700dc99-6685-40b4-9a3a-5e406dcb37f3",
        "test.pdf": "crucial building block in developing powerful agents",
        "test.pptx": "2cdda5c8-e50e-4db4-b5f0-9722a649f455",
        "test.xls": "6ff4173b-42a5-4784-9b19-f49caff4d93d",
        "test.xlsx": "6ff4173b-42a5-4784-9b19-f49caff4d93d",
        "test_blog.html": "high cost can easily prevent a generic complex",
        "test_mskanji.csv": "佐藤太郎",
        "test_notebook.ipynb": "comment in code",
        "test_outlook_msg.msg": "body of the test email message",
    }
    for name, phrase in phrases.items():
        assert name in [Path(live.get(hit.id).source).name for hit in live.search(phrase, limit=2)]


def test_a_split_makes_children_that_name_their_source_and_place(memory, place):
    write(place.folder / "in/report.pdf", samples.pdf("First words", "", "Third words"))
    write(place.folder / "in/deck.pptx", samples.pptx(("Intro", "Smile"), ("Limits", "Mention the pool")))
    write(place.folder / "in/spec.docx", samples.docx("Preface", "# Goals", "Be fast.", "# Risks", "Be late."))
    write(place.folder / "in/data.xlsx", samples.xlsx(Q1=[["a", "b"]], Q2=[["c", "d"]]))
    result = memory.ingest("in", split="pages", tags="Shop")
    notes = {note.title: memory.get(note.id) for note in result.nodes}
    page = notes["report.pdf, page 3"]
    assert page.content == "Third words"
    assert page.properties == {"page": "3"}
    assert page.source_date == "2024-03-15"
    assert page.parent == notes["report.pdf"].id
    assert page.source == str(place.folder / "in/report.pdf")
    assert page.tags == ["shop"]
    slide = next(note for note in notes.values() if note.properties == {"slide": "2"})
    assert "Mention the pool" in slide.content
    assert "| max_pool_size | 007 |" in slide.content
    assert notes["spec.docx"].content == "Preface"
    assert notes["spec.docx, Risks"].date == "2023-05-04"
    assert notes["data.xlsx, sheet Q2"].content.startswith("| c | d |")
    assert git(folder_of(memory), "log", "--format=%s").splitlines()[:-1] == ["Ingest data.xlsx and 3 more"]


def test_ingesting_again_follows_the_file_and_keeps_what_a_person_edited(memory, place):
    file = write(place.folder / "guide.md", "# Guide\n\n## A\n\none\n\n## B\n\ntwo\n\n## C\n\nthree\n\n## D\n\nfour\n")
    _, a, b, c, d = memory.ingest(file, split="sections").nodes
    before = git(folder_of(memory), "rev-parse", "HEAD")
    assert reasons(memory.ingest(file)) == {"guide.md": "It is unchanged."}
    assert git(folder_of(memory), "rev-parse", "HEAD") == before
    write(Path(b.path), Path(b.path).read_text().replace("two", "two, and my remark"))
    memory.update(a.id, add_tags="mine")
    write(file, "# Guide\n\n## A\n\nuno\n\n## B\n\ndos\n\n## D\n\nfour\n\n## E\n\nfive\n")
    result = memory.ingest(file)
    assert [(note.title, note.created) for note in result.nodes] == [("Guide, A", False), ("Guide, E", True)]
    assert [note.id for note in result.removed] == [c.id]
    assert b.id in result.skipped[0].reason
    assert memory.get(a.id).tags == ["mine"]
    assert memory.get(b.id).content == "## B\n\ntwo, and my remark"
    memory.delete(b.id)
    assert [note.id for note in memory.ingest(file).nodes] == [b.id]
    memory.ingest(file.rename(place.folder / "moved.md"))
    assert memory.status().nodes == 5
    assert Path(memory.get(d.id).source).name == "moved.md"


def test_a_section_whose_heading_gains_a_number_keeps_its_note_or_stays_forgotten(memory, place):
    file = write(place.folder / "guide.md", "## Goals\n\none\n\n## Risks\n\nquokka\n")
    _, goals, risks = memory.ingest(file, split="sections").nodes
    memory.forget(risks.id, yes=True)
    result = memory.ingest(write(file, "## 1.1 Goals\n\none\n\n## 1.2 Risks\n\nquokka\n"))
    assert [note.id for note in result.nodes] == [goals.id]
    assert not holders_of("quokka", place.home)


def test_splitting_anew_exposes_no_private_or_forgotten_part(memory, place):
    file = write(place.folder / "guide.md", "## Goals\n\nocelot\n\n## Risks\n\nquokka\n")
    top, goals, risks = memory.ingest(file, split="sections").nodes
    memory.update(goals.id, private=True)
    assert "is private" in memory.ingest(file, split="single").skipped[0].reason
    memory.forget(risks.id, yes=True)
    assert "forgotten" in memory.ingest(file, max_nodes=2, private=True).skipped[0].reason
    assert "ocelot" not in memory.get(top.id).content
    assert not holders_of("quokka", place.home)


def test_what_the_first_release_misread_is_renewed_unless_it_was_edited(memory, place):
    for name in ("kept", "renewed"):
        write(place.folder / f"in/{name}.md", f"# {name}\n\nLicense key: Apache-2.0\n")
    write(place.folder / "in/same.txt", "Nothing to mend.")
    first = first_release.installed() | {"CM_WORKSPACE": memory.init().workspace}
    kept, renewed, same = cm("ingest", "in", env=first)["nodes"]
    assert "REDACTED" in memory.get(renewed["id"]).content
    write(Path(kept["path"]), Path(kept["path"]).read_text() + "My remark.")
    updated = memory.get(same["id"]).updated

    result = memory.ingest("in")
    assert [note.id for note in result.nodes] == [renewed["id"]]
    assert memory.get(renewed["id"]).content.endswith("License key: Apache-2.0")
    assert "edited" in reasons(result)["kept.md"]
    assert memory.get(kept["id"]).content.endswith("My remark.")
    assert memory.get(same["id"]).updated == updated
    assert reasons(memory.ingest("in"))["renewed.md"] == "It is unchanged."
    assert cm("ingest", "in", env=first)["nodes"] == []


@pytest.mark.parametrize("act", ["forget", "private"])
def test_a_renewal_that_cuts_at_other_headings_exposes_no_section(memory, place, act):
    file = write(place.folder / "a.html", "<h2>Goals</h2>one<h2>Room<sup>3</sup></h2>quokka 10<sup>6</sup>")
    # The first release's converter is not installed, so it gets the text that this made of the page.
    text = write(place.folder / "a.md", "## Goals\n\none\n\n## Room3\n\nquokka 106\n")
    first = first_release.installed() | {"CM_WORKSPACE": memory.init().workspace}
    top, _, room = cm("ingest", text, "--split", "sections", env=first)["nodes"]
    for note in map(Path, (top["path"], room["path"])):
        write(note, note.read_text().replace(str(text), str(file)))
    memory.forget(room["id"], yes=True) if act == "forget" else memory.update(room["id"], private=True)

    result = memory.ingest(file)
    assert result.nodes == []
    assert "recognised better" in result.skipped[0].reason


def test_a_section_can_be_added_after_a_renewal_that_kept_one_forgotten(memory, place):
    file = write(place.folder / "a.md", "## Goals\n\none\n\n## Risks\n\nquokka\n")
    first = first_release.installed() | {"CM_WORKSPACE": memory.init().workspace}
    memory.forget(cm("ingest", file, "--split", "sections", env=first)["nodes"][2]["id"], yes=True)
    memory.ingest(file)
    result = memory.ingest(write(file, file.read_text() + "\n## Costs\n\ntwo\n"))
    assert "a, Costs" in [note.title for note in result.nodes]
    assert not holders_of("quokka", place.home)


@pytest.mark.parametrize(
    "source",
    [
        "mysql -u root -pquokka12*x9Qz",
        'DB_PASSWORD="quokka11*a b*c9"',
        "Authorization: Bearer abcde~~x9Qzquokka12345678",
        "<table><tr><th>Site<th>Logins<tr><td>A<td><table><tr><td>User<td>Password<tr><td>ben<td>quokka-77x</table>",
    ],
)
def test_the_way_a_document_is_written_down_hides_no_secret_from_masking(memory, place, source):
    assert memory.ingest(write(place.folder / "a.html", f"<p>{source}")).redacted
    assert not holders_of("quokka", place.home)


def test_a_sheets_errors_are_no_tags(memory, place):
    [note] = memory.ingest(write(place.folder / "a.csv", "Item,Total\nA,#N/A\nB,#DIV/0!\nC,#urgent\n")).nodes
    assert memory.get(note.id).tags == ["urgent"]


def test_what_is_left_out_is_counted(memory, place):
    file = write(place.folder / "a.html", '<p>Sales <img src="a.png"> <img src="b.png"> <canvas></canvas>')
    result = memory.ingest(file)
    assert [(item.kind, item.count) for item in result.left_out] == [("picture", 2), ("drawing", 1)]
    assert result.warnings == [f"{file}: Left out, and marked in the note: 2 pictures, 1 drawing."]


def test_header_values_follow_the_file_until_a_person_sets_them_and_parts_inherit(memory, place):
    file = write(
        place.folder / "a.md", "---\nstatus: active\nowner: Ada\ndate: 2024-01-01\n---\n## A\n\none\n\n## B\n\ntwo"
    )
    (top,) = memory.ingest(file).nodes
    memory.update(top.id, status="outdated", source_date="2020-02-02")
    write(file, file.read_text().replace("Ada", "Grace").replace("2024", "2025"))
    assert len(memory.ingest(file).nodes) == 1
    assert len(memory.ingest(file, private=True, tags="x").nodes) == 1
    note = memory.get(top.id)
    assert note.status == "outdated"
    assert note.source_date == "2020-02-02"
    assert note.properties["owner"] == "Grace"
    parts = [memory.get(note.id) for note in memory.ingest(file, split="sections").nodes]
    assert [(note.private, note.status, note.tags) for note in parts] == [(True, "outdated", ["x"])] * 3
    assert memory.ingest(file, private=True, tags="x").nodes == []


def test_a_new_file_in_the_place_of_one_that_has_moved_is_another_note(memory, place):
    file = write(place.folder / "in/a.txt", "The first.")
    memory.ingest(file)
    memory.ingest(file.rename(file.with_name("b.txt")))
    memory.ingest(write(file, "The second.").parent)
    assert sorted(hit.snippet for hit in memory.recent()) == ["The first.", "The second."]


def test_a_forgotten_document_does_not_come_back(memory, place):
    file = write(place.folder / "a.txt", "The quokka budget.")
    (note,) = memory.ingest(file).nodes
    memory.forget(note.id, yes=True)
    assert "forgotten" in memory.ingest(file).skipped[0].reason
    assert not holders_of("quokka", place.home)


def test_a_dry_run_writes_nothing_and_says_what_a_real_one_does(memory, place):
    write(place.folder / "a.pdf", samples.pdf("One", "Two"))
    pretended = cm("ingest", "a.pdf", "--split", "pages", "--dry-run", "-w", "project")
    assert not place.home.exists()
    assert pretended["nodes"] == cm("ingest", "a.pdf", "--split", "pages", "-w", "project")["nodes"]


def test_what_cannot_be_read_is_listed_with_its_reason_and_the_rest_goes_on(memory, place):
    laughs = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><a>&b;</a>'
    bad = {
        "blank.pdf": (samples.pdf(""), "no text"),
        "locked.pdf": (samples.pdf("Secret", locked=True), "password"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        "cut.docx": (samples.docx("Text")[:150], "damaged"),
        "junk.pdf": (b"%PDF-1.4 nothing", "damaged"),
        "bomb.docx": (samples.zipped({"word/document.xml": bytes(60_000_000)}), "zip bomb"),
        "deep.json": ("[" * 200_000, "nested"),
        "deep.yaml": ("[" * 200_000, "nested"),
        "deep.xml": ("<a>" * 200_000, "nested"),
        "laughs.xml": (laughs, "entity"),
        "program.bin": (bytes(range(256)) * 9, "binary"),
        "empty.txt": ("", "empty"),
        "huge.txt": ("", "200 MB"),
        ".env": ("A=b", "keys"),
        "server.pem": ("x", "keys"),
        "built.txt": ("x", ".gitignore"),
        ".gitignore": ("built.*", "hidden"),
    }
    for name, (content, _) in bad.items():
        write(place.folder / "in" / name, content)
    os.truncate(place.folder / "in/huge.txt", 200_000_001)
    write(place.folder / "in/zz.py", f'KEY = "{KEY}"\n#include [[x]]')
    result = memory.ingest("in")
    assert {name: bad[name][1] in reason or reason for name, reason in reasons(result).items()} == dict.fromkeys(
        bad, True
    )
    assert [memory.get(note.id).tags for note in result.nodes] == [[]]
    assert not holders_of(KEY, place.home)
    with pytest.raises(BadInput, match="does not exist"):
        memory.ingest("nothing.pdf")


def test_a_document_past_the_size_of_a_note_is_kept_whole_in_parts(memory, place, monkeypatch):
    monkeypatch.setattr("cm_core.formats.readers.splitting._CHARACTERS", 1000)
    text = "\n".join(f"line {n}" for n in range(400))
    _, *parts = memory.ingest(write(place.folder / "long.txt", text)).nodes
    assert len(parts) == 4
    assert "\n".join(memory.get(note.id).content for note in parts) == text


def test_no_reader_fetches_anything(memory, place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        write(place.folder / "in/a.html", f'<link href="{address}"><img src="{address}" alt="Logo"><p>Text</p>')
        write(place.folder / "in/b.xml", f'<!DOCTYPE a SYSTEM "{address}"><a>Text</a>')
        page, _ = memory.ingest("in").nodes
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert memory.get(page.id).content == '[Left out: picture "Logo"]\n\nText'
