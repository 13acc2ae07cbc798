"""Read the lists of words in the folder `words/`.

A list starts with its name and " = ", and may go on over more lines. An entry "+name" stands for
all the words of an earlier list in the same file, and "_" stands for a space inside an entry. A
line that starts with "#" is a comment.

    have = has have had
    auxiliaries = +have is are
        was were
"""

from collections.abc import Iterable
from pathlib import Path

FOLDER = Path(__file__).with_name("words")


def read_lists(file_name: str, folder: Path = FOLDER) -> dict[str, list[str]]:
    """The file's lists by name. The lists and their words keep the order of the file."""
    lists: dict[str, list[str]] = {}
    text = (folder / file_name).read_text(encoding="utf-8")
    for line in text.splitlines():
        if line.startswith("#"):
            continue
        if " = " in line:
            name, line = line.split(" = ")
            lists[name] = []
        for entry in line.split():
            if entry.startswith("+"):
                lists[name] += lists[entry[1:]]
            else:
                lists[name].append(entry.replace("_", " "))
    return lists


def as_mapping(entries: Iterable[str]) -> dict[str, str]:
    """A list whose entries look like "went/go", as a dictionary."""
    return dict(entry.split("/") for entry in entries)
