import csv
import gc
import hashlib
import io
import json
import os
import re
import sys
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch

from data_prep.contrast import negation_rows, written
from data_prep.files.storage import files_under, write_json
from data_prep.sources import download
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.affirmative import t5_tokenizer
from electra_min.affirmative.t5 import END, T5, T5Config
from electra_min.affirmative.t5_files import save_t5
from electra_min.affirmative.t5_tokenizer import SentencePiece
from electra_min.checkpoint import hub
from electra_min.checkpoint.load import load_backbone
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.cli import Command
from electra_min.commands.main import main
from electra_min.evaluation import intervals
from electra_min.model.config import Config
from electra_min.model.embedder import Headless
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.tokenizers.bpe import BYTES, BytePairs
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece
from electra_min.training import cpu
from tests.helpers import named, write_table

REAL_RESAMPLES = intervals.RESAMPLES
REAL_ROUNDS = intervals.ROUNDS
HUB_CACHE = hub.cache_root()

# A tiny model gains nothing from more threads, and two processes of tests would fight over them.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """With pytest-xdist, the whole suite runs in two processes, unless -n says otherwise."""
    is_whole_suite = config.args_source != config.ArgsSource.ARGS and not config.option.keyword
    may_split = config.pluginmanager.hasplugin("xdist") and not hasattr(config, "workerinput")
    if is_whole_suite and may_split and config.option.numprocesses is None:
        config.option.numprocesses = 0 if config.option.usepdb else 2
        config.option.dist = "worksteal"
    return (yield)


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """Python's garbage collector need not go through all of torch's objects again and again."""
    gc.freeze()


@pytest.fixture
def two_threads(monkeypatch):
    """Training and scoring take the CPU's two worker threads, as they do on most machines."""
    monkeypatch.setattr(cpu, "can_halve_threads", lambda: True)


@pytest.fixture
def plots():
    """Only a test that asks for this sees matplotlib, if that is installed."""


@pytest.fixture(autouse=True)
def _no_plots(request, monkeypatch):
    """A run's plot of its loss takes longer than a tiny model's training."""
    if "plots" not in request.fixturenames:
        monkeypatch.setitem(sys.modules, "matplotlib", None)


@pytest.fixture
def few_contrast_sets(monkeypatch):
    """A run with --negate scores these each time that it scores its dev set."""
    monkeypatch.setattr(negation_rows, "HELD_OUT_SETS", 40)


@pytest.fixture
def few_items(monkeypatch, tmp_path_factory):
    """The written corpus, with every twentieth item."""
    folder = tmp_path_factory.getbasetemp() / "written"
    if not folder.exists():
        folder.mkdir()
        for path in written.FOLDER.iterdir():
            (folder / path.name).write_bytes(b"".join(path.read_bytes().splitlines(True)[::20]))
    monkeypatch.setattr(written, "FOLDER", folder)
    written.read_items.cache_clear()
    yield
    written.read_items.cache_clear()


@pytest.fixture(autouse=True)
def _seeded_and_impatient(monkeypatch):
    torch.default_generator.manual_seed(0)  # Seeding every device would take as long as a test.
    monkeypatch.setattr(download, "RETRY_WAITS", (0, 0, 0))
    monkeypatch.setattr(download, "BUSY_WAITS", (0, 0, 0))


@pytest.fixture(scope="session", autouse=True)
def _few_resamples():
    """An interval is rougher with a tenth of the resamples, but it is made in the same way."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intervals, "RESAMPLES", REAL_RESAMPLES // 10)
        patch.setattr(intervals, "ROUNDS", REAL_ROUNDS // 10)
        yield


@pytest.fixture
def all_resamples(monkeypatch):
    """For a test of the intervals themselves, or of agreement with another process."""
    monkeypatch.setattr(intervals, "RESAMPLES", REAL_RESAMPLES)
    monkeypatch.setattr(intervals, "ROUNDS", REAL_ROUNDS)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def served():
    """Gives a hub model's folder, or skips the test."""
    refused = {}

    def folder(name, files=hub.WEIGHTS):
        if name not in refused:
            try:
                with pytest.MonkeyPatch.context() as patch:
                    patch.setenv("HF_HUB_CACHE", str(HUB_CACHE))  # `cli` would move the cache.
                    hub.resolve(name, hub.VOCABULARY)
                    return hub.resolve(name, files).parent
            except download.DownloadError as error:
                refused[name] = error.__cause__
        pytest.skip(f"{name} cannot be downloaded: {refused[name]}")

    return folder


@pytest.fixture(scope="session")
def tokenizer():
    """The sample's 600 commonest words, and single letters for the rest."""
    text = " ".join(path.read_text(encoding="utf-8") for path in files_under(SAMPLE_DIR)).lower()
    words = [word for word, _ in Counter(re.findall(r"[a-z]{2,}", text)).most_common(600)]
    letters = [chr(code) for code in range(33, 127) if not chr(code).isupper()]
    return WordPiece(
        [
            *SPECIAL_TOKENS,
            "[unused0]",
            *letters,
            *(f"##{c}" for c in letters if c.isalnum()),
            *words,
        ]
    )


@pytest.fixture(scope="session")
def tiny_config(tokenizer):
    sizes = {
        "embedding_size": 16,
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
    }
    return Config(vocab_size=len(tokenizer.pieces), max_position_embeddings=128, **sizes)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, tokenizer, tiny_config):
    """A folder with a `discriminator` and a `generator` of random weights."""
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    for kind in (Discriminator, Generator):
        save_model(kind(tiny_config), folder / kind.__name__.lower())
        save_tokenizer(tokenizer, folder / kind.__name__.lower(), 128)
    return folder


@pytest.fixture(scope="session")
def byte_pairs():
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("n", "o"), ("no", "t")]
    return BytePairs(
        ["<s>", "<pad>", "</s>", "<unk>", *BYTES.values(), *map("".join, merges), "<mask>"], merges
    )


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory, byte_pairs, tiny_config):
    """A masked language model of random weights."""
    folder, shape = (
        tmp_path_factory.mktemp("roberta"),
        {"embedding_size": 32, "max_position_embeddings": 256},
    )
    tokens = {"vocab_size": len(byte_pairs.pieces), "pad_token_id": 1, "type_vocab_size": 1}
    save_model(Generator(replace(tiny_config, model_type="roberta", **shape, **tokens)), folder)
    save_tokenizer(byte_pairs, folder, 254)
    return folder


@pytest.fixture(scope="session")
def spiece():
    """A T5 vocabulary of 300 pieces, learned from the sample."""
    sentencepiece = pytest.importorskip("sentencepiece")
    lines = [
        line
        for path in files_under(SAMPLE_DIR / "books")
        for line in path.read_text("utf-8").splitlines()
    ]
    model, ids = io.BytesIO(), {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    text = iter([*lines, "sentence: paraphrase: affirmative_interpretation: yes no"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=text,
        model_writer=model,
        vocab_size=300,
        character_coverage=1,
        minloglevel=2,
        **ids,
    )
    return SentencePiece(model.getvalue())


@pytest.fixture(scope="session")
def make_t5():
    """Gives a small T5 1.1 of random weights, whose outputs end after a few tokens."""

    def make(seed=0, vocab_size=400, **changes):
        torch.manual_seed(seed)
        shape = {
            "d_model": 16,
            "d_kv": 8,
            "d_ff": 24,
            "num_layers": 2,
            "num_decoder_layers": 2,
            "num_heads": 3,
        }
        version = {
            "feed_forward_proj": "gated-gelu",
            "tie_word_embeddings": False,
            "scale_decoder_outputs": False,
        }
        model = T5(T5Config(vocab_size, **shape | version | changes)).eval()
        if model.head:
            model.head.weight.data *= 3
            model.head.weight.data[END] *= 2.5
        return model

    return make


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory, make_t5, spiece):
    """One that always says something."""
    folder, model = tmp_path_factory.mktemp("t5"), make_t5()
    model.head.weight.data[[not piece.strip("▁").isalpha() for piece in spiece.pieces]] = 0
    save_t5(model, folder)
    t5_tokenizer.save(spiece, folder, 512)
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch, few_contrast_sets, few_items):
    """Runs a command in an empty folder. Gives its JSON result; or, with `fails`, its message.

    `cli.said` is then its standard error, and `cli.shown` what it would print without --json.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caches"))

    run_unwatched = Command.run

    def run_and_show(command, given):
        result, lines = run_unwatched(command, given)
        lines = list(lines)
        run.shown = "\n".join(lines)
        return result, lines

    monkeypatch.setattr(Command, "run", run_and_show)

    def run(*words, fails=False):
        capsys.readouterr()
        status = main([*map(str, words), "--json"])
        output = capsys.readouterr()
        run.said = output.err
        assert status == (2 if fails else 0), output.err
        return output.err.splitlines()[-1] if fails else json.loads(output.out)

    return run


class Server(ThreadingHTTPServer):
    """Answers from `routes`: bytes, a status, (status, headers, body), or a list of those.

    A function there is given the request's headers, and returns one of them.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        answer = self.server.routes.get(self.path, 404)
        if callable(answer):
            answer = answer(self.headers)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if not isinstance(answer, tuple):
            answer = (answer, {}, b"") if isinstance(answer, int) else (200, {}, answer)
        status, headers, body = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *args):
        pass


def serve():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in download.OFFLINE_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    yield from serve()


@pytest.fixture
def other_server():
    yield from serve()


@pytest.fixture
def local_hub(server, tmp_path, monkeypatch):
    """A server in the hub's place, and an empty cache. `publish` serves a model's folder."""
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_TOKEN_PATH", str(tmp_path / "token"))
    for variable in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        monkeypatch.delenv(variable, raising=False)

    def publish(name, folder, commit="a" * 40):
        for path in files_under(folder):
            file = path.relative_to(folder).as_posix()
            body = path.read_bytes()
            digest = hashlib.sha256(body).hexdigest()
            tag = digest if path.name in hub.WEIGHTS else digest[:40]
            headers = {
                "Location": f"/blobs/{digest}",
                "X-Repo-Commit": commit,
                "X-Linked-Etag": f'"{tag}"',
            }
            server.routes[f"/{name}/resolve/main/{file}"] = (302, headers, b"")
            server.routes[f"/blobs/{digest}"] = (200, {"ETag": f'"{"0" * 64}"'}, body)

    def refuse_tokens(status=401):
        """Do as the hub does when a token has expired."""

        def unless_there_is_a_token(answer):
            return lambda headers: status if headers.get("Authorization") else answer

        for path, answer in server.routes.items():
            server.routes[path] = unless_there_is_a_token(answer)

    server.publish = publish
    server.refuse_tokens = refuse_tokens
    return server


@pytest.fixture
def classifier_folder(tmp_path, tiny):
    """Makes a classifier as one from the hub: no run.json, and these values in its config.json."""

    def make(*labels, name="parent", **stated):
        backbone = load_backbone(str(tiny / "discriminator"))
        model = backbone.classifier(labels)
        for parameter in model.parameters():
            if parameter.dim() == 2:  # Larger weights give answers that differ from row to row.
                parameter.data *= 10
        backbone.save(model, tmp_path / name)
        config = tmp_path / name / "config.json"
        config.write_text(json.dumps({**json.loads(config.read_text()), **stated}))
        return name

    return make


@pytest.fixture
def csv_file(tmp_path):
    """Writes rows under a header, and gives the file's name."""

    def write(rows, name="mine.csv", header="premise,hypothesis,label"):
        with open(tmp_path / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return name

    return write


@pytest.fixture
def tune(cli, tiny):
    def tune(*flags, out="run", fails=False):
        how = ("--model", tiny / "discriminator", "--max-steps", 2, "--precision", "fp32")
        return cli("finetune", *how, "--out", out, *flags, fails=fails)

    return tune


@pytest.fixture
def nli(tune):
    """A model of NLI that has no run's record, as one from the hub."""
    file = write_table("clean.csv", "premise,hypothesis,label", named())
    tune("--train", file, "--dev", file, out="nli")
    Path("nli/run.json").unlink()
    return Path("nli")


@pytest.fixture
def score(cli):
    def score(model, file, *flags):
        return cli("evaluate", "--model", model, "--file", file, *flags)["sets"][Path(file).name]

    return score


@pytest.fixture(scope="session")
def matchers(tmp_path_factory, tokenizer, tiny_config):
    """A folder with an `embedder` and a `reranker` of random weights, in BERT's layout."""
    folder = tmp_path_factory.mktemp("matchers")
    torch.manual_seed(0)
    config = replace(tiny_config, model_type="bert", embedding_size=32, initializer_range=0.2)
    save_model(Headless(config), folder / "embedder")
    save_model(Classifier(replace(config, labels=("LABEL_0",))), folder / "reranker")
    for name in ("embedder", "reranker"):
        save_tokenizer(tokenizer, folder / name, 128)
    modules = []
    for number, kind in enumerate(["Transformer", "Pooling", "Normalize"]):
        path = f"{number}_{kind}" if number else ""
        module = {"path": path, "type": f"sentence_transformers.models.{kind}"}
        modules.append({"idx": number, "name": str(number), **module})
    write_json(folder / "embedder/modules.json", modules)
    pooling = {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True}
    write_json(folder / "embedder/1_Pooling/config.json", pooling)
    write_json(folder / "embedder/sentence_bert_config.json", {"max_seq_length": 64})
    return folder
