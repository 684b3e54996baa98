"""What each step trains on, and how fast. Both follow from the step's number, so a resume needs no more."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .job import Optimizer


def steps_per_epoch(settings: Optimizer, examples: int) -> int:
    return math.ceil(examples / settings["batch"])


@lru_cache(maxsize=1)
def _order(seed: int, epoch: int, examples: int) -> list[int]:
    return [int(index) for index in np.random.default_rng([seed, epoch]).permutation(examples)]


def batch_at(settings: Optimizer, examples: int, step: int) -> list[int]:
    epoch, place = divmod(step, steps_per_epoch(settings, examples))
    return _order(settings["seed"], epoch, examples)[place * settings["batch"] :][: settings["batch"]]


def rate_share(settings: Optimizer, step: int, steps: int) -> float:
    """A linear warm-up, then a cosine decay."""
    warmup = settings["warmup"]
    if step < warmup:
        return (step + 1) / warmup
    return (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def share_out(batch: Sequence[int], rank: int, processes: int, size: int) -> list[Sequence[int]]:
    """One process's micro-batches. All processes get equally many, so the last may be empty."""
    own = batch[rank::processes]
    return [own[start : start + size] for start in range(0, math.ceil(len(batch) / processes), size)]
