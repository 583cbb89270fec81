"""A GPU for the tests that need one, and a stand-in for those that do not."""

import numba
import numpy as np
import pytest
import torch

from blitz_env._game.devices import Gpu
from blitz_env._game.launch import Records, flatten, signature

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


class StandIn(Gpu):
    """All of the GPU's code but the launch: its tensors are on the CPU, where its kernels loop."""

    def __init__(self):
        super().__init__("cpu")
        self.launched, self.fetches = {}, 0

    def fetch(self, array):
        self.fetches += 1
        return super().fetch(array)

    def run(self, kernel, rows, *arguments):
        def as_argument(value):
            if isinstance(value, Records):
                return value.raw.numpy().view(value.dtype)
            assert np.isscalar(value) or value.is_contiguous()  # so it is no NumPy array
            return value if np.isscalar(value) else value.numpy()

        arrays = tuple(map(as_argument, arguments))
        kinds, words = flatten(arguments)
        self.launched[kernel, kinds] = words
        assert signature(kinds)[1] == numba.typeof(arrays)
        kernel(rows, *arrays)
