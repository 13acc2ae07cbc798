"""Encoders of `transformers` whose layouts we lack, through the same scripts as our own."""

import json
import math
import shutil
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min import load_model, load_tokenizer
from electra_min.checkpoint import hub
from electra_min.checkpoint.load import load_backbone
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.flags import MachineConfig
from electra_min.rtd.labeller import Labeller
from electra_min.training import devices, loop
from tests.processes import Python

MODERNBERT = "answerdotai/ModernBERT-base"
SST_2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = ("--data-dir", SAMPLE_DIR)
TEXT = "The man is not in the house."
PAIR = ("A man is sleeping in the house.", "No one is here.")


def save_byte_level_tokenizer(transformers, folder):
    """Like ModernBERT's, it is byte-level BPE in BERT's frame, and gives no token types."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

    special = {f"{name}_token": f"[{name.upper()}]" for name in ("unk", "cls", "sep", "pad")}
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=list(special.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train([str(SAMPLE_DIR / "rte" / "train.tsv")], trainer)
    bpe.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B [SEP]",
        special_tokens=[("[CLS]", 1), ("[SEP]", 2)],
    )
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe, model_input_names=["input_ids", "attention_mask"], **special
    )
    wrapped.save_pretrained(folder)


@pytest.fixture(scope="module")
def encoders(transformers, tokenizer, tmp_path_factory):
    """A folder with two masked language models of random weights."""
    folder = tmp_path_factory.mktemp("encoders")
    torch.manual_seed(0)
    config = transformers.ModernBertConfig(
        vocab_size=600,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=128,
        # The window is so narrow that some of the padding has no real token to attend to.
        local_attention=4,
        attention_dropout=0.1,
        bos_token_id=1,
        cls_token_id=1,
        eos_token_id=2,
        sep_token_id=2,
        pad_token_id=3,
    )
    transformers.ModernBertForMaskedLM(config).save_pretrained(folder / "modernbert")
    save_byte_level_tokenizer(transformers, folder / "modernbert")

    config = transformers.DistilBertConfig(
        vocab_size=len(tokenizer.pieces), dim=32, hidden_dim=48, n_layers=2, n_heads=4
    )
    transformers.DistilBertForMaskedLM(config).save_pretrained(folder / "distilbert")
    save_tokenizer(tokenizer, folder / "distilbert", 128)
    return folder


@pytest.fixture(params=["modernbert", "distilbert"])
def encoder(encoders, request):
    return encoders / request.param


def lama_flags(tiny):
    return ("--generator", tiny / "generator", *DATA, "--scale", 0, "--per-variant", 20)


def logits_of_transformers(transformers, head, name, *texts):
    inputs = transformers.AutoTokenizer.from_pretrained(name)(*texts, return_tensors="pt")
    auto_class = getattr(transformers, f"AutoModelFor{head}Classification")
    model, report = auto_class.from_pretrained(name, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"]
    with torch.no_grad():
        return model(inputs["input_ids"]).logits.squeeze()


def our_logits(name, *texts):
    ids = torch.tensor([load_tokenizer(name).encode(*texts).ids])
    with torch.no_grad():
        return load_model(name)(ids).squeeze()


def run_every_command(cli, transformers, model, tiny, *training):
    """Pretrain, fine-tune, score and inspect; and load both runs in `transformers`."""
    result = cli("train", "--model", model, *lama_flags(tiny), *training, "--out", "rtd")
    assert "head starts fresh" in cli.said
    assert result["evaluation"]["all"]["replaced"] > 0
    (sentence,) = cli("inspect", "--model", "rtd", TEXT)["sentences"]
    assert all(0 < probability < 1 for probability in sentence["replaced"][0])
    expected = logits_of_transformers(transformers, "Token", "rtd", TEXT)
    assert torch.equal(our_logits("rtd", TEXT), expected)

    rte = ("--task", "rte", "--dev-rows", 16, *DATA)
    result = cli("finetune", "--model", "rtd", *rte, *training, "--out", "rte")
    sets = cli("evaluate", "--model", "rte", "--dev-rows", 16)["sets"]
    assert sets["rte-dev"]["loss"] == pytest.approx(result["evaluation"]["dev"]["loss"], abs=1e-4)
    assert math.isfinite(sets["negated-rte"]["loss"])
    expected = logits_of_transformers(transformers, "Sequence", "rte", *PAIR)
    assert torch.equal(our_logits("rte", *PAIR), expected)
    (answer,) = cli("inspect", "--model", "rte", *PAIR)["pairs"][0]["answers"]
    labels = transformers.AutoConfig.from_pretrained("rte").id2label.values()
    probabilities = dict(zip(labels, expected.softmax(-1).tolist(), strict=True))
    assert answer["probabilities"] == pytest.approx(probabilities, abs=1e-5)


def test_every_command_runs_and_transformers_loads_the_runs(cli, transformers, encoder, tiny):
    run_every_command(cli, transformers, encoder, tiny, "--max-steps", 3, "--lr", 1e-3)


def test_it_can_be_held(cli, encoder, tiny):
    data = ("--data", "background", "--generator", tiny / "generator", *DATA, "--scale", 0.0001)
    steps = ("--max-steps", 2, "--batch-size", 2, "--lr", 0.02)
    cli("train", "--model", encoder, *data, *steps, "--hold", 1, "--out", "run")
    first, second, _ = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    assert first["losses"]["hold"] < 1e-6 < second["losses"]["hold"]


@pytest.mark.parametrize("command", ["train", "finetune"])
def test_a_stopped_run_ends_as_an_unbroken_one(
    cli, encoder, tiny, command, monkeypatch, two_threads
):
    data = lama_flags(tiny) if command == "train" else ("--task", "rte", *DATA)
    steps = ("--max-steps", 4, "--save-every", 2, "--batch-size", 8, "--lr", 1e-3)
    words = (command, "--model", encoder, *data, *steps, "--resume", "--out")
    threads = []
    start_threads = loop.start_threads

    def note_threads(*arguments):
        threads.append(start_threads(*arguments))
        return threads[-1]

    monkeypatch.setattr(loop, "start_threads", note_threads)
    cli(*words, "whole", "--device", "cpu")
    assert any(threads)

    schedule = loop.schedule
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "schedule", lambda step, *rest: schedule(step, *rest) + 0 / (step - 3))
        cli(*words, "broken", "--device", "cpu")
    load_model("broken")  # A checkpoint is a model too.
    cli(*words, "broken", "--device", "cpu")
    assert "Resuming after step 2" in cli.said
    weights = [Path(run, "model.safetensors").read_bytes() for run in ("whole", "broken")]
    assert weights[0] == weights[1]


@pytest.mark.parametrize("max_length", [128, 12])
@pytest.mark.parametrize("texts", [(TEXT,), PAIR])
def test_the_ids_are_those_of_transformers(transformers, encoder, texts, max_length):
    theirs = transformers.AutoTokenizer.from_pretrained(encoder)
    expected = theirs(*texts, truncation=True, max_length=max_length, return_offsets_mapping=True)
    encoding = load_backbone(str(encoder)).tokenizer.encode(*texts, max_length=max_length)
    assert encoding.ids == expected["input_ids"]
    assert encoding.offsets == expected["offset_mapping"]


def test_padding_changes_no_logit(encoder):
    model = load_backbone(str(encoder)).classifier(["yes", "no"])
    ids = torch.tensor([[5, 6, 7, 8, 0, 0, 0, 0, 0, 0]])
    assert torch.allclose(model(ids, ids > 0), model(ids[:, :4]), atol=1e-6)


def test_a_fresh_head_stands_on_the_pretrained_encoder(transformers, encoder):
    backbone = load_backbone(str(encoder))
    pretrained = transformers.AutoModel.from_pretrained(encoder).state_dict()
    discriminator = backbone.discriminator()
    for model in (discriminator, backbone.classifier(["yes", "no"])):
        torch.testing.assert_close(model.wrapped.base_model.state_dict(), pretrained)
    ids = torch.tensor([backbone.tokenizer.encode(TEXT).ids])
    assert discriminator(ids).sigmoid().mean().item() == pytest.approx(0.07, abs=0.05)


def test_a_trained_head_is_kept_for_its_own_labels_alone(cli, transformers, encoder):
    labels = {0: "Not Entailment", 1: "ENTAILMENT"}
    auto_class = transformers.AutoModelForSequenceClassification
    trained = auto_class.from_pretrained(encoder, id2label=labels)
    trained.save_pretrained("nli")
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained("nli")

    still = ("--max-steps", 1, "--lr", 0)
    result = cli("finetune", "--model", "nli", "--task", "rte", *DATA, *still, "--out", "rte")
    assert result["labels"] == ["not_entailment", "entailment"]
    assert "starts fresh" not in cli.said
    assert torch.equal(our_logits("rte", *PAIR), our_logits("nli", *PAIR))

    other = load_backbone("nli").classifier(["yes", "no"])
    assert not torch.equal(other.wrapped.classifier.weight, trained.classifier.weight)


def test_a_trained_rtd_head_is_kept(cli, encoder, tiny):
    words = ("train", *lama_flags(tiny), "--max-steps", 1)
    cli(*words, "--model", encoder, "--out", "first")
    cli(*words, "--model", "first", "--lr", 0, "--out", "second")
    assert "starts fresh" not in cli.said
    assert torch.equal(our_logits("second", TEXT), our_logits("first", TEXT))


@pytest.mark.parametrize("task", ["stsb", "commonsenseqa"])
def test_a_head_with_one_output_is_trained_and_scored(cli, encoder, task):
    flags = ("--task", task, *DATA, "--max-steps", 1, "--max-length", 64)
    result = cli("finetune", "--model", encoder, *flags, "--out", "run")
    loss = cli("evaluate", "--model", "run")["sets"][f"{task}-dev"]["loss"]
    assert loss == pytest.approx(result["evaluation"]["dev"]["loss"], abs=1e-4)


def test_faults_are_named(cli, transformers, encoders, tiny):
    source = encoders / "distilbert"

    def train(model, *flags):
        return cli("train", "--model", model, *lama_flags(tiny), *flags, "--out", "x", fails=True)

    assert "at most 128 tokens" in train(source, "--max-length", 200)
    assert "--joint needs" in train(source, "--joint")
    assert "no classification head" in cli("evaluate", "--model", source, fails=True)

    weights = shutil.copytree(source, Path("damaged")) / "model.safetensors"
    tensors = load_file(source / "model.safetensors")
    del tensors["distilbert.transformer.layer.1.ffn.lin1.weight"]
    save_file(tensors, weights, {"format": "pt"})
    assert "lacks the tensor transformer.layer.1.ffn.lin1.weight" in train("damaged")
    weights.write_bytes(weights.read_bytes()[:1000])
    assert "transformers cannot load damaged" in train("damaged")

    for model_type, cause in [("unheard-of", "transformers cannot load"), ("bart", "a decoder")]:
        Path("damaged/config.json").write_text(json.dumps({"model_type": model_type}))
        with pytest.raises(InputError, match=cause):
            load_backbone("damaged")

    tokenizer = shutil.copytree(encoders / "modernbert", Path("unframed")) / "tokenizer.json"
    stated = json.loads(tokenizer.read_text(encoding="utf-8"))
    tokenizer.write_text(json.dumps({**stated, "post_processor": None}))
    assert "not an encoder that reads [CLS]" in train("unframed")
    assert not Path("x").exists()


@pytest.fixture
def make_nli(transformers, tokenizer, tmp_path):
    """Saves a classifier of this layout, whose tokenizer states no limit of length."""

    def make(model_type, **options):
        config = transformers.AutoConfig.for_model(
            model_type,
            vocab_size=len(tokenizer.pieces),
            hidden_size=16,
            intermediate_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            id2label={0: "entailment", 1: "not_entailment"},
            **options,
        )
        folder = tmp_path / model_type
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
        save_tokenizer(tokenizer, folder, int(1e30))
        return str(folder)

    return make


@pytest.mark.parametrize(
    ("model_type", "longest"), [("xlm-roberta", 38), ("mpnet", 38), ("ibert", 38), ("albert", 40)]
)
def test_a_long_row_is_cut_to_what_the_positions_allow(cli, make_nli, model_type, longest):
    model = make_nli(model_type, max_position_embeddings=40)
    backbone = load_backbone(model)
    assert backbone.longest == longest
    with pytest.raises((IndexError, RuntimeError)):
        backbone.classifier()(torch.full((1, longest + 1), 9))
    Path("long.csv").write_text(f"premise,hypothesis,label\n{'the man ' * 50},no,entailment\n")
    [scores] = cli("evaluate", "--model", model, "--file", "long.csv")["sets"].values()
    assert scores["truncated"]["rows"] == 1


@pytest.mark.parametrize(
    ("model_type", "options"),
    [("gpt2", {}), ("llama", {}), ("bert", {"is_decoder": True}), ("xlm", {"causal": True})],
)
def test_a_causal_model_is_refused_with_the_cause(make_nli, model_type, options):
    with pytest.raises(InputError, match="see only those before them"):
        load_backbone(make_nli(model_type, **options))


@pytest.mark.parametrize(("model_type", "precision"), [("deberta", "fp32"), ("deberta-v2", "bf16")])
def test_deberta_runs_where_half_precision_is_the_default(
    cli, make_nli, monkeypatch, model_type, precision
):
    monkeypatch.setattr(devices, "_fastest_precision", lambda device: "bf16")
    model = make_nli(model_type, relative_attention=True, pos_att_type=["c2p", "p2c"])
    Path("own.csv").write_text("premise,hypothesis,label\na,b,entailment\nc,d,not_entailment\n")
    own = ("--train", "own.csv", "--dev", "own.csv", "--device", "cpu")
    cli("finetune", "--model", model, *own, "--out", "run")
    assert json.loads(Path("run/run.json").read_text())["precision"] == precision
    assert cli("evaluate", "--model", "run", "--device", "cpu")["precision"] == precision
    assert len(Labeller("rte", model, MachineConfig(device="cpu"))([PAIR])) == 1


@pytest.mark.parametrize("room", [100, 5000])
def test_a_full_disk_gives_one_message(encoder, tmp_path, room):
    resource = pytest.importorskip("resource")
    backbone = load_backbone(str(encoder))
    model = backbone.discriminator()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"Cannot write .*run.* Is the disk full"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            backbone.save(model, tmp_path / "run")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "run").exists()


def test_a_token_that_has_expired_does_not_stop_transformers(encoders, local_hub, monkeypatch):
    """`huggingface_hub` reads its variables when it is imported, so this takes a new process."""
    local_hub.publish("org/name", encoders / "modernbert")
    local_hub.refuse_tokens()
    monkeypatch.setenv("HF_TOKEN", "expired")
    code = "import electra_min; electra_min.load_model('org/name')"
    Python("-c", code).output()


def test_without_the_extra_the_error_names_it(cli, tiny, monkeypatch):
    config = shutil.copytree(tiny / "discriminator", Path("other")) / "config.json"
    config.write_text(json.dumps({"model_type": "modernbert"}))
    monkeypatch.setitem(sys.modules, "transformers", None)
    message = cli("inspect", "--model", "other", TEXT, fails=True)
    assert "'modernbert'" in message
    assert 'pip install -e ".[transformers]"' in message


@pytest.fixture
def hub_cache(monkeypatch):
    """Keeps the usual cache of models, which `cli` would move into the test's own folder."""
    monkeypatch.setenv("HF_HUB_CACHE", str(hub.cache_root()))


@pytest.mark.slow
def test_modernbert_runs_every_command(hub_cache, served, cli, transformers, tiny):
    served(MODERNBERT)
    run_every_command(cli, transformers, MODERNBERT, tiny, "--max-steps", 2, "--batch-size", 4)


@pytest.mark.slow
def test_a_sentiment_model_loads_with_its_head(served, transformers):
    served(SST_2)
    assert load_backbone(SST_2).labels == ("negative", "positive")
    for text, label in [("The film is good.", 1), ("The film is not good.", 0)]:
        logits = our_logits(SST_2, text)
        assert torch.equal(logits, logits_of_transformers(transformers, "Sequence", SST_2, text))
        assert logits.argmax() == label


def test_a_folder_without_a_tokenizer_is_refused(encoders, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(encoders / "distilbert" / name, tmp_path)
    with pytest.raises(InputError, match="has no tokenizer's files"):
        load_backbone(str(tmp_path))


def test_an_added_token_without_an_embedding_is_named(encoders, transformers, tmp_path):
    folder = shutil.copytree(encoders / "distilbert", tmp_path / "model")
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    theirs.add_tokens(["zebra"])
    theirs.save_pretrained(folder)
    tokenizer = load_backbone(str(folder)).tokenizer
    assert tokenizer.encode(TEXT).ids == theirs(TEXT)["input_ids"]
    with pytest.raises(InputError, match="resize_token_embeddings"):
        tokenizer.encode("A zebra.")


def test_a_model_that_reads_no_text_is_named(encoders, transformers, tmp_path):
    folder = shutil.copytree(encoders / "distilbert", tmp_path / "images")
    transformers.ResNetConfig().save_pretrained(folder)
    with pytest.raises(InputError, match=r"transformers cannot load .*vocab_size"):
        load_backbone(str(folder))
