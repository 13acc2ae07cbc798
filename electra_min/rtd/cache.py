"""What the caches share, and the cache of a model's answers for texts (docs/training.md).

The name of each entry is a hash of all that decides its contents, the code included.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from data_prep.files.console import Progress
from data_prep.files.reading import read_json
from data_prep.files.storage import fingerprint, sha256, write_json, writing_in

T = TypeVar("T")

ROOT = Path(__file__).parents[2]
DATA_FILES = ("*.txt", "*.json", "words/*")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


@cache
def code_hash(*modules: str) -> str:
    """Changes with any edit, comments aside, to these modules or to any of ours that they import.

    That includes the tables and lists of words that lie beside them.
    """
    contents = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        path = ROOT / f"{name.replace('.', '/')}.py"
        if (
            name in contents
            or not name.startswith(("data_prep", "electra_min"))
            or not path.exists()
        ):
            continue
        tree = ast.parse(path.read_bytes())
        word_lists = [file for pattern in DATA_FILES for file in path.parent.glob(pattern)]
        contents[name] = ast.dump(tree) + sha256(*sorted(word_lists))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                waiting += [str(node.module), *(f"{node.module}.{n.name}" for n in node.names)]
            elif isinstance(node, ast.Import):
                waiting += [imported.name for imported in node.names]
    return fingerprint(contents)[:12]


def cached_chunks(
    title: str,
    texts: Iterable[str],
    total: int,
    size: int,
    folder: Path,
    key: list[object],
    work: Callable[[list[str], str], list[Any]],
) -> Iterator[Any]:
    """`work`'s answer for each text. It is given `size` texts at a time, and a name for that chunk.

    Each chunk is saved when it is done, so an interruption loses only the one under way.
    """
    progress = Progress(title, total)
    done = 0
    with writing_in(folder):
        for chunk in chunks(texts, size):
            name = fingerprint([*key, chunk])[:32]
            path = folder / f"{name}.json"
            if path.exists():
                progress.done_before += len(chunk)
            else:
                write_json(path, {"answers": work(chunk, name)})
            done += len(chunk)
            progress.update(done, f"{done:,} texts")
            yield from read_json(path)["answers"]
