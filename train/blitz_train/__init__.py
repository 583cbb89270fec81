"""Learners for Blitz. Importing this needs no extra; using it needs `train`."""

from ._benchmark import BenchmarkResult, benchmark
from ._run import Run
from ._sb3 import make_vec_env
from ._train import TrainingResult, train

__all__ = ["BenchmarkResult", "Run", "TrainingResult", "benchmark", "make_vec_env", "train"]
