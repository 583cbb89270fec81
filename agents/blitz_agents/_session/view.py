"""One step of a match as one seat sees it, in values that JSON can hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from blitz_env import action_name, card_name
from blitz_env.internal import GameSet, is_scored, read_round, scene_of, seen_move, sorted_hand
from blitz_env.internal.engine import FIRST_DISCARD, Phase

from .showdown import explain, verdict


def legal_moves(position: GameSet) -> list[int]:
    """Draw, take and knock; or the discards, in the order in which the hand is laid out."""
    game = position.games[0]
    if is_scored(game):
        return []
    mask = position.observe(position.rows, position.turns())[1][0]
    discards = [FIRST_DISCARD + card for card in sorted_hand(game["seats"][game["turn"]]["hand"])]
    return [action for action in (*range(FIRST_DISCARD), *discards) if mask[action]]


def view_of(
    positions: Sequence[GameSet],
    actions: Sequence[int | None],
    step: int,
    names: Sequence[str],
    eye: int | None,
    you: int | None,
) -> dict[str, Any]:
    """`actions` has the move made from each position but the last; None stands for a deal."""
    position = positions[step]
    game, rules = position.games[0], position.rules
    scene = scene_of(game, [], rules, eye, names)
    table = scene.playing or scene.showdowns[-1]
    lives = game["seats"]["lives"][: rules.players].tolist()
    sees_hand = eye in (None, table.turn)
    won = game["phase"] == Phase.OVER and position.options.episode == "match"
    winner = int(np.argmax(lives)) if won else None
    return {
        "step": step,
        "round": table.round,
        "lap": table.lap,
        "phase": Phase(game["phase"]).name.lower() if scene.playing else "showdown",
        "headline": table.headline,
        "turn": table.turn,
        "dealer": table.dealer,
        "knocker": table.knocker,
        "top": _name(table.top),
        "stock": table.stock,
        "players": [
            {
                "name": player.name,
                "cards": [_name(card) for card in player.cards],
                "known": [_name(card) for card in sorted_hand(game["seats"][player.seat]["known"])],
                "value": player.value,
                "tokens": player.tokens,
                "loss": player.loss,
            }
            for player in table.players
        ],
        "moves": [
            {"action": action, "move": action_name(action)}
            for action in (legal_moves(position) if sees_hand else [])
        ],
        "made": actions[step] if step < len(actions) else None,
        "log": list(_round_so_far(positions, actions, step, eye)),
        "result": [] if scene.playing else explain(read_round(game, rules), lives, names, you),
        "winner": winner,
        "verdict": verdict(winner, lives, names, you),
    }


def _round_so_far(
    positions: Sequence[GameSet], actions: Sequence[int | None], step: int, eye: int | None
) -> Iterator[dict[str, Any]]:
    first = step
    while first and actions[first - 1] is not None:
        first -= 1
    for each in range(first, step):
        before, after, action = (
            positions[each].games[0],
            positions[each + 1].games[0],
            actions[each],
        )
        assert action is not None
        seat, verb, card = seen_move(before, action, eye)
        yield {
            "seat": seat,
            "move": verb,
            "card": _name(card),
            "reshuffled": bool(after["reshuffles"] > before["reshuffles"]),
        }


def _name(card: int | None) -> str | None:
    return None if card is None else card_name(card)
