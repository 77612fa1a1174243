"""Frames → observations → beliefs. The window, the command line and Python callers all run this."""

import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from adept_core.analysis import cache
from adept_core.analysis.record import Analysis, FrameResult
from adept_core.analysis.request import SHIPPED_WEIGHTS, Request
from adept_core.clips.frames import read_frames
from adept_core.scene.camera import orbit_camera
from adept_core.scene.observation import Observation
from adept_core.settings import Settings

_ADEPT_CAMERA = orbit_camera()
Where = str | os.PathLike[str]


def _perceive(request: Request) -> Iterator[Observation]:
    # Imported here: a cached clip needs neither torch nor the kernels.
    if request.true_states:
        from adept_core.analysis.oracle import observe_truth

        yield from observe_truth(request.clip, request.fps)
    else:
        from adept_core.perception.perceiver import Perceiver

        perceiver = Perceiver(request.weights, request.settings.additions.camera_estimate)
        yield from map(perceiver, read_frames(request.clip, request.fps))


def cached(request: Request) -> Analysis | None:
    """The analysis, if it has been run to its end before."""
    beliefs = cache.fetch_beliefs(request.key())
    observations = beliefs and cache.fetch_observations(request.perception_key())
    if not beliefs or not observations:
        return None
    return Analysis(request, tuple(map(FrameResult, range(len(beliefs)), observations, beliefs)))


def run(request: Request, use_cache: bool = True) -> Generator[FrameResult, None, None]:
    """One result for each frame, as soon as it is known."""
    if use_cache and (analysis := cached(request)):
        yield from analysis.frames
        return
    from adept_core.reasoning.reasoner import Reasoner

    perception_key, key = request.perception_key(), request.key()
    known = cache.fetch_observations(perception_key) if use_cache else None
    reason, results = Reasoner(request.settings), []
    for frame, observation in enumerate(known or _perceive(request)):
        belief = reason(observation).seen_from(_ADEPT_CAMERA.x, _ADEPT_CAMERA.z)
        results.append(FrameResult(frame, observation, belief))
        yield results[-1]
    if use_cache:
        if not known:
            cache.store_observations(perception_key, [result.observation for result in results])
        cache.store_beliefs(key, [result.belief for result in results])


def _request(
    clip: Where,
    settings: Settings | None,
    particles: int | None,
    seed: int | None,
    fps: float | None,
    weights: Where | None,
) -> Request:
    settings = (settings or Settings()).changed(particles=particles, seed=seed)
    return Request(Path(clip), settings, fps, Path(weights or SHIPPED_WEIGHTS))


def stream(
    clip: Where,
    *,
    settings: Settings | None = None,
    particles: int | None = None,
    seed: int | None = None,
    fps: float | None = None,
    weights: Where | None = None,
    use_cache: bool = True,
) -> Iterator[FrameResult]:
    """Like `analyze`, but yields each frame's result as it comes."""
    return run(_request(clip, settings, particles, seed, fps, weights), use_cache)


def analyze(
    clip: Where,
    *,
    settings: Settings | None = None,
    particles: int | None = None,
    seed: int | None = None,
    fps: float | None = None,
    weights: Where | None = None,
    use_cache: bool = True,
    progress: Callable[[FrameResult], object] | None = None,
) -> Analysis:
    """Run the model on a video file, a folder of numbered images, or an ADEPT case folder.

    `particles` and `seed` override those of `settings`. `fps` is the frame rate of a folder of images.
    `weights` is a folder that `adept train` made. Raises InputError if the clip cannot be read.
    """
    return complete(_request(clip, settings, particles, seed, fps, weights), use_cache, progress)


def complete(
    request: Request, use_cache: bool = True, progress: Callable[[FrameResult], object] | None = None
) -> Analysis:
    results = []
    for result in run(request, use_cache):
        results.append(result)
        if progress:
            progress(result)
    return Analysis(request, tuple(results))
