"""Serves the page and its requests, on loopback only."""

import errno
import mimetypes
import os
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from typing import NoReturn

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from blitz_common import on_stop
from blitz_env import UserError

from .._options import MISTAKE
from . import api
from .guard import guard
from .lobby import Lobby
from .reviewing import BACKGROUND

_HOST = "127.0.0.1"
_PATIENCE = 5  # seconds that a request may hold up the end of the server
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
    # Some Windows registries call .js plain text, which browsers will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = Starlette(
        routes=[*api.routes(lobby), Mount("/", StaticFiles(directory=_PAGE, html=True))],
        middleware=[Middleware(TrustedHostMiddleware, [_HOST, "localhost"]), Middleware(guard)],
        exception_handlers=dict.fromkeys((HTTPException, UserError, Exception), api.report),
    )
    config = uvicorn.Config(
        app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=_PATIENCE
    )
    return uvicorn.Server(config)


def serve(listener: socket.socket, lobby: Lobby, table: str | None, open_browser: bool) -> NoReturn:
    """Until it is asked to stop. The address leads to `table`, or else to the lobby."""
    address = f"http://{_HOST}:{listener.getsockname()[1]}/" + (f"#table={table}" if table else "")
    server = make_server(lobby)
    # The networks are small. Their threads would only fight a review, or other programs, for cores.
    with threadpool_limits(1, "blas"), on_stop(lambda number: server.handle_exit(number, None)):
        print(f"Blitz is at {address}\nPress Ctrl-C to stop.", flush=True)
        threading.Thread(target=lobby.compile, name=BACKGROUND, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])
        if lines := lobby.close():
            advice = "To keep the matches, copy these lines into a file:"
            print(f"blitz: {lobby.unsaved}. {advice}\n{lines}", file=sys.stderr, flush=True)
    code = MISTAKE if lines else 0
    # Python's own exit would abort a thread that is in the compiler's C++.
    if any(thread.name == BACKGROUND for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
