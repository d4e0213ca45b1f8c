"""Downloads, and the temporary files of a crawl."""
