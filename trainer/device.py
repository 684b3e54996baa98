"""Chooses the device, and a precision that it runs natively."""

import os

import torch

from .companion import Refusal
from .job import Hardware


def choose_device(hardware: Hardware) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    asked = hardware["device"]
    if asked == "auto":
        return next(name for name, found in present.items() if found)
    if not present[asked]:
        raise Refusal(
            "backend-unavailable",
            f"PyTorch {torch.__version__} finds no {asked} device. Check its driver, or use --device cpu.",
        )
    return asked


def choose_precision(hardware: Hardware, device: str) -> str:
    if hardware["precision"] != "auto":
        return hardware["precision"]
    # Emulated bf16 is several times slower than f32.
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))
    return "bf16" if native else "f32"


def process_count(hardware: Hardware, device: str) -> int:
    most = {"cuda": torch.cuda.device_count(), "mps": 1, "cpu": os.cpu_count() or 1}[device]
    count = hardware["processes"] or (most if device == "cuda" else 1)
    if count > max(most, 2 if device == "cpu" else 1):
        raise Refusal("bad-input", f"--processes is {count}, but this machine has {most} ({device}).")
    return count


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU (threads: {torch.get_num_threads()})" if device.type == "cpu" else device.type
