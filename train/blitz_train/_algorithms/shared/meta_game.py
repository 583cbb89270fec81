"""The game between a population's members."""

import numpy as np
import scipy  # its submodules load on first use
from numpy.typing import ArrayLike

from blitz_common import InputError

_ROUNDING = 1e-9


def equilibrium(payoffs: ArrayLike) -> np.ndarray:
    """The chances of the rows that win most against the worst column: a zero-sum game's Nash."""
    table = np.asarray(payoffs, np.float64)
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise InputError("payoffs must be a matrix of finite numbers")
    # With every payoff positive, the least total weight that wins 1 against each column.
    rows, columns = table.shape
    positive = 1 + (table - table.min()) / (np.ptp(table) or 1)
    weights = scipy.optimize.linprog(np.ones(rows), -positive.T, -np.ones(columns)).x
    weights[weights < _ROUNDING] = 0
    return weights / weights.sum()
