"""Options of the subcommands that run jobs."""

from typing import Annotated

import typer

Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT.")
]
Workers = Annotated[int | None, typer.Option(help="Jobs at once. By default, one a core.")]
