from pathlib import Path
from typing import Annotated

import typer

from .._options import HouseRules, parse_house_rules

_ALGO_HELP = "selfplay (the default), maskable-ppo, ppo, a2c, dqn, dmc, or my_module:train."


def command(
    algo: Annotated[str | None, typer.Option(help=_ALGO_HELP)] = None,
    players: Annotated[int | None, typer.Option(help="The table size, 2 (default) to 16.")] = None,
    steps: Annotated[int | None, typer.Option(help="The learner's decisions in all.")] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the whole run. 0 by default.")] = None,
    rule: HouseRules = None,
    config: Annotated[Path | None, typer.Option(help="Settings in TOML. Flags win.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu (default), cuda, mps or auto.")] = None,
    out: Annotated[Path | None, typer.Option(help="By default, a new folder in runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
) -> None:
    """Train an agent, save it, and measure it against the baselines."""
    from blitz_env._checks import printable
    from blitz_train._plan import merge, read_toml
    from blitz_train._train import open_run

    from .._output import show_evaluations
    from .._training import train_with_progress

    flags = {"algo": algo, "players": players, "steps": steps, "seed": seed, "device": device}
    given = {name: value for name, value in flags.items() if value is not None}
    settings = merge(read_toml(config) if config else {}, {"rules": parse_house_rules(rule)}, given)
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
