"""A queue of tasks, run one at a time by a child process that a background thread listens to.

Imports and compiling kernels hold Python's lock for seconds, so a thread alone would stall the window.
"""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ctypes import c_bool
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal

from adept_gui.tasks import Ended, Task, serve

_DIED = Ended("The analysis process ended unexpectedly, perhaps for lack of memory.")


@cache
def _held() -> c_bool:
    return multiprocessing.RawValue(c_bool, False)


@dataclass(eq=False)
class Job:
    function: Callable[..., Task]
    arguments: tuple[Any, ...]
    on_items: Callable[[list[Any]], object]
    on_end: Callable[[str], object]  # with the error, if any; never called once the job is cancelled
    urgent: bool = True  # otherwise it makes way for those that are, and later starts again


class _Child(QThread):
    received = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # the other core is the window's
        context = multiprocessing.get_context("spawn")
        self._connection: Connection
        self._connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, _held()), daemon=True)
        self.process.start()
        theirs.close()
        self._sender = ThreadPoolExecutor(1)  # sending blocks while the child is busy

    def send(self, message: object) -> None:
        self._sender.submit(self._connection.send, message)

    def run(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.received.emit(self._connection.recv())
        self.received.emit(_DIED)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.wait()
        self._sender.shutdown()
        self._connection.close()


class Worker(QObject):
    def __init__(self) -> None:
        super().__init__()
        self._child: _Child | None = None
        self._queue: deque[Job] = deque()
        self._running: Job | None = None
        self._stopping = False

    @staticmethod
    def hold_all(held: bool) -> None:
        """Pause or resume every worker, as a participant's session needs the processor to itself."""
        _held().value = held

    @property
    def idle(self) -> bool:
        return not self._running and not self._queue

    def submit(self, job: Job) -> Job:
        if job.urgent and self._running and not self._running.urgent and not self._stopping:
            self._queue.appendleft(self._running)
            self._stop()
        ahead = next((k for k, queued in enumerate(self._queue) if not queued.urgent), len(self._queue))
        self._queue.insert(ahead if job.urgent else len(self._queue), job)
        self._start_next()
        return job

    def cancel(self, job: Job | None) -> None:
        if job and job in self._queue:
            self._queue.remove(job)
        elif job and job is self._running and not self._stopping:
            self._stop()

    def close(self) -> None:
        """Drop every job and end the process. A later job starts another."""
        self._queue.clear()
        self._end_child()
        self._running, self._stopping = None, False

    def _end_child(self) -> None:
        if self._child:
            child, self._child = self._child, None
            child.end()

    def _stop(self) -> None:
        assert self._child
        self._stopping = True
        self._child.send(None)

    def start(self) -> _Child:
        """Have the process ready. The first job does this otherwise."""
        if not self._child:
            self._child = _Child()
            self._child.received.connect(self._receive, Qt.ConnectionType.QueuedConnection)
            self._child.start()
        return self._child

    def _start_next(self) -> None:
        if not self._running and self._queue:
            self._running = self._queue.popleft()
            self.start().send((self._running.function, self._running.arguments))

    def _receive(self, message: list[Any] | Ended) -> None:
        if not self._child or self.sender() is not self._child:
            return
        job = None if self._stopping else self._running
        if not isinstance(message, Ended):
            if job and message:
                job.on_items(message)
            return
        if message == _DIED:
            self._end_child()
        self._running, self._stopping = None, False
        if job:
            job.on_end(message.error)
        self._start_next()
