"""Download one file, with a progress bar, retries and a checksum."""

import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from data_prep.console import InputError, Progress, say
from data_prep.sources.files import NO_ROOM, atomic_path, sha256

Headers = dict[str, str]  # The names are in lower case.

RETRY_WAITS = (0.5, 1.0, 2.0)  # seconds
TIMEOUT = 20  # seconds of silence


class DownloadError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def download(
    url: str, target: Path, checksum: Callable[[Headers], str | None], token: str | None = None
) -> None:
    """Save `url` as `target`. `checksum` takes the response's headers, and gives any sha256."""

    def save(response: Any, headers: Headers) -> None:
        size = response.length or 0  # A server need not state it.
        progress = Progress(Path(url).name, size)
        received = 0
        with temporary.open("wb") as file:
            for chunk in iter(lambda: response.read(1 << 18), b""):
                received += file.write(chunk)
                progress.update(received, f"{received / 1000:,.0f} kB")
        if received < size:
            raise DownloadError(f"{url} was cut off after {received} of {size} bytes")
        expected = checksum(headers)
        if expected and sha256(temporary) != expected:
            raise DownloadError(f"{url} does not have the expected sha256 checksum, {expected}")

    with atomic_path(target) as temporary:
        temporary.touch()  # A folder that cannot be written to must not pass for a network fault.
        request("GET", url, token, save)


def request(
    method: str, url: str, token: str | None, on_response: Callable[..., None] | None = None
) -> Headers:
    """Send a request, with retries. `on_response` is called with the response and its headers."""
    message = Request(url, headers={"User-Agent": "electra-min"}, method=method)
    if token:
        message.add_header("Authorization", f"Bearer {token}")
    waits = list(RETRY_WAITS)
    while True:
        redirects = _Redirects()
        try:
            with build_opener(redirects).open(message, timeout=TIMEOUT) as response:
                redirects.remember(response.headers)
                if on_response:
                    on_response(response, redirects.headers)
                return redirects.headers
        except HTTPError as error:
            error.close()
            failure = DownloadError(f"{url} answered {error.code} {error.reason}", error.code)
            # A refusal will not change, unless it means "timed out" or "too many requests".
            if error.code < 500 and error.code not in (408, 429):
                raise failure from error
        except (OSError, HTTPException) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            failure = DownloadError(f"{url} failed ({getattr(error, 'reason', error)})")
        except DownloadError as error:
            failure = error
        if not waits:
            raise failure
        say(f"{failure}; trying again")
        time.sleep(waits.pop(0))


class _Redirects(HTTPRedirectHandler):
    """Keeps the headers of every redirect, because that is where the hub states a checksum."""

    def __init__(self) -> None:
        self.headers: Headers = {}

    def remember(self, headers: Any) -> None:
        for name, value in headers.items():
            self.headers.setdefault(name.lower(), value)

    def redirect_request(
        self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str
    ) -> Request:
        self.remember(headers)
        message = Request(newurl, headers=req.headers, method=req.method)
        # The token may go only to the scheme and the host that it was meant for.
        if urlsplit(newurl)[:2] != urlsplit(req.full_url)[:2]:
            message.remove_header("Authorization")
        return message
