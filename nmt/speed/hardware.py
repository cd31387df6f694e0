"""What a device can do."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

GPU_TYPES = {"cuda"}
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def is_gpu(device: torch.device) -> bool:
    """Whether launching a kernel costs more than padding does, so that shapes should be fixed."""
    return device.type in GPU_TYPES


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is built in. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return _ONEDNN and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def has_onednn(device: torch.device, dtype: torch.dtype = torch.float32) -> bool:
    return _ONEDNN and not is_gpu(device) and (dtype == torch.float32 or has_bfloat16(device))


@contextmanager
def tensor_cores(device: torch.device) -> Iterator[None]:
    """Let a GPU's float32 products use TF32, and leave the caller's setting as it was."""
    matmul = torch.backends.cuda.matmul
    if not is_gpu(device) or (before := matmul.fp32_precision) == "tf32":
        yield
        return
    matmul.allow_tf32 = True  # sets the newer switch too; torch refuses to let the two differ
    try:
        yield
    finally:
        matmul.allow_tf32 = False
        matmul.fp32_precision = before
