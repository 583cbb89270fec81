"""One-seat games behind Stable-Baselines3's `VecEnv` interface."""

import copy
import functools
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from blitz_common import InputError, checked_seed
from blitz_env.internal import RENDER_METADATA, OneSeatAdapter

_METHODS = ("action_masks", "state", "render", "set_opponents")
_SHARED = (
    "opponents",
    "rules",
    "view",
    "render_mode",
    "observation_space",
    "action_space",
    "metadata",
    "spec",
)


class BlitzVecEnv(OneSeatAdapter, VecEnv):
    """A game that ends restarts in the same step. Opponents and options are those of all games."""

    spec = None  # as for any environment that `gymnasium.make` did not make

    def __init__(self, n_envs: int, **options: Any) -> None:
        spaces = self._set_up(n_envs, **options)
        self._users_attributes: dict[str, dict[int, Any]] = {}
        self._next_seed: int | None = None
        self._next_options: Any = None
        self._made_at = time.monotonic()
        self._actions: Any = None
        super().__init__(len(self._set.rows), *spaces)
        self.metadata = self.metadata | {"render_fps": RENDER_METADATA["render_fps"]}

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
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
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

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in (*_METHODS, *_SHARED, *self._users_attributes)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._rows(indices)
        if attr_name in _SHARED:
            return [getattr(self, attr_name)] * len(rows)
        if attr_name in _METHODS:
            return [functools.partial(self._call_one, attr_name, row) for row in rows]
        try:
            return [self._users_attributes[attr_name][row] for row in rows]
        except KeyError:
            raise AttributeError(f"A game of Blitz has no attribute {attr_name!r}") from None

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name == "opponents":
            self.env_method("set_opponents", value, indices=indices)
        elif attr_name in (*_METHODS, *_SHARED):
            raise InputError(f"{attr_name} cannot be changed. Make a new environment.")
        else:
            values = dict.fromkeys(self._rows(indices), value)
            self._users_attributes.setdefault(attr_name, {}).update(values)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        rows = self._rows(indices)
        if method_name == "render":
            return [self._render(row) for row in rows]
        if method_name == "set_opponents":
            if len(set(rows)) < self.num_envs:
                raise InputError("All games share their opponents: leave out `indices`")
            self.set_opponents(*method_args, **method_kwargs)
            return [None] * len(rows)
        if method_name in _METHODS:
            return list(getattr(self, method_name)(*method_args, **method_kwargs)[rows])
        raise AttributeError(f"A game of Blitz has no method {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor] * len(self._rows(indices))

    def _call_one(self, name: str, row: int, *arguments: Any, **options: Any) -> Any:
        return self.env_method(name, *arguments, indices=row, **options)[0]

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows = self._set.rows
        if indices is None:
            return rows.tolist()
        return rows[[indices] if isinstance(indices, int | np.integer) else list(indices)].tolist()


class RoundByRound(BlitzVecEnv):
    """Whole matches, with each round reported as an episode.

    So a return ends with its round, while the learner still meets every count of tokens and every
    shrunken table, which `episode="round"` never deals.
    """

    def _episode_ends(self, terminated: np.ndarray, round_over: np.ndarray) -> np.ndarray:
        return terminated | round_over
