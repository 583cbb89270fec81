"""The ways in which a program is asked to stop: Ctrl-C, `kill`, and a terminal that closes."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def on_stop(handle: Callable[[int], None]) -> Iterator[None]:
    """In this block, each of them only calls `handle` with the signal's number."""
    stops = _STOPS if threading.current_thread() is threading.main_thread() else []
    before = {
        stop: signal.signal(stop, lambda number, _: handle(number))
        for stop in stops
        if stop.name != "SIGHUP" or signal.getsignal(stop) != signal.SIG_IGN  # as under `nohup`
    }
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler or signal.SIG_DFL)
