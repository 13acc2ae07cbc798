"""Sampling, and greedy, beam and diverse beam search (Vijayakumar et al. 2018), for a batch.

A source leaves the batch once it is finished.
Shapes: B sources still in the batch, each with G groups of K beams; N targets of T tokens so far.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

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
    groups: int = 1
    diversity: float = 0.0  # A token's score loses this for each earlier group's beam that took it.
    repetition: float = 1.0  # This factor worsens the score of a token that the target already has.
    no_repeat: int = 0  # No n-gram of this many tokens may come twice.
    banned: tuple[tuple[int, ...], ...] = ()  # A target may hold none of these runs of tokens.
    top_k: int = 0  # If this is not 0, each token is drawn from so many of the likeliest,
    top_p: float = 1.0  # and of those, from the fewest that together have this probability.
    seed: int = 0


@torch.no_grad()  # In inference mode, autocast would convert the weights again at every step.
def generate(model: T5, ids: Tensor, mask: Tensor, search: Search) -> Outputs:
    """Each source's `search.beams` targets, best first. One that is not cut short ends with END."""
    cache = model.encode(ids, mask, search.beams)
    targets = ids.new_full((len(ids) * search.beams, 1), PAD)  # (N, T)
    if search.beams > 1:
        return _beam_search(model, cache, targets, search)
    # Each source has its own random numbers, so its target does not depend on its batch.
    draws = []
    for source, is_real in zip(ids, mask.bool()):
        seed = stable_hash(search.seed, str(source[is_real].tolist()))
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
        cache.keep(going_on, going_on)
        sources = sources[going_on]
        targets = targets[going_on]
    return [[finished[source]] for source in sorted(finished)]


@dataclass(frozen=True)
class Candidates:
    """Beams with one more token each. The three tensors have the same shape."""

    sums: Tensor  # A candidate's sum is that of the scores of all its tokens.
    parents: Tensor  # Its parent is the row of the targets that it extends.
    tokens: Tensor

    def map(self, change: Callable[[Tensor], Tensor]) -> "Candidates":
        return Candidates(change(self.sums), change(self.parents), change(self.tokens))

    def __getitem__(self, index: Tensor | tuple[slice | int, ...]) -> "Candidates":
        return self.map(lambda tensor: tensor[index])

    def gather(self, places: Tensor) -> "Candidates":
        return self.map(lambda tensor: tensor.gather(-1, places))

    def first_not_ending(self, count: int) -> "Candidates":
        ending_last = (self.tokens == END).int().argsort(dim=-1, stable=True)
        return self.gather(ending_last[..., :count])

    def extend(self, targets: Tensor) -> Tensor:
        """The candidates as whole targets, one in each row."""
        beginnings = targets[self.parents.flatten()]
        return torch.column_stack([beginnings, self.tokens.flatten()])


@dataclass(frozen=True)
class Finished:
    mean_score: float
    target: Target


def _best_first(beams: Iterable[Finished]) -> list[Finished]:
    return sorted(beams, key=attrgetter("mean_score"), reverse=True)


def _beam_search(model: T5, cache: Cache, targets: Tensor, search: Search) -> Outputs:
    size = search.beams // search.groups  # K
    count = len(cache.source_bias)  # B
    sources = list(range(count))
    # A group keeps its K best finished beams. `worst` is the score of the Kth, once there is one.
    finished: dict[tuple[int, int], list[Finished]] = defaultdict(list)
    worst = torch.full((count, search.groups), -torch.inf, device=targets.device)
    done = torch.zeros_like(worst, dtype=torch.bool)
    sums = worst[..., None].repeat(1, 1, size)
    sums[..., 0] = 0  # A group's beams start out the same, so only the first one counts.

    while sources:
        length = targets.shape[1]  # This counts the next token, and not the opening PAD.
        is_last = length == search.new_tokens
        scores = _next_logits(model, targets, cache).log_softmax(-1)
        _penalize(scores, targets, search)
        candidates = _best_candidates(scores, targets, sums, done, search)  # (B, G, 2K)

        # A candidate that ends is finished if it is among its group's K best.
        best = candidates[:, :, :size]
        ends = ((best.tokens == END) | is_last) & ~done[..., None]
        ended = best[ends]
        means = (ended.sums / length).tolist()
        ended_targets = ended.extend(targets)[:, 1:].tolist()
        for n, (row, group, _) in enumerate(ends.nonzero().tolist()):
            kept = finished[sources[row], group]
            kept.append(Finished(means[n], ended_targets[n]))
            kept[:] = _best_first(kept)[:size]
            if len(kept) == size:
                worst[row, group] = kept[-1].mean_score

        # The K best that do not end go on, until none of them beats the worst finished beam.
        beams = candidates.first_not_ending(size)
        done |= (beams.sums[..., 0] / length <= worst) | is_last
        going_on = torch.where(~done.all(-1))[0]
        beams = beams[going_on]
        cache.keep(going_on, beams.parents.flatten())
        targets = beams.extend(targets)
        sums = beams.sums
        worst = worst[going_on]
        done = done[going_on]
        sources = [sources[row] for row in going_on.tolist()]

    results = []
    for source in range(count):
        groups = [finished[source, group] for group in range(search.groups)]
        results.append([beam.target for beam in _best_first(chain(*groups))])
    return results


def _best_candidates(
    scores: Tensor, targets: Tensor, sums: Tensor, done: Tensor, search: Search
) -> Candidates:
    """Each group's 2K best candidates, best first. At most K of them can end, one for each beam."""
    batch_size, groups, size = sums.shape
    # Earlier groups lower the scores of fewer than `beams` tokens, so the others cannot matter.
    scores, tokens = scores.topk(min(search.beams + size, scores.shape[1]))
    parents = torch.arange(len(targets), device=targets.device)[:, None].expand_as(tokens)
    candidates = Candidates(sums.view(-1, 1) + scores, parents, tokens)
    candidates = candidates.map(lambda tensor: tensor.reshape(batch_size, groups, -1))
    # `transformers` subtracts the diversity penalty first, so the repetition penalty multiplies it.
    is_repeat = (tokens[..., None] == targets[:, None]).any(-1)
    penalties = search.diversity * torch.where(is_repeat, search.repetition, 1.0)
    penalties = penalties.view_as(candidates.sums)

    taken = tokens.new_zeros(batch_size, 0)  # These are the tokens that earlier groups go on with.
    chosen = []
    for group in range(groups):
        options = candidates[:, group]  # These are views, so `candidates` gets the penalty too.
        times_taken = (options.tokens[..., None] == taken[:, None]).sum(-1)
        options.sums.sub_(times_taken * penalties[:, group])
        places = options.sums.topk(2 * size).indices
        chosen.append(places)
        beams = options.gather(places).first_not_ending(size)
        next_tokens = beams.tokens.masked_fill(done[:, group, None], -1)  # A done group takes none.
        taken = torch.cat([taken, next_tokens], dim=1)
    return candidates.gather(torch.stack(chosen, dim=1))
