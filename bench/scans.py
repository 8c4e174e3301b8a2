"""How well scans are read: python -m bench.scans [--tuning]"""

import argparse
import ctypes
import io
import resource
import textwrap
import time
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from pypdfium2 import raw

from bench.measuring import print_row
from cm_core.formats import readers
from cm_core.formats.readers.ocr.reading import UNSURE

# Model-written. Of each language, the first was used while the reader was written.
_TEXTS = {
    "German": (
        "Sehr geehrte Frau Jäger, wir bestätigen die Kündigung Ihres Mietvertrags für die Wohnung in der Goethestraße "
        "14 zum 30. Juni 2026. Die Übergabe der Schlüssel findet um 9:30 Uhr statt. Bitte räumen Sie bis dahin auch "
        "den Keller. Die Kaution von 2.340,00 Euro überweisen wir nach der Prüfung der Nebenkosten auf Ihr Konto. "
        "Größere Schäden werden im Protokoll vermerkt und gemäß Paragraph 12 des Vertrags abgerechnet.",
        "Die Wartung der Lüftungsanlage im Gebäude 7 wurde am 18. März 2025 abgeschlossen. Herr Özdemir hat zwei "
        "Filter gewechselt und den Keilriemen nachgespannt. Der Druck lag anschließend bei 410 Pascal. Für das dritte "
        "Quartal empfehlen wir, die Brandschutzklappen prüfen zu lassen, weil ihre Zulassung im Oktober ausläuft. Die "
        "Kosten betragen voraussichtlich 1.875,50 Euro zuzüglich Anfahrt. Rückfragen beantwortet unser Büro in Fürth "
        "werktags von 8 bis 16 Uhr. Bitte geben Sie dabei die Auftragsnummer 48213 an. Außerdem müssen die Zugänge zum "
        "Dach künftig frei bleiben, da sonst keine Gewähr für die regelmäßige Reinigung übernommen werden kann.",
    ),
    "English": (
        "Dear Mr Whitfield, this letter confirms that the warranty for your dishwasher, model DW-4410, now runs until "
        "14 August 2028. It covers parts and labour, but no damage from hard water. To book a repair, quote the number "
        "77310 and have your receipt at hand. An engineer will usually call within 3 working days. A visit that finds "
        "no fault costs $65.00, which we will add to your next invoice.",
        "The committee met on 9 February 2025 to review the move of the archive. Ms Okafor reported that 1,260 boxes "
        "have been catalogued, and that roughly 15% of them show signs of damp. The quote for drying them is "
        "$8,450.75, including transport. Members agreed to postpone the purchase of new shelving until the floor "
        "has been surveyed. Visitors will be admitted on Tuesdays and Fridays only, between 10:00 and 15:30. The "
        "insurer has asked for a list of everything older than 1900, quoting policy 55902. Finally, the chair "
        "thanked the volunteers, whose work saved the equivalent of eleven weeks, and closed the meeting "
        "shortly before six.",
    ),
}
_FONTS = (b"Times-Roman", b"Helvetica", b"Courier")
_DOTS_PER_INCH = 200
_WIDTH, _HEIGHT = 595, 300


def _printed(text: str, font: bytes) -> Image.Image:
    document = pypdfium2.PdfDocument.new()
    page = document.new_page(_WIDTH, _HEIGHT)
    for number, line in enumerate(textwrap.wrap(text, 76)):
        drawn = raw.FPDFPageObj_NewTextObj(document, font, 10)
        encoded = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
        raw.FPDFText_SetText(drawn, ctypes.cast(encoded, raw.FPDF_WIDESTRING))
        raw.FPDFPageObj_Transform(drawn, 1, 0, 0, 1, 60, _HEIGHT - 60 - 14 * number)
        raw.FPDFPage_InsertObject(page, drawn)
    page.gen_content()
    image: Image.Image = page.render(_DOTS_PER_INCH / 72).to_pil().convert("L")
    return image


def _skewed(image: Image.Image, chance: np.random.Generator) -> Image.Image:
    degrees = chance.uniform(2, 6) * chance.choice([-1, 1])
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def _noisy(image: Image.Image, chance: np.random.Generator) -> Image.Image:
    """Blurred, in a shadow that deepens towards one side, with grain and with specks."""
    tones = np.asarray(image.filter(ImageFilter.GaussianBlur(0.8)), dtype=np.float64)
    tones = tones * np.linspace(0.95, 0.55, image.width) + chance.normal(0, 14, tones.shape)
    tones[chance.random(tones.shape) < 0.002] = 0
    return Image.fromarray(tones.clip(0, 255).astype(np.uint8))


_WEAR: dict[str, Callable[[Image.Image, np.random.Generator], Image.Image]] = {
    "clean": lambda image, chance: image,
    "skewed": _skewed,
    "noisy": _noisy,
    "upside down": lambda image, chance: image.rotate(180),
}


def _counts(text: str, scan: Image.Image) -> Counter[str]:
    file = io.BytesIO()
    scan.save(file, "JPEG", quality=75)
    # The first two paragraphs are the image's metadata, and the mark of OCR.
    found = " ".join(readers.read(file.getvalue(), "scan.jpg").text.split("\n\n")[2:]).split()
    plain = [word.removesuffix(UNSURE) for word in found]
    matches = SequenceMatcher(None, plain, text.split(), autojunk=False).get_matching_blocks()
    right = {position for match in matches for position in range(match.a, match.a + match.size)}
    unmarked = sum(position not in right and UNSURE not in word for position, word in enumerate(found))
    return Counter(words=len(text.split()), right=len(right), unmarked=unmarked)


def _processor_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure_scans(is_tuning: bool) -> None:
    chance = np.random.default_rng(1 if is_tuning else 2)
    print_row("Language", "Scan", "Words", "Right", "Wrong, and not marked", "Seconds a scan")
    for language, (tuning, held_out) in _TEXTS.items():
        text, fonts = (tuning, _FONTS[:1]) if is_tuning else (held_out, _FONTS)
        for name, wear in _WEAR.items():
            started = _processor_seconds()
            total: Counter[str] = Counter()
            for font in fonts:
                total += _counts(text, wear(_printed(text, font), chance))
            seconds = (_processor_seconds() - started) / len(fonts)
            share = f"{total['right'] / total['words']:.1%}"
            print_row(language, name, total["words"], share, total["unmarked"], f"{seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Read only the texts that may be tuned on.")
    measure_scans(parser.parse_args().tuning)


if __name__ == "__main__":
    main()
