"""Users' own pairs, corpus and facts, from flags to results."""

import bz2
import csv
import json
import lzma
from collections import Counter
from pathlib import Path

import pytest

from data_prep import InputError
from data_prep.sources.corpora import read_corpus
from data_prep.sources.lama import read_facts
from data_prep.sources.own_pairs import PairReader

ROWS = [("a", "a", "yes"), ("a", "not a", "no"), ("=1+1", "@café, b", "no")]


def table(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return Path(name)


@pytest.fixture
def tune(cli, tiny):
    def tune(file, *flags):
        how = (
            "--model",
            tiny / "discriminator",
            *"--max-steps 2 --precision fp32 --device cpu".split(),
        )
        return cli("finetune", *how, "--train", file, "--dev", file, "--out", file.stem, *flags)

    return tune


def test_other_columns_and_numbered_labels_give_the_run_of_a_clean_file(cli, tune):
    tune(table("clean.csv", ("premise", "hypothesis", "label"), ROWS))
    rows = [(float(label == "no"), b, a, "x") for a, b, label in ROWS] + [(-1, "b", "a", "x")]
    odd = table("odd.csv", ("Class", "Claim", "Doc, cut", "premise"), rows)
    tune(odd, "--columns", '"doc, cut", claim, class', "--labels", "Yes,No")
    assert "skipped 1 of 4 rows" in cli.said
    assert (
        Path("odd/model.safetensors").read_bytes() == Path("clean/model.safetensors").read_bytes()
    )
    scores = cli("evaluate", "--model", "odd", "--overlaps")["sets"]["odd.csv"]
    assert (scores["rows"], scores["overlaps"]["1-fine-tuning"]["same_pair"]) == (3, 3)
    again = cli("evaluate", "--model", "odd", "--file", odd)["sets"]["odd.csv"]
    assert again["loss"] == scores["loss"]
    named = ("--file", odd, "--labels", "7=yes")
    assert "use --labels" in cli("evaluate", "--model", "odd", *named, fails=True)
    assert "there is none" in cli(
        "finetune", "--task", "rte", "--labels", "a,b", "--out", "x", fails=True
    )


def test_labels_by_value_and_one_that_was_not_named(tmp_path):
    path = table(
        tmp_path / "a.csv",
        ("premise", "hypothesis", "label"),
        [("a", "b", n) for n in ("1", "N", "yes", 3)],
    )
    assert [pair.label for pair in PairReader(None, "1=yes,n=No,3=-").read(path).pairs] == [
        "yes",
        "no",
        "yes",
    ]
    with pytest.raises(InputError, match="line 5: the label '3' is not one of yes, no"):
        PairReader(None, "1=yes,n=No").read(path, ("yes", "no"))


@pytest.mark.parametrize(
    "flags", [("a,a",), ("a,,c",), ("a,b,c,d",), (None, "a,1=b"), (None, "1=a,1=b")]
)
def test_flags_that_say_nothing_clear_are_refused(flags):
    with pytest.raises(InputError, match="names the"):
        PairReader(*flags)


def test_a_file_without_labels_gets_the_predictions_that_it_would_get_with_them(cli, tune):
    tune(labelled := table("run.csv", ("premise", "hypothesis", "label"), ROWS))
    tune(labelled, "--seed", 1, "--out", "other")
    scoring = ("evaluate", "--model", "run", "--model", "other", "--precision", "fp32", "--file")
    cli(*scoring, labelled, "--predictions", "out.jsonl")
    expected = [
        json.loads(line)["probabilities"]
        for line in Path("out.jsonl").read_text("utf-8").splitlines()
    ]
    for blank in ((), ("",), ("-",), (-1,)):
        file = table(
            "new.csv",
            ("premise", "hypothesis", "label")[: 2 + len(blank)],
            [r[:2] + blank for r in ROWS],
        )
        result = cli(*scoring, file)
        assert [row["probabilities"] for row in result["predictions"]] == expected
        assert "accuracy" not in result["sets"]["new.csv"] and "no scores" in cli.said
    assert "a => not a" in cli.shown and "3 rows without labels" in cli.shown
    assert "no header row" in cli(
        *scoring, file, "--columns", "premise,hypothesis,gold", fails=True
    )

    for _ in range(2):  # it may replace its own output
        cli(*scoring, file, "--predictions", "out.csv")
    with open("out.csv", encoding="utf-8-sig", newline="") as written:
        rows = list(csv.DictReader(written))
    assert [float(row["p(yes)"]) for row in rows] == [chances["yes"] for chances in expected]
    assert (rows[2]["premise"], rows[2]["hypothesis"]) == ("'=1+1", "'@café, b")
    assert "would overwrite" in cli(*scoring, file, "--predictions", file, fails=True)
    assert "is a file" in cli(*scoring, file, "--predictions", "new.csv/out.csv", fails=True)


@pytest.fixture
def prepare(cli, tiny, local_hub):
    """With an empty data folder, which nothing may be fetched into."""

    def prepare(*flags, **options):
        how = (
            "--model",
            tiny / "discriminator",
            *"--generator frequency --data-dir none --preview 99".split(),
        )
        result = cli("prepare", *how, *flags, **options)
        assert not Path("none").exists()
        return result

    return prepare


def test_a_corpus_is_used_whole_and_gives_facts(prepare):
    Path("texts/more").mkdir(parents=True)
    Path("texts/a.txt").write_bytes("Title\r\n\r\nThe café is in\r\nParis.\r\n".encode("utf-16"))
    words = [f"w{n}" for n in range(150)]
    Path("texts/more/b.md").write_text(
        " ".join(words) + " " + "." * 200 + "\n\nThe ferry was a steamer."
    )
    built = prepare("--corpus", "texts", "--facts", "corpus")
    rows = [json.loads(line) for line in Path(built["file"]).read_text("utf-8").splitlines()]
    used = " ".join(row["text"] for row in rows if row["source"] == "corpus").split()
    assert set(words) < set(used) and len(used) == 150 + 11
    assert "The café is not in [[Paris]]." in built["preview"]["negated-3"]
    assert prepare("--corpus", "texts/a.txt", "--data", "background")["counts"] == {"corpus": 1}
    assert built["dropped"]["word that is longer than a block"] == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--corpus", "missing"), "neither a file nor a folder"),
        (("--facts", "corpus"), "Give that too"),
        (("--facts", "twice.csv", "--data", "background"), "Give --data expanded-lama"),
        (("--corpus", "empty.txt", "--data", "background"), "has no text"),
        (("--corpus", "empty.txt", "--data", "cd-sco"), "is the background of"),
        (
            ("--facts", "twice.csv", "--scale", 0, "--per-variant", 1),
            "line 2: each sentence must hold the answer 'a'",
        ),
    ],
)
def test_a_bad_corpus_or_fact_is_named(prepare, flags, cause):
    Path("empty.txt").write_text("\n \n")
    table("twice.csv", ("fact", "negation", "answer"), [("a is a.", "a is not a.", "a")])
    assert cause in prepare(*flags, fails=True)


def test_a_table_of_facts_gives_the_rows_of_lamas_form(prepare):
    row = {
        "masked_sentences": ["Owls hunt [MASK]."],
        "negated": ["Owls do not hunt [MASK]."],
        "obj_label": "mice",
    }
    Path("facts.jsonl").write_text(json.dumps(row))
    table(
        "facts.csv",
        ("Answer", "Affirmative", "Negated"),
        [("mice", "Owls hunt mice.", "Owls do not hunt [MASK].")],
    )
    built = [
        prepare("--facts", name, "--scale", 0, "--per-variant", 1)
        for name in ("facts.jsonl", "facts.csv")
    ]
    assert built[0]["preview"] == built[1]["preview"]
    assert built[1]["preview"]["negated-3"] == ["Owls do not hunt [[mice]]."]


def read(text, tmp_path, reader=None, encoding="utf-8", how="read"):
    (path := tmp_path / "pairs").write_bytes(
        text.encode(encoding) if isinstance(text, str) else text
    )
    return getattr(reader or PairReader(), how)(path)


@pytest.mark.parametrize(
    "part", ["premise,hypothesis,label\na,b,yes\n", '{"text": "a", "text2": "b", "label": "yes"}\n']
)
def test_two_files_joined_with_their_byte_order_marks(part, tmp_path):
    assert [pair.label for pair in read(2 * f"\ufeff{part}", tmp_path).pairs] == ["yes", "yes"]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("premise,hypothesis,label\na,b,\n", "line 2: the label is empty"),
        ("premise,hypothesis,labels\na,b,c\n", "Line 1 lacks the label"),
        (
            "premise,hypothesis,label,notes\nWell, a,b,yes,\na,b,no,\n",
            "line 2: a field more than line 3",
        ),
        ('{"premise": NaN, "hypothesis": "b", "label": "c"}', "the premise is empty"),
        ('{\n  "data": []\n}', "spreads an object over lines"),
        ('[["premise", "hypothesis", "label"], ["a", "b", "c"]]', "must be a JSON object"),
        (b"PK\x03\x04\x14\x00", "a workbook"),
        (lzma.compress(b"premise"), "packed with xz"),
        (bz2.compress(b"premise"), "packed with bzip2"),
    ],
)
def test_the_message_names_the_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(text, tmp_path)


def test_a_title_may_repeat_a_columns_name(tmp_path):
    assert len(read("Text,Text,Gold\npremise,hypothesis,label\na,b,c\n", tmp_path).pairs) == 1


def test_a_delimiter_at_the_end_of_every_row_is_no_slip(tmp_path):
    assert len(read("premise,hypothesis,notes\na,b,seen,\nc,d,,\n", tmp_path, how="texts")) == 2


def test_what_may_be_a_misreading_is_said(cli, tune, tmp_path, capsys):
    read("premise,hypothesis,label\ncafé,b,1\n", tmp_path, PairReader(None, "yes,no"), "mac_roman")
    said = capsys.readouterr().err
    assert "is read as Windows-1252" in said and "no row that --labels calls yes" in said
    with pytest.raises(InputError, match="'1', read as no, is not one of 0, 1"):
        PairReader(None, "yes,no").read(tmp_path / "pairs", ["0", "1"])
    file = table("typo.csv", ("premise", "hypothesis", "label"), [*ROWS * 20, ("a", "b", "yse")])
    tune(file)
    assert "Few rows have yse." in cli.said and "Windows" not in cli.said


def test_a_second_file_is_not_dropped_in_silence(tune, capsys):
    with pytest.raises(SystemExit):
        tune(Path("first.csv"), "--train", "second.csv")
    assert "--train takes one path" in capsys.readouterr().err


def test_no_tenth_is_taken_of_a_file_that_has_changed(cli, tune):
    tune(table("mine.csv", ("premise", "hypothesis", "label"), ROWS))
    cli("evaluate", "--model", "mine")
    table("mine.csv", ("premise", "hypothesis", "label"), ROWS[1:])
    assert "has changed since" in cli("evaluate", "--model", "mine", fails=True)


def test_a_corpus_in_json_gives_its_texts(cli, tmp_path):
    (path := tmp_path / "c.jsonl").write_text(
        '{"id": 1, "text": "Caf\\u00e9s\\nopen.\\n\\nWe sat."}\n{"text": "Rain."}'
    )
    assert [document.paragraphs for document in read_corpus(path)] == [
        ["Cafés open.", "We sat."],
        ["Rain."],
    ]
    path.write_text('{"body": "Rain."}')
    with pytest.raises(InputError, match='needs a "text"'):
        list(read_corpus(path))
    path.write_text("Rain fell.")
    assert "--corpus FILE" in cli("train", "--data", path, "--out", "x", fails=True)


def test_your_own_negation_may_take_any_form_and_no_row_goes_uncounted(tmp_path):
    rows = [
        ("Bees make honey.", text, "honey")
        for text in ("Bees fail to make honey.", "Bees never make honey.")
    ]
    rows.insert(0, ("Bees make honey.", "Bees make honey.", "honey"))
    rows.append(("Owls do not hunt mice.", "Owls hunt mice.", "mice"))
    facts = list(
        read_facts(
            table(tmp_path / "f.csv", ("affirmative", "negated", "answer"), rows),
            dropped := Counter(),
        )
    )
    assert [fact.negated.text for fact in facts] == ["Bees fail to make honey."]
    assert dropped.pop("negation equals its affirmative") == 1
    assert dropped == {
        "fact that an earlier row has too": 1,
        "not a negation of its affirmative": 1,
    }
