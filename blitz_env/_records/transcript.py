"""A match as it is stored, and its JSON form."""

import dataclasses
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blitz_common import InputError, check_version, one_of, reworded, whole

from .._engine.cards import DECK
from .._engine.state import ACTIONS, FIRST_DISCARD
from .._spec.cards import MOVE_NAMES, action_name, card_name, parse_cards
from .._spec.rules import Rules, check_in_pack, lives_from_tokens, pack_cards

FORMAT, VERSION = "blitz-match", 1

_CARD_NAMES = [card_name(card) for card in range(DECK)]
_ACTION_NAMES = [action_name(action) for action in range(ACTIONS)]
_CARD_OF = {name: card for card, name in enumerate(_CARD_NAMES)}
_ACTION_OF = {name: action for action, name in enumerate(_ACTION_NAMES)}
_MATCH_FIELDS = ("rules", "episode", "dealer", "tokens", "rounds")
_QUOTED_LENGTH = 40


@dataclass(frozen=True)
class Deal:
    """One round. Cards are listed in the order they come off the top."""

    deck: list[int]
    reshuffles: list[list[int]]
    actions: list[int]


@dataclass(frozen=True)
class Transcript:
    rules: Rules
    episode: str
    dealer: int
    tokens: list[int | None]  # at the start, by seat; None for a seat already out
    deals: list[Deal]
    agents: list[str | None] = dataclasses.field(default_factory=list, kw_only=True)  # by seat
    # By seat, the digest of each of the user's files and modules behind its agent.
    digests: list[dict[str, str]] = dataclasses.field(default_factory=list, kw_only=True)


def to_line(transcript: Transcript) -> str:
    rounds = [
        {
            "deck": _write_cards(deal.deck),
            "reshuffles": [_write_cards(order) for order in deal.reshuffles],
            "moves": ", ".join(_ACTION_NAMES[action] for action in deal.actions),
        }
        for deal in transcript.deals
    ]
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "rules": dataclasses.asdict(transcript.rules),
        "episode": transcript.episode,
        "dealer": transcript.dealer,
        "tokens": transcript.tokens,
        "agents": transcript.agents or [None] * transcript.rules.players,
        "digests": transcript.digests or [{}] * transcript.rules.players,
        "rounds": rounds,
    }
    return json.dumps(fields, separators=(",", ":")) + "\n"


def check_format(fields: Any) -> None:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f'this is not a Blitz match record, which has "format": "{FORMAT}"')
    check_version("this record", fields.get("version"), VERSION)


def from_fields(fields: dict[str, Any]) -> Transcript:
    """A line's JSON, checked for form. Only playing it back shows whether it can have happened."""
    _check_fields("the record", fields, _MATCH_FIELDS)
    rules = Rules.from_dict(fields["rules"])
    dealer = whole("dealer", fields["dealer"], 0, rules.players - 1)
    if not lives_from_tokens(fields["tokens"], rules.players)[dealer]:
        raise InputError(f"seat {dealer} is out, so it cannot be the dealer")
    if not isinstance(fields["rounds"], list) or not fields["rounds"]:
        raise InputError("rounds must be a list of one round or more")
    deals = []
    for number, stored in enumerate(fields["rounds"], 1):
        with reworded(f"round {number}: "):
            deals.append(_read_deal(stored, rules))
    episode = one_of("episode", fields["episode"], ("match", "round"))
    agents = _by_seat(fields, "agents", rules.players, None, _is_name, "a name or null")
    digests = _by_seat(fields, "digests", rules.players, {}, _are_digests, "an object of strings")
    return Transcript(
        rules, episode, dealer, fields["tokens"], deals, agents=agents, digests=digests
    )


def _by_seat(
    fields: dict[str, Any], key: str, seats: int, blank: Any, fits: Callable[[Any], bool], what: str
) -> list[Any]:
    entries = fields.get(key, [blank] * seats)
    if not isinstance(entries, list) or len(entries) != seats or not all(map(fits, entries)):
        raise InputError(f"{key} must list {what} for each of {seats} seats")
    return entries


def _is_name(entry: Any) -> bool:
    return isinstance(entry, str | None)


def _are_digests(entry: Any) -> bool:
    return isinstance(entry, dict) and all(isinstance(digest, str) for digest in entry.values())


def _check_fields(what: str, fields: Any, names: tuple[str, ...]) -> None:
    for name in names:
        if not isinstance(fields, dict) or name not in fields:
            raise InputError(f'{what} has no "{name}"')


def _read_deal(fields: Any, rules: Rules) -> Deal:
    _check_fields("it", fields, ("deck", "reshuffles", "moves"))
    deck, reshuffles, moves = _read_cards(fields["deck"]), fields["reshuffles"], fields["moves"]
    if len(deck) != (size := len(pack_cards(rules.pack))):
        raise InputError(f"the deck has {len(deck)} cards, not {size}")
    check_in_pack(deck, rules.pack)
    if not isinstance(reshuffles, list):
        raise InputError("reshuffles must be a list")
    if not isinstance(moves, str):
        raise InputError('moves must be one string, like "draw, discard 4C, knock"')
    actions = [_read_action(move.strip()) for move in moves.split(",") if move.strip()]
    return Deal(deck, [_read_cards(order) for order in reshuffles], actions)


def _write_cards(cards: list[int]) -> str:
    return " ".join(_CARD_NAMES[card] for card in cards)


def _read_cards(text: Any) -> list[int]:
    if not isinstance(text, str):
        raise InputError('cards must be one string, like "AS 10H 2C"')
    names = text.split()
    if len(_CARD_OF.keys() & names) == len(names):  # as Blitz writes them, which is quick to read
        return [_CARD_OF[name] for name in names]
    return parse_cards(text)


def _read_action(move: str) -> int:
    if move in _ACTION_OF:
        return _ACTION_OF[move]
    match move.lower().split():
        case [verb] if verb in MOVE_NAMES:
            return _ACTION_OF[verb]
        case ["discard", card]:
            return FIRST_DISCARD + parse_cards(card)[0]
    raise InputError(
        f"{move[:_QUOTED_LENGTH]!r} is not a move. Moves are draw, take, knock and discard CARD."
    )
