"""The text of a PDF, with a form feed between its pages."""

from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from collector.extract.documents.sniffing import PDF_MAGIC, binary_kind, opening, wrong_binary
from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn
from collector.extract.formats.parsers import Parsed
from collector.spider.definition import PageType

# PDFium puts U+0002 or U+FFFE for a hyphen that ends a line.
CLEANING = str.maketrans({"\x02": "-\n", "\ufffe": "-\n", "\r": "\n", "\f": "\n", "\0": None})
PAGE_BREAK = "\n\f\n"  # on a line of its own, or `.*` would run on from one page into the next
NO_TEXT = "A PDF has no text, so it is probably a scan. Put it through an OCR program first."
SCANNED_PAGE = "A page of a PDF has pictures and no text, so it may be a scan. It was read as empty."


def read_pdf(content: bytes | Path, page_type: PageType, max_body: int, warn: Warn) -> Parsed:
    if PDF_MAGIC not in opening(content):
        kind = binary_kind(content)
        raise wrong_binary(kind, "a PDF") if kind else FormatError("It is not a PDF.")
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            pages = [_read_page(page) for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise FormatError("The PDF is encrypted, and needs a password.", "") from None
        raise FormatError("The PDF is damaged or cut short.", "") from None
    if not any(text for text, _ in pages):
        warn(NO_TEXT, "")
        return Parsed("")
    for number, (_, is_scan) in enumerate(pages, 1):
        if is_scan:
            warn(SCANNED_PAGE, f"page {number}")
    return Parsed(PAGE_BREAK.join(text for text, _ in pages))


def _read_page(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    """Its text, and whether it has only pictures."""
    with closing(page):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").translate(CLEANING).strip()
        return text, not text and next(page.get_objects([FPDF_PAGEOBJ_IMAGE]), None) is not None
