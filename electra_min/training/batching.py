"""Rows of token ids, the order in which they are seen, and how a batch is cut up to waste little on padding."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from data_prep.sampling import rank

Batch = dict[str, Tensor]  # "ids", "mask" and other (B, T) columns; (B,) columns such as "label"
Row = Mapping[str, Sequence[int] | int]  # "ids" and other values for each token; single values for the row
Indices = NDArray[np.int64]


class Rows:
    """Rows of unequal length, stored end to end without padding."""

    def __init__(self, rows: Iterable[Row]) -> None:
        per_token: dict[str, array[int]] = defaultdict(lambda: array("i"), ids=array("i"))
        per_row: dict[str, array[int]] = defaultdict(lambda: array("i"))
        ends = [0]
        for row in rows:
            for name, value in row.items():
                if isinstance(value, int):
                    per_row[name].append(value)
                else:
                    per_token[name].extend(value)
            ends.append(len(per_token["ids"]))
        self.per_token = {name: np.asarray(values) for name, values in per_token.items()}
        self.per_row = {name: np.asarray(values) for name, values in per_row.items()}
        self.starts, self.lengths = np.array(ends[:-1]), np.diff(ends)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, indices: Indices) -> Batch:
        positions = np.arange(self.lengths[indices].max())
        mask = positions < self.lengths[indices, None]  # (B, T)
        places = (self.starts[indices, None] + positions) * mask
        columns = {name: values[places] * mask for name, values in self.per_token.items()}
        columns |= {name: values[indices] for name, values in self.per_row.items()}
        return {name: torch.from_numpy(v).long() for name, v in columns.items()} | {"mask": torch.from_numpy(mask)}

    def micro_batches(self, indices: Indices, tokens: int) -> Iterator[Indices]:
        """The same rows, sorted by length, in parts of at most `tokens` with their padding."""
        remaining = indices[np.argsort(-self.lengths[indices], kind="stable")]
        while len(remaining):
            count = max(1, tokens // self.lengths[remaining[0]])
            yield remaining[:count]
            remaining = remaining[count:]


def shuffled_batches(rows: int, batch_size: int, seed: int) -> Iterator[Indices]:
    """Batches of row numbers, epoch after epoch. An epoch's last batch may be short."""
    rng = torch.Generator().manual_seed(rank(seed, "order"))
    while True:
        for batch in torch.randperm(rows, generator=rng).split(batch_size):  # type: ignore[no-untyped-call]
            yield batch.numpy()


def to_device(batch: Batch, device: torch.device) -> Batch:
    return {name: column.to(device, non_blocking=device.type == "cuda") for name, column in batch.items()}
