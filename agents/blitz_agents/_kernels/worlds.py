"""Whole games drawn from a belief, and the luck that their play-outs share.

A belief has a table of weights over the hands for each seat. The chance of a deal is the product of
its hands' weights, if no card is in two places.
"""

from typing import Any

from blitz_env.internal.engine import (
    KNOCK, NO_CARD, TAKE, Array, Game, Games, Phase, below, branch, count, drawable_by, fraction,
    hand_size, is_in, jit, kernel, nth, only, place_hidden_cards, play, players_in, shuffle_stock,
    stack, unseen_by,
)  # fmt: skip

from .reading import hand_number


@jit
def cards_add_up(game: Game) -> bool:
    """Whether the cards that seat 0 cannot see fill the places left. Play-outs rely on it."""
    places = game.stock_size
    for seat in range(1, game.rules.players):
        hidden = hand_size(game, seat) - count(game.seats[seat].known)
        if hidden < 0:
            return False
        places += hidden
    choosing = game.phase == Phase.CHOOSE
    return (
        players_in(game) > 1
        and count(game.seats[0].hand & game.rules.pack) == hand_size(game, 0) > 0
        and places == count(unseen_by(game, 0))
        and choosing <= game.stock_size <= count(drawable_by(game, 0))
        and (game.top != NO_CARD or not choosing)
    )


@kernel
def is_playable(games: Games) -> bool:
    return cards_add_up(games[0])


@kernel
def held_unseen(games: Games) -> int:
    """The unseen cards that did not go into the last reshuffle, and so are in a hand."""
    return unseen_by(games[0], 0) & ~drawable_by(games[0], 0)


@jit
def any_of(cards: int, word: Any) -> int:
    return nth(cards, below(word, count(cards)))


@jit
def _stock_of(game: Game) -> int:
    stock = unseen_by(game, 0)
    for seat in range(1, game.rules.players):
        stock &= ~game.seats[seat].hand
    return stock


@jit
def _draw_from(sums: Array, share: float) -> int:
    """The first place at which a running sum passes this share of its total."""
    low, high, wanted = 0, len(sums) - 1, share * sums[len(sums) - 1]
    while low < high:
        middle = (low + high) // 2
        if sums[middle] > wanted:
            high = middle
        else:
            low = middle + 1
    return low


@jit
def _try_hand(game: Game, seat: int, hand: int, stock: int, drawable: int) -> int:
    """Give a seat this hand, if the stock has the cards for it. Returns the stock."""
    held = game.seats[seat].hand
    if hand & ~(held | stock) or held & ~hand & ~drawable:
        return stock
    game.seats[seat].hand = hand
    return (stock | held) & ~hand


@jit
def _odds_of_swap(game: Game, seat: int, cards: int, weights: Array) -> float:
    hand, pack = game.seats[seat].hand, game.rules.pack
    return weights[seat, hand_number(pack, hand ^ cards)] / weights[seat, hand_number(pack, hand)]


@jit
def _try_swap(game: Game, seat: int, stock: int, weights: Array, power: float, key: Any) -> int:
    """Metropolis: one hidden card for any unseen one. Returns the stock."""
    hidden = game.seats[seat].hand & ~game.seats[seat].known
    if not hidden:
        return stock
    give = only(any_of(hidden, branch(key, 0)))
    get, holder = only(any_of(unseen_by(game, 0), branch(key, 1))), 0
    for other in range(1, game.rules.players):
        holder += other * (game.seats[other].hand & get != 0)
    if holder == seat or (not holder and give & ~drawable_by(game, 0)):
        return stock
    odds = _odds_of_swap(game, seat, give | get, weights)
    if holder:
        odds *= _odds_of_swap(game, holder, give | get, weights)
    if not fraction(branch(key, 2)) < odds**power:
        return stock
    game.seats[seat].hand ^= give | get
    if not holder:
        return stock ^ (give | get)
    game.seats[holder].hand ^= give | get
    return stock


@jit
def _settle_hands(game: Game, hands: Array, weights: Array, sums: Array) -> int:
    """From a uniform placement to a likely one. Returns the stock.

    A fresh hand from a seat's table serves while most cards are in the stock, and with one opponent
    the first is exact. A crowded table needs swaps, and weights that come into force slowly.
    """
    stock, drawable = _stock_of(game), drawable_by(game, 0)
    sweeps = 2 * (players_in(game) - 1) ** 2 - 1
    for sweep in range(sweeps):
        power = min(1.5 * (sweep + 1) / sweeps, 1.0) ** 2
        for seat in range(1, game.rules.players):
            if is_in(game, seat):
                key = branch(branch(game.key, -1 - sweep), seat)
                stock = _try_swap(game, seat, stock, weights, power, key)
                hand = hands[_draw_from(sums[seat], fraction(branch(key, 3)))]
                stock = _try_hand(game, seat, hand, stock, drawable)
    return stock


@kernel
def deal_worlds(
    games: Games, seen: Games, begun: int, hands: Array, weights: Array, sums: Array, key: Any
) -> bool:
    """Fill games like the one `seen`, and then make the move `begun`, unless it is negative."""
    for row in range(len(games)):
        games[row] = seen[0]
        game = games[row]
        if not place_hidden_cards(game, branch(key, row)):
            return False
        stack(game, _settle_hands(game, hands, weights, sums))
        shuffle_stock(game)
        if begun >= 0:
            play(game, begun)
    return True


@kernel
def add_chances_given_others(
    games: Games, seat: int, hands: Array, weights: Array, chances: Array
) -> None:
    """For each game: the chance of each hand for this seat, were the others' hands known."""
    for row in range(len(games)):
        game, total = games[row], 0.0
        held = game.seats[seat].hand
        elsewhere, undrawable = ~(held | _stock_of(game)), held & ~drawable_by(game, 0)
        for number in range(len(hands)):
            fits = not hands[number] & elsewhere | undrawable & ~hands[number]
            total += weights[number] * fits
        for number in range(len(hands)):
            fits = not hands[number] & elsewhere | undrawable & ~hands[number]
            chances[number] += weights[number] * fits / total


@jit
def keep_stock_in_step(game: Game, action: int) -> None:
    """Before a move that draws no card: the others then get what they would after a draw."""
    if action == TAKE or action == KNOCK:  # noqa: SIM109
        top = game.stock[game.stock_size - 1]
        for height in range(game.stock_size - 1, 0, -1):
            game.stock[height] = game.stock[height - 1]
        game.stock[0] = top


@kernel
def fork(games: Games, actions: Array) -> None:
    """Copy each of the first worlds, one for each row of `actions`, for each action in that row."""
    worlds, moves = actions.shape
    for world in range(worlds - 1, -1, -1):
        for move in range(moves - 1, -1, -1):
            games[world * moves + move] = games[world]
            keep_stock_in_step(games[world * moves + move], actions[world, move])


@kernel
def shared_luck(games: Games, rows: Array, fractions: Array) -> None:
    """A random number for each decision, which is the same in every copy of a world."""
    for index in range(len(rows)):
        game = games[rows[index]]
        decision = 2 * game.seats[game.turn].turns + game.phase
        fractions[index] = fraction(branch(branch(game.key, 1 + game.turn), decision))
