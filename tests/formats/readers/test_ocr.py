import json
import os
from contextlib import closing

from PIL import Image, ImageDraw, ImageFont
from support.documents import pdfs, scans
from support.documents.scans import needs_tesseract, picture, saved

from cm_core.formats import readers
from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Paragraph, Picture
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.worker import Worker
from cm_core.ops.health import doctor_checks


def install_tesseract(folder, monkeypatch, script, languages="deu eng"):
    """Puts a program in Tesseract's place, for the faults that the real one does not have on demand."""
    program = folder / "tesseract"
    program.write_text(f'#!/bin/sh\n[ "$1" = --list-langs ] && echo {languages} && exit\n{script}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def doctors_finding():
    (part,) = [part for part in doctor_checks.PARTS if part.name == "OCR"]
    (finding,) = part.check(None)
    return finding


@needs_tesseract
def test_the_text_of_a_picture_in_a_document_is_marked_as_ocr():
    markdown = Writer().markdown([Paragraph([Picture("Sign", saved(picture("Deliveries at gate 7")))])])
    assert markdown == '[Left out: picture "Sign"] [Its text, read by OCR: Deliveries at gate 7]'


@needs_tesseract
def test_a_strike_in_a_picture_in_a_document_is_marked():
    sign = Image.new("L", (900, 200), "white")
    draw = ImageDraw.Draw(sign)
    font = ImageFont.load_default(22)
    draw.text((60, 60), "Delivery is on Monday Friday at noon", font=font)
    start, end = (60 + font.getlength(words) for words in ("Delivery is on ", "Delivery is on Monday"))
    draw.line((start, 76, end, 76))
    assert "~~ Friday at noon]" in Writer().markdown([Paragraph([Picture(data=saved(sign))])])


def test_equal_pictures_are_read_once_and_small_or_broken_ones_never(tmp_path, monkeypatch):
    calls = tmp_path / "calls"
    install_tesseract(tmp_path, monkeypatch, f"echo $OMP_THREAD_LIMIT >> {calls}; exit 1")
    pictures = ocr.Pictures()
    for data in (saved(picture("Logo")), saved(picture("Logo")), saved(picture("i", size=(40, 40))), b"\x89PNG"):
        assert pictures.text_of(data) == []
    assert calls.read_text() == "1\n"


def test_pictures_are_no_longer_read_when_a_documents_time_is_used_up(tmp_path, monkeypatch):
    calls = tmp_path / "calls"
    install_tesseract(tmp_path, monkeypatch, f"echo call >> {calls}; exit 1")
    monkeypatch.setattr(ocr.pictures, "_SECONDS_PER_DOCUMENT", 1e-9)
    pictures = ocr.Pictures()
    pictures.text_of(saved(picture("One")))
    pictures.text_of(saved(picture("Two")))
    assert calls.read_text() == "call\n"


def test_the_doctor_says_how_to_get_tesseract(monkeypatch):
    scans.hide_tesseract(monkeypatch)
    assert doctors_finding().state == "optional"
    assert "apt install tesseract-ocr" in doctors_finding().remedy


def test_the_doctor_names_a_missing_language(tmp_path, monkeypatch):
    install_tesseract(tmp_path, monkeypatch, "", languages="eng osd")
    assert "lacks German" in doctors_finding().detail


def test_what_tesseract_is_unsure_of_is_marked(tmp_path, monkeypatch):
    words = [(1, 95, "Total"), (1, 40, "4,500"), (2, 5, "xq"), (2, 9, "zzv"), (3, 92, "Thank"), (3, 90, "you")]
    rows = [
        f"5\t1\t1\t1\t{line}\t1\t{50 * number}\t{30 * line}\t45\t20\t{confidence}\t{word}"
        for number, (line, confidence, word) in enumerate(words)
    ]
    (tmp_path / "words").write_text("\n".join(rows))
    install_tesseract(tmp_path, monkeypatch, f"cat {tmp_path}/words", languages="eng")
    parsed = readers.read(saved(picture("Total")), "bill.png")
    # The ink in the image lies elsewhere than these words.
    assert parsed.text.endswith("Total 4,500[?]\n[illegible]\nThank you\n\n[Left out: picture]")
    assert parsed.gaps[1] == "Places where OCR was unsure are marked [?] or [illegible]: 2."
    assert "lacks German" in parsed.gaps[2]


def test_a_page_at_which_tesseract_hangs_costs_only_itself(tmp_path, monkeypatch):
    install_tesseract(tmp_path, monkeypatch, "exec sleep 600")
    assert ocr.is_available()
    monkeypatch.setattr(ocr.tesseract.deadlines, "stretched", lambda seconds: 0.05)
    parsed = readers.read(pdfs.document(pdfs.lines("Cover"), pdfs.image(picture("Scan"))), "a.pdf")
    assert parsed.parts[1].text == "[Left out: scanned page]"
    assert parsed.gaps == ["These pages were not read, because Tesseract took too long: 2."]


def test_closing_the_worker_ends_tesseract(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "alive")
    install_tesseract(tmp_path, monkeypatch, f"exec sleep 600 > {tmp_path}/alive")
    (tmp_path / "scan.png").write_bytes(saved(picture("Scan")))
    worker = Worker()
    child = worker._running_process()
    child.stdin.write(json.dumps(str(tmp_path / "scan.png")).encode() + b"\n")
    child.stdin.flush()
    # Opening waits until Tesseract runs, and reading until it has ended.
    with open(tmp_path / "alive") as alive:
        worker.close()
        assert alive.read() == ""


def test_each_start_of_tesseract_renews_the_workers_time(tmp_path, monkeypatch):
    install_tesseract(tmp_path, monkeypatch, "exit 1")
    (tmp_path / "scan.png").write_bytes(saved(picture("Scan")))
    with closing(Worker()) as worker:
        child = worker._running_process()
        child.stdin.write(json.dumps(str(tmp_path / "scan.png")).encode() + b"\n")
        child.stdin.flush()
        assert child.stdout.readline().startswith(b"  {")
