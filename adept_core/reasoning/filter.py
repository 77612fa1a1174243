"""A particle filter that knows no model: the paper's equation 1, with particles reserved for unlikely stories."""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Ints
from adept_core.settings import Search


class Model[Particles, Evidence](Protocol):
    def start(self, count: int, rng: Generator) -> Particles: ...

    def move(self, particles: Particles, evidence: Evidence, rng: Generator) -> Floats:
        """Step the particles in place. Returns log(prior / proposal) for each."""

    def weigh(self, particles: Particles, evidence: Evidence, rng: Generator) -> Floats:
        """Condition the particles in place. Returns each one's log likelihood."""

    def stories(self, particles: Particles) -> Ints:
        """A key for each particle. Those that share one compete only with each other in resampling."""

    def select(self, particles: Particles, parents: Ints) -> Particles: ...


class Weights:
    """Normalised weights, kept as logarithms."""

    def __init__(self, unnormalised: Floats) -> None:
        peak = unnormalised.max()
        if not np.isfinite(peak):
            raise FloatingPointError(f"the particles' largest log weight is {peak}")
        self.log_total = float(peak + np.log(np.exp(unnormalised - peak).sum()))
        self.log = unnormalised - self.log_total
        self.linear = np.exp(self.log)

    @property
    def effective_size(self) -> float:
        return float(1 / (self.linear**2).sum())


def systematic(chances: Floats, count: int, rng: Generator) -> Ints:
    """Indices drawn in proportion to `chances`, with one random number for all."""
    edges = np.cumsum(chances)
    marks = (np.arange(count) + rng.random()) / count * edges[-1]
    return np.asarray(np.searchsorted(edges, marks).clip(max=len(edges) - 1))


def resample(weights: Weights, stories: Ints, search: Search, rng: Generator) -> tuple[Ints, Weights]:
    """Parents and their new weights. An unlikely story gets more particles than its due, each lighter."""
    _, story = np.unique(stories, return_inverse=True)
    mass = np.bincount(story, weights.linear)
    kept = np.argsort(-mass, kind="stable")[: search.stories]
    kept = kept[mass[kept] >= max(mass.max() * np.exp(-search.story_cost), np.finfo(float).tiny)]
    boost = np.zeros(len(mass))
    boost[kept] = mass[kept] ** (search.story_tempering - 1)
    order = np.argsort(story, kind="stable")
    parents = order[systematic((weights.linear * boost[story])[order], len(story), rng)]
    chosen = story[parents]
    return parents, Weights(np.log(mass[chosen] / np.bincount(chosen)[chosen]))


class ParticleFilter[Particles, Evidence]:
    def __init__(self, model: Model[Particles, Evidence], count: int, search: Search, rng: Generator) -> None:
        self._model, self._search, self._rng = model, search, rng
        self.particles = model.start(count, rng)
        self.weights = Weights(np.zeros(count))

    def step(self, evidence: Evidence) -> float:
        """Take in one observation, and return log p(it | the earlier ones)."""
        model, rng = self._model, self._rng
        parents, prior = resample(self.weights, model.stories(self.particles), self._search, rng)
        self.particles = model.select(self.particles, parents)
        moved = model.move(self.particles, evidence, rng)
        self.weights = Weights(prior.log + moved + model.weigh(self.particles, evidence, rng))
        return self.weights.log_total
