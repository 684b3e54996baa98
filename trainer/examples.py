"""Reads the examples that src/training/inputs.ts writes, without holding them in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

NO_LOSS = -100


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    mask: Tensor
    labels: Tensor
    parts: Tensor


class Examples:
    """NAME.tokens has a row of int32 for each token: id, label and part. NAME.lengths divides them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lengths = np.fromfile(f"{name}.lengths", dtype="<i4")
        self.ends = np.cumsum(self.lengths, dtype=np.int64)
        self.tokens = np.memmap(f"{name}.tokens", "<i4", "r").reshape(-1, 3) if len(self) else np.empty(0)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, indices: Sequence[int], device: torch.device) -> Batch:
        rows = [torch.tensor(self.tokens[self.ends[i] - self.lengths[i] : self.ends[i]]) for i in indices]
        # Padding is masked by position: a model's pad token may be its end token, which must be learned.
        ids, labels, parts = pad_sequence(rows, batch_first=True).to(device, torch.long).unbind(-1)
        lengths = torch.tensor(self.lengths[list(indices)], device=device)
        mask = torch.arange(ids.shape[1], device=device) < lengths[:, None]
        return Batch(ids, mask.long(), labels.masked_fill(~mask, NO_LOSS), parts)
