"""Serves the page and its requests, on loopback only."""

import contextlib
import errno
import mimetypes
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from blitz_env import UserError

from . import api
from .guard import guard
from .lobby import Lobby

_HOST = "127.0.0.1"
_PAGE = Path(__file__).with_name("page")


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        busy = error.errno == errno.EADDRINUSE
        reason = "is in use, perhaps by another `blitz web`" if busy else f"is refused ({error})"
        raise UserError(f"Port {port} {reason}. Choose another with --port.") from None
    # Or each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def make_server(lobby: Lobby) -> uvicorn.Server:
    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        lobby.close()  # which records the matches in play

    # Some Windows registries call .js plain text, which browsers will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = Starlette(
        routes=[*api.routes(lobby), Mount("/", StaticFiles(directory=_PAGE, html=True))],
        middleware=[Middleware(guard)],
        exception_handlers=dict.fromkeys((HTTPException, UserError, Exception), api.report),
        lifespan=lifespan,
    )
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="on"))


def serve(listener: socket.socket, lobby: Lobby, table: str | None, open_browser: bool) -> None:
    """Until Ctrl-C. The address leads to `table`, or else to the lobby."""
    address = f"http://{_HOST}:{listener.getsockname()[1]}/" + (f"#table={table}" if table else "")
    server, compiler = make_server(lobby), threading.Thread(target=lobby.compile, daemon=True)
    with contextlib.suppress(KeyboardInterrupt):
        print(f"Blitz is at {address}\nPress Ctrl-C to stop.", flush=True)
        compiler.start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])
    if compiler.is_alive():
        # Python's own exit would abort in the compiler's C++. The matches are recorded by now.
        sys.stdout.flush()
        os._exit(0)
