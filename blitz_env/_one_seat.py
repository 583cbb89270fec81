"""Games in which the caller plays seat 0 and agents play the rest."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ._checks import IllegalActionError
from ._engine import kernels
from ._engine.state import DRAW, Game
from ._files import PathLike
from ._games import GameSet, take_games
from ._opponents import Opponents
from ._render import Renderer
from ._rig import Rig
from ._rules import Options, Rules, resolve_rules
from ._seeds import checked_seed
from ._views import action_count, view_space


class OneSeatGames:
    """The core of the Gymnasium and Stable-Baselines3 environments.

    Between calls, each game waits for the learner, or the learner's episode in it is over.
    """

    def __init__(
        self,
        count: int,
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
    ) -> None:
        self.rules = resolve_rules(rules, overrides, OneSeatGames)
        options = Options.of(episode, reward, view, illegal)
        self._seed = checked_seed(seed)
        self.render_mode = render_mode
        self._renderer = Renderer(self.rules, render_mode, render_seat)
        self.set_opponents(opponents)
        self.set = GameSet(count, self.rules, options, self._seed, record)
        self.set.check_fits(count, bytes_per_feature=np.float32().itemsize + 1)
        self.observation_space = view_space(options.view, self.rules.players, np.float32)
        self.action_space: spaces.Discrete = spaces.Discrete(action_count(options.view))
        self._shown: dict[int, list[Game]] = {}

    def set_opponents(self, opponents: Any) -> None:
        self.opponents = Opponents(opponents, self.rules, self._seed)

    @property
    def _learners(self) -> np.ndarray:
        return self.set.games["seats"][:, 0]

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if isinstance(options, Mapping) and options.get("tokens") is not None:
            rig = Rig.of({"tokens": options["tokens"]}, self.rules.players)
            if rig and rig.lives and not rig.lives[0]:
                raise ValueError("Seat 0 is the learner's, so it cannot start out of the match")
        self.set.prepare(seed, options)
        if seed is not None:
            self._seed = int(seed)
            self.opponents.reseed(self._seed)
        self._deal(self.set.rows)

    def restart(self, rows: np.ndarray) -> None:
        """Start the next match in these games."""
        games = self.set
        games.games["match"][rows] += 1
        kernels.prepare_matches(games.games, rows)
        if games.recorder:
            games.recorder.begin(games.games, rows)
        self._deal(rows)

    def _deal(self, rows: np.ndarray) -> None:
        if self.render_mode:
            for row in rows.tolist():
                trial = take_games(self.set.games, slice(row, row + 1))
                self._shown[row] = _showdowns(trial, kernels.deal_one(trial))
        kernels.deal_rows(self.set.games, rows)
        self._play_opponents(rows)

    def step(
        self, actions: Any, ignored: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play the learner's actions and on to its next turns: rewards, terminated, replaced.

        Games marked `ignored` have already reported their end, and take any action.
        """
        games = self.set
        games.require_started()
        chosen = games.whole_actions(actions, len(games.rows))
        over = self._learners["finished"].copy()
        live = games.rows[~over]
        illegal = self._vet_forced_moves(chosen, over, ignored)
        vetted, illegal[live] = games.vet(live, chosen[live])
        if illegal.any():
            games.warn_of_replacement()
        self._shown.clear()
        self._play(live, vetted)
        self._play_opponents(live)
        learners = self._learners
        rewards, terminated = learners["reward"].copy(), learners["finished"].copy()
        learners["reward"] = 0
        if ignored is not None:
            terminated &= ~ignored
        if games.recorder:
            games.recorder.finish(games.rows[terminated])
        return rewards, terminated, illegal

    def observe(self, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The learner's observations and masks. An ended episode offers the forced move."""
        self.set.require_started()
        rows = self.set.rows if rows is None else rows
        observations, masks = self.set.observe(rows, np.zeros_like(rows))
        masks[:, DRAW] |= self._learners["finished"][rows]
        return observations.astype(np.float32, copy=False), masks

    def render(self, row: int) -> Any:
        self.set.require_started()
        return self._renderer.render(self.set.games[row], self._shown.get(row, []))

    def whole_action(self, action: Any) -> int:
        """The only game's action. Once the episode is over, the seat to act is not the learner."""
        try:
            return self.set.whole_action(action)
        except IllegalActionError:
            if self._learners["finished"][0]:
                raise _only_the_forced_move(action, 0) from None
            raise

    def _vet_forced_moves(
        self, actions: np.ndarray, over: np.ndarray, ignored: np.ndarray | None
    ) -> np.ndarray:
        illegal = over & (actions != DRAW)
        if illegal.any():
            outside = illegal & ((actions < 0) | (actions >= self.action_space.n))
            if ignored is not None:
                illegal &= ~ignored
            refused = outside | (illegal & (self.set.options.illegal == "raise"))
            if refused.any():
                raise _only_the_forced_move(int(actions[refused][0]), int(refused.argmax()))
        return illegal

    def _play_opponents(self, rows: np.ndarray) -> None:
        turn, finished = self.set.games["turn"], self._learners["finished"]
        try:
            while len(rows := rows[(turn[rows] != 0) & ~finished[rows]]):
                self._play(rows, self.opponents.moves(self.set, rows))
        except BaseException:
            self.set.started = False  # or the learner's next action would be an opponent's
            raise

    def _play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        if self.render_mode:
            self._keep_showdowns(rows, actions)
        kernels.play_rows(self.set.games, rows, actions)
        if self.set.recorder:
            self.set.recorder.note(rows, actions)

    def _keep_showdowns(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Try each move on a copy, since the real game deals on past its showdown."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            trial = take_games(self.set.games, slice(row, row + 1))
            self._shown.setdefault(row, []).extend(
                _showdowns(trial, kernels.play_one(trial, action))
            )


def _only_the_forced_move(action: Any, row: int) -> IllegalActionError:
    return IllegalActionError(
        f"Action {action!r} is not legal in game {row}, whose episode is already over. "
        "Legal actions: 0 (the forced move)"
    )


def _showdowns(trial: np.ndarray, status: int) -> list[Game]:
    """The round that has just ended in `trial`, if one has, and the next that end as dealt."""
    shown = []
    while status == kernels.ROUND_ENDED:
        shown.append(take_games(trial, slice(None))[0])
        if not kernels.prepare_one(trial):
            break
        status = kernels.deal_one(trial)
    return shown


class OneSeatAdapter:
    """What every one-seat environment offers beside its library's interface."""

    _core: OneSeatGames

    @property
    def rules(self) -> Rules:
        return self._core.rules

    @property
    def opponents(self) -> Any:
        """The opponents as they were given. Assigning to it is `set_opponents`."""
        return self._core.opponents.given

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._core.set_opponents(opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Seat other opponents, from their next move on."""
        self._core.set_opponents(opponents)
