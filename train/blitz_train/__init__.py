"""Learners for Blitz. Importing this needs no extra; using it needs `train`."""

from ._algorithms.run import Run
from ._benchmark import BenchmarkResult, benchmark
from ._runs.driver import Progress
from ._runs.exploit import ExploitResult, exploit
from ._runs.folder import CurvePoint
from ._runs.train import TrainingResult, train
from ._vec_env import make_vec_env

__all__ = [
    "BenchmarkResult",
    "CurvePoint",
    "ExploitResult",
    "Progress",
    "Run",
    "TrainingResult",
    "benchmark",
    "exploit",
    "make_vec_env",
    "train",
]
