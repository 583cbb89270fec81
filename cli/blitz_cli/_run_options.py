"""Options of the subcommands that train. Left out, each follows the config file or stored run."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ._options import parse_house_rules

RunPlayers = Annotated[int | None, typer.Option(help="The table size, 2 (default) to 16.")]
RunSeed = Annotated[int | None, typer.Option(help="Decides the whole run. 0 by default.")]
Config = Annotated[Path | None, typer.Option(help="Settings in TOML. Flags win.")]
Device = Annotated[str | None, typer.Option(help="cpu (default), cuda, mps or auto.")]
Out = Annotated[Path | None, typer.Option(help="By default, a new folder in runs/.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")]


def gather_settings(config: Path | None, rules: list[str] | None, **flags: Any) -> dict[str, Any]:
    from blitz_train._plan import merge, read_toml

    given = {name: value for name, value in flags.items() if value is not None}
    return merge(read_toml(config) if config else {}, {"rules": parse_house_rules(rules)}, given)
