"""One process of a job."""

import torch
from accelerate import Accelerator

from .device import choose_device, choose_precision
from .job import Job
from .loop import Objective, Training


def work(job: Job) -> None:
    hardware, task = job["hardware"], job["task"]
    if hardware["threads"]:
        torch.set_num_threads(hardware["threads"])
    device = choose_device(hardware)
    bf16 = choose_precision(hardware, device) == "bf16"
    accelerator = Accelerator(cpu=device == "cpu", mixed_precision="bf16" if bf16 else "no")
    torch.manual_seed(job["optimizer"]["seed"])
    objective: Objective
    # Each program imports only its own libraries, which take seconds.
    if task["program"] == "sft":
        from .sft import NextToken

        objective = NextToken(job, task, accelerator)
    else:
        from .trigger import Deltas

        objective = Deltas(job, task, accelerator)
    Training(job, accelerator, objective).run()
    accelerator.end_training()
