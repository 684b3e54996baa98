"""The training loop of both programs: equal steps on any number of devices, checkpoints, a clean stop."""

import math
import signal
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from .checkpoints import Checkpoints
from .companion import Refusal, emit
from .device import describe
from .examples import Examples
from .job import Job
from .schedule import batch_at, rate_share, share_out, steps_per_epoch

STOP_FILE = Path("stop")
RESULT_FOLDER = Path("result")
MAX_GRADIENT_NORM = 1.0
EVALUATIONS = 5
SAVE_SECONDS = 120


class Objective(Protocol):
    model: nn.Module

    def learning_rate(self, parameter: str) -> float: ...

    def counts(self, examples: Examples, indices: Sequence[int]) -> Tensor:
        """How many terms each part of the loss has."""

    def losses(self, model: nn.Module, examples: Examples, indices: Sequence[int]) -> Tensor:
        """The sum of each part's terms. `model` is `self.model`, as accelerate has wrapped it."""

    def save(self, model: nn.Module, folder: Path) -> None: ...


class Training:
    def __init__(self, job: Job, accelerator: Accelerator, objective: Objective) -> None:
        self.job = job
        self.accelerator = accelerator
        self.objective = objective
        self.train, self.held_out = Examples("train"), Examples("held-out")
        self.settings = job["optimizer"]
        self.steps = self.settings["epochs"] * steps_per_epoch(self.settings, len(self.train))
        self.model, self.optimizer = accelerator.prepare(objective.model, self._optimizer())
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        self.signalled = False

    def _optimizer(self) -> torch.optim.AdamW:
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in self.objective.model.named_parameters():
            if parameter.requires_grad:
                decay = self.settings["weightDecay"] if parameter.ndim > 1 else 0.0
                groups.setdefault((self.objective.learning_rate(name), decay), []).append(parameter)
        return torch.optim.AdamW(
            [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            betas=(self.settings["beta1"], self.settings["beta2"]),
        )

    def _emit(self, event: str, **fields: object) -> None:
        if self.accelerator.is_local_main_process:
            emit(event, **fields)

    def _sum(self, values: Tensor) -> Tensor:
        total: Tensor = self.accelerator.reduce(values.to(self.accelerator.device), "sum")
        return total.cpu()

    def _pass(self, examples: Examples, batch: Sequence[int], learn: bool) -> dict[str, Any]:
        """The mean loss of a batch, and its gradient, whichever way the batch is divided."""
        accelerator = self.accelerator
        counts = self.objective.counts(examples, batch)
        sums = torch.zeros(len(counts), device=accelerator.device)
        # Neighbours of like length need little padding.
        by_length = sorted(batch, key=lambda index: -examples.lengths[index])
        size = self.job["hardware"]["microBatch"]
        pieces = share_out(by_length, accelerator.process_index, accelerator.num_processes, size)
        for number, piece in enumerate(pieces, 1):
            # Under FSDP, holding gradients back would keep them whole on every device.
            hold_back = learn and number < len(pieces) and accelerator.distributed_type != "FSDP"
            with (
                accelerator.no_sync(self.model) if hold_back else nullcontext(),
                torch.set_grad_enabled(learn),
            ):
                # A process with nothing to do still has to meet the others.
                losses = self.objective.losses(self.model, examples, piece or by_length[-1:]) * bool(piece)
                if learn:
                    # Processes average their gradients.
                    accelerator.backward(losses.sum() * accelerator.num_processes / int(counts.sum()))
            sums += losses.detach()
        sums = self._sum(sums)
        loss = float(sums.sum() / counts.sum())
        _check_finite(loss)
        parts = zip(self.job["parts"], sums, counts, strict=True)
        return {"loss": loss, "parts": {name: float(total / count) for name, total, count in parts if count}}

    def _step(self, step: int) -> None:
        seeds = np.random.SeedSequence([self.settings["seed"], step, self.accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        share = rate_share(self.settings, step, self.steps)
        for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * share
        self.model.train()
        losses = self._pass(self.train, batch_at(self.settings, len(self.train), step), learn=True)
        _check_finite(float(self.accelerator.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)))
        self.optimizer.step()
        self.optimizer.zero_grad()
        self._emit("step", step=step + 1, learningRate=self.settings["learningRate"] * share, **losses)

    def _evaluate(self, step: int) -> None:
        if len(self.held_out) > 0:
            self.model.eval()
            losses = self._pass(self.held_out, range(len(self.held_out)), learn=False)
            self._emit("held-out", step=step, **losses)

    def _on_signal(self, *_: object) -> None:
        self.signalled = True

    def run(self) -> None:
        accelerator = self.accelerator
        folder = Path(self.job["checkpoints"])
        checkpoints = Checkpoints(folder, accelerator, self.model, self.optimizer.optimizer)
        step = checkpoints.resume()
        # A job scheduler signals every process, not only the companion.
        signal.signal(signal.SIGTERM, self._on_signal)
        self._emit(
            "start",
            step=step,
            steps=self.steps,
            device=describe(accelerator.device),
            precision="bf16" if accelerator.mixed_precision == "bf16" else "f32",
            processes=accelerator.num_processes,
        )
        if step == 0:
            self._evaluate(step)
        save_every = self.job["hardware"]["saveEvery"]
        next_save = time.monotonic() + SAVE_SECONDS
        while step < self.steps:
            self._step(step)
            step += 1
            if step % math.ceil(self.steps / EVALUATIONS) == 0 or step == self.steps:
                self._evaluate(step)
            due = step % save_every == 0 if save_every else time.monotonic() > next_save
            save, stop = self._sum(torch.tensor([due, self.signalled or STOP_FILE.exists()]).float())
            if save or stop:
                began = time.monotonic()
                checkpoints.save(step)
                # A large model is saved less often, so that saving takes a twentieth of the time at most.
                next_save = time.monotonic() + max(SAVE_SECONDS, 20 * (time.monotonic() - began))
                self._emit("checkpoint", step=step)
            if stop:
                return
        self.model.eval()
        self.objective.save(self.model, RESULT_FOLDER)
        accelerator.wait_for_everyone()
        self._emit("done", step=step)


def _check_finite(value: float) -> None:
    if not math.isfinite(value):
        raise Refusal(
            "non-finite",
            "The loss or its gradient is no longer finite. Train anew with a lower --learning-rate.",
        )
