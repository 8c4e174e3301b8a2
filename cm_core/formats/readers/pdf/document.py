"""Reads a PDF page by page, and says what could not be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Kind, LeftOut, Paragraph
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.layout import scans
from cm_core.formats.readers.layout.hyphens import SOFT_HYPHEN, Hyphens
from cm_core.formats.readers.ocr.reading import Reading
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.formats.readers.pdf import damage
from cm_core.formats.readers.pdf.characters import UNKNOWN
from cm_core.formats.readers.pdf.page import Outcome, Page, Result
from cm_core.formats.readers.pdf.sheet import Sheet
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput

_XFA = (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)
_XFA_GAP = "It is an XFA form, whose fields may be missing. Print it to a new PDF in Adobe Reader, and ingest that."
_DAMAGE_GAP = "Parts of the file are damaged, so text or pictures may be missing. Get another copy of it."
_DAMAGED = "This PDF file is damaged or cut short. Get another copy of it."
_NOT_ENCRYPTED = -1
_BY_OCR = (Outcome.OCR, Outcome.OCR_FAILED, Outcome.OCR_FOUND_NOTHING)
# Where Tesseract hangs, each further page would cost minutes.
_MOST_FAILURES = 3


def read(data: bytes) -> Parsed:
    with closing(_opened(data)) as document:
        pages = _Pages()
        for number in range(1, len(document) + 1):
            pages.read(document, number)
        is_encrypted = raw.FPDF_GetSecurityHandlerRevision(document) != _NOT_ENCRYPTED
        is_damaged = not is_encrypted and damage.has_broken_stream(data)
        if is_damaged and not pages.has_text:
            raise BadInput(_DAMAGED)
        pages.refuse_if_unread()
        pages.mark_attachments(
            [document.get_attachment(index).get_name() for index in range(document.count_attachments())]
        )
        gaps = list(pages.gaps())
        if is_damaged:
            gaps.append(_DAMAGE_GAP)
        if document.get_formtype() in _XFA:
            gaps.append(_XFA_GAP)
        metadata = document.get_metadata_dict()
    day = day_of(metadata.get("CreationDate"), metadata.get("ModDate"))
    title = metadata.get("Title", "")
    return Parsed(pages.parts, unit="page", title=title, day=day, left_out=pages.writer.left_out, gaps=gaps)


def _opened(data: bytes) -> pypdfium2.PdfDocument:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise BadInput(HAS_PASSWORD) from error
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise BadInput("It is encrypted with a certificate or by DRM. Save a copy without that.") from error
        raise BadInput(_DAMAGED) from error
    document.init_forms()
    return document


class _Pages:
    """The pages that have been read so far, and how that went."""

    def __init__(self) -> None:
        self.writer = Writer()
        self.parts: list[Part] = []
        self._hyphens = Hyphens()
        self._numbers: dict[Outcome, list[int]] = defaultdict(list)
        self._damaged: list[int] = []
        self._readings: list[Reading] = []
        self._failure = ""
        self.has_text = False

    def read(self, document: pypdfium2.PdfDocument, number: int) -> None:
        try:
            with closing(document[number - 1]) as opened:
                page = Page(Sheet(opened), self._hyphens)
                result = page.read(may_use_ocr=self._may_use_ocr())
        except pypdfium2.PdfiumError:
            self._damaged.append(number)
            result = Result(Outcome.TEXT, [Paragraph([LeftOut(Kind.UNREADABLE_PAGE)])])
        else:
            was_read = result.outcome not in (Outcome.SCAN_NOT_READ, Outcome.FONT_NOT_READ, Outcome.OCR_FAILED)
            self.has_text |= (was_read and page.has_text) or result.outcome is Outcome.OCR
        self._numbers[result.outcome].append(number)
        self._failure = result.reason or self._failure
        if result.reading:
            self._readings.append(result.reading)
        if text := self.writer.markdown(result.blocks).replace(SOFT_HYPHEN, "-"):
            self.parts.append(Part(text, place=str(number)))

    def mark_attachments(self, names: Sequence[str]) -> None:
        if not names:
            return
        markers = self.writer.markdown(Paragraph([LeftOut(Kind.ATTACHMENT, name)]) for name in names)
        last = self.parts.pop() if self.parts else Part("", place="1")
        self.parts.append(Part(f"{last.text}\n\n{markers}".lstrip(), last.place))

    def refuse_if_unread(self) -> None:
        if self.has_text:
            return
        if self._failure:
            raise BadInput(f"It is a scan, and OCR failed: {self._failure}.")
        if self._numbers[Outcome.SCAN_NOT_READ]:
            raise BadInput(ocr.NEEDED_FOR_A_SCAN)
        if self._numbers[Outcome.FONT_NOT_READ]:
            raise BadInput(f"Its fonts do not say which letters they show, so it needs OCR. {ocr.HOW_TO_INSTALL}")
        if self._numbers[Outcome.OCR_FOUND_NOTHING]:
            raise BadInput("It is a scan or a picture, and OCR could read no text in it.")
        if self._damaged:
            raise BadInput(_DAMAGED)
        if self.parts and not ocr.is_available():
            raise BadInput(f"It has only pictures or drawings, and any text in them needs OCR. {ocr.HOW_TO_INSTALL}")

    def gaps(self) -> Iterator[str]:
        way_out = ocr.HOW_TO_INSTALL
        if ocr.is_available():
            way_out = f"OCR stops after {scans.MOST_PAGES:,} pages or {_MOST_FAILURES} failures. Split the file."
        sentences = {
            Outcome.OCR: "These pages were read by OCR, which may have made mistakes: {}.",
            Outcome.TEXT_LAYER: "These pages are scans, and their text is from the scanner's OCR: {}.",
            Outcome.SCAN_NOT_READ: f"These pages are scans, and were not read: {{}}. {way_out}",
            Outcome.FONT_NOT_READ: f"The fonts on these pages do not say which letters they show: {{}}. {way_out}",
            Outcome.OCR_FAILED: f"These pages were not read, because {self._failure}: {{}}.",
            Outcome.OCR_FOUND_NOTHING: "These pages are scans or pictures, in which OCR could read no text: {}.",
        }
        for outcome, sentence in sentences.items():
            if self._numbers[outcome]:
                yield sentence.replace("{}", _as_ranges(self._numbers[outcome]))
        yield from scans.gaps(self._readings)
        if self._damaged:
            yield f"These pages are damaged: {_as_ranges(self._damaged)}."
        if unknown := [int(part.place) for part in self.parts if UNKNOWN in part.text]:
            yield f"{UNKNOWN} stands for a character that its font does not name. Pages: {_as_ranges(unknown)}."

    def _may_use_ocr(self) -> bool:
        has_failed = len(self._numbers[Outcome.OCR_FAILED]) >= _MOST_FAILURES
        has_read = sum(len(self._numbers[outcome]) for outcome in _BY_OCR)
        return not has_failed and has_read < scans.MOST_PAGES and ocr.is_available()


def _as_ranges(numbers: Sequence[int]) -> str:
    """Such as "1-3, 7"."""
    ranges = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(ranges)
