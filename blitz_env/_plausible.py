"""Why a described position cannot happen. Every position that real play reaches passes."""

from dataclasses import dataclass

from ._cards import card_name, card_names, hand_value
from ._engine.cards import BLITZ, DECK, HAND
from ._rules import Rules


@dataclass
class Table:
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

    @property
    def seats_in(self) -> list[int]:
        return [seat for seat, playing in enumerate(self.in_play) if playing]

    @property
    def stock_size(self) -> int:
        held = HAND * len(self.seats_in) + (self.phase == "discard")
        return DECK - held - len(self.discard_top) - len(self.buried)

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


def check_cards(table: Table) -> None:
    """All that can be said without knowing the dealer or the house rules."""
    _check_places(table)
    _check_seats(table)
    if table.phase != "over":
        _check_turn(table)
        _check_hands(table)
        _check_stock(table)


def _check_places(table: Table) -> None:
    places = {"in your hand": table.hand, "the top discard": table.discard_top}
    places["buried"] = table.buried
    places |= {f"held by seat {seat}": cards for seat, cards in enumerate(table.known) if seat}
    found: dict[int, str] = {}
    for place, cards in places.items():
        for card in cards:
            if found.setdefault(card, place) != place:
                raise ValueError(f"{card_name(card)} cannot be both {found[card]} and {place}")
    if missing := table.known[0] - table.hand:
        raise ValueError(f"Seat 0 is said to hold {card_names(missing)}, which is not in the hand")


def _check_seats(table: Table) -> None:
    roles = {table.dealer: "be the dealer", table.knocker: "be the knocker"}
    if table.phase != "over":
        roles[table.to_act] = "be the one to act"
    for seat, playing in enumerate(table.in_play):
        if not playing and (table.known[seat] or table.discarded[seat] or table.passed[seat]):
            raise ValueError(f"Seat {seat} is out, so it holds, discards and passes no cards")
        if not playing and seat in roles:
            raise ValueError(f"Seat {seat} is out, so it cannot {roles[seat]}")
    if not table.in_play[0] and (table.hand or table.lap):
        raise ValueError("Seat 0 is out, so it has no hand and no turns")


def _check_turn(table: Table) -> None:
    if len(table.seats_in) == 1:
        raise ValueError("tokens must leave at least two players in")
    if table.to_act is None:
        raise ValueError("to_act must be a seat until the episode is over")
    if table.knocker == table.to_act:
        raise ValueError(f"Seat {table.knocker} has knocked, so it cannot be the one to act")
    if table.taken and table.phase != "discard":
        raise ValueError("A card is marked taken only in the discard phase")
    if table.taken and table.discard_top:
        raise ValueError("There is no top discard between taking it and discarding")
    if not table.taken and not table.discard_top:
        raise ValueError("Give the top discard, or the card that was just taken")


def _check_hands(table: Table) -> None:
    size = HAND + table.is_discarding(0)
    if table.in_play[0] and len(table.hand) != size:
        raise ValueError(
            f"The hand has {_several(len(table.hand), 'card')}. It has {HAND}, "
            f"or {HAND + 1} when it is your turn to discard."
        )
    for seat in table.seats_in:
        before = table.known[seat] - table.taken
        if len(before) > HAND:
            raise ValueError(f"Seat {seat} cannot be known to hold {len(before)} cards")
        for cards in (before, table.hand - table.taken) if seat == 0 else (before,):
            if len(cards) == HAND and hand_value(cards) == BLITZ:
                raise ValueError(
                    f"Seat {seat} holds {card_names(sorted(cards, reverse=True))}, "
                    f"worth {BLITZ}, so the round is already over"
                )


def _check_stock(table: Table) -> None:
    just_drawn = table.phase == "discard" and not table.taken
    if table.stock_size + just_drawn < 1:
        raise ValueError(
            f"With {_several(len(table.buried), 'card')} buried, none is left in the stock, "
            "and no turn starts with an empty stock"
        )
    if not table.reshuffled:
        return
    full = DECK - HAND * len(table.seats_in) - 1
    if len(table.reshuffled) != full:
        raise ValueError(
            f"A reshuffle with {len(table.seats_in)} players in takes {full} cards, "
            f"not {len(table.reshuffled)}"
        )
    if (unseen := len(table.reshuffled - table.seen)) < table.stock_size:
        raise ValueError(
            f"The stock has {_several(table.stock_size, 'card')}, "
            f"but only {unseen} of the reshuffled ones can still be in it"
        )


def possible_dealer(table: Table, rules: Rules) -> int | None:
    """The given dealer, or else the nearest to the right of the seat to act that fits."""
    if table.phase == "over" or table.to_act is None:
        return table.dealer
    if table.reshuffled and rules.empty_stock != "reshuffle":
        raise ValueError(f"Nothing is reshuffled under empty_stock={rules.empty_stock!r}")
    seats = table.seats_in
    first = seats.index(table.to_act)
    candidates = (seats[first:] + seats[:first])[::-1]
    if table.in_play[0] and not table.lap:
        del candidates[candidates.index(0) + 1 :]  # under these, seat 0 would have played
    *nearer, last = candidates if table.dealer is None else [table.dealer]
    for dealer in nearer:
        try:
            _check_history(table, rules, dealer)
        except ValueError:
            continue
        return dealer
    _check_history(table, rules, last)
    return last


def _turns_had(table: Table, dealer: int) -> dict[int, int]:
    seats = table.seats_in
    left = seats.index(dealer) + 1
    order = seats[left:] + seats[:left]
    ahead = order[: order.index(table.to_act or 0)]
    if 0 in ahead and not table.lap:
        raise ValueError(
            f"With seat {dealer} dealing, you play before seat {table.to_act}, so lap cannot be 0"
        )
    return {seat: table.lap - (0 in ahead) + (seat in ahead) for seat in seats}


def _check_history(table: Table, rules: Rules, dealer: int) -> None:
    if not table.in_play[0]:
        return  # a seat that is out is not told the lap
    turns = _turns_had(table, dealer)
    if table.knocker is None:
        turn_number = turns[table.to_act or 0] + 1
    else:
        turn_number = turns[table.knocker]
        if not turn_number:
            raise ValueError(f"Seat {table.knocker} has not had a turn, so it cannot have knocked")
        if turn_number == 1 and not rules.first_lap_knock:
            raise ValueError("Nobody may knock on their first turn under first_lap_knock=False")
    if turn_number > rules.max_laps:
        raise ValueError(
            f"lap={table.lap} is past the limit: hands are shown at max_laps={rules.max_laps}"
        )
    for seat, had in turns.items():
        swaps = had - (seat == table.knocker)
        for verb, cards, most in (
            ("taken", table.known[seat] - table.taken, swaps),
            ("discarded", table.discarded[seat], swaps),
            ("passed over", table.passed[seat], had + table.is_discarding(seat)),
        ):
            if len(cards) > most:
                raise ValueError(
                    f"Seat {seat} cannot have {verb} {_several(len(cards), 'card')} in "
                    f"{_several(had, 'turn')}{', one a knock' if swaps < had else ''}. "
                    "Check lap, the number of turns you have had."
                )
    draws = sum(turns.values()) - (table.knocker is not None)
    if (covered := len(table.buried) + len(table.reshuffled)) > draws:
        raise ValueError(
            f"{_several(covered, 'card')} cannot have been buried in {_several(draws, 'turn')}. "
            "Check lap, the number of turns you have had."
        )
