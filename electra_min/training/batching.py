"""Rows of token ids, the order in which they are seen, and how a batch is cut up to waste little on padding."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from data_prep.sampling import rank

Batch = dict[str, Tensor]  # "ids", "mask" and other (B, T) columns; (B,) columns such as "label"
Row = Mapping[
    str, Sequence[int] | int
]  # "ids" and other values for each token; single values for the row
Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of unequal length, stored end to end without padding: in memory, or mapped from files."""

    per_token: dict[str, NDArray[Any]]
    per_row: dict[str, NDArray[Any]]
    starts: Indices  # of each row, in the `per_token` columns
    lengths: NDArray[Any]

    @staticmethod
    def of(rows: Iterable[Row]) -> "Rows":
        per_token: dict[str, array[int]] = defaultdict(lambda: array("i"), ids=array("i"))
        per_row: dict[str, list[int]] = defaultdict(list)
        ends = [0]
        for row in rows:
            for name, value in row.items():
                if isinstance(value, int):
                    per_row[name].append(value)
                else:
                    per_token[name].extend(value)
            ends.append(len(per_token["ids"]))
        return Rows(
            {name: np.asarray(values) for name, values in per_token.items()},
            {name: np.array(values, dtype=np.int64) for name, values in per_row.items()},
            np.array(ends[:-1], dtype=np.int64),
            np.diff(ends),
        )

    def select(self, chosen: NDArray[Any]) -> "Rows":
        """Some of the rows, by number or by mask. Their tokens are not copied."""
        per_row = {name: values[chosen] for name, values in self.per_row.items()}
        return Rows(self.per_token, per_row, self.starts[chosen], self.lengths[chosen])

    def column(self, name: str) -> NDArray[Any]:
        """These rows' values for each token, end to end."""
        shifts = self.starts - (self.lengths.cumsum() - self.lengths)
        return np.asarray(
            self.per_token[name][shifts.repeat(self.lengths) + np.arange(self.lengths.sum())]
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, indices: Indices) -> Batch:
        positions = np.arange(self.lengths[indices].max())
        mask = positions < self.lengths[indices, None]  # (B, T)
        places = (self.starts[indices, None] + positions) * mask
        columns = {name: values[places] * mask for name, values in self.per_token.items()}
        columns |= {name: values[indices] for name, values in self.per_row.items()}
        return {name: torch.from_numpy(v).long() for name, v in columns.items()} | {
            "mask": torch.from_numpy(mask)
        }

    def micro_batches(self, indices: Indices, tokens: int) -> Iterator[Indices]:
        """The same rows, sorted by length, in parts of at most `tokens` with their padding."""
        remaining = indices[np.argsort(-self.lengths[indices], kind="stable")]
        while len(remaining):
            count = max(1, tokens // self.lengths[remaining[0]])
            yield remaining[:count]
            remaining = remaining[count:]

    def shares(self, indices: Indices, count: int) -> list[Indices]:
        """The same rows, dealt out so that each of `count` workers gets nearly as many tokens."""
        shares: list[list[int]] = [[] for _ in range(count)]
        loads = [0] * count
        for length, index in sorted(
            zip(self.lengths[indices].tolist(), indices.tolist(), strict=True), reverse=True
        ):
            lightest = loads.index(min(loads))
            shares[lightest].append(index)
            loads[lightest] += length
        return [np.array(share, dtype=np.int64) for share in shares]


def shuffled_batches(rows: int, batch_size: int, seed: int) -> Iterator[Indices]:
    """Batches of row numbers, epoch after epoch. An epoch's last batch may be short."""
    rng = torch.Generator().manual_seed(rank(seed, "order"))
    while True:
        order = torch.randperm(rows, generator=rng).numpy()
        yield from (order[start : start + batch_size] for start in range(0, rows, batch_size))


def to_device(batch: Batch, device: torch.device) -> Batch:
    if device.type == "cuda":  # from pinned memory, the host need not wait for the copy
        return {
            name: column.pin_memory().to(device, non_blocking=True)
            for name, column in batch.items()
        }
    return {name: column.to(device) for name, column in batch.items()}
