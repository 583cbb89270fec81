"""The public names of match records."""

from .dataset import Dataset, load_dataset
from .matches import Match, read_matches

__all__ = ["Dataset", "Match", "load_dataset", "read_matches"]
