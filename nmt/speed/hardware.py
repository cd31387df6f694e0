"""What a device can do."""

import platform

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
    return _ONEDNN and torch.cpu._is_avx512_bf16_supported()


def has_onednn(device: torch.device, dtype: torch.dtype = torch.float32) -> bool:
    return _ONEDNN and not is_gpu(device) and (dtype == torch.float32 or has_bfloat16(device))
