import os

from support import scans
from support.scans import needs_tesseract, picture, saved

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Paragraph, Picture
from cm_core.formats.readers.content.writer import Writer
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


def test_equal_pictures_are_read_once_and_small_or_broken_ones_never(tmp_path, monkeypatch):
    calls = tmp_path / "calls"
    install_tesseract(tmp_path, monkeypatch, f"echo $OMP_THREAD_LIMIT >> {calls}; exit 1")
    pictures = ocr.Pictures()
    for data in (saved(picture("Logo")), saved(picture("Logo")), saved(picture("i", size=(40, 40))), b"\x89PNG"):
        assert pictures.text_of(data) == ""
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
