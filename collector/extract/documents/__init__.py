"""Workbooks, PDFs, zip archives and articles. Each library is imported when its first document is read."""
