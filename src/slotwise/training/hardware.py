"""What this machine is, and what it is fast at."""

import os
import platform

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState, is_initialized

from slotwise.errors import SlotwiseError
from slotwise.resources import usable_cores

_MOST_WORKERS = 8


def device_type(setting: str) -> str:
    """Return the kind of device that `training.device` stands for on this machine."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    present = accelerator.type if accelerator else "cpu"
    if setting == "auto":
        return "cpu" if present == "mps" else present
    if setting not in ("cpu", present):
        raise SlotwiseError(f"training.device: PyTorch finds no {setting} device here. Set it to auto or cpu.")
    return setting


def process_group(device: str = "auto") -> Accelerator:
    """Return this process's group: itself alone, or those that `torchrun` or `accelerate launch` started."""
    kind = device_type(device)
    if is_initialized() and AcceleratorState().device.type != kind:
        raise SlotwiseError(f"training.device: Accelerate has chosen this process's device. Use {kind} in a new one.")
    # Not every batch uses every weight: one of ZSDG's may hold seed responses alone.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=kind == "cpu", kwargs_handlers=[sharing])


def is_first_process() -> bool:
    return int(os.environ.get("RANK", 0)) == 0


def is_launched_alone() -> bool:
    """Asked for several CPU processes without MPI, `accelerate launch` gives them an address and then starts one."""
    sizes = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")
    return {"ACCELERATE_USE_CPU", "MASTER_ADDR"} <= os.environ.keys() and os.environ.keys().isdisjoint(sizes)


def is_fast_at_bf16(device: torch.device) -> bool:
    """Return whether the device has bf16 instructions. Elsewhere bf16 is emulated, and slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))


def spare_cores(group: Accelerator) -> int:
    """Return how many processes may prepare batches, for which a GPU would wait. A CPU has none to spare."""
    if group.device.type != "cuda" or platform.system() != "Linux":
        return 0
    return min(usable_cores() // group.num_processes - 1, _MOST_WORKERS)


def describe_hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}, {os.cpu_count()} cores"
