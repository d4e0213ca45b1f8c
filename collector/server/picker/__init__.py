"""The picker's server side: a still copy of a page, and the edits that clicks in it make to a spider.

The spider's YAML is the only state of the picking. Each edit takes the text and gives a new one, and what is
lit and listed is read from that text by the real extractor. So a saved spider reopens as it is, whatever the
picker does not know of stays in the file, and to undo is to send an earlier text.
"""
