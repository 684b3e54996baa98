"""Fine-tunes a BERT encoder, and one linear map per layer, to predict Δ. docs/formats.md gives the file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import BertModel

from . import pretrained
from .examples import Batch, Examples
from .job import Job, Trigger

# Enough to place the embeddings' centre and spread.
SAMPLE = 256


class Predictor(nn.Module):
    """Works on standardised embeddings and Δ, so that one learning rate suits every encoder and layer."""

    def __init__(self, bert: nn.Module, width: int, task: Trigger) -> None:
        super().__init__()
        self.bert = bert
        self.pooling = task["pooling"]
        self.shape = (task["layers"], task["hiddenSize"])
        # Training starts from the mean Δ.
        self.head = nn.Linear(width, task["layers"] * task["hiddenSize"])
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.center = nn.Buffer(torch.zeros(width))
        self.gain = nn.Buffer(torch.ones(()))

    def embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        if self.pooling == "cls":
            return states[:, 0]
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        flat: Tensor = self.head((self.embed(ids, mask) - self.center) * self.gain)
        return flat.view(-1, *self.shape)


class Deltas:
    def __init__(self, job: Job, task: Trigger, accelerator: Accelerator) -> None:
        self.job = job
        self.task = task
        self.accelerator = accelerator
        self.device = accelerator.device
        bert = pretrained.load(BertModel, job["hardware"], dtype=torch.float32, add_pooling_layer=False)
        self.predictor = Predictor(bert, bert.config.hidden_size, task).to(self.device).eval()
        self.model: nn.Module = self.predictor
        self._standardise(Examples("train"))

    def _stored(self, examples: Examples) -> np.ndarray:
        shape = (self.task["layers"], len(examples), self.task["hiddenSize"])
        return np.memmap(f"{examples.name}.deltas", "<f4", "r", shape=shape)

    def _targets(self, examples: Examples, indices: Sequence[int]) -> Tensor:
        return torch.tensor(self._stored(examples)[:, list(indices)], device=self.device).transpose(0, 1)

    def _batches(self, examples: Examples, indices: Sequence[int]) -> Iterator[tuple[Sequence[int], Batch]]:
        size = self.job["hardware"]["microBatch"]
        for start in range(0, len(indices), size):
            piece = indices[start : start + size]
            yield piece, examples.batch(piece, self.device)

    @torch.no_grad()
    def _standardise(self, train: Examples) -> None:
        means, powers, variances = [], [], []
        for stored in self._stored(train):
            layer = torch.tensor(stored)
            means.append(layer.mean(0))
            powers.append(layer.square().sum(1).mean())
            variances.append(layer.var(0, correction=0).mean())
        self.mean = torch.stack(means).to(self.device)
        power = torch.stack(powers).to(self.device)
        self.power = power.where(power > 0, 1)
        self.spread = torch.stack(variances).sqrt().to(self.device)[:, None]

        sample = self._batches(train, range(0, len(train), max(1, len(train) // SAMPLE)))
        embeddings = torch.cat([self.predictor.embed(batch.ids, batch.mask) for _, batch in sample])
        self.predictor.center.copy_(embeddings.mean(0))
        # Adam moves every weight by about the learning rate, so an output moves by the inputs' L1 norm.
        size = (embeddings - self.predictor.center).abs().sum(1).mean()
        self.predictor.gain.fill_(1 / float(size) if size > 1e-6 else 1)

    def _predict(self, model: nn.Module, batch: Batch) -> Tensor:
        standard: Tensor = model(batch.ids, batch.mask)
        return self.mean + self.spread * standard

    def _errors(self, predicted: Tensor, targets: Tensor) -> Tensor:
        """Each layer's squared error over its mean ‖Δ‖², summed over the pairs."""
        return (predicted - targets).square().sum((0, 2)) / self.power

    def learning_rate(self, parameter: str) -> float:
        is_map = parameter == "head.weight"
        return self.task["headLearningRate"] if is_map else self.job["optimizer"]["learningRate"]

    def counts(self, examples: Examples, indices: Sequence[int]) -> Tensor:
        return torch.tensor([len(indices)])

    def losses(self, model: nn.Module, examples: Examples, indices: Sequence[int]) -> Tensor:
        predicted = self._predict(model, examples.batch(indices, self.device))
        return self._errors(predicted, self._targets(examples, indices)).mean()[None]

    def _held_out_errors(self) -> list[dict[str, float]]:
        held_out = Examples("held-out")
        sums = torch.zeros(2, self.task["layers"], device=self.device)
        for piece, batch in self._batches(held_out, range(len(held_out))):
            targets = self._targets(held_out, piece)
            sums[0] += self._errors(self._predict(self.predictor, batch), targets)
            sums[1] += self._errors(self.mean, targets)
        return [{"trigger": trigger, "mean": mean} for trigger, mean in (sums / len(held_out)).T.tolist()]

    @torch.no_grad()
    def save(self, model: nn.Module, folder: Path) -> None:
        if not self.accelerator.is_main_process:
            return
        predictor = self.predictor
        maps = predictor.head.weight.unflatten(0, predictor.shape) * self.spread[..., None] * predictor.gain
        tensors = {
            "mean": self.mean,
            "bias": self.mean + self.spread * predictor.head.bias.view(predictor.shape),
            "center": predictor.center,
            **{f"weight.{layer}": weight for layer, weight in enumerate(maps)},
            **predictor.bert.state_dict(prefix="bert."),
        }
        card = json.dumps({**self.task["card"], "errors": self._held_out_errors()}, allow_nan=False)
        folder.mkdir(exist_ok=True)
        save_file(
            {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()},
            folder / "trigger.safetensors",
            {**self.task["metadata"], self.task["cardKey"]: card},
        )
