"""Outputs and gradients in fp32, within 1e-4 of `transformers`."""

import pytest
import torch
import torch.nn.functional as F

from electra_min import load_model, load_tokenizer
from electra_min.checkpoint.models import Checkpoint, public_tensors
from electra_min.model.config import Config
from electra_min.model.heads import Classifier, Discriminator, Generator

BASE = {
    "hidden_size": 768,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "num_hidden_layers": 2,
}
TINY = {
    "hidden_size": 64,
    "num_attention_heads": 4,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
}
LAYOUTS = {
    "small": ("Electra", {}),  # ElectraConfig's defaults are ELECTRA-Small
    "base": ("Electra", BASE | {"embedding_size": 768, "vocab_size": 1000}),
    "bert": ("Bert", TINY),
    "roberta": ("Roberta", TINY | {"vocab_size": 1000}),
}
HEADS = {
    "ForPreTraining": Discriminator,
    "ForMaskedLM": Generator,
    "ForSequenceClassification": Classifier,
}
# These are real ELECTRA-Base weights, under a classification head that has one output.
RANKER = "cross-encoder/ms-marco-electra-base"
LARGER = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    RANKER,
]


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("layout", "head"),
    [
        (a, b)
        for a in LAYOUTS
        for b in HEADS
        if not (a.endswith(("bert", "roberta")) and b == "ForPreTraining")
    ],
)
def test_outputs_and_gradients(transformers, tmp_path, layout, head):
    family, sizes = LAYOUTS[layout]
    config = getattr(transformers, f"{family}Config")(**sizes, num_labels=3)
    reference = getattr(transformers, family + head)(config).eval()
    with torch.no_grad():
        # Fresh biases and norms are all 0 or 1, which would hide a mix-up.
        for parameter in reference.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    reference.save_pretrained(tmp_path)
    model = load_model(tmp_path)
    assert type(model) is HEADS[head]

    ids, segments = torch.randint(1, 1000, (3, 17)), torch.randint(2, (3, 17))
    mask = torch.arange(17) < torch.tensor([[17], [9], [3]])
    mask[0, 4], ids[0, 4] = False, config.pad_token_id  # RoBERTa's positions skip it
    theirs = reference(input_ids=ids, attention_mask=mask.long(), token_type_ids=segments).logits
    if head == "ForMaskedLM":
        ours, theirs = model(ids, mask, segments, chosen=mask), theirs[mask]
    else:
        ours = model(ids, mask, segments)
    if head == "ForPreTraining":  # Our logits at padding mean nothing, as no work is done there.
        ours, theirs = ours * mask, theirs * mask
    assert_close(ours, theirs)

    targets = torch.randint(ours.shape[1], (len(ours),))
    for logits in (ours, theirs):
        F.cross_entropy(logits, targets).backward()
    by_our_names = {name: parameter.grad for name, parameter in model.named_parameters()}
    gradients = public_tensors(model, by_our_names)
    expected = {name: parameter.grad for name, parameter in reference.named_parameters()}
    assert_close(gradients, expected)
    # Many gradients are far below 1e-4, so each is held to its own size too.
    for name, gradient in expected.items():
        assert (gradients[name] - gradient).norm() <= 1e-3 * gradient.norm() + 1e-6, name


def test_electra_smalls_parameter_counts():
    def count(module):
        return sum(parameter.numel() for parameter in module.parameters())

    discriminator = Discriminator(Config())
    assert (count(discriminator.encoder), count(discriminator)) == (13_483_008, 13_549_057)
    assert count(Generator(Config())) == 13_546_682


@pytest.mark.parametrize(
    "name",
    [
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "google/electra-small-discriminator",
        "google/electra-small-generator",
        *(pytest.param(name, marks=pytest.mark.slow) for name in LARGER),
    ],
)
@torch.no_grad()
def test_real_weights(transformers, served, name):
    folder = served(name)
    tokenizer = load_tokenizer(folder)
    text = f"Berlin is not the capital of {tokenizer.pieces[tokenizer.mask_id]}."
    encoding = tokenizer.encode(text, "Owls hunt.")
    ids = torch.tensor([encoding.ids])
    segments = torch.tensor([encoding.segments])
    model = load_model(folder)

    def reference(kind):
        return kind.from_pretrained(folder)(input_ids=ids, token_type_ids=segments)

    states = reference(transformers.AutoModel).last_hidden_state
    assert_close(model.encoder(ids, None, segments), states)
    if isinstance(model, Generator):
        logits = reference(transformers.AutoModelForMaskedLM).logits
        chosen = ids == tokenizer.mask_id
        assert_close(model(ids, None, segments, chosen=chosen), logits[chosen])
    elif Checkpoint(folder).has_rtd_head:
        logits = reference(transformers.ElectraForPreTraining).logits
        assert_close(model(ids, None, segments), logits)


@pytest.mark.slow
@torch.no_grad()
def test_a_real_electra_classification_head_on_a_padded_batch(transformers, served):
    folder = served(RANKER)
    questions = ["What do owls hunt?"] * 2
    passages = ["Owls hunt mice and other small animals at night.", "Berlin is a city."]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(questions, passages, padding=True, return_tensors="pt")
    reference = transformers.AutoModelForSequenceClassification.from_pretrained(folder)

    checkpoint = Checkpoint(folder)
    assert checkpoint.labels == ()  # The commands give a head that ranks no labels, and replace it.
    model = checkpoint.build_classifier(("relevance",), fresh_head=False).eval()
    logits = model(inputs["input_ids"], inputs["attention_mask"], inputs["token_type_ids"])
    assert_close(logits, reference(**inputs).logits)
    assert logits[0] > logits[1]


@torch.no_grad()
def test_electras_published_output(served):
    model = load_model(served("google/electra-small-discriminator"))
    ids = torch.tensor([[0, 345, 232, 328, 740, 140, 1695, 69, 6078, 1588, 2]])
    hidden = model.encoder(ids, torch.tensor([[0] + [1] * 10]))
    published = [[0.4471, 0.6821, -0.3265], [0.4627, 0.5255, -0.3668], [0.4532, 0.3313, -0.4344]]
    torch.testing.assert_close(hidden[0, 1:4, 1:4], torch.tensor(published), atol=1e-4, rtol=1e-4)
