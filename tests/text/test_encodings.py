"""Notes, settings and documents are read in the encodings that editors save, and an edit keeps the other bytes."""

import random
import subprocess
import sys

import pytest
from support import folder_of, write

from cm_core.config.home import Home, read_toml
from cm_core.formats import readers
from cm_core.store import note_writing, notefile
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

WESTERN = {
    "word": "Köln",
    "english": "It’s £5 – “cheap”.",
    "german": "„Viel Spaß“, sagte Jörg auf der Brücke.",
    "french": "Déjà vu : l’été à Besançon est «\xa0très animé\xa0».",
    "table": "item,price\nDesk,290 µg\nLamp,14 €\nO’Neil,20 °C\n",
    "long": "The queue is drained every night, and nobody has to watch it.\n" * 4000 + "Grüße aus Köln\n",
}
RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю. Это проверка кодировки.\n"
JAPANESE = "会議は月曜日の午前十時に東京の本社で行われます。資料は前日までに送ってください。\n"
TEXTS = WESTERN | {"russian": RUSSIAN, "japanese": JAPANESE}
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
MARK = "\ufeff"

either_reader = pytest.mark.parametrize("decode", [encoding.decode, encoding.decode_document])


@either_reader
@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("name", TEXTS)
def test_unicode_with_a_mark_is_read(decode, codec, name):
    assert decode((MARK + TEXTS[name]).encode(codec))[0] == TEXTS[name]


@either_reader
@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("name", [*WESTERN, "russian"])
def test_unicode_without_a_mark_is_read(decode, codec, name):
    assert decode(TEXTS[name].encode(codec))[0] == TEXTS[name]


@either_reader
@pytest.mark.parametrize("name", WESTERN)
def test_windows_1252_is_read(decode, name):
    assert decode(WESTERN[name].encode("cp1252"))[0] == WESTERN[name]


@either_reader
@pytest.mark.parametrize("mark", ["", MARK])
@pytest.mark.parametrize("name", TEXTS)
def test_a_stray_byte_does_not_garble_utf_8(decode, mark, name):
    assert decode((mark + TEXTS[name]).encode() + b" K\xe4se")[0] == TEXTS[name] + " Käse"


@pytest.mark.parametrize(
    ("text", "codec"),
    [(RUSSIAN, "cp1251"), (RUSSIAN, "koi8-r"), (RUSSIAN, "cp866"), (JAPANESE, "shift_jis"), (JAPANESE, "euc_jp")],
)
@pytest.mark.parametrize("lines", [1, 200])
def test_a_document_in_the_code_page_of_another_script_is_read(text, codec, lines):
    assert readers.read((text * lines).encode(codec), "a.txt").text == (text * lines).strip()


@pytest.mark.parametrize(
    "data",
    [
        (MARK + "---\nprivate: true\nid: a\n---\n").encode() + b"\x93Quoted\x94\n",
        "---\nprivate: true\nid: a\n---\nHalf an emoji: \ud83d.\n".encode("utf-16", "surrogatepass"),
        "---\nprivate: true\nid: a\n---\nCut short\n".encode("utf-16")[:-1],
    ],
    ids=["stray bytes after a mark", "half a character", "half a code unit"],
)
def test_damage_does_not_hide_that_a_note_is_private(memory, data):
    write(folder_of(memory) / "a.md", data)
    assert memory.get("a").private


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_are_read_as_editors_save_them(place, codec):
    file = write(place.folder / "config.toml", 'name = "Jörg"\r\n'.encode(codec))
    assert read_toml(file) == {"name": "Jörg"}


def test_utf_8_is_read_without_importing_chardet():
    code = (
        "import sys; from cm_core.text import encoding; "
        "[encoding.decode(text.encode()) for text in ('', 'plain', 'K\\xf6ln', '\\ufeffK\\xf6ln')]; "
        "print('chardet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("seed", range(40))
def test_an_edit_keeps_the_other_bytes(memory, seed):
    chance = random.Random(seed)
    codec = chance.choice([*UNICODE, "utf-8", "cp1252"])
    mark = "" if codec == "cp1252" else chance.choice(["", MARK])
    newline = chance.choice(["\n", "\r\n"])
    words = ["Grüße", "Spaß“", "l’été", "5 €", "queue", "\t", "  "]
    # Python writes these as the single bytes E4, 93 and 81. Windows-1252 has no character for the last.
    strays = {"utf-8": ["\udce4", "\udc93", "\udc81"], "cp1252": ["\udc81"]}.get(codec, [""])

    def line():
        return "Größe für " + " ".join(chance.choices(words, k=chance.randrange(6))) + chance.choice(strays) + "."

    def stored(lines):
        return (mark + newline.join(lines) + newline).encode(codec, "surrogateescape")

    above = ["---", "id: a", f"# {line()}"]
    below = [f"# {line()}", "---", *(line() for _ in range(chance.randrange(1, 30)))]
    file = write(folder_of(memory) / "a.md", stored([*above, "relevance: low", *below]))

    memory.update("a", relevance="high", append="Tschüss")

    after = file.read_bytes().decode(codec, "surrogateescape").removeprefix(mark).split(newline)
    stamp = [text for text in after if text.startswith(("created: ", "updated: "))]
    expected = [*above, "relevance: high", below[0], *stamp, *below[1:], "", "Tschüss"]
    assert file.read_bytes() == stored(expected)


def test_making_a_note_with_a_broken_header_private_keeps_its_stray_bytes(memory):
    rest = "tags: [a\n---\nGrüße, ".encode() + b"K\xe4se\n"
    file = write(folder_of(memory) / "a.md", b"---\n" + rest)
    note = notefile.read(Workspace.open(Home.find(), memory.workspace), file.name)
    assert note_writing.made_private(note) == b"---\nprivate: true\n" + rest


@pytest.mark.parametrize("zeros", [1, 2, 64, 4096])
@pytest.mark.parametrize("ending", ["Büro.\n", "Büro ", "Büros "])
def test_zero_bytes_after_a_crash_do_not_turn_a_private_note_into_utf_16(memory, ending, zeros):
    text = f"---\nid: a\nprivate: true\n---\nWir treffen uns am Montag im {ending}"
    write(folder_of(memory) / "a.md", text.encode("cp1252") + b"\0" * zeros)
    note = memory.get("a")
    assert note.private
    assert note.content.startswith("Wir treffen uns am Montag im Büro")
