"""A replacement for a selector, and how it takes over the old one's type and cleaning."""

from dataclasses import dataclass, replace
from typing import Any

from collector.infer.proposal import Steps
from collector.spider.build.selectors import MARKUP_FINDERS
from collector.spider.definition import Selector, Selectors
from collector.spider.yaml.in_place import KeyPath

FINDING = ("from", *MARKUP_FINDERS, "until", "metadata", "attr", "jmespath")
CUTTING = ("regex", "replace", "pattern")
FIT_THE_SPELLING = (*CUTTING, "locale")  # steps that depend on how the page writes a value


@dataclass(frozen=True)
class Replacement:
    alternatives: list[Steps]
    keeps_cutting: bool = True  # false where the value is now written otherwise, so the old regex must go
    is_struck: bool = False  # it reads what the page shows as an old price

    def onto(self, typed: Any) -> list[Steps]:
        """Its alternatives with the other steps of a selector as that is typed."""
        items = typed if isinstance(typed, list) else [typed]
        dropped = (*FINDING, *(() if self.keeps_cutting else CUTTING))
        mappings = [item if isinstance(item, dict) else {} for item in items]
        kept = {key: value for key, value in mappings[0].items() if key not in dropped}
        for item in reversed(mappings):
            kept |= only(item, ("default", "required"))  # they hold for the whole list, wherever they stand
        return [steps | {key: kept[key] for key in kept if key not in steps} for steps in self.alternatives]

    def selectors(self, old: Selectors) -> Selectors:
        """What `onto` gives, once it is loaded."""
        blank = Selector()
        dropped = (*FINDING, *(() if self.keeps_cutting else CUTTING))
        base = replace(
            old[0] if old else blank,
            default=next((one.default for one in old if one.default is not None), None),
            required=any(one.required for one in old),
            **{_attribute(key): getattr(blank, _attribute(key)) for key in dropped},
        )
        return tuple(replace(base, **_attributes(steps)) for steps in self.alternatives)


@dataclass(frozen=True)
class Fix:
    path: KeyPath  # within its page type, such as ("fields", "price")
    replacement: Replacement
    given_back: int
    known: int  # on the pages that were sampled
    unit: str = "record"
    others: int = 0  # for `each`: the rows that are no known record


@dataclass(frozen=True)
class Unmended:
    path: KeyPath
    reason: str  # a sentence


def only(steps: Steps, keys: tuple[str, ...]) -> Steps:
    return {key: value for key, value in steps.items() if key in keys}


def _attribute(key: str) -> str:
    return "from_page" if key == "from" else key


def _attributes(steps: Steps) -> dict[str, Any]:
    special = {
        "replace": tuple(steps.get("replace", {}).items()),
        "from": True,
        "css": steps.get("css") or None,
    }
    return {_attribute(key): special.get(key, value) for key, value in steps.items()}
