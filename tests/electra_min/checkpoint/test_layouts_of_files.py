"""Models as other tools save them."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

import electra_min
from tests.helpers import named, write_table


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
    file = write_table("a.csv", "premise,hypothesis,label", named())
    cli("finetune", "--model", folder, "--train", file, "--max-steps", 1, "--out", "run")
    for name in (folder, "run"):
        assert electra_min.load_tokenizer(name).encode(text).ids == expected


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
