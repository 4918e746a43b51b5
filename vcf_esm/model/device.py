"""Choosing the hardware, the precision, and the kernels that serve both."""

import os
import warnings
from functools import cache
from pathlib import Path

import torch

from vcf_esm.base.progress import log
from vcf_esm.errors import UsageError
from vcf_esm.model.kernels import cpu, cuda, int8
from vcf_esm.model.kernels.plain import PlainKernels

CPU = torch.device("cpu")
_DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
# One for each GPU that the driver lets this machine or container use.
_GPU_FILES = Path("/dev"), "nvidia[0-9]*"
_INSTALL = "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/"


@cache
def choose_device(name: str) -> torch.device:
    """`auto` is the first GPU if it works. Remembered, so that a run hears of a fault once."""
    try:
        device = torch.device("cuda" if name == "auto" else name)
    except RuntimeError as error:
        raise UsageError(f"unknown device '{name}': use auto, cpu, cuda or cuda:N") from error
    if device.type == "cpu":
        return device
    if device.type != "cuda":
        raise UsageError(f"vcf-esm has no kernels for the device '{name}': use auto, cpu, cuda or cuda:N")
    # torch's own warnings would say the same at length, without the remedy.
    with warnings.catch_warnings(action="ignore"):
        if not (seen := torch.cuda.device_count() if torch.cuda.is_available() else 0):
            fault = _why_unseen()
        elif (device.index or 0) >= seen:
            fault = f"torch sees only {', '.join(f'cuda:{number}' for number in range(seen))}."
        elif not (fault := _why_unusable(device)):
            return device
    if name != "auto":
        raise UsageError(
            f"the device '{name}' is not available: {fault or 'this machine shows no NVIDIA GPU.'}"
        )
    if fault:
        log.warning(f"Going on with the CPU, as the GPU cannot be used: {fault}")
    return CPU


def choose_precision(device: torch.device, asked: str = "auto") -> str:
    """What was asked for if the device has kernels for it, and else a more exact precision that it has."""
    if device.type == "cuda":
        return "fp16" if asked != "fp32" and cuda.has_fp16(device) else "fp32"
    if asked == "int8" and int8.has_int8():
        return "int8"
    if asked in ("auto", "bf16", "int8") and cpu.has_bf16():
        return "bf16"
    return "fp32"


def has_bf16(device: torch.device) -> bool:
    return cuda.has_bf16(device) if device.type == "cuda" else cpu.has_bf16()


def kernels_for(device: torch.device, precision: str) -> PlainKernels:
    if precision == "int8":
        return int8.Int8Kernels(device, _DTYPES[choose_precision(device)])
    dtype = _DTYPES[precision]
    if device.type == "cuda" and precision == "fp16" and triton_compiles(device):
        from vcf_esm.model.kernels.fused import FusedKernels

        return FusedKernels(device, dtype)
    if device.type == "cuda":
        return cuda.CudaKernels(device, dtype)
    return cpu.CpuKernels(device, dtype) if cpu.has_onednn(dtype) else PlainKernels(device, dtype)


@cache
def triton_compiles(device: torch.device) -> bool:
    """Try Triton, which comes with torch on Linux, but needs a C compiler and Python's headers."""
    # It supports the cards that have bf16.
    if not cuda.has_bf16(device):
        return False
    try:
        from vcf_esm.model.kernels.triton_kernels import compile_all

        compile_all(device)
    except Exception as error:  # Each missing tool raises an error of another class.
        reason = str(error).strip().partition("\n")[0]
        log.info(f"Triton does not compile here ({reason}), so torch's own GPU kernels are used.")
        return False
    return True


def _why_unseen() -> str | None:
    """None if there is no GPU to see, or the user has hidden them all."""
    folder, pattern = _GPU_FILES
    if not any(folder.glob(pattern)) or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is a build without CUDA. Install one with it: `{_INSTALL}cu126`."
    return (
        f"the NVIDIA driver does not serve torch {torch.__version__}, which is built for CUDA "
        f"{torch.version.cuda}. Update the driver, or install a build for older ones: `{_INSTALL}cu126`."
    )


def _why_unusable(device: torch.device) -> str | None:
    """torch also lists GPUs that it has no kernels for, so only running one tells."""
    try:
        square = torch.ones(8, 8, device=device)
        (square @ square).sum().item()
    except RuntimeError as error:
        reason = str(error).strip().partition("\n")[0]
        if "no kernel image" not in reason:
            return f"it fails to start ({reason}). See with `nvidia-smi` whether other jobs hold it."
        major, minor = torch.cuda.get_device_capability(device)
        return (
            f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(device)} (compute "
            f"capability {major}.{minor}). Install a build that has: "
            f"`{_INSTALL}{'cu126' if major < 10 else 'cu130'}`."
        )
    return None
