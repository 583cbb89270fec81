"""Why a described position cannot happen. Every position that real play reaches passes."""

from dataclasses import dataclass

from blitz_common import InputError

from .._engine.cards import BLITZ, HAND
from .._spec.cards import card_name, card_names
from .._spec.rules import Rules, check_in_pack, hand_value


@dataclass
class CardSets:
    """A position with its cards as sets of numbers."""

    hand: set[int]
    discard_top: set[int]
    taken: set[int]
    buried: set[int]
    reshuffled: set[int]
    known: list[set[int]]
    discarded: list[set[int]]
    passed: list[set[int]]
    in_play: list[bool]
    lap: int
    dealer: int | None
    to_act: int | None
    knocker: int | None
    phase: str
    pack: list[int]

    @property
    def seats_in(self) -> list[int]:
        return [seat for seat, playing in enumerate(self.in_play) if playing]

    @property
    def stock_size(self) -> int:
        held = HAND * len(self.seats_in) + (self.phase == "discard")
        return len(self.pack) - held - len(self.discard_top) - len(self.buried)

    @property
    def seen(self) -> set[int]:
        return self.hand.union(self.discard_top, self.buried, *self.known)

    def fill_in(self, derive_buried: bool) -> None:
        """Add what follows from the rest."""
        shown = set[int]().union(*self.discarded, *self.passed)
        if self.to_act is not None:
            self.known[self.to_act] |= self.taken
        if not self.reshuffled:
            self.known[0] |= self.hand & shown
        if derive_buried:
            self.buried |= shown - self.seen - self.reshuffled

    def is_discarding(self, seat: int) -> bool:
        return self.phase == "discard" and seat == self.to_act


def _several(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def check_cards(sets: CardSets) -> None:
    """All that can be said without knowing the dealer or the other house rules."""
    shown = sets.seen.union(sets.taken, sets.reshuffled, *sets.discarded, *sets.passed)
    check_in_pack(shown, sets.pack)
    _check_places(sets)
    _check_seats(sets)
    if sets.phase != "over":
        _check_turn(sets)
        _check_hands(sets)
        _check_stock(sets)


def _check_places(sets: CardSets) -> None:
    places = {"in your hand": sets.hand, "the top discard": sets.discard_top}
    places["buried"] = sets.buried
    places |= {f"held by seat {seat}": cards for seat, cards in enumerate(sets.known) if seat}
    found: dict[int, str] = {}
    for place, cards in places.items():
        for card in cards:
            if found.setdefault(card, place) != place:
                raise InputError(f"{card_name(card)} cannot be both {found[card]} and {place}")
    if missing := sets.known[0] - sets.hand:
        raise InputError(f"Seat 0 is said to hold {card_names(missing)}, which is not in the hand")


def _check_seats(sets: CardSets) -> None:
    roles = {sets.dealer: "be the dealer", sets.knocker: "be the knocker"}
    if sets.phase != "over":
        roles[sets.to_act] = "be the one to act"
    for seat, playing in enumerate(sets.in_play):
        if not playing and (sets.known[seat] or sets.discarded[seat] or sets.passed[seat]):
            raise InputError(f"Seat {seat} is out, so it holds, discards and passes no cards")
        if not playing and seat in roles:
            raise InputError(f"Seat {seat} is out, so it cannot {roles[seat]}")
    if not sets.in_play[0] and (sets.hand or sets.lap):
        raise InputError("Seat 0 is out, so it has no hand and no turns")


def _check_turn(sets: CardSets) -> None:
    if len(sets.seats_in) == 1:
        raise InputError("tokens must leave at least two players in")
    if sets.to_act is None:
        raise InputError("to_act must be a seat until the episode is over")
    if sets.knocker == sets.to_act:
        raise InputError(f"Seat {sets.knocker} has knocked, so it cannot be the one to act")
    if sets.taken and sets.phase != "discard":
        raise InputError("A card is marked taken only in the discard phase")
    if sets.taken and sets.discard_top:
        raise InputError("There is no top discard between taking it and discarding")
    if not sets.taken and not sets.discard_top:
        raise InputError("Give the top discard, or the card that was just taken")


def _check_hands(sets: CardSets) -> None:
    size = HAND + sets.is_discarding(0)
    if sets.in_play[0] and len(sets.hand) != size:
        raise InputError(
            f"The hand has {_several(len(sets.hand), 'card')}. It has {HAND}, "
            f"or {HAND + 1} when it is your turn to discard."
        )
    for seat in sets.seats_in:
        before = sets.known[seat] - sets.taken
        if len(before) > HAND:
            raise InputError(f"Seat {seat} cannot be known to hold {len(before)} cards")
        for cards in (before, sets.hand - sets.taken) if seat == 0 else (before,):
            if len(cards) == HAND and hand_value(cards) == BLITZ:
                raise InputError(
                    f"Seat {seat} holds {card_names(sorted(cards, reverse=True))}, "
                    f"worth {BLITZ}, so the round is already over"
                )


def _check_stock(sets: CardSets) -> None:
    just_drawn = sets.phase == "discard" and not sets.taken
    if sets.stock_size + just_drawn < 1:
        raise InputError(
            f"With {_several(len(sets.buried), 'card')} buried, none is left in the stock, "
            "and no turn starts with an empty stock"
        )
    if not sets.reshuffled:
        return
    full = len(sets.pack) - HAND * len(sets.seats_in) - 1
    if len(sets.reshuffled) != full:
        raise InputError(
            f"A reshuffle with {len(sets.seats_in)} players in takes {full} cards, "
            f"not {len(sets.reshuffled)}"
        )
    if (unseen := len(sets.reshuffled - sets.seen)) < sets.stock_size:
        raise InputError(
            f"The stock has {_several(sets.stock_size, 'card')}, "
            f"but only {unseen} of the reshuffled ones can still be in it"
        )


def possible_dealer(sets: CardSets, rules: Rules) -> int | None:
    """The given dealer, or else the nearest to the right of the seat to act that fits."""
    if sets.phase == "over" or sets.to_act is None:
        return sets.dealer
    if sets.reshuffled and rules.empty_stock != "reshuffle":
        raise InputError(f"Nothing is reshuffled under empty_stock={rules.empty_stock!r}")
    seats = sets.seats_in
    first = seats.index(sets.to_act)
    candidates = (seats[first:] + seats[:first])[::-1]
    if sets.in_play[0] and not sets.lap:
        del candidates[candidates.index(0) + 1 :]  # under these, seat 0 would have played
    *nearer, last = candidates if sets.dealer is None else [sets.dealer]
    for dealer in nearer:
        try:
            _check_history(sets, rules, dealer)
        except InputError:
            continue
        return dealer
    _check_history(sets, rules, last)
    return last


def _turns_had(sets: CardSets, dealer: int) -> dict[int, int]:
    seats = sets.seats_in
    left = seats.index(dealer) + 1
    order = seats[left:] + seats[:left]
    ahead = order[: order.index(sets.to_act or 0)]
    if 0 in ahead and not sets.lap:
        raise InputError(
            f"With seat {dealer} dealing, you play before seat {sets.to_act}, so lap cannot be 0"
        )
    return {seat: sets.lap - (0 in ahead) + (seat in ahead) for seat in seats}


def _check_history(sets: CardSets, rules: Rules, dealer: int) -> None:
    if not sets.in_play[0]:
        return  # a seat that is out is not told the lap
    turns = _turns_had(sets, dealer)
    if sets.knocker is None:
        turn_number = turns[sets.to_act or 0] + 1
    else:
        turn_number = turns[sets.knocker]
        if not turn_number:
            raise InputError(f"Seat {sets.knocker} has not had a turn, so it cannot have knocked")
        if turn_number == 1 and not rules.first_lap_knock:
            raise InputError("Nobody may knock on their first turn under first_lap_knock=False")
    if turn_number > rules.max_laps:
        raise InputError(
            f"lap={sets.lap} is past the limit: hands are shown at max_laps={rules.max_laps}"
        )
    for seat, had in turns.items():
        swaps = had - (seat == sets.knocker)
        for verb, cards, most in (
            ("taken", sets.known[seat] - sets.taken, swaps),
            ("discarded", sets.discarded[seat], swaps),
            ("passed over", sets.passed[seat], had + sets.is_discarding(seat)),
        ):
            if len(cards) > most:
                raise InputError(
                    f"Seat {seat} cannot have {verb} {_several(len(cards), 'card')} in "
                    f"{_several(had, 'turn')}{', one a knock' if swaps < had else ''}. "
                    "Check lap, the number of turns you have had."
                )
    draws = sum(turns.values()) - (sets.knocker is not None)
    if (covered := len(sets.buried) + len(sets.reshuffled)) > draws:
        raise InputError(
            f"{_several(covered, 'card')} cannot have been buried in {_several(draws, 'turn')}. "
            "Check lap, the number of turns you have had."
        )
