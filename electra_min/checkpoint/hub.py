"""Turn a model's name into a folder, through the cache that `huggingface_hub` also uses."""

import os
import re
import tempfile
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.download import DownloadError, download
from data_prep.sources.files import write_text
from data_prep.sources.reading import first_line

# Each tuple holds alternatives, best first.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
VOCABULARY = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")


def cache_root() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()


def _first(folder: Path, files: tuple[str, ...]) -> Path | None:
    return next((folder / file for file in files if (folder / file).is_file()), None)


def resolve(name: str | os.PathLike[str], files: tuple[str, ...]) -> Path:
    """The path of one of `files`, in a folder or on the hub. The model's configuration lies beside it."""
    folder, name = Path(name).expanduser(), os.fspath(name)
    if folder.is_dir():
        if found := _first(folder, files):
            return found
        unfinished = " Its run has saved nothing yet." if (folder / "run.json").exists() else ""
        raise InputError(f"{folder} has no {' or '.join(files)}.{unfinished}")
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        raise InputError(
            f"{name} is neither a model's folder nor a hub name such as ORGANISATION/MODEL."
        )

    repository = cache_root() / f"models--{name.replace('/', '--')}"
    if (repository / "refs" / "main").is_file():
        snapshot = repository / "snapshots" / first_line(repository / "refs" / "main")
        if (found := _first(snapshot, files)) and (
            files == VOCABULARY or (snapshot / "config.json").is_file()
        ):
            return found
    try:
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            raise DownloadError(
                f"it is not in the cache, {cache_root()}, and HF_HUB_OFFLINE is set"
            )
        return _fetch(name, repository, files)
    except DownloadError as error:
        raise DownloadError(
            f"{name} is not a folder, and could not be fetched from the hub: {error}. Check the name (a private model "
            f"needs HF_TOKEN), or put config.json, {WEIGHTS[0]} or {WEIGHTS[1]}, and the tokenizer's "
            f"files in a folder, and give its path.",
            error.status,
        ) from error


def _checksum(headers: dict[str, str]) -> str | None:
    """The tag of a large file is its sha256. A small file's is a shorter one, git's."""
    tag = (headers.get("x-linked-etag") or headers.get("etag", "")).removeprefix("W/").strip('"')
    return tag if re.fullmatch(r"[0-9a-f]{64}", tag) else None


def _fetch(name: str, repository: Path, files: tuple[str, ...]) -> Path:
    url = f"{(os.environ.get('HF_ENDPOINT') or 'https://huggingface.co').rstrip('/')}/{name}/resolve/main"
    token = os.environ.get("HF_TOKEN", "").strip()
    say(f"Fetching {name}")
    repository.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=repository.parent, prefix=".") as scratch:
        # Only the answer says which commit is main, and so where the files belong.
        config = Path(scratch, "config.json")
        commit = download(f"{url}/config.json", config, _checksum, token).get("x-repo-commit", "")
        snapshot = repository / "snapshots" / (commit if re.fullmatch(r"\w+", commit) else "main")
        snapshot.mkdir(parents=True, exist_ok=True)
        config.replace(snapshot / "config.json")

    def get(file: str) -> bool:
        try:
            if not (snapshot / file).is_file():
                download(f"{url}/{file}", snapshot / file, _checksum, token)
        except DownloadError as error:
            if error.status != 404:
                raise
        return (snapshot / file).is_file()

    if files == VOCABULARY:
        get(
            "tokenizer_config.json"
        )  # optional, and first: a cached vocabulary then means that it was asked for
    for file in files:
        if file == "vocab.json":
            get("merges.txt")  # its other half, and first for the same reason
        if get(file):
            write_text(repository / "refs" / "main", snapshot.name)
            return snapshot / file
    raise DownloadError(f"it has no {' or '.join(files)}", 404)
