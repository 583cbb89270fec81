"""What the environments' tests share: rigged deals, ways to play, and a refereed match."""

import dataclasses
import random

import numpy as np

import blitz_env
import referee
from blitz_env import Rules, parse_cards
from blitz_env.internal import RULE_CHOICES

DRAW, TAKE, KNOCK = 0, 1, 2
# By rule, its default and then the ends of its range. So a new rule is refereed as it is added.
RULE_SAMPLES = {
    name: list(dict.fromkeys([getattr(Rules, name), *choices[:2], choices[-1]]))
    for name, choices in RULE_CHOICES.items()
}


def discard(card):
    return 3 + parse_cards(card)[0]


def rig(*hands, then="", dealer=None, tokens=None):
    """Reset options that deal these hands by seat, None for a seat that is out.

    `then` is the top discard and the stock. Unless told otherwise, the last seat still in deals.
    """
    seats = [seat for seat, hand in enumerate(hands) if hand]
    dealer = seats[-1] if dealer is None else dealer
    order = sorted(seats, key=lambda seat: (seat - dealer - 1) % len(hands))
    deck = [parse_cards(hands[seat])[index] for index in range(3) for seat in order]
    return {"deck": deck + parse_cards(then), "dealer": dealer, "tokens": tokens}


def rigged_env(*hands, then="", dealer=None, start=None, **options):
    env = blitz_env.env(players=len(hands), **options)
    env.reset(seed=0, options=rig(*hands, then=then, dealer=dealer, tokens=start))
    return env


def play(env, *moves):
    """Actions, or cards to discard."""
    for move in moves:
        env.step(discard(move) if isinstance(move, str) else move)


def record_round(path, deck, moves):
    """Append one round in which seat 0 starts."""
    env = blitz_env.env(episode="round", record=path)
    env.reset(seed=0, options={"deck": deck, "dealer": 1})
    play(env, *moves)
    env.close()
    return path


def legal(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def random_actions(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(-1)


def patient_actions(masks, rng):
    """Random, but seldom a knock, so that rounds have a history."""
    weights = rng.random(masks.shape) + 1
    weights[..., KNOCK] -= 0.7
    return (weights * masks).argmax(-1)


def finish(env, seed=0):
    """Play an AEC episode out at random. Returns each turn's agent and what `last()` gave it."""
    rng, turns = np.random.default_rng(seed), []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        assert not truncated
        turns.append((agent, seen["observation"].tobytes(), reward, terminated))
        env.step(None if terminated else random_actions(seen["action_mask"], rng))
    return turns


def totals(turns, players):
    return [sum(turn[2] for turn in turns if turn[0] == f"player_{s}") for s in range(players)]


def stock_of(state, rules):
    """The stock from its top, read from one game's `state()`."""
    depths = state[blitz_env.state_layout(rules)["stock"]]
    return sorted(np.flatnonzero(depths).tolist(), key=depths.__getitem__)


class Scripted:
    """An agent that makes its first or last legal move: the last is a knock, if it may."""

    def __init__(self, last=False):
        self.last, self.asked = last, 0

    def act(self, observations, masks):
        self.asked += len(masks)
        return 54 - masks[:, ::-1].argmax(1) if self.last else masks.argmax(1)


def at_random(judge, rng):
    return rng.choice(judge.legal_actions())


def always_take(judge, rng):
    return TAKE if TAKE in judge.legal_actions() else at_random(judge, rng)


def throw_back(judge, rng):
    return DRAW if DRAW in judge.legal_actions() else 3 + judge.turn.hand[-1]


def patient(judge, rng):
    if DRAW in judge.legal_actions():
        return at_random(judge, rng) if rng.random() < 0.15 else DRAW
    return at_random(judge, rng)


def collector(judge, rng):
    """Keeps its best three, so it makes 31s, ties and, where they count, three of a kind."""
    hand, actions = judge.turn.hand, judge.legal_actions()

    def worth(cards, without):
        return referee.hand_value([c for c in cards if c != without], judge.rules.three_of_a_kind)

    if DRAW not in actions:
        return max(actions, key=lambda action: worth(hand, action - 3))
    if judge.over:
        return DRAW
    if KNOCK in actions and worth(hand, None) >= 28:
        return KNOCK
    better = max(worth([*hand, judge.pile[-1]], card) for card in hand) > worth(hand, None)
    return TAKE if better else DRAW


class RefereedMatch:
    """One episode played at once by the referee, the AEC environment and a batch of one."""

    def __init__(self, rules, seed, options=None, **modes):
        self.rules, self.moves = rules, 0
        self.layout, self.state_layout = blitz_env.layout(rules), blitz_env.state_layout(rules)
        self.env = env = blitz_env.env(rules=rules, **modes)
        self.batch = blitz_env.BatchEnv(1, rules=rules, **modes)
        env.reset(seed, options)
        self.step = self.batch.reset(seed, options)
        dealt = env.state()[self.state_layout["dealer"]].argmax()
        self.judge = referee.Referee(
            rules,
            env.rounds[0].dealer if env.rounds else dealt,
            self._deck,
            lambda cards: stock_of(env.state(), rules),
            (options or {}).get("tokens"),
            **modes,
        )
        self.judge.deal()
        assert not any(env.rewards.values()) and not any(env.terminations.values())
        assert not self.step.rewards.any() and not self.step.terminated.any()
        self._compare_views()

    def _deck(self):
        """A deck that gives the engine's hands, top discard and stock."""
        judge, rounds, state = self.judge, self.env.rounds, self.env.state()
        number, at = len(judge.rounds), self.state_layout
        hands = [np.flatnonzero(row).tolist() for row in state[at["hands"]].reshape(-1, 52)]
        if number < len(rounds):
            hands = rounds[number].hands
        order = [player.seat for player in judge.clockwise_from(judge.dealer.seat + 1)]
        deck = [hands[seat][index] for index in range(3) for seat in order if hands[seat]]
        if number < len(rounds) - state[at["phase"]][2]:  # ended as dealt, and is off the table
            return deck + sorted(set(referee.pack_of(self.rules)) - set(deck))
        return [*deck, int(state[at["discard_top"]].argmax()), *stock_of(state, self.rules)]

    def play(self, action):
        env, judge = self.env, self.judge
        env.step(action)
        self.step = step = self.batch.step([action])
        judge.play(action)
        self.moves += 1
        rewards, finished, round_over = judge.collect()
        paid = [env.rewards.get(agent, 0) for agent in env.possible_agents]
        assert np.abs(np.array([paid, step.rewards[0]]) - rewards).max() < 1e-6
        assert np.flatnonzero(step.terminated).tolist() == sorted(finished)
        assert (step.round_over[0], step.done[0]) == (round_over, judge.over)
        dead = []
        while env.agents and env.terminations[env.agent_selection]:
            assert not env.last()[0]["action_mask"].any()
            dead.append(env.possible_agents.index(env.agent_selection))
            env.step(None)
        assert sorted(dead) == sorted(finished)
        if round_over:
            assert list(map(dataclasses.asdict, env.rounds)) == judge.rounds
        self._compare_views()

    def play_out(self, policy, seed=0, limit=10**9):
        rng = random.Random(seed)
        while self.env.agents and self.moves < limit:
            self.play(policy(self.judge, rng))
        return self.judge.rounds

    def _compare_views(self):
        env, judge, step = self.env, self.judge, self.step
        _assert_encodes(env.state(), judge.state(), self.state_layout)
        acting = env.possible_agents.index(env.agent_selection) if env.agents else None
        assert judge.over or acting == judge.turn.seat
        for seat in {acting, self.moves % self.rules.players} - {None}:
            seen = env.observe(env.possible_agents[seat])
            _assert_encodes(seen["observation"], judge.view(seat), self.layout)
            allowed = judge.legal_actions() if seat == acting else []
            assert np.flatnonzero(seen["action_mask"]).tolist() == allowed
            if seat == acting:
                assert step.seat[0] == seat
                assert step.observation.tobytes() == seen["observation"].tobytes()
                assert step.action_mask.tobytes() == seen["action_mask"].tobytes()


def _assert_encodes(vector, fields, layout):
    cards, numbers = fields
    assert {*cards, *numbers} == set(layout)
    expected = bytearray(len(vector))
    for name, rows in cards.items():
        for row, members in enumerate(rows):
            for card in members:
                expected[layout[name].start + 52 * row + card] = 1
    for name, values in numbers.items():
        expected[layout[name]] = bytes(values)
    if expected != vector.tobytes():
        wrong = [name for name, at in layout.items() if expected[at] != vector[at].tobytes()]
        raise AssertionError(f"The engine and the referee differ in {wrong}")
