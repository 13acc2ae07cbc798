"""What is found out about a port by trying it: how much it reads, and which tokens see which."""

import re

import pytest
import torch
from torch import nn

from data_prep import InputError
from electra_min import porting
from electra_min.checkpoint.port import PortBackbone
from electra_min.training.record import RunResult
from electra_min.training.state import TrainingState

WORDS = "[PAD] [CLS] [SEP] the man is not in house here".split()


class Recurrent(nn.Module):
    """In one direction, it is causal."""

    vocab_size = len(WORDS)
    hidden_size = 16
    cls_id = 1
    sep_id = 2

    def __init__(self, both_ways=False, positions=None):
        super().__init__()
        self.words = nn.Embedding(self.vocab_size, 16)
        self.positions = positions and nn.Parameter(torch.zeros(positions, 16))
        self.layer = nn.GRU(16, 8 if both_ways else 16, batch_first=True, bidirectional=both_ways)

    def tokenize(self, text):
        words = list(re.finditer(r"\S+", text))
        return [WORDS.index(word[0]) for word in words], [word.span() for word in words]

    def forward(self, ids, mask, segments):
        x = self.words(ids)
        if self.positions is not None:
            x = x + self.positions[: ids.shape[1]]
        return self.layer(x)[0]


@pytest.mark.parametrize("pooling", [None, "last"])
def test_a_causal_port_learns_from_the_end_of_a_row(tmp_path, monkeypatch, pooling):
    if pooling:
        monkeypatch.setattr(Recurrent, "classifier_reads", pooling, raising=False)
    rows = [f"the man is here,the man is {word},{word}" for word in ("not", "here") * 8]
    file = tmp_path / "own.csv"
    file.write_text("\n".join(["premise,hypothesis,label", *rows]))
    how = {"device": "cpu", "precision": "fp32"}
    model = porting.finetune(
        Recurrent(), tmp_path / "run", train=file, dev=file, lr=0.03, epochs=30, **how
    )
    [scores] = porting.evaluate(model, file=file, **how).values()
    assert scores["accuracy"] == 1

    ids = torch.tensor([[1, 3, 4, 2, 0, 0]])
    short = ids[:, :4]
    torch.testing.assert_close(model(ids, ids > 0, 0 * ids), model(short, short > 0, 0 * short))


def test_a_classifier_is_not_scored_once_its_port_has_been_trained_again(tmp_path):
    rows = [f"the man is here,the man is {word},{word},of {word}" for word in ("not", "here") * 2]
    file = tmp_path / "own.csv"
    file.write_text("\n".join(["premise,hypothesis,label,topic", *rows]))
    port = Recurrent()
    first = porting.finetune(port, tmp_path / "first", train=file, dev=file)
    second = porting.finetune(port, tmp_path / "second", train=file, dev=file)
    with pytest.raises(InputError, match=r"train again, into .*second"):
        porting.evaluate(first, file=file)
    [scores] = porting.evaluate(second, file=file, by="topic").values()
    assert set(scores["by_column"]["topic"]) == {"of not", "of here"}

    with pytest.raises(InputError, match="lower --lr"):
        porting.finetune(port, tmp_path / "stopped", train=file, dev=file, lr=1e30)
    with pytest.raises(InputError, match=r"train again, into .*stopped"):
        porting.evaluate(second, file=file)


def test_a_port_whose_first_token_sees_all_is_read_there():
    port = Recurrent(both_ways=True)
    model = PortBackbone(port).classifier(("yes", "no"))
    ids = torch.tensor([[1, 3, 4, 2]])
    assert torch.equal(model(ids, ids > 0, 0 * ids), model.head(port(ids, None, None)[:, 0]))


def test_a_port_says_which_token_is_read():
    port = Recurrent()
    port.classifier_reads = "last"
    model = PortBackbone(port).classifier(("yes", "no"))
    ids = torch.tensor([[1, 3, 4, 2, 0]])
    assert torch.equal(model(ids, ids > 0, 0 * ids), model.head(port(ids, None, None)[:, 3]))
    for pooling, cause in (("first", "does not see the rest"), ("cls", "one of first, last")):
        port.classifier_reads = pooling
        with pytest.raises(InputError, match=cause):
            PortBackbone(port).classifier(("yes", "no"))


@pytest.mark.parametrize(
    ("positions", "longest"), [(None, 512), (600, 512), (512, 512), (511, 511), (77, 77)]
)
def test_a_port_reads_as_much_as_it_can_up_to_512_tokens(positions, longest):
    assert PortBackbone(Recurrent(positions=positions)).longest == longest


def test_it_reads_more_if_it_is_asked_to_and_can():
    backbone = PortBackbone(Recurrent(positions=600))
    backbone.check_length(600)
    with pytest.raises(InputError, match="at most 600 tokens, not 700"):
        backbone.check_length(700)


def test_a_port_that_cannot_be_tried_on_a_cpu_is_not_refused_for_that():
    def needs_a_gpu(ids, mask, segments):
        raise RuntimeError("this kernel needs CUDA")

    port = Recurrent()
    port.forward = needs_a_gpu
    assert PortBackbone(port).longest == 512
    assert PortBackbone(port).classifier(("yes", "no")).pooling == "mean"


class Normed(Recurrent):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(16)

    def forward(self, ids, mask, segments):
        return self.norm(super().forward(ids, mask, segments).mT).mT


def test_the_best_model_and_a_resumed_one_have_their_own_buffers(tmp_path):
    port = Normed()
    optimizer = torch.optim.AdamW(port.parameters())
    state = TrainingState(port, optimizer, torch.amp.GradScaler(enabled=False), keeps_best=True)
    port.norm.running_mean.fill_(1)
    state.note_scores(1, {"dev": {"accuracy": 1, "loss": 0}})
    port.norm.running_mean.fill_(2)
    state.save(tmp_path / "state.safetensors", 2)

    port.norm.running_mean.fill_(3)
    state.best_weights.clear()
    state.load(tmp_path / "state.safetensors")
    assert port.norm.running_mean[0] == 2
    state.end_on_best(RunResult(**dict.fromkeys(RunResult.__dataclass_fields__)))
    assert port.norm.running_mean[0] == 1


def test_a_port_in_half_precision_is_told_what_to_do():
    with pytest.raises(InputError, match=r"Call \.float\(\)"):
        PortBackbone(Recurrent().bfloat16())


def test_an_rtd_head_has_one_output():
    port = Recurrent()
    port.rtd_head = nn.Linear(16, 2)
    ids = torch.tensor([[1, 3, 2]])
    with pytest.raises(InputError, match=r"gave \(1, 3, 2\)"):
        PortBackbone(port).build_discriminator()(ids, ids > 0)
