import shutil
from pathlib import Path
from urllib.request import OpenerDirector

import pytest

from data_prep import InputError
from electra_min import load_model, load_tokenizer
from electra_min.checkpoint import hub


def test_a_download_lands_in_the_usual_cache_and_is_reused(local_hub, tiny, tmp_path, monkeypatch):
    local_hub.publish("org/name", tiny / "discriminator")
    monkeypatch.setenv("HF_TOKEN", "secret")
    load_model("org/name")
    load_tokenizer("org/name")
    assert local_hub.requests[0] == ("/org/name/resolve/main/config.json", "Bearer secret")
    local_hub.requests.clear()
    path = hub.resolve("org/name", hub.WEIGHTS)
    snapshot = tmp_path / "hub" / "models--org--name" / "snapshots" / ("a" * 40)
    assert path == snapshot / "model.safetensors"
    assert load_tokenizer("org/name").lowercase and not local_hub.requests
    reference = pytest.importorskip("huggingface_hub")
    cached = reference.try_to_load_from_cache("org/name", path.name, cache_dir=tmp_path / "hub")
    assert cached == str(path)


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_of_several_snapshots_main_is_used_even_offline(
    local_hub, tiny, tmp_path, monkeypatch, variable
):
    repository = tmp_path / "hub" / "models--org--name"
    for commit in "abc":
        shutil.copytree(tiny / "discriminator", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("b")
    monkeypatch.setenv(variable, "1")
    assert hub.resolve("org/name", hub.WEIGHTS).parent.name == "b"
    with pytest.raises(InputError, match=variable):
        load_model("org/other")
    assert not local_hub.requests


def test_the_commit_is_asked_for_by_head(local_hub, tiny, tmp_path):
    local_hub.publish("org/name", tiny / "discriminator")
    # The first answer goes to HEAD, and the second, which states no commit, to GET.
    config = (tiny / "discriminator" / "config.json").read_bytes()
    answers = [(200, {"X-Repo-Commit": "b" * 40}, b""), config]
    local_hub.routes["/org/name/resolve/main/config.json"] = answers
    path = hub.resolve("org/name", hub.WEIGHTS)
    assert path.parent.name == "b" * 40
    assert path.with_name("config.json").read_bytes() == config
    assert (tmp_path / "hub/models--org--name/refs/main").read_text() == "b" * 40


@pytest.mark.parametrize("commit", ["", "main"])
@pytest.mark.parametrize("refs", [[], ["b" * 40]])
def test_a_server_that_states_no_commit_changes_no_ref(local_hub, tiny, tmp_path, commit, refs):
    local_hub.publish("org/name", tiny / "discriminator", commit)
    folder = tmp_path / "hub/models--org--name/refs"
    folder.mkdir(parents=True)
    for ref in refs:
        (folder / "main").write_text(ref)

    path = hub.resolve("org/name", hub.WEIGHTS)
    assert [file.read_text() for file in folder.iterdir()] == refs

    local_hub.requests.clear()
    assert hub.resolve("org/name", hub.WEIGHTS) == path
    assert not local_hub.requests


def test_weights_with_a_wrong_checksum_are_not_kept(local_hub, tiny, tmp_path):
    local_hub.publish("org/name", tiny / "discriminator")
    _, headers, _ = local_hub.routes["/org/name/resolve/main/model.safetensors"]
    local_hub.routes[headers["Location"]] = b"evil"
    with pytest.raises(InputError, match="checksum"):
        load_model("org/name")
    assert not list(tmp_path.rglob("*safetensors*"))


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_says_what_to_do(local_hub, status):
    local_hub.routes["/org/name/resolve/main/config.json"] = status
    with pytest.raises(InputError, match=f"not a folder.*{status}.*HF_TOKEN.*in a folder"):
        load_model("org/name")


@pytest.mark.parametrize("name", ["./runs/typo", "a/b/c", "../up", ""])
def test_what_cannot_be_a_hub_name_is_not_asked_for(local_hub, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"neither a model's folder|has no model\.safetensors"):
        load_model(name)
    assert not local_hub.requests


def test_where_the_cache_is(monkeypatch, tmp_path):
    for name, below in (
        ("HF_HUB_CACHE", ""),
        ("HUGGINGFACE_HUB_CACHE", ""),
        ("HF_HOME", "hub"),
        ("XDG_CACHE_HOME", "huggingface/hub"),
    ):
        monkeypatch.setenv(name, str(tmp_path))
        assert hub.cache_root() == tmp_path / below
        monkeypatch.delenv(name)


@pytest.mark.parametrize("status", [401, 403])
def test_a_public_model_is_fetched_without_a_token_that_has_expired(
    local_hub, tiny, tmp_path, status
):
    local_hub.publish("org/name", tiny / "discriminator")
    local_hub.refuse_tokens(status)
    (tmp_path / "token").write_text("expired\n")
    assert hub.resolve("org/name").is_file()
    assert [token for _, token in local_hub.requests if token] == ["Bearer expired"]


def test_a_private_model_is_tried_once_without_the_token(local_hub, monkeypatch):
    local_hub.routes["/org/name/resolve/main/config.json"] = 401
    monkeypatch.setenv("HF_TOKEN", "expired")
    with pytest.raises(InputError, match=r"401.*valid HF_TOKEN"):
        hub.resolve("org/name")
    assert [token for _, token in local_hub.requests] == ["Bearer expired", None]


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({}, "Bearer saved"),
        ({"HUGGING_FACE_HUB_TOKEN": "old"}, "Bearer old"),
        ({"HUGGING_FACE_HUB_TOKEN": "old", "HF_TOKEN": "new"}, "Bearer new"),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "True", "HF_TOKEN": "new"}, None),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"}, "Bearer saved"),
    ],
)
def test_which_token_is_sent(local_hub, tiny, tmp_path, monkeypatch, variables, sent):
    local_hub.publish("org/name", tiny / "discriminator")
    (tmp_path / "token").write_text("saved")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    hub.resolve("org/name")
    assert {token for _, token in local_hub.requests} == {sent}


def test_the_two_timeouts_are_the_users(local_hub, tiny, monkeypatch):
    local_hub.publish("org/name", tiny / "discriminator")
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "31")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "32")
    timeouts = set()
    open_unwatched = OpenerDirector.open

    def open_and_note(opener, message, timeout):
        timeouts.add((message.get_method(), timeout))
        return open_unwatched(opener, message, timeout=timeout)

    monkeypatch.setattr(OpenerDirector, "open", open_and_note)
    hub.resolve("org/name")
    assert timeouts == {("HEAD", 31), ("GET", 32)}


def test_a_missing_folder_gets_the_nearest_name(cli, local_hub):
    for name in ("runs/lama-rte", "runs/base"):
        Path(name).mkdir(parents=True)
    message = cli("evaluate", "--model", "runs/lama-ret", "--task", "rte", fails=True)
    assert "is missing" in message and "lama-rte" in message and "TOKEN" not in message


@pytest.mark.parametrize("variable", ["HF_HOME", "HF_TOKEN_PATH"])
def test_the_token_is_read_where_login_writes_it(local_hub, tiny, tmp_path, monkeypatch, variable):
    (tmp_path / "token").write_text("secret\n")
    monkeypatch.delenv("HF_TOKEN_PATH", raising=False)
    monkeypatch.setenv(variable, str(tmp_path if variable == "HF_HOME" else tmp_path / "token"))
    local_hub.publish("org/a", tiny / "discriminator")
    hub.resolve("org/a")
    assert {token for _, token in local_hub.requests} == {"Bearer secret"}


def test_a_cached_model_stays_at_its_commit_when_a_file_is_added(local_hub, matchers):
    local_hub.publish("org/name", matchers / "embedder")
    weights = hub.resolve("org/name")
    for path, answer in list(local_hub.routes.items()):
        local_hub.routes[path.replace("/resolve/main/", f"/resolve/{'a' * 40}/")] = answer
    local_hub.publish("org/name", matchers / "reranker", commit="b" * 40)
    assert hub.find_modules("org/name") == weights.with_name("modules.json")
    assert hub.resolve("org/name") == weights


def test_a_cache_that_cannot_be_written_serves_what_it_has(local_hub, tiny, monkeypatch):
    local_hub.publish("org/name", tiny / "discriminator")
    hub.resolve("org/name")

    def refuse(path, **_):
        raise PermissionError(path)

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert hub.find_modules("org/name") is None


def test_an_endpoint_needs_its_scheme(local_hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "localhost")
    with pytest.raises(InputError, match="HF_ENDPOINT must begin with https://"):
        hub.resolve("org/name")
