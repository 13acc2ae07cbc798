"""Sampling, greedy search and diverse beam search (Vijayakumar et al. 2018), for a batch.

As in the paraphraser's own search, each group has one beam. A finished source leaves the batch.
Shapes: B sources still in the batch, each with G beams; N targets of T tokens so far.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from data_prep.sampling import stable_hash
from electra_min.affirmative.t5 import END, PAD, T5, Cache
from electra_min.training.cpu import pick

Target = list[int]
Outputs = list[list[Target]]  # Each source has a target for each beam.
ANY = -1  # In a table of banned runs, this pads the short ones, and matches any token.


@dataclass(frozen=True)
class Search:
    """These mean what they do in `transformers`, at length penalty 1 with no early stopping."""

    new_tokens: int  # A target has at most this many tokens, with its END.
    beams: int = 1  # With one beam, the search is greedy, or samples.
    diversity: float = 0.0  # A token's score loses this for each earlier beam that took it.
    repetition: float = 1.0  # This factor worsens the score of a token that the target already has.
    no_repeat: int = 0  # No n-gram of this many tokens may come twice.
    banned: tuple[tuple[int, ...], ...] = ()  # A target may hold none of these runs of tokens.
    top_k: int = 0  # If this is not 0, each token is drawn from so many of the likeliest,
    top_p: float = 1.0  # and of those, from the fewest that together have this probability.


@torch.no_grad()  # In inference mode, autocast would convert the weights again at every step.
def generate(model: T5, ids: Tensor, mask: Tensor, search: Search) -> Outputs:
    """Each source's `search.beams` targets, best first. One that is not cut short ends with END."""
    cache = model.encode(ids, mask, search.beams)
    targets = ids.new_full((len(ids) * search.beams, 1), PAD)  # (N, T)
    if search.beams > 1:
        return _diverse_beams(model, cache, targets, search)
    # Each source has its own random numbers, so its target does not depend on its batch.
    draws = []
    for source, is_real in zip(ids, mask.bool()):
        seed = stable_hash(0, str(source[is_real].tolist()))
        rng = torch.Generator().manual_seed(seed)
        draws.append(torch.rand(search.new_tokens, generator=rng))
    return _one_beam(model, cache, targets, torch.stack(draws).to(ids.device), search)


def _next_logits(model: T5, targets: Tensor, cache: Cache) -> Tensor:
    states = model.decode(targets[:, -1:], cache)
    return model.logits(states)[:, 0].float()  # (N, vocabulary)


def _penalize(scores: Tensor, targets: Tensor, search: Search) -> None:
    """Apply the repetition penalty, and the two bans, to the next token's scores."""
    if search.repetition != 1:
        seen = scores.gather(1, targets)
        worse = torch.where(seen < 0, seen * search.repetition, seen / search.repetition)
        scores.scatter_(1, targets, worse)
    if 0 < search.no_repeat <= targets.shape[1]:
        ngrams = targets.unfold(1, search.no_repeat, 1)  # (N, n-grams, n)
        # An n-gram's last token is banned if the target now ends with all its other tokens.
        ending = ngrams[:, -1:, 1:]
        is_banned = (ngrams[..., :-1] == ending).all(-1)
        bans = torch.where(is_banned, -torch.inf, 0.0)
        scores.scatter_add_(1, ngrams[..., -1], bans)
    if search.banned:
        runs = _table_of_runs(search.banned, targets.device)  # (runs, longest run)
        openings = runs[:, :-1]
        # As above, a run's last token is banned if the target now ends with all its other tokens.
        padded = F.pad(targets, (openings.shape[1], 0), value=ANY)
        ending = padded[:, None, targets.shape[1] :]  # (N, 1, longest run - 1)
        is_banned = ((ending == openings) | (openings == ANY)).all(-1)  # (N, runs)
        bans = torch.where(is_banned, -torch.inf, 0.0)
        scores.scatter_add_(1, runs[:, -1].expand_as(bans), bans)


@functools.cache
def _table_of_runs(runs: tuple[tuple[int, ...], ...], device: torch.device) -> Tensor:
    """The runs, padded on the left. It is made once, because a copy to a GPU waits for it."""
    longest = max(map(len, runs))
    rows = [[ANY] * (longest - len(run)) + list(run) for run in runs]
    return torch.tensor(rows, device=device)


def nucleus(scores: Tensor, search: Search) -> tuple[Tensor, Tensor]:
    """The `top_k` likeliest tokens, after their probabilities. Beyond `top_p`, those are 0."""
    scores, tokens = scores.topk(min(search.top_k, scores.shape[1]))
    probabilities = scores.softmax(-1)
    of_likelier_tokens = probabilities.cumsum(-1) - probabilities
    return probabilities * (of_likelier_tokens < search.top_p), tokens


def _one_beam(model: T5, cache: Cache, targets: Tensor, draws: Tensor, search: Search) -> Outputs:
    sources = torch.arange(len(targets), device=targets.device)
    finished: dict[int, Target] = {}
    while len(sources):
        is_last = targets.shape[1] == search.new_tokens
        logits = _next_logits(model, targets, cache)
        _penalize(logits, targets, search)
        if search.top_k:
            probabilities, options = nucleus(logits, search)
            places = pick(probabilities, draws[sources, targets.shape[1] - 1])
            tokens = options.gather(1, places[:, None])[:, 0]
        else:
            tokens = logits.argmax(-1)
        targets = torch.column_stack([targets, tokens])

        ends = (tokens == END) | is_last
        if not ends.any():  # In most steps, only this line waits for a GPU.
            continue
        ended_targets = targets[ends, 1:].tolist()
        finished.update(zip(sources[ends].tolist(), ended_targets))
        going_on = torch.where(~ends)[0]
        cache.keep(going_on)
        sources = sources[going_on]
        targets = targets[going_on]
    return [[finished[source]] for source in sorted(finished)]


class Finished(NamedTuple):
    mean_score: float
    target: Target


def _diverse_beams(model: T5, cache: Cache, targets: Tensor, search: Search) -> Outputs:
    count = len(cache.source_bias)  # B
    sources = list(range(count))
    finished: list[dict[int, Finished]] = [{} for _ in sources]  # Each beam keeps its best target.
    sums = torch.zeros(count, search.beams, device=targets.device)  # of each beam's tokens' scores
    to_beat = torch.full_like(sums, -torch.inf)
    done = torch.zeros_like(sums, dtype=torch.bool)

    while sources:
        length = targets.shape[1]  # This counts the next token, and not the opening PAD.
        is_last = length == search.new_tokens
        scores = _next_logits(model, targets, cache).log_softmax(-1)
        _penalize(scores, targets, search)
        two_sums, two_tokens = _two_best(scores, targets, sums, done, search)  # (B, G, 2)

        # A target is finished if its best token is END.
        ends = ((two_tokens[..., 0] == END) | is_last) & ~done
        means = (two_sums[..., 0][ends] / length).tolist()
        with_best = torch.column_stack([targets[:, 1:], two_tokens[..., 0].flatten()])
        ended = map(Finished, means, with_best[ends.flatten()].tolist())
        for (row, beam), candidate in zip(ends.nonzero().tolist(), ended):
            kept = finished[sources[row]]
            if beam not in kept or candidate.mean_score > kept[beam].mean_score:
                kept[beam] = candidate
                to_beat[row, beam] = candidate.mean_score

        # The beam then goes on with its second best, until it no longer beats its finished target.
        tokens = _not_ending(two_tokens, two_tokens)
        sums = _not_ending(two_sums, two_tokens)
        done |= (sums / length <= to_beat) | is_last
        going_on = torch.where(~done.all(-1))[0]
        cache.keep(going_on)
        targets = torch.column_stack([targets, tokens.flatten()])
        targets = targets.view(*sums.shape, -1)[going_on].flatten(0, 1)
        sums = sums[going_on]
        to_beat = to_beat[going_on]
        done = done[going_on]
        sources = [sources[row] for row in going_on.tolist()]

    results = []
    for kept in finished:
        best_first = sorted(kept, key=lambda beam: (-kept[beam].mean_score, beam))
        results.append([kept[beam].target for beam in best_first])
    return results


def _not_ending(two_values: Tensor, two_tokens: Tensor) -> Tensor:
    """The value of the best token, or of the second best if the best is END."""
    return torch.where(two_tokens[..., 0] == END, two_values[..., 1], two_values[..., 0])


def _two_best(
    scores: Tensor, targets: Tensor, sums: Tensor, done: Tensor, search: Search
) -> tuple[Tensor, Tensor]:
    """The sums with each beam's two best tokens, and those tokens. The beams choose in turn."""
    # Earlier beams lower the scores of at most G - 1 tokens, so only the G + 1 best can matter.
    scores, tokens = scores.topk(min(search.beams + 1, scores.shape[1]))
    # `transformers` subtracts the diversity penalty first, so the repetition penalty multiplies it.
    is_repeat = (tokens[..., None] == targets[:, None]).any(-1)
    penalties = search.diversity * torch.where(is_repeat, search.repetition, 1.0)
    shape = (*sums.shape, -1)  # (B, G, G + 1)
    totals = sums[..., None] + scores.view(shape)
    tokens = tokens.view(shape)
    penalties = penalties.view(shape)

    taken = tokens.new_zeros(len(sums), 0)  # These are the tokens that earlier beams go on with.
    chosen = []
    for beam in range(search.beams):
        times_taken = (tokens[:, beam, :, None] == taken[:, None]).sum(-1)
        totals[:, beam] -= times_taken * penalties[:, beam]
        chosen.append(totals[:, beam].topk(2).indices)
        two_tokens = tokens[:, beam].gather(1, chosen[-1])
        token = _not_ending(two_tokens, two_tokens)
        taken = torch.column_stack([taken, token.masked_fill(done[:, beam], -1)])  # -1 is no token.
    places = torch.stack(chosen, dim=1)
    return totals.gather(2, places), tokens.gather(2, places)
