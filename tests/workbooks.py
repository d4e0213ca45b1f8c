"""Workbooks and archives for tests, made from plain lists."""

import io
import zipfile
from xml.sax.saxutils import escape

from xlsxwriter import Workbook

ODS = "application/vnd.oasis.opendocument.spreadsheet"


def xlsx(rows=(), *, merges=(), edit=None, **sheets):
    """`merges` are ranges such as "A1:C1". `edit` is given the workbook and its last sheet."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "d/m/yy h:mm"}) as workbook:
        for name, cells in (sheets or {"Sheet1": rows}).items():
            sheet = workbook.add_worksheet(name)
            for area in merges:
                sheet.merge_range(area, "")
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
        if edit:
            edit(workbook, sheet)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def ods_cell(value, repeats=1):
    opening = f'<table:table-cell table:number-columns-repeated="{repeats}"'
    if value is None:
        return f"{opening}/>"
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return f"{opening} office:value-type={kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def ods_row(cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def ods(*rows, manifest="<manifest:manifest/>"):
    prefixes = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet1">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": ODS, "content.xml": content, "META-INF/manifest.xml": manifest})
