"""What an analysis yields for each frame, and what follows from all of them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adept_core.analysis.models import ADEPT
from adept_core.analysis.request import Request
from adept_core.arrays import Floats, Ints
from adept_core.scene.belief import Belief, Cause, is_mild
from adept_core.scene.observation import Observation

_QUIET = 0.02  # nats; less surprise than this in a frame is no part of an event
_EVENT_GAP_S = 0.3


@dataclass(frozen=True)
class FrameResult:
    frame: int
    observation: Observation
    belief: Belief


class Event(NamedTuple):
    """A burst of surprise about one thing."""

    frame: int  # the most surprising of the burst
    event: str
    object: int
    surprise: float  # the burst's total
    explanation: str


@dataclass(frozen=True)
class Analysis:
    """A clip's results, for all of its frames or for the first so many."""

    request: Request
    frames: tuple[FrameResult, ...]

    @cached_property
    def time_s(self) -> Floats:
        return np.array([result.observation.time_s for result in self.frames])

    @cached_property
    def surprise(self) -> Floats:
        return np.array([result.belief.surprise for result in self.frames])

    @cached_property
    def nll(self) -> Floats:
        return np.array([result.belief.nll for result in self.frames])

    @property
    def windowed(self) -> bool:
        """Whether the score is a total over a window, and not simply the largest value."""
        return self.request.model == ADEPT and self.request.settings.additions.windowed_score

    @cached_property
    def _window_starts(self) -> Ints:
        earliest_s = self.time_s - self.request.settings.score.window_s + 1e-6
        return np.asarray(np.minimum(np.searchsorted(self.time_s, earliest_s), np.arange(len(self.frames))))

    @cached_property
    def running_score(self) -> Floats:
        """For each frame, the total surprise within the window that ends there."""
        return self._windowed(self.surprise) if self.windowed else self.nll

    def _windowed(self, surprise: Floats) -> Floats:
        total = np.r_[0, surprise.cumsum()]
        return np.asarray(total[1:] - total[self._window_starts])

    @cached_property
    def by_object(self) -> dict[int, tuple[Floats, Floats]]:
        """For each object of an event, its colour, and its share of the surprise within the window."""
        labels = np.array([result.belief.cause.label if result.belief.cause else -1 for result in self.frames])
        shares = {}
        for label in dict.fromkeys(event.object for event in self.events):
            near = (self.frames[k].belief.objects for k in np.flatnonzero(labels == label))
            rgb = next(
                (rgb for objects in near for rgb in objects["rgb"][objects["label"] == label]), np.full(3, 128.0)
            )
            shares[label] = rgb, self._windowed(self.surprise * (labels == label))
        return shares

    @property
    def score(self) -> float:
        return float(self.running_score.max())

    @property
    def max_nll(self) -> float:
        return float(self.nll.max())

    @property
    def peak_frame(self) -> int:
        """The most surprising frame of the window that gives the score."""
        end = int(self.running_score.argmax())
        if not self.windowed:
            return end
        start = int(self._window_starts[end])
        return start + int(self.surprise[start : end + 1].argmax())

    @property
    def surprising(self) -> bool:
        """The threshold is calibrated for the windowed score only."""
        return self.windowed and self.score > self.request.settings.score.threshold

    @property
    def score_rule(self) -> str:
        settings = self.request.settings
        windowed = f"largest total of surprise within {settings.score.window_s:g} s"
        return windowed if self.windowed else "largest nll"

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """In order of time."""
        bursts: list[list[tuple[int, Cause]]] = []
        latest: dict[tuple[int, bool], list[tuple[int, Cause]]] = {}
        for frame in np.flatnonzero(self.surprise > _QUIET).tolist():
            if cause := self.frames[frame].belief.cause:
                burst = latest.get(key := (cause.label, is_mild(cause.event)))
                if burst is None or self.time_s[frame] - self.time_s[burst[-1][0]] > _EVENT_GAP_S:
                    burst = latest[key] = []
                    bursts.append(burst)
                burst.append((frame, cause))
        # On the way to its final story the model may pass through another; that one's surprise is the final one's.
        lasting, passing = list[Event](), list[Event]()
        for burst in bursts:
            shares: Counter[Cause] = Counter()
            for frame, cause in burst:
                shares[cause] += self.surprise[frame]
            later = min(
                int(np.searchsorted(self.time_s, self.time_s[burst[-1][0]] + _EVENT_GAP_S)), len(self.frames) - 1
            )
            held = [cause for cause in shares if cause in self.frames[later].belief.stories[0].causes]
            cause = max(held or shares, key=shares.__getitem__)
            peak = max((frame for frame, _ in burst), key=self.surprise.__getitem__)
            event = Event(peak, cause.event, cause.label, float(shares.total()), cause.explanation)
            (lasting if held else passing).append(event)
        for event in passing:
            gaps_s = [
                np.inf if is_mild(other.event) else abs(self.time_s[other.frame] - self.time_s[event.frame])
                for other in lasting
            ]
            if gaps_s and min(gaps_s) <= 2 * _EVENT_GAP_S:
                k = int(np.argmin(gaps_s))
                lasting[k] = lasting[k]._replace(surprise=lasting[k].surprise + event.surprise)
            else:
                lasting.append(event)
        return tuple(sorted(event for event in lasting if event.surprise >= self.request.settings.score.least_event))

    @property
    def main_event(self) -> Event | None:
        """The event nearest to the peak; a mild one only if there is no other."""
        return min(self.events, key=lambda e: (is_mild(e.event), abs(e.frame - self.peak_frame)), default=None)


class Summary(NamedTuple):
    """A clip's row of summary.csv. A clip that failed has only its name and the error."""

    clip: str
    frames: int | None = None
    score: float | None = None
    max_nll: float | None = None
    peak_frame: int | None = None
    error: str = ""
    surprising: int | None = None
    event: str = ""
    explanation: str = ""
    source: str = ""

    @classmethod
    def of(cls, name: str, analysis: Analysis) -> Summary:
        event = analysis.main_event
        return cls(
            name,
            len(analysis.frames),
            analysis.score,
            analysis.max_nll,
            analysis.peak_frame,
            "",
            int(analysis.surprising) if analysis.windowed else None,
            event.event if event else "",
            event.explanation if event else "",
            str(analysis.request.clip),
        )
