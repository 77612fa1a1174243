"""Running independent jobs on the machine's cores, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor, as_completed
from functools import partial
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

lazy import cv2
lazy import distributed

from adept_core.errors import InputError

_one_at_a_time = threading.Lock()
Jobs = int | str | None  # so many local processes, a Dask scheduler's address, or one process for each core
_CONNECT_S = 15
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's default, much of the imports' time goes on collecting
_MOST_DEFAULT_JOBS = 16  # each takes about half a gigabyte


def workers_for(jobs: Jobs, tasks: int) -> int:
    """How many processes `run_jobs` uses. With one, it is the caller's own."""
    if isinstance(jobs, str):
        return sys.maxsize
    cores = os.process_cpu_count() or 1
    return min(jobs or min(cores, _MOST_DEFAULT_JOBS), tasks)


def use_one_thread() -> None:
    """For a process that has yet to import torch. On small frames, more threads only get in each other's way."""
    os.environ["OMP_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)


def _start_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end as soon as it lets go of the lifeline, however that comes about."""

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    use_one_thread()


def _on_worker[T](function: Callable[..., T], folder: str, job: tuple[Any, ...]) -> T:
    with _one_at_a_time:  # the jobs hold Python's lock, and the working folder is the whole process's
        use_one_thread()
        os.chdir(folder)
        return function(*job)


def _run_on_cluster[T](
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], address: str
) -> Generator[tuple[int, T]]:
    """The workers must see the same files. Dask gives a dead worker's jobs to another."""
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"')
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        work = partial(_on_worker, function, str(Path.cwd()))
        futures = {client.submit(partial(work, job), pure=False): index for index, job in enumerate(arguments)}
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (distributed.KilledWorker, CancelledError) as error:
            raise InputError(f"the cluster gave up ({error}); run the command again to resume") from error


def run_jobs[T](
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], jobs: Jobs = None
) -> Generator[tuple[int, T]]:
    """Yield each job's index and result as it ends. Closing the generator stops the rest at once."""
    if isinstance(jobs, str):
        yield from _run_on_cluster(function, arguments, jobs)
        return
    workers = workers_for(jobs, len(arguments))
    if workers <= 1:
        yield from ((index, function(*job)) for index, job in enumerate(arguments))
        return
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # on Linux, large pages save a tenth of the time
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (theirs,))
    try:
        futures = {pool.submit(function, *job): index for index, job in enumerate(arguments)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        ours.close()
        pool.shutdown()
