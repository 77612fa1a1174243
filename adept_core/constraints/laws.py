"""Physical laws, as losses on windows of a track.

A law is a function of `track` (windows, frames, 2) and `time_s` (windows, frames). The track holds x to the right and
height, in units of the frame's mean side. It returns each window's misfit: 0 if it obeys the law, and about 1 if it is
nothing like it. Standing still must not count as obeying.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
lazy from scipy.optimize import minimize

from adept_core.arrays import Floats
from adept_core.errors import InputError

Misfit = Callable[[Tensor, Tensor], Tensor]
Parameters = dict[str, float]
Track = tuple[Floats, Floats]  # one clip's times, and its (frames, 2) places
_UNNOTICED = 0.004  # motion much smaller than this counts as none
_LAG_S = 0.2


def _polynomials(time_s: Tensor) -> Tensor:
    """(windows, frames, 3) an orthonormal constant, line and parabola; the parabola opens downwards."""
    centred = (time_s - time_s.mean(dim=1, keepdim=True)) / time_s.std(dim=1, keepdim=True)
    basis, scales = torch.linalg.qr(torch.stack([torch.ones_like(centred), centred, -(centred**2)], dim=2))
    return torch.as_tensor(basis * scales.diagonal(dim1=1, dim2=2).sign()[:, None])


def free_fall(track: Tensor, time_s: Tensor) -> Tensor:
    """Height follows a parabola, and x a line. The curvature may have any size, as it depends on the distance."""
    basis = _polynomials(time_s)
    bend = track - basis[..., :2] @ (basis[..., :2].mT @ track)
    fall = (basis[..., 2] * bend[..., 1]).sum(dim=1)
    return 1 - fall / (bend.square().sum(dim=(1, 2)) + _UNNOTICED**2).sqrt()


def oscillation(track: Tensor, time_s: Tensor) -> Tensor:
    """A damped oscillator, sampled evenly, obeys x[t+1] = a x[t] + b x[t−1] + c, for some a, b and c."""
    x = track[..., 0]
    past, now = torch.stack([x[:, 2:-2], x[:, :-4]], dim=2), x[:, 4:, None]
    past, now = past - past.mean(dim=1, keepdim=True), now - now.mean(dim=1, keepdim=True)
    factors = torch.linalg.solve(past.mT @ past + 1e-6 * torch.eye(2), past.mT @ now)
    error, floor = (now - past @ factors).square().mean(dim=(1, 2)), _UNNOTICED**2
    return torch.as_tensor((error + floor) / (now.square().mean(dim=(1, 2)) + floor)).sqrt()


def _gravity(tracks: list[Track]) -> Parameters:
    reach = FREE_FALL.frames
    curvatures = [
        -2 * np.polyfit(time_s[k : k + reach] - time_s[k], places[k : k + reach, 1], 2)[0]
        for time_s, places in tracks
        for k in range(len(time_s) - reach + 1)
    ]
    return {"gravity": float(np.median([curvature for curvature in curvatures if curvature > 0] or 0))}


def _swing(tracks: list[Track]) -> Parameters:
    """The damped sinusoid that best fits the longest clip."""
    time_s, places = max(tracks, key=lambda track: track[0][-1])
    x = places[:, 0]

    def fit(guess: Floats) -> tuple[Floats, float]:
        turn, decay = guess[0] * time_s, np.exp(-np.clip(guess[1], -0.1, 2) * time_s)
        basis = np.c_[decay * np.cos(turn), decay * np.sin(turn), np.ones(len(x))]
        factors = np.linalg.lstsq(basis, x)[0]
        return factors, float(np.mean((x - basis @ factors) ** 2) / (x.var() + 1e-12))

    even = np.interp(np.linspace(0, time_s[-1], len(x)), time_s, x - x.mean())
    rate = 2 * np.pi * np.fft.rfftfreq(8 * len(x), time_s[-1] / len(x))[np.abs(np.fft.rfft(even, 8 * len(x))).argmax()]
    simplex = np.array([rate, 0]) + np.array([(0, 0), (0.3, 0), (0, 0.3)]) / time_s[-1]
    best = minimize(
        lambda guess: fit(guess)[1], simplex[0], method="Nelder-Mead", options={"initial_simplex": simplex}
    ).x
    (cos, sin, centre), unexplained = fit(best)
    period_s = 2 * np.pi / max(abs(best[0]), 1e-9)
    if unexplained > 0.5 or time_s[-1] < 1.5 * period_s:
        raise InputError("nothing in the footage swings steadily for one and a half periods or more")
    return {"period_s": period_s, "damping_per_s": best[1], "amplitude": math.hypot(cos, sin), "centre": centre}


def _next_height(time_s: Floats, places: Floats, parameters: Parameters) -> float:
    past = slice(-FREE_FALL.frames, -1)
    return float(np.polyfit(time_s[past] - time_s[-1], places[past, 1], 2)[-1])


def _next_swing(time_s: Floats, places: Floats, parameters: Parameters) -> float:
    lag_s = max(min(_LAG_S, parameters["period_s"] / 8), time_s[-1] - time_s[-2])
    x = np.interp(time_s[-1] - lag_s * np.array([1, 2]), time_s, places[:, 0]) - parameters["centre"]
    decay, turn = math.exp(-parameters["damping_per_s"] * lag_s), 2 * math.pi * lag_s / parameters["period_s"]
    return float(parameters["centre"] + 2 * decay * math.cos(turn) * x[0] - decay**2 * x[1])


@dataclass(frozen=True)
class Law:
    name: str
    misfit: Misfit
    frames: int = 8  # in a window
    step_s: float = 0.1  # between them, if the clip is long enough
    axis: int = 1  # which of x and height is the track's value
    good: float = 0.3  # a window obeys the law if its misfit is lower
    parameters: Callable[[list[Track]], Parameters] = lambda tracks: {}
    foresee: Callable[[Floats, Floats, Parameters], float] | None = None  # the last frame's value, from those before


FREE_FALL = Law("free-fall", free_fall, 5, 0.08, 1, 0.1, _gravity, _next_height)
PENDULUM = Law("pendulum", oscillation, 20, 0.1, 0, 0.25, _swing, _next_swing)
LAWS = {law.name: law for law in (FREE_FALL, PENDULUM)}
