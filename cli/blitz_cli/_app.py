"""Finds the subcommands, and turns a user's mistake into a short message."""

import importlib
import os
import pkgutil
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

import blitz_env

from . import _commands
from ._options import INTERRUPTED, MISTAKE

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for _found in pkgutil.iter_modules(_commands.__path__):
    app.command(_found.name)(importlib.import_module(f"{_commands.__name__}.{_found.name}").command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train, compare and play agents for the card game Blitz (31, Scat)."""
    if version or context.invoked_subcommand is None:
        typer.echo(f"blitz {blitz_env.__version__}" if version else context.get_help())
        raise typer.Exit


def _fail(message: str, code: int = MISTAKE) -> NoReturn:
    print(f"blitz: {message}", file=sys.stderr)
    sys.exit(code)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"blitz: warning: {message}", file=sys.stderr)


def main() -> None:
    # As under `python -m`, so `my_module:factory` finds my_module.py, but shadows nothing.
    sys.path.append(os.getcwd())  # noqa: PTH109
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="replace")
    try:
        sys.exit(app(prog_name="blitz", standalone_mode=False))
    except KeyboardInterrupt:
        _fail("interrupted", INTERRUPTED)
    except typer.Abort as abort:  # Typer's name for any EOFError, an agent's too
        raise abort.__cause__ or abort from None
    except typer.TyperException as error:
        _fail(error.format_message())
    except blitz_env.UserError as error:
        if os.environ.get("BLITZ_TRACEBACK"):
            raise
        _fail(str(error))
