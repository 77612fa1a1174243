"""The generative model as the particle filter sees it: each step, run over all particles at once."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Ints, Records
from adept_core.kernels import compile_aside, kernel
from adept_core.reasoning import kalman
from adept_core.reasoning.absences import explain_absences
from adept_core.reasoning.association import (
    MAX_ACCOUNTS,
    Scratch,
    explain_detection,
    settle_arrival,
)
from adept_core.reasoning.contacts import GONE, meet_object, meet_solids
from adept_core.reasoning.copying import overwrite
from adept_core.reasoning.likelihood import Evidence
from adept_core.reasoning.physics import change_motion, coast, meet_floor
from adept_core.reasoning.state import BODY, FLYING, MAX_OBJECTS, STORY, X, Y, as_record, remove
from adept_core.settings import Settings

_SAMPLED_SD = 1e-3


class Particles(NamedTuple):
    stories: Records  # (particles,) STORY
    bodies: Records  # (particles, MAX_OBJECTS) BODY, of which a story's first `count` exist


@kernel
def _move(
    particles: Particles, solids: Records, dt: float, frames: float, settings: Settings, rng: Generator
) -> Floats:
    log_weights = np.zeros(len(particles.stories))
    for n in range(len(log_weights)):
        story, bodies = particles.stories[n], particles.bodies[n]
        for i in range(story.count - 1, -1, -1):
            body = bodies[i]
            body.claimed = body.showing = False
            log_weights[n] += change_motion(story, body, dt, settings, rng)
            coast(body, dt, settings)
            meet_floor(body, solids, dt, settings, rng)
            if body.unseen_s or not settings.additions.kalman:  # not being seen tells us where it is not
                for axis in (X, Y):
                    kalman.split(
                        body, axis, settings.search.split_sd / 2 if settings.additions.kalman else _SAMPLED_SD, rng
                    )
            if settings.additions.solidity:
                log_weights[n] += meet_solids(story, body, solids, dt, frames, settings, rng)
                if body.mode == GONE:
                    remove(story, bodies, i)
                    continue
                for other in range(i + 1, story.count):
                    log_weights[n] += meet_object(story, body, bodies[other], dt, frames, settings, rng)
    return log_weights


@kernel
def _weigh(particles: Particles, evidence: Evidence, scratch: Scratch, settings: Settings, rng: Generator) -> Floats:
    log_weights = np.zeros(len(particles.stories))
    for n in range(len(log_weights)):
        story, bodies = particles.stories[n], particles.bodies[n]
        for j in range(len(evidence.sightings)):
            for i in range(story.count):
                log_weights[n] += settle_arrival(story, bodies[i], evidence.sightings[j], settings)
            log_weights[n] += explain_detection(story, bodies, evidence, j, scratch, settings, rng)
        log_weights[n] += explain_absences(story, bodies, evidence, settings, rng)
    return log_weights


@kernel
def _keys(particles: Particles) -> Ints:
    """Stories differ by their events, and by how many objects they take to be in the air."""
    keys = np.empty(len(particles.stories), np.int64)
    for n in range(len(keys)):
        keys[n] = particles.stories[n].key
        for i in range(particles.stories[n].count):
            keys[n] += particles.bodies[n, i].mode == FLYING
    return keys


@kernel
def _copy(source: Particles, parents: Ints, target: Particles) -> None:
    for n in range(len(parents)):
        overwrite(target.stories[n], source.stories[parents[n]])
        for i in range(target.stories[n].count):
            overwrite(target.bodies[n, i], source.bodies[parents[n], i])


def _empty(count: int) -> Particles:
    return Particles(np.zeros(count, STORY), np.zeros((count, MAX_OBJECTS), BODY))


class PhysicsModel:
    def __init__(self, settings: Settings, helped: bool = True) -> None:
        self._await_kernel = compile_aside(_weigh, "adept_core.reasoning.precompile") if helped else lambda: None
        self._settings = as_record(settings)
        self._spare = _empty(settings.particles)
        self._reserve = settings.additions.reserved_particles
        self._scratch = Scratch(
            np.zeros((MAX_ACCOUNTS, 2), np.int64), np.zeros(MAX_ACCOUNTS), np.zeros((MAX_OBJECTS, 3), BODY)
        )

    def start(self, count: int, rng: Generator) -> Particles:
        return _empty(count)

    def move(self, particles: Particles, evidence: Evidence, rng: Generator) -> Floats:
        return _move(particles, evidence.solids, evidence.dt, evidence.frames, self._settings, rng)

    def weigh(self, particles: Particles, evidence: Evidence, rng: Generator) -> Floats:
        self._await_kernel()
        return _weigh(particles, evidence, self._scratch, self._settings, rng)

    def stories(self, particles: Particles) -> Ints:
        return _keys(particles) * self._reserve

    def select(self, particles: Particles, parents: Ints) -> Particles:
        chosen, self._spare = self._spare, particles
        _copy(particles, parents, chosen)
        return chosen
