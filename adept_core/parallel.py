"""Running independent jobs on the machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing.connection import Connection
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_DEFAULT_JOBS = 16  # each takes about half a gigabyte


def workers_for(jobs: int | None, tasks: int) -> int:
    """How many processes `run_jobs` uses. With one, it is the caller's own."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(jobs or min(cores, _MOST_DEFAULT_JOBS), tasks)


def use_one_thread() -> None:
    """For a process that has yet to import torch. On small frames, more threads only get in each other's way."""
    os.environ["OMP_NUM_THREADS"] = "1"
    import cv2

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
    use_one_thread()


def run_jobs(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], jobs: int | None = None
) -> Generator[tuple[int, T], None, None]:
    """Yield each job's index and result as it ends. Closing the generator stops the rest at once."""
    workers = workers_for(jobs, len(arguments))
    if workers <= 1:
        yield from ((index, function(*job)) for index, job in enumerate(arguments))
        return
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
