"""Play a billion decisions over all table sizes and house rules, checking each one.

    python benchmarks/soak.py [--decisions N] [--seed S]

The checks read the engine's records, but call none of its code.
"""

import argparse
import itertools
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

import blitz_env
from blitz_env.internal import RULE_CHOICES

GAMES = 256
FEWEST_STEPS = 100  # at one table
REPORTS = 10
TABLE_SIZES = range(2, 17)
HOUSE_RULES = {name: choices for name, choices in RULE_CHOICES.items() if len(choices) <= 3}
TOKENS = (0, 1, 3, 3, 99)
MAX_LAPS = (1, 2, 30, 30, 120)
EPISODES = (("match", "match"), ("match", "round"), ("round", "round"))

DECK, RANKS, HAND, BLITZ = 52, 13, 3, 31
DRAW, TAKE, KNOCK, FIRST_DISCARD = range(4)
CHOOSING, DISCARDING, OVER = range(3)
RANK_POINTS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11]
SUIT_TOTALS = np.array(
    [sum(p for r, p in enumerate(RANK_POINTS) if ranks >> r & 1) for ranks in range(1 << RANKS)],
    np.int8,
)
SUIT_SIZES = np.array([ranks.bit_count() for ranks in range(1 << RANKS)], np.int8)
ROUNDING = 1e-3  # float32 rewards, added up over a long match

# Game i plays in style i % 4: at random; drawing for ever; mostly taking; collecting a suit.
KNOCK_CHANCE = np.array([0.3, 0.0, 0.0, 0.02])
TAKE_CHANCE = np.array([0.5, 0.0, 0.8, 0.2])
COLLECTOR = 3

FAULTS = (
    "",
    "the 52 cards are not each in one place",
    "a hand has the wrong size, or lacks a card it is known to hold",
    "a round goes on though a hand is worth 31",
    "the turn is with the wrong seat, or past the lap limit",
    "the stock is empty, or has a card that was not reshuffled",
    "the mask is not the set of legal moves",
    "the observation does not show the hand",
    "lives and terminations disagree",
    "rewards are wrong",
)
SOUND, CARDS, HANDS, MISSED_BLITZ, TURN, STOCK, MASK, OBSERVATION, LIVES, REWARDS = range(10)
COUNTS = (
    "decisions",
    "steps that ended a round",
    "episodes",
    "reshuffles",
    "laps finished before a decision, at most",
)
DECISIONS, ROUNDS, EPISODES_ENDED, RESHUFFLES, MOST_LAPS = range(5)

# What the caller has been told of one game so far.
LEDGER = np.dtype([("lives", "i8", (16,)), ("paid", "f8"), ("reshuffled", "i8")])

# With no reference counts, passing arrays between these functions costs nothing.
compiled: Any = numba.njit(_nrt=False)  # type: ignore[call-overload]


@compiled
def suit(cards: int, index: int) -> int:
    return cards >> RANKS * index & (1 << RANKS) - 1


@compiled
def size(cards: int) -> int:
    total = 0
    for index in range(4):
        total += SUIT_SIZES[suit(cards, index)]
    return total


@compiled
def worth(cards: int) -> int:
    best = 0
    for index in range(4):
        best = max(best, SUIT_TOTALS[suit(cards, index)])
    return best


@compiled
def single(card: int) -> int:
    return 1 << card if card >= 0 else 0


@compiled
def check_cards(game: Any) -> int:
    stock = 0
    for height in range(game.stock_size):
        stock |= 1 << game.stock[height]
    placed = stock | game.buried | single(game.top)
    counted = game.stock_size + size(game.buried) + (game.top >= 0)
    for index in range(game.rules.players):
        seat = game.seats[index]
        held = size(seat.hand)
        placed, counted = placed | seat.hand, counted + held
        if game.phase != OVER:
            due = HAND * (seat.lives > 0) + (game.phase == DISCARDING and index == game.turn)
            if held != due or seat.known & ~seat.hand:
                return HANDS
            if held == HAND and worth(seat.hand) == BLITZ:
                return MISSED_BLITZ
    if placed != (1 << DECK) - 1 or counted != DECK:
        return CARDS
    if (game.phase == CHOOSING and not stock) or (game.reshuffled and stock & ~game.reshuffled):
        return STOCK
    return SOUND


@compiled
def legal_moves(game: Any) -> int:
    me = game.seats[game.turn]
    if game.phase == OVER:
        return 1 << DRAW
    if game.phase == DISCARDING:
        return (me.hand & ~single(game.taken)) << FIRST_DISCARD
    may_knock = game.knocker < 0 and (game.rules.first_lap_knock or me.turns > 0)
    return 1 << DRAW | 1 << TAKE | may_knock << KNOCK


@compiled
def as_set(flags: np.ndarray, start: int, length: int) -> int:
    members = 0
    for index in range(length):
        members |= np.int64(flags[np.uint64(start + index)]) << index  # type: ignore[assignment]
    return members


@compiled
def check_decision(game: Any, seat: int, seen_hand: int, mask: np.ndarray) -> int:
    me = game.seats[game.turn]
    lap_limit = game.rules.max_laps + (game.knocker >= 0)
    if seat != game.turn or me.lives <= 0:
        return TURN
    if game.phase != OVER and (seat == game.knocker or me.turns >= lap_limit):
        return TURN
    if as_set(mask, 0, len(mask)) != legal_moves(game):
        return MASK
    return SOUND if seen_hand == me.hand else OBSERVATION


@compiled
def check_results(
    game: Any, told: Any, rewards: np.ndarray, terminated: np.ndarray, ended: bool, done: bool
) -> int:
    players, winners = game.rules.players, 0
    for index in range(players):
        before, now = told.lives[index], 0 if done else game.seats[index].lives
        if now > before or now < 0 or (now != before and not ended):
            return LIVES
        if terminated[index] != (before > 0 and now == 0):
            return LIVES
        if rewards[index] and not (ended and before):
            return REWARDS
        if ended and not game.rules.round_rewards:
            won = done and rewards[index] == 1
            winners += won
            if not won and abs(rewards[index] + terminated[index] / (players - 1)) > ROUNDING:
                return REWARDS
        told.paid += rewards[index]
        told.lives[index] = game.rules.tokens + 1 if done else now
    if done and not game.rules.round_rewards and winners != 1:
        return REWARDS
    if (done or game.rules.round_rewards) and abs(told.paid) > ROUNDING:
        return REWARDS
    if done:
        told.paid = 0
    return SOUND


@compiled
def choose(game: Any, style: int, chance: float) -> int:
    legal = legal_moves(game)
    if game.phase != DISCARDING:
        if chance < KNOCK_CHANCE[style] and legal >> KNOCK & 1:
            return KNOCK
        return TAKE if 1 - chance < TAKE_CHANCE[style] and legal >> TAKE & 1 else DRAW
    hand, cards = game.seats[game.turn].hand, legal >> FIRST_DISCARD
    wanted, best, chosen = int(chance * size(cards)), -1, 0
    for index in range(size(cards)):
        card = cards & -cards
        merit = worth(hand & ~card) if style == COLLECTOR else int(index == wanted)
        if merit > best:
            best, chosen = merit, card
        cards &= ~card
    return FIRST_DISCARD + size(chosen - 1)


@compiled
def check_and_choose(
    games: np.ndarray,
    ledger: np.ndarray,
    step: tuple[np.ndarray, ...],
    hand_at: int,
    stepped: bool,
    chances: np.ndarray,
    actions: np.ndarray,  # out
    counts: np.ndarray,  # added to
) -> tuple[int, int]:
    """The first fault and its game, or SOUND."""
    observations, masks, seats, rewards, terminated, round_over, done = step
    for row in range(len(games)):
        game, told = games[row], ledger[row]
        hand = as_set(observations[row], hand_at, DECK)
        fault = check_cards(game) or check_decision(game, seats[row], hand, masks[row])
        if stepped and not fault:
            fault = check_results(
                game, told, rewards[row], terminated[row], round_over[row], done[row]
            )
        if fault:
            return fault, row
        counts[DECISIONS] += stepped
        counts[ROUNDS] += round_over[row]
        counts[EPISODES_ENDED] += done[row]
        counts[RESHUFFLES] += game.reshuffled != 0 and game.reshuffled != told.reshuffled
        counts[MOST_LAPS] = max(counts[MOST_LAPS], game.seats[game.turn].turns)
        told.reshuffled = game.reshuffled
        actions[row] = choose(game, row % len(KNOCK_CHANCE), chances[row])
    return SOUND, 0


class BrokenInvariantError(Exception):
    """The engine did something that the rules do not allow."""


def play_table(
    batch: blitz_env.BatchEnv, steps: int, rng: np.random.Generator, counts: np.ndarray
) -> None:
    ledger, actions = np.zeros(len(batch), LEDGER), np.empty(len(batch), np.int64)
    ledger["lives"] = batch.rules.tokens + 1
    hand_at = blitz_env.layout(batch.rules)["hand"].start
    step = batch.reset()
    for number in range(steps + 1):
        if number:
            step = batch.step(actions)
        arrays = (step.observation, step.action_mask, step.seat)
        results = (step.rewards, step.terminated, step.round_over, step.done)
        games, chances = batch._set.games, rng.random(len(batch))
        fault, row = check_and_choose(
            games, ledger, arrays + results, hand_at, number > 0, chances, actions, counts
        )
        if fault:
            raise BrokenInvariantError(f"{FAULTS[fault]}: game {row}, step {number}, {batch.rules}")


def tables(rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Every table size under every mix of house rules; tokens, laps and episode drawn by lot."""
    mixes = list(itertools.product(*HOUSE_RULES.values()))
    orders = {players: rng.permutation(len(mixes)) for players in TABLE_SIZES}
    for index, players in itertools.product(range(len(mixes)), TABLE_SIZES):
        episode, reward = EPISODES[rng.integers(len(EPISODES))]
        yield dict(
            zip(HOUSE_RULES, mixes[orders[players][index]], strict=True),
            players=players,
            tokens=rng.choice(TOKENS),
            max_laps=rng.choice(MAX_LAPS),
            episode=episode,
            reward=reward,
        )


def resident_megabytes() -> float:
    """Resident memory now, or its peak on systems without /proc."""
    if (statm := Path("/proc/self/statm")).exists():
        return int(statm.read_text().split()[1]) * resource.getpagesize() / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def soak(decisions: int, seed: int) -> dict[str, int]:
    rng, counts = np.random.default_rng(seed), np.zeros(len(COUNTS), np.int64)
    chosen = list(tables(rng))[: max(1, decisions // (GAMES * FEWEST_STEPS))]
    steps = -(-decisions // (GAMES * len(chosen)))
    for number, options in enumerate(chosen, 1):
        batch = blitz_env.BatchEnv(GAMES, seed=int(rng.integers(2**63)), copy=False, **options)
        play_table(batch, steps, rng, counts)
        if number == 1 or number % -(-len(chosen) // REPORTS) == 0:
            memory = resident_megabytes()
            print(f"{counts[DECISIONS]:>15,} decisions  {memory:6.1f} MB resident", flush=True)
    return {"tables": len(chosen), **dict(zip(COUNTS, counts.tolist(), strict=True))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decisions", type=int, default=10**9)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.decisions < 1 or arguments.seed < 0:
        parser.error("--decisions must be 1 or more, and --seed 0 or more")
    try:
        totals = soak(arguments.decisions, arguments.seed)
    except BrokenInvariantError as error:
        sys.exit(f"FAILED: {error}")
    for name, total in totals.items():
        print(f"{total:>15,} {name}")
    print("Every invariant held.")


if __name__ == "__main__":
    main()
