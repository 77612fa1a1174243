"""The paper's adversarial teacher. It knows no equation, only what some true trajectories look like."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from adept_core.arrays import Floats
from adept_core.constraints.laws import Track
from adept_core.constraints.trainer import seeded
from adept_core.errors import InputError
from adept_core.tables import read_numbers, read_table

_PERIODS_S, _TRAJECTORIES, _DURATION_S = (0.6, 4.0), 200, 12.0
_SAMPLES, _CRITIC_STEPS, _UNNOTICED, _JITTER = 64, 2, 0.004, 0.1


def simulated_swings(seed: int) -> list[Track]:
    time_s = np.arange(0, _DURATION_S, 0.02)
    periods_s = np.exp(np.random.default_rng(seed).uniform(np.log(_PERIODS_S[0]), np.log(_PERIODS_S[1]), _TRAJECTORIES))
    return [(time_s, np.sin(2 * np.pi * time_s / period_s)) for period_s in periods_s]


def read_trajectories(path: Path) -> list[Track]:
    """A table with `time_s` and `value`, and `trajectory` if it holds several."""
    rows = read_table(path, ("time_s", "value"))
    columns = (read_numbers([(f"{path}, line {n}", row[name]) for n, row in rows]) for name in ("time_s", "value"))
    points: dict[str, list[tuple[float, float]]] = {}
    for (_, row), time_s, value in zip(rows, *columns, strict=True):
        if time_s is not None and value is not None:
            points.setdefault(row.get("trajectory", ""), []).append((time_s, value))
    return [(table[:, 0] - table[0, 0], table[:, 1]) for table in (np.array(sorted(p)) for p in points.values())]


def _standardised(values: Tensor, floor: float) -> Tensor:
    return (values - values.mean(dim=1, keepdim=True)) / (values.var(dim=1, keepdim=True) + floor**2).sqrt()


class Adversary:
    """Used as a law's misfit. Each call first trains its critic to tell the track's windows from the samples'."""

    def __init__(self, trajectories: Sequence[Track], seed: int) -> None:
        self._trajectories, self._rng = trajectories, np.random.default_rng(seed)
        self._critic = seeded(
            lambda: nn.Sequential(
                nn.Conv1d(1, 32, 5), nn.LeakyReLU(0.2), nn.Conv1d(32, 32, 3), nn.LeakyReLU(0.2), nn.Conv1d(32, 1, 3)
            ),
            seed,
        )
        self._optimiser = torch.optim.Adam(self._critic.parameters(), 2e-3, (0.5, 0.99), fused=True)

    def _samples(self, time_s: Floats) -> Tensor:
        spans_s = time_s[self._rng.integers(len(time_s), size=_SAMPLES)]
        spans_s = spans_s - spans_s[:, :1]
        if not (long := [track for track in self._trajectories if track[0][-1] >= spans_s.max()]):
            raise InputError(f"no sample trajectory lasts {spans_s.max():.1f} s or more")
        chosen = (long[k] for k in self._rng.integers(len(long), size=_SAMPLES))
        windows = [
            np.interp(span + self._rng.uniform(0, times[-1] - span[-1]), times, values) * self._rng.choice([-1, 1])
            for span, (times, values) in zip(spans_s, chosen, strict=True)
        ]
        return _standardised(torch.tensor(np.array(windows), dtype=torch.float32), 1e-9)

    def _verdicts(self, windows: Tensor) -> Tensor:
        jitter = torch.from_numpy(self._rng.standard_normal(windows.shape, np.float32))  # keeps the critic smooth
        verdicts: Tensor = self._critic((windows + _JITTER * jitter)[:, None])[:, 0]
        return verdicts

    def __call__(self, track: Tensor, time_s: Tensor) -> Tensor:
        ours = _standardised(track[..., 0], _UNNOTICED)
        for _ in range(_CRITIC_STEPS):
            real, fake = self._verdicts(self._samples(time_s.numpy())), self._verdicts(ours.detach())
            self._optimiser.zero_grad()
            torch.autograd.backward(functional.softplus(-real).mean() + functional.softplus(fake).mean())
            self._optimiser.step()
        return functional.softplus(-self._verdicts(ours)).mean(dim=1)
