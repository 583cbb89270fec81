"""Jobs on a Ray cluster. Everything a job needs travels with it."""

import functools
import logging
import os
import socket
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from .. import __version__
from ..checks import require
from ..errors import InputError
from . import sources
from .job import Job, Outcome, Runner, pack, perform

_RETRIES = 3  # after a process or a machine dies; a job that raises is not tried again
_CONNECT_SECONDS = 5


class RayRunner(Runner):
    shares_disk = False

    def __init__(self, address: str, at_once: int) -> None:
        super().__init__(at_once)
        address = address.strip()
        if address != "auto":
            _check_reachable(address)
        self._ray = require("ray", "ray")
        self._connected_here = not self._ray.is_initialized()
        if self._connected_here:
            try:
                self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError) as error:
                raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None
        if not self._ray.cluster_resources().get("CPU"):
            warnings.warn("The Ray cluster has no CPUs yet. Jobs wait for a worker.", stacklevel=1)
        self._task = self._ray.remote(num_cpus=1, max_retries=_RETRIES)(_perform_here)
        self._sources = functools.cache(sources.collect)

    def _start(self, job: Job) -> Any:
        packed, modules = pack(job)
        if job.gpus > self._ray.cluster_resources().get("GPU", 0):
            warnings.warn("The Ray cluster has no GPU yet. Jobs wait for one.", stacklevel=1)
        task = self._task.options(num_gpus=job.gpus)
        return task.remote(packed, self._sources(frozenset(modules)), __version__)

    def _next_to_end(self) -> tuple[Any, Outcome]:
        (ended,), _ = self._ray.wait(list(self._running))
        try:
            return ended, self._ray.get(ended)
        except self._ray.exceptions.WorkerCrashedError:
            return ended, Outcome(
                None, f"Its process died, in each of {_RETRIES + 1} tries", "", True
            )
        except self._ray.exceptions.RayError as error:
            return ended, Outcome(None, f"Ray failed with {type(error).__name__}", str(error), True)

    def close(self) -> None:
        if self._connected_here:
            self._ray.shutdown()  # leaves the cluster, which ends this program's tasks
        else:
            for reference in self._running:
                self._ray.cancel(reference, force=True)


def _check_reachable(address: str) -> None:
    """Where nothing listens, Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"A Ray address is HOST:PORT, as `ray start` prints it, not {address!r}")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). "
            "Start one with `ray start --head`."
        ) from None


def _perform_here(packed: bytes, files: Mapping[str, bytes], version: str) -> Outcome:
    if version != __version__:
        return Outcome(error=f"A cluster machine has Blitz {__version__}, not {version}")
    try:
        with sources.importable(files):
            return perform(packed, Exception)
    except (KeyboardInterrupt, SystemExit):
        os._exit(1)  # the machine may be shutting down, and Ray retries only a job that dies
