"""What the user says about rows other than the examples' own."""

from collections.abc import Sequence
from dataclasses import dataclass

from collector.infer.element_paths import ElementPath
from collector.infer.examples import Example


@dataclass(frozen=True)
class Corrections:
    """A row is named by a value that it holds, or by the path of any element in it."""

    examples: Sequence[Example] = ()  # further values of the fields, each of which some record must have
    include: Sequence[str | ElementPath] = ()
    exclude: Sequence[str | ElementPath] = ()

    def __bool__(self) -> bool:
        return bool(self.examples or self.include or self.exclude)

    @property
    def names_elements(self) -> bool:
        """Whether only a list in the page's markup can meet these, and none in its data."""
        return bool(self.include) or any(isinstance(one, ElementPath) for one in self.exclude)

    @property
    def unwanted_values(self) -> list[Example]:
        return [Example("unwanted", one) for one in self.exclude if isinstance(one, str)]
