"""All the clips that are open, their labels, and the queue that analyses them in the background."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from adept_core.analysis.overview import Overview
from adept_core.analysis.request import Request
from adept_core.clips.clip import find_clips, name_clips
from adept_core.clips.manifest import Entry
from adept_core.errors import InputError
from adept_core.evaluation.metrics import Evaluation, evaluate
from adept_core.evaluation.sources import folder_entries
from adept_gui import tasks
from adept_gui.models.worker import Job, Worker


@dataclass(eq=False)
class Row:
    path: Path
    name: str
    entries: list[Entry] = field(default_factory=list)  # each with `clip` set to the row's name
    overview: Overview | None = None
    error: str = ""

    @property
    def label(self) -> str:
        return "/".join(sorted({entry.label for entry in self.entries} - {""}))

    @property
    def scenario(self) -> str:
        return ", ".join(sorted({entry.scenario for entry in self.entries} - {""}))


@dataclass
class Found:
    clips: list[Path] = field(default_factory=list)
    entries: list[tuple[Entry, Path | None]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def scan(paths: Iterable[Path]) -> Found:
    """The clips in files and folders, with the labels that a manifest or their names give them."""
    found = Found()
    for path in paths:
        clips = find_clips([path])
        found.clips += clips
        lone = clips == [path.absolute()]
        folder = path.absolute().parent if lone else path.absolute()
        try:
            entries, where = folder_entries(folder, clips) if folder.is_dir() else ([], {})
        except (InputError, OSError) as error:
            found.errors.append(str(error))
            continue
        for entry in entries:
            if not lone or where.get(entry.clip) == clips[0]:
                # Two folders may use one name for different groups.
                found.entries.append(
                    (entry._replace(group=entry.group and f"{folder}/{entry.group}"), where.get(entry.clip))
                )
    return found


class Library(QObject):
    reset = Signal()
    updated = Signal()  # a row's result, or the state of the queue

    def __init__(self, like: Request, worker: Worker) -> None:
        super().__init__()
        self.like = like  # how every clip is analysed
        self.rows: dict[Path, Row] = {}
        self.working_on: Row | None = None
        self._missing: set[Entry] = set()
        self._worker = worker
        self._job: Job | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def waiting(self) -> list[Row]:
        return [row for row in self.rows.values() if not row.overview and not row.error]

    def add(self, found: Found) -> None:
        new = [path for path in dict.fromkeys(found.clips) if path not in self.rows]
        for clip in name_clips(new, (row.name for row in self.rows.values())):
            self.rows[clip.path] = Row(clip.path, clip.name)
        for path in found.clips:  # the files may have changed since they were last opened
            self.rows[path].entries, self.rows[path].overview, self.rows[path].error = [], None, ""
        for entry, where in found.entries:
            if where in self.rows:
                self.rows[where].entries.append(entry._replace(clip=self.rows[where].name))
            else:
                self._missing.add(entry._replace(clip=f"{entry.clip} (missing)"))
        self.reset.emit()

    def clear(self) -> None:
        self.pause()
        self.rows, self._missing = {}, set()
        self.reset.emit()

    def analyse_like(self, like: Request) -> None:
        self.pause()
        self.like = like
        for row in self.rows.values():
            row.overview, row.error = None, ""
        self.resume()

    def record(self, request: Request, overview: Overview | None, error: str) -> None:
        if (row := self.rows.get(request.clip)) and request == self.request(row.path):
            row.overview, row.error = overview, error
            self.updated.emit()

    def request(self, clip: Path) -> Request:
        return replace(self.like, clip=clip)

    def named(self, name: str) -> Row:
        return next(row for row in self.rows.values() if row.name == name)

    def partner(self, clip: Path) -> Row | None:
        """For a surprise, its highest-scoring control; for a control, its surprise."""
        own = (
            {entry.group: entry.label for entry in self.rows[clip].entries if entry.group} if clip in self.rows else {}
        )
        others = (row for row in self.rows.values() if any(own.get(e.group, e.label) != e.label for e in row.entries))
        return max(others, key=lambda row: row.overview.score if row.overview else -1, default=None)

    def evaluation(self) -> Callable[[], Evaluation]:
        """Of the scores as they are now. Any thread may call the result."""
        entries = [entry for row in self.rows.values() for entry in row.entries] + sorted(self._missing)
        return partial(evaluate, entries, {row.name: row.overview.score for row in self.rows.values() if row.overview})

    def pause(self) -> None:
        self._worker.cancel(self._job)
        self._job = self.working_on = None
        self.updated.emit()

    def resume(self) -> None:
        """Fetch what the cache has, and then analyse the rest."""
        self.pause()
        clips = [row.path for row in self.waiting]
        self._job = self._worker.submit(
            Job(tasks.look_up, (self.like, clips), self._take_cached, lambda _: self._next(), False)
        )
        self.updated.emit()

    def _take_cached(self, items: list[tuple[Path, Overview | None]]) -> None:
        for clip, overview in items:
            self.rows[clip].overview = overview or self.rows[clip].overview
        self.updated.emit()

    def _next(self) -> None:
        self._job, self.working_on = None, next(iter(self.waiting), None)
        if row := self.working_on:

            def receive(items: list[Any]) -> None:
                if isinstance(items[-1], Overview):
                    row.overview = items[-1]

            def end(error: str) -> None:
                row.error = error
                self._next()

            self._job = self._worker.submit(Job(tasks.analyse, (self.request(row.path), False), receive, end, False))
        self.updated.emit()
