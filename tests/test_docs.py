"""The docs' commands run, their Python gives the outputs shown, and their links lead somewhere."""

import doctest
import json
import re
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from data_prep.expanded_lama import RULES
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.flags import PARAPHRASER
from electra_min.model.heads import Classifier, Discriminator
from electra_min.rtd.config import ELECTRA_GENERATOR
from electra_min.training.config import ELECTRA_DISCRIMINATOR
from tests.electra_min.porting.test_flag import SOURCE

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
COMMAND = re.compile(
    r"^(?: {4})?(?:python (train|finetune|evaluate)\.py|electra-min (\w+))((?:.*\\\n)*.*)",
    re.MULTILINE,
)

CLASSIFIERS = {
    "facebook/bart-large-mnli": ("contradiction", "neutral", "entailment"),
    "cross-encoder/nli-MiniLM2-L6-H768": ("contradiction", "entailment", "neutral"),
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": ("NEGATIVE", "POSITIVE"),
}
FILES = {
    "mine.csv": "rte/train.tsv",
    "texts.jsonl": "mnli/train.jsonl",
    "reviews.tsv": "sst2/dev.tsv",
}

BUILDING = ("--scale", 0.00002, "--per-variant", 5)
SMALL = {
    "prepare": BUILDING,
    "train": (*BUILDING, "--max-steps", 1, "--precision", "fp32"),
    "finetune": ("--max-steps", 1, "--precision", "fp32"),
    "evaluate": ("--precision", "fp32"),
    "toy": ("--steps", 2),
    "reproduce": ("--dry-run",),  # The tests of studies/ run the steps.
}
# What a page may take for granted.
EARLIER = {
    "runs/lama": ("train", "--out", "runs/lama"),
    "runs/balanced": ("train", "--data", "balanced", "--out", "runs/balanced"),
    "runs/lama-rte": ("finetune", "--task", "rte", "--out", "runs/lama-rte"),
    "runs/base-rte": ("finetune", "--task", "rte", "--out", "runs/base-rte"),
    "runs/base-snli": ("finetune", "--task", "snli", "--out", "runs/base-snli"),
    "runs/repaired": ("finetune", "--task", "mnli", "--out", "runs/repaired"),
    "FacebookAI/roberta-large-mnli": (
        *"finetune --task mnli --out FacebookAI/roberta-large-mnli".split(),
    ),
}


def pages(having):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if re.search(having, PAGES[page])], ids=lambda p: p.name
    )


@pytest.fixture(scope="module")
def tiny_long(tmp_path_factory, tiny_config, tokenizer):
    """Long enough for CondaQA's default."""
    folder = tmp_path_factory.mktemp("long")
    save_model(Discriminator(replace(tiny_config, max_position_embeddings=512)), folder)
    save_tokenizer(tokenizer, folder, 512)
    return folder


@pages(COMMAND)
def test_the_commands_run(
    page,
    cli,
    local_hub,
    tiny,
    tiny_t5,
    tiny_roberta,
    tiny_long,
    tiny_config,
    tokenizer,
    matchers,
    monkeypatch,
):
    discriminators = (
        ELECTRA_DISCRIMINATOR,
        "FacebookAI/roberta-large",
        "answerdotai/ModernBERT-base",  # test_adapter.py runs these commands on its own layout.
    )
    models = dict.fromkeys(discriminators, tiny_long)
    models |= dict.fromkeys(
        (ELECTRA_GENERATOR, "google-bert/bert-base-uncased"), tiny / "generator"
    )
    models |= dict.fromkeys((PARAPHRASER, "google/flan-t5-base", "google-t5/t5-small"), tiny_t5)
    models["cross-encoder/ms-marco-MiniLM-L6-v2"] = matchers / "reranker"
    models["sentence-transformers/all-MiniLM-L6-v2"] = matchers / "embedder"
    for name, labels in CLASSIFIERS.items():
        models[name] = Path(name.replace("/", "-"))
        save_model(Classifier(replace(tiny_config, labels=labels)), models[name])
        save_tokenizer(tokenizer, models[name], 128)
    for name, folder in (models | {"FacebookAI/roberta-base": tiny_roberta}).items():
        local_hub.publish(name, folder)
    for folder in ("caches/electra-min/sources", "data"):
        shutil.copytree(SAMPLE_DIR, folder)
    for name, file in FILES.items():
        shutil.copy(SAMPLE_DIR / file, name)
    for path in ROOT.glob("docs/examples/*.csv"):
        Path(path.name).write_bytes(b"".join(path.read_bytes().splitlines(True)[:31]))
    Path("tickets.csv").write_text("text,label\nCancel it.,cancellation\nDo not.,refund\n")
    Path("data/lingnli").mkdir()
    shutil.copy("texts.jsonl", "data/lingnli/selection.jsonl")
    Path("data/interpretations").mkdir()
    Path("data/interpretations/t5-hb.jsonl").write_text(
        '{"sentence": "No rain.", "interpretation": "Dry."}\n'
    )
    shutil.copy("data/condaqa/dev.jsonl", "data/condaqa/test.jsonl")
    shutil.copytree(SAMPLE_DIR / "books", "my-texts")
    Path("my-facts.csv").write_text(
        "affirmative,negated,answer\nOwls hunt mice.,Owls do not hunt mice.,mice\n"
    )

    # test_guide.py and test_reading_path.py run the code that the pages give for these.
    Path("ports.py").write_text(f"{SOURCE}\nclass Ported(Mine): ...\nclass Gpt2(Mine): ...")
    monkeypatch.setitem(RULES, "wrong-year", RULES["negated-2"])

    for study in re.findall(r"(?s)```ini\n(.*?)```", PAGES[page]):
        Path("mine.study").write_text(study)
        assert cli("reproduce", "--study", "mine.study", "--dry-run")

    for script, command, rest in COMMAND.findall(PAGES[page]):
        words = shlex.split(rest.replace("\\\n", " "), comments=True)
        for flag, word in pairwise(words):
            if flag == "--out":
                shutil.rmtree(word, ignore_errors=True)
            elif word in EARLIER and not Path(word).exists():
                cli(*EARLIER[word], *SMALL[EARLIER[word][0]])
        small = SMALL.get(script or command, ())
        assert cli(
            script or command,
            *words,
            *(() if "prepare" in command and "--negate" in words else small),
        )
    for code in re.findall(r"(?s)```python\n(import electra_min\n.*?)```", PAGES[page]):
        exec(code, {})


@pages(">>> ")
def test_the_python_gives_the_outputs_shown(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


LESSON = ROOT / "docs" / "lesson.ipynb"
CELLS = json.loads(LESSON.read_text(encoding="utf-8"))["cells"]
LINKING = {
    **PAGES,
    LESSON: "\n".join("".join(c["source"]) for c in CELLS if c["cell_type"] == "markdown"),
}


def test_the_pages_that_the_source_names_exist():
    sources = [
        *ROOT.glob("*.py"),
        *ROOT.glob("data_prep/**/*.py"),
        *ROOT.glob("electra_min/**/*.py"),
    ]
    named = {
        name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))
    }
    assert named and {name for name in named if not (ROOT / name).exists()} == set()


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for text, file, anchor in re.findall(
        r"\[([^][]*)\]\(([^):#]*)#?([\w-]*)\)", re.sub(r"(?s)```.*?```", "", LINKING[page])
    ):
        target = (page.parent / file if file else page).read_text(encoding="utf-8")
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", target)
        ]
        assert not anchor or anchor in headings, (file, anchor)
        for name in re.findall(r"`(\w+)`", text) if file.endswith(".py") else ():
            assert re.search(rf"(def|class) {name}\b", target), (file, name)
