"""Jobs on a Ray cluster. Everything a job needs travels with it."""

import functools
import itertools
import logging
import os
import socket
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import blitz_env
from blitz_env._checks import require

from . import sources
from .job import Job, Outcome, pack, perform

_RETRIES = 3  # after a process or a machine dies; a job that raises is not tried again
_CONNECT_SECONDS = 5
# What an HTTP/2 client says first. Ray's head, as any gRPC server, answers with its settings.
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
_SETTINGS_FRAME = b"\x04"


class RayRunner:
    shares_disk = False

    def __init__(self, address: str, at_once: int) -> None:
        address = address.strip()
        if address != "auto":
            _knock(address)
        self._ray, self._at_once = require("ray", "ray"), at_once
        self._running: dict[Any, int] = {}
        self._connected_here = not self._ray.is_initialized()
        if self._connected_here:
            try:
                self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError) as error:
                raise ValueError(f"Cannot join the Ray cluster at {address}: {error}") from None
        if not self._ray.cluster_resources().get("CPU"):
            warnings.warn("The Ray cluster has no CPUs yet. Jobs wait for a worker.", stacklevel=1)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        task = self._ray.remote(num_cpus=1, max_retries=_RETRIES)(_perform_here)
        collect, waiting = functools.cache(sources.collect), enumerate(jobs)
        while True:
            for index, job in itertools.islice(waiting, self._at_once - len(self._running)):
                packed, modules = pack(job)
                files = collect(frozenset(modules))
                self._running[task.remote(packed, files, blitz_env.__version__)] = index
            if not self._running:
                return
            (ended,), _ = self._ray.wait(list(self._running))
            yield self._running.pop(ended), self._outcome(ended)

    def _outcome(self, reference: Any) -> Outcome:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.WorkerCrashedError:
            return Outcome(error=f"Its process died, in each of {_RETRIES + 1} tries")
        except self._ray.exceptions.RayError as error:
            reason = str(error).strip().rpartition("\n")[2]
            return Outcome(error=f"Ray could not run it: {reason}", details=str(error))

    def close(self) -> None:
        if self._connected_here:
            self._ray.shutdown()  # leaves the cluster, which ends this program's tasks
        else:
            for reference in self._running:
                self._ray.cancel(reference, force=True)


def _knock(address: str) -> None:
    """Raise unless something like Ray answers. Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise ValueError(f"A Ray address is HOST:PORT, as `ray start` prints it, not {address!r}")
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            connection.sendall(_GREETING)
            if connection.recv(len(_GREETING))[3:4] != _SETTINGS_FRAME:
                raise ConnectionError("something else listens there")
    except OSError as error:
        raise ValueError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). "
            "Start one with `ray start --head`."
        ) from None


def _perform_here(packed: bytes, files: Mapping[str, bytes], version: str) -> Outcome:
    if version != blitz_env.__version__:
        return Outcome(error=f"A cluster machine has Blitz {blitz_env.__version__}, not {version}")
    try:
        with sources.importable(files):
            return perform(packed, Exception)
    except (KeyboardInterrupt, SystemExit):
        os._exit(1)  # the machine may be shutting down, and Ray retries only a job that dies
