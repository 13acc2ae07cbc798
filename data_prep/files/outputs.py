"""A result may replace an earlier one that nobody has touched, and nothing that a user wrote.

To tell them apart, a hidden file beside each result has the hash that it was written with.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.storage import check_writable, sha256, write_text


def check_replaceable(path: Path, *inputs: Path | None) -> None:
    """Refuse a path at which something would be lost. `inputs` are the files that will be read."""
    check_writable(path.parent)
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"This would overwrite {path}, which is its input. Name another file.")
    receipt = _receipt(path)
    is_untouched = receipt.is_file() and receipt.read_bytes() == sha256(path).encode()
    if path.stat().st_size and not is_untouched:
        raise InputError(
            f"This would overwrite {path}, which is not as electra-min wrote it. Move it away, or "
            "write somewhere else."
        )


@contextmanager
def replacing(path: Path) -> Iterator[None]:
    """Write `path` in this block. It is checked again, since it may have been edited meanwhile."""
    check_replaceable(path)
    yield
    write_text(_receipt(path), sha256(path))


def write_result(path: Path, text: str) -> None:
    with replacing(path):
        write_text(path, text)


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")
