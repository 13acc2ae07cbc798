from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch

from electra_min.model.heads import Discriminator
from electra_min.training.cpu import FastKernels, dropout


@pytest.fixture(params=["torch's kernels", "our kernels"])
def kernels(request):
    return FastKernels(onednn=False) if request.param == "our kernels" else nullcontext()


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    x = torch.ones(100_001, 4, requires_grad=True)
    y = dropout(x, 0.1)
    assert (y == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert y.max().item() == pytest.approx(1 / 0.9, abs=1e-4)
    y.sum().backward()
    assert torch.equal(x.grad, y.detach())
    assert torch.equal(dropout(x, 0.1, training=False), x)


def test_attention_with_dropout_is_the_same_attention(tiny_config, kernels):
    # A rate too small to drop anything still takes the path that training takes.
    config = replace(
        tiny_config,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=1e-9,
        initializer_range=0.3,
    )
    model = Discriminator(config)
    ids = torch.randint(5, 100, (2, 9))
    mask = torch.arange(9) < torch.tensor([[9], [4]])
    results = []
    for training in (True, False):
        with kernels:
            logits = model.train(training)(ids, mask)
        results.append((logits, torch.autograd.grad(logits.sum(), list(model.parameters()))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_short_row_beside_a_long_one_in_half_precision(tiny_config, kernels, training, dtype):
    model = Discriminator(tiny_config).train(training)
    ids = torch.randint(5, 100, (2, 100))
    with torch.autocast("cpu", dtype), kernels:
        logits = model(ids, torch.arange(100) < torch.tensor([[3], [100]]))
    logits.float().sum().backward()
    assert logits.dtype == dtype and logits.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
