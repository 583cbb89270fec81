"""What an algorithm hands over, as an agent that plays and as files that keep it."""

import contextlib
import copy
from typing import Any

import cloudpickle
import numpy as np

import blitz_agents
from blitz_agents import Agent, Policy
from blitz_agents.internal import CalledModule, Network
from blitz_common import InputError, require, write_atomically

from .._algorithms.run import Run
from .folder import RunFolder
from .plan import Plan


def _kind_of(handed: Any) -> str | None:
    """The one place that looks at what a user's algorithm chose to hand over."""
    if hasattr(handed, "act") and not isinstance(handed, type):
        return "agent"
    if isinstance(handed, require("torch", "train").nn.Module):
        return "module"
    return "sb3" if hasattr(handed, "predict") else None


def made(handed: Any) -> Any:
    """A function stands for the agent that it makes."""
    return handed() if callable(handed) and not _kind_of(handed) else handed


def as_agent(handed: Any, plan: Plan, run: Run) -> Agent:
    match _kind_of(handed):
        case "agent":
            agent = handed
        case "module":
            agent = CalledModule(handed, plan.rules)
        case "sb3":
            agent = blitz_agents.from_sb3(handed)
        case _:
            raise InputError(
                f"{plan.run.algo} must return and report an agent (a Policy, an SB3 model, "
                f"a PyTorch module or an object with `act`), not {handed!r}"
            )
    if isinstance(agent, Network):
        # A copy, so that evaluating never moves the rng of the algorithm's own agent.
        agent = copy.copy(agent)
        agent.name = str(run.folder)
    if isinstance(agent, Policy):
        agent.rules = plan.rules
        agent.settings = plan.to_dict() | {"steps_done": run.steps_done}
    return blitz_agents.load(agent, plan.rules)


def write_whatever(handed: Any, folder: RunFolder) -> None:
    """Keep what no policy file can hold: its weights, and a user's object as a whole."""
    if tensors := _tensors_in(handed):
        header = {"format": "blitz-weights", "version": "1"}
        write_atomically(
            folder.weights, require("safetensors.torch", "train").save(tensors, header)
        )
    if _kind_of(handed) == "agent":
        with contextlib.suppress(Exception):  # it may hold anything, such as an open file
            write_atomically(folder.pickle, cloudpickle.dumps(handed))


def _tensors_in(handed: Any) -> dict[str, Any]:
    """A module's `state_dict`, or else the modules and arrays among an object's attributes."""
    torch = require("torch", "train")
    found = {}
    if isinstance(handed, torch.nn.Module):
        found = handed.state_dict()
    else:
        for name, value in getattr(handed, "__dict__", {}).items():
            if isinstance(value, torch.nn.Module):
                found |= value.state_dict(prefix=f"{name}.")
            elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
                found[name] = torch.from_numpy(value.copy())
            else:
                found[name] = value
    # Copies, because safetensors refuses tensors that share their memory.
    return {
        name: value.detach().to_dense().cpu().contiguous().clone()
        for name, value in found.items()
        if torch.is_tensor(value)
    }
