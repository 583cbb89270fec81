"""Plays a transcript through the engine, with its cards in place of the engine's shuffles."""

from collections.abc import Iterator

import numpy as np

from .._cards import action_name
from .._engine import kernels
from .._engine.state import ACTIONS
from .._rules import Options, blank_games
from .._views import view_width
from .transcript import Deal, Transcript


class Playback:
    """Iterating stops at every position, and gives the action played from it.

    That is None at a round's last position. `game` is the position, and changes in place.
    """

    def __init__(self, transcript: Transcript, reward: str | None = None) -> None:
        self._transcript = transcript
        self._games = blank_games(1, transcript.rules, Options.of(transcript.episode, reward))
        self.game = self._games[0]
        self.round_ended = False

    def __iter__(self) -> Iterator[int | None]:
        kernels.prepare_matches(self._games, np.arange(1))
        self._transcript.rig.apply(self._games)
        for index, deal in enumerate(self._transcript.deals):
            try:
                if index:
                    self._pass_the_deal()
                yield from self._play_round(deal)
            except ValueError as error:
                raise ValueError(f"round {index + 1}: {error}") from None

    def observe(self, observation: np.ndarray, mask: np.ndarray) -> None:
        """Write the `cards` view of the seat to act into two int8 rows."""
        kernels.observe_one(self._games, int(self.game["turn"]), observation, mask)

    def _pass_the_deal(self) -> None:
        if not self.round_ended:
            raise ValueError("it is dealt before the previous round has ended")
        if not kernels.prepare_one(self._games):
            raise ValueError("it is dealt after the episode has ended")

    def _play_round(self, deal: Deal) -> Iterator[int | None]:
        self.game["stock"] = deal.deck[::-1]
        self.round_ended = kernels.deal_one(self._games) == kernels.ROUND_ENDED
        reshuffles = 0
        for number, action in enumerate(deal.actions, 1):
            if self.round_ended:
                raise ValueError(f"move {number} ({action_name(action)}) follows the round's end")
            yield action
            status = kernels.play_one(self._games, action)
            if status == kernels.REFUSED:
                raise ValueError(f"move {number} ({action_name(action)}) {self._why_not()}")
            self.round_ended = status == kernels.ROUND_ENDED
            if self.game["reshuffles"] > reshuffles:
                self._restack(deal, reshuffles, number)
                reshuffles += 1
        if reshuffles < len(deal.reshuffles):
            raise ValueError(f"reshuffle {reshuffles + 1} is listed, but never happens")
        yield None

    def _restack(self, deal: Deal, index: int, move: int) -> None:
        stock = self.game["stock"][: self.game["stock_size"]]
        if index >= len(deal.reshuffles):
            raise ValueError(f"the stock runs out at move {move}, but no reshuffle is listed")
        if sorted(deal.reshuffles[index]) != sorted(stock.tolist()):
            raise ValueError(f"reshuffle {index + 1} is not the discards buried at move {move}")
        stock[:] = deal.reshuffles[index][::-1]

    def _why_not(self) -> str:
        mask = np.empty(ACTIONS, np.int8)
        self.observe(np.empty(view_width("cards", self._transcript.rules.players), np.int8), mask)
        legal = ", ".join(map(action_name, np.flatnonzero(mask).tolist()))
        return f"is impossible for seat {self.game['turn']}. Legal moves: {legal}"
