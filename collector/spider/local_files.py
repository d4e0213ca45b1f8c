"""The files that a seed's `files` names."""

import glob
import os
import re
from pathlib import Path


def matching_files(folder: Path, pattern: str) -> list[Path]:
    """Absolute paths, in name order. `~$name` is the lock that Office keeps beside an open file."""
    is_name = os.path.isfile(folder / pattern)  # which may have brackets in it
    names = [pattern] if is_name else glob.glob(_any_suffix_case(pattern), root_dir=folder, recursive=True)
    paths = {Path(os.path.normpath(folder / name)) for name in names}
    files = (path for path in paths if os.path.isfile(path) and not path.name.startswith("~$"))
    return sorted(files, key=Path.as_posix)


def _any_suffix_case(pattern: str) -> str:
    """`*.pdf` also means the `SCAN.PDF` that Windows programs and scanners write."""
    return re.sub(
        r"(?<=\.)[A-Za-z\d]+$",
        lambda suffix: "".join(f"[{c.lower()}{c.upper()}]" for c in suffix[0]),
        pattern,
    )
