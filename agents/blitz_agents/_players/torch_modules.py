"""PyTorch modules as agents. Importing this does not import PyTorch."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, checked_seed, require
from blitz_env import Rules
from blitz_env.internal import COMPACT, Converted, View, find_view, resolve_rules

from .agent import Agent
from .export import Caller, agree, export, sample_positions
from .network import ScoringNetwork, is_onnx
from .policy import Policy

Layers = list[tuple[np.ndarray, np.ndarray]]


def from_torch(
    module: Any,
    path: PathLike | None = None,
    *,
    view: str = "compact",
    initial_state: ArrayLike | None = None,
    deterministic: bool = True,
    rules: Rules | None = None,
    seed: int | None = 0,
    **overrides: Any,
) -> Agent:
    """An agent that plays, without PyTorch, the legal action that `module` scores highest.

    `module` takes float32 observations (N, D) and gives one score an action. It also gets `masks`
    if it has a parameter of that name. With an `initial_state`, it takes `state` (N, ...) too, and
    returns (scores, next state). A `path` that ends in .onnx holds any network, and one that ends
    in .safetensors a plain MLP. A view whose width depends on the table needs `players`.
    """
    if not isinstance(module, require("torch", "train").nn.Module):
        raise InputError(f"Expected a torch.nn.Module, not {module!r}")
    table, seen, seed = (
        resolve_rules(rules, overrides, from_torch),
        find_view(view),
        checked_seed(seed),
    )
    state = None if initial_state is None else np.asarray(initial_state, np.float32)
    policy = None if is_onnx(path) or state is not None else _as_policy(module, seen, table)
    agent = policy or export(module, seen, table, state, seed)
    agent.name, agent.deterministic = type(module).__name__, bool(deterministic)
    agent.reseed(seed)
    if path is not None:
        agent.save(path)
    return agent


class CalledModule(ScoringNetwork):
    """A module on the compact view as it is now, which plays even if it cannot be exported."""

    def __init__(self, module: Any, rules: Rules) -> None:
        super().__init__(COMPACT, COMPACT.width(rules.players))
        self._module, self.rules = copy.deepcopy(module).eval(), rules
        self._choose_by(deterministic=True, masked=True, epsilon=None)

    def _scores(self, seen: Converted) -> np.ndarray:
        return Caller(self._module, False).arrays(seen.observations, seen.masks, None)[0]

    def _write(self, path: PathLike) -> None:
        export(self._module, COMPACT, self.rules, None, 0).save(path)


def _as_policy(module: Any, view: View, rules: Rules) -> Policy | None:
    from torch import nn

    if not (plain := plain_layers(list(module)) if type(module) is nn.Sequential else None):
        return None
    observations, masks = next(sample_positions(view, rules))
    (scores,) = Caller(module, False).arrays(observations, masks, None)
    policy = Policy(plain[0], view=view.full_name, activation=plain[1], rules=rules)
    # Hooks can make a Sequential more than its layers.
    return policy if agree(policy._forward(observations.astype(np.float32)), scores) else None


def plain_layers(modules: Sequence[Any]) -> tuple[Layers, str] | None:
    """The layers and the activation, or None if these modules are no plain MLP."""
    from torch import nn

    # Exact types, since a subclass may compute anything.
    linears, between = modules[::2], {type(module) for module in modules[1::2]}
    if len(modules) % 2 == 0 or {type(each) for each in linears} != {nn.Linear}:
        return None
    if any(each.bias is None for each in linears) or not (
        between <= {nn.ReLU} or between == {nn.Tanh}
    ):
        return None
    layers = [
        (each.weight.float().numpy(force=True), each.bias.float().numpy(force=True))
        for each in linears
    ]
    return layers, "tanh" if nn.Tanh in between else "relu"
