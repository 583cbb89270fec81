"""Plays a transcript through the engine, with its cards in place of the engine's shuffles."""

from collections.abc import Iterator

import numpy as np

from blitz_common import InputError, reworded

from .._engine.kernels import REFUSED, ROUND_ENDED
from .._engine.state import Phase
from .._records.transcript import Deal, Transcript
from .._spec.cards import action_name
from .._spec.options import Options
from .._spec.rules import lives_from_tokens
from .._spec.views import CARDS
from .one_game import OneGame
from .rig import Rig


class Playback:
    """Iterating stops at every position, and gives the action played from it.

    That is None at a round's last position. `game` is the position, and changes in place.
    """

    def __init__(
        self, transcript: Transcript, reward: str | None = None, view: str = "cards"
    ) -> None:
        self._transcript = transcript
        self.set = OneGame(transcript.rules, Options.of(transcript.episode, reward, view))
        self.game = self.set.games[0]
        self.round_ended = False

    def __iter__(self) -> Iterator[int | None]:
        for number, deal in enumerate(self._transcript.deals, 1):
            with reworded(f"round {number}: "):
                self.round_ended = self._deal(deal, first=number == 1)
                yield from self._play_round(deal)

    def in_view(self, action: int) -> int:
        """A card action of the seat to act, as the view numbers it."""
        actions = self.set.view.actions
        if not actions.to_cards:
            return action
        card_actions = np.arange(actions.count)
        actions.to_cards(actions.count, self.set.games, np.zeros_like(card_actions), card_actions)
        return int((card_actions == action).argmax())

    def _deal(self, deal: Deal, first: bool) -> bool:
        if first:
            lives = lives_from_tokens(self._transcript.tokens, self.set.rules.players)
            return self.set.begin(rig=Rig(tuple(deal.deck), self._transcript.dealer, lives))
        if not self.round_ended:
            raise InputError("it is dealt before the previous round has ended")
        if self.game["phase"] == Phase.OVER:
            raise InputError("it is dealt after the episode has ended")
        return self.set.deal(np.array(deal.deck, np.int8))

    def _play_round(self, deal: Deal) -> Iterator[int | None]:
        reshuffles = 0
        for number, action in enumerate(deal.actions, 1):
            if self.round_ended:
                raise InputError(f"move {number} ({action_name(action)}) follows the round's end")
            yield action
            status = self.set.play_one(action)
            if status == REFUSED:
                raise InputError(f"move {number} ({action_name(action)}) {self._why_not()}")
            self.round_ended = status == ROUND_ENDED
            if self.game["reshuffles"] > reshuffles:
                self._restack(deal, reshuffles, number)
                reshuffles += 1
        if reshuffles < len(deal.reshuffles):
            raise InputError(f"reshuffle {reshuffles + 1} is listed, but never happens")
        yield None

    def _restack(self, deal: Deal, index: int, move: int) -> None:
        stock = self.game["stock"][: self.game["stock_size"]]
        if index >= len(deal.reshuffles):
            raise InputError(f"the stock runs out at move {move}, but no reshuffle is listed")
        if sorted(deal.reshuffles[index]) != sorted(stock.tolist()):
            raise InputError(f"reshuffle {index + 1} is not the discards buried at move {move}")
        self.set.restack(deal.reshuffles[index])

    def _why_not(self) -> str:
        _, mask = self.set.observe(self.set.rows, self.set.turns(), CARDS)
        legal = ", ".join(map(action_name, np.flatnonzero(mask).tolist()))
        return f"is impossible for seat {self.game['turn']}. Legal moves: {legal}"
