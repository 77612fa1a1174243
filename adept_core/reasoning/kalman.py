"""The Kalman filter's steps, on one object's state."""

import math

from numpy.random import Generator

from adept_core.kernels import helper
from adept_core.reasoning.state import HH, HW, STATE, Body, G, X, Y, Z

Row = tuple[float, ...]  # a weight for each element of the state


@helper
def couple(body: Body, target: int, source: int, factor: float) -> None:
    """state[target] += factor × state[source]"""
    covariance = body.covariance
    body.state[target] += factor * body.state[source]
    for k in range(STATE):
        covariance[target, k] += factor * covariance[source, k]
    for k in range(STATE):
        covariance[k, target] += factor * covariance[k, source]


@helper
def rescale(body: Body, target: int, factor: float, sd: float) -> None:
    """state[target] = factor × state[target] + noise"""
    couple(body, target, target, factor - 1)
    body.covariance[target, target] += sd * sd


@helper
def reset(body: Body, target: int, mean: float, sd: float) -> None:
    """Draw one element anew."""
    for k in range(STATE):
        body.covariance[target, k] = body.covariance[k, target] = 0.0
    body.state[target], body.covariance[target, target] = mean, sd * sd


@helper
def _times(body: Body, i: int, row: Row) -> float:
    total = 0.0
    for k in range(STATE):
        total += body.covariance[i, k] * row[k]
    return total


@helper
def observe(body: Body, row: Row, innovation: float, noise: float, outlier_sd: float) -> float:
    """Take in one linear measurement with a given noise variance.

    Returns its cost: −log likelihood, less that of a measurement that was known and came out exactly.
    Beyond `outlier_sd` deviations the cost grows only linearly, and the state moves no further.
    """
    gain = (
        _times(body, 0, row),
        _times(body, 1, row),
        _times(body, 2, row),
        _times(body, 3, row),
        _times(body, 4, row),
        _times(body, 5, row),
        _times(body, 6, row),
        _times(body, 7, row),
        _times(body, 8, row),
    )
    variance = 0.0
    for k in range(STATE):
        variance += gain[k] * row[k]
    variance = max(variance, 0.0) + noise
    error = abs(innovation) / math.sqrt(variance)
    trusted = min(error, outlier_sd)
    weight = min(1.0, outlier_sd / (error + 1e-12)) / variance
    state, covariance = body.state, body.covariance
    for i in range(STATE):
        state[i] += gain[i] * weight * innovation
        for k in range(STATE):
            covariance[i, k] -= gain[i] * weight * gain[k]
    return trusted * (error - trusted / 2) + math.log(variance / noise) / 2


@helper
def condition(body: Body, target: int, value: float, noise: float) -> None:
    """Take in a measurement of one element of place, gravity or size."""
    x, y, z, g = 1.0 * (target == X), 1.0 * (target == Y), 1.0 * (target == Z), 1.0 * (target == G)
    row = (x, y, z, 0.0, 0.0, 0.0, g, 1.0 * (target == HW), 1.0 * (target == HH))
    observe(body, row, value - body.state[target], noise + 1e-9, math.inf)


@helper
def split(body: Body, target: int, remaining_sd: float, rng: Generator) -> None:
    """Narrow one element to a given spread about a sampled mean. Over all particles nothing changes."""
    variance = body.covariance[target, target]
    if variance > 2 * remaining_sd**2:
        noise = variance * remaining_sd**2 / (variance - remaining_sd**2)
        condition(body, target, body.state[target] + math.sqrt(variance + noise) * rng.standard_normal(), noise)
