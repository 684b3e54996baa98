"""Checkpoints of what is trained and of the optimizer. They load on any number of processes."""

import os
import shutil
from pathlib import Path
from typing import Any

import torch.distributed.checkpoint as dcp
from accelerate import Accelerator
from torch import nn
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_state_dict, set_state_dict
from torch.optim import Optimizer

from .companion import Refusal

OPTIONS = StateDictOptions(ignore_frozen_params=True, strict=False)


class Checkpoints:
    def __init__(
        self, folder: Path, accelerator: Accelerator, model: nn.Module, optimizer: Optimizer
    ) -> None:
        self.folder = folder
        self.accelerator = accelerator
        self.model = model
        self.optimizer = optimizer

    def _state(self) -> dict[str, Any]:
        model, optimizer = get_state_dict(self.model, self.optimizer, options=OPTIONS)
        return {"model": model, "optimizer": optimizer}

    def _steps(self) -> list[int]:
        return [int(path.name.removeprefix("step-")) for path in self.folder.glob("step-*")]

    def save(self, step: int) -> None:
        aside = self.folder / "unfinished"
        if self.accelerator.is_main_process:
            shutil.rmtree(aside, ignore_errors=True)
        self.accelerator.wait_for_everyone()
        try:
            dcp.save(self._state(), checkpoint_id=aside)
        except dcp.CheckpointException as error:
            raise next(iter(error.failures.values()))[0] from error
        if self.accelerator.is_main_process:
            older = self._steps()
            os.replace(aside, self.folder / f"step-{step}")
            for old in older:
                shutil.rmtree(self.folder / f"step-{old}")

    def resume(self) -> int:
        """Loads the newest checkpoint, and gives the number of steps that it has behind it."""
        step = max(self._steps(), default=0)
        if step == 0:
            return 0
        state = self._state()
        path = self.folder / f"step-{step}"
        try:
            dcp.load(state, checkpoint_id=path)
        except (dcp.CheckpointException, Exception) as error:
            raise Refusal(
                "damaged-file", f"{path} can't be read. Remove it to train from the start."
            ) from error
        set_state_dict(
            self.model,
            self.optimizer,
            model_state_dict=state["model"],
            optim_state_dict=state["optimizer"],
            options=OPTIONS,
        )
        return step
