"""Who lost what in a round, and why. The engine has decided it; this only finds the words."""

from collections.abc import Sequence

from blitz_env import Round
from blitz_env.internal.engine import BLITZ


def explain(
    played: Round, lives: Sequence[int], names: Sequence[str], you: int | None
) -> list[str]:
    """Sentences about a scored round. `lives` are those left after it."""

    def who(seats: Sequence[int]) -> str:
        *others, last = (names[seat] for seat in seats)
        return f"{', '.join(others)} and {last}" if others else last

    dealt_in = [seat for seat, hand in enumerate(played.hands) if hand]
    losers = [seat for seat in dealt_in if played.losses[seat]]
    lowest = min(played.values[seat] for seat in dealt_in)
    tied = [seat for seat in dealt_in if played.values[seat] == lowest]
    if played.ending == "blitz":
        holders = [seat for seat in dealt_in if played.values[seat] == BLITZ]
        said = [f"{who(holders)} had 31, which ends the round and beats everybody else."]
    elif len(tied) > 1:
        said = [f"{who(tied)} tied for the lowest hand, {lowest:g}."]
        if played.knocker in tied and losers and played.knocker not in losers:
            said.append(f"{names[played.knocker]} knocked, and a tie is safe for the knocker.")
    elif tied == [played.knocker]:
        said = [f"{who(tied)} knocked, but had the lowest hand, {lowest:g}."]
    else:
        said = [f"{who(tied)} had the lowest hand, {lowest:g}."]
    if not losers and played.ending != "blitz":
        said.append("That would put everybody out, so the round does not count.")

    fates: dict[str, list[int]] = {}
    for seat in losers:
        fates.setdefault(_fate(played.losses[seat], lives[seat], seat == you), []).append(seat)
    return said + [f"{who(seats)} {fate}." for fate, seats in fates.items()]


def verdict(
    winner: int | None, lives: Sequence[int], names: Sequence[str], you: int | None
) -> list[str]:
    """Sentences about how the match ended, for all or for you. There are none until then."""
    said = [] if winner is None else [f"{names[winner]} won the match."]
    if you is not None and not lives[you]:
        place = sum(left > 0 for left in lives) + 1
        said.append(f"You are out, in place {place} of {len(lives)}.")
    return said


def _fate(loss: int, lives: int, yours: bool) -> str:
    if not lives:
        debt = "had no token left to pay" if loss == 1 else "owed two tokens but had only one"
        return f"{debt}, and went out"
    paid = "lost a token" if loss == 1 else "lost two tokens"
    if lives > 1:
        return paid
    return f"{paid}, and will play on {'your' if yours else 'their'} face: one more loss means out"
