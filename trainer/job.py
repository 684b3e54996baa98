"""The job that src/training/job.ts writes. Keys are spelled as they are there."""

from typing import Literal, TypedDict


class Optimizer(TypedDict):
    learningRate: float
    batch: int
    epochs: int
    warmup: int
    weightDecay: float
    beta1: float
    beta2: float
    seed: int


class Hardware(TypedDict):
    device: Literal["auto", "cpu", "cuda", "mps"]
    precision: Literal["auto", "f32", "bf16"]
    microBatch: int
    processes: int | None
    threads: int | None
    recompute: bool
    accelerateConfig: str | None
    machineRank: int
    saveEvery: int | None


class Lora(TypedDict):
    rank: int
    alpha: float
    modules: list[str]


class Sft(TypedDict):
    program: Literal["sft"]
    baseName: str
    baseRevision: str | None
    lora: Lora | None


class Trigger(TypedDict):
    program: Literal["trigger"]
    pooling: Literal["cls", "mean"]
    layers: int
    hiddenSize: int
    headLearningRate: float
    cardKey: str
    card: dict[str, object]
    metadata: dict[str, str]


class Job(TypedDict):
    task: Sft | Trigger
    companion: int
    checkpoints: str
    parts: list[str]
    optimizer: Optimizer
    hardware: Hardware
