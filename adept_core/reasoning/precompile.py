"""Compiles the largest kernel, and two more, into the cache. On a first run, a second process does this."""

import numpy as np

from adept_core.reasoning.likelihood import SIGHTING, Evidence
from adept_core.reasoning.model import PhysicsModel
from adept_core.reasoning.posterior import believed_objects, cloud
from adept_core.reasoning.solids import SOLID
from adept_core.reasoning.state import BODY
from adept_core.scene.camera import orbit_camera
from adept_core.settings import Settings

if __name__ == "__main__":
    model, rng = PhysicsModel(Settings(), helped=False), np.random.default_rng(0)
    nothing = np.empty((0, 0), np.float32), np.empty(0, SOLID), np.empty(0, SIGHTING), np.empty((0, 2), BODY)
    model.weigh(particles := model.start(1, rng), Evidence(orbit_camera(), 1.0, 1.0, *nothing), rng)
    believed_objects(particles, np.ones(1))
    cloud(particles, np.ones(1), rng)
