"""Greedy, beam and diverse beam search (Vijayakumar et al. 2018) for a batch of sources.

A source leaves the batch once it is finished. Shapes: B sources still in it, G groups of K beams, T tokens so far.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from electra_min.model.t5 import END, PAD, T5


@dataclass(frozen=True)
class Search:
    """Each setting means what it does in `transformers`, at its default length penalty of 1 and no early stopping."""

    new_tokens: int  # at most, END included
    beams: int = 1  # one is greedy
    groups: int = 1
    diversity: float = (
        0.0  # off a token's score, for each beam of an earlier group that takes it at this step
    )
    repetition: float = (
        1.0  # a token that the target already has is made less likely by this factor
    )
    no_repeat: int = 0  # no run of this many tokens may come twice

    def __post_init__(self) -> None:
        if min(self.new_tokens, self.beams, self.groups) < 1 or self.beams % self.groups:
            raise ValueError(
                "a search needs one token or more, and beams that divide evenly into groups"
            )
        if self.diversity < 0 or self.repetition <= 0 or self.no_repeat < 0:
            raise ValueError("diversity and no_repeat must be 0 or more, and repetition above 0")


@torch.no_grad()  # not inference mode, in which autocast would convert the weights again at every step
def generate(model: T5, ids: Tensor, mask: Tensor, search: Search) -> list[list[list[int]]]:
    """Each source's `search.beams` targets, best first. A target ends with END, unless it was cut short."""
    return (_greedy if search.beams == 1 else _beam_search)(model, ids, mask, search)


def penalize(scores: Tensor, targets: Tensor, search: Search) -> None:
    """Apply the repetition penalty and the ban to (N, vocabulary) scores for the token after (N, T) targets."""
    if search.repetition != 1:
        seen = scores.gather(1, targets)
        scores.scatter_(
            1, targets, torch.where(seen < 0, seen * search.repetition, seen / search.repetition)
        )
    if 0 < search.no_repeat <= targets.shape[1]:
        runs = targets.unfold(1, search.no_repeat, 1)  # (N, runs, no_repeat)
        begun = (runs[..., :-1] == runs[:, -1:, 1:]).all(
            -1
        )  # the runs that one more token would repeat
        scores.scatter_add_(1, runs[..., -1], torch.where(begun, -torch.inf, 0.0))


def _greedy(model: T5, ids: Tensor, mask: Tensor, search: Search) -> list[list[list[int]]]:
    cache, sources = model.encode(ids, mask), torch.arange(len(ids), device=ids.device)
    targets, found = ids.new_full((len(ids), 1), PAD), dict[int, list[int]]()
    while len(sources):
        logits = model.logits(model.decode(targets[:, -1:], cache))[:, 0].float()
        penalize(logits, targets, search)
        targets = torch.cat([targets, logits.argmax(-1, keepdim=True)], dim=1)
        ended = (targets[:, -1] == END) | (targets.shape[1] > search.new_tokens)
        found |= dict(zip(sources[ended].tolist(), targets[ended, 1:].tolist(), strict=True))
        going = (~ended).nonzero()[:, 0]
        cache.keep(going, going)
        sources, targets = sources[going], targets[going]
    return [[found[number]] for number in range(len(ids))]


def _beam_search(model: T5, ids: Tensor, mask: Tensor, search: Search) -> list[list[list[int]]]:
    groups, size, device = search.groups, search.beams // search.groups, ids.device
    cache, sources = model.encode(ids, mask, search.beams), torch.arange(len(ids), device=device)
    targets = ids.new_full((len(ids) * search.beams, 1), PAD)  # (B * G * K, T)
    totals = torch.full(
        (len(ids), groups, size), -torch.inf, device=device
    )  # each beam's summed score
    totals[..., 0] = 0  # a group's beams start out the same, so only one counts
    done = torch.zeros(len(ids), groups, dtype=torch.bool, device=device)
    finished: list[list[list[tuple[float, list[int]]]]] = [
        [[] for _ in range(groups)] for _ in ids
    ]  # the K best
    while len(sources):
        length = targets.shape[1]  # of a target with this step's token, and without its opening PAD
        scores = model.logits(model.decode(targets[:, -1:], cache))[:, 0].float().log_softmax(-1)
        penalize(scores, targets, search)
        sums, parents, tokens = _candidates(
            scores, targets, totals, done, search
        )  # each (B, G, 2K), best first

        # Among a group's K best, a candidate that ends is finished, with its mean score.
        ends = ((tokens == END) | (length == search.new_tokens))[..., :size] & ~done[..., None]
        places, means = ends.nonzero()[:, :2].tolist(), (sums[..., :size][ends] / length).tolist()
        whole = torch.cat(
            [targets[parents[..., :size][ends], 1:], tokens[..., :size][ends, None]], dim=1
        ).tolist()
        lists = [finished[number] for number in sources.tolist()]
        for (row, group), mean, target in zip(places, means, whole, strict=True):
            lists[row][group] = sorted(
                [*lists[row][group], (mean, target)], key=lambda each: -each[0]
            )[:size]

        # The K best that do not end go on, until none has a better mean than the worst of K finished ones.
        best = _not_ending(tokens, size)
        totals, parents, tokens = (each.gather(-1, best) for each in (sums, parents, tokens))
        worst = [
            [some[-1][0] if len(some) == size else -torch.inf for some in row] for row in lists
        ]
        done |= (totals[..., 0] / length <= totals.new_tensor(worst)) | (
            length == search.new_tokens
        )
        going = (~done.all(-1)).nonzero()[:, 0]
        cache.keep(going, parents[going].flatten())
        targets = torch.cat([targets[parents[going].flatten()], tokens[going].view(-1, 1)], dim=1)
        sources, totals, done = sources[going], totals[going], done[going]
    ranked = (
        sorted((each for some in row for each in some), key=lambda each: -each[0])
        for row in finished
    )
    return [[target for _, target in row] for row in ranked]


def _candidates(
    scores: Tensor, targets: Tensor, totals: Tensor, done: Tensor, search: Search
) -> list[Tensor]:
    """Each group's 2K best extensions, of which K at most can end: their sums, rows of `targets`, and tokens."""
    count, groups, size = totals.shape
    # Earlier groups lower the scores of fewer than `beams` tokens, so the rest of the vocabulary cannot matter.
    scores, tokens = scores.topk(min(search.beams + size, scores.shape[1]))
    # `transformers` subtracts the diversity penalty first, so the repetition penalty multiplies it too.
    price = search.diversity * torch.where(
        (tokens[..., None] == targets[:, None]).any(-1), search.repetition, 1.0
    )
    parents = torch.arange(len(targets), device=targets.device)[:, None].expand_as(tokens)
    sums = totals.view(-1, 1) + scores
    sums, price, parents, tokens = (
        each.reshape(count, groups, -1) for each in (sums, price, parents, tokens)
    )
    taken, chosen = tokens.new_zeros(count, 0), []
    for group in range(groups):
        times = (tokens[:, group, :, None] == taken[:, None]).sum(-1)
        best, places = (sums[:, group] - times * price[:, group]).topk(2 * size)
        own = tokens[:, group].gather(1, places)
        chosen.append((best, parents[:, group].gather(1, places), own))
        taken = torch.cat(
            [taken, own.gather(1, _not_ending(own, size)).masked_fill(done[:, group, None], -1)],
            dim=1,
        )
    return [torch.stack(each, dim=1) for each in zip(*chosen, strict=True)]


def _not_ending(tokens: Tensor, count: int) -> Tensor:
    """The places of the first `count` tokens that are not END."""
    return (tokens == END).int().argsort(dim=-1, stable=True)[..., :count]
