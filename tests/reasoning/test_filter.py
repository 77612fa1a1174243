import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adept_core.reasoning import kalman
from adept_core.reasoning.filter import ParticleFilter, Weights, resample
from adept_core.reasoning.state import BODY, VY, Y
from adept_core.settings import Search

DT, DRIFT_SD, NOISE_SD = 0.1, 0.3, 0.2


def measurements():
    rng = np.random.default_rng(1)
    return (0.5 + DRIFT_SD * rng.standard_normal(40).cumsum()).cumsum() * DT + NOISE_SD * rng.standard_normal(40)


def exact_log_evidence(values):
    """A textbook Kalman filter."""
    mean, covariance, step, total = np.zeros(2), np.eye(2), np.array([[1, DT], [0, 1]]), 0.0
    for value in values:
        mean, covariance = step @ mean, step @ (covariance + np.diag([0, DRIFT_SD**2])) @ step.T
        variance, error = covariance[0, 0] + NOISE_SD**2, value - mean[0]
        total -= (error**2 / variance + math.log(2 * math.pi * variance)) / 2
        gain = covariance[:, 0] / variance
        mean, covariance = mean + gain * error, covariance - np.outer(gain, gain) * variance
    return total


class LinearGaussian:
    def start(self, count, rng):
        return rng.standard_normal((count, 2))

    def move(self, particles, evidence, rng):
        particles[:, 1] += DRIFT_SD * rng.standard_normal(len(particles))
        particles[:, 0] += DT * particles[:, 1]
        return np.zeros(len(particles))

    def weigh(self, particles, evidence, rng):
        return -(((evidence - particles[:, 0]) / NOISE_SD) ** 2 + math.log(2 * math.pi * NOISE_SD**2)) / 2

    def stories(self, particles):
        return particles[:, 1].round().astype(int)  # uneven stories, so that reserving particles is at work

    def select(self, particles, parents):
        return particles[parents]


def test_the_particle_filter_matches_a_kalman_filters_evidence():
    running = ParticleFilter(LinearGaussian(), 20_000, Search(), np.random.default_rng(0))
    assert sum(map(running.step, measurements())) == pytest.approx(exact_log_evidence(measurements()), abs=0.2)


def new_body():
    return np.zeros(1, BODY).view(np.recarray)[0]


def test_an_objects_own_kalman_steps_give_the_exact_evidence():
    body, total = new_body(), 0.0
    for axis in (Y, VY):
        kalman.reset(body, axis, 0, 1)
    for value in measurements():
        kalman.rescale(body, VY, 1, DRIFT_SD)
        kalman.couple(body, Y, VY, DT)
        cost = kalman.observe(body, tuple(np.eye(9)[Y]), value - body.state[Y], NOISE_SD**2, math.inf)
        total -= cost + math.log(2 * math.pi * NOISE_SD**2) / 2
    assert total == pytest.approx(exact_log_evidence(measurements()), abs=1e-9)


def test_splitting_a_gaussian_keeps_its_spread_over_many_particles():
    rng, means = np.random.default_rng(0), []
    for _ in range(1500):
        kalman.reset(body := new_body(), Y, 2.0, 0.5)
        kalman.split(body, Y, 0.2, rng)
        means.append(body.state[Y])
    assert body.covariance[Y, Y] == pytest.approx(0.2**2)
    assert (np.mean(means), np.var(means) + 0.2**2) == pytest.approx((2, 0.5**2), abs=0.03)


@given(st.floats(0, 20), st.integers(0, 99))
def test_resampling_keeps_an_unlikely_story_at_its_true_weight(behind, seed):
    stories = np.arange(1000) == 0
    before = Weights(np.where(stories, math.log(999) - behind, 0.0))
    parents, after = resample(before, stories.astype(int), Search(), np.random.default_rng(seed))
    assert stories[parents].sum() >= 10
    assert after.linear[stories[parents]].sum() == pytest.approx(before.linear[0])


def test_a_nan_weight_is_an_error():
    with pytest.raises(FloatingPointError):
        Weights(np.array([0, np.nan]))
