"""Files that a spider comes upon, through the real command."""

import io

import xlsxwriter
from local_site import Reply

DATA = {"/a.csv": Reply(b"a,b\n1,2\n"), "/b": Reply(b'{"a": 1}', headers={"Content-Type": "text/plain"})}


def test_a_crawl_of_a_site_is_not_failed_by_its_data_files(project, site):
    site.pages |= DATA | {"/": "<h1>Home</h1><a href=/a.csv>.</a><a href=/b>.</a>"}
    project.spider("seeds: SITE/\nfollow: {links: a}\nfields: {t: h1}")
    assert "A link led to a CSV or JSON file" in project.run().stderr
    assert project.records() == [{"t": "Home"}, {"t": None}, {"t": None}]


def test_a_data_file_that_was_asked_for_fails_as_html(project, site):
    site.pages |= DATA | {"/": "<h1>Home</h1><a href=/b>.</a>"}
    project.spider("""
        seeds: [SITE/, SITE/a.csv]
        follow: {links: a, page: data}
        fields: {t: h1}
        pages: {data: {fields: {t: h1}}}
    """)
    project.run(exits=1)
    assert project.failures == {"/a.csv": "parse", "/b": "parse"}


def test_the_rows_that_are_left_out_of_a_sheet_are_counted(project, site):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Name", "Ash", "Elm", "Total", None, "Source: the council"])
        sheet.write_column(0, 1, ["Trees", 1, 2, 3])
    site.pages["/"] = Reply(data.getvalue())
    project.spider("seeds: SITE/\nformat: xlsx")
    project.run()
    assert len(project.records()) == 2
    assert project.report["stats"]["skipped"] == {"total_row": 1, "note_row": 1}


def test_a_glob_takes_its_suffix_in_any_letter_case(project):
    for name in ("A.HTML", "b.html", "c.htm"):
        (project.folder / name).write_text(f"<h1>{name}</h1>")
    project.spider("seeds: {files: '*.html'}\nfields: {t: h1}")
    project.run()
    assert project.records() == [{"t": "A.HTML"}, {"t": "b.html"}]
