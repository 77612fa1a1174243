"""A whole lesson: read the inputs, train, and write the results. The window, the command line and Python run this."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adept_core.arrays import Image
from adept_core.clips.clip import find_clips
from adept_core.constraints import implication
from adept_core.constraints.adversary import Adversary, read_trajectories, simulated_swings
from adept_core.constraints.characters import character_scenes
from adept_core.constraints.implication import Detectors
from adept_core.constraints.laws import LAWS, Law, Misfit
from adept_core.constraints.tracker import Tracker
from adept_core.constraints.tracking import Learned, learn_tracker, read_films
from adept_core.constraints.trainer import Step
from adept_core.errors import InputError

IMPLICATION = "implication"
Where = str | os.PathLike[str]


@dataclass(frozen=True)
class Lesson:
    law: str
    inputs: tuple[Path, ...]  # for implication, none means generated scenes
    out: Path
    tests: tuple[Path, ...] = ()
    fps: float | None = None
    seed: int = 0
    adversarial: bool = False
    samples: Path | None = None  # the adversary's trajectories; by default, sines


def generated_scenes(seed: int) -> tuple[Image, Image]:
    """The test scenes come first. With whether each has the fox, and the owl."""
    count = implication.GENERATED + implication.GENERATED_TESTS
    scenes, present = character_scenes(count, np.random.default_rng(seed))
    return scenes, present[:, :2].astype(np.uint8)


def _teach_detectors(lesson: Lesson) -> Iterator[tuple[Step, Detectors] | str]:
    truth, tests = None, implication.GENERATED_TESTS
    if lesson.inputs:
        files, pictures = implication.read_images(list(lesson.inputs))
        names, known = list(map(str, files)), pictures
    else:
        scenes, truth = generated_scenes(lesson.seed)
        pictures = np.stack([implication.shrunk(scene) for scene in scenes])
        names, known = [f"{'test' if k < tests else 'train'}-{k}" for k in range(len(scenes))], pictures[tests:]
    if lesson.tests:
        files, more = implication.read_images(list(lesson.tests))
        names, pictures = names + list(map(str, files)), np.concatenate([pictures, more])
    for step, detectors in implication.learn_detectors(known, lesson.seed):
        yield step, detectors
    detectors.check(known)
    detectors.write(lesson.out, names, pictures)
    if truth is None:
        yield "A is in {:.0%} of the images, and B in {:.0%}.".format(*(detectors(known)[0] > 0.5).mean(axis=0))
    else:
        right = ((detectors(pictures[:tests])[0] > 0.5) == truth[:tests]).all(axis=1).sum()
        yield f"Taking A for the fox and B for the owl, {right} of {tests} unseen scenes are right."


def describe(learned: Learned) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in learned.parameters.items())


def teach(lesson: Lesson) -> Iterator[tuple[Step, Tracker | Detectors] | str]:
    """Yields how training stands after each step, and lastly a sentence about the result."""
    if lesson.law == IMPLICATION:
        yield from _teach_detectors(lesson)
        return
    law, clips, teacher = LAWS[lesson.law], find_clips(lesson.inputs), None
    if lesson.adversarial:
        trajectories = read_trajectories(lesson.samples) if lesson.samples else simulated_swings(lesson.seed)
        teacher = Adversary(trajectories, lesson.seed)
    if missing := [path for path in lesson.tests if not path.exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    for step, tracker in learn_tracker(read_films(clips, law, lesson.fps), law, lesson.seed, teacher):
        yield step, tracker
    learned = Learned.of(tracker, find_clips([*lesson.inputs, *lesson.tests]), lesson.fps)
    learned.write(lesson.out)
    tracker.save(lesson.out / f"{law.name}.tracker")
    yield f"Fitted: {describe(learned)}."


def apply_saved(file: Path, inputs: Sequence[Path], out: Path, fps: float | None) -> Tracker | Detectors:
    if file.suffix == implication.SUFFIX:
        files, pictures = implication.read_images(list(inputs))
        (detectors := Detectors.load(file)).write(out, list(map(str, files)), pictures)
        return detectors
    learned = Learned.of(Tracker.load(file), find_clips(inputs), fps)
    learned.refitted().write(out)
    return learned.tracker


def learn(
    clips: Where | Sequence[Where], law: str | Law | Misfit, *, fps: float | None = None, seed: int = 0
) -> Learned:
    """Train a tracker on clips, or folders of them, with no labels.

    `law` is "free-fall", "pendulum", a Law, or just its misfit function. Raises InputError if nothing obeys it.
    """
    if isinstance(law, str) and law not in LAWS:
        raise InputError(f"there is no law named {law}; use {' or '.join(LAWS)}, or give a function")
    rule = LAWS[law] if isinstance(law, str) else law if isinstance(law, Law) else Law("custom", law)
    paths = find_clips(map(Path, [clips] if isinstance(clips, str | os.PathLike) else clips))
    return Learned.of(deque(learn_tracker(read_films(paths, rule, fps), rule, seed), 1)[0].tracker, paths, fps)
