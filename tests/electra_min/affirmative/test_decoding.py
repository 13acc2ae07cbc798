import math

import pytest
import torch
from torch.overrides import TorchFunctionMode

from electra_min import load_model, load_tokenizer
from electra_min.affirmative.decoding import Search, _penalize, generate, nucleus
from electra_min.affirmative.t5 import END, PAD
from electra_min.affirmative.t5_files import save_t5
from electra_min.affirmative.writers import METHODS, banned_cues
from electra_min.checkpoint import hub
from electra_min.training.cpu import pick

SENTENCES = [
    "The ferry does not run on Sundays.",
    "Nobody outside the village had ever heard of the orchard, and the owner did not mind.",
    "It is not rare to find pearls.",
]


def sources(count=5, vocabulary=12):
    lengths = torch.randint(1, 8, (count, 1))
    mask = torch.arange(7) < lengths
    return torch.randint(2, vocabulary, (count, 7)) * mask, mask


def slowly(model, source, search):
    """Diverse beam search for one source, with lists, no cache, and the whole vocabulary."""
    size = 1  # Each group has one beam.
    groups = [{"beams": [(0.0, [PAD])], "finished": []} for _ in range(search.beams)]
    for length in range(1, search.new_tokens + 1):
        taken = []
        for group in (group for group in groups if group["beams"]):
            candidates = []
            for total, target in group["beams"]:
                scores = (
                    model(source[None], None, torch.tensor([target]))[0, -1]
                    .log_softmax(-1)
                    .tolist()
                )
                runs = [target[n : n + search.no_repeat] for n in range(len(target))]
                for token, score in enumerate(scores):
                    score -= search.diversity * taken.count(token)
                    score *= search.repetition if token in target else 1
                    if search.no_repeat and len(target) >= search.no_repeat:
                        score = (
                            -math.inf if [*target, token][-search.no_repeat :] in runs else score
                        )
                    candidates.append((total + score, [*target, token]))
            candidates.sort(reverse=True)
            ends = [
                (s / length, t[1:])
                for s, t in candidates[:size]
                if t[-1] == END or length == search.new_tokens
            ]
            group["finished"] = sorted(group["finished"] + ends, reverse=True)[:size]
            group["beams"] = [each for each in candidates if each[1][-1] != END][:size]
            taken += [target[-1] for _, target in group["beams"]]
            if (
                len(group["finished"]) == size
                and group["beams"][0][0] / length <= group["finished"][-1][0]
            ):
                group["beams"] = []
    return [
        target
        for _, target in sorted(
            (each for group in groups for each in group["finished"]), reverse=True
        )
    ]


@pytest.mark.parametrize(
    "search",
    [
        Search(9, 5, 3.0, 10.0, 2),
        Search(8, 3, 0.7),
        Search(8, 4, 1.5, 1.3, 3),
        Search(6, 2, 2.0, 0.5, 1),
        Search(7, 3),
    ],
)
@torch.no_grad()
def test_diverse_beam_search_agrees_with_a_slow_obvious_one(make_t5, search):
    lengths = set()
    for seed in range(3):
        model, (ids, mask) = make_t5(seed, 24), sources(4, 24)
        found = generate(model, ids, mask, search)
        assert found == [
            slowly(model, row[real], search) for row, real in zip(ids, mask, strict=True)
        ]
        lengths |= {len(target) for row in found for target in row}
    assert len(lengths) > 2  # so sources and groups finished at different steps


def test_groups_differ_only_under_a_diversity_penalty(make_t5):
    model, (ids, mask) = make_t5(0, 24), sources()
    assert all(len(set(map(tuple, row))) == 1 for row in generate(model, ids, mask, Search(5, 3)))
    assert all(
        len({target[0] for target in row}) > 1
        for row in generate(model, ids, mask, Search(5, 3, 50.0))
    )


def theirs(reference, ids, mask, search):
    found = reference.generate(
        input_ids=ids,
        attention_mask=mask,
        max_new_tokens=search.new_tokens,
        repetition_penalty=search.repetition,
        no_repeat_ngram_size=search.no_repeat,
    )[:, 1:].tolist()
    return [target[: target.index(END) + 1] if END in target else target for target in found]


SEARCHES = [
    Search(16),
    Search(16, repetition=2.5, no_repeat=2),
]


@pytest.mark.parametrize("search", SEARCHES)
def test_greedy_search_equals_transformers(transformers, make_t5, tmp_path, search):
    for seed in range(3):
        model, (ids, mask) = make_t5(seed, 40), sources()
        save_t5(model, tmp_path / str(seed))
        reference = transformers.T5ForConditionalGeneration.from_pretrained(tmp_path / str(seed))
        assert [t for row in generate(model, ids, mask, search) for t in row] == theirs(
            reference, ids, mask, search
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "prompt"),
    [
        ("google-t5/t5-small", "translate English to German:"),
        ("google/flan-t5-small", "Reword:"),
    ],
)
@torch.no_grad()
def test_real_checkpoints_give_the_logits_and_outputs_of_transformers(
    transformers, served, name, prompt
):
    model, tokenizer = load_model(folder := served(name)), load_tokenizer(folder)
    reference = transformers.T5ForConditionalGeneration.from_pretrained(folder)
    rows = [torch.tensor(tokenizer.encode(f"{prompt} {sentence}").ids) for sentence in SENTENCES]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    mask, target = ids != PAD, torch.nn.functional.pad(ids[:, 3:], (1, 0))
    expected = reference(input_ids=ids, attention_mask=mask, decoder_input_ids=target).logits
    torch.testing.assert_close(model(ids, mask, target), expected, atol=1e-4, rtol=0)
    for search in SEARCHES:
        assert [t for row in generate(model, ids, mask, search) for t in row] == theirs(
            reference, ids, mask, search
        )


BANNED = ((3,), (4, 5), (6, 6, 7))


@pytest.mark.parametrize(
    "changes",
    [
        {"top_k": 5},
        {"top_p": 0.6},
        {"repetition": 2.5},
        {"banned": BANNED},
        {"top_k": 7, "top_p": 0.95, "repetition": 2.5, "banned": BANNED},
    ],
)
@pytest.mark.parametrize("length", [1, 3, 6])
def test_sampling_draws_from_the_distribution_of_transformers(transformers, changes, length):
    search = Search(50, **{"top_k": 12, **changes})
    targets = torch.randint(3, 8, (300, length))
    targets[:, 0] = PAD
    scores = 3 * torch.randn(300, 12)
    processors = [
        transformers.RepetitionPenaltyLogitsProcessor(search.repetition),
        transformers.TopKLogitsWarper(search.top_k),
        transformers.TopPLogitsWarper(search.top_p),
    ]
    if search.banned:
        processors.insert(1, transformers.NoBadWordsLogitsProcessor(list(map(list, BANNED))))
    expected = transformers.LogitsProcessorList(processors)(targets, scores.clone()).softmax(-1)
    _penalize(scores, targets, search)
    weights, tokens = nucleus(scores, search)
    ours = torch.zeros_like(scores).scatter(1, tokens, weights / weights.sum(1, keepdim=True))
    torch.testing.assert_close(ours, expected)


def test_a_place_is_picked_in_proportion_to_its_weight():
    weights = torch.tensor([0, 2.0, 0, 1, 5, 0])
    draws = torch.cat([torch.arange(800) / 800 + 1 / 1600, torch.tensor([0, 1 - 2**-24])])
    places = pick(weights.expand(len(draws), -1), draws)
    assert places[:800].bincount(minlength=6).tolist() == [0, 200, 0, 100, 500, 0]
    assert places[800:].tolist() == [4, 1]


def test_samples_do_not_depend_on_the_batch(make_t5):
    model, (ids, mask) = make_t5(vocab_size=12), sources(20)
    search = Search(8, top_k=5, top_p=0.95, banned=BANNED)
    together = generate(model, ids, mask, search)
    assert together[3:9] == generate(model, ids[3:9], mask[3:9], search)
    assert together != generate(model, ids, mask, Search(8, banned=BANNED))
    assert 3 not in [token for [target] in together for token in target]


def test_t5_hb_may_write_no_cue_anywhere(served):
    tokenizer = load_tokenizer(served("google/flan-t5-small", hub.VOCABULARY))
    runs = [" ".join(map(str, run)) for run in banned_cues(tokenizer)]

    def is_banned(text):
        ids = " ".join(map(str, tokenizer.tokenize(text)[0]))
        return any(f" {run} " in f" {ids} " for run in runs)

    for text in (
        "It is not so.",
        "He isn't here.",
        "I can’t go.",
        "Nobody came.",
        "Tea without milk.",
    ):
        assert is_banned(text)
    assert not is_banned("A notable knot is the north's.")
    search = METHODS["hb"].search
    assert (search.top_k, search.top_p, search.repetition) == (50, 0.95, 2.5)


class Waits(TorchFunctionMode):
    """Counts the calls that make the CPU wait for a GPU: they copy, or have a size to find out."""

    NAMES = ("tensor", "new_tensor", "tolist", "item", "__bool__", "equal", "nonzero")
    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func.__name__ in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else [args[1]]
            self.count += any(getattr(index, "dtype", None) == torch.bool for index in indices)
        self.count += func.__name__ in self.NAMES or (func is torch.where and len(args) == 1)
        return func(*args, **(kwargs or {}))


def test_a_token_waits_for_the_device_once_however_many_runs_are_banned(make_t5):
    model = make_t5()
    ids = torch.randint(3, 300, (4, 6))
    banned = ((END,), *((n, n + 1) for n in range(3, 50)), (7, 8, 9))

    def waits(new_tokens):
        with Waits() as counter:
            generate(model, ids, ids > 0, Search(new_tokens, banned=banned, top_k=5))
        return counter.count

    waits(1)  # This copies the table of banned runs to the device.
    assert waits(15) - waits(5) == 10
