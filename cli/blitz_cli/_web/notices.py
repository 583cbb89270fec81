"""Blitz's warnings, for the page to show."""

import contextlib
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def noting(notices: list[str]) -> Iterator[None]:
    """Adds the block's warnings to `notices`, each once."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    new = [str(each.message) for each in caught if each.category is UserWarning]
    notices[:] = dict.fromkeys([*notices, *new])
