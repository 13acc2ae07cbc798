"""Turn a model's name into a folder, through the cache that `huggingface_hub` also uses.

In that cache, a model's files are in `snapshots/COMMIT/`, and `refs/main` holds the commit.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import first_line, read_json
from data_prep.files.storage import locked, sha256, write_text
from data_prep.sources.download import (
    TIMEOUT,
    DownloadError,
    Headers,
    download,
    is_offline,
    is_switched_on,
    request,
)

ModelName = str | os.PathLike[str]  # This is a name on the hub, or a folder.

# Each tuple holds alternatives, and the best is first.
CONFIG = ("config.json",)
WEIGHTS = (
    "model.safetensors",
    "pytorch_model.bin",
    "model.safetensors.index.json",
    "pytorch_model.bin.index.json",
)
VOCABULARY = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")
# An embedder has the first two of these files, and may have the others.
MODULES = "modules.json"
POOLING = "1_Pooling/config.json"
MODULE_SETTINGS = ("sentence_bert_config.json", "config_sentence_transformers.json")

NO_COMMIT = "main"  # This names the snapshot of files from a server that states no commit.


def _first_set(*variables: str) -> str:
    """The value of the first of these environment variables that has one."""
    for variable in variables:
        value = os.getenv(variable, "").strip()
        if value:
            return value
    return ""


def _path(default: str, *variables: str) -> Path:
    """The path that the environment names. The default lies in `huggingface_hub`'s home."""
    caches = Path(_first_set("XDG_CACHE_HOME") or "~/.cache")
    home = Path(_first_set("HF_HOME") or caches / "huggingface")
    return Path(os.path.expandvars(_first_set(*variables) or home / default)).expanduser()


def cache_root() -> Path:
    return _path("hub", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")


def repository_of(name: str) -> Path:
    """A hub model's folder in the cache."""
    return cache_root() / f"models--{name.replace('/', '--')}"


def _token() -> str:
    """It is empty if the user has none, or has said that it is not to be sent."""
    if is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        return ""
    saved = _path("token", "HF_TOKEN_PATH")  # `hf auth login` writes this file.
    token = _first_set("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")
    if not token and saved.is_file():
        return first_line(saved)
    return token


def _timeout(variable: str) -> int:
    seconds = _first_set(variable)
    if not seconds:
        return TIMEOUT
    if not seconds.isdecimal():
        raise InputError(f"{variable} must be a whole number of seconds, not {seconds}.")
    return int(seconds) or TIMEOUT


def shards(path: Path) -> list[Path]:
    """The files that an index of shards lists. Any other file stands for itself."""
    if not path.name.endswith(".index.json"):
        return [path]
    names = read_json(path).get("weight_map")
    if not names or not isinstance(names, dict):
        raise InputError(f"{path} has no weight_map, so it names no shards.")
    return sorted({path.parent / Path(str(name)).name for name in names.values()})


def weights_hash(name: ModelName) -> str:
    return sha256(*shards(resolve(name)))


def resolve(name: ModelName, files: Sequence[str] = WEIGHTS) -> Path:
    """The path of one of `files`, from a folder or the hub. The model's config lies beside it."""
    folder = Path(name).expanduser()
    name = os.fspath(name)
    if folder.is_dir():
        for file in files:
            if (folder / file).is_file():
                return folder / file
        hint = " Its run has saved nothing yet." if (folder / "run.json").exists() else ""
        raise InputError(f"{folder} has no {' or '.join(files)}.{hint}")
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        raise InputError(
            f"{name} is neither a model's folder nor a hub name such as ORGANISATION/MODEL."
            + _nearest(folder)
        )

    repository = repository_of(name)
    try:
        return _cached(repository, files) or _fetch(name, repository, files)
    except DownloadError as error:
        if "/" in name and folder.parent.is_dir():
            raise DownloadError(
                f"The folder {name} is missing.{_nearest(folder)}", error.status
            ) from error
        raise DownloadError(
            f"{name} is not a folder or in the cache, {cache_root()}, and could not be fetched "
            f"from the hub: {error}. "
            "Check the name (a private model needs a valid HF_TOKEN), or put config.json, "
            f"{WEIGHTS[0]} and the tokenizer's files in a folder, and give its path.",
            error.status,
        ) from error


def find_modules(name: ModelName) -> Path | None:
    """Most models have no such file. Like `huggingface_hub`, we note that, and ask only once."""
    path = resolve(name, CONFIG).with_name(MODULES)
    if Path(name).expanduser().is_dir():
        return path if path.is_file() else None
    absence = repository_of(os.fspath(name)) / ".no_exist" / path.parent.name / MODULES
    with suppress(OSError):  # A read-only cache is taken as it is.
        try:
            return None if absence.exists() else resolve(name, [MODULES])
        except DownloadError as error:
            if error.status == 404:
                write_text(absence, "")
    return None


def _nearest(folder: Path) -> str:
    others = [path.name for path in folder.parent.glob("*") if path.is_dir()]
    nearest = get_close_matches(folder.name, others, n=1, cutoff=0)
    return f" The nearest folder is {folder.parent / nearest[0]}." if nearest else ""


def _cached(repository: Path, files: Sequence[str]) -> Path | None:
    commits = [NO_COMMIT]
    ref = repository / "refs/main"
    if ref.is_file():
        commits.insert(0, first_line(ref))
    for commit in commits:
        snapshot = repository / "snapshots" / commit
        is_usable = files == VOCABULARY or (snapshot / "config.json").is_file()
        for file in files:
            path = snapshot / file
            if is_usable and path.is_file() and all(map(Path.is_file, shards(path))):
                return path
    return None


def _address(name: str, revision: str = "main") -> str:
    endpoint = _first_set("HF_ENDPOINT") or "https://huggingface.co"
    if not endpoint.startswith(("http://", "https://")):
        raise InputError(f"HF_ENDPOINT must begin with https:// or http://, and is {endpoint}.")
    return f"{endpoint.rstrip('/')}/{name}/resolve/{revision}"


def _ask_for(name: str) -> tuple[Headers, str]:
    """What the hub states about a model, and the token with which it answered.

    It refuses an expired token even for a public model, so we then try once without it.
    """
    url = f"{_address(name)}/config.json"
    timeout = _timeout("HF_HUB_ETAG_TIMEOUT")
    token = _token()
    try:
        return request("HEAD", url, token, timeout), token
    except DownloadError as error:
        if not token or error.status not in (401, 403):
            raise
    say("The hub refused your token, which may have expired, so we try without it")
    return request("HEAD", url, "", timeout), ""


def accepted_token(name: str) -> str:
    """The token that another library should send for this model. It is empty for none."""
    if _token() and not Path(name).is_dir():
        with suppress(DownloadError):  # That library may still find the model in the cache.
            _, token = _ask_for(name)
            return token
    return _token()


def _fetch(name: str, repository: Path, files: Sequence[str]) -> Path:
    url = _address(name)
    timeout = _timeout("HF_HUB_DOWNLOAD_TIMEOUT")
    if not is_offline() and MODULES not in files:
        say(f"Fetching {name}: {' or '.join(files)}")

    # `huggingface_hub` asks for the commit by HEAD, and some mirrors state it only there.
    headers, token = _ask_for(name)
    commit = headers.get("x-repo-commit", "")
    if not re.fullmatch(r"[0-9a-f]{40}", commit):
        commit = NO_COMMIT
    weights = _cached(repository, WEIGHTS)
    cached_commit = weights.parent.name if weights else commit
    if cached_commit != commit and NO_COMMIT not in (commit, cached_commit):
        commit = cached_commit  # The hub has moved on, and a cached model stays as it is.
        url = _address(name, commit)
    snapshot = repository / "snapshots" / commit

    def fetch_file(file: str) -> bool:
        """Download a file unless it is cached. The result is False if the model has none."""
        try:
            with locked(cache_root() / ".locks" / repository.name / ".electra-min"):
                if not (snapshot / file).is_file():
                    download(f"{url}/{file}", snapshot / file, _checksum, token, timeout)
            return True
        except DownloadError as error:
            if error.status != 404:
                raise
            return False

    # A file's companions are fetched before it, so that a cached file is never without them.
    fetch_file("config.json")
    if files == VOCABULARY:
        fetch_file("tokenizer_config.json")
    for file in files:
        if file == MODULES:
            for companion in (POOLING, *MODULE_SETTINGS):
                fetch_file(companion)
        if file == "vocab.txt":  # Only tokenizer.json holds its added tokens itself.
            fetch_file("added_tokens.json")
        if file == "vocab.json":
            fetch_file("merges.txt")
        if fetch_file(file) and all(fetch_file(path.name) for path in shards(snapshot / file)):
            if commit != NO_COMMIT:  # Other libraries expect a ref to hold a commit.
                write_text(repository / "refs/main", commit)
            return snapshot / file
    raise DownloadError(f"it has no {' or '.join(files)}", 404)


def _checksum(headers: Headers) -> str | None:
    """A large file's ETag is its sha256. A small file's is git's shorter hash, and is not used."""
    tag = headers.get("x-linked-etag") or headers.get("etag", "")
    tag = tag.removeprefix("W/").strip('"')
    return tag if re.fullmatch(r"[0-9a-f]{64}", tag) else None
