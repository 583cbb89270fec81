"""Refusing work that is too large, before the system has to kill it."""

from .errors import InputError

MAX_BYTES = 16 * 10**9  # for one batch, rollout, buffer, dataset or solution


def check_fits(what: str, needed: int) -> None:
    if needed > MAX_BYTES:
        raise InputError(
            f"{what} would need {-(-needed // 10**9):,} GB of memory, "
            f"and Blitz's limit is {MAX_BYTES // 10**9} GB"
        )
