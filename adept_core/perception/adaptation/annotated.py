"""Fine-tuning the segmenter on annotated clips: IntPhys's, the ADEPT data set's, or a lab's own."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import yaml
from pycocotools import mask as run_lengths

from adept_core.arrays import Ints
from adept_core.clips.clip import find_clips, frame_files
from adept_core.clips.frames import read_frames, resized
from adept_core.clips.truth import TrueBody, truth_path
from adept_core.errors import InputError
from adept_core.files import read_text, write_whole
from adept_core.perception.adaptation.adapt import TUNING_RATES
from adept_core.perception.background import halved
from adept_core.perception.networks import Derenderer, Segmenter, load_weights, weights_path
from adept_core.perception.segments import OBJECT, SCREEN, WALL
from adept_core.perception.training import segmenter_task
from adept_core.perception.training.loop import optimise
from adept_core.perception.training.progress import Report, counted, keep_to_plan, losses
from adept_core.perception.training.samples import Sample, masked_sample
from adept_core.perception.training.validation import validate
from adept_core.scene.observation import WORKING_MULTIPLE, WORKING_PIXELS

_FIRST_SCREEN_LEVEL = 128
_FEWEST_FROM_A_CLIP, _HELD_OUT_SHARE = 4, 0.1
Masks = Callable[[int], tuple[Ints, list[int]]]  # a frame's bodies from 1, and their kinds


def _grey_masks(clip: Path) -> Masks:
    """IntPhys names each grey level in status.json. Without it, 1 to 127 are objects, and higher levels screens."""
    files, status = frame_files(clip / "masks"), clip / "status.json"
    frames = json.loads(read_text(status))["frames"] if status.is_file() else None

    def masks(frame: int) -> tuple[Ints, list[int]]:
        grey = np.asarray(cv2.imdecode(np.fromfile(files[frame], np.uint8), cv2.IMREAD_GRAYSCALE))
        kinds = {level: OBJECT if level < _FIRST_SCREEN_LEVEL else SCREEN for level in np.unique(grey[grey > 0])}
        if frames:
            named = frames[frame]["masks"].items()
            kinds = {level: OBJECT if "object" in name else SCREEN for name, level in named if name[:2] in ("ob", "oc")}
        numbers = np.zeros(256, np.uint8)
        numbers[list(kinds)] = np.arange(len(kinds)) + 1
        return numbers[grey], list(kinds.values())

    return masks


def _adept_masks(annotation: Path) -> Masks:
    scene = yaml.load(annotation.read_bytes(), yaml.CSafeLoader)["scene"]

    def masks(frame: int) -> tuple[Ints, list[int]]:
        listed = scene[frame]["objects"]
        bodies = np.max([k * run_lengths.decode(body["mask"]) for k, body in enumerate(listed, 1)], axis=0)
        truths = map(TrueBody.model_validate, listed)
        return bodies, [SCREEN if b.type == "Occluder" else WALL if b.is_occluder else OBJECT for b in truths]

    return masks


def _samples(clip: Path, count: int, seed: int) -> Iterator[Sample]:
    rng, total = np.random.default_rng(seed), len(frame_files(clip))
    chosen, earlier = set(rng.permutation(total)[:count].tolist()), []
    try:
        masks = _adept_masks(path) if (path := truth_path(clip)) else _grey_masks(clip)
        for index, frame in enumerate(read_frames(clip)):
            if index in chosen or not index:
                earlier.append(halved(rgb := resized(frame, WORKING_PIXELS, WORKING_MULTIPLE)))
            if index in chosen:
                bodies, kinds = masks(index)
                bodies = np.asarray(cv2.resize(bodies, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT))
                yield masked_sample(rgb, bodies, kinds, earlier[rng.integers(max(1, len(earlier) - 1))])
    except (LookupError, TypeError, ValueError, yaml.YAMLError, cv2.error) as error:
        raise InputError(f"{clip}: its masks or annotation do not match its frames ({error!r})") from error


def fine_tune(
    source: Path, start: Path, out: Path, frames: int, steps: int, seed: int, report: Report
) -> dict[str, float]:
    """Write weights to `out`. Returns figures, before and after, on a held-out tenth of the frames."""
    clips = [clip for clip in find_clips([source]) if clip.is_dir() and (truth_path(clip) or (clip / "masks").is_dir())]
    if not clips:
        raise InputError(f"{source}: has no clips with a masks folder or an ADEPT annotation")
    keep_to_plan(out, {"source": str(source.resolve()), "frames": frames, "steps": steps, "seed": seed})
    clips = [clips[k] for k in np.random.default_rng(seed).permutation(len(clips))[: -(-frames // _FEWEST_FROM_A_CLIP)]]
    each, network = -(-frames // len(clips)), load_weights(Segmenter(), start)
    samples = [s for clip in counted(clips, "Reading clips", len(clips), report) for s in _samples(clip, each, seed)]
    held = round(len(samples) * _HELD_OUT_SHARE)
    task = segmenter_task.task(network, samples[: len(samples) - held])
    optimise(network, task, steps, seed, out, losses("Tuning the segmenter", steps, report), TUNING_RATES)
    write_whole(weights_path(out, Derenderer()), weights_path(start, Derenderer()).read_bytes())
    return {
        f"{name} {when}": value
        for when, folder in (("before", start), ("after", out))
        for name, value in validate(folder, samples[len(samples) - held :]).items()
    }
