"""The 97.5% points that bound 95% intervals."""

from statistics import NormalDist

import scipy  # its submodules load on first use

UPPER = 0.975
Z = NormalDist().inv_cdf(UPPER)


def t_quantile(freedom: int) -> float:
    return float(scipy.special.stdtrit(freedom, UPPER))


def beta_quantile(a: float, b: float) -> float:
    return float(scipy.special.betaincinv(a, b, UPPER))
