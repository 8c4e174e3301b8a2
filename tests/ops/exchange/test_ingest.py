import io
import json
import os
import socket
from datetime import date
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KEY, cm, contents, data, folder_of, git, holders_of, run, samples, write

from cm_core import BadInput
from cm_core.formats import readers
from cm_core.text.markdown import structure


def reasons(result):
    return {Path(skipped.path).name: skipped.reason for skipped in result.skipped}


def text_of(content, name):
    return readers.read(content.encode() if isinstance(content, str) else content, name).text


def test_every_real_document_is_found_by_a_phrase_from_inside_it(live):
    result = live.ingest(data("documents"))
    assert ["scan" in skipped.reason for skipped in result.skipped] == [True]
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


def test_each_format_is_known_by_its_content_whatever_its_name():
    mail = EmailMessage()
    mail["From"] = "a@example.com"
    mail["Subject"] = "Grüße"
    mail["Date"] = "Tue, 02 Jan 2024 10:00:00 +0100"
    mail.set_content("<p>Der retry_after_ms gilt für alle.</p>", subtype="html")
    mail.add_attachment(samples.pdf("Attached terms"), maintype="application", subtype="pdf", filename="terms.pdf")
    for content in (
        samples.pdf("retry_after_ms"),
        samples.docx("Use retry_after_ms."),
        samples.pptx(("Retries", "Mention retry_after_ms")),
        samples.xlsx(Limits=[["key", "value"], ["retry_after_ms", 5]]),
        samples.odt("Retries", "Use retry_after_ms."),
        rb"{\rtf1\ansi F\'fcr retry_after_ms\par}",
        b"<!DOCTYPE html><script>track()</script><p>Use <b>retry_after_ms</b></p>",
        bytes(mail),
    ):
        for name in ("download", "wrong.xlsx"):
            text = text_of(content, name)
            assert "retry_after_ms" in text, text
            assert not {"<", "{", "\0"} & set(text), text
    parsed = readers.read(bytes(mail), "mail.eml")
    assert parsed.title == "Grüße"
    assert parsed.day == "2024-01-02"
    assert "Attached terms" in parsed.text


def test_an_image_gives_its_metadata():
    from PIL import Image

    exif = Image.Exif()
    exif.update({0x010E: "Whiteboard after the retro", 0x0132: "2021:06:07 08:09:10"})
    file = io.BytesIO()
    Image.new("RGB", (30, 20)).save(file, "JPEG", exif=exif)
    parsed = readers.read(file.getvalue(), "photo.jpg")
    assert "30 × 20" in parsed.text
    assert "Whiteboard after the retro" in parsed.text
    assert parsed.day == "2021-06-07"


TABLE = 'Nr,Version,Ort\n007,1.10,München\n008,"2,5",Köln\n'


@pytest.mark.parametrize(
    "saved",
    [
        "Nr;Version;Ort\n007;1.10;München\n008;2,5;Köln\n",
        "Nr\tVersion\tOrt\n007\t1.10\tMünchen\n008\t2,5\tKöln",
        "sep=;\nNr;Version;Ort;\n007;1.10;München;\n008;2,5;Köln;\n",
        "Stand März, vorläufig\n\nNr;Version;Ort\n;;\n007;1.10;München\n\n008;2,5;Köln\n",
        "Orte,,\n" + TABLE,
        TABLE.replace("\n", "\r\n"),
        *(TABLE.encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        samples.xlsx(A=[["Orte"], [], ["Nr", "Version", "Ort"], ["007", "1.10", "München"], ["008", "2,5", "Köln"]]),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_text(saved):
    expected = "| Nr | Version | Ort |\n| --- | --- | --- |\n| 007 | 1.10 | München |\n| 008 | 2,5 | Köln |"
    assert text_of(saved, "table.csv") == expected
    assert text_of(TABLE, "table.csv") == expected


def test_data_files_stay_as_typed_and_other_scripts_are_read():
    assert "1.10" in text_of("version: 1.10", "a.yaml")
    assert "007" in text_of("<a>007</a>", "a.xml")
    assert '"München", 1.10' in text_of('["M\\u00fcnchen", 1.10]', "a.json")
    russian = "Съешь же ещё этих мягких французских булок, да выпей чаю. Это проверка кодировки."
    assert text_of(russian.encode("cp1251"), "a.txt") == russian
    assert text_of(samples.xlsx(A=[["a", "b"], [3, date(2024, 1, 2)]]), "a.xlsx").endswith("| 3 | 2024-01-02 |")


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
    assert "no text, and may be scans: 2" in result.warnings[0]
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


@pytest.mark.parametrize(
    ("saved", "name", "expected"),
    [
        ("Name, Vorname;Preis, netto\nMeier, Hans;1,10", "a.csv", "| Meier, Hans | 1,10 |"),
        ('a\tb\n"Big screen\t1\nSmall\t2', "a.tsv", "| Small | 2 |"),
        ("id,name,,,\n1,a,x,y,z", "a.csv", "| id | name |  |  |  |\n| ---"),
        ("Stand:;01.03.2024;\nid;name;v\n1;a;2", "a.csv", "| id | name | v |\n| ---"),
        ("site,password\nmail,Xk9mQ2vLp8zR4t", "a.csv", "| mail | [REDACTED:password] |"),
        ("<html><script>go()</script></html>", "a.vue", "<script>go()</script>"),
        ("<pre>![a](b.png)</pre>", "a.html", "![a](b.png)"),
        ('<meta charset="iso-8859-2"><p>Zażółć gęślą'.encode("iso-8859-2"), "a.html", "Zażółć gęślą"),
    ],
)
def test_awkward_files_are_read_right(saved, name, expected):
    assert expected in text_of(saved, name)


def test_a_nested_attachment_is_read_and_a_key_file_is_not():
    mail = EmailMessage()
    mail.set_content("Hello")
    mail.add_alternative("<p>Hello</p>", subtype="html")
    mail.get_body(("html",)).add_attachment("Inside terms.txt", filename="terms.txt")
    mail.add_attachment("Inside .env", filename=".env")
    parsed = readers.read(bytes(mail), "a.eml")
    assert "Inside terms.txt" in parsed.text
    assert "Inside .env" not in parsed.text
    assert "keys" in parsed.gaps[0]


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
        "scan.pdf": (samples.pdf(""), "scan"),
        "locked.pdf": (samples.pdf("Secret", locked=True), "password"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        "cut.docx": (samples.docx("Text")[:150], "damaged"),
        "junk.pdf": (b"%PDF-1.4 nothing", "damaged"),
        "bomb.docx": (samples.zipped({"word/document.xml": bytes(60_000_000)}), "zip bomb"),
        "sparse.xlsx": (samples.xlsx(A={(0, 0): ["a"], (1_048_575, 16_383): ["b"]}), "too large"),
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
    assert memory.get(page.id).content == "Logo\n\nText"


@given(st.lists(st.sampled_from(["# A", "## B", "## C", "### D", "```", "text", "", "#tag"]), min_size=1))
def test_sections_lose_no_line(lines):
    joined = "\n".join(text for _, text in structure.sections("\n".join(lines)))
    assert joined.split() == " ".join(lines).split()


@pytest.fixture
def repository(place):
    files = {
        "README.md": "<img src=logo>\n\n# Shop\n\n[![ci](x)](y)\n\nSells bicycles.\n\n"
        "## Testing\n\nRun `make check` first.\n\n## Licence\n\nMIT",
        "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["flask>=3"]\n[tool.ruff]\nline-length = 99\n',
        "requirements-dev.txt": "pytest==8.1  # tests\n",
        "web/package.json": json.dumps({"dependencies": {"react": "^19"}, "scripts": {"build": "vite build"}}),
        "engine/Cargo.toml": '[package]\nname = "engine"\n[dependencies]\nserde = { version = "1.10" }\n',
        "proxy/go.mod": "module x/proxy\n\ngo 1.22\n\nrequire (\n\tgithub.com/a/chi v5.0.1\n\tx/y v1 // indirect\n)\n",
        "Makefile": "check: lint\n\tpytest -q\n",
        "CONTRIBUTING.md": f"# Rules\n\nCommits are imperative. Token: {KEY}",
        ".github/workflows/ci.yml": "on: [push]\njobs:\n  test:\n    steps:\n      - run: make check\n",
        "docs/adr/0001-redis.md": "# Use Redis\n\nDate: 2024-01-05\n\n"
        "## Status\n\nAccepted\n\nSuperceded by [ADR-0002](0002.md)",
        "docs/adr/0002-valkey.md": "# Use Valkey\n\n* Status: accepted\n* Date: 2025-02-01\n\nFor its licence.",
        ".gitignore": "generated/\n",
        "generated/package.json": json.dumps({"dependencies": {"leftover": "1"}}),
        ".env": "NAME=platypus",
    }
    for name, text in files.items():
        write(place.folder / "shop" / name, text)
    git(place.folder / "shop", "init", "-q")
    return place.folder / "shop"


def test_curate_writes_a_handful_of_related_notes(memory, repository, place):
    before = contents(repository)
    notes = {note.title.removeprefix("shop: "): memory.get(note.id) for note in memory.curate(repository).nodes}
    expected = {
        "purpose and layout": ["Sells bicycles.", "`docs/adr/`"],
        "dependencies": ["flask>=3", "pytest==8.1", "react ^19", "serde 1.10", "github.com/a/chi v5.0.1"],
        "how to build and test": ["`make check` runs `pytest -q`", "npm run build", "cargo test", "`make check` first"],
        "conventions": ["line-length = 99", "Commits are imperative."],
        "continuous integration": ["push", "```sh\nmake check\n```"],
        "Use Redis": [],
        "Use Valkey": ["licence"],
    }
    assert {title: [w for w in expected[title] if w in note.content] for title, note in notes.items()} == expected
    assert notes["Use Redis"].status == "superseded"
    assert notes["Use Redis"].valid_until == "2025-01-31"
    assert len(notes["purpose and layout"].relations) == 6
    assert contents(repository) == before
    assert not [word for word in (KEY, "platypus", "leftover") if holders_of(word, place.home)]


def test_curating_again_renews_and_does_not_duplicate(memory, repository):
    assert [note.title for note in memory.curate(repository, focus="testing").nodes] == ["shop: how to build and test"]
    memory.curate(repository)
    assert memory.curate(repository).nodes == []
    write(repository / "requirements-dev.txt", "hypothesis\n")
    (repository / ".github/workflows/ci.yml").unlink()
    assert len(memory.curate(repository, dry_run=True).nodes) == 1
    assert memory.status().nodes == 7
    done = run("curate", "-w", "project", cwd=repository).stdout
    assert "Renewed dep-" in done
    assert "Removed wf-" in done
    assert memory.status().nodes == 6
    with pytest.raises(BadInput, match="no focus"):
        memory.curate(repository, focus="weather")
