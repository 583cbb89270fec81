"""What follows a layer's matrix product, in one pass where NumPy would need two."""

import numpy as np

from blitz_env.internal.engine import Array, kernel

_ZERO = np.float32(0)


@kernel
def add_and_rectify(values: Array, bias: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            total = values[row, unit] + bias[unit]
            values[row, unit] = _ZERO if total < 0 else total
