"""The checkpoints of earlier releases, as today's learners would have saved them."""

from collections.abc import Mapping

import numpy as np

_LUCK_WIDTH = 24


def migrate_checkpoint(algo: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    if algo == "selfplay" and "experience.actions" in arrays and "experience.luck" not in arrays:
        return _with_luck(dict(arrays))
    return dict(arrays)


def _with_luck(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Release 8845665 measured no luck, and its critic gave a value alone. The rest starts at 0."""

    def last_index(prefix: str) -> int:
        return max(
            (int(name.split(".")[2]) for name in arrays if name.startswith(prefix)), default=0
        )

    layer, bias = last_index("critic.network."), last_index("critic.optimizer.")
    moments = (f"critic.optimizer.{index}.exp_avg" for index in (bias - 1, bias))
    of_last_layer = f"critic.network.{layer}.", *moments
    for name, array in arrays.items():
        if name.startswith(of_last_layer):
            arrays[name] = np.pad(array, [(0, _LUCK_WIDTH), (0, 0)][: array.ndim])
    decisions = len(arrays["experience.actions"])
    return arrays | {"experience.luck": np.zeros((decisions, _LUCK_WIDTH), np.float32)}
