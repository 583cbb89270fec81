"""A slow, plain referee for Blitz. It imports nothing from the project.

Chance comes from outside: `next_deck()` gives each round's cards from the top down, and
`shuffled(cards)` the order of a reshuffle. Cards are numbers, and piles are lists.
"""

from fractions import Fraction

DRAW, TAKE, KNOCK, DISCARD = 0, 1, 2, 3
RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
POINTS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11]


def hand_value(hand, three_of_a_kind=None):
    assert len(hand) == 3
    if three_of_a_kind and hand[0] % 13 == hand[1] % 13 == hand[2] % 13:
        return three_of_a_kind
    totals = [0, 0, 0, 0]
    for card in hand:
        totals[card // 13] += POINTS[card % 13]
    return max(totals)


def pack_of(rules):
    if rules.pack is None:
        return list(range(52))
    return [13 * "CDHS".index(name[-1]) + RANKS.index(name[:-1]) for name in rules.pack.split()]


class Player:
    def __init__(self, seat, tokens):
        self.seat = seat
        self.lives = 0 if tokens is None else tokens + 1
        self.sit_down()

    def sit_down(self):
        self.hand, self.known, self.discarded, self.passed = [], [], [], []
        self.turns = 0


class Referee:
    def __init__(
        self, rules, dealer, next_deck, shuffled, tokens=None, episode="match", reward=None
    ):
        self.rules, self.episode, self.reward = rules, episode, reward or episode
        self.next_deck, self.shuffled = next_deck, shuffled
        tokens = tokens or [rules.tokens] * rules.players
        self.players = [Player(seat, left) for seat, left in enumerate(tokens)]
        self.dealer = self.players[dealer]
        self.rounds, self.over = [], False
        self._owed, self._finished, self._rounds_told = [0] * rules.players, set(), 0

    def still_in(self):
        return [player for player in self.players if player.lives]

    def clockwise_from(self, seat):
        return self.players[seat:] + self.players[:seat]

    def left_of(self, player):
        return next(other for other in self.clockwise_from(player.seat + 1) if other.lives)

    def value(self, player):
        return hand_value(player.hand, self.rules.three_of_a_kind)

    def deal(self):
        self.stock = list(self.next_deck())
        assert sorted(self.stock) == pack_of(self.rules)
        for player in self.players:
            player.sit_down()
        player = self.left_of(self.dealer)
        while len(player.hand) < 3:
            player.hand.append(self.stock.pop(0))
            player = self.left_of(player)
        self.pile = [self.stock.pop(0)]
        self.reshuffled, self.taken, self.knocker, self.last_turns = [], None, None, []
        self.turn = self.left_of(self.dealer)
        if any(self.value(player) == 31 for player in self.still_in()):
            self.end_round("blitz")

    def legal_actions(self):
        if self.over:
            return [DRAW]
        if len(self.turn.hand) == 4:
            return sorted(DISCARD + card for card in self.turn.hand if card != self.taken)
        if self.knocker or (self.turn.turns == 0 and not self.rules.first_lap_knock):
            return [DRAW, TAKE]
        return [DRAW, TAKE, KNOCK]

    def play(self, action):
        assert action in self.legal_actions()
        player = self.turn
        if self.over:
            return
        if action == DRAW:
            player.passed.append(self.pile[-1])
            player.hand.append(self.stock.pop(0))
        elif action == TAKE:
            self.taken = self.pile.pop()
            player.hand.append(self.taken)
            player.known.append(self.taken)
        elif action == KNOCK:
            player.passed.append(self.pile[-1])
            self.knocker = player
            self.last_turns = self.still_in()
            self.end_turn(player)
        else:
            card = action - DISCARD
            player.hand.remove(card)
            player.known = [other for other in player.known if other != card]
            player.discarded.append(card)
            self.pile.append(card)
            self.taken = None
            self.end_turn(player)

    def end_turn(self, player):
        player.turns += 1
        self.last_turns = [other for other in self.last_turns if other is not player]
        self.turn = self.left_of(player)
        laps = min(other.turns for other in self.still_in())
        if self.value(player) == 31:
            self.end_round("blitz")
        elif self.knocker and not self.last_turns:
            self.end_round("knock")
        elif not self.knocker and laps >= self.rules.max_laps:
            self.end_round("showdown")
        elif not self.stock and self.rules.empty_stock == "showdown":
            self.end_round("knock" if self.knocker else "showdown")
        elif not self.stock:
            self.reshuffled, self.pile = self.pile[:-1], self.pile[-1:]
            self.stock = list(self.shuffled(self.reshuffled))
            assert sorted(self.stock) == sorted(self.reshuffled)

    def charges(self, ending):
        playing = self.still_in()
        if ending == "blitz":
            return {player: 1 for player in playing if self.value(player) != 31}
        worst = min(map(self.value, playing))
        lowest = [player for player in playing if self.value(player) == worst]
        if lowest == [self.knocker]:
            return {self.knocker: self.rules.knocker_penalty}
        safe = self.knocker if self.rules.knocker_safe_in_tie else None
        return {player: 1 for player in lowest if player is not safe}

    def end_round(self, ending):
        playing, charges = self.still_in(), self.charges(ending)
        losses = [min(charges.get(player, 0), player.lives) for player in self.players]
        if all(losses[player.seat] == player.lives for player in playing):
            losses = [0] * len(losses)
        self.rounds.append(
            {
                "dealer": self.dealer.seat,
                "knocker": self.knocker.seat if self.knocker else None,
                "ending": ending,
                "hands": [sorted(player.hand) for player in self.players],
                "values": [self.value(player) if player.lives else 0 for player in self.players],
                "losses": losses,
            }
        )
        for player in playing:
            player.lives -= losses[player.seat]
            if self.reward == "round":
                self._owed[player.seat] += Fraction(sum(losses), len(playing)) - losses[player.seat]
            if not player.lives:
                self.finish(player, Fraction(-1, len(self.players) - 1))
        self.over = self.episode == "round" or len(self.still_in()) == 1
        if self.over:
            for player in self.still_in():
                self.finish(player, 1)
        else:
            self.dealer = self.left_of(self.dealer)
            self.deal()

    def finish(self, player, match_reward):
        self._finished.add(player.seat)
        if self.reward == "match":
            self._owed[player.seat] += match_reward

    def collect(self):
        """Since the last call: rewards by seat, whose episode ended, and whether a round did."""
        results = list(map(float, self._owed)), self._finished, len(self.rounds) > self._rounds_told
        self._owed, self._finished = [0] * len(self.players), set()
        self._rounds_told = len(self.rounds)
        return results

    def view(self, seat):
        """What a seat may know: fields of cards as lists, and the others as their numbers."""
        seats, me = self.clockwise_from(seat), self.players[seat]
        discarding = len(self.turn.hand) == 4
        # After a take, the card beneath is not the top discard: nobody may take it.
        top = self.pile[-1:] if self.taken is None else []
        cards = {
            "hand": [me.hand if me.lives else []],
            "discard_top": [top],
            "taken": [[] if self.taken is None else [self.taken]],
            "buried": [self.pile[: len(self.pile) - len(top)]],
            "reshuffled": [self.reshuffled],
            "known": [player.known if player.lives else [] for player in seats],
            "discarded": [player.discarded if player.lives else [] for player in seats],
            "passed": [player.passed if player.lives else [] for player in seats],
        }
        numbers = {
            "phase": [not self.over and not discarding, discarding, self.over],
            "stock_size": [len(self.stock)],
            "lap": [me.turns if me.lives else 0],
            "tokens": [max(player.lives - 1, 0) for player in seats],
            "in_play": [player.lives > 0 for player in seats],
            "dealer": [player is self.dealer and player.lives > 0 for player in seats],
            "to_act": [player is self.turn and not self.over for player in seats],
            "knocker": [player is self.knocker and player.lives > 0 for player in seats],
        }
        return cards, numbers

    def state(self):
        cards, numbers = self.view(0)
        cards["hands"] = [player.hand if player.lives else [] for player in self.players]
        numbers["turns"] = [player.turns if player.lives else 0 for player in self.players]
        depths = {card: depth for depth, card in enumerate(self.stock, 1)}
        numbers["stock"] = [depths.get(card, 0) for card in range(52)]
        return cards, numbers
