"""Public parts for a short learner. Importing this imports PyTorch, from the `train` extra."""

from blitz_common.models import Range, Settings

from ._algorithms.settings import Layers, Share, Threads
from ._algorithms.shared.meta_game import equilibrium
from ._algorithms.shared.net import Net, log_softmax, of_moves
from ._algorithms.shared.schedule import Count, Games, collector_for, rollouts

__all__ = [
    "Count",
    "Games",
    "Layers",
    "Net",
    "Range",
    "Settings",
    "Share",
    "Threads",
    "collector_for",
    "equilibrium",
    "log_softmax",
    "of_moves",
    "rollouts",
]
