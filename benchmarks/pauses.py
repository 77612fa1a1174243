"""When the machine itself stands still. The host of a virtual one may freeze a core for a tenth of a second."""

import multiprocessing
import os
import time
from multiprocessing.queues import SimpleQueue

_NAP_S, _PAUSE_S = 0.005, 0.06


def _watch(core: int, found: SimpleQueue[tuple[float, float]]) -> None:
    os.sched_setaffinity(0, {core})
    while True:
        start = time.perf_counter()
        time.sleep(_NAP_S)
        if (end := time.perf_counter()) - start > _PAUSE_S:
            found.put((start, end))


class Pauses:
    """A process on each core does nothing but nap, and tells when it has overslept."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._found: SimpleQueue[tuple[float, float]] = context.SimpleQueue()
        self._spans: list[tuple[float, float]] = []
        for core in os.sched_getaffinity(0):
            context.Process(target=_watch, args=(core, self._found), daemon=True).start()

    def overlap(self, start: float, end: float) -> bool:
        while not self._found.empty():
            self._spans.append(self._found.get())
        return any(start < until and since < end for since, until in self._spans)
