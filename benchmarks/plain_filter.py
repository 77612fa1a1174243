"""The plain way to run ADEPT's filter, as a yardstick: step and render each particle in PyBullet."""

import time

import numpy as np
import pybullet

from adept_core.scene.camera import orbit_camera


def particle_steps_per_s(particles: int = 16, frames: int = 5) -> float:
    """With two objects and a screen, as in the demo. The world is built once, and only masks are rendered."""
    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    camera, rng = orbit_camera(), np.random.default_rng(0)
    screen = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=(0.04, 1, 0.8), **client)
    pybullet.createMultiBody(0, screen, basePosition=(0.2, 0, 0.8), **client)
    ball = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=0.3, **client)
    bodies = [pybullet.createMultiBody(1, ball, **client) for _ in range(2)]
    pybullet.setTimeStep(1 / 25, **client)
    view = pybullet.computeViewMatrix((camera.x, 0, camera.z), (-1.5, 0, 0), (0, 0, 1))
    lens = pybullet.computeProjectionMatrixFOV(34, camera.width / camera.height, 0.1, 30)
    places, seen = rng.normal(((-1, -2, 0.3), (-1, 2, 0.3)), 0.05, (particles, 2, 3)), np.zeros(camera[1::-1], bool)
    overlaps, start = np.zeros(particles), time.perf_counter()
    for _ in range(frames):
        for n, state in enumerate(places):
            for body, place in zip(bodies, state, strict=True):
                pybullet.resetBasePositionAndOrientation(body, place, (0, 0, 0, 1), **client)
                pybullet.resetBaseVelocity(body, rng.normal(0, 1, 3), **client)
            pybullet.stepSimulation(**client)
            state[:] = [pybullet.getBasePositionAndOrientation(body, **client)[0] for body in bodies]
            masks = pybullet.getCameraImage(*camera[:2], view, lens, renderer=pybullet.ER_TINY_RENDERER, **client)[4]
            overlaps[n] = np.count_nonzero((np.reshape(masks, seen.shape) > 0) == seen)
    seconds = time.perf_counter() - start
    pybullet.disconnect(**client)
    return particles * frames / seconds
