"""What an algorithm hands over, as an agent that plays and as files that keep it."""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from typing import Any

import cloudpickle
import numpy as np

import blitz_agents
from blitz_agents import Mixture, Policy
from blitz_agents.internal import Network, Player, is_agent, module_agent
from blitz_common import InputError, require, write_atomically

from .._algorithms.run import Run
from .folder import RunFolder
from .plan import Plan


def _kind_of(handed: Any) -> str | None:
    """The one place that looks at what a user's algorithm chose to hand over."""
    if is_agent(handed):
        return "agent"
    if isinstance(handed, require("torch", "train").nn.Module):
        return "module"
    return "sb3" if hasattr(handed, "predict") else None


def made(handed: Any) -> Any:
    """A function stands for the agent that it makes."""
    return handed() if callable(handed) and not _kind_of(handed) else handed


def as_agent(handed: Any, plan: Plan, run: Run) -> Player:
    match _kind_of(handed):
        case "agent":
            agent = handed
        case "module":
            agent = module_agent(handed, plan.rules)
        case "sb3":
            agent = blitz_agents.from_sb3(handed)
        case _:
            raise InputError(
                f"{plan.run.algo} must return and report an agent (a Policy, an SB3 model, "
                f"a PyTorch module or an object with `act`), not a {type(handed).__name__}"
            )
    if isinstance(agent, Network | Mixture):
        # A copy, so that evaluating never moves the rng of the algorithm's own agent.
        agent = copy.copy(agent)
        agent.name, agent.rules = str(run.folder), plan.rules
    if isinstance(agent, Policy):
        agent.settings = plan.to_dict() | {"steps_done": run.steps_done}
    return blitz_agents.load(agent, plan.rules)


def write_whatever(handed: Any, folder: RunFolder) -> None:
    """Keep what no policy file can hold: its weights, and a user's object as a whole."""
    if tensors := dict(_tensors_in(handed)):
        content = require("safetensors.torch", "train").save(
            tensors, {"format": "blitz-weights", "version": "1"}
        )
        write_atomically(folder.weights, content)
    if _kind_of(handed) not in ("module", "sb3") and handed is not None:
        with contextlib.suppress(Exception):  # it may hold anything, such as an open file
            write_atomically(folder.pickle, cloudpickle.dumps(handed))


def _tensors_in(thing: Any, *path: str) -> Iterator[tuple[str, Any]]:
    """A module's `state_dict`, or the modules and arrays among attributes or items."""
    torch = require("torch", "train")
    if isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
        thing = torch.from_numpy(thing.copy())
    if torch.is_tensor(thing):
        # A copy, because safetensors refuses tensors that share their memory.
        yield ".".join(path) or "weights", thing.detach().to_dense().cpu().contiguous().clone()
    elif isinstance(thing, torch.nn.Module):
        for name, value in thing.state_dict().items():
            yield from _tensors_in(value, *path, name)
    elif not path:
        parts = dict(enumerate(thing)) if isinstance(thing, list | tuple) else thing
        parts = parts if isinstance(parts, Mapping) else getattr(thing, "__dict__", {})
        for name, value in parts.items():
            yield from _tensors_in(value, *path, str(name))
