import csv
import gzip
import io
import json
import random

import pytest

from data_prep import InputError
from data_prep.files import reading
from data_prep.sources.catalog import split_path
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import NLI_TASKS, Pair, read_pairs
from electra_min.tasks.table import TASKS

HEADER = ["premise", "hypothesis", "label"]
ROWS = [
    ['"We never left', "They left, twice; alas.", "not_entailment"],
    ['The café charged £5 for "tea".', "Tea isn’t free.", "entailment"],
    ["=1+1", "NA", "entailment"],
]
TSV = "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS])
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def spreadsheet(delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([HEADER, *ROWS])
    return text.getvalue().encode("utf-8-sig")


SAVED_AS = {
    "quotes are text": TSV.encode(),
    "bom and crlf": TSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": TSV.replace("\n", "\r").encode(),
    "windows-1252": TSV.encode("cp1252"),
    "utf-16": TSV.encode("utf-16"),
    "gzip": gzip.compress(TSV.encode(), mtime=0),
    "title and blank rows": ("My pairs, 2020\n\n" + TSV.replace("\n", "\t\t\n\t\t\n")).encode(),
    "other names": TSV.replace(
        "premise\thypothesis\tlabel", " Sentence 1\tSENTENCE2\tGold Label"
    ).encode(),
    "other order": "".join("\t".join(row[::-1]) + "\n" for row in [HEADER, *ROWS]).encode(),
    "label spelling": TSV.replace("not_entailment", "Not Entailment ").encode(),
    "two files joined": TSV.replace("=1+1", "\t".join(HEADER) + "\n=1+1").encode(),
    "csv": spreadsheet(","),
    "semicolons": spreadsheet(";"),
    "quoted tsv": spreadsheet("\t"),
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)).encode(),
    "json array": json.dumps(OBJECTS, indent=2).encode(),
}


def read(tmp_path, content, labels=None):
    (tmp_path / "pairs").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_pairs(tmp_path / "pairs", labels)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]).pairs == [Pair(*row) for row in ROWS]


@pytest.mark.parametrize("seed", range(60))
def test_any_text_survives_a_spreadsheet_or_json(tmp_path, seed):
    rng = random.Random(seed)
    parts = ["not", "£5", '""', "NA", *"é  \"',;|\t\n\\{[="]
    texts = ("".join(rng.choices(parts, k=rng.randint(1, 6))).strip() or "x" for _ in range(12))
    rows = [
        {"premise": a, "hypothesis": b, "label": "yes", "note": c}
        for a, b, c in zip(*[texts] * 3, strict=True)
    ]
    text, delimiter = io.StringIO(), ["\t", "\t", ",", ";", None][seed % 5]
    if delimiter:
        writer = csv.DictWriter(text, rng.sample(list(rows[0]), 4), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    saved = (text.getvalue() or json.dumps(rows)).encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    found = read(tmp_path, rng.choice([bytes, gzip.compress])(saved)).pairs
    assert found == [Pair(row["premise"], row["hypothesis"], "yes") for row in rows]


def test_two_stray_quotation_marks_do_not_join_their_rows(tmp_path):
    content = 'premise\thypothesis\tlabel\n"We left\tH\tyes\nand came back"\tH\tno\n'
    premises = [pair.premise for pair in read(tmp_path, content).pairs]
    assert premises == ['"We left', 'and came back"']


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"a\n" + b"a" * (3 << 20), "a line of over 2 MiB"),
        (lambda: gzip.compress(b"\n" * (5 << 20)), "unpacks to over 4 MiB"),
        (lambda: gzip.compress(("\n" * (3 << 20)).encode("utf-16")), "unpacks to over 4 MiB"),
        (lambda: '{"a": ' + "[" * 200 + "]" * 200 + "}", "nested more than 200 deep"),
        (lambda: '{"a": ' + "[" * 10**6, "nested more than 200 deep"),
        (
            lambda: json.dumps(OBJECTS[0] | {"premise": "a" * 131_073}),
            "'premise' has over 131,072 characters",
        ),
        (
            lambda: TSV + "a" * 131_073 + "\tH\tyes",
            r"line 5: field larger than field limit \(131072\)",
        ),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, make, cause):
    monkeypatch.setattr(reading, "LONGEST_LINE", 2 << 20)
    monkeypatch.setattr(reading, "UNPACKED_FLOOR", 4 << 20)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, make())


def test_a_file_within_the_limits_is_read(tmp_path):
    deep = json.dumps(OBJECTS[0])[:-1] + ', "a": ' + "[" * 199 + "]" * 199 + ', "b": "[[["}'
    assert read(tmp_path, deep).pairs == [Pair(*ROWS[0])]


FILLER = f"{'a' * 999}\tH\tyes\n" * 200  # This is longer than the blocks that are read.


def test_windows_1252_may_first_show_late_in_a_file_and_is_noted_once(tmp_path, capsys):
    content = "premise\thypothesis\tlabel\n" + FILLER + "café\tH\tyes\n"
    assert read(tmp_path, content.encode("cp1252")).pairs[-1].premise == "café"
    assert capsys.readouterr().err.count("is read as Windows-1252") == 1


def test_a_line_of_windows_1252_does_not_garble_those_of_utf_8(tmp_path):
    rows = [f"{word}\tH\tyes\n" for word in ("£5", "café", "isn’t")]
    content = b"premise\thypothesis\tlabel\n" + rows[0].encode()
    content += rows[1].encode("cp1252") + rows[2].encode()
    assert [pair.premise for pair in read(tmp_path, content).pairs] == ["£5", "café", "isn’t"]


def test_the_first_line_is_found_without_reading_the_rest(tmp_path):
    damaged = gzip.compress((TSV + FILLER).encode())[:-12]
    (tmp_path / "pairs").write_bytes(damaged)
    assert reading.first_line(tmp_path / "pairs") == "\t".join(HEADER)


def test_a_quoted_header_may_hold_the_delimiter(tmp_path):
    content = '"id, source",premise,hypothesis,label,rater\n1,P,H,yes,ann'
    assert read(tmp_path, content).pairs == [Pair("P", "H", "yes")]


def test_a_line_separator_does_not_end_a_row(tmp_path):
    row = json.dumps({"premise": "a\u2028b", "hypothesis": "c", "label": 1}, ensure_ascii=False)
    assert read(tmp_path, f"{row}\n{row}\n").pairs == [Pair("a\u2028b", "c", "1")] * 2


def test_the_gold_label_of_a_ragged_glue_row_is_its_last_field(tmp_path):
    header = "index\tcaptionID\tpairID\ta\tb\tc\td\tsentence1\tsentence2\tlabel1\tgold_label\n"
    start = "0\t" * 7 + "P\tH\t"
    content = header + start + "neutral\tneutral\n" + start + "neutral\t" * 5 + "entailment\n"
    assert [pair.label for pair in read(tmp_path, content).pairs] == ["neutral", "entailment"]


def test_rows_without_a_gold_label_are_skipped_and_counted(tmp_path, capsys):
    file = read(tmp_path, TSV + "P\tH\t-\n")
    assert (len(file.pairs), file.unlabelled) == (3, 1)
    assert "skipped 1 of 4 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("a\tb\tc\n1\t2\t3\n", "no header row.*premise or sentence1"),
        ("premise\thypothesis\tlabel\n", "no labelled rows"),
        ("// my pairs\n" + json.dumps(OBJECTS[0]), "its JSON begins at line 2"),
        (TSV + "P\tstray\tH\tentailment\n", "line 5: 4 fields"),
        (TSV + "P\tH\n", "line 5: 2 fields"),
        (
            "premise,hypothesis,label,Label\nP,H,entailment,neutral",
            "line 1: two columns are named 'label'",
        ),
        (TSV + "P\t\tentailment\n", "line 5: the hypothesis is empty"),
        (TSV + "P\tH\tmaybe\n", "line 5: the label 'maybe'"),
        ('premise,hypothesis,label\n"open,H,entailment\nP,H,entailment\n', "line 2: .*not closed"),
        (
            '{"premise": "P", "hypothesis": "H", "label": "entailment"}\n{"premise": ',
            "line 2: not valid JSON",
        ),
        ('{"premise": "P", "label": "entailment"}', "line 1: has the keys premise, label"),
        ('{"premise": ["P"], "hypothesis": "H", "label": "entailment"}', "'premise' must be text"),
        (TSV.encode() + b"caf\x81\tH\tentailment\n", "not in UTF-8, UTF-16 or Windows-1252"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (gzip.compress(TSV.encode(), mtime=0)[:-12], "damaged gzip"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, NLI_TASKS["rte"])


def test_the_official_formats(shared_data):
    samples = shared_data / "format-samples"
    for path in [*samples.glob("mnli/*"), *samples.glob("snli/*")]:
        file = read_pairs(path, NLI_TASKS["mnli"])
        header_lines = 0 if path.suffix == ".jsonl" else 1
        rows = len(path.read_bytes().splitlines()) - header_lines
        assert len(file.pairs) + file.unlabelled == rows
    as_json, as_text = (
        read_pairs(samples / f"mnli/multinli_1.0_dev_matched.{kind}") for kind in ("jsonl", "txt")
    )
    assert as_json.pairs[:3] == as_text.pairs[:3]


def test_the_real_sets_have_their_known_sizes(shared_data):
    sizes = [len(TASKS[task].read_split("dev", shared_data).pairs) for task in NLI_TASKS]
    assert sizes == [277, 9815, 9842]
    assert len(read_pairs(split_path("rte", "train", shared_data)).pairs) == 2490


def test_the_negated_sets_are_read_as_windows_1252(shared_data):
    text = str([read_triplets(task, shared_data) for task in ("rte", "mnli")])
    assert "£" in text and "é" in text and "\ufffd" not in text
