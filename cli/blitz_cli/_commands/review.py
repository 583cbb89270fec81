import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import blitz_agents
from blitz_agents import Review
from blitz_common import printable, user_path, whole
from blitz_env import Match, UserError, read_matches

from .. import _options as shared
from .._findings import show_breakdown, show_findings
from .._output import quiet_stdout, share_bar

_AGENT_SUFFIXES = (".safetensors", ".onnx", ".zip")
_AGENTS_MATCHES, _MOST_MATCHES = 20, 10_000


def command(
    source: Annotated[
        str, typer.Argument(metavar="FILE|AGENT", help="A file of match records, or an agent.")
    ],
    seat: Annotated[int, typer.Option(help="Whose moves in a file to judge, from 0.")] = 0,
    match: Annotated[
        int | None, typer.Option(help="Only this match of a file, from 1. By default, all.")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(help="How many an agent plays against the judge: 20 by default.")
    ] = None,
    judge: Annotated[
        str, typer.Option(help="The agent that stands for the opponents, and plays each move out.")
    ] = "champion",
    top: Annotated[int, typer.Option(help="How many of the costliest moves to show.")] = 5,
    budget: Annotated[
        int | None, typer.Option(help="The moves to simulate for a decision.")
    ] = None,
    players: shared.Players = None,
    game: shared.Game = None,
    rule: shared.HouseRules = None,
    seed: shared.Seed = 0,
    workers: shared.Threads = None,
    as_json: shared.Json = False,
) -> None:
    """Find the costliest moves in recorded matches, or in an agent's own play."""
    path, top = user_path(source), whole("--top", top, 0)
    named, suffix = shared.named_rules(players, game, rule), path.suffix.lower()
    budget = budget if budget is None else whole("--budget", budget, 1)
    if suffix == ".jsonl" or (path.is_file() and suffix not in _AGENT_SUFFIXES):
        if named or matches is not None:
            raise UserError("A record has its own rules and matches. Pick one with --match.")
        played, who = _recorded(path, match), f"seat {seat}"
    elif seat or match is not None:
        raise UserError("--seat and --match are for a file of records, and this is an agent")
    else:
        count = (
            _AGENTS_MATCHES if matches is None else whole("--matches", matches, 1, _MOST_MATCHES)
        )
        with quiet_stdout(), tempfile.TemporaryDirectory() as folder:
            rules = blitz_agents.rules_for([source, judge], **named)
            if not blitz_agents.load(judge, rules).can_be_read:
                raise UserError(f"{judge} remembers, or thinks long, so it cannot be the judge")
            record = Path(folder, "matches.jsonl")
            who = blitz_agents.evaluate(
                source, judge, matches=count, seed=seed, record=record, **named
            ).agent
            played = read_matches(record)
    options = shared.given(judge=judge, budget=budget, seed=seed, workers=workers)
    with quiet_stdout(), share_bar("Reviewing") as show:
        found = blitz_agents.review(played, seat, progress=show, **options)
    if as_json:
        print(json.dumps(found.to_dict()))
    else:
        _show(found, who, top)


def _recorded(path: Path, match: int | None) -> list[Match]:
    if not (played := read_matches(path)):
        raise UserError(f"{path} holds no match")
    return played if match is None else [played[whole("--match", match, 1, len(played)) - 1]]


def _show(found: Review, who: str, top: int) -> None:
    mistakes, several = found.mistakes, "es" * (found.matches != 1)
    print(printable(f"Review of {who} in {found.matches:,} match{several}, by {found.judge}"))
    print(f"Clear mistakes: {len(mistakes):,} in {len(found.moves):,} moves")
    if found.episode == "round":
        print(f"Error rate: {found.error_rate:.4f} of the round's reward lost with each move")
    else:
        print(f"Error rate: {100 * found.error_rate:.2f} points of the match lost with each move")
    if mistakes:
        show_breakdown("Where it loses", found.costs, found.episode)
    if mistakes[:top]:
        print("The costliest moves. In each position, seats count from the one that moves.")
        show_findings(mistakes[:top], found.episode)
