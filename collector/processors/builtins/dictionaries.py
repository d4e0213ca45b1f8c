"""From language codes to the hunspell dictionaries that are installed."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from collector.errors import UsageError

LANGUAGES = {
    "cs": ("cs_CZ",),
    "de": ("de_DE",),
    "en": ("en_GB", "en_US"),
    "es": ("es_ES",),
    "et": ("et_EE",),
    "fr": ("fr_FR",),
    "nl": ("nl_NL",),
}
DEBIAN_PACKAGES = {
    "cs_cz": "hunspell-cs",
    "es_es": "hunspell-es",
    "et_ee": "myspell-et",
    "fr_fr": "hunspell-fr",
    "nl_nl": "hunspell-nl",
}


def hunspell_environment() -> dict[str, str]:
    """Its messages are read here, so they must not be translated."""
    return {**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": "C"}


def find_dictionaries(config: Mapping[str, Any], folder: Path) -> list[Path]:
    """The dictionaries that a config asks for, as paths without a suffix."""
    codes = config.get("dictionaries") or ["en"]
    codes = codes if isinstance(codes, list) else [codes]
    if not all(isinstance(code, str) for code in codes):
        raise UsageError("The spellchecker's dictionaries must be a list of names, such as [en-gb, de].")
    available = installed(folder)
    names = [name for code in codes for name in LANGUAGES.get(code.lower(), (code,))]
    return list(dict.fromkeys(_find(_folded(name), available) for name in names))


@cache
def installed(folder: Path) -> dict[str, Path]:
    """Those beside the spider, then those on hunspell's own search path, which includes DICPATH."""
    if not shutil.which("hunspell"):
        raise UsageError(
            "The spellchecker needs the hunspell program, which is not on the PATH. Install it: "
            "apt install hunspell hunspell-en-gb hunspell-en-us (Debian, Ubuntu), or brew install hunspell."
        )
    env = hunspell_environment()
    listing = subprocess.run(["hunspell", "-D"], input=b"", capture_output=True, cwd=folder, env=env).stderr
    listed = [folder / line for line in os.fsdecode(listing).splitlines() if line.startswith(("/", "."))]
    found: dict[str, Path] = {}
    for path in [*(file.with_suffix("") for file in sorted(folder.glob("*.dic"))), *listed]:
        if os.path.isfile(f"{path}.dic") and os.path.isfile(f"{path}.aff"):
            found.setdefault(_folded(path.name), path)
    return found


def _folded(name: str) -> str:
    return name.lower().replace("-", "_")


def _find(name: str, available: Mapping[str, Path]) -> Path:
    language, _, region = name.partition("_")
    candidates = [name, f"{name}_{name}"]
    regional = [other for other in available if other.startswith(f"{name}_")]
    if len(regional) == 1:
        candidates += regional
    if region == language:
        candidates.append(language)
    for candidate in candidates:
        if candidate in available:
            return available[candidate]
    package = DEBIAN_PACKAGES.get(name, f"hunspell-{name.replace('_', '-')}")
    raise UsageError(
        f"The spellchecker has no dictionary {name.replace('_', '-')!r}. Install it "
        f"(Debian, Ubuntu: apt install {package}), or put its .aff and .dic files beside the spider. "
        f"Installed: {', '.join(sorted(available)).replace('_', '-') or 'none'}."
    )
