"""Teaching a tracker from clips and a law."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from adept_core.arrays import Floats, Image, Ints
from adept_core.clips.clip import name_clips
from adept_core.clips.frames import read_frames
from adept_core.constraints.laws import LAWS, Law, Misfit
from adept_core.constraints.tracker import HEADS, PIXELS, Followed, Looker, Tracker, shrunk
from adept_core.constraints.trainer import Step, seeded, train
from adept_core.errors import InputError
from adept_core.files import write_table, write_whole

STEPS, _RATE, _BATCH_FRAMES = 300, 1e-2, 60
STARTS = 4
MAX_FRAMES = 40_000
_FOCUS = 0.5  # the weight of looking at one place, against the law's
_FEWEST_FRAMES, _OBEYING_SHARE, _LEAST_SPREAD = 15, 0.4, 0.01
_LENGTHS = ("gravity", "amplitude")


class Film(NamedTuple):
    frames: Image  # (N, H, W, 3) shrunk
    time_s: Floats
    windows: Ints  # (windows, frames of the law's) indices


def read_films(clips: Sequence[Path], law: Law, fps: float | None) -> list[Film]:
    """The clips that are long enough for a window."""
    films, total = [], 0
    for clip in clips:
        frames, times = [], []
        for frame in read_frames(clip, fps, 4 * PIXELS):
            if (total := total + 1) > MAX_FRAMES:
                raise InputError(f"the training clips have more than the limit of {MAX_FRAMES:,} frames")
            frames.append(shrunk(frame))
            times.append(frame.time_s)
        if (room := (len(frames) - 1) // (law.frames - 1)) > 0:
            stride = min(max(1, round(law.step_s / float(np.median(np.diff(times))))), room)
            offsets = stride * np.arange(law.frames)
            films.append(
                Film(np.stack(frames), np.array(times), np.arange(len(frames) - offsets[-1])[:, None] + offsets)
            )
    fewest = max(_FEWEST_FRAMES, 2 * law.frames * (law.frames > _FEWEST_FRAMES))
    if sum(len(film.frames) for film in films) < fewest:
        raise InputError(f"too few frames: {law.name} needs {fewest} or more, in clips of at least {law.frames}")
    return films


def teach(films: list[Film], network: Looker, misfit: Misfit, seed: int) -> Iterator[Step]:
    windows = [(film, window) for film in films for window in film.windows]

    def head_losses(rng: Generator, heads: list[int]) -> Tensor:
        batch = [windows[k] for k in rng.integers(len(windows), size=max(3, _BATCH_FRAMES // len(windows[0][1])))]
        batch = [(film, window) for film, window in batch if film.frames.shape[1:] == batch[0][0].frames.shape[1:]]
        frames = np.concatenate([film.frames[window, :, :: rng.choice([-1, 1])] for film, window in batch])
        places, attention = network(frames, heads)
        tracks = places.unflatten(0, (len(batch), -1)).permute(2, 0, 1, 3).flatten(0, 1)
        time_s = torch.tensor(
            np.array([film.time_s[window] - film.time_s[window[0]] for film, window in batch])
        ).float()
        misfits = misfit(tracks, time_s.repeat(len(heads), 1)).view(len(heads), -1).mean(dim=1)
        return misfits + _FOCUS * _spread(attention).mean(dim=0)

    return train(network, head_losses, HEADS, STEPS, seed, _RATE)


def _spread(attention: Tensor) -> Tensor:
    """(N, heads) the deviation of the attention about its mean, in units of the frame's mean side."""
    variance = torch.zeros(())
    for along in (attention.sum(dim=2), attention.sum(dim=3)):
        cells = torch.arange(along.shape[2]).float()
        variance = variance + along @ cells**2 - (along @ cells) ** 2
    return ((variance.clamp(min=0) + 1) / attention[0, 0].numel()).sqrt()


def obeying_share(films: list[Film], tracker: Tracker, law: Law) -> float:
    """Of the windows; 0 if the track hardly moves."""
    tracks = [tracker.look(film.frames)[0] for film in films]
    places, time_s = (
        torch.tensor(np.concatenate([values[film.windows] for film, values in zip(films, column, strict=True)])).float()
        for column in (tracks, [film.time_s for film in films])
    )
    moving = places.std(dim=1).amax(dim=1) > _LEAST_SPREAD
    return float(((law.misfit(places, time_s - time_s[:, :1]) < law.good) & moving).float().mean())


class Glimpse(NamedTuple):
    """How training stands."""

    step: Step
    tracker: Tracker


def learn_tracker(films: list[Film], law: Law, seed: int = 0, teacher: Misfit | None = None) -> Iterator[Glimpse]:
    """Its last tracker is the result. A `teacher` trains in place of the law, which then only checks the outcome."""
    best = 0.0
    for start in range(seed, seed + STARTS * 2**20, 2**20):  # all heads of one start may end in a false solution
        tracker = Tracker(seeded(Looker, start), 0, law.name, law.axis, {})
        for step in teach(films, tracker.network, teacher or law.misfit, start):
            tracker.head = step.head
            if step.share < 1:
                yield Glimpse(step, tracker)
        if (best := max(best, obeying_share(films, tracker, law))) >= _OBEYING_SHARE:
            found = law.parameters([(film.time_s, tracker.look(film.frames)[0]) for film in films])
            tracker.parameters = {name: float(value) for name, value in found.items()} | {"obeying_share": best}
            yield Glimpse(step, tracker)
            return
    raise InputError(f"the footage does not follow the {law.name} law: its best track does only {best:.0%} of the time")


@dataclass(frozen=True)
class Learned:
    tracker: Tracker
    tracks: dict[str, Followed]  # by the clips' names

    @classmethod
    def of(cls, tracker: Tracker, clips: Sequence[Path], fps: float | None) -> Learned:
        return cls(tracker, {clip.name: tracker.follow(clip.path, fps) for clip in name_clips(clips)})

    def refitted(self) -> Learned:
        """With the law's parameters fitted to these clips, or with none if they do not follow it."""
        parameters = {}
        with suppress(InputError):
            if law := LAWS.get(self.tracker.law):
                parameters = law.parameters([track[:2] for track in self.tracks.values()])
        return Learned(replace(self.tracker, parameters=parameters), self.tracks)

    def values(self, name: str) -> Floats:
        """In the clip's pixels: height above the frame's bottom edge, or the swing from its left edge."""
        track = self.tracks[name]
        return track.size[1] - track.pixels[:, 1] if self.tracker.axis else track.pixels[:, 0]

    @property
    def parameters(self) -> dict[str, float]:
        """With lengths in the first clip's pixels."""
        size = next(iter(self.tracks.values())).size
        side, fitted = float(np.sqrt(np.prod(size))), dict(self.tracker.parameters)
        if "centre" in fitted:
            fitted["centre_px"] = size[0] / 2 + side * fitted.pop("centre")
        for name, renamed in zip(_LENGTHS, ("gravity_px_per_s2", "amplitude_px"), strict=True):
            if name in fitted:
                fitted[renamed] = side * fitted.pop(name)
        return fitted

    def write(self, out: Path) -> None:
        rows = (
            (name, frame, *cells)
            for name, track in self.tracks.items()
            for frame, cells in enumerate(np.c_[self.values(name), track.time_s, track.pixels].tolist())
        )
        write_table(out / "track.csv", ("clip", "frame", "value", "time_s", "u", "v"), rows)
        about = {"version": 1, "law": self.tracker.law, **self.parameters}
        write_whole(out / "parameters.json", json.dumps(about, indent=2).encode() + b"\n")
