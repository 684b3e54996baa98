"""Runs a job in this process, or has accelerate start a worker for each device."""

import os

from .companion import Refusal
from .device import choose_device, process_count
from .job import Job

WORKER_FLAG = "--worker"


def _launch(flags: list[str]) -> None:
    from accelerate.commands.launch import launch_command, launch_command_parser

    launch_command(launch_command_parser().parse_args([*flags, "--module", "trainer", WORKER_FLAG]))


def _check_config(path: str) -> None:
    from accelerate.commands.config.config_args import load_config_from_file

    try:
        kind = load_config_from_file(path).distributed_type.value
    except Exception as error:
        raise Refusal("bad-input", f"{path} is no file that `accelerate config` writes ({error}).") from error
    if kind not in ("MULTI_GPU", "FSDP"):
        raise Refusal("bad-input", f"{path} has distributed_type {kind}. Use MULTI_GPU or FSDP.")


def start_workers(job: Job) -> bool:
    """Waits for the workers, or gives False where this process is the only one needed."""
    hardware = job["hardware"]
    device = choose_device(hardware)
    if device == "cpu":
        # accelerate's launcher for many GPUs also serves CPUs, where its own would need MPI.
        os.environ["ACCELERATE_USE_CPU"] = "true"
    if config := hardware["accelerateConfig"]:
        _check_config(config)
        _launch([f"--config_file={config}", f"--machine_rank={hardware['machineRank']}"])
        return True
    processes = process_count(hardware, device)
    if processes > 1:
        _launch(["--multi_gpu", f"--num_processes={processes}", "--num_machines=1", "--main_process_port=0"])
    return processes > 1
