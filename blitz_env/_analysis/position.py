"""What one seat knows, as a person would say it, and the way to and from an observation."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from blitz_common import InputError, is_whole, one_of, reworded, whole

from .._engine.cards import DECK, HAND
from .._engine.cards_view import MAX_LAPS, MAX_STOCK, read_views
from .._engine.state import ACTIONS, DRAW, MAX_PLAYERS
from .._spec.cards import Cards, card_name, parse_cards
from .._spec.observations import players_of
from .._spec.options import blank_games
from .._spec.rules import (
    Rules,
    checked_pack,
    hand_value,
    lives_from_tokens,
    pack_cards,
    resolve_rules,
)
from .._spec.views import CARDS, View, layout, view_of_width
from .plausible import CardSets, check_cards, possible_dealer

CardsBySeat: TypeAlias = Mapping[int, Cards | None] | Sequence[Cards | None]
Names: TypeAlias = tuple[str, ...]

_PHASES = ("choose", "discard", "over")
_SHARED_CARDS = ("hand", "discard_top", "taken", "buried", "reshuffled")
_SEAT_CARDS = ("known", "discarded", "passed")
_SEAT_FLAGS = ("dealer", "to_act", "knocker")


@dataclass(frozen=True, init=False)
class Position:
    """A table as one seat sees it. Seats are counted clockwise from that seat, which is 0.

    Cards are given in any spelling and kept as names. `known`, `discarded` and `passed` are a dict
    by seat or a list. History may be left out, but what is given must be possible. Left out:

    - `players` follows `tokens`, or is 2; `tokens` (None for a seat that is out) follows the rules;
    - `dealer` is the nearest seat to the right of `to_act` that makes the position possible;
    - `phase` is "discard" if the hand has four cards or a card is `taken`, and else "choose";
    - `buried` has every discarded or passed card that is nowhere else;
    - `stock_size` is what remains of the `pack`, which follows the rules.
    """

    hand: Names
    discard_top: str | None
    players: int
    lap: int
    tokens: tuple[int | None, ...] | None
    dealer: int | None
    to_act: int | None
    knocker: int | None
    known: tuple[Names, ...]
    discarded: tuple[Names, ...]
    passed: tuple[Names, ...]
    taken: str | None
    buried: Names
    reshuffled: Names
    phase: str
    stock_size: int
    pack: str | None

    def __init__(
        self,
        hand: Cards,
        discard_top: Cards | None = None,
        *,
        players: int | None = None,
        lap: int = 0,
        tokens: int | Iterable[int | None] | None = None,
        dealer: int | None = None,
        to_act: int | None = 0,
        knocker: int | None = None,
        known: CardsBySeat | None = None,
        discarded: CardsBySeat | None = None,
        passed: CardsBySeat | None = None,
        taken: Cards | None = None,
        buried: Cards | None = None,
        reshuffled: Cards | None = None,
        phase: str | None = None,
        stock_size: int | None = None,
        pack: Cards | None = None,
    ) -> None:
        players, listed_tokens = _seating(players, tokens)
        pack = checked_pack(pack, players)
        held, just_taken = _cards("hand", hand), _at_most_one("taken", taken)
        discarding = len(held) > HAND or just_taken
        sets = CardSets(
            hand=held,
            discard_top=_at_most_one("discard_top", discard_top),
            taken=just_taken,
            buried=_cards("buried", buried),
            reshuffled=_cards("reshuffled", reshuffled),
            known=_by_seat("known", known, players),
            discarded=_by_seat("discarded", discarded, players),
            passed=_by_seat("passed", passed, players),
            in_play=[left is not None for left in listed_tokens or [0] * players],
            lap=whole("lap", lap, 0, MAX_LAPS + 1),
            dealer=_seat("dealer", dealer, players),
            to_act=_seat("to_act", to_act, players),
            knocker=_seat("knocker", knocker, players),
            phase=one_of("phase", phase or ("discard" if discarding else "choose"), _PHASES),
            pack=pack_cards(pack),
        )
        if sets.phase != "over":
            sets.fill_in(derive_buried=buried is None or not sets.reshuffled)
        check_cards(sets)
        possible_dealer(sets, Rules(players=players, max_laps=MAX_LAPS))
        vars(self).update(
            {name: _names(getattr(sets, name)) for name in ("hand", "buried", "reshuffled")},
            **{name: tuple(map(_names, getattr(sets, name))) for name in _SEAT_CARDS},
            **{name: getattr(sets, name) for name in (*_SEAT_FLAGS, "lap", "phase")},
            discard_top=next(iter(_names(sets.discard_top)), None),
            taken=next(iter(_names(sets.taken)), None),
            players=players,
            tokens=listed_tokens,
            stock_size=_stock_size(sets, stock_size),
            pack=pack,
            _sets=sets,
        )

    def observe(self, rules: Rules | None = None) -> dict[str, np.ndarray]:
        """The `cards` observation and mask, as the PettingZoo environment gives them."""
        own = {"players": self.players, "pack": self.pack}
        rules = resolve_rules(rules, own if rules is None else None)
        if rules.players != self.players:
            raise InputError(
                f"The position has {self.players} players, and the rules say {rules.players}"
            )
        if rules.pack != self.pack:
            if self.pack:
                raise InputError("The position and the rules have different packs")
            return dataclasses.replace(self, pack=rules.pack, stock_size=None).observe(rules)  # type: ignore[arg-type]
        observation, mask = self._encode(rules), np.zeros(ACTIONS, np.int8)
        if self.phase == "over":
            mask[DRAW] = self.to_act == 0
        else:
            games = blank_games(1, rules)
            read_views(observation[None], games)
            CARDS.writer.observe_one(games, 0, np.empty_like(observation), mask)
        return {"observation": observation, "action_mask": mask}

    def _encode(self, rules: Rules) -> np.ndarray:
        sets = copy.copy(vars(self)["_sets"])
        sets.dealer = possible_dealer(sets, rules)
        if self.phase == "over":
            sets.to_act = None
        observation = np.zeros(CARDS.width(self.players), np.int8)
        fields = {name: observation[place] for name, place in layout(rules).items()}
        for name in _SHARED_CARDS:
            fields[name][list(getattr(sets, name))] = 1
        for name in _SEAT_CARDS:
            for row, cards in zip(fields[name].reshape(-1, DECK), getattr(sets, name), strict=True):
                row[list(cards)] = 1
        for name in _SEAT_FLAGS:
            fields[name][:] = np.arange(self.players) == getattr(sets, name)
        fields["phase"][_PHASES.index(self.phase)] = 1
        fields["stock_size"][:], fields["lap"][:] = self.stock_size, self.lap
        fields["tokens"][:] = [left or 0 for left in self.tokens or [rules.tokens]]
        fields["in_play"][:] = sets.in_play
        return observation

    def __str__(self) -> str:
        worth = f" (worth {hand_value(self.hand)})" if len(self.hand) == HAND else ""
        if worth and len({name[:-1] for name in self.hand}) == 1:
            worth = " (three of a kind)"  # the house rules say what that is worth
        doing = "draw or take" if self.knocker is not None else "choose"
        facts = {
            "Hand": " ".join(self.hand) + worth,
            "Top discard": self.discard_top,
            "Just taken": self.taken,
            "Turn": "the episode is over"
            if self.phase == "over"
            else f"seat {self.to_act} to {'discard' if self.phase == 'discard' else doing}",
            "Turns you have had": str(self.lap),
            "Cards in the stock": str(self.stock_size),
            "Buried": " ".join(self.buried),
            "Reshuffled": " ".join(self.reshuffled),
        }
        for seat in range(self.players):
            facts[f"Seat {seat}{'' if seat else ' (you)'}"] = self._seat_in_words(seat)
        return "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)

    def _seat_in_words(self, seat: int) -> str:
        facts = []
        if self.tokens:
            left = self.tokens[seat]
            few = {None: "out", 0: "on their face" if seat else "on your face", 1: "1 token"}
            facts.append(few.get(left, f"{left} tokens"))
        roles = {"dealt": self.dealer, "knocked": self.knocker}
        facts += [role for role, holder in roles.items() if holder == seat]
        for verb, name in zip(("holds", "discarded", "passed over"), _SEAT_CARDS, strict=True):
            if cards := getattr(self, name)[seat]:
                facts.append(f"{verb} {' '.join(cards)}")
        return "; ".join(facts) or "nothing seen"


def describe(observation: Any, rules: Rules | None = None) -> Position:
    """One `cards` observation, an array or a PettingZoo dict, as a `Position`.

    `rules` are needed for a game with a `pack`.
    """
    row, mask, _ = split_observation(observation)
    players = players_of(len(row))
    fields = {name: row[place] for name, place in layout(players=players).items()}
    phase = _marked("phase", fields["phase"])
    seats = {name: _marked(name, fields[name]) for name in _SEAT_FLAGS}
    if phase is None:
        raise InputError("The observation marks no phase, so it is not from a game")
    if _PHASES[phase] == "over" and mask is not None and mask[DRAW]:
        seats["to_act"] = 0
    given: dict[str, Any] = {
        **{name: np.flatnonzero(fields[name]) for name in _SHARED_CARDS},
        **{name: list(map(np.flatnonzero, fields[name].reshape(-1, DECK))) for name in _SEAT_CARDS},
        **seats,
    }
    position = Position(
        tokens=np.where(fields["in_play"], fields["tokens"], None).tolist(),  # type: ignore[call-overload]
        lap=fields["lap"][0],
        phase=_PHASES[phase],
        stock_size=fields["stock_size"][0],
        pack=resolve_rules(rules).pack,
        **given,
    )
    again = position._encode(Rules(players=players, max_laps=MAX_LAPS))
    for name, place in layout(players=players).items():
        if not np.array_equal(again[place], row[place]):
            raise InputError(f"The observation's {name!r} field disagrees with the rest of it")
    return position


def split_observation(observation: Any) -> tuple[np.ndarray, np.ndarray | None, View]:
    """One observation, checked against its space; its mask if it came with one; and its view."""
    mask = None
    if isinstance(observation, Mapping):
        observation, mask = observation.get("observation"), observation.get("action_mask")
    try:
        row = np.asarray(observation)
    except ValueError:  # such as the whole tuple that `reset` returns
        row = np.array(None)
    if row.ndim != 1 or row.dtype.kind not in "iuf":
        kind = type(observation).__name__
        raise InputError(
            "Expected one observation, a vector of numbers or a PettingZoo dict, "
            + (f"not {row.dtype} values of shape {row.shape}" if row.ndim else f"not a {kind}")
        )
    players, view = players_of(len(row)), view_of_width(len(row))[0] or CARDS
    if not view.holds(row, players):
        raise InputError(f"The observation has numbers outside the {view.name!r} view's space")
    if mask is not None and np.shape(mask) != (ACTIONS,):
        raise InputError(f"Expected a mask of shape {(ACTIONS,)}, not {np.shape(mask)}")
    return row.astype(np.int8), None if mask is None else np.asarray(mask) != 0, view


def _marked(name: str, flags: np.ndarray) -> int | None:
    if flags.sum() > 1:
        raise InputError(f"The observation's {name!r} field has more than one mark")
    return int(flags.argmax()) if flags.any() else None


def _seating(players: int | None, tokens: Any) -> tuple[int, tuple[int | None, ...] | None]:
    if isinstance(tokens, Iterable) and not isinstance(tokens, str | Mapping):
        tokens = list(tokens)
        players = len(tokens) if players is None else players
    players = whole("players", Rules.players if players is None else players, 2, MAX_PLAYERS)
    if tokens is None:
        return players, None
    lives = lives_from_tokens([tokens] * players if is_whole(tokens) else tokens, players, 1)
    return players, tuple(left - 1 if left else None for left in lives)


def _seat(name: str, seat: int | None, players: int) -> int | None:
    return None if seat is None else whole(name, seat, 0, players - 1)


def _cards(name: str, cards: Cards | None) -> set[int]:
    with reworded(f"{name}: "):
        return set() if cards is None else set(parse_cards(cards))


def _at_most_one(name: str, cards: Cards | None) -> set[int]:
    found = _cards(name, cards)
    if len(found) > 1:
        raise InputError(f"{name} is one card, not {len(found)}")
    return found


def _by_seat(name: str, cards: CardsBySeat | None, players: int) -> list[set[int]]:
    if isinstance(cards, list | tuple) and len(cards) == players:
        cards = dict(enumerate(cards))
    if not isinstance(cards, Mapping | None):
        raise InputError(
            f"{name} must be a dict by seat, like {{1: 'AS'}}, or list all {players} seats, "
            f"not {cards!r}"
        )
    seats = {whole(f"A seat in {name}", s, 0, players - 1): c for s, c in (cards or {}).items()}
    return [_cards(name, seats.get(seat)) for seat in range(players)]


def _names(cards: set[int]) -> Names:
    return tuple(map(card_name, sorted(cards, reverse=True)))


def _stock_size(sets: CardSets, given: int | None) -> int:
    if given is None:
        return min(max(sets.stock_size, 0), MAX_STOCK)
    given = whole("stock_size", given, 0, MAX_STOCK)
    # Once the episode is over, the cards of those who went out no longer count.
    if sets.phase != "over" and given != sets.stock_size:
        raise InputError(
            f"The hands and the discards leave {sets.stock_size} cards in the stock, not {given}. "
            "If the game has a pack, pass its rules."
        )
    return given
