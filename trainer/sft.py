"""Supervised fine-tuning of a language model: a LoRA adapter, or all weights."""

from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from . import pretrained
from .examples import NO_LOSS, Examples
from .job import Job, Sft


class NextToken:
    def __init__(self, job: Job, task: Sft, accelerator: Accelerator) -> None:
        self.job = job
        self.task = task
        self.accelerator = accelerator
        lora = task["lora"]
        # What is trained stays f32: small updates would vanish in bf16. FSDP wants one type throughout.
        halve = lora and accelerator.mixed_precision == "bf16" and accelerator.distributed_type != "FSDP"
        model = pretrained.load(
            AutoModelForCausalLM, job["hardware"], dtype=torch.bfloat16 if halve else torch.float32
        )
        if lora:
            config = LoraConfig(
                task_type="CAUSAL_LM",
                r=lora["rank"],
                lora_alpha=lora["alpha"],
                target_modules=lora["modules"],
            )
            model = get_peft_model(model, config)
            config.base_model_name_or_path, config.revision = task["baseName"], task["baseRevision"]
        self.model: nn.Module = model

    def learning_rate(self, parameter: str) -> float:
        return self.job["optimizer"]["learningRate"]

    def counts(self, examples: Examples, indices: Sequence[int]) -> Tensor:
        batch = examples.batch(indices, torch.device("cpu"))
        return batch.parts[batch.labels != NO_LOSS].bincount(minlength=len(self.job["parts"]))

    def losses(self, model: nn.Module, examples: Examples, indices: Sequence[int]) -> Tensor:
        batch = examples.batch(indices, self.accelerator.device)
        # Labels are not shifted, so a label is predicted one place before its own.
        places = (batch.labels != NO_LOSS).any(0).nonzero()[:, 0]
        # Padding is on the right, where causal attention never looks, so no mask is needed.
        logits = model(input_ids=batch.ids, logits_to_keep=places - 1, use_cache=False).logits
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), batch.labels[:, places].flatten(), reduction="none"
        )
        parts = batch.parts[:, places].flatten()
        return torch.stack([losses[parts == part].sum() for part in range(len(self.job["parts"]))])

    def save(self, model: nn.Module, folder: Path) -> None:
        # Under FSDP this gathers the shards, so every process takes part.
        state = self.accelerator.get_state_dict(model)
        if self.accelerator.is_main_process:
            options = {"save_embedding_layers": False} if self.task["lora"] else {}
            self.accelerator.unwrap_model(model).save_pretrained(folder, state_dict=state, **options)
