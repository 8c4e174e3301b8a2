import random
import re
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from support.documents import scans
from support.documents.pdfs import document, image, lines, text
from support.documents.scans import needs_tesseract, picture, saved

from cm_core.formats import readers
from cm_core.model.errors import BadInput

WARRANTY = Path(__file__).parents[2] / "data/cases/stamped-scan/warranty.pdf"
MARK = "[Read by OCR, which may have made mistakes.]"
WORDS = "The lease ends in June"
PAPER = picture(f"\n\n\n{WORDS}", size=(300, 400))
STRIPS = "".join(image(PAPER.crop((0, top, 300, top + 50)), 0, 700 - 2 * top, 600, 100) for top in range(0, 400, 50))


@pytest.fixture
def no_tesseract(monkeypatch):
    scans.hide_tesseract(monkeypatch)


def read(data, name="scan"):
    return readers.read(data, name)


@needs_tesseract
def test_the_case_of_a_stamped_scan_is_read_and_marked():
    parsed = read(WARRANTY.read_bytes())
    assert parsed.text == f"{MARK}\n\nThe warranty lasts five years\n\nScanned with PocketScan"
    assert parsed.gaps == ["These pages were read by OCR, which may have made mistakes: 1."]


@pytest.mark.parametrize(
    "scan",
    [
        WARRANTY.read_bytes(),
        document(image(PAPER)),
        document(STRIPS),
        document(image(PAPER) + text(250, 400, "PAID", 30)),
        saved(PAPER, "TIFF"),
    ],
    ids=["footer", "plain", "strips", "stamp", "image"],
)
def test_without_tesseract_a_scan_is_refused_with_the_way_to_get_it(no_tesseract, scan):
    with pytest.raises(BadInput, match=r"It is a scan.*apt install tesseract-ocr.*brew install"):
        read(scan)


def test_without_tesseract_the_scanned_pages_among_others_are_marked(no_tesseract):
    parsed = read(document(lines("Cover"), image(PAPER), image(PAPER), "", image(Image.new("L", (30, 40), 250))))
    assert [part.text for part in parsed.parts] == ["Cover", "[Left out: scanned page]", "[Left out: scanned page]"]
    assert parsed.left_out == {"scanned page": 2}
    (gap,) = parsed.gaps
    assert gap.startswith("These pages are scans, and were not read: 2-3. Install Tesseract")


def test_a_scan_with_a_text_layer_is_read_from_that(no_tesseract):
    parsed = read(document(image(PAPER) + "3 Tr " + lines(WORDS)))
    assert parsed.text == f"[Read by OCR when it was scanned, which may have made mistakes.]\n\n{WORDS}"
    assert "OCR" in parsed.gaps[0]


def test_a_slide_with_a_background_is_no_scan(no_tesseract):
    slide = image(Image.linear_gradient("L"), width=800, height=450) + text(300, 220, "Roadmap", 30)
    parsed = read(document(slide, page="/MediaBox [0 0 800 450]"))
    assert parsed.text == "[Left out: picture]\n\nRoadmap"
    assert not parsed.gaps


def test_without_tesseract_a_photo_keeps_its_metadata(no_tesseract):
    parsed = read(saved(Image.linear_gradient("L")))
    assert parsed.text == "- Image: PNG, 256 × 256 pixels\n\n[Left out: picture]"
    assert "brew install tesseract" in parsed.gaps[0]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP"])
def test_an_image_that_is_cut_short_is_refused(format):
    data = saved(PAPER, format)
    with pytest.raises(BadInput, match="damaged"):
        read(data[: len(data) * 2 // 3])


@needs_tesseract
def test_a_scanned_page_keeps_its_strikes_and_cells_and_marks_its_picture():
    page = Image.new("L", (900, 1200), "white")
    draw = ImageDraw.Draw(page)
    font = ImageFont.load_default(22)
    draw.text((60, 60), "Delivery is on Monday Friday at noon", font=font)
    start, end = (60 + font.getlength(words) for words in ("Delivery is on ", "Delivery is on Monday"))
    draw.line((start, 76, end, 76))
    draw.rectangle((60, 150, 660, 200), fill=60)
    for y, row in ((162, "Team Service Port"), (212, "Payments billing 8410"), (262, " refunds 8420")):
        for x, word in zip((75, 275, 475), row.split(" "), strict=True):
            draw.text((x, y), word, font=font, fill=255 if y < 200 else 0)
    for line in [(x, 200, x, 300) for x in (60, 260, 460, 660)] + [(260, 250, 660, 250), (60, 300, 660, 300)]:
        draw.line(line)
    draw.ellipse((100, 400, 300, 600), fill=90)
    parsed = read(saved(page))
    sentence, table, marker = parsed.text.split("\n\n")[2:]
    assert re.fullmatch(r"Delivery is on ~~\S+~~ Friday at noon", sentence)
    assert table.splitlines()[::3] == ["| Team | Service | Port |", "| Payments | refunds | 8420 |"]
    assert (marker, parsed.left_out) == ("[Left out: picture]", {"picture": 1})


@needs_tesseract
@pytest.mark.thorough
def test_dust_on_a_scan_is_not_read_as_punctuation():
    page = picture(WORDS).resize((840, 220), Image.Resampling.BICUBIC)
    chance = random.Random(1)
    for _ in range(400):
        page.putpixel((chance.randrange(840), chance.randrange(220)), 0)
    assert re.fullmatch(r"The lease[a-z ]+June", read(saved(page)).text.partition(f"{MARK}\n\n")[2])


def test_heic_is_refused_with_the_way_out():
    with pytest.raises(BadInput, match="Save the photo as JPEG"):
        read(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")


@needs_tesseract
def test_an_image_that_is_upside_down_is_read():
    assert read(saved(picture(WORDS).rotate(180))).text.endswith(f"{MARK}\n\n{WORDS}")


def sideways_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 5
    return saved(picture(WORDS).transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif)


@needs_tesseract
@pytest.mark.thorough
@pytest.mark.parametrize(
    "make",
    [
        lambda: saved(picture(WORDS).rotate(90, expand=True)),
        lambda: saved(picture(WORDS).rotate(270, expand=True)),
        lambda: saved(picture(WORDS).rotate(6, Image.Resampling.BICUBIC, expand=True, fillcolor=255)),
        sideways_by_exif,
        lambda: saved(picture(WORDS, mode="RGBA", ground=(0, 0, 0, 0))),
        lambda: saved(picture(WORDS, mode="RGBA", ground=(255, 255, 255, 0), ink="white")),
        lambda: saved(ImageOps.invert(picture(WORDS))),
        lambda: saved(picture(WORDS).convert("I").point(lambda tone: tone * 200 + 9000).convert("I;16")),
        lambda: saved(picture(WORDS, mode="CMYK", ground=(0, 0, 0, 0), ink=(0, 0, 0, 255)), "JPEG"),
        lambda: saved(picture(WORDS, size=(1800, 1400)).resize((9000, 7000), Image.Resampling.BILINEAR), "JPEG"),
        lambda: document(STRIPS),
        lambda: document(image(PAPER), page="/Rotate 90"),
    ],
    ids=["90", "270", "skewed", "exif", "clear", "white", "dark", "16 bits", "cmyk", "huge", "strips", "turned pdf"],
)
def test_a_scan_is_read_in_any_form(make):
    assert read(make()).text.endswith(f"{MARK}\n\n{WORDS}")


@needs_tesseract
@pytest.mark.thorough
def test_each_page_of_a_tiff_is_marked_as_ocr():
    parsed = read(saved(picture("First page"), "TIFF", save_all=True, append_images=[picture("Second page")]))
    assert parsed.parts[0].text.endswith(f"{MARK}\n\nFirst page")
    assert (parsed.parts[1].place, parsed.parts[1].text) == ("2", f"{MARK}\n\nSecond page")


@needs_tesseract
@pytest.mark.thorough
@pytest.mark.parametrize("blur", [1, 8])
def test_a_photo_without_text_gives_no_noise(blur):
    grain = Image.frombytes("L", (500, 400), random.Random(blur).randbytes(200_000))
    photo = ImageOps.autocontrast(grain.filter(ImageFilter.GaussianBlur(blur)))
    assert read(saved(photo)).text == "- Image: PNG, 500 × 400 pixels\n\n[Left out: picture]"
