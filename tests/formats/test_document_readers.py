"""The text that each kind of document gives."""

import io
from datetime import date
from email.message import EmailMessage

import pytest
from support import samples
from support.documents import opendocument

from cm_core.formats import readers
from cm_core.model.errors import BadInput


def text_of(content, name):
    return readers.read(content.encode() if isinstance(content, str) else content, name).text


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
        opendocument.document(opendocument.paragraph("Use retry_after_ms.")),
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


def test_one_stray_zero_does_not_make_a_short_text_binary():
    assert text_of(b"Keys at the desk.\0\n", "note.txt").startswith("Keys at the desk.")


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


@pytest.mark.parametrize(
    ("saved", "name", "expected"),
    [
        ("Name, Vorname;Preis, netto\nMeier, Hans;1,10", "a.csv", "| Meier, Hans | 1,10 |"),
        ('a\tb\n"Big screen\t1\nSmall\t2', "a.tsv", "| Small | 2 |"),
        ("id,name,,,\n1,a,x,y,z", "a.csv", "| id | name |  |  |  |\n| ---"),
        ("Stand:;01.03.2024;\nid;name;v\n1;a;2", "a.csv", "| id | name | v |\n| ---"),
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


def test_an_old_workbook_that_is_cut_short_is_called_damaged():
    with pytest.raises(BadInput, match="Excel file is damaged"):
        readers.read(b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls")
