"""What the worker process does. Each task is a generator, so it can be stopped between any two items."""

import os
import sys
import time
from collections.abc import Callable, Collection, Generator
from contextlib import closing, suppress
from ctypes import c_bool
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from adept_core.analysis.overlays import Layer
from adept_core.analysis.overview import cached_overview, summarise
from adept_core.analysis.pipeline import run
from adept_core.analysis.record import Analysis
from adept_core.analysis.request import Request
from adept_core.errors import InputError, describe_failure
lazy from adept_core.analysis.export import export_analysis
lazy from adept_core.stimuli import require_simulator, sets
lazy from adept_core.stimuli.scenario import scenario_files
lazy from adept_core.stimuli.shapes import unseen_shapes

Task = Generator[Any]
_BATCH_S, _BATCH_ITEMS = 0.05, 40
_NICENESS = 3  # the window comes first


class Ended(NamedTuple):
    error: str = ""
    stopped: bool = False


def serve(connection: Connection, held: c_bool) -> None:
    """Run each (function, arguments) that arrives, sending lists of its items and then an Ended.

    None stops a task. While `held` is set, a task waits between two items.
    """
    if sys.platform != "win32":
        os.nice(_NICENESS)
    with suppress(EOFError, OSError):
        while True:
            if order := connection.recv():
                connection.send(_perform(connection, held, *order))


def _perform(connection: Connection, held: c_bool, function: Callable[..., Task], arguments: tuple[Any, ...]) -> Ended:
    batch, sent_at, ended = [], 0.0, Ended()
    try:
        with closing(function(*arguments)) as task:
            for item in task:
                batch.append(item)
                while (stopped := connection.poll(_BATCH_S * held.value)) or held.value:
                    if stopped:
                        return Ended(stopped=True)
                if len(batch) >= _BATCH_ITEMS or time.monotonic() - sent_at > _BATCH_S:
                    connection.send(batch)
                    batch, sent_at = [], time.monotonic()
    except Exception as error:
        ended = Ended(describe_failure(error))
    connection.send(batch)
    return ended


def analyse(request: Request, watched: bool) -> Task:
    """Each frame's result (or only its number, if nobody watches), and lastly the Overview."""
    results = []
    for result in run(request):
        results.append(result)
        yield result if watched else result.frame
    yield summarise(Analysis(request, tuple(results)))


def look_up(like: Request, clips: list[Path]) -> Task:
    """Each clip with its Overview, or with None if it has yet to be analysed."""
    for clip in clips:
        try:
            yield clip, cached_overview(replace(like, clip=clip))
        except InputError:
            yield clip, None


def export(request: Request, out: Path, layers: Collection[Layer]) -> Task:
    """The share that is done."""
    results = []
    for result in run(request):
        results.append(result)
        yield 0.0
    for done in export_analysis(Analysis(request, tuple(results)), out, layers):
        yield done / len(results)


def list_stimuli() -> Task:
    """The built-in scenario files and shapes."""
    require_simulator()
    yield [path.stem for path in scenario_files(["paper", "further", "intphys"])], unseen_shapes(16)


def preview_stimuli(scenario: str, shape: str, seed: int, vary: bool) -> Task:
    """The name and a strip of pictures for each clip."""
    yield from sets.plan(scenario_files([scenario])[:1], [shape], range(seed, seed + 1), vary)[0].preview()


def make_stimuli(scenario: str, shapes: list[str], seeds: range, vary: bool, out: Path) -> Task:
    """The share that is done."""
    draws = sets.plan(scenario_files([scenario]), shapes, seeds, vary)
    for done, _ in enumerate(sets.make_stimuli(draws, out, jobs=1), 1):
        yield done / len(draws)
