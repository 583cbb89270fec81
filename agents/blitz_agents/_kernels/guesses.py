"""Turning uniform placements of the hidden cards into likely ones."""

from blitz_env.internal.engine import Array, Games, branch, kernel, players_in, shuffle_stock, stack

from .beliefs import start_chain, stir

_STIRS = 100


@kernel
def guess_hands(games: Games, chains: Array, plans: Array) -> None:
    """Each game, seen from seat 0, gets a chain of its own, so the guesses are independent."""
    for row in range(len(games)):
        game, chain = games[row], chains[0]
        plan = plans[players_in(game)]
        start_chain(game, plan, chain)
        for number in range(_STIRS):
            stir(game, plan, chain, branch(game.key, -1 - number))
        stack(game, chain.stock)
        shuffle_stock(game)
