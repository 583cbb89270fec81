"""PyTorch modules as agents. Importing this does not import PyTorch."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, require
from blitz_env import Rules
from blitz_env.internal import COMPACT, find_view, resolve_rules

from .honesty import agree, sample_positions
from .network import Network, is_onnx
from .policy import Policy


def from_torch(
    module: Any,
    path: PathLike | None = None,
    *,
    view: str = "compact",
    initial_state: ArrayLike | None = None,
    deterministic: bool = True,
    masked: bool = True,
    rules: Rules | None = None,
    seed: int | None = 0,
    **overrides: Any,
) -> Network:
    """An agent that plays, without PyTorch, the legal action that `module` scores highest.

    `module` takes float32 observations (N, D) and gives one score an action. It also gets `masks`
    if it has a parameter of that name. With an `initial_state`, it takes `state` (N, ...) too, and
    returns (scores, next state). A `path` that ends in .onnx holds any network, and one that ends
    in .safetensors a plain MLP. A view whose width depends on the table needs `players`. One that
    learnt without masks is not `masked`: its illegal choices are replaced, as they were then.
    """
    nn = require("torch", "train").nn
    from .torch_scorer import TorchScorer

    if not isinstance(module, nn.Module):
        raise InputError(f"Expected a torch.nn.Module, not {module!r}")
    rules, seen = resolve_rules(rules, overrides, from_torch), find_view(view)
    memory = None if initial_state is None else np.array(initial_state, np.float32)
    scorer = TorchScorer(module, seen, seen.width(rules.players), memory)
    options: Any = {"rules": rules, "deterministic": deterministic, "masked": masked, "seed": seed}
    called = Network(scorer, type(module).__name__, **options).vetted()
    plain = type(module) is nn.Sequential and not is_onnx(path) and plain_mlp(list(module))
    agent: Network | None = Policy(view=view, **plain, **options) if plain else None
    if not (agent and _score_alike(agent, called)):  # hooks make a Sequential more than its layers
        agent = Network(scorer.exported(rules), called.name, **options).vetted()
    agent.name = called.name
    if path is not None:
        agent.save(path)
    return agent


def _score_alike(*networks: Network) -> bool:
    positions = sample_positions(networks[0].reads, networks[0].in_force)
    return agree(*(each.scores(*positions, None)[0] for each in networks))


def module_agent(module: Any, rules: Rules) -> Network:
    """A module on the compact view as it is now. It plays even if it cannot be exported."""
    from .torch_scorer import TorchScorer

    scorer = TorchScorer(copy.deepcopy(module), COMPACT, COMPACT.width(rules.players), None)
    agent = Network(scorer, type(module).__name__, rules=rules)
    try:
        return agent.vetted()
    except InputError:
        if not scorer.branches(rules):
            raise
    scorer.rows_at_once = 1  # an `if` can serve only one row
    return agent.vetted()


def plain_mlp(modules: Sequence[Any]) -> dict[str, Any] | None:
    """The layers and the activation of a `Policy`, or None if these modules are no plain MLP."""
    from torch import nn

    # Exact types, since a subclass may compute anything.
    linears, between = modules[::2], {type(module) for module in modules[1::2]}
    if len(modules) % 2 == 0 or {type(each) for each in linears} != {nn.Linear}:
        return None
    if any(each.bias is None for each in linears):
        return None
    if not (between <= {nn.ReLU} or between == {nn.Tanh}):
        return None
    layers = [
        (each.weight.float().numpy(force=True), each.bias.float().numpy(force=True))
        for each in linears
    ]
    return {"layers": layers, "activation": "tanh" if nn.Tanh in between else "relu"}
