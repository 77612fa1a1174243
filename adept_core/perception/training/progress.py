"""Reporting a training run's progress, and holding a folder to one plan."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from adept_core.errors import InputError
from adept_core.files import write_whole

Report = Callable[[str, int, int, str], None]  # a stage's name, how much of it is done, its total, a remark


def counted[T](items: Iterable[T], stage: str, total: int, report: Report) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        report(stage, done, total, "")
        yield item


def losses(stage: str, total: int, report: Report) -> Callable[[int, float], None]:
    return lambda step, loss: report(stage, step, total, f"loss {loss:.3f}")


def keep_to_plan(folder: Path, plan: Mapping[str, object]) -> None:
    record, planned = folder / "plan.json", json.dumps({"version": 1, **plan}).encode()
    if record.exists() and record.read_bytes() != planned:
        raise InputError(f"{folder}: holds a run with other options (see {record.name}); use them, or another folder")
    write_whole(record, planned)
