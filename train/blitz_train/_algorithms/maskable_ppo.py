"""sb3-contrib's MaskablePPO, in one seat against agents."""

from dataclasses import dataclass

from sb3_contrib import MaskablePPO

from blitz_agents import Agent

from .._run import Run
from .._sb3.settings import Proximal, check
from .._sb3.training import train_model
from .._settings import make_settings, setting

__all__ = ["STEPS", "Settings", "check", "train"]

STEPS = 3_000_000


@dataclass(frozen=True)
class Settings(Proximal):
    learning_rate: float = setting(0.002, 0, 1)


def train(run: Run) -> Agent:
    return train_model(run, MaskablePPO, make_settings(Settings, run.options))
