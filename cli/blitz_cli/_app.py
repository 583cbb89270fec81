"""Finds the subcommands, and turns a user's mistake into a short message."""

import importlib
import os
import pkgutil
import sys
import sysconfig
import traceback
import warnings
from pathlib import Path
from types import FrameType
from typing import Annotated, Any, NoReturn

import typer

import blitz_env
from blitz_env._checks import MissingExtraError

from . import _commands

_MISTAKE = 2
INTERRUPTED = 130
_PACKAGES = ("blitz_env", "blitz_agents", "blitz_train", "blitz_cli")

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


def _fail(message: str, code: int = _MISTAKE) -> NoReturn:
    print(f"blitz: {message}", file=sys.stderr)
    sys.exit(code)


def _is_users_code(frame: FrameType) -> bool:
    file, package = Path(frame.f_code.co_filename), frame.f_globals.get("__package__") or ""
    installed = any(part in ("site-packages", "dist-packages") for part in file.parts)
    library = installed or file.is_relative_to(sysconfig.get_path("stdlib"))
    return file.is_file() and not library and not package.startswith(_PACKAGES)


def _place_in_users_code(error: Exception) -> str:
    """Where it arose, if that was in an agent or algorithm of their own."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_users_code(frame):
            file = frame.f_code.co_filename
            return f"\n  at {file}, line {line}. BLITZ_TRACEBACK=1 shows the whole traceback."
    return ""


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
    except (typer.Abort, KeyboardInterrupt):
        _fail("interrupted", INTERRUPTED)
    except Exception as error:
        if os.environ.get("BLITZ_TRACEBACK"):
            raise
        if hasattr(error, "format_message"):  # Typer's own errors of usage
            _fail(error.format_message())
        if isinstance(error, OSError) and error.filename:
            _fail(f"{error.filename}: {error.strerror}{_place_in_users_code(error)}")
        if isinstance(error, ValueError | OSError | MissingExtraError):
            _fail(f"{error}{_place_in_users_code(error)}")
        raise
