"""Keeps a run and its caller out of each other's global state."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


@contextmanager
def isolated(device: str) -> Iterator[None]:
    """Work with PyTorch's and NumPy's defaults, and leave the caller's state as it was.

    Of the devices, only the CPU and `device` are touched: another may not even work.
    """
    own, cudnn = torch.device(device), torch.backends.cudnn
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
        afterwards.callback(torch.set_rng_state, torch.get_rng_state())
        afterwards.callback(torch.set_num_threads, torch.get_num_threads())
        afterwards.callback(torch.set_default_dtype, torch.get_default_dtype())
        for flag in ("deterministic", "benchmark"):  # Stable-Baselines3 sets them
            afterwards.callback(setattr, cudnn, flag, getattr(cudnn, flag))
        if own.type != "cpu":
            gpus = torch.get_device_module(own)
            afterwards.callback(gpus.set_rng_state, gpus.get_rng_state(own), own)
            afterwards.enter_context(torch.autocast(own.type, enabled=False))
        if torch.get_default_device().type != "cpu":  # only then, since it slows every call
            afterwards.enter_context(torch.device("cpu"))
        torch.set_default_dtype(torch.float32)
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast("cpu", enabled=False),
            np.errstate(all="warn", under="ignore"),
        ):
            yield
