"""The code of docs/porting.md, as it stands there."""

import json
import re
import runpy
from contextlib import contextmanager
from functools import partial
from itertools import permutations
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_model, load_tokenizer, porting
from electra_min.checkpoint.port import Detector, PortTokenizer
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.repair.rows import ROWS_HASH
from electra_min.training import loop
from electra_min.training.config import TrainingConfig
from electra_min.training.optimizer import make_optimizer

pytestmark = pytest.mark.usefixtures("few_contrast_sets")

DOCS = Path(__file__).parents[3] / "docs"
GUIDE = (DOCS / "porting.md").read_text(encoding="utf-8")
PORTED, GPT2, DEBERTA, EXPERIMENT = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
DISTILBERT = "distilbert/distilbert-base-uncased"
SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}
QUICK = {"data_dir": SAMPLE_DIR, "device": "cpu", "precision": "fp32"}
RESUMABLE = {**QUICK, "max_steps": 4, "save_every": 2, "lr": 1e-3, "resume": True}


@pytest.mark.slow
def test_distilbert_is_converted(served, transformers, tmp_path, monkeypatch):
    served(DISTILBERT)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(DOCS / "examples" / "convert_distilbert.py"))
    text = "Berlin is not the Capital of Germany."
    inputs = transformers.AutoTokenizer.from_pretrained(DISTILBERT)(text, return_tensors="pt")
    ids = torch.tensor([load_tokenizer("distilbert").encode(text).ids])
    assert torch.equal(ids, inputs["input_ids"])
    with torch.no_grad():
        expected = transformers.AutoModelForMaskedLM.from_pretrained(DISTILBERT)(ids).logits[0]
        assert (load_model("distilbert")(ids, chosen=ids >= 0) - expected).abs().max() < 1e-4


@pytest.mark.slow
def test_gpt2_marks_a_word_before_it_has_read_the_rest(served, transformers, cli, data):
    served("distilbert/distilgpt2")
    Path("ports.py").write_text(PORTED + GPT2)
    port = ("--port", "ports.py:Gpt2")
    quick = ("--max-steps", 2, "--batch-size", 4, "--lr", 1e-4)
    cli("train", *port, "--data", data, *quick, "--out", "rtd")
    texts = ("Berlin is not the capital of Germany.", "Berlin is the capital of Germany.")
    negated, plain = cli("inspect", *port, "--model", "rtd", *texts)["sentences"]
    assert negated["replaced"][0][:2] == pytest.approx(plain["replaced"][0][:2], abs=1e-5)
    assert negated["replaced"][0][-2] != pytest.approx(plain["replaced"][0][-2], abs=1e-5)
    rte = ("--task", "rte", "--data-dir", SAMPLE_DIR, "--dev-rows", 8)
    cli("finetune", *port, "--model", "rtd", *rte, *quick, "--out", "rte")
    assert cli("evaluate", *port, "--model", "rte", *rte)["sets"]["rte-dev"]["rows"] == 8


@pytest.fixture(scope="module")
def ports(transformers, tokenizer, tmp_path_factory):
    """Functions that each make a new port."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder = tmp_path_factory.mktemp("ports")
    size = len(tokenizer.pieces)
    guide = {}
    exec(PORTED + DEBERTA, guide)
    torch.manual_seed(0)
    config = transformers.ConvBertConfig(vocab_size=size, embedding_size=16, **SHAPE)
    transformers.ConvBertModel(config).save_pretrained(folder / "convbert")
    save_tokenizer(tokenizer, folder / "convbert", 512)

    # As DeBERTa-v3's, this tokenizer counts the space before a word as part of it.
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "cls", "sep", "unk")}
    pieces = [
        *special.values(),
        "▁",
        *map(chr, range(33, 127)),
        *(f"▁{word}" for word in tokenizer.pieces[-600:]),
    ]
    unigram = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    unigram.pre_tokenizer = pre_tokenizers.Metaspace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=unigram, **special).save_pretrained(
        folder / "deberta"
    )
    v3 = {
        "relative_attention": True,
        "position_buckets": 16,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": "p2c|c2p",
        "position_biased_input": False,
        "type_vocab_size": 0,
    }
    config = transformers.DebertaV2Config(vocab_size=len(pieces), **SHAPE, **v3)
    transformers.DebertaV2Model(config).save_pretrained(folder / "deberta")
    weights = folder / "deberta" / "model.safetensors"
    tensors = {key: tensor.clone() for key, tensor in load_file(weights).items()}
    tensors.update(guide["DebertaHead"](config).state_dict(prefix="mask_predictions."))
    save_file(tensors, weights, {"format": "pt"})
    return {
        "convbert": partial(guide["Ported"], folder / "convbert"),
        "deberta": partial(guide["Deberta"], folder / "deberta"),
    }


@pytest.fixture
def data(cli, tiny):
    models = ("--model", tiny / "discriminator", "--generator", tiny / "generator")
    sizes = ("--scale", 0, "--per-variant", 40)
    cli("prepare", *models, *sizes, "--data-dir", SAMPLE_DIR, "--out", "lama.jsonl")
    return "lama.jsonl"


def same(first, second):
    pairs = zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


@contextmanager
def crash_before_step_four(run):
    """Training fails there, once this run's record has been written."""
    schedule = loop.schedule

    def failing(steps_done, *rest):
        if steps_done == 3 and Path(run, "run.json").exists():
            raise ZeroDivisionError
        return schedule(steps_done, *rest)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "schedule", failing)
        yield


def test_the_experiment(ports, data, monkeypatch, capsys):
    for name in ("pretrain", "finetune", "evaluate"):
        monkeypatch.setattr(porting, name, partial(getattr(porting, name), max_steps=2, **QUICK))
    exec(EXPERIMENT, {"Deberta": lambda name: ports["deberta"]()})
    assert 0 <= float(capsys.readouterr().out) <= 1
    assert "port.model.embeddings.word_embeddings.weight" in load_file(
        "runs/deberta-lama-rte/model.safetensors"
    )


@pytest.mark.parametrize("name", ["convbert", "deberta"])
def test_a_port_learns_detection_and_then_pairs(ports, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    port = ports[name]()
    texts = [" ".join(words) for words in permutations(("the", "man", "is", "not", "in"))]
    rows = [{"text": text, "replaced": [re.search("not", text).span()]} for text in texts]
    Path("own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = porting.pretrain(
        port, "rtd", data=Path("own.jsonl"), lr=1e-2, batch_size=16, epochs=4, **QUICK
    )["all"]
    assert scores["replaced"] == scores["rows"] == 3 and scores["f1"] == 1
    rows = [f"the {word} is here\t{word}\t{word == 'not'}" for word in ("not", "man") * 8]
    Path("own.tsv").write_text("\n".join(["premise\thypothesis\tlabel", *rows]))
    model = porting.finetune(
        port, "own", train="own.tsv", dev="own.tsv", lr=5e-3, epochs=20, **QUICK
    )
    assert porting.evaluate(model, file="own.tsv", **QUICK)["own.tsv"]["accuracy"] == 1


def test_a_pretrained_head_is_kept_and_a_missing_one_is_made(ports):
    deberta = ports["deberta"]()
    saved = load_file(Path(deberta.model.name_or_path, "model.safetensors"))
    kept = Detector(deberta).port.rtd_head.dense.weight
    assert torch.equal(kept, saved["mask_predictions.dense.weight"])

    convbert = ports["convbert"]()
    ids = torch.tensor([PortTokenizer(convbert).encode("the man").ids])
    probabilities = Detector(convbert).eval()(ids, ids >= 0).sigmoid()
    assert probabilities.mean().item() == pytest.approx(0.07, abs=0.01)


def test_the_frame_is_that_of_transformers(ports):
    port = ports["convbert"]()
    texts = ("The man is not here.", "No one came")
    ours = PortTokenizer(port).encode(*texts)
    theirs = port.tokenizer(*texts)
    assert (ours.ids, ours.segments) == (theirs["input_ids"], theirs["token_type_ids"])


def test_a_pair_is_joined_as_the_models_own_tokenizer_does_it(transformers, tmp_path):
    pieces = ["<s>", "<pad>", "</s>", "[UNK]", "<mask>", "the", "man", "is", "not"]
    tokenizer = transformers.MPNetTokenizer(vocab={piece: n for n, piece in enumerate(pieces)})
    tokenizer.save_pretrained(tmp_path)
    config = transformers.MPNetConfig(vocab_size=len(pieces), **SHAPE)
    transformers.MPNetModel(config).save_pretrained(tmp_path)
    guide = {}
    exec(PORTED, guide)
    ours = PortTokenizer(guide["Ported"](tmp_path)).encode("the man", "is not")
    assert ours.ids == tokenizer("the man", "is not")["input_ids"] == [0, 5, 6, 2, 2, 7, 8, 2]


def test_layer_decay_says_when_it_finds_no_layer(capsys):
    make_optimizer(torch.nn.Linear(1, 1), TrainingConfig(out=Path("unused")))
    assert not capsys.readouterr().err
    make_optimizer(torch.nn.Linear(1, 1), TrainingConfig(out=Path("unused"), layer_decay=0.5))
    assert "--layer-decay finds no layer" in capsys.readouterr().err


def test_scoring_a_port_finds_its_data_and_writes_predictions(ports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = porting.finetune(ports["convbert"](), "run", "rte", keep_best=True, **RESUMABLE)
    assert json.loads(Path("run/run.json").read_text())["result"]["best_step"] in (3, 4)
    assert "--port FILE.py:CLASS" in Path("run/README.md").read_text()
    sets = porting.evaluate(model, task="rte", predictions="rows.jsonl")
    rows = Path("rows.jsonl").read_text().splitlines()
    assert len(rows) == sum(scores["rows"] for scores in sets.values())


def test_a_port_takes_the_scripts_flags_and_is_scored_as_it_was_trained(
    ports, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    flags = {"task": "mnli", "neutral": "drop", "curves": 1, "max_steps": 1, **QUICK}
    model = porting.finetune(ports["convbert"](), "run", **flags)
    assert '"curve"' in Path("run/metrics.jsonl").read_text()
    confusion = porting.evaluate(model)["mnli-dev"]["confusion"]
    assert sum(confusion["neutral"].values()) == 0 < sum(confusion["entailment"].values())


@pytest.mark.parametrize("task", ["sst2", "stsb", "commonsenseqa"])
def test_a_port_takes_a_task_beyond_nli(ports, task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = porting.finetune(ports["convbert"](), "run", task, max_steps=1, **QUICK)
    trained = json.loads(Path("run/run.json").read_text())["result"]["evaluation"]["dev"]
    scored = porting.evaluate(model, **QUICK)[f"{task}-dev"]
    assert scored["loss"] == pytest.approx(trained["loss"], abs=1e-4)


def test_layer_decay_finds_the_layers(ports):
    config = TrainingConfig(out=Path("unused"), lr=1, layer_decay=0.5)
    groups = make_optimizer(Detector(ports["deberta"]()), config).param_groups
    assert {group["peak_lr"] for group in groups} == {1, 0.5, 0.25, 0.125}


def test_a_stopped_run_goes_on_and_a_finished_one_is_loaded(ports, data):
    make = ports["convbert"]
    pretrain = partial(porting.pretrain, data=data, **RESUMABLE)
    whole = make()
    scores = pretrain(whole, "whole")
    stopped = make()
    with crash_before_step_four("broken"):
        pretrain(stopped, "broken")
    with pytest.raises(InputError, match=r"its model has changed.*the port made anew"):
        pretrain(stopped, "broken")
    for _ in ("resumed", "loaded"):
        again = make()
        assert pretrain(again, "broken") == scores
        assert same(again, whole)
        assert not again.training
    assert json.loads(Path("broken/run.json").read_text())["result"]["steps"] == 4


@pytest.mark.parametrize("stage", ["broken/first-stage", "broken"])
def test_either_stage_of_negate_goes_on(ports, stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make = ports["convbert"]
    finetune = partial(
        porting.finetune, task="rte", negate=True, batch_size=8, max_rows=40, **RESUMABLE
    )
    whole = finetune(make(), "whole")
    with crash_before_step_four(stage):
        finetune(make(), "broken")
    assert same(finetune(make(), "broken"), whole)

    # The record of an older port's run has no hash of the contrast pairs.
    record = json.loads(Path("broken/run.json").read_text())
    del record["inputs"][ROWS_HASH]
    Path("broken/run.json").write_text(json.dumps(record))
    assert same(finetune(make(), "broken"), whole)


def test_the_saved_heads_keep_their_names_and_only_the_port_loads_them(ports, data, cli):
    port = ports["convbert"]()
    porting.pretrain(port, "rtd", data=data, max_steps=1, **QUICK)
    porting.finetune(port, "rte", task="rte", max_steps=1, **QUICK)
    names = load_file("rte/model.safetensors").keys()
    layers = {name.rpartition(".")[0] for name in names if not name.startswith("port.model.")}
    assert layers == {"port.rtd_head.1", "port.rtd_head.4", "head.1", "head.4"}
    assert "--port FILE.py:CLASS" in cli("evaluate", "--model", "rte", fails=True)


def test_faults_are_named(ports, data):
    port = ports["convbert"]()
    with pytest.raises(InputError, match="no flag learning_rate"):
        porting.pretrain(port, "x", learning_rate=1)
    with pytest.raises(InputError, match="by frequency"):
        porting.pretrain(port, "x", generator="frequency")
    with pytest.raises(
        InputError, match="Linear lacks hidden_size, vocab_size, cls_id, sep_id, tokenize"
    ):
        porting.pretrain(torch.nn.Linear(1, 1), "x", data=data, **QUICK)
    with pytest.raises(InputError, match="afin is for a T5"):
        porting.finetune(port, "x", task="afin")
    port.vocab_size = 9
    with pytest.raises(InputError, match="ids below vocab_size"):
        porting.pretrain(port, "x", data=data, **QUICK)
    assert not Path("x").exists()


@pytest.mark.parametrize(
    "member, slip, cause",
    [
        ("forward", lambda states: states.transpose(0, 1), r"\(B, T, hidden_size\)"),
        ("forward", lambda states: (states,), "gave a tuple"),
        ("tokenize", lambda tokens: list(zip(*tokens, strict=True)), "two lists"),
        (
            "tokenize",
            lambda tokens: (tokens[0], [(n, n + 1) for n in range(len(tokens[0]))]),
            "spans of characters",
        ),
        ("tokenize", lambda tokens: (tokens[0], [(0, 0)] * len(tokens[0])), "spans of characters"),
    ],
)
def test_a_slip_that_would_train_in_silence_is_named(ports, data, member, slip, cause):
    port = ports["convbert"]()
    correct = getattr(port, member)
    setattr(port, member, lambda *given: slip(correct(*given)))
    with pytest.raises(InputError, match=cause):
        porting.pretrain(port, "x", data=data, max_steps=1, **QUICK)


def test_a_port_takes_numbered_labels_negated_forms_and_a_file_without_labels(
    ports, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"The man is holding a {thing}.\tA man is here.\t{n % 2}"
        for n, thing in enumerate("abcdefgh")
    ]
    Path("own.tsv").write_text("\n".join(["a\tb\tc", *rows]))
    own = {"train": "own.tsv", "dev": "own.tsv", "columns": "a,b,c", "labels": "entailment,other"}
    model = porting.finetune(
        ports["convbert"](), "own", **own, negate=True, epochs=1, batch_size=8, **QUICK
    )
    assert json.loads(Path("own/run.json").read_text())["result"]["steps"] > 1
    assert json.loads(Path("own/first-stage/run.json").read_text())["result"]["steps"] == 1
    sets = porting.evaluate(model, file="own.tsv", columns="a,b", **QUICK)
    predicted = [row["predicted"] for row in sets["own.tsv"]["predictions"]]
    assert len(predicted) == 8 and set(predicted) <= {"entailment", "other"}
    with pytest.raises(InputError, match="--precision must be one of"):
        porting.evaluate(model, file="own.tsv", precision="float32")
