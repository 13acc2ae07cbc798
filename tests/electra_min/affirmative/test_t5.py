import json
import shutil

import pytest
import torch

from data_prep import InputError
from data_prep.sources.pairs import Pair
from electra_min import load_model
from electra_min.affirmative.t5_files import load_t5, public_names, save_t5
from electra_min.affirmative.t5_hb import Rewriting, rewriting_rows
from electra_min.checkpoint.tensors import read_tensors, write_tensors
from electra_min.training.cpu import FastKernels

VERSION_1 = {
    "feed_forward_proj": "relu",
    "tie_word_embeddings": True,
    "scale_decoder_outputs": True,
}


@pytest.mark.parametrize("version", [VERSION_1, {}])
def test_loss_and_gradients_equal_transformers(transformers, make_t5, spiece, tmp_path, version):
    model = make_t5(num_decoder_layers=3, **version)
    save_t5(model, tmp_path)
    reference = transformers.T5ForConditionalGeneration.from_pretrained(tmp_path)
    pairs = [
        Pair("The gate was not open. " * 20, "Shut.", ""),
        Pair("No.", "The gate was shut all day.", ""),
    ]
    rows, _ = rewriting_rows(pairs, spiece, 200)  # long enough for the farthest bucket
    objective, whole = Rewriting(model).eval(), rows.batch(torch.arange(2).numpy())
    batch = objective.prepare(whole)
    loss = objective(batch)["target"] / objective.counts(whole)["target"]
    labels = batch["target"].masked_fill(batch["target"] == 0, -100)
    expected = reference(input_ids=batch["ids"], attention_mask=batch["mask"], labels=labels).loss
    assert batch["ids"].shape[1] > 130 and spiece.decode(batch["target"][0].tolist()).endswith(
        ": Shut."
    )
    torch.testing.assert_close(loss, expected, atol=1e-4, rtol=0)
    (loss + expected).backward()
    theirs = dict(reference.named_parameters())
    for name, parameter in model.named_parameters():
        gradient = torch.cat([theirs[key].grad for key in public_names(model.config, name)])
        torch.testing.assert_close(parameter.grad, gradient, atol=1e-4, rtol=0)


@pytest.mark.parametrize("version", [VERSION_1, {}])
def test_a_model_that_transformers_saved_again_is_the_same(
    transformers, make_t5, tmp_path, version
):
    model, ids = make_t5(**version), torch.arange(2, 9)[None]
    save_t5(model, tmp_path / "ours")
    transformers.T5ForConditionalGeneration.from_pretrained(tmp_path / "ours").save_pretrained(
        tmp_path / "theirs"
    )
    assert torch.equal(load_model(tmp_path / "theirs")(ids, None, ids), model(ids, None, ids))


def padded_batch():
    ids = torch.randint(2, 99, (2, 6))
    mask = torch.arange(6) < torch.tensor([[6], [2]])
    return ids, mask, torch.randint(2, 99, (2, 5))


def test_the_cache_and_the_training_path_give_the_plain_logits(make_t5):
    model = make_t5(dropout_rate=1e-9)
    ids, mask, target = padded_batch()
    expected, cache = model(ids, mask, target), model.encode(ids, mask)
    stepwise = torch.cat(
        [model.decode(part, cache) for part in target.split([1, 3, 1], dim=1)], dim=1
    )
    torch.testing.assert_close(model.logits(stepwise), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(
        model(ids[1:, :2], None, target[1:]), expected[1:], atol=1e-4, rtol=0
    )
    torch.testing.assert_close(model.train()(ids, mask, target), expected, atol=1e-4, rtol=0)
    with FastKernels(onednn=False):
        torch.testing.assert_close(model(ids, mask, target), expected, atol=1e-4, rtol=0)


CUDA = pytest.param(
    "cuda",
    marks=[pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")],
)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_bf16_stays_near_fp32_in_training_and_in_decoding(make_t5, device):
    model = make_t5(dropout_rate=1e-9)
    ids, mask, target = padded_batch()
    expected = model(ids, mask, target)
    model, ids, mask, target = (each.to(device) for each in (model, ids, mask, target))
    with torch.autocast(device, torch.bfloat16):
        cache = model.encode(ids, mask)
        stepwise = model.logits(
            torch.cat([model.decode(part, cache) for part in target.split(1, dim=1)], dim=1)
        )
        training = model.train()(ids, mask, target)
    for logits in (stepwise, training):
        assert (
            logits.dtype == torch.bfloat16
            and (logits.cpu() - expected).norm() < 0.1 * expected.norm()
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"feed_forward_proj": "gated-silu"}, "not relu or gated-gelu"),
        ({"eos_token_id": 5}, "eos_token_id is 5"),
        ({"d_ff": 25}, "has shape"),
        ({"d_ff": "24"}, "d_ff is '24'"),
        ({"model_type": "bert"}, "a T5 is needed"),
    ],
)
def test_a_configuration_that_would_give_wrong_numbers_is_refused(tiny_t5, tmp_path, change, cause):
    path = shutil.copytree(tiny_t5, tmp_path / "t5") / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **change}))
    with pytest.raises(InputError, match=cause):
        load_t5(path.parent)


def test_an_untied_model_needs_its_head(tiny_t5, tmp_path):
    path = shutil.copytree(tiny_t5, tmp_path / "t5") / "model.safetensors"
    tensors = read_tensors(path)
    del tensors["lm_head.weight"]
    write_tensors(path, tensors)
    with pytest.raises(InputError, match="lacks the tensor lm_head"):
        load_model(path.parent)
