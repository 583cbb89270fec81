"""The built-in algorithms, one module each, and the way to a user's own.

A module here has `train(run) -> agent`, a dataclass `Settings` for `run.options`, and its
default budget `STEPS`. It may have `check(settings, rules)`, to refuse a run before it starts.
"""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from blitz_agents._load import import_function
from blitz_env import Rules
from blitz_env._checks import check_takes, require, unknown

from .._settings import make_settings

BUILT_IN = ("selfplay", "maskable-ppo", "ppo", "a2c", "dqn", "dmc")
_OUTSIDE_STEPS = 1_000_000


@dataclass(frozen=True)
class Algorithm:
    name: str
    train: Callable[..., Any]
    steps: int = _OUTSIDE_STEPS
    settings: Any = None  # None: a user's own, which may take any options
    check: Callable[[Any, Rules], None] | None = None

    def full_options(self, options: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
        """The options, checked, with the defaults filled in."""
        if self.settings is None:
            return dict(options)
        settings = make_settings(self.settings, options)
        if self.check:
            self.check(settings, rules)
        return dataclasses.asdict(settings)


def find_algorithm(name: str) -> Algorithm:
    if ":" in name:
        function = import_function(name)
        check_takes(name, function, "run")
        return Algorithm(name, function)
    tidy = name.strip().lower().replace("_", "-")
    if tidy not in BUILT_IN:
        raise ValueError(f"{unknown('algorithm', name, BUILT_IN)} Your own is my_module:train.")
    module = require(f"{__name__}.{tidy.replace('-', '_')}", "train")
    return Algorithm(
        tidy, module.train, module.STEPS, module.Settings, getattr(module, "check", None)
    )
