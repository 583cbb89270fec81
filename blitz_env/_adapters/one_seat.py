"""What the Gymnasium and Stable-Baselines3 environments share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from blitz_common import PathLike, checked_seed, derive_seed

from .._game.game_set import GameSet, check_room
from .._game.one_seat import OneSeatGames
from .._game.rig import Rig
from .._render import Renderer
from .._spec.options import Options
from .._spec.rules import Rules
from .._spec.views import STATE
from .seam import load_opponents, rules_against


class OneSeatAdapter:
    def _set_up(
        self,
        count: int,
        /,
        *,
        rules: Rules | None = None,
        opponents: Any = "threshold",
        seed: int | None = None,
        episode: str = "match",
        reward: str | None = None,
        view: str = "cards",
        illegal: str = "replace",
        render_mode: str | None = None,
        render_seat: int | None = None,
        record: PathLike | None = None,
        **overrides: Any,
    ) -> tuple[spaces.Box, spaces.Discrete]:
        """Returns the observation space and the action space of one game."""
        rules = rules_against(opponents, rules, overrides, self._set_up)
        options, self._seed = Options.of(episode, reward, view, illegal), checked_seed(seed)
        self.render_mode, self._renderer = render_mode, Renderer(rules, render_mode, render_seat)
        seated = load_opponents(opponents, rules, self._seed)
        self._set = GameSet(count, rules, options, seed, record)
        check_room(count, rules, options.view, np.float32)
        self._core = OneSeatGames(self._set, seated, bool(render_mode))
        actions: spaces.Discrete = spaces.Discrete(options.view.actions.count)
        observations: Any = options.view.space(rules.players, np.float32)
        # Libraries save a model with its spaces, so the model then knows its game.
        observations.blitz = {"view": options.view.full_name, "rules": dict(vars(rules))}
        return observations, actions

    @property
    def rules(self) -> Rules:
        return self._set.rules

    @property
    def view(self) -> str:
        """The learner's view, with its version."""
        return self._set.view.full_name

    @property
    def state_space(self) -> spaces.Box:
        """Of one game."""
        return STATE.space(self.rules.players)

    @property
    def opponents(self) -> Any:
        """The opponents as they were given. Assigning to it is `set_opponents`."""
        return self._core.opponents.given

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Seat other opponents, from their next move on."""
        self._core.seat(load_opponents(opponents, self.rules, self._seed))

    def _start(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if seed is None and not self._set.seeded:
            seed = checked_seed(None)  # drawn here, so that the opponents of copies differ too
        self._core.start(seed, Rig.of(options, self.rules))
        if seed is not None:
            self._seed = int(seed)

    def _start_each(self, seed: Any, options: Sequence[Any], rows: Sequence[int]) -> None:
        """Restart these games. With a list of seeds, each plays as a single environment would."""
        picked, rigs = np.array(rows), [Rig.of(each, self.rules) for each in options]
        listed = isinstance(seed, list | tuple)
        given = {row: seed[row] if listed else seed for row in rows}
        seeds = {row: checked_seed(each) for row, each in given.items() if each is not None}
        if not self._set.started:
            self._start(None, None)
        if len(seeds) == len(self._set.rows):
            self._core.opponents.reseed(derive_seed(*(seeds.values() if listed else [seed])))
        for row, each in seeds.items():
            self._set.key(each, np.array([0 if listed else row]), slice(row, row + 1))
        for rig in dict.fromkeys(rigs):
            self._core.restart(picked[[each == rig for each in rigs]], rig)

    def _render(self, row: int) -> Any:
        self._set.require_started()
        return self._renderer.render(self._set.games[row], self._core.showdowns.get(row, []))
