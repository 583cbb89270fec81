"""Jobs on a Ray cluster, whose `runtime_env` carries the user's files to its machines."""

import contextlib
import logging
import os
import shutil
import socket
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from .. import __version__
from ..checks import require
from ..errors import InputError
from .runner import ENVIRONMENT, Job, Outcome, Runner, perform

_RETRIES = 3  # after a process or a machine dies; a job that raises is not tried again
_CONNECT_SECONDS = 5
_MAX_BYTES = 480 * 2**20  # a little under Ray's own limit


@contextlib.contextmanager
def on_cluster(address: str, at_once: int, files: Mapping[str, Path]) -> Iterator[Runner]:
    if address != "auto":
        _check_reachable(address)
    ray, started = require("ray", "ray"), list[Any]()

    def submit(job: Job) -> Future[Outcome]:
        if (lacking := "GPU" if job.gpus else "CPU") not in resources:
            warnings.warn(f"The Ray cluster has no {lacking} yet. Jobs wait for one.", stacklevel=1)
        started.append(tasks[job.gpus].remote(cloudpickle.dumps(job.call), __version__))
        return started[-1].future()

    def explain(error: BaseException) -> str:
        if isinstance(error, ray.exceptions.WorkerCrashedError):
            return f"Its process died, in each of {_RETRIES + 1} tries"
        return f"Ray failed with {type(error).__name__}"

    with _joined(ray, address, files):
        resources = ray.cluster_resources()
        tasks = [ray.remote(**task_options(gpus))(_perform_here) for gpus in (0, 1)]
        try:
            yield Runner(at_once, submit, explain, resources)
        finally:
            for reference in started:
                ray.cancel(reference, force=True)


def task_options(gpus: int) -> dict[str, Any]:
    """A process keeps a GPU's memory until it ends, so it gets one such job. 0 is no limit."""
    sizes = {"num_cpus": 1, "num_gpus": gpus, "max_calls": 1 if gpus else 0}
    return sizes | {"max_retries": _RETRIES, "runtime_env": {"env_vars": ENVIRONMENT}}


@contextlib.contextmanager
def _joined(ray: Any, address: str, files: Mapping[str, Path]) -> Iterator[None]:
    if ray.is_initialized():
        if files:
            raise InputError(
                f"Ray sends files, such as your {next(iter(files))}, only as a program joins a "
                "cluster, and this one has joined already. Call ray.shutdown() first."
            )
        yield
        return
    if sum(file.stat().st_size for file in files.values()) > _MAX_BYTES:
        raise InputError(
            f"Your modules and policy files are over the {_MAX_BYTES // 2**20} MiB that can travel "
            "to a cluster. Install large packages on its machines and on this one."
        )
    with tempfile.TemporaryDirectory(prefix="blitz-") as folder:
        for name, file in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, Path(folder, name))
        needs = {"working_dir": folder} if files else {}
        try:
            ray.init(address, runtime_env=needs, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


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


def _perform_here(packed: bytes, version: str) -> Outcome:
    if version != __version__:
        return Outcome(error=f"A cluster machine has Blitz {__version__}, not {version}")
    try:
        return perform(packed, Exception)
    except (KeyboardInterrupt, SystemExit):
        os._exit(1)  # the machine may be shutting down, and Ray retries only a job that dies
