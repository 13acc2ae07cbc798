import hashlib
import io
import zipfile
from pathlib import Path

import pytest

from data_prep.sources import catalog
from data_prep.sources.catalog import SAMPLE_DIR
from electra_min.rtd.config import ELECTRA_GENERATOR
from electra_min.training.config import ELECTRA_DISCRIMINATOR


@pytest.fixture
def rte(local_hub, monkeypatch):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        for path in (SAMPLE_DIR / "rte").iterdir():
            archive.write(path, f"RTE/{path.name}")
    local_hub.routes["/RTE.zip"] = body.getvalue()
    checksum = hashlib.sha256(body.getvalue()).hexdigest()
    monkeypatch.setitem(
        catalog.ARCHIVES, "rte", catalog.Archive(f"{local_hub.url}/RTE.zip", checksum, r"\w+\.\w+")
    )


def test_after_a_fetch_nothing_is_asked_of_the_network(cli, local_hub, tiny, rte):
    local_hub.publish(ELECTRA_DISCRIMINATOR, tiny / "discriminator")
    assert list(cli("fetch", "RTE", ELECTRA_DISCRIMINATOR)["found"]) == [
        "RTE",
        ELECTRA_DISCRIMINATOR,
    ]
    local_hub.requests.clear()
    cli("finetune", "--task", "rte", "--max-steps", 1, "--precision", "fp32", "--out", "run")
    assert not local_hub.requests


def test_the_default_is_the_papers_and_a_failure_keeps_the_rest(cli, local_hub, tiny):
    local_hub.publish(ELECTRA_GENERATOR, tiny / "generator")
    assert f"fetch {ELECTRA_DISCRIMINATOR}, for" in cli(
        "fetch", "--data-dir", SAMPLE_DIR, fails=True
    )
    local_hub.routes.clear()
    found = cli("fetch", "--data-dir", SAMPLE_DIR, "--model", ELECTRA_GENERATOR)["found"]
    assert Path(found[ELECTRA_GENERATOR], "vocab.txt").is_file() and {
        "lama",
        "books",
        "negated-nli",
    } < set(found)
