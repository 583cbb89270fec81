"""PyTorch modules as agents. Importing this does not import PyTorch."""

import contextlib
import inspect
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, checked_seed, require, reworded
from blitz_env import BatchEnv, Rules
from blitz_env.internal import View, find_view, resolve_rules

from .agent import Agent
from .network import Network
from .onnx_policy import MASKS, STATE, OnnxPolicy, onnx_agent
from .policy import Policy

Layers = list[tuple[np.ndarray, np.ndarray]]

_OPSET = 17
_TRACED_ROWS = 2
_CHECKED_GAMES, _CHECKED_STEPS = 37, 16
TOLERANCE = 1e-3  # of a typical output: the two runtimes round differently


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
    torch, rules = require("torch", "train"), resolve_rules(rules, overrides, from_torch)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"Expected a torch.nn.Module, not {module!r}")
    mlp = type(module) is torch.nn.Sequential and initial_state is None
    plain = plain_layers(list(module)) if mlp and not wants_onnx(path) else None
    agent: Network
    if plain:
        options: dict[str, Any] = {"deterministic": deterministic, "rules": rules, "seed": seed}
        agent = Policy(plain[0], view=view, activation=plain[1], **options)
    else:
        state = None if initial_state is None else np.asarray(initial_state, np.float32)
        agent = export(
            module, find_view(view), rules, state, checked_seed(seed), deterministic=deterministic
        )
    agent.name = type(module).__name__
    if path is not None:
        save(agent, path)
    return agent


def wants_onnx(path: PathLike | None) -> bool:
    return path is not None and OnnxPolicy._has_suffix(path)


def save(agent: Network, path: PathLike) -> None:
    if agent.suffix == OnnxPolicy.suffix and not wants_onnx(path):
        raise InputError(
            "A policy file holds only a plain MlpPolicy or Sequential, with ReLU or Tanh. "
            f"For this network, give a name that ends in .onnx, not {path}."
        )
    agent.save(path)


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


def export(
    module: Any, view: View, rules: Rules, initial: np.ndarray | None, seed: int, **metadata: Any
) -> OnnxPolicy:
    """The module as an ONNX agent, checked against it in games that the export did not see."""
    import torch

    require("onnx", "onnx")
    names = [
        "observations",
        *([MASKS] if MASKS in inspect.signature(module.forward).parameters else []),
    ]
    outputs = ["scores"] if initial is None else ["scores", "next_state"]
    if initial is not None:
        names.append(STATE)
        metadata["initial_state"] = initial.tolist()
    device = next((each.device for each in module.parameters()), "cpu")

    class ByName(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.module = module

        def forward(self, observations: Any, *others: Any) -> tuple[Any, ...]:
            result = module(observations, **dict(zip(names[1:], others, strict=True)))
            return tuple(result[: len(outputs)]) if isinstance(result, tuple) else (result,)

    def tensors(observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, ...]:
        arrays = {"observations": observations.astype(np.float32), MASKS: masks, STATE: state}
        return tuple(torch.tensor(arrays[name], device=device) for name in names)

    positions, file, wrapper = list(sample_positions(view, rules)), io.BytesIO(), ByName()
    state = None if initial is None else np.repeat(initial[None], _CHECKED_GAMES, 0)
    example = tuple(each[:_TRACED_ROWS] for each in tensors(*positions[0], state))
    with _keeping_modes(module), torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the check below settles what the tracer warns of
        try:
            torch.onnx.export(
                wrapper, example, file, input_names=names, output_names=outputs, dynamo=False,  # type: ignore[arg-type]
                opset_version=_OPSET, dynamic_axes={name: {0: "rows"} for name in names + outputs},
            )  # fmt: skip
        except RuntimeError as error:
            raise InputError(
                f"The network cannot be exported with the {view.name!r} view of {rules.players} "
                f"players, which is {view.width(rules.players)} wide: {error}"
            ) from error
        with reworded("The exported network cannot be an agent. "):
            agent = onnx_agent(file.getvalue(), seed, metadata | {"view": view.full_name})
        module.eval()
        for observations, masks in positions:
            with torch.no_grad():
                theirs = [
                    each.numpy(force=True) for each in wrapper(*tensors(observations, masks, state))
                ]
            ours = agent._run(observations, masks, state)
            if not all(map(_agree, ours, theirs)):
                raise InputError(
                    "The exported network does not make this one's moves. Does its forward use "
                    "chance, or branch in Python on the values of its inputs?"
                )
            state = None if state is None else theirs[1]
    return agent


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    scale = np.median(np.abs(theirs[np.isfinite(theirs)]))
    return np.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * scale + 1e-6)


def sample_positions(view: View, rules: Rules) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    games, rng = (
        BatchEnv(_CHECKED_GAMES, rules=rules, view=view.full_name, seed=0),
        np.random.default_rng(0),
    )
    step = games.reset()
    for _ in range(_CHECKED_STEPS):
        yield step.observation, step.action_mask
        step = games.step((rng.random(step.action_mask.shape) + step.action_mask).argmax(1))


@contextlib.contextmanager
def _keeping_modes(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training
