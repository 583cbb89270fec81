"""The kinds of value that several learners' settings have."""

from typing import Annotated

from blitz_common.models import Range

MAX_LAYER = 8192

Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0, 10)]  # of a term in a loss
Layers = tuple[Annotated[int, Range(1, MAX_LAYER)], ...]
Threads = Annotated[int, Range(1, 256)]
