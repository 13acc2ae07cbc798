"""Download one file, with a progress bar, retries and a checksum."""

import http.client
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from data_prep.console import InputError, Progress, say
from data_prep.sources.files import NO_ROOM, atomic_path, sha256

Checksum = Callable[
    [dict[str, str]], str | None
]  # the sha256 to expect, given the response's headers

RETRY_WAITS = (0.5, 1.0, 2.0)  # seconds
TIMEOUT = 20  # seconds of silence


class DownloadError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Redirects(urllib.request.HTTPRedirectHandler):
    """Keeps the headers of every hop, as the hub states the checksum in its redirect. Keeps the token at home."""

    def __init__(self) -> None:
        self.headers: dict[str, str] = {}

    def note(self, headers: Any) -> None:
        self.headers = {name.lower(): value for name, value in headers.items()} | self.headers

    def redirect_request(
        self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str
    ) -> Any:
        self.note(headers)
        request = super().redirect_request(req, fp, code, msg, headers, newurl)
        same_host = urllib.parse.urlsplit(newurl)[:2] == urllib.parse.urlsplit(req.full_url)[:2]
        if request and not same_host:
            request.remove_header("Authorization")
        return request


def download(
    url: str, target: Path, checksum: Checksum, token: str | None = None
) -> dict[str, str]:
    """Save `url` as `target` and return the response's headers."""
    waits = list(RETRY_WAITS)
    while True:
        try:
            with atomic_path(target) as temporary:
                return _attempt(url, temporary, checksum, token)
        except DownloadError as error:
            passing = error.status is None or error.status in (408, 429) or error.status >= 500
            if not (passing and waits):
                raise
            say(f"{error}; trying again")
            time.sleep(waits.pop(0))


def _attempt(url: str, path: Path, checksum: Checksum, token: str | None) -> dict[str, str]:
    redirects = _Redirects()
    headers = {"User-Agent": "electra-min"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    request = urllib.request.Request(url, headers=headers)
    with path.open("wb") as file:
        try:
            with urllib.request.build_opener(redirects).open(request, timeout=TIMEOUT) as response:
                redirects.note(response.headers)
                size = int(response.headers.get("Content-Length") or 0)
                progress = Progress(url.rpartition("/")[2], size)
                while chunk := response.read(1 << 18):
                    file.write(chunk)
                    progress.update(file.tell(), f"{file.tell() / 1000:,.0f} kB")
        except urllib.error.HTTPError as error:
            error.close()
            raise DownloadError(
                f"{url} answered {error.code} {error.reason}", error.code
            ) from error
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            raise DownloadError(f"{url} failed ({getattr(error, 'reason', error)})") from error
        if file.tell() < size:
            raise DownloadError(f"{url} was cut off after {file.tell()} of {size} bytes")
    expected = checksum(redirects.headers)
    if expected and sha256(path) != expected:
        raise DownloadError(f"{url} does not have the expected sha256 checksum, {expected}")
    return redirects.headers
