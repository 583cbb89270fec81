"""Recorded matches, checked against the rules, with their results."""

from dataclasses import dataclass
from typing import Any

from blitz_common import PathLike

from .._engine.state import Phase
from .._game.playback import Playback
from .._records.lines import naming_line, read_lines
from .._records.transcript import Transcript, from_fields
from .._spec.rounds import Round, read_round


@dataclass(frozen=True)
class Match(Transcript):
    """A recorded episode: `rules`, `episode`, the first `dealer` and `tokens`, and its `deals`."""

    line: int  # in its file, from 1
    rounds: list[Round]  # those that were played to their end
    finished: bool  # the record reaches the episode's end
    winner: int | None  # of a finished match; a single round has none


def read_matches(path: PathLike) -> list[Match]:
    """Every match in a record file. A line that was cut off is left out, with a warning."""
    return [checked_match(path, line, fields) for line, fields in read_lines(path)]


def checked_match(path: PathLike, line: int, fields: dict[str, Any]) -> Match:
    with naming_line(path, line):
        transcript = from_fields(fields)
        playback = Playback(transcript)
        rounds = [
            read_round(playback.game, transcript.rules)
            for action in playback
            if action is None and playback.round_ended
        ]
    finished = bool(playback.game["phase"] == Phase.OVER)
    won = finished and transcript.episode == "match"
    winner = int(playback.game["seats"]["lives"].argmax()) if won else None
    return Match(**vars(transcript), line=line, rounds=rounds, finished=finished, winner=winner)
