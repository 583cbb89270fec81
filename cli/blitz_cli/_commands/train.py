from typing import Annotated

import typer

import blitz_train
from blitz_common import printable

from .. import _options as shared
from .._output import progress_bar, show_evaluations

_ALGO_HELP = "selfplay (the default), maskable-ppo, ppo, a2c, dqn, dmc, mmd, or my_module:train."


def command(
    algo: Annotated[str | None, typer.Option(help=_ALGO_HELP)] = None,
    players: shared.RunPlayers = None,
    steps: Annotated[int | None, typer.Option(help="The learner's decisions in all.")] = None,
    seed: shared.RunSeed = None,
    game: shared.Game = None,
    rule: shared.HouseRules = None,
    config: shared.Config = None,
    device: shared.Device = None,
    out: shared.Out = None,
    resume: shared.Resume = False,
) -> None:
    """Train an agent, save it, and measure it against the baselines."""
    flags = shared.given(players=players, steps=steps, seed=seed, device=device)
    flags |= {
        "rules": shared.parse_house_rules(game, rule),
        "config": config,
        "out": out,
        "resume": resume,
    }
    with progress_bar() as show:
        result = blitz_train.train(algo, progress=show, **flags)
    print(f"Trained for {result.steps:,} steps in {result.seconds:.0f} seconds.")
    if result.results:
        show_evaluations(result.results)
    if result.policy_file:
        print(printable(f"Policy: {result.policy_file}"))
    else:
        reason = result.export_error or "It is not a network."
        print(printable(f"No policy file can hold the algorithm's agent. {reason}"))
        for file in result.agent_files:
            print(printable(f"Kept: {file}"))
    print(printable(f"Learning curve: {result.plot}"))
