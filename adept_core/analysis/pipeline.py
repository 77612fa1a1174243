"""Frames → observations → beliefs. The window, the command line and Python callers all run this."""

import math
import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TypedDict, Unpack

from adept_core.analysis import cache
from adept_core.analysis.models import ADEPT, SurpriseModel, check_model, make_model
from adept_core.analysis.record import Analysis, FrameResult
from adept_core.analysis.request import SHIPPED_WEIGHTS, Request
from adept_core.clips.frames import read_frames, size_for
from adept_core.errors import InputError
from adept_core.scene.belief import Belief, Prediction
from adept_core.scene.camera import orbit_camera
from adept_core.scene.observation import WORKING_MULTIPLE, WORKING_PIXELS, Observation
from adept_core.scene.profile import read_profile
from adept_core.settings import Settings
lazy from adept_core.analysis.oracle import observe_truth
lazy from adept_core.perception.framing import UnsuitableFootage
lazy from adept_core.perception.perceiver import Perceiver

_ADEPT_CAMERA = orbit_camera()
Where = str | os.PathLike[str]


class Options(TypedDict, total=False):
    model: str  # a name, or a CSV file of traces
    settings: Settings | None
    particles: int | None  # these two override the settings'
    seed: int | None
    fps: float | None  # of a folder of images
    weights: Where | None  # a folder that `adept train` made
    profile: Where | None  # a footage profile


def _perceive(request: Request) -> Iterator[Observation]:
    if request.true_states:
        yield from observe_truth(request.clip, request.fps)
        return
    profile, adapted = read_profile(request.profile) if request.profile else (None, None)
    perceiver = Perceiver(request.weights, request.settings.additions.camera_estimate, profile, adapted)
    try:
        yield from map(perceiver, read_frames(request.clip, request.fps, WORKING_PIXELS))
    except UnsuitableFootage as error:
        raise InputError(f"{request.clip}: {error}. The model needs one shot from a fixed camera") from error


def _inputs(request: Request, model: SurpriseModel, use_cache: bool) -> Iterator[tuple[Observation, object]]:
    """For each frame, its observation and what the model is given."""
    seen = []
    if not getattr(model, "perceives", False):
        for frame in read_frames(request.clip, request.fps):
            camera = orbit_camera(*size_for(frame, WORKING_PIXELS, WORKING_MULTIPLE))
            seen.append(Observation(frame.time_s, frame.source_size, camera))
            yield seen[-1], frame
        key = f"{request.key()}-frames"
    elif use_cache and (known := cache.fetch_observations(request.perception_key())):
        yield from zip(known, known, strict=True)
        return
    else:
        key = request.perception_key()
        for observation in _perceive(request):
            seen.append(observation)
            yield observation, observation
    if use_cache:
        cache.store_observations(key, seen)


def _belief(verdict: float | Prediction | Belief, observation: Observation, request: Request) -> Belief:
    if isinstance(verdict, Belief):
        return verdict.seen_from(_ADEPT_CAMERA.x, _ADEPT_CAMERA.z)
    prediction = verdict if isinstance(verdict, Prediction) else Prediction(float(verdict))
    if not math.isfinite(surprise := float(prediction.surprise)):
        raise InputError(f"{request.clip}: the model {request.model} gave a surprise of {surprise}")
    return Belief(observation.camera, nll=surprise, surprise=surprise, regions=prediction.regions(observation.camera))


def cached(request: Request) -> Analysis | None:
    """The analysis, if it has been run to its end before."""
    beliefs = cache.fetch_beliefs(key := request.key())
    observations = beliefs and (
        cache.fetch_observations(f"{key}-frames") or cache.fetch_observations(request.perception_key())
    )
    if not beliefs or not observations:
        return None
    return Analysis(request, tuple(map(FrameResult, range(len(beliefs)), observations, beliefs, strict=False)))


def run(request: Request, use_cache: bool = True) -> Generator[FrameResult]:
    """One result for each frame, as soon as it is known."""
    if use_cache and (analysis := cached(request)):
        yield from analysis.frames
        return
    key, beliefs = request.key(), []
    model = make_model(request.model, request.settings, request.baseline_weights, request.clip)
    for frame, (observation, given) in enumerate(_inputs(request, model, use_cache)):
        beliefs.append(_belief(model(given), observation, request))
        yield FrameResult(frame, observation, beliefs[-1])
    if use_cache:
        cache.store_beliefs(key, beliefs)


def make_request(
    clip: Where,
    *,
    model: str = ADEPT,
    settings: Settings | None = None,
    particles: int | None = None,
    seed: int | None = None,
    fps: float | None = None,
    weights: Where | None = None,
    profile: Where | None = None,
    true_states: bool = False,
) -> Request:
    settings = (settings or Settings()).changed(particles=particles, seed=seed)
    if profile:
        read_profile(Path(profile))
    if true_states and check_model(model) != ADEPT:
        raise InputError(f"only {ADEPT} can run on true states")
    where = Path(weights or SHIPPED_WEIGHTS), true_states, Path(profile) if profile else None
    return Request(Path(clip), settings, fps, *where, check_model(model))


def stream(clip: Where, *, use_cache: bool = True, **options: Unpack[Options]) -> Iterator[FrameResult]:
    """Like `analyze`, but yields each frame's result as it comes."""
    return run(make_request(clip, **options), use_cache)


def analyze(
    clip: Where,
    *,
    use_cache: bool = True,
    progress: Callable[[FrameResult], object] | None = None,
    **options: Unpack[Options],
) -> Analysis:
    """Run a model on a video file, a folder of numbered images, or a data set's case folder.

    Raises InputError if the clip cannot be read, or has no fixed camera.
    """
    return complete(make_request(clip, **options), use_cache, progress)


def complete(
    request: Request, use_cache: bool = True, progress: Callable[[FrameResult], object] | None = None
) -> Analysis:
    results = []
    for result in run(request, use_cache):
        results.append(result)
        if progress:
            progress(result)
    return Analysis(request, tuple(results))
