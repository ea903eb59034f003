"""The files of a folder that a user names."""

import os
from pathlib import Path
from typing import NamedTuple


class Contents(NamedTuple):
    files: list[Path]  # the visible ones, sorted
    folders: list[Path]  # the visible ones
    hidden: list[Path]  # files, and folders that were not entered


def contents(folder: Path) -> Contents:
    """At any depth. Unlike `Path.rglob`, this follows links to folders, each once."""
    found, seen = Contents([], [], []), set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        found.folders.append(Path(parent))
        found.files.extend(Path(parent, name) for name in names if not name.startswith("."))
        found.hidden.extend(Path(parent, name) for name in folders + names if name.startswith("."))
        folders[:] = sorted(name for name in folders if not name.startswith("."))
    found.files.sort()
    return found


def visible_files(folder: Path) -> list[Path]:
    return contents(folder).files
