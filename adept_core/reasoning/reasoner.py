"""Reasoning about one clip: observations in, beliefs out."""

from dataclasses import replace

import numpy as np

from adept_core.reasoning.filter import ParticleFilter
from adept_core.reasoning.likelihood import Evidence
from adept_core.reasoning.model import PhysicsModel
from adept_core.reasoning.newcomers import Newcomers
from adept_core.reasoning.posterior import believed_objects, cloud
from adept_core.reasoning.sightings import sightings_of
from adept_core.reasoning.solids import observed_depths, solids_of
from adept_core.reasoning.surprise import SurpriseMeter
from adept_core.reasoning.unseen import UnseenMap
from adept_core.scene.belief import Belief
from adept_core.scene.observation import Observation
from adept_core.settings import Settings

_FRAME_S = 1 / 25  # costs "a frame" are stated for this long a frame
_MOST_FRAMES = 1.25  # however slow the frame rate, one odd frame must not buy a rare event
_LONGEST_STEP_S = 2.0


class Reasoner:
    """Call it with each observation of a clip in turn."""

    perceives = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        rng, self._cloud_rng = np.random.default_rng(settings.seed).spawn(2)
        self._filter = ParticleFilter(PhysicsModel(settings), settings.particles, settings.search, rng)
        self._unseen = UnseenMap(settings)
        self._newcomers = Newcomers(self._unseen, settings)
        self._meter = SurpriseMeter(settings.score)
        self._familiar: set[int] = set()
        self._time_s: float | None = None
        self._belief: Belief | None = None

    def __call__(self, observation: Observation) -> Belief:
        if observation.blank:  # the next step then spans the gap
            return replace(self._belief or Belief(observation.camera), nll=0.0, surprise=0.0, cause=None)
        self._belief = self._step(observation)
        return self._belief

    def _step(self, observation: Observation) -> Belief:
        dt = _FRAME_S if self._time_s is None else min(observation.time_s - self._time_s, _LONGEST_STEP_S)
        self._time_s = observation.time_s
        camera, frames, depths = observation.camera, min(dt / _FRAME_S, _MOST_FRAMES), observed_depths(observation)
        sightings = sightings_of(observation, depths, frames, self._familiar, self._settings)
        solids = solids_of(observation.occluders[observation.occluders["firm"]])
        newborn = self._newcomers(observation, sightings, depths)
        log_evidence = self._filter.step(Evidence(camera, dt, frames, depths, solids, sightings, newborn))

        particles, weights = self._filter.particles, self._filter.weights
        objects = believed_objects(particles, weights.linear)
        self._unseen.advance(camera, depths, solids, dt, objects)
        self._meter.learn_names(sightings)
        surprise, cause = self._meter.measure(observation.time_s, particles.stories, weights.linear)
        return Belief(
            camera,
            objects,
            observation.occluders,
            cloud(particles, weights.linear, self._cloud_rng),
            -log_evidence,
            surprise,
            cause,
            self._meter.rivals(particles.stories, weights.linear),
            weights.effective_size,
        )
