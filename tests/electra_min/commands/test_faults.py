"""Files, models and mishaps as users have them. Each gives the right result, or its cause."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from safetensors.torch import load_file, save_file

import electra_min
from data_prep import InputError
from data_prep.files import console
from data_prep.files.storage import atomic_path, claimed, writing_in
from data_prep.negation import sentences
from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.corpora import read_corpus
from data_prep.sources.lama import read_relations
from data_prep.sources.own_pairs import PairReader
from electra_min.checkpoint import hub
from electra_min.commands import inspect_view
from electra_min.commands.main import main
from electra_min.training import cpu
from electra_min.training import run as run_module
from electra_min.training.devices import Hardware

ROOT = Path(__file__).parents[3]
NAMES = ("entailment", "neutral", "contradiction")
ROWS = [
    ("The ferry left at noon.", "A boat left.", 0),
    ("Two dogs run.", "The dogs are brothers.", 1),
    ("Ann greeted the baker.", "Ann did not speak.", 2),
    ("The shop is shut.", "The shop is not open.", 0),
]
posix = pytest.mark.skipif(os.name != "posix", reason="it closes a POSIX pipe")


def write(name, header, rows, delimiter=","):
    lines = [header] * bool(header) + [delimiter.join(map(str, row)) for row in rows]
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Path(name)


def named(rows=ROWS):
    return [(premise, hypothesis, NAMES[label]) for premise, hypothesis, label in rows]


@pytest.fixture
def tune(cli, tiny):
    def tune(*flags, out="run", fails=False):
        how = ("--model", tiny / "discriminator", "--max-steps", 2, "--precision", "fp32")
        return cli("finetune", *how, "--out", out, *flags, fails=fails)

    return tune


@pytest.fixture
def nli(tune):
    """A model of NLI that has no run's record, as one from the hub."""
    file = write("clean.csv", "premise,hypothesis,label", named())
    tune("--train", file, "--dev", file, out="nli")
    Path("nli/run.json").unlink()
    return Path("nli")


@pytest.fixture
def score(cli):
    def score(model, file, *flags):
        return cli("evaluate", "--model", model, "--file", file, *flags)["sets"][Path(file).name]

    return score


def edit_json(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


@pytest.mark.parametrize("header", ["text,label", "review,mood"])
def test_one_column_never_has_two_roles(tune, header):
    rng = random.Random(0)
    rows = [(f"the house is {n}", rng.choice(["a", "no"])) for n in range(200)]
    train, dev = write("t.csv", header, rows[:100]), write("d.csv", header, rows[100:])
    flags = ("--columns", header, "--max-steps", 40, "--lr", 0.01)
    assert tune("--train", train, "--dev", dev, *flags)["evaluation"]["dev"]["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("second", "single"),
    [(["b", "a", "b"], True), (["0", "1", "0"], True), (["x", "y", "y"], False)],
)
def test_a_second_column_of_labels_is_no_hypothesis(tmp_path, second, single):
    rows = [(f"text {n}", "aba"[n % 3], second[n % 3]) for n in range(12)]
    file = write(tmp_path / "a.csv", "text,label,other", rows)
    assert (PairReader("text,other").read(file).pairs[0].hypothesis == "") == single


def test_numbers_in_a_second_column_are_labels_that_need_names(tmp_path):
    file = write(tmp_path / "a.csv", "review,mood", [("Fine.", 1), ("Not fine.", 0)])
    with pytest.raises(InputError, match="use --labels"):
        PairReader("review,mood").read_for_model(file, ("negative", "positive"))


def test_a_run_knows_what_its_two_columns_are(cli, tune, score):
    file = write("a.csv", "review,mood", [(f"text {n}", n % 2) for n in range(8)])
    tune("--train", file, "--columns", "review,mood", "--labels", "bad,good")
    assert score("run", write("b.csv", "review,mood", [("a", 1)]))["majority"] == 1
    assert "accuracy" not in score("run", write("c.csv", "review,mood", [("a", "")]))
    assert len(cli("inspect", "--model", "run", "--file", file)["pairs"]) == 8
    assert "no rows" in cli(
        "evaluate", "--model", "run", "--file", write("d.csv", "review,mood", []), fails=True
    )

    file = write("e.csv", "premise,claim,label", named())
    tune("--train", file, "--dev", file, "--columns", "premise,claim", out="pairs")
    assert score("pairs", write("f.csv", "premise,hypothesis,label", named()))["rows"] == 4


def test_an_old_model_and_its_run_are_compared_on_rows_that_neither_saw(cli, nli):
    cli("finetune", "--model", nli, "--train", "clean.csv", "--max-steps", 1, "--out", "new")
    models = ("--model", nli, "--model", "new")
    assert cli("evaluate", *models)["sets"]["clean.csv"]["rows"] == 1 and "flatter" not in cli.shown
    assert cli("evaluate", *models, "--file", "clean.csv") and "flatter" in cli.shown


def test_the_runs_flags_are_kept_where_they_fit(cli, tune, score):
    rows = [(a, b, "neutral", label) for a, b, label in ROWS]
    file = write("two.csv", "premise,hypothesis,label,corrected", rows)
    flags = ("--columns", "premise,hypothesis,corrected", "--labels", ",".join(NAMES))
    tune("--train", file, "--dev", file, *flags)
    own = cli("evaluate", "--model", "run")["sets"]["two.csv"]
    del own["cautions"]  # Its training file and its dev file are one.
    assert score("run", file).items() >= own.items()
    assert score("run", shutil.copy(file, "other.csv")).items() >= own.items()
    assert "is read with --columns" in cli.said and "is read with --labels" in cli.said
    assert score("run", write("plain.csv", "sentence1,sentence2,label", named())) == own
    assert "is read with" not in cli.said


@pytest.mark.parametrize("layout", ["wordpiece", "bpe"])
def test_added_tokens_get_the_ids_of_transformers_and_are_kept(
    cli, tiny, tiny_roberta, transformers, layout
):
    source = tiny / "discriminator" if layout == "wordpiece" else tiny_roberta
    folder = Path(shutil.copytree(source, "added"))
    model = transformers.AutoModel.from_pretrained(folder)
    size = model.config.vocab_size
    model.resize_token_embeddings(size + 2, mean_resizing=False)
    model.save_pretrained(folder)
    (folder / "added_tokens.json").write_text(json.dumps({"zorblat": size, "qux-9": size + 1}))
    text = "the zorblat is no qux-9"
    expected = transformers.AutoTokenizer.from_pretrained(folder)(text)["input_ids"]
    assert {size, size + 1} <= set(expected)
    file = write("a.csv", "premise,hypothesis,label", named())
    cli("finetune", "--model", folder, "--train", file, "--max-steps", 1, "--out", "run")
    for name in (folder, "run"):
        assert electra_min.load_tokenizer(name).encode(text).ids == expected


@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_a_second_run_in_one_folder_is_refused(tune, flags):
    file = write("a.csv", "premise,hypothesis,label", named())
    with claimed(Path("runs/a")):
        message = tune("--train", file, *flags, out="runs/a", fails=True)
    assert "Another run is still using" in message and not Path("runs").exists()
    assert tune("--train", file, *flags, out="runs/a")["steps"] == 2


def test_a_run_holds_its_folder_while_it_trains(tune, monkeypatch):
    def intrude(run, step, **values):
        with claimed(run.folder):
            pass

    monkeypatch.setattr(run_module.Run, "log", intrude)
    file = write("a.csv", "premise,hypothesis,label", named())
    assert "Another run" in tune("--train", file, fails=True)


def test_a_model_with_no_record_reads_at_its_own_length(nli, score):
    tensors = load_file(nli / "model.safetensors")
    key = next(key for key in tensors if "position_embeddings" in key)
    save_file({**tensors, key: tensors[key].repeat(4, 1)}, nli / "model.safetensors")
    edit_json(nli / "config.json", max_position_embeddings=512)
    file = write("long.csv", "premise,hypothesis,label", [("the " * 300, "no", "neutral")])
    assert score(nli, file)["truncated"]["rows"] == 0
    assert score(nli, file, "--max-length", 128)["truncated"]["rows"] == 1


def test_no_flag_is_ignored(cli, nli, score):
    assert score(nli, "clean.csv", "--dev-rows", 2)["rows"] == 2
    score(nli, "clean.csv", "--split", "all", "--judge", "none")
    assert "--split chooses" in cli.said and "--judge is for" in cli.said


def test_ndjson_is_json_lines(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"text": "One."}\n{"text": "Two."}\n')
    assert [d.paragraphs for d in read_corpus(tmp_path / "a.ndjson")] == [["One."], ["Two."]]


def test_one_and_one_point_zero_are_one_label(tune, score):
    mixed = write("m.csv", "premise,hypothesis,label", [*ROWS, ("a", "b", "1.0")])
    assert tune("--train", mixed, "--dev", mixed)["labels"] == ["0", "1", "2"]
    floats = write("f.csv", "premise,hypothesis,label", [(a, b, float(n)) for a, b, n in ROWS])
    assert tune("--train", floats, "--dev", mixed, out="floats")["labels"] == ["0.0", "1.0", "2.0"]
    assert score("floats", mixed)["rows"] == score("run", floats)["rows"] + 1


def test_cues_as_people_type_them():
    for text in ("They dont like it.", "She cant go.", "It isn´t open.", "He DOESNT know."):
        assert count_cues(text) == 1
    assert count_cues("A scant and vacant front.") == 0


def test_leaked_rows_and_disputed_labels_are_counted(cli, tune):
    rows = named()
    train = write("t.csv", "premise,hypothesis,label", [*rows, (*rows[0][:2], "neutral")])
    dev = write("d.csv", "premise,hypothesis,label", [*rows[:2], ("a", "b", "neutral")])
    tune("--train", train, "--dev", dev)
    assert "on 2 of the 3 rows of its dev set" in cli.shown and "copies of 1 pair." in cli.shown


def test_a_three_way_model_on_a_two_way_file(cli, nli, score):
    rows = [(a, b, "non-entailment" if label else "entailment") for a, b, label in ROWS]
    file = write("two.txt", "sentence1\tsentence2\tgold_label", rows, "\t")
    score(nli, "clean.csv", "--predictions", "three.jsonl")
    score(nli, file, "--predictions", "two.jsonl")
    three, two = (
        json.loads(Path(f"{n}.jsonl").read_text().split("\n")[0]) for n in ("three", "two")
    )
    others = three["probabilities"]["neutral"] + three["probabilities"]["contradiction"]
    assert two["probabilities"]["non_entailment"] == pytest.approx(others)


def test_labels_that_are_not_listed_keep_their_names(tmp_path):
    rows = [("a", "b", "entailment"), ("a", "c", "contradictory")]
    file = write(tmp_path / "a.tsv", "premise\thypo\tlabel", rows, "\t")
    pairs = PairReader(None, "contradictory=contradiction").read(file).pairs
    assert [pair.label for pair in pairs] == ["entailment", "contradiction"]


def test_number_n_is_output_n(cli, nli, score):
    expected = score(nli, "clean.csv")
    order = list(json.loads((nli / "config.json").read_text())["id2label"].values())
    edit_json(nli / "config.json", id2label={n: f"LABEL_{n}" for n in range(3)})
    rows = [(a, b, order.index(label)) for a, b, label in named()]
    file = write("int.csv", "premise,hypothesis,label", rows)
    assert score(nli, file)["loss"] == expected["loss"]
    assert score(nli, file, "--labels", ",".join(order))["confusion"] == expected["confusion"]
    flags = ("--train", file, "--dev", file, "--labels", ",".join(order), "--max-steps", 1)
    before = cli("finetune", "--model", nli, *flags, "--out", "more")["before"]["dev"]
    assert before["loss"] == pytest.approx(expected["loss"], abs=0.01)


@pytest.mark.parametrize("header", ["", "premise\thypothesis\tlabel"])
def test_columns_by_number(nli, score, header):
    file = write("a.tsv", header, named(), "\t")
    assert score(nli, file, "--columns", "1,2,3") == score(nli, "clean.csv")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a\tb\tentailment\n", "--columns 1,2,3"),
        (b'[{"id": 0, "data": {"premise": "a", "hypothesis": "b"}}]', "nested inside 'data'"),
        (b'// note\n{"premise": "a", "hypothesis": "b"}\n', "JSON begins at line 2"),
        (b"PAR1\x15\x04\x00", "Parquet. Save it as CSV"),
        (b"evidence,claim,label\na,b,yes\n", "lacks the hypothesis|no header row"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_true_cause(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        PairReader().read(tmp_path / "a")
    assert ("--columns" in str(raised.value)) == (b"\t" in content or b"claim" in content)


def test_compiled_weights_load(nli, score):
    expected = score(nli, "clean.csv")
    tensors = load_file(nli / "model.safetensors")
    save_file({f"_orig_mod.{k}": v.clone() for k, v in tensors.items()}, nli / "model.safetensors")
    assert score(nli, "clean.csv") == expected


def test_shards_load_from_a_folder_and_from_the_hub(nli, score, local_hub, transformers):
    expected = score(nli, "clean.csv")
    shutil.copytree(nli, "shards", ignore=shutil.ignore_patterns("*.safetensors"))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(nli)
    model.save_pretrained("shards", max_shard_size="50KB")
    assert len(list(Path("shards").glob("*.safetensors"))) > 1
    local_hub.publish("org/shards", Path("shards"))
    assert score("shards", "clean.csv") == score("org/shards", "clean.csv") == expected


def test_a_missing_folder_gets_the_nearest_name(cli, local_hub):
    for name in ("runs/lama-rte", "runs/base"):
        Path(name).mkdir(parents=True)
    message = cli("evaluate", "--model", "runs/lama-ret", "--task", "rte", fails=True)
    assert "is missing" in message and "lama-rte" in message and "TOKEN" not in message


def test_faults_are_found_before_the_large_downloads(cli, nli, local_hub, tiny, tiny_t5):
    local_hub.publish("org/nli", nli)
    local_hub.publish("org/t5", tiny_t5)
    local_hub.publish("org/mlm", tiny / "generator")
    wrong = write("wrong.csv", "a,b,c", named())
    for words, cause in [
        (("evaluate", "--model", "org/nli", "--file", wrong), "no header"),
        (("finetune", "--model", "org/nli", "--train", wrong, "--out", "x"), "no header"),
        (("train", "--model", "org/nli", "--facts", wrong, "--out", "x"), "no header"),
        (("evaluate", "--model", "org/mlm", "--file", "clean.csv"), "no classification head"),
        (("finetune", "--model", "org/t5", "--task", "mnli", "--out", "x"), "is a T5's"),
    ]:
        assert cause in cli(*words, fails=True)
        assert "is not there yet" not in cli.said
    assert not [path for path, _ in local_hub.requests if "safetensors" in path]


def start(*words, **pipes):
    command = [sys.executable, "-m", "electra_min", *map(str, words)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes)


@posix
@pytest.mark.slow
def test_closed_pipes_end_quietly_and_lose_nothing(nli, tiny):
    file = write("many.csv", "premise,hypothesis", [("the " * 30, n) for n in range(2000)])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    flags = ("--model", tiny / "discriminator", "--train", "clean.csv", "--out", "run")
    with start("finetune", *flags, **pipes) as training:
        training.stderr.close()
        with start("evaluate", "--model", nli, "--file", file, **pipes) as scoring:
            assert b"=>" in scoring.stdout.readline()
            scoring.stdout.close()
            assert b"Error" not in scoring.stderr.read()
        assert b"dev" in training.stdout.read()
    assert scoring.returncode == training.returncode == 0
    assert json.loads(Path("run/run.json").read_text())["result"]


def test_a_run_that_moved_with_its_data_names_the_flag(cli, tune):
    file = write("a.csv", "premise,hypothesis,label", named())
    tune("--train", file, "--dev", file)
    file.rename("b.csv")
    assert "--file" in cli("evaluate", "--model", "run", fails=True)


@pytest.mark.parametrize("unit", ["Dr. A. ", "A (b. ", "It is. so. ", "."])
def test_splitting_reads_each_character_a_few_times(monkeypatch, unit):
    read = []
    count_brackets = sentences._open_brackets
    monkeypatch.setattr(
        sentences, "_open_brackets", lambda text: read.append(len(text)) or count_brackets(text)
    )
    text = (unit * 30_000).strip()
    assert " ".join(sentences.split_sentences(text)) == text
    assert sum(read) <= 3 * len(text)


def test_the_next_run_removes_what_a_kill_left_in_the_cache(cli, tiny):
    models = ("--model", tiny / "discriminator", "--generator", "frequency")
    words = ("prepare", *models, "--data-dir", SAMPLE_DIR, "--cache-dir", "cache", "--scale", 1e-4)
    Path("cache/data").mkdir(parents=True)
    left = Path("cache/data/.background-0123.jsonl.0123abcd.tmp")
    left.touch()
    cli(*words)
    assert not left.exists()
    with writing_in(Path("cache/data")), atomic_path(Path("cache/data/other")) as in_use:
        in_use.touch()
        cli(*words)
        assert in_use.exists()


@pytest.mark.parametrize("variable", ["HF_HOME", "HF_TOKEN_PATH"])
def test_the_token_is_read_where_login_writes_it(local_hub, tiny, tmp_path, monkeypatch, variable):
    (tmp_path / "token").write_text("secret\n")
    monkeypatch.delenv("HF_TOKEN_PATH", raising=False)
    monkeypatch.setenv(variable, str(tmp_path if variable == "HF_HOME" else tmp_path / "token"))
    local_hub.publish("org/a", tiny / "discriminator")
    hub.resolve("org/a")
    assert {token for _, token in local_hub.requests} == {"Bearer secret"}


def test_the_device_and_the_time_come_before_anything_else(cli, tune):
    tune("--train", write("a.csv", "premise,hypothesis,label", named()), "--device", "cpu")
    assert "on the CPU" in cli.said.splitlines()[0] and "minutes" in cli.said.splitlines()[0]


def test_fp16_training_is_refused_on_mps(tune, monkeypatch):
    mps = Hardware(torch.device("mps"), "fp16", 512)
    monkeypatch.setattr(run_module, "choose_hardware", lambda config: mps)
    assert "On MPS" in tune("--task", "rte", fails=True)


def test_on_mps_tokens_are_drawn_on_the_cpu():
    on_mps = mock.MagicMock(is_cpu=False, is_mps=True, device="cpu")
    on_mps.cpu.return_value = torch.tensor([[0.0, 1.0, 0.0]] * 50)
    on_mps.__len__.return_value = 50
    assert cpu.multinomial(on_mps).tolist() == [1] * 50


@pytest.mark.parametrize("is_new_terminal", [False, True])
def test_windows_old_console_gets_no_colours(monkeypatch, is_new_terminal):
    terminal = SimpleNamespace(platform="win32", stdout=SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(inspect_view, "sys", terminal)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("WT_SESSION", raising=False)
    if is_new_terminal:
        monkeypatch.setenv("WT_SESSION", "1")
    assert ("\x1b" in inspect_view._figure(0.5, 3)) == is_new_terminal


def test_a_terminal_gets_no_escape_code_from_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    progress = console.Progress("work", 2)
    progress.drawn -= 1
    progress.update(1)
    console.say("done")
    shown = capsys.readouterr().err
    assert "work [#####" in shown and "\x1b" not in shown


def test_a_relation_with_another_relations_negation_is_dropped(tmp_path):
    templates = {
        "P103": ("The native language of [X] is [Y] .", "[X] is not owned by [Y] ."),
        "P190": ("[X] and [Y] are twin cities .", "The native language of [X] is not [Y] ."),
        "P127": ("[X] is owned by [Y] .", "[X] is not owned by [Y] ."),
    }
    with (tmp_path / "relations.jsonl").open("w") as file:
        for name, (template, negated) in templates.items():
            row = {"relation": name, "template": template, "template_negated": negated}
            print(json.dumps(row), file=file)
            (tmp_path / f"{name}.jsonl").write_text('{"sub_label": "Bo", "obj_label": "Acme"}')
    assert [name for name, _ in read_relations(tmp_path, Counter())] == ["P127"]


@pytest.mark.parametrize(
    ("words", "nearest"),
    [
        (["finetune", "--modle", "x"], "--model"),
        (["evaluate", "--detail"], "--details"),
        (["trian"], "train"),
    ],
)
def test_a_mistyped_flag_gets_the_nearest(capsys, words, nearest):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    [line] = capsys.readouterr().err.splitlines()
    assert f"The nearest is {nearest}." in line
