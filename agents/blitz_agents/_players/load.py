"""From whatever names an agent to the agent."""

import copy
import filecmp
import os
import pkgutil
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from blitz_common import InputError, InputTypeError, checked_seed, unknown, user_path
from blitz_env import Rules
from blitz_env.internal import resolve_rules

from .adapted import Adapted, Made, is_agent
from .agent import Player
from .baselines import GREEDY_PLANS, THRESHOLD_PLANS, Random, Scripted
from .champion import CHAMPIONS, NEWEST_CHAMPION, Champion
from .files import file_at, read_agent
from .honesty import sample_positions
from .sb3 import load_zip
from .search import Search

SB3_PREFIX = "sb3:"
_IMPORT_PATH = re.compile(r"([^\W\d][\w.]*):([^\W\d]\w*)")
_ASKINGS = 8  # in each position, to check an agent's play against its probabilities


def _lookahead(seed: int) -> Player:
    from .lookahead.player import LookAhead  # which loads its own agent

    player = LookAhead("champion-v1", seed=seed)
    player.name = "lookahead-v0"
    return player


_BUILT_IN: dict[str, Callable[[int], Player]] = {
    "random-v0": Random,
    "greedy-v0": lambda seed: Scripted("greedy-v0", GREEDY_PLANS),
    "threshold-v0": lambda seed: Scripted("threshold-v0", THRESHOLD_PLANS),
    "search-v0": lambda seed: Search(seed=seed),
    "lookahead-v0": _lookahead,
    **{name: partial(Champion, name) for name in CHAMPIONS},
}
_FULL_NAMES = {name.removesuffix("-v0"): name for name in _BUILT_IN} | {"champion": NEWEST_CHAMPION}


def load(
    agent: Any,
    rules: Rules | None = None,
    seed: int | None = 0,
    *,
    deterministic: bool | None = None,
) -> Player:
    """An agent for these rules, or without any for its own game.

    `agent` is an object with `act`, a built-in name, a policy or ONNX file or its run folder,
    `sb3:model.zip` or `my_module:factory`. Only the last two run code from outside.
    `deterministic` decides whether it plays its likeliest move or samples.
    """
    rules = None if rules is None else resolve_rules(rules)
    player = _make(agent, rules or Rules(), checked_seed(seed))
    if rules:
        player = player.for_rules(rules)
    if deterministic is None:
        return player
    if not player.states_chances and player.deterministic != bool(deterministic):
        raise InputError(
            f"{player.name} has no probabilities, so it cannot be loaded with "
            f"deterministic={deterministic}"
        )
    player = copy.copy(player)
    player.deterministic = bool(deterministic)
    if not player.remembers:
        player.check(*sample_positions(player.reads, player.in_force), _ASKINGS)
    return player


def _make(agent: Any, rules: Rules, seed: int) -> Player:
    if isinstance(agent, Player) and type(agent).act is Player.act:  # a subclass's own `act` counts
        return agent
    if is_agent(agent):
        return Adapted(agent, seed)
    if isinstance(agent, os.PathLike):
        return read_agent(user_path(agent), seed)
    if not isinstance(agent, str):
        raise InputTypeError(
            f"An agent is a name, a path or an object with `act`, not {agent!r}. "
            "Pass a PyTorch module to from_torch, and a Stable-Baselines3 model to from_sb3."
        )
    if name := full_name(agent):
        if name != agent and file_at(Path(agent)).is_file():
            raise InputError(
                f"{agent} is both a built-in agent and a file here. Write {name} or ./{agent}."
            )
        player = _BUILT_IN[name](seed)
        player.built_in = name
        return player
    if agent.lower().startswith(SB3_PREFIX):
        return load_zip(user_path(agent[len(SB3_PREFIX) :]), agent, seed)
    if is_factory(agent):
        return Made(agent, import_function(agent), rules, seed)
    path = user_path(agent)
    if ".py:" in path.name and not path.exists():
        raise InputError(
            f"Name the module, not its file: {path.name.replace('.py:', ':')}, "
            "from its folder or with that on PYTHONPATH."
        )
    if agent and (path.exists() or path.suffix or len(path.parts) > 1):
        return read_agent(path, seed)
    raise InputError(
        f"{unknown('agent', agent, _FULL_NAMES)} An agent can also be a policy or ONNX file, "
        "a run folder, sb3:model.zip or my_module:factory."
    )


def full_name(agent: str) -> str | None:
    """The built-in agent that a name means, with its version."""
    name = agent.strip().lower()
    return name if name in _BUILT_IN else _FULL_NAMES.get(name)


def is_factory(agent: str) -> bool:
    named = _IMPORT_PATH.fullmatch(agent) and not agent.lower().startswith(SB3_PREFIX)
    return bool(named) and not user_path(agent).exists()


def policy_file_of(agent: str) -> Path | None:
    """The policy file that a name means, if it means one."""
    file = file_at(user_path(agent))
    return file if not full_name(agent) and file.is_file() else None


def import_function(spec: str) -> Callable[..., Any]:
    """The function that `my_module:name` names."""
    if not (match := _IMPORT_PATH.fullmatch(spec)):
        raise InputError(f"Expected my_module:function, not {spec!r}")
    module, name = match.groups()
    try:
        members = pkgutil.resolve_name(f"{module}:")
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # a failure inside the module keeps its traceback
        hint = " Leave out the '.py'." if module.endswith(".py") else ""
        raise InputError(f"Cannot import {spec}: {error}.{hint}") from error
    file, local = vars(members).get("__file__"), Path(f"{module}.py")
    where = file or "built in"
    if local.is_file() and not (file and filecmp.cmp(local, file, shallow=False)):
        raise InputError(f"{module} means the module that is {where}, so rename ./{local}")
    if not callable(function := getattr(members, name, None)):
        raise InputError(f"Cannot import {spec}: {module} has no function {name!r} ({where})")
    return function
