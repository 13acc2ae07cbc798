"""Download one file, with a progress bar, retries and a checksum."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from ssl import SSLCertVerificationError
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from data_prep.files.console import InputError, Progress, say
from data_prep.files.storage import NO_ROOM, atomic_path, sha256

Headers = dict[str, str]  # The names are in lower case.

# All of these are in seconds.
RETRY_WAITS = (0.5, 1.0, 2.0)
# GitHub counts a client's requests by the hour, so these add up to more than an hour.
BUSY_WAITS = (5, 15, 30, 60, 120, 240, 480, 600, 600, 600, 600, 600)
LONGEST_WAIT = 7200
TIMEOUT = 20

OFFLINE_VARIABLES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")


class DownloadError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_switched_on(variable: str) -> bool:
    """Read an environment variable as `huggingface_hub` does."""
    return os.getenv(variable, "").lower() in ("1", "true", "yes", "on")


def is_offline() -> bool:
    return any(map(is_switched_on, OFFLINE_VARIABLES))


def download(
    url: str,
    target: Path,
    checksum: Callable[[Headers], str | None],
    token: str | None = None,
    timeout: float = TIMEOUT,
) -> None:
    """Save `url` as `target`. `checksum` takes the response's headers, and gives any sha256.

    A download that is cut goes on where it stopped, in this run or in a later one. So the caller
    must hold a lock that keeps other processes from downloading the same file.
    """
    unfinished = target.with_name(f".{target.name}.part")

    def received_size() -> int:
        return unfinished.stat().st_size

    def save(response: Any, headers: Headers) -> None:
        is_rest = response.status == 206  # A server is free to send the whole file again.
        received = received_size() if is_rest else 0
        size = received + response.length if response.length else 0  # It need not be stated.
        progress = Progress(Path(url).name, size, received)
        with unfinished.open("ab" if is_rest else "wb") as file:
            for chunk in iter(lambda: response.read1(1 << 18), b""):
                received += file.write(chunk)
                progress.update(received, f"{received / 1000:,.0f} kB")
        if received < size:
            raise DownloadError(f"{url} was cut off after {received} of {size} bytes")
        expected = checksum(headers)
        if expected and sha256(unfinished) != expected:
            unfinished.write_bytes(b"")
            raise DownloadError(f"{url} does not have the expected sha256 checksum, {expected}")

    with atomic_path(target) as temporary:
        unfinished.touch()  # A folder that cannot be written to must not pass for a network fault.
        try:
            request("GET", url, token, timeout, save, received_size)
        except DownloadError:
            if not received_size():
                unfinished.unlink()
            raise
        unfinished.replace(temporary)


def request(
    method: str,
    url: str,
    token: str | None,
    timeout: float,
    on_response: Callable[..., None] | None = None,
    received: Callable[[], int] = lambda: 0,
) -> Headers:
    """Send a request, with retries. It asks only for what follows the bytes `received`."""
    for variable in OFFLINE_VARIABLES:
        if is_switched_on(variable):
            raise DownloadError(f"nothing is downloaded while {variable} is set")
    waits = list(RETRY_WAITS)
    busy_waits = list(BUSY_WAITS)
    start = furthest = received()
    while True:
        message = Request(url, headers={"User-Agent": "electra-min"}, method=method)
        if token:
            message.add_header("Authorization", f"Bearer {token}")
        if start:
            message.add_header("Range", f"bytes={start}-")
        redirects = _Redirects()
        wait: float | None = None
        try:
            with build_opener(redirects).open(message, timeout=timeout) as response:
                redirects.remember(response.headers)
                if on_response:
                    on_response(response, redirects.headers)
                return redirects.headers
        except HTTPError as error:
            error.close()
            failure = DownloadError(f"{url} answered {error.code} {error.reason}", error.code)
            asked = _seconds_until(error.headers.get("Retry-After", ""))
            if error.code == 416 and start:  # What we have is as long as the file, or longer.
                start = 0
                continue
            # GitHub may also answer 403 to a client that has used up its requests.
            is_limited = error.code == 403 and error.headers.get("X-RateLimit-Remaining") == "0"
            if error.code == 429 or is_limited or asked is not None:
                if not busy_waits or (asked or 0) > LONGEST_WAIT:
                    raise DownloadError(f"{failure}, and is still busy", error.code) from error
                if len(busy_waits) == len(BUSY_WAITS):
                    say(
                        f"{urlsplit(url).netloc} is busy, or limits its clients. A limit can last "
                        "an hour, and we will wait it out. Ctrl-C keeps what has been fetched."
                    )
                wait = max(busy_waits.pop(0), asked or 0)
            elif error.code < 500 and error.code != 408:  # A refusal will not change.
                raise failure from error
        except (OSError, HTTPException) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            reason = getattr(error, "reason", error)
            failure = DownloadError(f"{url} failed ({reason})")
            if isinstance(reason, SSLCertVerificationError):
                raise DownloadError(
                    f"{failure}. With python.org's Python for macOS, run Install "
                    "Certificates.command once; elsewhere, name the certificates in SSL_CERT_FILE"
                ) from error
        except DownloadError as error:
            failure = error
        start = received()
        if start > furthest:  # While a download advances, it may try as often as it needs.
            furthest = start
            waits = list(RETRY_WAITS)
        if wait is None:
            if not waits:
                raise failure
            wait = waits.pop(0)
        say(f"{failure}; trying again in {wait:g} s")
        time.sleep(wait)


def _seconds_until(retry_after: str) -> float | None:
    """The header Retry-After holds a number of seconds, or a date."""
    if retry_after.isdecimal():
        return int(retry_after)
    with suppress(ValueError):
        return max(round(parsedate_to_datetime(retry_after).timestamp() - time.time()), 0)
    return None


class _Redirects(HTTPRedirectHandler):
    """Keeps the headers of every redirect, because that is where the hub states a checksum."""

    http_error_308 = HTTPRedirectHandler.http_error_302  # Python 3.10 does not know this status.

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
