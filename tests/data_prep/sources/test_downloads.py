import gzip
import hashlib
import io
import ssl
import sys
import tarfile
import time
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate
from urllib.error import URLError
from urllib.request import HTTPRedirectHandler, OpenerDirector

import pytest

from data_prep import InputError
from data_prep.files.storage import files_under
from data_prep.sources import catalog
from data_prep.sources import download as downloading
from data_prep.sources.catalog import split_path
from data_prep.sources.download import DownloadError, download


def digest(body):
    return hashlib.sha256(body).hexdigest()


@pytest.mark.parametrize("fault", [429, 503, (200, {"Content-Length": 99}, b"go"), b"evil"])
def test_a_passing_fault_is_retried(server, tmp_path, fault):
    server.routes["/f"] = [fault, b"good"]
    download(f"{server.url}/f", tmp_path / "f", lambda _: digest(b"good"))
    assert (tmp_path / "f").read_bytes() == b"good" and len(server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (401, "401", 1),
        (403, "403", 1),
        (429, "429", 4),
        (404, "404", 1),
        (500, "500", 4),
        (b"evil", "checksum", 4),
        ((200, {"Content-Length": 99}, b"go"), "cut off after 2 of 99", 4),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_no_file(server, tmp_path, fault, cause, requests):
    server.routes["/f"] = fault
    with pytest.raises(DownloadError, match=cause):
        download(f"{server.url}/f", tmp_path / "f", lambda _: digest(b"good"))
    assert not files_under(tmp_path) and len(server.requests) == requests


USUAL_BUSY_WAITS = downloading.BUSY_WAITS


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr(downloading.time, "sleep", waits.append)
    monkeypatch.setattr(downloading, "BUSY_WAITS", USUAL_BUSY_WAITS)
    return waits


def test_retry_after_is_honoured_in_seconds_or_as_a_date(server, tmp_path, slept, capsys):
    date = formatdate(time.time() + 600, usegmt=True)
    server.routes["/f"] = [
        (429, {"Retry-After": 90}, b""),
        (503, {"Retry-After": date}, b""),
        b"ok",
    ]
    download(f"{server.url}/f", tmp_path / "f", lambda _: None)
    assert slept[0] == 90 and 550 < slept[1] <= 600
    assert "trying again in 90 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    "refusal",
    [
        429,
        (429, {"Retry-After": 60}, b""),
        (429, {"Retry-After": 3601}, b""),
        (403, {"X-RateLimit-Remaining": 0}, b""),
    ],
)
def test_a_limit_of_an_hour_is_waited_out(server, tmp_path, slept, capsys, refusal):
    server.routes["/f"] = lambda _: b"ok" if sum(slept) > 3600 else refusal
    download(f"{server.url}/f", tmp_path / "f", lambda _: None)
    assert (tmp_path / "f").read_bytes() == b"ok"
    assert capsys.readouterr().err.count("can last an hour") == 1


def test_a_server_that_stays_busy_is_given_up(server, tmp_path, slept):
    server.routes["/f"] = 429
    with pytest.raises(DownloadError, match="still busy"):
        download(f"{server.url}/f", tmp_path / "f", lambda _: None)
    assert sum(slept) < 2 * 3600


def cutting(body, most, starts):
    """A route that takes Range, and sends at most this many bytes of each answer."""

    def answer(headers):
        start = int(headers.get("Range", "bytes=0-")[6:-1])
        starts.append(start)
        rest = body[start:]
        return 206 if start else 200, {"Content-Length": len(rest)}, rest[:most]

    return answer


def test_a_cut_download_goes_on_where_it_stopped(server, tmp_path):
    body, starts = bytes(range(70)), []
    server.routes["/f"] = cutting(body, 10, starts)
    download(f"{server.url}/f", tmp_path / "f", lambda _: digest(body))
    assert (tmp_path / "f").read_bytes() == body and starts == list(range(0, 70, 10))


def test_and_so_it_does_in_a_later_run(server, tmp_path):
    body, starts = bytes(range(70)), []
    server.routes["/f"] = [(200, {"Content-Length": 70}, body[:30]), 500]
    with pytest.raises(DownloadError):
        download(f"{server.url}/f", tmp_path / "f", lambda _: digest(body))
    server.routes["/f"] = cutting(body, 70, starts)
    download(f"{server.url}/f", tmp_path / "f", lambda _: digest(body))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [body] and starts == [30]


def test_missing_certificates_are_not_retried_and_the_remedy_is_named(
    server, tmp_path, slept, monkeypatch
):
    def refuse(*args, **kwargs):
        raise URLError(ssl.SSLCertVerificationError("unable to get local issuer certificate"))

    monkeypatch.setattr(OpenerDirector, "open", refuse)
    with pytest.raises(DownloadError, match=r"Install Certificates\.command"):
        download(f"{server.url}/f", tmp_path / "f", lambda _: None)
    assert slept == []


def test_a_server_that_is_gone_is_named_and_the_old_file_stays(server, tmp_path):
    (tmp_path / "f").write_text("old")
    server.shutdown()
    server.server_close()
    with pytest.raises(DownloadError, match=f"{server.url}/f failed"):
        download(f"{server.url}/f", tmp_path / "f", lambda _: None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_two_runs_that_need_one_source_fetch_it_once(server, tmp_path, monkeypatch):
    names = [f"{n}.txt" for n in range(9)]
    monkeypatch.setitem(catalog.FOLDERS, "books", server.url)
    monkeypatch.setattr(catalog, "LOOSE_FILES", defaultdict(lambda: dict.fromkeys(names)))
    server.routes |= {f"/{name}": b"text" for name in names}
    with ThreadPoolExecutor(2) as pool:
        found = list(
            pool.map(lambda _: len(files_under(catalog.locate("books", tmp_path))), range(2))
        )
    assert found == [9, 9] and len(server.requests) == 9


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_the_token_follows_a_redirect_only_on_its_own_host(
    server, other_server, tmp_path, monkeypatch, status
):
    monkeypatch.delattr(HTTPRedirectHandler, "http_error_308", raising=False)  # As in Python 3.10.
    server.routes |= {
        "/a": (status, {"Location": "/b"}, b""),
        "/b": (status, {"Location": f"{other_server.url}/c"}, b""),
    }
    other_server.routes["/c"] = b"good"
    download(f"{server.url}/a", tmp_path / "f", lambda _: None, "secret")
    assert server.requests == [("/a", "Bearer secret"), ("/b", "Bearer secret")]
    assert other_server.requests == [("/c", None)]


def packed(kind, names):
    body = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(body, "w") as archive:
            for name in names:
                archive.writestr(name, "x")
    else:
        with tarfile.open(fileobj=body, mode="w:gz") as archive:
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = 1
                archive.addfile(member, io.BytesIO(b"x"))
    return body.getvalue()


@pytest.fixture
def offer(server, monkeypatch):
    def offer(source, body):
        archive = catalog.ARCHIVES[source]
        path = "/" + archive.url.rpartition("/")[2]
        monkeypatch.setitem(
            catalog.ARCHIVES, source, replace(archive, url=server.url + path, sha256=digest(body))
        )
        server.routes[path] = body

    return offer


@pytest.mark.parametrize(
    ("source", "kind", "members", "kept"),
    [
        (
            "rte",
            "zip",
            ["RTE/dev.tsv", "RTE/test.tsv", "../../train.tsv"],
            ["dev.tsv", "train.tsv"],
        ),
        (
            "snli",
            "zip",
            ["snli_1.0/snli_1.0_dev.jsonl", "__MACOSX/._snli_1.0_train.jsonl"],
            ["snli_1.0_dev.jsonl"],
        ),
        (
            "lama",
            "tar",
            ["data/relations.jsonl", "data/TREx/P1.jsonl", "data/x"],
            ["TREx/P1.jsonl", "relations.jsonl"],
        ),
    ],
)
def test_an_archive_is_fetched_once_and_unpacks_only_into_its_folder(
    offer, server, tmp_path, source, kind, members, kept
):
    offer(source, packed(kind, members))
    folder = catalog.locate(source, tmp_path / "a" / "data")
    assert [path.relative_to(folder).as_posix() for path in files_under(folder)] == kept
    assert len(files_under(tmp_path)) == len(kept) + 1
    assert catalog.locate(source, folder.parent) == folder and len(server.requests) == 1


def test_a_failure_says_which_file_to_put_where_and_that_works(offer, server, tmp_path):
    body = packed("zip", ["RTE/train.tsv"])
    offer("rte", body)
    server.routes.clear()
    with pytest.raises(InputError) as error:
        split_path("rte", "train", tmp_path)
    assert f"Download {server.url}/RTE.zip and save it as {tmp_path / 'RTE.zip'}" in str(
        error.value
    )
    (tmp_path / "RTE.zip").write_bytes(body[:-1])
    with pytest.raises(InputError, match="checksum"):
        split_path("rte", "train", tmp_path)
    (tmp_path / "RTE.zip").write_bytes(body)
    assert split_path("rte", "train", tmp_path) == tmp_path / "rte" / "train.tsv"


def test_half_a_source_is_not_taken_for_all_of_it(server, tmp_path, monkeypatch):
    monkeypatch.setitem(catalog.FOLDERS, "books", server.url)
    monkeypatch.setattr(
        catalog, "LOOSE_FILES", defaultdict(lambda: {"a.txt": digest(b"a"), "b.txt": None})
    )
    server.routes["/a.txt"] = b"a"
    (tmp_path / "books").mkdir()
    (tmp_path / "books" / ".gitkeep").touch()
    for _ in range(2):
        with pytest.raises(InputError, match=r"download a\.txt, b\.txt from .* into .*books"):
            catalog.locate("books", tmp_path)
    server.routes["/b.txt"] = b"b"
    assert len(files_under(catalog.locate("books", tmp_path))) == 2
    assert [path for path, _ in server.requests].count("/a.txt") == 1


NOVELS = {f"{number}.txt": f"novel {number}".encode() for number in range(70)}
REPOSITORY_ARCHIVE = "/owner/novels/archive/abc.tar.gz"


def repository_of(novels):
    body = io.BytesIO()
    with tarfile.open(fileobj=body, mode="w:gz") as archive:
        for name, content in {"../README.md": b"no novel", **novels}.items():
            member = tarfile.TarInfo(f"novels-abc/corpus/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return body.getvalue()


@pytest.fixture
def github(server, monkeypatch):
    """It serves the novels singly, and has no archive of them yet."""
    monkeypatch.setattr(catalog, "GITHUB", server.url)
    monkeypatch.setattr(catalog, "GITHUB_RAW", f"{server.url}/raw")
    monkeypatch.setitem(catalog.FOLDERS, "books", f"{server.url}/raw/owner/novels/abc/corpus")
    checksums = {name: digest(content) for name, content in NOVELS.items()}
    monkeypatch.setitem(catalog.LOOSE_FILES, "books", checksums)
    for name, content in NOVELS.items():
        server.routes[f"/raw/owner/novels/abc/corpus/{name}"] = content
    return server


@pytest.mark.parametrize(
    ("archive", "requests"),
    [
        (repository_of(NOVELS), 1),
        (repository_of({**NOVELS, "3.txt": b"edited"}), 2),
        (repository_of(NOVELS)[:20], 71),
        (b"<html>", 71),
        (404, 71),
    ],
    ids=["whole", "one file differs", "cut", "no archive", "missing"],
)
def test_many_files_on_github_come_in_one_archive_or_else_singly(
    github, tmp_path, archive, requests
):
    github.routes[REPOSITORY_ARCHIVE] = archive
    folder = catalog.locate("books", tmp_path)
    assert {path.name: path.read_bytes() for path in files_under(folder)} == NOVELS
    assert len(github.requests) == requests
    assert {path.name for path in tmp_path.iterdir()} == {"books", ".books.lock"}


def test_every_large_folder_can_be_taken_from_an_archive():
    for name, checksums in catalog.LOOSE_FILES.items():
        if len(checksums) > catalog.MOST_SINGLE_FILES:
            assert catalog.FOLDERS[name].startswith(catalog.GITHUB_RAW)
            assert all(checksums.values())


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_no_data_is_asked_for_offline(github, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(InputError, match=f"while {variable} is set"):
        catalog.locate("books", tmp_path)
    assert not github.requests


def test_the_checksums_are_those_of_the_real_files(shared_data):
    assert catalog.FOLDERS.keys() == catalog.LOOSE_FILES.keys()
    for name in catalog.FOLDERS.keys() - {"large-afin", "nevir"}:  # These two have no checksums.
        for path in files_under(shared_data / name):
            body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            file = path.relative_to(shared_data / name).as_posix().removesuffix(".gz")
            (expected,) = (
                value
                for key, value in catalog.LOOSE_FILES[name].items()
                if f"/{key}".endswith(f"/{file}")
            )
            assert expected == (
                None if file in ("condaqa_train.json", "condaqa_test.json") else digest(body)
            )


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs special rights")
def test_a_source_may_be_a_link_to_another_disk(github, tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "data").mkdir()
    (tmp_path / "data/books").symlink_to(tmp_path / "disk")
    assert catalog.locate("books", tmp_path / "data") == tmp_path / "data/books"
    assert {path.name: path.read_bytes() for path in files_under(tmp_path / "disk")} == NOVELS
