import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

import blitz_agents
from blitz_common import check_writable, claimed_file, printable
from blitz_env import UserError

from .._options import Game, HouseRules, Json, Threads, rules_of
from .._output import share_bar


def command(
    game: Game = None,
    rule: HouseRules = None,
    target: Annotated[float, typer.Option(help="Stop at this exploitability.")] = 1e-5,
    out: Annotated[
        Path | None, typer.Option(help="Save the agent in this file, like small.safetensors.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --out replace a file.")] = False,
    workers: Threads = None,
    as_json: Json = False,
) -> None:
    """Find an equilibrium of one round of a small game, by CFR."""
    if game is None and not rule:
        raise UserError("Name the game to solve: --game tiny, small or medium")
    rules = rules_of([], None, game, rule)
    if out:
        check_writable(out, force)
    with share_bar("Solving") as show:
        solution = blitz_agents.solve(rules, target=target, workers=workers, progress=show)
    if out:
        with claimed_file(out, force) as out:
            solution.save(out)
    if as_json:
        names = "game_value", "exploitability", "iterations", "information_states"
        figures = {name: getattr(solution, name) for name in names}
        print(json.dumps(figures | {"rules": dataclasses.asdict(rules), "file": out and str(out)}))
        return
    print(
        f"Solved {solution.information_states:,} information states "
        f"in at most {solution.iterations:,} iterations each."
    )
    print(f"Exploitability: {solution.exploitability:.2e}")
    print(f"Value for the seat that starts: {solution.game_value:+.7f}, to within that")
    print(printable(f"Solution: {out}") if out else "To keep it as an agent, give --out FILE.")
