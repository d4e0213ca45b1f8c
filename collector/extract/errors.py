"""What can go wrong while reading a page. None of these leaves `extract`."""


class ExtractionError(Exception):
    """The message is a sentence that is the same for every page; what varies is the `sample`."""

    def __init__(self, message: str, sample: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.sample = sample


class FormatError(ExtractionError):
    """A text is not in the format that it should have."""


class TooLargeError(FormatError):
    """A packed body holds more than `limits.max_body`."""


class SelectorError(ExtractionError):
    """A selector or a template cannot be evaluated on this row."""


class ConversionError(Exception):
    """A value is not of the type asked for. The message is the cause, as a clause."""
