"""The demo site's PDFs, workbook, archive and news. Each file has the same bytes every time it is made."""

import io
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from collector.demo.catalogue import Shop

MINUTES = {
    "March": ("Item 1: the new glasshouse was approved.", "Item 2: the café will open on Sundays."),
    "April": ("Item 1: peat will no longer be sold.",),
}
SALES = {2024: ((1, 310), (2, 295)), 2025: ((1, 342), (2, 328))}  # plants sold, by month


class Story(NamedTuple):
    title: str
    author: str
    date: str
    paragraphs: tuple[str, ...]


STORIES = {
    "glasshouse": Story(
        "A glasshouse for the spring",
        "Garden Desk",
        "2026-03-04",
        (
            "Work began on Monday on a second glasshouse, which will double the room for tender plants.",
            "The frame comes from a nursery that closed last year, and every pane was cleaned by hand.",
            "It should be finished by May, when the first tomatoes are due to move in from the shed.",
        ),
    ),
    "peat": Story(
        "The last bag of peat",
        "Soil Desk",
        "2026-04-18",
        (
            "The nursery sold its last bag of peat on Saturday, two years sooner than it had planned to.",
            "Seedlings now grow in a mix of bark and wool, which holds water for almost as long as peat.",
            "Customers who bring back an empty bag can have it filled again for half of the usual price.",
        ),
    ),
}


def make_pdf(pages: Sequence[str]) -> bytes:
    """A PDF with one line of plain text on each page."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]"
        "/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for line in pages:
        drawing = f"BT /F 12 Tf 72 770 Td <{line.encode('cp1252').hex()}> Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + trailer).encode()


def stock_workbook(shop: Shop) -> bytes:
    """Laid out as an office would: a cover sheet, a title, and a header of two rows."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "d mmm yyyy"}) as workbook:
        workbook.set_properties({"created": datetime(2026, 3, 1)})
        workbook.add_worksheet("About").write(0, 0, "The stock count of the Demo Nursery.")
        sheet = workbook.add_worksheet("Stock")
        sheet.merge_range("A1:E1", "Stock count, spring 2026")
        for cells, title in (
            ("A3:A4", "Bin"),
            ("B3:B4", "Plant"),
            ("C3:D3", "In stock"),
            ("E3:E4", "Counted"),
        ):
            sheet.merge_range(cells, title)
        sheet.write_row("C4", ("Units", "Price"))
        for row, plant in enumerate(shop.plants, 4):
            sheet.write_row(
                row, 0, (f"{row:03}", plant.name, plant.stock, float(plant.price), date(2026, 3, 1))
            )
    return file.getvalue()


def sales_archive() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("README.txt"), "Plants sold, by month.\n")
        for year, months in SALES.items():
            lines = "".join(f"{month},{sold}\n" for month, sold in months)
            archive.writestr(zipfile.ZipInfo(f"sales/{year}.csv"), f"month,sold\n{lines}")
    return file.getvalue()
