"""One-seat games behind Stable-Baselines3's `VecEnv` interface."""

import copy
import time
from collections.abc import Sequence
from typing import Any, NoReturn

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from blitz_common import InputError, checked_seed
from blitz_env.internal import RENDER_METADATA, OneSeatAdapter

_SHARED = (
    "opponents",
    "rules",
    "view",
    "render_mode",
    "observation_space",
    "action_space",
    "state_space",
)


class BlitzVecEnv(OneSeatAdapter, VecEnv):
    """A game that ends restarts in the same step. Opponents and options are those of all games."""

    def __init__(self, n_envs: int, **options: Any) -> None:
        spaces = self._set_up(n_envs, **options)
        self._games = [_Game(self, row) for row in range(n_envs)]
        self._next_seed: int | None = None
        self._next_options: Any = None
        self._returns, self._lengths = np.zeros(n_envs), np.zeros(n_envs, np.int64)
        self._made_at = time.monotonic()
        self._actions: Any = None
        super().__init__(len(self._set.rows), *spaces)
        self.metadata = self.metadata | _Game.metadata

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Each game has a stream of its own under the one seed."""
        self._next_seed = checked_seed(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict] | dict | None = None) -> None:
        """Rig the first deal at the next reset: of every game alike, or of each by a list."""
        if isinstance(options, list) and len(options) != self.num_envs:
            raise InputError(
                f"Expected options for each of {self.num_envs} games, not {len(options)}"
            )
        self._next_options = copy.deepcopy(options)

    def reset(self) -> np.ndarray:
        options, self._next_options = self._next_options, None
        seed, rows = self._next_seed, range(self.num_envs)
        if isinstance(options, list) and any(each != options[0] for each in options):
            self._start_each(seed, options, rows)
        else:
            self._start(seed, options[0] if isinstance(options, list) else options)
        self._next_seed = None
        self._returns[:] = self._lengths[:] = 0
        observations, masks = self._observe()
        self.reset_infos = [{"action_mask": mask} for mask in masks.astype(np.int8)]
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, terminated, round_over, illegal = self._core.step(self._actions)
        dones = self._episode_ends(terminated, round_over)
        ended = np.flatnonzero(dones)
        last_observations, _ = self._core.observe(ended)
        if terminated.any():
            if self.render_mode == "human":
                self.env_method("render", indices=np.flatnonzero(terminated).tolist())
            self._core.restart(np.flatnonzero(terminated))
        observations, masks = self._observe()
        infos = [
            {"action_mask": mask, "illegal_action": replaced, "TimeLimit.truncated": False}
            for mask, replaced in zip(masks.astype(np.int8), illegal.tolist(), strict=True)
        ]
        self._returns += rewards
        self._lengths += 1
        seconds = round(time.monotonic() - self._made_at, 6)
        for row, observation in zip(ended.tolist(), last_observations, strict=True):
            total, length = float(self._returns[row]), int(self._lengths[row])
            infos[row]["episode"] = {"r": total, "l": length, "t": seconds}  # as `Monitor` reports
            infos[row]["terminal_observation"] = observation
            self.reset_infos[row] = {"action_mask": infos[row]["action_mask"]}
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32, copy=False), dones, infos

    def _episode_ends(self, terminated: np.ndarray, round_over: np.ndarray) -> np.ndarray:
        return terminated

    def _observe(self) -> tuple[np.ndarray, np.ndarray]:
        if self.render_mode == "human":
            self.render()
        observations, self._masks = self._core.observe()
        return observations, self._masks

    def action_masks(self) -> np.ndarray:
        self._set.require_started()
        return self._masks.copy()

    def state(self) -> np.ndarray:
        """Every game in full, hidden cards too."""
        return self._set.state()

    def get_images(self) -> Sequence[np.ndarray | None]:
        if self.render_mode != "rgb_array":
            raise InputError("Pictures need make_vec_env(..., render_mode='rgb_array')")
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        """One picture of all games, or in the mode `ansi` their text."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def close(self) -> None:
        self._set.finish()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(game, attr_name) for game in self._picked(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.env_method("set_wrapper_attr", attr_name, value, indices=indices)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # asked at every step of training
            return list(self.action_masks())
        games = self._picked(indices)
        if len(set(games)) == self.num_envs:  # what they share is then changed once for all
            match method_name, method_args:
                case "set_opponents", _:
                    self.set_opponents(*method_args, **method_kwargs)
                    return [None] * len(games)
                case "set_wrapper_attr", ("opponents", opponents):
                    self.set_opponents(opponents)
                    return [True] * len(games)
        return [getattr(game, method_name)(*method_args, **method_kwargs) for game in games]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor] * len(self._picked(indices))

    def _picked(self, indices: VecEnvIndices) -> list["_Game"]:
        rows = [int(indices)] if isinstance(indices, np.integer) else self._get_indices(indices)
        return [self._games[row] for row in rows]

    def _reset_one(self, row: int, seed: int | None, options: Any) -> tuple[Any, dict[str, Any]]:
        self._start_each([seed] * self.num_envs, [options], [row])
        self._returns[row] = self._lengths[row] = 0
        observations, masks = self._observe()
        return observations[row], {"action_mask": masks[row].astype(np.int8)}


class _Game(gymnasium.Env):
    """One game of the vector, as `get_attr`, `set_attr` and `env_method` reach it."""

    metadata = RENDER_METADATA

    def __init__(self, vector: BlitzVecEnv, row: int) -> None:
        self._vector, self._row = vector, row

    def __getattr__(self, name: str) -> Any:
        if name not in _SHARED:
            raise AttributeError(f"A game of Blitz has no attribute {name!r}")
        return getattr(self._vector, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "opponents":
            self.set_opponents(value)
        if name in _SHARED:
            raise InputError(f"{name} cannot be changed. Make a new environment.")
        super().__setattr__(name, value)

    @property
    def render_mode(self) -> str | None:  # type: ignore[override]
        return self._vector.render_mode

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._vector._reset_one(self._row, seed, options)

    def step(self, action: Any) -> NoReturn:
        raise InputError("All games move together: call the vector's own step")

    def set_opponents(self, opponents: Any) -> NoReturn:
        raise InputError("All games share their opponents: leave out `indices`")

    def action_masks(self) -> np.ndarray:
        self._vector._set.require_started()
        return self._vector._masks[self._row].copy()

    def state(self) -> np.ndarray:
        return self._vector._set.clone([self._row]).state()[0]

    def render(self) -> Any:
        return self._vector._render(self._row)


class RoundByRound(BlitzVecEnv):
    """Whole matches, with each round reported as an episode.

    So a return ends with its round, while the learner still meets every count of tokens and every
    shrunken table, which `episode="round"` never deals.
    """

    def _episode_ends(self, terminated: np.ndarray, round_over: np.ndarray) -> np.ndarray:
        return terminated | round_over
