"""Runs a scene in PyBullet."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pybullet

from adept_core.arrays import Floats
from adept_core.scene.cuboid import centre
from adept_core.stimuli.scene import Body, Cue, Scene, State

_STEPS_PER_S = 200
_FLOOR, _BODIES = 1, 2  # collision groups; PyBullet collides a pair if either's mask has the other's group


@dataclass(frozen=True)
class _Ramp:
    """A value that changes at a steady rate between two times."""

    start: Floats
    end: Floats
    from_s: float = 0.0
    over_s: float = 0.0

    def at(self, time_s: float) -> Floats:
        done = min(1.0, max(0.0, (time_s - self.from_s) / self.over_s)) if self.over_s else 1.0
        return self.start + done * (self.end - self.start)

    def towards(self, end: float | tuple[float, float], cue: Cue) -> _Ramp:
        return _Ramp(self.at(cue.at_s), np.array(end), cue.at_s, cue.over_s)


def _steady(value: float | tuple[float, float]) -> _Ramp:
    return _Ramp(np.array(value), np.array(value))


class _Actor:
    """A body in a physics client, and the state of its script."""

    def __init__(self, body: Body, client: int) -> None:
        self.body, self.client = body, {"physicsClientId": client}
        self.cues = deque(sorted(body.cues, key=lambda cue: cue.at_s))
        self.place, self.tilt, self.scale = _steady(body.at), _steady(body.tilt_deg), _steady(1.0)
        self.colour, self.present, self.solid, self.floor, self.gravity = (body.colour, body.present, True, True, 1.0)
        self.stop_s = math.inf
        self.free = body.kind == "object"
        if body.shape == "sphere" and len(set(body.half_extents)) == 1:
            shape = {"shapeType": pybullet.GEOM_SPHERE, "radius": body.half_extents[0]}
        else:
            shape = {"shapeType": pybullet.GEOM_BOX, "halfExtents": body.half_extents}
        self.id = pybullet.createMultiBody(
            float(self.free),
            pybullet.createCollisionShape(**shape, **self.client),
            basePosition=(*body.at, body.half_extents[2] + body.elevation),
            baseOrientation=pybullet.getQuaternionFromEuler((0, 0, math.radians(body.yaw_deg))),
            useMaximalCoordinates=True,
            **self.client,
        )
        _set_material(self.id, body.friction, body.restitution if self.free else 1.0, client)
        if self.free:
            spin = (0, 0, math.radians(body.spin_deg_s))
            pybullet.resetBaseVelocity(self.id, body.velocity, spin, **self.client)
        self._set_collisions()

    def _set_collisions(self) -> None:
        group = _BODIES if self.solid and self.present else 0
        pybullet.setCollisionFilterGroupMask(self.id, -1, group, group | _FLOOR * self.floor, **self.client)

    def _obey(self, cue: Cue) -> None:
        for field in ("colour", "present", "solid", "floor", "gravity"):
            if getattr(cue, field) is not None:
                setattr(self, field, getattr(cue, field))
        if (cue.present, cue.solid, cue.floor) != (None, None, None):
            self._set_collisions()
        if cue.tilt_deg is not None:
            self.tilt = self.tilt.towards(cue.tilt_deg, cue)
        if cue.scale is not None:
            self.scale = self.scale.towards(cue.scale, cue)
        if cue.velocity is not None:
            self._set_velocity(cue.velocity, math.inf)
        if cue.move_to is not None:
            self._move_to(cue.move_to, cue)

    def _set_velocity(self, velocity: tuple[float, ...], until_s: float) -> None:
        pybullet.resetBaseVelocity(self.id, velocity, **self.client)
        self.stop_s = until_s

    def _move_to(self, target: tuple[float, float], cue: Cue) -> None:
        (x, y, z), orientation = pybullet.getBasePositionAndOrientation(self.id, **self.client)
        if not self.free:
            self.place = self.place.towards(target, cue)
        elif cue.over_s:
            velocity = ((target[0] - x) / cue.over_s, (target[1] - y) / cue.over_s, 0)
            self._set_velocity(velocity, cue.at_s + cue.over_s)
        else:
            motion = pybullet.getBaseVelocity(self.id, **self.client)
            pybullet.resetBasePositionAndOrientation(self.id, (*target, z), orientation, **self.client)
            pybullet.resetBaseVelocity(self.id, *motion, **self.client)

    def follow_script(self, time_s: float, gravity: float) -> None:
        if time_s >= self.stop_s:
            self._set_velocity((0, 0, 0), math.inf)
        while self.cues and self.cues[0].at_s <= time_s:
            self._obey(self.cues.popleft())
        if self.free and self.gravity != 1:
            lift = (0, 0, (1 - self.gravity) * gravity)
            middle = pybullet.getBasePositionAndOrientation(self.id, **self.client)[0]
            pybullet.applyExternalForce(self.id, -1, lift, middle, pybullet.WORLD_FRAME, **self.client)

    def pose_on_hinge(self, time_s: float) -> None:
        yaw, tilt = math.radians(self.body.yaw_deg), math.radians(self.tilt.at(time_s))
        middle = centre(np.r_[self.place.at(time_s), yaw, tilt, self.body.half_extents])
        orientation = pybullet.getQuaternionFromEuler((0, tilt, yaw))
        pybullet.resetBasePositionAndOrientation(self.id, middle, orientation, **self.client)

    def state(self, time_s: float) -> State:
        position, orientation = pybullet.getBasePositionAndOrientation(self.id, **self.client)
        half, scale = np.array(self.body.half_extents), float(self.scale.at(time_s))
        return State(
            self.body,
            np.array(position) + np.array([0, 0, (scale - 1) * half[2]]),  # it grows from its underside
            np.reshape(pybullet.getMatrixFromQuaternion(orientation), (3, 3)),
            scale * half,
            np.array(pybullet.getBaseVelocity(self.id, **self.client)[0]),
            self.colour,
        )


def _set_material(body: int, friction: float, restitution: float, client: int) -> None:
    pybullet.changeDynamics(
        body,
        -1,
        lateralFriction=friction,
        restitution=restitution,
        linearDamping=0,
        angularDamping=0,
        contactProcessingThreshold=0,  # a contact that acts before bodies touch takes the bounce out of them
        physicsClientId=client,
    )


def simulate(scene: Scene) -> Iterator[tuple[State, ...]]:
    """The states of the present bodies at each frame."""
    client = pybullet.connect(pybullet.DIRECT)
    try:
        steps = math.ceil(_STEPS_PER_S / scene.fps)
        step_s = 1 / (scene.fps * steps)
        pybullet.setGravity(0, 0, -scene.gravity, physicsClientId=client)
        pybullet.setTimeStep(step_s, physicsClientId=client)
        # Push overlapping bodies apart without speeding them up, so that a bounce gains no energy.
        pybullet.setPhysicsEngineParameter(
            useSplitImpulse=1, splitImpulsePenetrationThreshold=0, physicsClientId=client
        )
        slab = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=(99, 99, 1), physicsClientId=client)
        floor = pybullet.createMultiBody(
            0, slab, basePosition=(0, 0, -1), useMaximalCoordinates=True, physicsClientId=client
        )
        # Bullet multiplies the two bodies' coefficients, so with these each body's own apply.
        _set_material(floor, 1.0, 1.0, client)
        pybullet.setCollisionFilterGroupMask(floor, -1, _FLOOR, 0, physicsClientId=client)
        actors = [_Actor(body, client) for body in scene.bodies]
        last_step = (max(1, round(scene.duration_s * scene.fps)) - 1) * steps
        for step in range(last_step + 1):
            time_s = step * step_s + 1e-9
            for actor in actors:
                actor.follow_script(time_s, scene.gravity)
            if step % steps == 0:
                for actor in actors:
                    if not actor.free:
                        actor.pose_on_hinge(time_s)
                yield tuple(actor.state(time_s) for actor in actors if actor.present)
            pybullet.stepSimulation(physicsClientId=client)
    finally:
        pybullet.disconnect(client)
