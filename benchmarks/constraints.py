"""Learning from laws: python -m benchmarks.constraints free-fall|pendulum|implication [FOLDER] [--seeds N]

For free-fall, FOLDER has train/, test/ and reference.csv; for pendulum, NAME.mp4 with NAME.reference.csv.
References give `frame, x_px, y_px`. They are for scoring, and for the supervised row, only.
"""

import argparse
import csv
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from adept_core.arrays import Floats
from adept_core.clips.clip import find_clips
from adept_core.constraints import implication
from adept_core.constraints.adversary import Adversary, simulated_swings
from adept_core.constraints.characters import character_scenes
from adept_core.constraints.laws import FREE_FALL, PENDULUM
from adept_core.constraints.tracker import HEADS, Looker, Tracker
from adept_core.constraints.tracking import STEPS, Learned, learn_tracker, read_films
from adept_core.constraints.trainer import seeded, train
from adept_core.errors import InputError

Reference = dict[tuple[str, int], tuple[float, float]]
Trial = Callable[[int], tuple[float, ...]]


def _reference(path: Path, clip: str = "") -> Reference:
    rows = csv.DictReader(path.read_text().splitlines())
    return {(row.get("clip", clip), int(row["frame"])): (float(row["x_px"]), float(row["y_px"])) for row in rows}


def _correlation(values: dict[str, Floats], reference: Reference, axis: int) -> float:
    pairs = [(values[clip][frame], place[axis]) for (clip, frame), place in reference.items() if clip in values]
    return float(np.corrcoef(np.array(pairs).T)[0, 1] * (-1 if axis else 1))


def _score(tracker: Tracker, clips: list[Path], reference: Reference) -> float:
    learned = Learned.of(tracker, clips, None)
    return _correlation({name: learned.values(name) for name in learned.tracks}, reference, tracker.axis)


def _free_fall(folder: Path) -> Iterator[tuple[str, Trial]]:
    (known, unseen), reference = (
        (find_clips([folder / part]) for part in ("train", "test")),
        _reference(folder / "reference.csv"),
    )
    films = read_films(known, FREE_FALL, 10)

    def supervised(seed: int) -> tuple[float]:
        named = {clip.name: read_films([clip] * 3, FREE_FALL, 10)[0].frames for clip in known}
        labelled = [(named[clip][frame], y) for (clip, frame), (_, y) in reference.items() if clip in named]
        frames, heights = np.stack([frame for frame, _ in labelled]), -torch.tensor([y for _, y in labelled])
        network, heights = seeded(Looker, seed), (heights + 72) / 192  # the frames are 256×144

        def losses(rng: Generator, heads: list[int]) -> torch.Tensor:
            batch = rng.integers(len(frames), size=60)
            return torch.as_tensor((network(frames[batch], heads)[0][..., 1] - heights[batch, None]).abs().mean(dim=0))

        head = deque(train(network, losses, HEADS, STEPS, seed, 1e-2), 1)[0].head
        return (_score(Tracker(network, head, "", 1, {}), unseen, reference),)

    def by_chance(seed: int) -> tuple[float]:
        rng = np.random.default_rng(seed)
        return (abs(_correlation({clip.name: rng.random(100) for clip in unseen}, reference, 1)),)

    yield "law", lambda seed: (_score(deque(learn_tracker(films, FREE_FALL, seed), 1)[0].tracker, unseen, reference),)
    yield from (("supervised", supervised), ("random", by_chance))


def _pendulum(folder: Path) -> Iterator[tuple[str, Trial]]:
    for clip in find_clips([folder]):
        films, reference = read_films([clip], PENDULUM, None), _reference(clip.with_suffix(".reference.csv"), clip.stem)

        def trial(adversarial: bool, seed: int) -> tuple[float, float]:
            teacher = Adversary(simulated_swings(seed), seed) if adversarial else None
            tracker = deque(learn_tracker(films, PENDULUM, seed, teacher), 1)[0].tracker  # noqa: B023
            return _score(tracker, [clip], reference), tracker.parameters["period_s"]  # noqa: B023

        yield f"{clip.stem}, equation (correlation, period)", partial(trial, False)
        yield f"{clip.stem}, adversarial (correlation, period)", partial(trial, True)


def _implication(folder: Path | None) -> Iterator[tuple[str, Trial]]:
    def trial(terms: implication.Terms, starts: int, seed: int, decoys: bool = False) -> tuple[float, ...]:
        scenes, present = character_scenes(implication.GENERATED + 128, np.random.default_rng(seed), decoys)
        pictures = np.stack([implication.shrunk(scene) for scene in scenes])
        detectors = deque(implication.learn_detectors(pictures[128:], seed, terms, starts), 1)[0][1]
        chances, places = detectors(pictures[:128])
        answers, mirrored = chances > 0.5, detectors(pictures[:128, :, ::-1].copy())[0] > 0.5
        counts = (
            (answers == present[:128, :2]).all(axis=1).sum(),
            (answers != mirrored).any(axis=1).sum(),
            (np.abs(chances - 0.5) < 0.4).any(axis=1).sum(),
            np.bincount(answers @ [1, 2]).max(),
            (answers.all(axis=1) & (np.ptp(places, axis=1).max(axis=1) < 0.2)).sum(),
        )
        return tuple(map(int, counts))

    print("Of 128: right; changed by reflection; unsure; given the commonest answer; A and B seen in one place")
    yield "all terms", partial(trial, implication.ALL_TERMS, implication.STARTS)
    yield "with one start, as in the rows below", partial(trial, implication.ALL_TERMS, 1)
    for term in implication.Terms._fields:
        yield f"without {term}", partial(trial, implication.Terms(**{term: False}), 1)
    yield "without spread or entropy", partial(trial, implication.Terms(spread=False, entropy=False), 1)
    yield "with decoys", partial(trial, implication.ALL_TERMS, 1, decoys=True)
    yield "with decoys, without reflection", partial(trial, implication.Terms(reflection=False), 1, decoys=True)


def main() -> None:
    experiments = {"free-fall": _free_fall, "pendulum": _pendulum, "implication": _implication}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, nargs=2, default=(0, None), help="the first row, from 0, and the end")
    arguments = parser.parse_args()
    for title, trial in islice(experiments[arguments.experiment](arguments.folder), *arguments.rows):
        results, times_s = [], []
        for seed in range(arguments.seeds):
            start = time.perf_counter()
            try:
                results.append(trial(seed))
            except InputError as error:
                print(f"{title}, seed {seed}: {error}")
            times_s.append(time.perf_counter() - start)
        print(f"{title}: {max(times_s):.0f} s at most; by seed", *np.round(results, 4).T.tolist(), flush=True)


if __name__ == "__main__":
    main()
