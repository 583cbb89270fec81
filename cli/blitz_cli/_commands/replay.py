from pathlib import Path
from typing import Annotated

import typer

from blitz_common import printable
from blitz_env import Replay


def command(
    file: Annotated[Path, typer.Argument(help="A file of match records.")],
    match: Annotated[int, typer.Option(help="Which match in the file, from 1.")] = 1,
    only_round: Annotated[
        int | None, typer.Option("--round", help="Show just this round, from 1.")
    ] = None,
    seat: Annotated[
        int | None, typer.Option(help="Show only what this seat saw. Seats count from 0.")
    ] = None,
    gif: Annotated[Path | None, typer.Option(help="Write an animation here, not text.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the GIF if it exists.")] = False,
) -> None:
    """Show a recorded match, move by move."""
    replay = Replay(file, match, round=only_round, seat=seat)
    if gif:
        print(printable(f"Wrote {replay.write_gif(gif, overwrite=force)}"))
    else:
        replay.print()
