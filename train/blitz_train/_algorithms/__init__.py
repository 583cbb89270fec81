"""The learners, each whole in one place, and the way to a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from blitz_agents.internal import import_function
from blitz_common import InputError, check_takes, require, unknown
from blitz_common.models import Settings
from blitz_env import Rules

# Each name's module and its `Algorithm` there. They need PyTorch, so they are imported on use.
BUILT_IN = {
    "selfplay": ("selfplay.trainer", "SELF_PLAY"),
    "maskable-ppo": ("sb3.training", "MASKABLE_PPO"),
    "ppo": ("sb3.training", "PLAIN_PPO"),
    "a2c": ("sb3.training", "PLAIN_A2C"),
    "dqn": ("sb3.training", "PLAIN_DQN"),
    "dmc": ("dmc", "DMC"),
    "mmd": ("mmd", "MMD"),
    "nfsp": ("baselines", "NFSP"),
    "psro": ("baselines", "PSRO"),
    "rnad": ("baselines", "RNAD"),
}


@dataclass(frozen=True)
class Algorithm:
    name: str
    train: Callable[..., Any]
    steps: int = 1_000_000  # the default budget
    settings: type[Settings] | None = None  # None: a user's own, which may take any options
    check: Callable[[Any, Rules], None] | None = None  # refuses a run before it starts
    # Whether its critic sees hidden cards under these settings. Of a user's own it is not known.
    critic_peeks: Callable[[Any], bool | None] = lambda _: False
    games_on_gpu: bool = False  # with device="cuda" its games run there too, by the cuda extra

    def parse(self, options: Mapping[str, Any]) -> Any:
        """The options as its typed settings. Those of a user's own stay a dict."""
        return self.settings.parse(options) if self.settings else dict(options)


def algorithm_name(algo: Any) -> str:
    """A function goes by the name that would import it."""
    if not callable(algo):
        return str(algo)
    named = algo if hasattr(algo, "__qualname__") else type(algo)
    return f"{named.__module__}:{named.__qualname__}"


def find_algorithm(algo: Any) -> Algorithm:
    """`algo` is a built-in name, `my_module:train`, or such a function itself."""
    if ":" in (name := algorithm_name(algo)):
        function = algo if callable(algo) else import_function(name)
        check_takes(name, function, "run")
        return Algorithm(name, function, critic_peeks=lambda _: None)
    tidy = name.strip().lower().replace("_", "-")
    if tidy not in BUILT_IN:
        raise InputError(f"{unknown('algorithm', name, BUILT_IN)} Your own is my_module:train.")
    module, attribute = BUILT_IN[tidy]
    return getattr(require(f"{__name__}.{module}", "train"), attribute)
