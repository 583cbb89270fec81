from typing import Annotated

import typer

from .._options import HouseRules
from .._run_options import Config, Device, Out, Resume, RunPlayers, RunSeed, gather_settings

_ALGO_HELP = "selfplay (the default), maskable-ppo, ppo, a2c, dqn, dmc, or my_module:train."


def command(
    algo: Annotated[str | None, typer.Option(help=_ALGO_HELP)] = None,
    players: RunPlayers = None,
    steps: Annotated[int | None, typer.Option(help="The learner's decisions in all.")] = None,
    seed: RunSeed = None,
    rule: HouseRules = None,
    config: Config = None,
    device: Device = None,
    out: Out = None,
    resume: Resume = False,
) -> None:
    """Train an agent, save it, and measure it against the baselines."""
    from blitz_env._checks import printable
    from blitz_train._train import open_run

    from .._output import show_evaluations
    from .._training import train_with_progress

    settings = gather_settings(
        config, rule, algo=algo, players=players, steps=steps, seed=seed, device=device
    )
    plan, folder = open_run(settings, out, resume)
    result = train_with_progress(plan, folder, resume)
    print(f"Trained for {result.steps:,} steps in {result.seconds:.0f} seconds.")
    if result.results:
        show_evaluations(result.results)
    if folder.policy.is_file():
        print(printable(f"Policy: {folder.policy}"))
    else:
        print("No policy file was saved, since the algorithm returned no blitz_agents.Policy.")
    print(printable(f"Learning curve: {folder.plot}"))
