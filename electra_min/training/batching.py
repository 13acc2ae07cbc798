"""Rows of token ids, and how they are padded into batches and cut into micro-batches."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from data_prep.sampling import stable_hash

# A row has lists with a value for each token, such as "ids", and single values, such as "label".
Row = Mapping[str, Any]
# In a batch of B rows, padded to T tokens, the lists are (B, T) and the single values are (B,).
Batch = dict[str, Tensor]
Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Rows:
    """A whole data set. The rows' tokens lie end to end, without padding."""

    per_token: dict[str, Array]
    per_row: dict[str, Array]
    starts: Array  # Row n begins at starts[n] in each `per_token` column.
    lengths: Array

    @staticmethod
    def of(rows: Iterable[Row]) -> "Rows":
        per_token = defaultdict(lambda: array("i"), ids=array("i"))
        per_row = defaultdict(list)
        bounds = [0]
        for row in rows:
            for name, value in row.items():
                if isinstance(value, int | float):
                    per_row[name].append(value)
                else:
                    per_token[name].extend(value)
            bounds.append(len(per_token["ids"]))
        return Rows(
            per_token={name: np.asarray(values) for name, values in per_token.items()},
            per_row={name: np.asarray(values) for name, values in per_row.items()},
            starts=np.array(bounds)[:-1],
            lengths=np.diff(bounds),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def indices(self) -> Array:
        return np.arange(len(self))

    def select(self, which: Array) -> "Rows":
        """`which` has the rows' numbers, or is a mask over all the rows."""
        per_row = {name: values[which] for name, values in self.per_row.items()}
        return Rows(self.per_token, per_row, self.starts[which], self.lengths[which])

    def width(self, lengths: Array) -> int:
        return int(lengths.max())

    def batch(self, indices: Array) -> Batch:
        """These rows, padded with zeros to one width. The "mask" is true at real tokens."""
        lengths = self.lengths[indices]
        positions = np.arange(self.width(lengths))
        mask = positions < lengths[:, None]  # (B, T)
        # Padding reads the value at place 0, and that value is then set to zero.
        places = (self.starts[indices, None] + positions) * mask
        batch = {"mask": torch.tensor(mask)}
        for name, values in self.per_token.items():
            batch[name] = torch.tensor(values[places] * mask).long()
        for name, values in self.per_row.items():
            batch[name] = torch.tensor(values[indices].tolist())
        return batch

    def longest_first(self, indices: Array) -> Array:
        return indices[np.argsort(-self.lengths[indices], kind="stable")]

    def micro_batches(self, indices: Array, tokens: int) -> Iterator[Array]:
        """Cut a batch into groups of rows of similar length, of at most `tokens` once padded."""
        remaining = self.longest_first(indices)
        while len(remaining):
            count = max(1, tokens // self.width(self.lengths[remaining[:1]]))
            yield remaining[:count]
            remaining = remaining[count:]

    def share_out(self, indices: Array, workers: int) -> list[Array]:
        """Divide a batch so that each worker gets about as many tokens."""
        shares: list[list[int]] = [[] for _ in range(workers)]
        tokens = np.zeros(workers)
        for index in self.longest_first(indices):
            lightest = tokens.argmin()
            shares[lightest].append(index)
            tokens[lightest] += self.lengths[index]
        return [np.array(share, dtype=int) for share in shares]


def shuffled_batches(rows: int, batch_size: int, seed: int) -> Iterator[Array]:
    """Batches of row numbers, epoch after epoch. An epoch's last batch may be short."""
    rng = torch.Generator().manual_seed(stable_hash(seed, "order"))
    while True:
        order = torch.randperm(rows, generator=rng).numpy()
        for start in range(0, rows, batch_size):
            yield order[start : start + batch_size]
